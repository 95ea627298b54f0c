/* Unbuffered output. Compilers turn simple calls of printf and fprintf into these. */
#include <stdio.h>
#include <string.h>

#define WEAK __attribute__((weak))

int _write(int file, const char *data, int size);

WEAK size_t fwrite(const void *data, size_t size, size_t count, FILE *file) { return _write(1, data, size * count), count; }
WEAK int fputs(const char *text, FILE *file) { return _write(1, text, strlen(text)); }
WEAK int fputc(int value, FILE *file) { return _write(1, &(char){value}, 1), (unsigned char)value; }
WEAK int putchar(int value) { return fputc(value, stdout); }
WEAK int puts(const char *text) { return fputs(text, stdout), putchar('\n'); }
WEAK int fflush(FILE *file) { return 0; }
