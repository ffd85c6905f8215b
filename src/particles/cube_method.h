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

/** A row's largest key marks its largest entry, whose column rides in the last four bits. */
PIC_INLINE int64_t pic_pivot_key(double entry, int column)
{
    return (int64_t)(pic_bits(__builtin_fabs(entry)) >> 4 << 4) | column;
}

PIC_INLINE int pic_largest_in(const double *row, int width)
{
    int64_t largest = 0;
    for (int c = 0; c < width; c++)
        largest = pic_max(largest, pic_pivot_key(row[c], c));
    return (int)(largest & 15);
}

/** A row has no pivot if all members are cold. */
PIC_INLINE bool pic_is_pivot(double entry)
{
    return __builtin_fabs(entry) > 0x1p-1000;
}

/** The member whose terms, less the first one's, fill a column. Padding is thus zero. */
PIC_INLINE int pic_member_in_column(int column, int moments)
{
    return column <= moments ? column + 1 : 0;
}

/** An entry of the pivot's row, which `scale` divides by the pivot. */
PIC_INLINE double pic_scaled_entry(double entry, double scale, bool is_pivot)
{
    return is_pivot ? 1 : entry * scale;
}

/** An entry after one step of Gauss-Jordan. `factor` is its row's entry in the pivot's column. */
PIC_INLINE double pic_eliminated(double entry, double factor, double scaled, bool is_in_pivot_row)
{
    return is_in_pivot_row ? scaled : entry - factor * scaled;
}

typedef double pic_matrix_row[PIC_MOST_MOMENTS + 1];

/** Where the pivots have been so far. Starts zeroed. */
typedef struct {
    unsigned rows, columns; /* masks */
    uint64_t row_in_column; /* four bits for each */
} pic_pivots;

PIC_INLINE void pic_note_pivot(pic_pivots *pivots, int row, int column)
{
    pivots->rows |= 1U << row;
    pivots->columns |= 1U << column;
    pivots->row_in_column |= (uint64_t)row << 4 * column;
}

/** A member's entry in the null vector of the reduced matrix. The first column without a pivot
 *  changes by 1, and the first member keeps the sum. */
PIC_INLINE double pic_change_of(const pic_matrix_row *matrix, pic_pivots pivots, int member,
                                int width)
{
    const int spare = __builtin_ctz(~pivots.columns), column = member - 1;
    if (member > 0)
        return pivots.columns >> column & 1
                   ? -matrix[pivots.row_in_column >> 4 * column & 15][spare]
                   : column == spare;
    double change = -1;
    for (int r = 0; r < width - 1; r++)
        if (pivots.rows >> r & 1)
            change += matrix[r][spare];
    return change;
}

/** Changes to the weights of `moments` + 2 members that keep their sum and all the moments.
 *
 *  Taking the first member's terms from the others' eliminates the sum, and Gauss-Jordan does the
 *  rest, in rows padded to `width`. Pivots are chosen along the rows, so the moments' units do not
 *  matter, and a row that is only round-off does no harm. */
PIC_INLINE void pic_null_vector(const pic_member *set, int moments, int width, double *change)
{
    pic_matrix_row matrix[PIC_MOST_MOMENTS];
    pic_pivots pivots = {0};
    for (int r = 0; r < moments; r++)
        for (int c = 0; c < width; c++)
            matrix[r][c] = set[pic_member_in_column(c, moments)].term[r] - set[0].term[r];

    for (int r = 0; r < moments; r++) {
        const int p = pic_largest_in(matrix[r], width);
        if (!pic_is_pivot(matrix[r][p]))
            continue;
        pic_note_pivot(&pivots, r, p);
        pic_matrix_row row;
        const double scale = 1 / matrix[r][p];
        for (int c = 0; c < width; c++)
            row[c] = pic_scaled_entry(matrix[r][c], scale, c == p);
        for (int other = 0; other < moments; other++) {
            const double factor = matrix[other][p];
            for (int c = 0; c < width; c++)
                matrix[other][c] = pic_eliminated(matrix[other][c], factor, row[c], other == r);
        }
    }
    for (int m = 0; m < moments + 2; m++)
        change[m] = pic_change_of(matrix, pivots, m, width);
}

/** How far the weights can move along a change, and against it, with 0 <= weight <= cap. */
typedef struct {
    double along, against;
} pic_room;

PIC_INLINE pic_room pic_room_of(const pic_member *member, double change)
{
    const double size = __builtin_fabs(change) + 0x1p-500; /* never a division by 0 */
    const double to_cap = (member->cap - member->weight) / size, to_zero = member->weight / size;
    return (pic_room){change > 0 ? to_cap : to_zero, change > 0 ? to_zero : to_cap};
}

PIC_INLINE pic_room pic_least_room(pic_room least, pic_room room)
{
    return (pic_room){room.along < least.along ? room.along : least.along,
                      room.against < least.against ? room.against : least.against};
}

/** A member's weight after the move that takes up the `least` room of all. */
PIC_INLINE double pic_weight_after_flight(const pic_member *member, double change, pic_room own,
                                          pic_room least, double uniform)
{
    const bool goes_ahead = uniform * (least.along + least.against) < least.against;
    const double length = goes_ahead ? least.along : least.against;
    const double step = goes_ahead ? least.along : -least.against;
    const double end = (change > 0) == goes_ahead ? member->cap : 0;
    const bool arrives = (goes_ahead ? own.along : own.against) <= length * (1 + 0x1p-48);
    return arrives ? end : member->weight + step * change;
}

/** Whether its weight is still between the two ends. */
PIC_INLINE bool pic_is_undecided(const pic_member *member)
{
    return member->weight > 0 && member->weight < member->cap;
}

/** Moves the weights along `change` or against it, as far as 0 <= weight <= cap allows, with the
 *  odds that leave each one's mean as it was. At least one ends at 0 or at its cap, and so does
 *  any that comes within round-off of it. */
PIC_INLINE void pic_fly(pic_member *set, int members, const double *change, double uniform)
{
    pic_room room[PIC_MOST_MEMBERS], least = {__builtin_inf(), __builtin_inf()};
    for (int m = 0; m < members; m++) {
        room[m] = pic_room_of(&set[m], change[m]);
        least = pic_least_room(least, room[m]);
    }
    for (int m = 0; m < members; m++)
        set[m].weight = pic_weight_after_flight(&set[m], change[m], room[m], least, uniform);
}
