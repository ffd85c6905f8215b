/* A team's push of one chunk. For each tile that the chunk meets, the team keeps the field and the
 * deposit of a window around that tile in its own memory. Strays use the multifabs instead. */
#pragma once

#include "advance/teams.h"
#include "core/random.h"

enum { PIC_STRAY_WASTE = 5 }; /* pushes that a particle outside its window costs */

/** Team-local: what is constant over a tile, and would not fit in each thread's registers. */
typedef struct {
    _Alignas(16) double bounds[3][2]; /* of the window, in cells */
    pic_box window;                   /* within the group's box; empty where it would not pay */
    pic_motion motion;
    pic_group group;
    pic_clock clock;
    double scale;
    uint64_t *deposit;
    pic_deposit_method method;
    uint32_t turn;
    int end;            /* of the tile's particles in this chunk */
    bool sorting_helps; /* not the particles of a tile that is too empty for a window */
    uint32_t strays, event_count;
} pic_tile_state;

/** A team's own memory, as the push sees it. */
typedef struct {
    pic_tile_state *tile;
    double *field;    /* `dims` components for each node of the window */
    uint64_t *counts; /* or all their low halves, and then the high ones */
} pic_push_memory;

PIC_INLINE int pic_window_stride(int axis, int dims)
{
    return (axis > 0 ? pic_window_width(dims) : 1) * (axis > 1 ? pic_window_width(dims) : 1) *
           (axis > 2 ? pic_window_width(dims) : 1);
}

typedef uint32_t pic_half_count __attribute__((may_alias));

PIC_INLINE pic_half_count *pic_half_of(pic_push_memory memory, int node, bool is_high, int dims)
{
    return (pic_half_count *)memory.counts + is_high * pic_window_stride(dims, dims) + node;
}

/** By one thread. Particles that came after the last sort have a window only in a box of one tile.
 */
PIC_INLINE void pic_enter_tile(pic_tile_state *t, const pic_pass *pass, int begin, int end,
                               int dims)
{
    const pic_box *box = &t->group.box;
    const int tiles = pass->tiling.count;
    const int tile = tiles > 1 ? pic_run_holding(t->group.tile_start, tiles, begin) : 0;
    t->end = tiles > 1 && tile < tiles ? (int)pic_min(t->group.tile_start[tile + 1], end) : end;
    pic_box window = {0};
    int64_t nodes = 1;
    for (int axis = 0; axis < dims; axis++) {
        const int corner = pic_tile_corner(&pass->tiling, box, tile, axis);
        window.lo[axis] = (int)pic_max(corner - pass->halo, box->lo[axis]);
        window.cells[axis] = (int)pic_min(corner + (1 << pass->tiling.shift) + pass->halo,
                                          box->lo[axis] + box->cells[axis]) -
                             window.lo[axis];
        nodes *= window.cells[axis] + 1;
    }
    const bool pays = tile < tiles && (int64_t)(t->end - begin) << (dims + 1) > nodes;
    t->sorting_helps = pays || tile == tiles;
    t->window = pays ? window : (pic_box){0};
    for (int axis = 0; axis < dims; axis++) {
        t->bounds[axis][0] = t->window.lo[axis];
        t->bounds[axis][1] = t->window.lo[axis] + t->window.cells[axis];
    }
}

/** Where the multifabs keep a node of the window. False if it lies past the part in use. */
PIC_INLINE bool pic_window_index(const pic_tile_state *t, int node, int dims, int64_t *index)
{
    bool is_used = true;
    *index = t->group.origin;
    for (int axis = 0; axis < dims; axis++) {
        const int along = node / pic_window_stride(axis, dims) % pic_window_width(dims);
        is_used &= along <= t->window.cells[axis];
        *index += (int64_t)t->motion.stride[axis] * (t->window.lo[axis] + along);
    }
    return is_used;
}

PIC_INLINE int pic_window_nodes(const pic_tile_state *t, int dims)
{
    const int cells = t->window.cells[dims - 1];
    return cells ? (cells + 1) * pic_window_stride(dims - 1, dims) : 0;
}

PIC_INLINE void pic_load_window(pic_push_memory memory, int dims)
{
    const pic_tile_state *t = memory.tile;
    const int nodes = pic_window_nodes(t, dims), threads = omp_get_num_threads();
    for (int node = omp_get_thread_num(); node < nodes; node += threads) {
        int64_t index;
        if (!pic_window_index(t, node, dims, &index))
            continue;
        double field[3];
        for (int axis = 0; axis < dims; axis++)
            field[axis] = t->motion.field[index * pic_vector_width(dims) + axis];
        for (int axis = 0; axis < dims; axis++)
            memory.field[node * dims + axis] = field[axis];
        if (t->method == PIC_DEPOSIT_TILE64)
            memory.counts[node] = 0;
        else
            *pic_half_of(memory, node, false, dims) = *pic_half_of(memory, node, true, dims) = 0;
    }
}

