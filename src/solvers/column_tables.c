#include "solvers/column_tables.h"

#include <stdlib.h>

/* A sanitizer's checks keep the simd loops scalar, which is no fault. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

/* Columns swept together: long enough runs for the prefetcher, yet still cached on the way back. */
enum { SWEEP_WIDTH = 256 };

/* Smaller couplings are far below round-off, and would decay into slow subnormal numbers. */
static const double negligible_wrap = 0x1p-100;

/* The diagonal is never formed as 2 + mu, which would round a small mu away. Instead `leak` is a
 * row's sum, which elimination only adds to: the share of mu, and the couplings to walls. */
static void factor_open(const pic_columns *columns, double mu, double *pivot)
{
    const int64_t stride = columns->count;
    double inherited = columns->first_share == 1;
    for (int row = 0; row < columns->rows; row++) {
        const double share = pic_row_share(columns, row), leak = share * mu + inherited;
        const bool has_next = row < columns->rows - 1 || share == 1;
        const double diagonal = leak + has_next;
        pivot[row * stride] = diagonal > 0 ? 1 / diagonal : 0;
        inherited = leak * pivot[row * stride];
    }
}

/* With w the chain's response to a last row of 1, the last diagonal is mu (1 + sum of w). */
static void close_cycle(const pic_columns *columns, double mu, double *pivot, double *wrap)
{
    const int64_t stride = columns->count, end = (columns->rows - 1) * stride;
    double coupling = 1;
    for (int64_t at = 0; at < end; at += stride) {
        coupling *= pivot[at];
        wrap[at] = coupling = coupling > negligible_wrap ? coupling : 0;
    }
    double response = 1, sum = 1;
    for (int64_t at = end - stride; at >= 0; at -= stride) {
        response = pic_substitute(wrap[at], response, pivot[at]);
        response = response > negligible_wrap ? response : 0;
        sum += response;
    }
    pivot[end] = mu > 0 ? 1 / (mu * sum) : 0;
}

pic_status pic_columns_create(pic_columns *columns, const pic_device *device,
                              const pic_unknowns *axes, const pic_operator *op, pic_error *err)
{
    *columns = (pic_columns){.rows = axes[2].count,
                             .count = axes[0].count * axes[1].count,
                             .cyclic = axes[2].periodic,
                             .singular = pic_operator_is_singular(op),
                             .first_share = axes[2].first_share,
                             .last_share = axes[2].last_share,
                             .scale = axes[2].spacing * axes[2].spacing};
    const size_t size = (size_t)columns->rows * columns->count;
    double *pivot = pic_alloc(size, sizeof *pivot, err);
    double *wrap = pic_alloc(columns->cyclic ? size : 0, sizeof *wrap, err);
    if (pivot && wrap) {
        for (int column = 0; column < columns->count; column++) {
            const double eigenvalue = pic_mode_eigenvalue(&axes[0], column % axes[0].count) +
                                      pic_mode_eigenvalue(&axes[1], column / axes[0].count) + op->b;
            factor_open(columns, columns->scale * eigenvalue, pivot + column);
            if (columns->cyclic)
                close_cycle(columns, columns->scale * eigenvalue, pivot + column, wrap + column);
        }
        columns->pivot = pic_device_clone(device, pivot, size, sizeof *pivot, err);
        if (columns->cyclic)
            columns->wrap = pic_device_clone(device, wrap, size, sizeof *wrap, err);
    }
    free(pivot);
    free(wrap);
    return err->status;
}

void pic_columns_destroy(pic_columns *columns, const pic_device *device)
{
    pic_device_free(device, columns->pivot);
    pic_device_free(device, columns->wrap);
    *columns = (pic_columns){0};
}

/* Takes the volume-weighted mean out of column 0. */
static void remove_mean(const pic_columns *columns, double *vector)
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

PIC_INLINE void sweep_block(const pic_columns *columns, double *vector, int first, int width,
                            int64_t stride, bool cyclic)
{
    static const double zeros[SWEEP_WIDTH];
    const int64_t end = first + (columns->rows - 1) * stride;
    const double *pivot = columns->pivot, *wrap = columns->wrap, *previous = zeros;
    double wrapped[SWEEP_WIDTH] = {0};

    for (int row = 0; row < columns->rows - 1; row++) {
        const int64_t at = first + row * stride;
        const double scale = columns->scale * pic_row_share(columns, row);
#pragma omp simd
        for (int i = 0; i < width; i++) {
            const double source = scale * vector[at + i];
            if (cyclic)
                wrapped[i] += pic_wrapped_source(source, previous[i], wrap[at + i]);
            vector[at + i] = pic_eliminate(source, previous[i], pivot[at + i]);
        }
        previous = vector + at;
    }
    const double scale = columns->scale * columns->last_share;
    double *last = vector + end;
#pragma omp simd
    for (int i = 0; i < width; i++)
        last[i] = pic_eliminate(scale * last[i] + wrapped[i], previous[i], pivot[end + i]);
    for (int64_t at = end - stride; at >= 0; at -= stride) {
#pragma omp simd
        for (int i = 0; i < width; i++) {
            const double eliminated =
                cyclic ? vector[at + i] + wrap[at + i] * last[i] : vector[at + i];
            vector[at + i] = pic_substitute(eliminated, vector[at + stride + i], pivot[at + i]);
        }
    }
}

void pic_columns_sweep(const pic_columns *columns, double *vector, int first, int end)
{
    const bool has_singular = columns->singular && first == 0 && end > 0;
    if (has_singular)
        remove_mean(columns, vector);
    for (int block = first; block < end; block += SWEEP_WIDTH) {
        const int width = (int)pic_min(SWEEP_WIDTH, end - block);
        if (columns->count == 1)
            sweep_block(columns, vector, 0, 1, 1, columns->cyclic);
        else if (columns->cyclic)
            sweep_block(columns, vector, block, width, columns->count, true);
        else
            sweep_block(columns, vector, block, width, columns->count, false);
    }
    if (has_singular)
        remove_mean(columns, vector);
}
