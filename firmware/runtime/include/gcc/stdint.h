/* In most builds of GCC, stdint.h defers to the C library's and the compiler's own definitions have another name. */
#if __has_include(<stdint-gcc.h>)
#include <stdint-gcc.h>
#else
#include_next <stdint.h>
#endif
