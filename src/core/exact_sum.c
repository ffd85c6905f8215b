#include "core/exact_sum.h"

#include <math.h>

/* Leaves every digit but the first between -2^31 and 2^31: one form for each value. */
static void carry(pic_exact_sum *sum)
{
    for (int k = PIC_DIGITS - 1; k > 0; k--) {
        const uint64_t kept = (uint64_t)(int64_t)(int32_t)(uint32_t)sum->digit[k];
        sum->digit[k - 1] += (uint64_t)((int64_t)(sum->digit[k] - kept) >> 32);
        sum->digit[k] = kept;
    }
}

double pic_exact_value(pic_exact_sum sum)
{
    static const double unit[PIC_DIGITS] = {0x1p32, 1, 0x1p-32, 0x1p-64};
    double value = 0;
    carry(&sum);
    for (int k = PIC_DIGITS - 1; k >= 0; k--)
        value += (double)(int64_t)sum.digit[k] * unit[k];
    return value;
}

void pic_exact_totals(MPI_Comm comm, pic_exact_sum *sums, int count, double *totals)
{
    for (int i = 0; i < count; i++)
        carry(&sums[i]);
    MPI_Allreduce(MPI_IN_PLACE, sums, count * PIC_DIGITS, MPI_UINT64_T, MPI_SUM, comm);
    for (int i = 0; i < count; i++)
        totals[i] = pic_exact_value(sums[i]);
}

double pic_exact_scale(double largest)
{
    return largest > 0 && isfinite(largest) ? ldexp(1, (int)pic_min(59 - ilogb(largest), 1000)) : 1;
}
