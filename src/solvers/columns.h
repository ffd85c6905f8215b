/* Tridiagonal solves along the slowest axis of the direct solver: one column for each mode of the
 * other axes. With mu = (that mode's eigenvalue + the operator's b) h^2, a column obeys
 *
 *     -u[i-1] + (2 + mu) u[i] - u[i+1] = scale f[i].
 *
 * A row on a Neumann wall is halved, so that every coupling is -1. A cyclic column is an open
 * chain of all its rows but the last, which couples to both ends of that chain. */
#pragma once

#include "core/device.h"

/** Row i of column c is at i * count + c, in the vector and in both tables. */
typedef struct {
    int rows, count;
    bool cyclic;
    bool singular;                  /* column 0 has no reference, and its last pivot is 0 */
    double first_share, last_share; /* of a cell: 1/2 on a Neumann wall, or else 1 */
    double scale;                   /* the spacing squared, in m^2 */
    const double *pivot;            /* device; the reciprocal of the eliminated diagonal */
    const double *wrap; /* device, if cyclic; each row's eliminated coupling to the last */
} pic_columns;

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
