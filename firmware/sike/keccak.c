/* Keccak-f[1600] in plain C. Lane (x, y) is state[x + 5y]. */
#include "parameters.h"
#include "shake.h"

static inline uint64_t rotate(uint64_t lane, unsigned count)
{
    return lane << count | lane >> (-count & 63);
}

void keccak_f1600(uint64_t state[25])
{
    static const uint64_t round_constants[24] = KECCAK_ROUND_CONSTANTS;
    static const uint8_t rotations[25] = KECCAK_ROTATIONS;
    for (int round = 0; round < 24; round++) {
        uint64_t parity[5], moved[25];
        for (int x = 0; x < 5; x++)
            parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20];
        /* Unrolled, each rotation is by a constant and needs no helper from the compiler's library. */
#pragma GCC unroll 25
        for (int lane = 0; lane < 25; lane++) {
            int x = lane % 5, y = lane / 5;
            uint64_t theta = parity[(x + 4) % 5] ^ rotate(parity[(x + 1) % 5], 1);
            moved[y + 5 * ((2 * x + 3 * y) % 5)] = rotate(state[lane] ^ theta, rotations[lane]);
        }
        for (int y = 0; y < 25; y += 5)
            for (int x = 0; x < 5; x++)
                state[y + x] = moved[y + x] ^ (~moved[y + (x + 1) % 5] & moved[y + (x + 2) % 5]);
        state[0] ^= round_constants[round];
    }
}
