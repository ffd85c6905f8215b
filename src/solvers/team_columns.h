/* The column solves on a device. A team takes a few neighbouring columns.
 *
 * Each sweep along a column is a recurrence, y[i] = b[i] + a[i] y[i-1]. One thread runs it over a
 * segment of rows, as if from y = 0, and keeps the product of the a's; what enters the segment is
 * added afterwards. A column of one segment thus has the same bits as on the host. */
#pragma once

#include "core/team.h"
#include "solvers/columns.h"

enum { PIC_TEAM_TERMS = 1024, PIC_MOST_TEAM_COLUMNS = 32 };

typedef struct {
    _Alignas(16) double b;
    double a;
} pic_term;

/** Team-local. */
typedef struct {
    pic_term terms[PIC_TEAM_TERMS];      /* row by row */
    double carry[PIC_MOST_TEAM_COLUMNS]; /* y before the first of those rows */
} pic_column_memory;

/** The columns of one task: `count` from `first` on, in rows of 2^shift terms. */
typedef struct {
    pic_columns columns;
    double *vector;
    int first, count, shift;
} pic_column_block;

typedef enum {
    PIC_SWEEP_MEAN,  /* sums the inner rows */
    PIC_SWEEP_DOWN,  /* eliminates, and stores each row before it is multiplied by its pivot */
    PIC_SWEEP_CYCLE, /* sums what the chain adds to a cyclic column's last row */
    PIC_SWEEP_UP,    /* substitutes */
} pic_sweep;

/** A task has 2^shift columns, whole ones if they fit. */
PIC_INLINE int pic_column_shift(const pic_columns *columns)
{
    int shift = 0;
    while (1 << shift < pic_min(columns->count, PIC_MOST_TEAM_COLUMNS) &&
           columns->rows <= PIC_TEAM_TERMS >> (shift + 1))
        shift++;
    return shift;
}

/** Joining segments is serial too, so they are about the root of PIC_TEAM_TERMS long. */
PIC_INLINE int pic_segment_rows(const pic_columns *c)
{
    return c->rows <= 64 ? 64 : 32;
}

PIC_INLINE int pic_sweep_rows(const pic_columns *c, pic_sweep sweep)
{
    return c->rows - (sweep == PIC_SWEEP_MEAN ? 2 : c->cyclic);
}

PIC_INLINE int pic_sweep_row(const pic_columns *c, pic_sweep sweep, int k)
{
    return sweep == PIC_SWEEP_UP ? pic_sweep_rows(c, sweep) - 1 - k : k + (sweep == PIC_SWEEP_MEAN);
}

PIC_INLINE pic_term pic_sweep_term(const pic_column_block *block, pic_sweep sweep, int row,
                                   int column)
{
    const pic_columns *c = &block->columns;
    const int at = row * c->count + column;
    const double value = block->vector[at];
    if (sweep == PIC_SWEEP_MEAN)
        return (pic_term){value, 1};
    if (sweep == PIC_SWEEP_CYCLE)
        return (pic_term){value * c->wrap[at], 1};
    if (sweep == PIC_SWEEP_DOWN)
        return (pic_term){c->scale * (row < c->rows - 1 ? pic_row_share(c, row) : c->last_share) *
                              value,
                          row ? c->pivot[at - c->count] : 0};
    pic_term term = {value * c->pivot[at], c->pivot[at]};
    if (c->cyclic)
        term.b += c->wrap[at] * block->vector[(c->rows - 1) * c->count + column];
    return term;
}

enum { PIC_TERM_BATCH = 8 }; /* rows that a thread loads together */

/** Leaves y in `b`, and the running product in `a`. `rows` is a multiple of PIC_TERM_BATCH. */
PIC_INLINE void pic_run_segment(pic_term *term, int rows, int shift, double y)
{
    double product = 1;
    for (; rows > 0; rows -= PIC_TERM_BATCH, term += PIC_TERM_BATCH << shift) {
        pic_term batch[PIC_TERM_BATCH];
#pragma GCC unroll 8
        for (int k = 0; k < PIC_TERM_BATCH; k++)
            batch[k] = term[k << shift];
#pragma GCC unroll 8
        for (int k = 0; k < PIC_TERM_BATCH; k++) {
            y = batch[k].b + batch[k].a * y;
            product *= batch[k].a;
            term[k << shift] = (pic_term){y, product};
        }
    }
}

/** y in row k of one column, after its segments have run. */
PIC_INLINE double pic_joined_segments(const pic_term *column, int k, int segment, int shift)
{
    double y = 0;
#pragma GCC unroll 1
    for (int end = segment - 1; end < k; end += segment)
        y = column[end << shift].b + column[end << shift].a * y;
    return column[k << shift].b + column[k << shift].a * y;
}

