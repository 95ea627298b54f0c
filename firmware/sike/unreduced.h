/* Integer arithmetic under quadratic.c. It comes from portable.c or generated assembly. */
#ifndef UNREDUCED_H
#define UNREDUCED_H

#include "field.h"

typedef word wide[2 * WORDS];

void mp_add(fp c, const fp a, const fp b);
void mp_mul(wide c, const fp a, const fp b);
/* a - b, which must not be negative. */
void wide_sub(wide c, const wide a, const wide b);
/* a - b, plus p * R if that is negative. */
void wide_sub_mod(wide c, const wide a, const wide b);
/* a / R modulo p, reduced if a is below p * R. */
void fp_reduce(fp c, const wide a);

#endif
