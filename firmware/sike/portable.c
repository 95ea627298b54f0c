/* Fp in plain C, for any word size. */
#include "unreduced.h"

static const fp prime = PRIME, twice_prime = TWICE_PRIME, prime_plus_one = PRIME_PLUS_ONE;

static void add_masked(word *c, const word *a, const word *b, word mask)
{
    double_word carry = 0;
    for (int i = 0; i < WORDS; i++) {
        carry += (double_word)a[i] + (b[i] & mask);
        c[i] = (word)carry;
        carry >>= WORD_BITS;
    }
}

/* Returns all ones if it borrows. */
static word subtract(word *c, const word *a, const word *b, int words)
{
    word borrow = 0;
    for (int i = 0; i < words; i++) {
        double_word difference = (double_word)a[i] - b[i] - borrow;
        c[i] = (word)difference;
        borrow = (word)(difference >> WORD_BITS) & 1;
    }
    return mask_of(borrow);
}

/* c[0..words) += a * factor. Returns the word that is carried out. */
static word add_multiple(word *c, const word *a, word factor, int words)
{
    word carry = 0;
    for (int i = 0; i < words; i++) {
        double_word sum = (double_word)a[i] * factor + c[i] + carry;
        c[i] = (word)sum;
        carry = (word)(sum >> WORD_BITS);
    }
    return carry;
}

void mp_add(fp c, const fp a, const fp b)
{
    add_masked(c, a, b, ~(word)0);
}

void fp_sub(fp c, const fp a, const fp b)
{
    add_masked(c, c, twice_prime, subtract(c, a, b, WORDS));
}

void fp_add(fp c, const fp a, const fp b)
{
    mp_add(c, a, b);
    fp_sub(c, c, twice_prime);
}

void wide_sub(wide c, const wide a, const wide b)
{
    subtract(c, a, b, 2 * WORDS);
}

void wide_sub_mod(wide c, const wide a, const wide b)
{
    add_masked(c + WORDS, c + WORDS, prime, subtract(c, a, b, 2 * WORDS));
}

void mp_mul(wide c, const fp a, const fp b)
{
    for (int i = 0; i < WORDS; i++)
        c[i] = 0;
    for (int i = 0; i < WORDS; i++)
        c[i + WORDS] = add_multiple(c + i, a, b[i], WORDS);
}

/* p is -1 modulo the word base, so each quotient word is the low word, and it multiplies p + 1 instead of p. */
void fp_reduce(fp c, const wide a)
{
    enum { ZERO_WORDS = EXPONENT_A / WORD_BITS };
    wide t;
    for (int i = 0; i < 2 * WORDS; i++)
        t[i] = a[i];
    double_word top = 0;
    for (int i = 0; i < WORDS; i++) {
        top += add_multiple(t + i + ZERO_WORDS, prime_plus_one + ZERO_WORDS, t[i], WORDS - ZERO_WORDS);
        top += t[i + WORDS];
        t[i + WORDS] = (word)top;
        top >>= WORD_BITS;
    }
    for (int i = 0; i < WORDS; i++)
        c[i] = t[i + WORDS];
}

void fp_mul(fp c, const fp a, const fp b)
{
    wide product;
    mp_mul(product, a, b);
    fp_reduce(c, product);
}

void fp_sqr(fp c, const fp a)
{
    fp_mul(c, a, a);
}
