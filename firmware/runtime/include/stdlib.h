#pragma once
#include <stddef.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1

__attribute__((noreturn)) void exit(int);
__attribute__((noreturn)) void abort(void);
int abs(int);
void *malloc(size_t);
void *calloc(size_t, size_t);
void free(void *);
