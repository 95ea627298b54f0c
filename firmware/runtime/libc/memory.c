/* A word at a time, at any alignment, which the Cortex-M4 allows. Weak, so that a program can bring its own. */
#include <string.h>

#define WEAK __attribute__((weak))
typedef unsigned __attribute__((aligned(1), may_alias)) word;

static inline __attribute__((always_inline)) void copy_upwards(char *to, const char *from, size_t size)
{
    for (; size >= 4; size -= 4, to += 4, from += 4)
        *(word *)to = *(const word *)from;
    while (size--)
        *to++ = *from++;
}

WEAK void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    copy_upwards(to, from, size);
    return to;
}

WEAK void *memmove(void *to, const void *from, size_t size)
{
    if ((size_t)to - (size_t)from >= size)
        copy_upwards(to, from, size);
    else
        while (size--)
            ((char *)to)[size] = ((const char *)from)[size];
    return to;
}

WEAK void *memset(void *to, int value, size_t size)
{
    char *next = to;
    for (; size >= 4; size -= 4, next += 4)
        *(word *)next = (unsigned char)value * 0x01010101u;
    while (size--)
        *next++ = value;
    return to;
}

WEAK int memcmp(const void *left, const void *right, size_t size)
{
    for (const unsigned char *a = left, *b = right; size--; a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}
