/* Each thread takes an equal, fixed part of each species, so that its particles stay in its cache.
 * It deposits into private windows: the planes of the box that its tiles span. After a barrier each
 * thread adds up one slice of all the windows, so only strays need atomics. */
#include "advance/threads.h"

#include <omp.h>
#include <stdlib.h>

#include "advance/blocks.h"

enum {
    LEAST_PER_THREAD = 2048, /* particles; fewer are not worth a barrier */
    LINE = 64,               /* bytes */
};

/* A thread's particles in one group. */
typedef struct {
    int species, patch;
    int64_t first, last;
    pic_window window;
    uint64_t *target; /* where the multifab has the window's first node */
} run;

typedef struct {
    _Alignas(LINE) pic_tallies *tallies;
    run *runs;
    int run_count;
    uint64_t *arena; /* the windows, one after another */
    int64_t arena_size;
} worker;

struct pic_workers {
    int count;
    worker each[];
};

pic_workers *pic_workers_create(const pic_pass *pass, pic_error *err)
{
    const pic_device host = {.is_host = true}; /* whose blocks share no cache line */
    const int count = omp_get_max_threads();
    pic_workers *workers =
        pic_device_zeros(&host, 1, sizeof *workers + count * sizeof(worker), err);
    for (; workers && workers->count < count; workers->count++) {
        worker *w = &workers->each[workers->count];
        w->tallies = pic_device_zeros(&host, pic_tally_words(pass), sizeof(uint64_t), err);
        w->runs = pic_device_zeros(&host, (size_t)pass->species_count * pass->shape.patches,
                                   sizeof(run), err);
    }
    return workers;
}

void pic_workers_destroy(pic_workers **workers)
{
    for (int t = 0; *workers && t < (*workers)->count; t++) {
        free((*workers)->each[t].tallies);
        free((*workers)->each[t].runs);
        free((*workers)->each[t].arena);
    }
    free(*workers);
    *workers = NULL;
}

/* The whole box if adding it up is cheap beside the particles; else the planes of the run's tiles,
 * and a tile's width on either side. */
static pic_window span_of(const pic_pass *pass, const pic_group *group, const run *r, bool whole)
{
    const pic_tiling *tiling = &pass->tiling;
    const int dims = pass->shape.boxes.grid.dims, top = dims - 1, width = 1 << tiling->shift;
    int low = 0, high = group->box.cells[top];
    if (!whole && pass->shape.patch_nodes > (r->last - r->first) / 8) {
        const int first = pic_run_holding(group->tile_start, tiling->count - 1, r->first);
        const int last = pic_run_holding(group->tile_start, tiling->count - 1, r->last - 1);
        const pic_box at_zero = {0};
        low = (int)pic_min(pic_max(pic_tile_corner(tiling, &at_zero, first, top) - width, 0),
                           high - 1);
        high = (int)pic_min(pic_tile_corner(tiling, &at_zero, last, top) + 2 * width, high);
    }
    int end = high * pass->shape.stride[top] + 1;
    for (int axis = 0; axis < top; axis++)
        end += group->box.cells[axis] * pass->shape.stride[axis];
    return (pic_window){.begin = low * pass->shape.stride[top], .end = end};
}

/* Part `part` of `parts`, on a boundary that keeps vector loads aligned. */
static int64_t cut(int64_t count, int part, int parts)
{
    return part == parts ? count : count * part / parts / LINE * LINE;
}

static void plan_runs(worker *w, const pic_pass *pass, int64_t step, int thread, int threads)
{
    const int patches = pass->shape.patches;
    w->run_count = 0;
    for (int species = 0; species < pass->species_count; species++) {
        const pic_group *groups = &pass->groups[(int64_t)species * patches];
        int64_t total = 0;
        if (!pic_is_pushed(pass->rules[species].push_every, step))
            continue;
        for (int patch = 0; patch < patches; patch++)
            total += (int64_t)groups[patch].count;
        int64_t first = cut(total, thread, threads), last = cut(total, thread + 1, threads);
        for (int patch = 0; patch < patches; patch++) {
            const int64_t count = (int64_t)groups[patch].count;
            run r = {.species = species,
                     .patch = patch,
                     .first = pic_max(first, 0),
                     .last = pic_min(last, count)};
            first -= count;
            last -= count;
            if (r.first >= r.last)
                continue;
            r.window = span_of(pass, &groups[patch], &r, threads == 1);
            r.target = pic_deposit_corner(&pass->rules[species], &groups[patch]) + r.window.begin;
            r.window.counts = r.target;
            w->runs[w->run_count++] = r;
        }
    }
}

