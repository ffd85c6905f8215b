/* Tridiagonal solves along the slowest axis of the direct solver: one column for each mode of the
 * other axes. With mu that mode's eigenvalue times the spacing squared, a column obeys
 *
 *     -u[i-1] + (2 + mu) u[i] - u[i+1] = scale f[i].
 *
 * A row on a Neumann wall is halved, so that every coupling is -1. A cyclic column is an open
 * chain of all its rows but the last, which couples to both ends of that chain. */
#pragma once

#include "core/device.h"

typedef struct pic_columns pic_columns;

/** Row i of column c is at i * count + c, in the vector and in both tables. */
struct pic_columns {
    int rows, count;
    bool cyclic;
    bool singular;                  /* column 0 has no reference, and its last pivot is 0 */
    double first_share, last_share; /* of a cell: 1/2 on a Neumann wall, or else 1 */
    double scale;                   /* the spacing squared, in m^2 */
    const double *pivot;            /* device; the reciprocal of the eliminated diagonal */
    const double *wrap; /* device, if cyclic; each row's eliminated coupling to the last */
};

PIC_INLINE double pic_row_share(const pic_columns *columns, int row)
{
    return row == 0 ? columns->first_share : row == columns->rows - 1 ? columns->last_share : 1;
}

PIC_INLINE double pic_eliminate(double source, double previous, double pivot)
{
    return (source + previous) * pivot;
}

/** What a row of the chain adds to the right-hand side of a cyclic column's last row. */
PIC_INLINE double pic_wrapped_source(double source, double previous, double wrap)
{
    return (source + previous) * wrap;
}

PIC_INLINE double pic_substitute(double eliminated, double next, double pivot)
{
    return eliminated + pivot * next;
}

/** Takes the volume-weighted mean out of column 0. */
PIC_INLINE void pic_columns_remove_mean(const pic_columns *columns, double *vector)
{
    const int64_t rows = columns->rows, stride = columns->count;
    const double first = columns->first_share, last = columns->last_share;
    double sum = first * vector[0] + last * vector[(rows - 1) * stride];
    for (int64_t row = 1; row < rows - 1; row++)
        sum += vector[row * stride];
    const double mean = sum / ((double)(rows - 2) + first + last);
    for (int64_t row = 0; row < rows; row++)
        vector[row * stride] -= mean;
}

/** Replaces one column's right-hand side with its solution. */
PIC_INLINE void pic_columns_solve(const pic_columns *columns, double *vector, int64_t column)
{
    const pic_columns own = *columns;
    const int64_t stride = own.count, end = column + (own.rows - 1) * stride;
    const bool singular = own.singular && column == 0;
    if (singular)
        pic_columns_remove_mean(&own, vector);

    double value = 0, wrapped = 0;
    for (int row = 0; row < own.rows - 1; row++) {
        const int64_t at = column + row * stride;
        const double source = own.scale * pic_row_share(&own, row) * vector[at];
        if (own.cyclic)
            wrapped += pic_wrapped_source(source, value, own.wrap[at]);
        vector[at] = value = pic_eliminate(source, value, own.pivot[at]);
    }
    const double source = own.scale * own.last_share * vector[end] + wrapped;
    const double last = vector[end] = value = pic_eliminate(source, value, own.pivot[end]);
    for (int64_t at = end - stride; at >= 0; at -= stride) {
        const double eliminated = own.cyclic ? vector[at] + own.wrap[at] * last : vector[at];
        vector[at] = value = pic_substitute(eliminated, value, own.pivot[at]);
    }

    if (singular)
        pic_columns_remove_mean(&own, vector);
}
