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

/** Rows that are loaded together, so that a GPU thread waits for memory once and not for each. */
enum { PIC_ROW_BATCH = 4 };

typedef struct {
    double value[PIC_ROW_BATCH], pivot[PIC_ROW_BATCH], wrap[PIC_ROW_BATCH];
} pic_row_batch;

/** Rows first, first + step and so on, kept within the column. */
PIC_INLINE pic_row_batch pic_load_rows(const pic_columns *columns, const double *vector,
                                       int64_t column, int first, int step)
{
    pic_row_batch batch;
#pragma GCC unroll 4
    for (int k = 0; k < PIC_ROW_BATCH; k++) {
        const int row = first + k * step;
        const int64_t kept = step > 0 ? pic_min(row, columns->rows - 1) : pic_max(row, 0);
        const int64_t at = column + kept * columns->count;
        batch.value[k] = vector[at];
        batch.pivot[k] = columns->pivot[at];
        batch.wrap[k] = columns->cyclic ? columns->wrap[at] : 0;
    }
    return batch;
}

/** Replaces one column's right-hand side with its solution. */
PIC_INLINE void pic_columns_solve(const pic_columns *columns, double *vector, int64_t column)
{
    const pic_columns own = *columns;
    const int last_row = own.rows - 1;
    const int64_t stride = own.count, end = column + last_row * stride;
    const bool singular = own.singular && column == 0;
    if (singular)
        pic_columns_remove_mean(&own, vector);

    double value = 0, wrapped = 0;
    for (int row = 0; row < last_row; row += PIC_ROW_BATCH) {
        const pic_row_batch batch = pic_load_rows(&own, vector, column, row, 1);
#pragma GCC unroll 4
        for (int k = 0; k < PIC_ROW_BATCH; k++) {
            if (row + k >= last_row)
                break;
            const double source = own.scale * pic_row_share(&own, row + k) * batch.value[k];
            if (own.cyclic)
                wrapped += pic_wrapped_source(source, value, batch.wrap[k]);
            value = pic_eliminate(source, value, batch.pivot[k]);
            vector[column + (row + k) * stride] = value;
        }
    }
    const double source = own.scale * own.last_share * vector[end] + wrapped;
    const double last = vector[end] = value = pic_eliminate(source, value, own.pivot[end]);
    for (int row = last_row - 1; row >= 0; row -= PIC_ROW_BATCH) {
        const pic_row_batch batch = pic_load_rows(&own, vector, column, row, -1);
#pragma GCC unroll 4
        for (int k = 0; k < PIC_ROW_BATCH; k++) {
            if (row - k < 0)
                break;
            const double eliminated =
                own.cyclic ? batch.value[k] + batch.wrap[k] * last : batch.value[k];
            value = pic_substitute(eliminated, value, batch.pivot[k]);
            vector[column + (row - k) * stride] = value;
        }
    }

    if (singular)
        pic_columns_remove_mean(&own, vector);
}
