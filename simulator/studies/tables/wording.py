"""What several reports say."""

OTHERS_ALONE = "We do not generate other authors' implementations, so their published figures stand alone."
SLOW_RAM = (
    "The chip's SRAM2 is slower than its SRAM1. The papers do not say which one held their stacks. pqm4, which "
    "avoids SRAM2, measures the assembly of eprint 2020/410 faster than that paper does, so we infer SRAM2, and show "
    "ours in both."
)
WAIT_STATES = (
    "At 168 MHz the flash has wait states, and unrolled code that outgrows the instruction cache runs no faster than "
    "the flash delivers it. Code that stalls anyway, as in SRAM2, hides those waits. So the fewer stalls a kernel "
    "has at 24 MHz, the more it loses at 168 MHz."
)
WORKLOAD = "SIKE was broken in 2022. It is a workload here, and protects nothing."


def implementation(arith: str) -> str:
    return {"paper": "The paper's method", "fastest": "Our fastest", "portable": "Our portable C"}[arith]
