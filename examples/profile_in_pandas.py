"""Call a function from Python, check what it returns, and look at its cycles in pandas."""

import struct
from pathlib import Path

from simulator import Machine, load_board, load_program, to_dataframe

board = load_board("stm32f407", "168MHz")
machine = Machine(load_program(Path(__file__).with_name("dot_product.c"), board), board, detail=True)

values = range(-32, 32)
vector = machine.allocate(struct.pack("<64h", *values))  # it lasts from call to call
for function in ("dot_plain", "dot_dsp"):
    result = machine.call(function, vector, vector, 64, returns="i32")
    assert result.return_value == sum(value * value for value in values)
    print(f"{function}: {result.cycles} cycles predicted, of which stalls {result.stalls}")

print(to_dataframe(result, "listing").nlargest(5, "cycles")[["source", "text", "count", "cycles"]])
print(to_dataframe(result, "accesses_by_region"))