PIC_INLINE void pic_flush_window(pic_push_memory memory, int dims)
{
    const pic_tile_state *t = memory.tile;
    const int nodes = pic_window_nodes(t, dims), threads = omp_get_num_threads();
    for (int node = omp_get_thread_num(); node < nodes; node += threads) {
        int64_t index;
        if (!pic_window_index(t, node, dims, &index))
            continue;
        const uint64_t sum = t->method == PIC_DEPOSIT_TILE64
                                 ? memory.counts[node]
                                 : pic_join(*pic_half_of(memory, node, true, dims),
                                            *pic_half_of(memory, node, false, dims));
        if (sum)
            pic_atomic_add(&t->deposit[index], sum);
    }
}

/** pic_gather_and_accelerate, from the window where it can. */
PIC_INLINE void pic_accelerate_in_tile(pic_push_memory memory, const double x[3], double v[3],
                                       int dims, bool is_external)
{
    const pic_tile_state *t = memory.tile;
    const pic_motion *m = &t->motion;
    const int stride[3] = {1, pic_window_stride(1, dims), pic_window_stride(2, dims)};
    bool is_inside = true;
    for (int axis = 0; axis < dims; axis++)
        is_inside &=
            (unsigned)((int)x[axis] - t->window.lo[axis]) < (unsigned)t->window.cells[axis];
    double fraction[3], field[4];
    if (__builtin_expect(is_inside, true)) {
        const int node = pic_locate(x, t->window.lo, stride, dims, fraction);
        pic_gather(&memory.field[node * dims], stride, fraction, dims, dims, m->staggered, field);
    } else {
        const int64_t index = pic_index_of(m, &t->group, x, dims, fraction);
        pic_gather(m->field + pic_vector_width(dims) * index, m->stride, fraction, dims,
                   pic_vector_width(dims), m->staggered, field);
    }
    pic_external external = {0};
    if (is_external)
        external =
            pic_external_at(m, pic_index_of(m, &t->group, x, dims, fraction), fraction, dims);
    pic_accelerate(v, field, m->field_share, &external, m->kick, m->per_c2, dims, is_external);
}

PIC_INLINE void pic_deposit_in_window(pic_push_memory memory, const double x[3], double counts,
                                      int dims)
{
    const int stride[3] = {1, pic_window_stride(1, dims), pic_window_stride(2, dims)};
    double fraction[3];
    uint64_t share[8];
    const int node = pic_locate(x, memory.tile->window.lo, stride, dims, fraction);
    pic_share(counts, fraction, dims, share);
    if (memory.tile->method == PIC_DEPOSIT_TILE64) {
        for (int k = 0; k < 1 << dims; k++)
            pic_atomic_add(&memory.counts[node + pic_corner_offset(k, stride)], share[k]);
        return;
    }
    /* As pic_atomic_add_halves, but all the low halves are under way together. */
    uint32_t *low = pic_half_of(memory, node, false, dims), before[8];
    uint32_t *high = pic_half_of(memory, node, true, dims);
    for (int k = 0; k < 1 << dims; k++)
        before[k] = pic_atomic_fetch_add32(&low[pic_corner_offset(k, stride)], (uint32_t)share[k]);
    for (int k = 0; k < 1 << dims; k++)
        pic_atomic_fetch_add32(&high[pic_corner_offset(k, stride)],
                               (uint32_t)((share[k] + before[k]) >> 32));
}

