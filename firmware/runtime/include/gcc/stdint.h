/* GCC's stdint.h defers to the C library's. With none installed, its own definitions serve. */
#include <stdint-gcc.h>
