/* Sums and maxima on a device, with no global atomic and nothing to clear first. The items are
 * dealt to parts. A team reduces a part in team-local memory and stores the result, and the host
 * combines those:
 *
 *      PIC_PART_TEAMS_INTO(device, parts, results, parts, values)
 *      {
 *          double folded[PIC_FOLD_SIZE];
 *          PIC_TEAM_LOCAL(folded)
 *          PIC_THREADS(...)
 *          PIC_EACH_PART(part, parts) {
 *              for (int64_t i = pic_part_first(part); i < count; i += pic_part_step(parts)) ...
 *              pic_team_fold(folded, largest, PIC_FOLD_LARGEST, &results[part]);
 *          }
 *      }
 */
#pragma once

#include "core/exact_sum.h"
#include "core/reduce.h"
#include "core/team_parts.h"

enum {
    PIC_MOST_PARTS = 512,        /* about as many teams as a large GPU runs at once */
    PIC_MOST_MAPPED_PARTS = 240, /* whose exact sums fit the 8 KB that LLVM allocates from a pool */
    PIC_FOLD_WIDTH = 16,
    PIC_FOLD_SIZE = PIC_MOST_PART_THREADS + PIC_FOLD_WIDTH,
    PIC_SUM_COPIES = 32, /* as many as team-local memory has banks */
};

/** A few items for each thread, as long as there are parts left. */
static inline int pic_part_count(int64_t items, int most)
{
    return (int)pic_min(items / (2L * PIC_MOST_PART_THREADS) + 1, PIC_IS_GPU ? most : 3);
}

typedef enum { PIC_FOLD_SUM, PIC_FOLD_LARGEST /* by pic_larger */ } pic_fold;

PIC_INLINE double pic_fold_values(const double *values, int count, int step, pic_fold how)
{
    double result = 0;
    for (int k = 0; k < count; k += step)
        result = how == PIC_FOLD_SUM ? result + values[k] : pic_larger(result, values[k]);
    return result;
}

#if PIC_OFFLOAD
/** Combines one value from each of a team's threads, which must all call it. */
PIC_INLINE void pic_team_fold(double folded[PIC_FOLD_SIZE], double value, pic_fold how,
                              double *result)
{
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    double *second = &folded[PIC_MOST_PART_THREADS];
    folded[thread] = value;
#pragma omp barrier
    if (thread < PIC_FOLD_WIDTH)
        second[thread] = pic_fold_values(&folded[thread], threads - thread, PIC_FOLD_WIDTH, how);
#pragma omp barrier
    if (thread == 0)
        *result = pic_fold_values(second, (int)pic_min(threads, PIC_FOLD_WIDTH), 1, how);
}

/** Team-local uint32_t for `count` exact sums. Neighbouring threads add to different copies of
 * them, whose odd length puts the same digit in different banks. */
#define PIC_TEAM_SUMS_SIZE(count) (PIC_SUM_COPIES * (2 * PIC_DIGITS * (count) + 1))

/** All threads must call it. */
PIC_INLINE void pic_team_sums_clear(uint32_t *sums, int count)
{
    const int threads = omp_get_num_threads();
    for (int k = omp_get_thread_num(); k < PIC_TEAM_SUMS_SIZE(count); k += threads)
        sums[k] = 0;
#pragma omp barrier
}

/** Adds each of `count` terms, times `weight`, to its sum. */
PIC_INLINE void pic_team_sums_add(uint32_t *sums, const double *term, double weight, int count)
{
    const int first = omp_get_thread_num() % PIC_SUM_COPIES * (2 * PIC_DIGITS * count + 1);
    uint32_t *halves = &sums[first];
#pragma unroll
    for (int k = 0; k < count; k++) {
        pic_exact_sum one = {0};
        pic_exact_add(&one, term[k] * weight);
        for (int d = 0; d < PIC_DIGITS; d++, halves += 2)
            if (one.digit[d])
                pic_atomic_add_halves(&halves[0], &halves[1], one.digit[d]);
    }
}

/** All threads must call it. */
PIC_INLINE void pic_team_sums_store(const uint32_t *sums, int count, pic_exact_sum *results)
{
    const int digits = PIC_DIGITS * count, threads = omp_get_num_threads();
#pragma omp barrier
    for (int k = omp_get_thread_num(); k < digits; k += threads) {
        uint64_t digit = 0;
#pragma unroll 8
        for (int low = 2 * k; low < PIC_TEAM_SUMS_SIZE(count); low += 2 * digits + 1)
            digit += (uint64_t)sums[low + 1] << 32 | sums[low];
        results[k / PIC_DIGITS].digit[k % PIC_DIGITS] = digit;
    }
#pragma omp barrier
}
#endif

/** Adds up the `count` sums of each part. */
static inline void pic_add_parts(pic_exact_sum *sums, int count, const pic_exact_sum *results,
                                 int parts)
{
    for (int k = 0; k < parts * count; k++)
        for (int d = 0; d < PIC_DIGITS; d++)
            sums[k % count].digit[d] += results[k].digit[d];
}
