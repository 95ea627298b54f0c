"""Why a cycle started no instruction."""

LOAD = "load"
STORE = "store"
MULTIPLE = "multiple"
UNALIGNED = "unaligned"
ADDRESS = "address"
LOAD_USE = "load_use"
BRANCH = "branch"
ALIGNMENT = "alignment"
FLASH_FETCH = "flash_fetch"
FLASH_DATA = "flash_data"
RAM_FETCH = "ram_fetch"
MEMORY_WAIT = "memory_wait"
CONTENTION = "contention"
DIVIDE = "divide"
FPU = "fpu"
SYSTEM = "system"
EXCEPTION = "exception"

MEANINGS = {
    LOAD: "the second cycle of a load, which the next instruction could not overlap",
    STORE: "the second cycle of a store, or a wait for the write buffer",
    MULTIPLE: "the transfers of LDM, STM, PUSH, POP, LDRD, STRD and their FPU forms",
    UNALIGNED: "the extra transfers of an unaligned access",
    ADDRESS: "the instruction before computes this one's address",
    LOAD_USE: "a loaded value is used at once; only with the parameter load_use_cycles",
    BRANCH: "the pipeline refills after a taken branch",
    ALIGNMENT: "the fetch queue ran dry, as when 32-bit instructions straddle words",
    FLASH_FETCH: "instructions wait for the flash",
    FLASH_DATA: "a load waits for the flash",
    RAM_FETCH: "instructions come from RAM over the system bus, or from RAM with wait states",
    MEMORY_WAIT: "an access waits for a slow RAM bank or a device",
    CONTENTION: "an access waits for a bus that a fetch holds, or follows an access to another memory",
    DIVIDE: "the further cycles of UDIV or SDIV",
    FPU: "a floating-point instruction takes several cycles, or waits for a result",
    SYSTEM: "a write to CONTROL",
    EXCEPTION: "entering or leaving an exception handler",
}
