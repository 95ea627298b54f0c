"""The constants of Keccak-f[1600], from their definitions in FIPS 202."""

ROUNDS = 24


def round_constants() -> list[int]:
    constants, register = [], 1
    for _ in range(ROUNDS):
        lane = 0
        for bit in range(7):
            lane |= (register & 1) << (1 << bit) - 1
            register = register << 1 ^ (0x171 if register & 0x80 else 0)
        constants.append(lane)
    return constants


def rotations() -> list[int]:
    """By lane x + 5y."""
    offsets, x, y = [0] * 25, 1, 0
    for step in range(24):
        offsets[x + 5 * y] = (step + 1) * (step + 2) // 2 % 64
        x, y = y, (2 * x + 3 * y) % 5
    return offsets
