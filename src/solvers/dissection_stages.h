/* The sweeps of nested dissection on a device. A team takes a whole subtree, and each level above
 * the subtrees is a stage for all teams.
 *
 * Each value of a level is a sum of products, which is cut into slices of a few terms, one for each
 * thread. The slices depend on the level alone, so no bit depends on the teams or their size. */
#pragma once

#include "core/stages.h"
#include "solvers/dissection.h"

enum { PIC_BATCH_SLICES = 256, PIC_SLICE_TERMS = 12, PIC_MOST_SLICE_SHIFT = 6 };

/** Team-local: the slices of a batch of values. */
typedef struct {
    double slices[PIC_BATCH_SLICES];
} pic_dissection_memory;

/** A level's work, in order: b_I, then b_B, and on the way back x_I. */
typedef enum { PIC_REDUCE, PIC_UPDATE, PIC_SUBSTITUTE } pic_level_pass;

/** The values that a pass forms: unknowns or entries, each in 2^shift slices. */
typedef struct {
    int32_t first, end;
    int shift, batches;
} pic_level_work;

PIC_INLINE pic_level_work pic_work_of_level(const pic_level *level, pic_level_pass pass)
{
    pic_level_work work = {.first = pass == PIC_UPDATE ? level[0].entry : level[0].unknown,
                           .end = pass == PIC_UPDATE ? level[1].entry : level[1].unknown};
    const int32_t terms = pass == PIC_REDUCE   ? 0
                          : pass == PIC_UPDATE ? level->most_own
                                               : level->most_own + level->most_border;
    while (PIC_SLICE_TERMS << work.shift < terms && work.shift < PIC_MOST_SLICE_SHIFT)
        work.shift++;
    work.batches =
        (((work.end - work.first) << work.shift) + PIC_BATCH_SLICES - 1) / PIC_BATCH_SLICES;
    return work;
}

PIC_INLINE double pic_update_slice(const pic_dissection *d, int32_t entry, int slice, int slices)
{
    const int32_t number = d->front_of_entries[entry / PIC_FRONT_LANES];
    const pic_front front = d->fronts[number];
    const int32_t column = entry - front.first_border, width = front.own + front.border;
    const double *w = &d->factors[d->offset[number] + front.own + column];
    const double *b = &d->reduced[front.first_own];
    const int32_t rows = column < front.border ? front.own : 0;
    double sum = slice ? 0 : pic_inherited(d->updates, &d->of_entry[entry]);
#pragma GCC unroll 4
    for (int32_t row = slice; row < rows; row += slices)
        sum += w[row * width] * b[row];
    return sum;
}

PIC_INLINE double pic_solution_slice(const pic_dissection *d, int32_t unknown, int slice,
                                     int slices)
{
    const int32_t number = d->front_of_unknown[unknown];
    const pic_front front = d->fronts[number];
    const int32_t row = unknown - front.first_own, width = front.own + front.border;
    const double *g = &d->factors[d->offset[number] + row * width], *w = g + front.own;
    const double *b = &d->reduced[front.first_own], *x = d->vector;
    const int32_t *border = &d->border[front.first_border];
    double sum = 0;
#pragma GCC unroll 4
    for (int32_t k = slice; k < front.own; k += slices)
        sum += g[k] * b[k];
#pragma GCC unroll 4
    for (int32_t k = slice; k < front.border; k += slices)
        sum += w[k] * x[border[k]];
    return sum;
}

/** All of a team's threads must call it. Neighbouring threads read neighbouring factors: those of
 *  the next entry on the way up, and of the next slice on the way down. */
PIC_INLINE void pic_level_batch(pic_dissection_memory *memory, const pic_dissection *d,
                                pic_level_pass pass, pic_level_work work, int batch)
{
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    const int slices = 1 << work.shift, values = PIC_BATCH_SLICES >> work.shift;
    const int32_t first = work.first + batch * values;
    const int count = work.end - first < values ? work.end - first : values;
    if (pass == PIC_REDUCE) {
        for (int32_t k = first + thread; k < first + count; k += threads)
            d->reduced[k] =
                pic_weighted_source(d, k) + pic_inherited(d->updates, &d->of_unknown[k]);
        return;
    }
    double *results = pass == PIC_UPDATE ? d->updates : d->vector;
    for (int k = thread; k < PIC_BATCH_SLICES; k += threads) {
        const int value = pass == PIC_UPDATE ? k & (values - 1) : k >> work.shift;
        const int slice = pass == PIC_UPDATE ? k / values : k & (slices - 1);
        if (value >= count)
            continue;
        const double sum = pass == PIC_UPDATE ? pic_update_slice(d, first + value, slice, slices)
                                              : pic_solution_slice(d, first + value, slice, slices);
        *(slices == 1 ? &results[first + value] : &memory->slices[slice * values + value]) = sum;
    }
    if (slices == 1)
        return;
#pragma omp barrier
    for (int value = thread; value < count; value += threads) {
        double sum = 0;
#pragma GCC unroll 4
        for (int slice = 0; slice < slices; slice++)
            sum += memory->slices[slice * values + value];
        results[first + value] = sum;
    }
#pragma omp barrier
}

/** The passes over the levels from `first` to before `end`, up and then down, are numbered from 0
 *  to 3 (end - first). */
PIC_INLINE pic_level_pass pic_nth_pass(int32_t first, int32_t end, int n, int32_t *level)
{
    const int up = 2 * (end - first);
    *level = n < up ? first + n / 2 : end - 1 - (n - up);
    return n >= up ? PIC_SUBSTITUTE : n % 2 ? PIC_UPDATE : PIC_REDUCE;
}

/** Replaces the right-hand side by the solution. The first and the last stage have a task for each
 *  subtree, and those between have one for each batch of a pass over the top. All share one call of
 *  pic_level_batch, which keeps the kernel short. */
PIC_INLINE void pic_dissection_stages(pic_stages *stages, pic_dissection_memory *memory,
                                      const pic_dissection *d)
{
    const int32_t top = d->first_level[d->subtrees], top_passes = 3 * (d->level_count - top);
    for (int stage = -1; stage <= top_passes; stage++) {
        const bool is_top = stage >= 0 && stage < top_passes;
        int32_t level = 0;
        int tasks = d->subtrees;
        if (is_top) {
            const pic_level_pass pass = pic_nth_pass(top, d->level_count, stage, &level);
            tasks = pic_work_of_level(&d->levels[level], pass).batches;
        }
        PIC_EACH_TASK(stages, task, tasks)
        {
            const int32_t first = is_top ? top : d->first_level[task];
            const int32_t end = is_top ? d->level_count : d->first_level[task + 1];
            const int first_pass = is_top ? stage : stage < 0 ? 0 : 2 * (end - first);
            const int end_pass = is_top ? stage + 1 : (stage < 0 ? 2 : 3) * (end - first);
            for (int n = first_pass; n < end_pass; n++) {
                const pic_level_pass pass = pic_nth_pass(first, end, n, &level);
                const pic_level_work work = pic_work_of_level(&d->levels[level], pass);
                const int end_batch = is_top ? task + 1 : work.batches;
                for (int batch = is_top ? task : 0; batch < end_batch; batch++)
                    pic_level_batch(memory, d, pass, work, batch);
#pragma omp barrier
            }
        }
    }
}
