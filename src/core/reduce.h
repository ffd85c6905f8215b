/* Reductions of device arrays, with the same bits in any order. */
#pragma once

#include "core/exact_sum.h"

/** The largest size among this rank's values; infinite if one is not a number. */
double pic_largest(const pic_device *device, const double *values, int64_t count);

/** The sum of all ranks' values, or NaN if one is not finite. Collective. */
double pic_total(const pic_device *device, MPI_Comm comm, const double *values, int64_t count,
                 pic_error *err);

/** For the running maximum of sizes in a kernel. */
PIC_INLINE double pic_larger(double largest, double value)
{
    const double size = __builtin_fabs(value);
    return size <= largest ? largest : size == size ? size : __builtin_inf();
}

/** A size as an integer of the same order, in which NaN is the largest. */
PIC_INLINE int64_t pic_size_bits(double value)
{
    return (int64_t)(pic_bits(value) & INT64_MAX);
}
