"""What several reports say."""

OTHERS_ALONE = "We do not generate other authors' implementations, so their published figures stand alone."
SLOW_RAM = (
    "The chip's SRAM2 is slower than its SRAM1. The papers do not say which one held their stacks. pqm4, which "
    "avoids SRAM2, measures the assembly of eprint 2020/410 faster than that paper does, so we infer SRAM2, and show "
    "ours in both."
)
WAIT_STATES = (
    "At 168 MHz the flash has wait states, and the model makes code that outgrows the instruction cache wait for it. "
    "The paper reports almost the same cycles at both clocks, for p434's field operations exactly the same, although "
    "its unrolled multiplication outgrows that cache too. Read the differences at 168 MHz with that disagreement in "
    "mind."
)
WORKLOAD = "SIKE was broken in 2022. It is a workload here, and protects nothing."


def implementation(arith: str) -> str:
    return {"paper": "The paper's method", "fastest": "Our fastest", "portable": "Our portable C"}[arith]
