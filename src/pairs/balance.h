/* The flight phase of the cube method (Deville and Tillé, Biometrika 91, 893, 2004): a random walk
 * of a few particles' weights that keeps their moments, and has no drift. Gonoskov applies the same
 * idea to PIC particles (Comput. Phys. Commun. 271, 108200, 2022). */
#pragma once

#include "core/exact_sum.h"

/* Besides the sum of the weights: momentum, energy, and seven products of the position. */
enum { PIC_MOST_MOMENTS = 11, PIC_MOST_MEMBERS = PIC_MOST_MOMENTS + 2 };

typedef struct {
    double term[PIC_MOST_MOMENTS]; /* what a unit of its weight adds to each moment */
    double weight, cap;
    int64_t place; /* in its cell */
} pic_member;

/** The column of a row's largest entry, which rides in the entry's last four bits. */
PIC_INLINE int pic_largest_in(const double *row, int width)
{
    int64_t largest = 0;
    for (int c = 0; c < width; c++)
        largest = pic_max(largest, (int64_t)(pic_bits(__builtin_fabs(row[c])) >> 4 << 4) | c);
    return (int)(largest & 15);
}

/** Changes to the weights of `moments` + 2 members that keep their sum and all the moments.
 *
 *  Taking the first member's terms from the others' eliminates the sum, and Gauss-Jordan does the
 *  rest, in rows padded to `width`. Pivots are chosen along the rows, so the moments' units do not
 *  matter, and a row that is only round-off does no harm. */
PIC_INLINE void pic_null_vector(const pic_member *set, int moments, int width, double *change)
{
    double matrix[PIC_MOST_MOMENTS][PIC_MOST_MOMENTS + 1];
    int pivot[PIC_MOST_MOMENTS];
    unsigned taken = 0;
    for (int r = 0; r < moments; r++)
        for (int c = 0; c < width; c++)
            matrix[r][c] = set[c <= moments ? c + 1 : 0].term[r] - set[0].term[r];

    for (int r = 0; r < moments; r++) {
        const int p = pic_largest_in(matrix[r], width);
        pivot[r] = __builtin_fabs(matrix[r][p]) > 0x1p-1000 ? p : -1; /* none if all are cold */
        if (pivot[r] < 0)
            continue;
        taken |= 1U << p;
        double row[PIC_MOST_MOMENTS + 1];
        const double scale = 1 / matrix[r][p];
        for (int c = 0; c < width; c++)
            row[c] = c == p ? 1 : matrix[r][c] * scale;
        for (int other = 0; other < moments; other++) {
            const double factor = matrix[other][p];
            for (int c = 0; c < width; c++)
                matrix[other][c] = other == r ? row[c] : matrix[other][c] - factor * row[c];
        }
    }

    const int spare = __builtin_ctz(~taken);
    for (int c = 0; c <= moments; c++)
        change[c + 1] = c == spare;
    change[0] = -1;
    for (int r = 0; r < moments; r++) {
        if (pivot[r] >= 0) {
            change[pivot[r] + 1] = -matrix[r][spare];
            change[0] += matrix[r][spare];
        }
    }
}

/** Moves the weights along `change` or against it, as far as 0 <= weight <= cap allows, with the
 *  odds that leave each one's mean as it was. At least one ends at 0 or at its cap, and so does
 *  any that comes within round-off of it. */
PIC_INLINE void pic_fly(pic_member *set, int members, const double *change, double uniform)
{
    double along[PIC_MOST_MEMBERS], against[PIC_MOST_MEMBERS]; /* how far each one allows */
    double ahead = __builtin_inf(), back = __builtin_inf();
    for (int m = 0; m < members; m++) {
        const double size = __builtin_fabs(change[m]) + 0x1p-500; /* never a division by 0 */
        const double to_cap = (set[m].cap - set[m].weight) / size, to_zero = set[m].weight / size;
        along[m] = change[m] > 0 ? to_cap : to_zero;
        against[m] = change[m] > 0 ? to_zero : to_cap;
        ahead = along[m] < ahead ? along[m] : ahead;
        back = against[m] < back ? against[m] : back;
    }
    const bool goes_ahead = uniform * (ahead + back) < back;
    const double length = goes_ahead ? ahead : back, step = goes_ahead ? ahead : -back;
    for (int m = 0; m < members; m++) {
        const double end = (change[m] > 0) == goes_ahead ? set[m].cap : 0;
        const bool arrives = (goes_ahead ? along[m] : against[m]) <= length * (1 + 0x1p-48);
        set[m].weight = arrives ? end : set[m].weight + step * change[m];
    }
}
