"""The papers' formulas for loads and stores, and why execution departs from them."""

from typing import NamedTuple

_BLOCK = 2
"""The papers' d."""
_CACHED = {"oc": 3, "roc": 4}
"""Their e, and e + 1."""
UNEXPLAINED = "not explained"


class Accesses(NamedTuple):
    loads: int
    stores: int


class Cause(NamedTuple):
    loads: int
    stores: int
    reason: str


def _ceiling(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def formula(method: str, n: int) -> Accesses | None:
    """Table 1 for operands of n words, if it has the method."""
    match method:
        case "os":
            return Accesses(2 * n * n + n, n * n + n)
        case "ps":
            return Accesses(2 * n * n, 2 * n)
        case "hs":
            return Accesses(2 * _ceiling(n * n, _BLOCK), 2 * n)
        case "oc" | "roc":
            share = _ceiling(n * n, _CACHED[method])
            return Accesses(2 * share + (3 * (n // _CACHED[method]) if method == "roc" else 0), share + n)
    return None


def explain(method: str, n: int, executed: Accesses, pointer_loads: int) -> list[Cause]:
    """Causes that add up to the difference. Each is worked out from the method, so a remainder shows as one."""
    expected = formula(method, n)
    assert expected is not None
    causes = []
    pointers_due = 0
    if method == "os":
        causes.append(Cause(-n, 0, "the first row has no partial result to load"))
    elif method == "hs":
        loads = 2 * n * _ceiling(n, _BLOCK)
        causes.append(Cause(loads - expected.loads, 0, "the last blocks are not full, yet load a whole side"))
    elif method in _CACHED:
        # A row that spans k words of each operand loads those 2k and stores 2k. The next row loads them all again.
        spans = range(n, 0, -_CACHED[method])
        surplus = 2 * sum(spans) - expected.stores
        causes.append(Cause(2 * surplus, surplus, "the initial block is narrower than a row"))
        if method == "roc":
            pointers_due = 3 * (len(spans) - 1)
            slip = pointers_due - 3 * (n // _CACHED[method])
            causes.append(Cause(slip, 0, "the formula charges the initial block for pointers that it already has"))
    causes.append(Cause(pointer_loads - pointers_due, 0, "pointers that our generator keeps on the stack"))
    loads = executed.loads - expected.loads - sum(cause.loads for cause in causes)
    stores = executed.stores - expected.stores - sum(cause.stores for cause in causes)
    return [cause for cause in (*causes, Cause(loads, stores, UNEXPLAINED)) if cause.loads or cause.stores]
