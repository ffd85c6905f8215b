/* Each thread starts on an equal, fixed share of each species, so that its particles stay in its
 * cache. Cores differ in speed, so one that is done helps its neighbours. After a barrier, each
 * adds up one slice of all the threads' deposit windows. */
#include "step/threads.h"

#include <omp.h>
#include <stdlib.h>

#include "step/push_blocks.h"

enum {
    LEAST_SHARED = 4096, /* particles; fewer are not worth a barrier */
    LEAST_PIECE = 1024,  /* particles */
    ALIGNMENT = 128,     /* bytes between what threads write, and particles between their pieces */
    HELPED_NEIGHBOURS = 4,
    NODES_PER_PUSH = 4, /* zeroing so many of a window and adding them up cost about one push */
};

/* One thread's share of a container. Whoever works on it takes pieces from `next` on. */
typedef struct {
    _Alignas(ALIGNMENT) uint64_t next;
    pic_stretch stretch;
} share;

typedef struct {
    _Alignas(ALIGNMENT) pic_tallies *tallies;
    share *shares;
    int share_count;
    pic_thread_windows windows;
    bool is_short_of_memory;
} worker;

struct pic_workers {
    int count;
    worker each[];
};

static void *spaced_zeros(size_t bytes, pic_error *err)
{
    const size_t padded = (bytes / ALIGNMENT + 1) * ALIGNMENT;
    void *memory = aligned_alloc(ALIGNMENT, padded);
    if (!memory)
        pic_fail(err, PIC_ERR_MEMORY, "out of host memory for the threads");
    return memory ? memset(memory, 0, padded) : NULL;
}

pic_workers *pic_workers_create(const pic_push_params *params, pic_error *err)
{
    const int count = omp_get_max_threads();
    pic_workers *workers = spaced_zeros(sizeof *workers + count * sizeof(worker), err);
    for (; workers && workers->count < count; workers->count++) {
        worker *w = &workers->each[workers->count];
        w->tallies = spaced_zeros(pic_tally_words(params) * sizeof(uint64_t), err);
        w->shares =
            spaced_zeros(sizeof(share) * params->species_count * params->shape.patches, err);
    }
    return workers;
}

void pic_workers_destroy(pic_workers **workers)
{
    for (int t = 0; *workers && t < (*workers)->count; t++) {
        free((*workers)->each[t].tallies);
        free((*workers)->each[t].shares);
        pic_windows_free(&(*workers)->each[t].windows);
    }
    free(*workers);
    *workers = NULL;
}

/* Where part `part` of `parts` starts. */
static int64_t cut(int64_t count, int part, int parts)
{
    return part == parts ? count : count * part / parts / ALIGNMENT * ALIGNMENT;
}

static void deal_shares(worker *w, const pic_push_params *params, int64_t step, int thread,
                        int threads)
{
    const int patches = params->shape.patches;
    w->share_count = w->windows.count = 0;
    for (int species = 0; species < params->species_count; species++) {
        const pic_container *containers = &params->containers[(int64_t)species * patches];
        int64_t total = 0;
        if (!pic_is_pushed(params->rules[species].push_every, step))
            continue;
        for (int patch = 0; patch < patches; patch++)
            total += (int64_t)containers[patch].count;
        int64_t first = cut(total, thread, threads), last = cut(total, thread + 1, threads);
        for (int patch = 0; patch < patches; patch++) {
            const int64_t count = (int64_t)containers[patch].count;
            const pic_stretch stretch = {
                species, patch, pic_max(first, 0), pic_min(last, count), {0}};
            if (stretch.first < stretch.last)
                w->shares[w->share_count++] = (share){stretch.first, stretch};
            first -= count;
            last -= count;
        }
    }
}

static const pic_container *container_of(const pic_push_params *params, const pic_stretch *stretch)
{
    return &params->containers[stretch->species * params->shape.patches + stretch->patch];
}

/* A window, as yet without memory, of the box's planes `low` to `high` along the last axis. */
static pic_thread_window planes(const pic_push_params *params, const pic_stretch *stretch, int low,
                                int high)
{
    const pic_container *container = container_of(params, stretch);
    const int top = params->shape.boxes.grid.dims - 1, *stride = params->shape.stride;
    const int64_t corner = pic_corner_index(container->origin, &container->box, stride);
    int64_t end = corner + high * stride[top] + 1;
    for (int axis = 0; axis < top; axis++)
        end += container->box.cells[axis] * stride[axis];
    return (pic_thread_window){params->rules[stretch->species].deposit,
                               .begin = corner + low * stride[top], .end = end};
}

/* The planes of the stretch's tiles, and a tile's width on either side; or the whole box, if that
 * is small beside its particles. */
