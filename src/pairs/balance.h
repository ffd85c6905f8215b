/* The flight phase of the cube method (Deville and Tillé, Biometrika 91, 893, 2004): a random walk
 * of a few particles' weights that keeps their moments, and has no drift. Gonoskov applies the same
 * idea to PIC particles (Comput. Phys. Commun. 271, 108200, 2022). */
#pragma once

#include "core/device.h"

/* Besides the sum of the weights: momentum, energy, and seven products of the position. */
enum { PIC_MOST_MOMENTS = 11, PIC_MOST_MEMBERS = PIC_MOST_MOMENTS + 2 };

typedef struct {
    double term[PIC_MOST_MOMENTS]; /* what a unit of its weight adds to each moment */
    double weight, cap;
    int64_t place; /* in its cell */
} pic_member;

/** Scales a row so that its largest entry is 1, and returns that entry's column; or -1 if the row
 *  is empty, as when the particles are cold. */
PIC_INLINE int pic_normalise_row(double *row, int columns)
{
    int pivot = -1;
    double largest = 0x1p-1000; /* so that its reciprocal is finite */
    for (int c = 0; c < columns; c++) {
        pivot = __builtin_fabs(row[c]) > largest ? c : pivot;
        largest = __builtin_fabs(row[c]) > largest ? __builtin_fabs(row[c]) : largest;
    }
    if (pivot >= 0) {
        const double scale = 1 / row[pivot];
        for (int c = 0; c < columns; c++)
            row[c] *= scale;
        row[pivot] = 1;
    }
    return pivot;
}

/** Changes to the weights of `moments` + 2 members that keep their sum and all the moments.
 *
 *  Measuring each term from the first member's eliminates the sum. The other pivots are chosen
 * along the rows, so the moments' units do not matter, and a row that is only round-off does no
 * harm. */
PIC_INLINE void pic_null_vector(const pic_member *set, int moments, double *change)
{
    enum { WIDTH = PIC_MOST_MEMBERS - 1 };
    const int columns = moments + 1;
    double matrix[PIC_MOST_MOMENTS][WIDTH];
    int pivot[PIC_MOST_MOMENTS];
    unsigned taken = 0;
    for (int r = 0; r < moments; r++) {
        double *row = matrix[r];
        for (int c = 0; c < WIDTH; c++)
            row[c] = c < columns ? set[c + 1].term[r] - set[0].term[r] : 0;
    }
    for (int r = 0; r < moments; r++) {
        pivot[r] = pic_normalise_row(matrix[r], WIDTH);
        if (pivot[r] < 0)
            continue;
        taken |= 1U << pivot[r];
        for (int below = r + 1; below < moments; below++) {
            const double factor = matrix[below][pivot[r]];
            for (int c = 0; c < WIDTH; c++)
                matrix[below][c] -= factor * matrix[r][c];
        }
    }

    double *solution = change + 1;
    for (int c = 0; c < columns; c++)
        solution[c] = c == __builtin_ctz(~taken);
    change[0] = -1;
    for (int r = moments - 1; r >= 0; r--) {
        if (pivot[r] < 0)
            continue;
        double sum = 0;
        for (int c = 0; c < columns; c++)
            sum += matrix[r][c] * solution[c];
        solution[pivot[r]] = -sum;
        change[0] += sum;
    }
}

/** Moves the weights along `change` or against it, as far as 0 <= weight <= cap allows, with the
 *  odds that leave each one's mean as it was. At least one ends at 0 or at its cap. */
PIC_INLINE void pic_fly(pic_member *set, int members, const double *change, double uniform)
{
    double reach[2] = {__builtin_inf(), __builtin_inf()}; /* along, and against */
    int limit[2] = {0, 0};
    for (int m = 0; m < members; m++) {
        for (int way = 0; way < 2 && change[m] != 0; way++) {
            const bool rises = (change[m] > 0) != way;
            const double room = rises ? set[m].cap - set[m].weight : set[m].weight;
            const double length = room / __builtin_fabs(change[m]);
            limit[way] = length < reach[way] ? m : limit[way];
            reach[way] = length < reach[way] ? length : reach[way];
        }
    }
    const bool is_along = uniform * (reach[0] + reach[1]) < reach[1];
    const double step = is_along ? reach[0] : -reach[1];
    for (int m = 0; m < members; m++) {
        const double moved = set[m].weight + step * change[m];
        if (m == limit[!is_along])
            set[m].weight = (change[m] > 0) == is_along ? set[m].cap : 0;
        else /* a tie with the limiting member leaves only round-off */
            set[m].weight = moved > 0x1p-48 * set[m].weight ? moved : 0;
    }
}
