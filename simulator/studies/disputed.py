"""The timing rules on which the evidence disagrees, each set to the reading that costs our kernels most."""

from msgspec.structs import replace

from simulator.boards.schema import Board

AGAINST_US: dict[str, bool | int] = {
    "load_use_cycles": 1,
    "store_overlap": False,
    "writeback_overlap": False,
    "literal_cycles": 1,
    "fp_load_overlap": False,
    "fp_transfer_cycles": 2,
}


def with_disputed_rules_against_us(board: Board) -> Board:
    return replace(board, core_parameters=board.core_parameters | AGAINST_US)
