/* 64-bit division on the 32-bit divider (Knuth, The Art of Computer Programming, 4.3.1, algorithm D).
   It is here because it is needed often, and the other helpers take seconds to build. */
#include <stdint.h>

/* The 16-bit quotient of (*rest : digit) by a divisor whose top bit is set. Leaves the remainder in *rest. */
static inline uint32_t next_digit(uint32_t *rest, uint32_t digit, uint32_t divisor)
{
    uint32_t quotient = *rest / (divisor >> 16); /* too large by at most 2 */
    int64_t left = ((uint64_t)*rest << 16 | digit) - (uint64_t)quotient * divisor;
    for (; left < 0; left += divisor)
        quotient--;
    *rest = left;
    return quotient;
}

/* For quotients that fit one word, and a divisor whose top bit is set. */
static inline uint32_t divide_long(uint64_t dividend, uint32_t divisor)
{
    uint32_t rest = dividend >> 32;
    uint32_t high = next_digit(&rest, (uint32_t)dividend >> 16, divisor);
    return high << 16 | next_digit(&rest, dividend & 0xFFFF, divisor);
}

__attribute__((weak)) uint64_t __udivmoddi4(uint64_t dividend, uint64_t divisor, uint64_t *remainder)
{
    uint64_t quotient;
    if (divisor == 0 || dividend < divisor) {
        quotient = 0; /* as UDIV gives for a divisor of zero */
    } else if (dividend >> 32 == 0) {
        quotient = (uint32_t)dividend / (uint32_t)divisor;
    } else if (divisor >> 32 == 0) {
        uint32_t word = divisor, high = (uint32_t)(dividend >> 32) / word;
        int shift = __builtin_clz(word);
        uint64_t rest = dividend - ((uint64_t)(high * word) << 32);
        quotient = (uint64_t)high << 32 | divide_long(rest << shift, word << shift);
    } else {
        /* Dividing by the divisor's top word is right or one too large. */
        int shift = __builtin_clz(divisor >> 32);
        quotient = (divide_long(dividend >> 1, divisor << shift >> 32) >> (31 - shift)) - 1;
        quotient += dividend - quotient * divisor >= divisor;
    }
    if (remainder)
        *remainder = dividend - quotient * divisor;
    return quotient;
}

__attribute__((weak)) int64_t __divmoddi4(int64_t dividend, int64_t divisor, int64_t *remainder)
{
    uint64_t a = dividend, b = divisor, rest;
    uint64_t quotient = __udivmoddi4(dividend < 0 ? -a : a, divisor < 0 ? -b : b, &rest);
    *remainder = dividend < 0 ? -rest : rest;
    return (dividend < 0) != (divisor < 0) ? -quotient : quotient;
}
