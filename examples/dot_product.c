/* Two ways to take the dot product of 16-bit vectors. README.md has the commands that time them. */
#include <stdint.h>

int32_t dot_plain(const int16_t *a, const int16_t *b, unsigned length) {
    int32_t sum = 0;
    while (length--)
        sum += *a++ * *b++;
    return sum;
}

/* SMLAD multiplies two pairs at once. The vectors are word-aligned, and their length is a multiple of 4. */
int32_t dot_dsp(const uint32_t *a, const uint32_t *b, unsigned length) {
    int32_t sum = 0;
    for (; length; length -= 4, a += 2, b += 2) {
        __asm__("smlad %0, %1, %2, %0\n\t"
                "smlad %0, %3, %4, %0"
                : "+&r"(sum)
                : "r"(a[0]), "r"(b[0]), "r"(a[1]), "r"(b[1]));
    }
    return sum;
}