/** Pushes particle i, and deposits it unless it is an event. Returns whether it is one. */
PIC_INLINE bool pic_push_one(pic_push_memory memory, uint32_t i, uint32_t *strays, int dims,
                             bool is_external)
{
    const pic_tile_state *t = memory.tile;
    const pic_motion *m = &t->motion;
    const pic_group *group = &t->group;
    const int axes = is_external ? 3 : dims;
    double weight = PIC_IN_GLOBAL(group->weight)[i], x[3], v[3];
    uint32_t due = PIC_IN_GLOBAL(group->due)[i];
    for (int axis = 0; axis < axes; axis++) {
        x[axis] = axis < dims ? PIC_IN_GLOBAL(group->x[axis])[i] : 0;
        v[axis] = PIC_IN_GLOBAL(group->v[axis])[i];
    }
    PIC_LOAD_HERE(due);
    for (int axis = 0; axis < axes; axis++) {
        PIC_LOAD_REAL_HERE(v[axis]);
        if (axis < dims)
            PIC_LOAD_REAL_HERE(x[axis]);
    }
    if (weight == 0)
        return false;

    pic_accelerate_in_tile(memory, x, v, dims, is_external);
    const double slowing = is_external ? pic_slowing(v, m->per_c2) : 1;
    const bool is_cylindrical = is_external && dims == 2 && m->is_cylindrical;
    bool is_event = false;
    if (is_cylindrical || (is_external && m->reach))
        is_event = pic_move_with_care(x, v, slowing, m, pic_reach_at(m, group, x, dims), dims,
                                      is_cylindrical);
    else
        pic_move(x, v, slowing, m->drift, dims);
    if (is_external && group->path[0])
        pic_extend_path(group, i, v, slowing * m->dt);
    for (int axis = 0; axis < axes; axis++) {
        if (axis < dims)
            PIC_IN_GLOBAL(group->x[axis])[i] = x[axis];
        PIC_IN_GLOBAL(group->v[axis])[i] = v[axis];
    }

    is_event |= pic_may_collide(&t->clock, v, due, t->turn, axes);
    if (is_event || (is_cylindrical && pic_is_outside(&group->box, x, dims)))
        return true;
    if (is_cylindrical)
        x[0] = pic_radius_for_deposit(x[0], m);
    bool is_inside = true;
    for (int axis = 0; axis < dims; axis++)
        is_inside &= (x[axis] >= t->bounds[axis][0]) & (x[axis] < t->bounds[axis][1]);
    if (__builtin_expect(is_inside & (t->method != PIC_DEPOSIT_DIRECT), true)) {
        pic_deposit_in_window(memory, x, weight * t->scale, dims);
        return false;
    }
    if (!is_cylindrical && pic_is_outside(&group->box, x, dims))
        return true;
    *strays += !is_inside;
    pic_deposit_atomically(t->deposit + pic_corner_index(group->origin, &group->box, m->stride),
                           &group->box, m->stride, x, weight * t->scale, dims);
    return false;
}

/** The current tile's particles, from `begin` on. `events` are counted from particle `first`. */
PIC_INLINE void pic_push_tile(pic_push_memory memory, uint32_t begin, uint32_t first,
                              uint16_t *events, int dims, bool is_external)
{
    pic_tile_state *t = memory.tile;
    const uint32_t end = t->end, threads = omp_get_num_threads();
    uint32_t strays = 0;
#pragma GCC unroll 1
    for (uint32_t i = begin + omp_get_thread_num(); i < end; i += threads)
        if (pic_push_one(memory, i, &strays, dims, is_external))
            events[pic_atomic_fetch_add32(&t->event_count, 1)] = (uint16_t)(i - first);
    if (strays && t->sorting_helps)
        pic_atomic_fetch_add32(&t->strays, strays);
}

/** Returns how many `events` it has listed. It starts and ends with a barrier. */
PIC_INLINE uint32_t pic_push_chunk(pic_push_memory memory, const pic_pass *pass, int64_t step,
                                   const pic_chunk *chunk, uint16_t *events, pic_tallies *tallies,
                                   int dims)
{
    pic_tile_state *t = memory.tile;
    const bool leads = omp_get_thread_num() == 0;
#pragma omp barrier
    if (leads) {
        const pic_species_rules *rules = &pass->rules[chunk->species];
        const pic_tile_state fresh = {.motion = rules->motion,
                                      .group = pass->groups[chunk->group],
                                      .clock = rules->collider.clock,
                                      .scale = rules->scale,
                                      .deposit = rules->deposit,
                                      .method = pass->method,
                                      .turn = (uint32_t)pic_turn(rules->push_every, step)};
        *t = fresh;
    }
    for (int begin = chunk->begin, end; begin < chunk->end; begin = end) {
        if (leads)
            pic_enter_tile(t, pass, begin, chunk->end, dims);
#pragma omp barrier
        end = t->end;
        pic_load_window(memory, dims);
#pragma omp barrier
        if (t->motion.is_external)
            pic_push_tile(memory, begin, chunk->begin, events, dims, true);
        else
            pic_push_tile(memory, begin, chunk->begin, events, dims, false);
#pragma omp barrier
        pic_flush_window(memory, dims);
#pragma omp barrier
    }
    if (leads && t->strays)
        pic_tally(&pic_group_tallies(tallies, pass)[chunk->group].waste,
                  (uint64_t)t->strays * PIC_STRAY_WASTE);
    return t->event_count;
}
