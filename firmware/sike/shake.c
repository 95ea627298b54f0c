#include "shake.h"

#define RATE_BYTES 136

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "lanes are addressed as bytes");

static unsigned absorb(uint64_t state[25], unsigned position, const uint8_t *input, unsigned bytes)
{
    for (unsigned i = 0; i < bytes; i++) {
        ((uint8_t *)state)[position++] ^= input[i];
        if (position == RATE_BYTES) {
            keccak_f1600(state);
            position = 0;
        }
    }
    return position;
}

void shake256(uint8_t *output, unsigned output_bytes, const uint8_t *first, unsigned first_bytes, const uint8_t *second,
              unsigned second_bytes)
{
    uint64_t state[25];
    uint8_t *bytes = (uint8_t *)state;
    for (int i = 0; i < 25; i++)
        state[i] = 0;
    unsigned position = absorb(state, absorb(state, 0, first, first_bytes), second, second_bytes);
    bytes[position] ^= 0x1F;
    bytes[RATE_BYTES - 1] ^= 0x80;
    keccak_f1600(state);
    for (unsigned i = 0; i < output_bytes; i++)
        output[i] = bytes[i];
}
