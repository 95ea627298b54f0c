/* SHAKE256 (FIPS 202). */
#ifndef SHAKE_H
#define SHAKE_H

#include <stdint.h>

/* From keccak.c or generated assembly. */
void keccak_f1600(uint64_t state[25]);

/* Hashes `first` followed by `second`. The output is at most 136 bytes. */
void shake256(uint8_t *output, unsigned output_bytes, const uint8_t *first, unsigned first_bytes, const uint8_t *second,
              unsigned second_bytes);

#endif