/** Starts from m->carry, which thread c has set for column c, and leaves the last y there. */
PIC_INLINE void pic_sweep_columns(pic_column_memory *m, const pic_column_block *block,
                                  pic_sweep sweep)
{
    const pic_columns *c = &block->columns;
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    const int shift = block->shift, mask = (1 << shift) - 1, total = pic_sweep_rows(c, sweep);
    const int segment = pic_segment_rows(c);
    for (int done = 0; done < total; done += PIC_TEAM_TERMS >> shift) {
        const int rows =
            total - done < PIC_TEAM_TERMS >> shift ? total - done : PIC_TEAM_TERMS >> shift;
        const int padded = (rows + PIC_TERM_BATCH - 1) & -PIC_TERM_BATCH;
        for (int t = thread; t < padded << shift; t += threads)
            m->terms[t] =
                t >> shift < rows && (t & mask) < block->count
                    ? pic_sweep_term(block, sweep, pic_sweep_row(c, sweep, done + (t >> shift)),
                                     block->first + (t & mask))
                    : (pic_term){0, 1};
#pragma omp barrier
        for (int t = thread; (t >> shift) * segment < rows; t += threads) {
            const int k = (t >> shift) * segment;
            pic_run_segment(&m->terms[(k << shift) + (t & mask)],
                            padded - k < segment ? padded - k : segment, shift,
                            k ? 0 : m->carry[t]);
        }
#pragma omp barrier
        for (int t = thread; t < rows << shift; t += threads) {
            const int k = t >> shift, column = t & mask;
            const double y = pic_joined_segments(&m->terms[column], k, segment, shift);
            if (k == rows - 1)
                m->carry[column] = y;
            if ((sweep == PIC_SWEEP_DOWN || sweep == PIC_SWEEP_UP) && column < block->count)
                block
                    ->vector[pic_sweep_row(c, sweep, done + k) * c->count + block->first + column] =
                    y;
        }
#pragma omp barrier
    }
}

PIC_INLINE void pic_clear_carry(pic_column_memory *m, const pic_column_block *block)
{
    for (int t = omp_get_thread_num(); t < 1 << block->shift; t += omp_get_num_threads())
        m->carry[t] = 0;
}

/** Takes the volume-weighted mean out of column 0. */
PIC_INLINE void pic_team_remove_mean(pic_column_memory *m, const pic_column_block *block)
{
    const pic_columns *c = &block->columns;
    double *vector = block->vector;
    if (omp_get_thread_num() == 0)
        m->carry[0] = c->first_share * vector[0] + c->last_share * vector[(c->rows - 1) * c->count];
#pragma omp barrier
    pic_sweep_columns(m, &(pic_column_block){*c, vector, .count = 1}, PIC_SWEEP_MEAN);
    const double mean = m->carry[0] / ((double)(c->rows - 2) + c->first_share + c->last_share);
    for (int row = omp_get_thread_num(); row < c->rows; row += omp_get_num_threads())
        vector[row * c->count] -= mean;
#pragma omp barrier
}

/** Solves for the last row of cyclic columns, from which the substitution starts. */
PIC_INLINE void pic_close_cycles(pic_column_memory *m, const pic_column_block *block)
{
    const pic_columns *c = &block->columns;
    pic_sweep_columns(m, block, PIC_SWEEP_CYCLE);
    for (int t = omp_get_thread_num(); t < block->count; t += omp_get_num_threads()) {
        const int end = (c->rows - 1) * c->count + block->first + t, above = end - c->count;
        const double source = c->scale * c->last_share * block->vector[end] + m->carry[t];
        m->carry[t] = block->vector[end] = pic_eliminate(
            source, c->rows > 1 ? block->vector[above] * c->pivot[above] : 0, c->pivot[end]);
    }
#pragma omp barrier
}

/** Replaces the right-hand sides of up to 2^shift columns, from `first` on, by their solutions. */
PIC_INLINE void pic_team_solve_columns(pic_column_memory *m, const pic_columns *columns,
                                       double *vector, int first, int shift)
{
    const pic_column_block block = {*columns, vector, first,
                                    (int)pic_min(1 << shift, columns->count - first), shift};
    const bool is_singular = block.columns.singular && first == 0;
    if (is_singular)
        pic_team_remove_mean(m, &block);
    pic_clear_carry(m, &block);
    pic_sweep_columns(m, &block, PIC_SWEEP_DOWN);
    pic_clear_carry(m, &block);
    if (block.columns.cyclic)
        pic_close_cycles(m, &block);
    pic_sweep_columns(m, &block, PIC_SWEEP_UP);
    if (is_singular)
        pic_team_remove_mean(m, &block);
}
