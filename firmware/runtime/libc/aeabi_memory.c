/* The names by which clang copies and clears (Run-time ABI for the Arm Architecture, 5.3.4). */
#include <string.h>

#define AT_EACH_ALIGNMENT(name, parameters, body)                      \
    __attribute__((weak)) void name parameters { body; }               \
    __attribute__((weak, alias(#name))) void name##4 parameters;       \
    __attribute__((weak, alias(#name))) void name##8 parameters;

AT_EACH_ALIGNMENT(__aeabi_memcpy, (void *to, const void *from, size_t size), memcpy(to, from, size))
AT_EACH_ALIGNMENT(__aeabi_memmove, (void *to, const void *from, size_t size), memmove(to, from, size))
AT_EACH_ALIGNMENT(__aeabi_memset, (void *to, size_t size, int value), memset(to, value, size))
AT_EACH_ALIGNMENT(__aeabi_memclr, (void *to, size_t size), memset(to, 0, size))