static pic_thread_window span_of(const pic_push_params *params, const pic_stretch *stretch)
{
    const pic_container *container = container_of(params, stretch);
    const pic_tiling *tiling = &params->tiling;
    const int top = params->shape.boxes.grid.dims - 1, width = 1 << tiling->shift;
    int low = 0, high = container->box.cells[top];
    if (params->shape.patch_nodes > (stretch->last - stretch->first) / 8 &&
        tiling->across[top] > 1) {
        const int first = pic_run_holding(container->tile_start, tiling->count - 1, stretch->first);
        const int last =
            pic_run_holding(container->tile_start, tiling->count - 1, stretch->last - 1);
        const pic_box at_zero = {0};
        low = (int)pic_max(pic_tile_corner(tiling, &at_zero, first, top) - width, 0);
        low = (int)pic_min(low, high - 1);
        high = (int)pic_min(pic_tile_corner(tiling, &at_zero, last, top) + 2 * width, high);
    }
    return planes(params, stretch, low, high);
}

/* A thread that helps with another's share reuses a window if it can, and opens none that costs
 * more than the particles do. False then, or if memory is short. */
static bool give_window(pic_thread_windows *windows, const pic_push_params *params,
                        pic_stretch *stretch, bool helps)
{
    const pic_thread_window span = span_of(params, stretch), *w = NULL;
    for (int k = 0; helps && !w && k < windows->count; k++)
        if (windows->each[k].multifab == span.multifab && windows->each[k].begin <= span.begin &&
            windows->each[k].end >= span.end)
            w = &windows->each[k];
    const int64_t cost = (span.end - span.begin) / NODES_PER_PUSH;
    if (!w && (!helps || cost <= (stretch->last - stretch->first) / 2))
        w = pic_open_window(windows, span);
    if (w)
        stretch->window = *w;
    return w;
}

static int64_t next_in(const share *s)
{
    uint64_t next;
#pragma omp atomic read
    next = s->next;
    return (int64_t)next;
}

/* Pieces shrink with what is left, so that threads finish together. */
static void work_on(worker *w, const pic_step_context *context, share *s, bool is_own)
{
    pic_stretch piece = s->stretch;
    const int64_t last = piece.last;
    piece.first = next_in(s);
    if (piece.first >= last)
        return;
    if (!give_window(&w->windows, context->params, &piece, !is_own)) {
        w->is_short_of_memory |= is_own;
        return;
    }
    for (int64_t left; (left = last - next_in(s)) > 0;) {
        const int64_t size = pic_max(cut(left, 1, 4), LEAST_PIECE);
        piece.first = (int64_t)pic_atomic_fetch_add(&s->next, size);
        piece.last = pic_min(piece.first + size, last);
        if (piece.first < last)
            pic_push_stretch(context, &piece);
    }
}

static void work_in_team(pic_workers *workers, const pic_push_params *params, uint64_t *claimed,
                         int64_t step)
{
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    worker *w = &workers->each[thread];
    const pic_step_context context = {params, step, w->tallies, claimed};
    deal_shares(w, params, step, thread, threads);
#pragma omp barrier
    for (int k = 0; k < w->share_count; k++)
        work_on(w, &context, &w->shares[k], true);
    for (int apart = 1; apart < threads && apart <= HELPED_NEIGHBOURS; apart++) {
        const worker *neighbour = &workers->each[(thread + threads - apart) % threads];
        for (int k = neighbour->share_count; k-- > 0;)
            work_on(w, &context, &neighbour->shares[k], false);
    }
#pragma omp barrier
    for (int t = 0; t < threads; t++)
        pic_add_windows(&workers->each[t].windows, cut(params->shape.nodes, thread, threads),
                        cut(params->shape.nodes, thread + 1, threads));
}

/* A lone thread's window is the whole box, in the multifab itself. */
static void work_alone(worker *w, const pic_step_context *context)
{
    const pic_push_params *params = context->params;
    deal_shares(w, params, context->step, 0, 1);
    for (int k = 0; k < w->share_count; k++) {
        pic_stretch *stretch = &w->shares[k].stretch;
        const int *cells = container_of(params, stretch)->box.cells;
        stretch->window = planes(params, stretch, 0, cells[params->shape.boxes.grid.dims - 1]);
        stretch->window.counts = stretch->window.multifab + stretch->window.begin;
        pic_push_stretch(context, stretch);
    }
}

static void collect_tallies(const worker *w, const pic_push_params *params, pic_tallies *tallies)
{
    uint64_t *sum = (uint64_t *)tallies, *part = (uint64_t *)w->tallies;
    for (int64_t k = 0; k < pic_tally_words(params); k++) {
        if (part[k]) {
            sum[k] += part[k];
            part[k] = 0;
        }
    }
}

pic_status pic_advance_by_threads(pic_workers *workers, const pic_push_params *params,
                                  pic_tallies *tallies, int64_t step, int64_t pushed,
                                  pic_error *err)
{
    /* All threads or one: any other number would make the runtime rebuild its team. */
    if (workers->count == 1 || pushed < LEAST_SHARED) {
        work_alone(&workers->each[0], &(pic_step_context){params, step, tallies, tallies->claimed});
        return PIC_OK;
    }
#pragma omp parallel num_threads(workers->count)
    work_in_team(workers, params, tallies->claimed, step);

    for (int t = 0; t < workers->count; t++) {
        collect_tallies(&workers->each[t], params, tallies);
        if (workers->each[t].is_short_of_memory)
            pic_fail(err, PIC_ERR_MEMORY, "out of host memory for the threads' deposits");
    }
    return err->status;
}
