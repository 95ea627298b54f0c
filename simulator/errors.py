"""Every failure that is not our bug. Each carries the exit status of the command line."""


class BoardlessError(Exception):
    """The root: its message names the cause and what to do."""

    exit_status = 2


class CheckError(BoardlessError):
    """A check, a test vector or a validation failed."""

    exit_status = 1


class InputError(BoardlessError):
    """A file, a name or an option is wrong."""


class FirmwareError(BoardlessError):
    """The firmware faulted or ran past a limit."""

    exit_status = 3

    def __init__(self, message: str, address: int | None = None, call_stack: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.address = address
        self.call_stack = call_stack
        """Function names, innermost first."""
        self.output = b""
        self.warnings: list[str] = []
        """With `output`, what the run had produced by then."""
