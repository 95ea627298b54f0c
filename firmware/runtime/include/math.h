/* The functions that zig's compiler-rt has. */
#pragma once

#define M_PI 3.14159265358979323846
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define isnan(x) __builtin_isnan(x)
#define isinf(x) __builtin_isinf(x)

double sqrt(double), fabs(double), floor(double), ceil(double), trunc(double), round(double);
double sin(double), cos(double), tan(double), exp(double), exp2(double), log(double), log2(double), log10(double);
double fmod(double, double), fmin(double, double), fmax(double, double), fma(double, double, double);

float sqrtf(float), fabsf(float), floorf(float), ceilf(float), truncf(float), roundf(float);
float sinf(float), cosf(float), tanf(float), expf(float), exp2f(float), logf(float), log2f(float), log10f(float);
float fmodf(float, float), fminf(float, float), fmaxf(float, float), fmaf(float, float, float);
