#include <string.h>

#define WEAK __attribute__((weak))

WEAK void *memchr(const void *data, int value, size_t size)
{
    for (const unsigned char *next = data; size--; next++)
        if (*next == (unsigned char)value)
            return (void *)next;
    return NULL;
}

WEAK size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

WEAK int strncmp(const char *a, const char *b, size_t limit)
{
    for (; limit--; a++, b++)
        if (*a != *b || !*a)
            return (unsigned char)*a - (unsigned char)*b;
    return 0;
}

WEAK int strcmp(const char *a, const char *b) { return strncmp(a, b, (size_t)-1); }

WEAK char *strcpy(char *restrict to, const char *restrict from) { return memcpy(to, from, strlen(from) + 1); }

WEAK char *strncpy(char *restrict to, const char *restrict from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = *from ? *from++ : 0;
    return to;
}

WEAK char *strchr(const char *text, int value) { return memchr(text, value, strlen(text) + 1); }