/* Moves the windows from the multifab into the worker's own memory. */
static bool make_private(worker *w)
{
    int64_t size = 0;
    for (int k = 0; k < w->run_count; k++)
        size += w->runs[k].window.end - w->runs[k].window.begin;
    if (size > w->arena_size) {
        const pic_device host = {.is_host = true};
        free(w->arena);
        w->arena = pic_device_alloc(&host, size + size / 4, sizeof *w->arena, &(pic_error){0});
        w->arena_size = w->arena ? size + size / 4 : 0;
    }
    if (size > w->arena_size)
        return false;
    uint64_t *next = w->arena;
    for (int k = 0; k < w->run_count; k++) {
        w->runs[k].window.counts = next;
        next += w->runs[k].window.end - w->runs[k].window.begin;
    }
    return true;
}

static void advance_runs(const worker *w, const pic_round *round)
{
    for (int k = 0; k < w->run_count; k++) {
        const run *r = &w->runs[k];
        if (r->window.counts != r->target)
            memset(r->window.counts, 0, (r->window.end - r->window.begin) * sizeof(uint64_t));
        pic_advance_stretch(round,
                            &(pic_stretch){r->species, r->patch, r->first, r->last, r->window});
    }
}

static void add_slice(const pic_workers *workers, const pic_pass *pass, int thread, int threads)
{
    const int64_t from = cut(pass->shape.nodes, thread, threads);
    const int64_t to = cut(pass->shape.nodes, thread + 1, threads);
    for (const worker *w = workers->each; w < workers->each + threads; w++) {
        for (const run *r = w->runs; r < w->runs + w->run_count; r++) {
            const int64_t start = r->target - pass->rules[r->species].deposit;
            const int64_t end = pic_min(to - start, r->window.end - r->window.begin);
            uint64_t *target = r->target;
            const uint64_t *counts = r->window.counts;
#pragma omp simd
            for (int64_t k = pic_max(from - start, 0); k < end; k++)
                target[k] += counts[k];
        }
    }
}

static void collect_tallies(const worker *w, const pic_pass *pass, pic_tallies *tallies)
{
    uint64_t *sum = (uint64_t *)tallies, *part = (uint64_t *)w->tallies;
    for (int64_t k = 0; k < pic_tally_words(pass); k++) {
        if (part[k]) {
            sum[k] += part[k];
            part[k] = 0;
        }
    }
}

pic_status pic_pass_by_threads(pic_workers *workers, const pic_pass *pass, pic_tallies *tallies,
                               int64_t step, int64_t pushed, pic_error *err)
{
    /* A changing number of threads would make the runtime rebuild its team. */
    if (workers->count == 1 || pushed < 2 * (int64_t)LEAST_PER_THREAD) {
        plan_runs(&workers->each[0], pass, step, 0, 1);
        advance_runs(&workers->each[0], &(pic_round){pass, step, tallies, tallies->posted});
        return PIC_OK;
    }
    bool short_of_memory = false;
#pragma omp parallel num_threads(workers->count)
    {
        const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
        worker *w = &workers->each[thread];
        plan_runs(w, pass, step, thread, threads);
        if (threads > 1 && !make_private(w)) {
            w->run_count = 0;
#pragma omp atomic write
            short_of_memory = true;
        }
        advance_runs(w, &(pic_round){pass, step, w->tallies, tallies->posted});
#pragma omp barrier
        if (threads > 1)
            add_slice(workers, pass, thread, threads);
    }
    for (int t = 0; t < workers->count; t++)
        collect_tallies(&workers->each[t], pass, tallies);
    if (short_of_memory)
        return pic_fail(err, PIC_ERR_MEMORY, "out of host memory for the threads' deposits");
    return PIC_OK;
}
