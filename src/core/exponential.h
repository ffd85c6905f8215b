/* exp and ln to round-off, for kernels: they need no device library, and give the same bits
 * everywhere. */
#pragma once

#include <math.h>

#include "core/random.h"

/* ln 2 in two parts, of which the first has exact multiples. */
#define PIC_LN2_HIGH 0x1.62e42fp-1
#define PIC_LN2_LOW 0x1.df473de6af279p-26

/** With x = k ln 2 + r, it is 2^k times a series in r. */
PIC_INLINE double pic_exp(double x)
{
    if (!(x > -746 && x < 710))
        return x < 0 ? 0 : x * INFINITY;
    const int k = (int)__builtin_floor(x / PIC_LN2_HIGH + 0.5);
    const double r = x - k * PIC_LN2_HIGH - k * PIC_LN2_LOW;
    double series = 1;
    for (int n = 14; n > 0; n--)
        series = 1 + r * series / n;
    return series * pic_from_bits((uint64_t)(1023 + k / 2) << 52) *
           pic_from_bits((uint64_t)(1023 + k - k / 2) << 52);
}

/** pic_log, and one step of Newton's method. */
PIC_INLINE double pic_ln(double x)
{
    if (!(x > 0 && x < INFINITY))
        return x == 0 ? -INFINITY : x > 0 ? x : NAN;
    const bool is_tiny = x < 0x1p-1000;
    x *= is_tiny ? 0x1p128 : 1;
    const double guess = pic_log(x);
    return guess + (x * pic_exp(-guess) - 1) - is_tiny * 128 * (PIC_LN2_HIGH + PIC_LN2_LOW);
}
