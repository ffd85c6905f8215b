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

void pic_exact_totals(MPI_Comm comm, pic_exact_sum *sums, int count, double *totals)
{
    for (int i = 0; i < count; i++)
        carry(&sums[i]);
    MPI_Allreduce(MPI_IN_PLACE, sums, count * PIC_DIGITS, MPI_UINT64_T, MPI_SUM, comm);
    for (int i = 0; i < count; i++) {
        carry(&sums[i]);
        totals[i] = 0;
        for (int k = PIC_DIGITS - 1; k >= 0; k--)
            totals[i] += ldexp((double)(int64_t)sums[i].digit[k], 32 - 32 * k);
    }
}

double pic_exact_scale(double largest)
{
    return largest > 0 && isfinite(largest) ? ldexp(1, (int)pic_min(59 - ilogb(largest), 1000)) : 1;
}
