/* Sums of doubles that do not depend on the order of their terms, so that no result depends on
 * threads, boxes or ranks. A term is split into four 32-bit integer digits, which add exactly. */
#pragma once

#include <string.h>

#include "core/device.h"

enum { PIC_DIGITS = 4 };

/** Starts zeroed. Holds 2^31 terms below 2^64 in size, each rounded to a multiple of 2^-64. */
typedef struct {
    uint64_t digit[PIC_DIGITS]; /* two's complement, in units of 2^32, 1, 2^-32 and 2^-64 */
} pic_exact_sum;

PIC_INLINE uint64_t pic_bits(double value)
{
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof bits);
    return bits;
}

PIC_INLINE double pic_from_bits(uint64_t bits)
{
    double value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

/** Takes the multiple of `unit` nearest to *rest out of it, and returns that multiple's count.
 *  Adding 1.5 * 2^52 units leaves the count in the low bits, with no conversion instruction. */
PIC_INLINE uint64_t pic_take_digit(double *rest, double unit)
{
    const double shift = 0x1.8p52 * unit, shifted = *rest + shift;
    *rest -= shifted - shift;
    return pic_bits(shifted) - pic_bits(shift);
}

PIC_INLINE void pic_exact_add(pic_exact_sum *sum, double term)
{
    sum->digit[0] += pic_take_digit(&term, 0x1p32);
    sum->digit[1] += pic_take_digit(&term, 1);
    sum->digit[2] += pic_take_digit(&term, 0x1p-32);
    sum->digit[3] += pic_take_digit(&term, 0x1p-64);
}

/** Adds one thread's sum to a sum that threads share. */
PIC_INLINE void pic_exact_merge(pic_exact_sum *shared, const pic_exact_sum *part)
{
    for (int k = 0; k < PIC_DIGITS; k++)
        if (part->digit[k])
            pic_atomic_add(&shared->digit[k], part->digit[k]);
}

double pic_exact_value(pic_exact_sum sum);

/** Adds each of `count` sums over the ranks, and gives their values. Collective. */
void pic_exact_totals(MPI_Comm comm, pic_exact_sum *sums, int count, double *totals);

/** The power of two that brings terms of size up to `largest` to about 2^60. */
double pic_exact_scale(double largest);
