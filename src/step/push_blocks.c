/* Each block goes through vector loops for the arithmetic, and scalar loops where particles address
 * the grid: those move whole edges of a cell, which beats a vector unit's indexed accesses. */
#include "step/push_blocks.h"

#include <endian.h>

enum {
    LINE = 8,               /* doubles in a cache line */
    STRAY_WASTE = 5,        /* pushes that one atomic deposit costs */
    CACHED_NODES = 1 << 15, /* a patch this small stays in cache, in any order of particles */
};

typedef struct {
    _Alignas(64) double fraction[3][PIC_BLOCK];
    double
        field[3 * PIC_BLOCK + LINE]; /* packed: each particle overwrites the padding of the last */
    pic_block_shares shares;         /* its offsets serve the gather first */
    double counts[PIC_BLOCK];        /* the weight to deposit */
    int wall_distance[PIC_BLOCK];
    uint8_t is_event[PIC_BLOCK];
    double external[2][3][PIC_BLOCK];
} scratch;

/* Copies, so that the compiler knows that no store to a particle changes them. */
typedef struct {
    pic_container container; /* with its arrays starting at the block */
    pic_motion motion;
    int64_t corner; /* where the box's lowest node is stored */
    pic_null_rate null_rate;
    uint32_t push_number;
    double scale;
    pic_thread_window window;
} constants;

PIC_INLINE void locate_one(scratch *s, const constants *c, int i, int dims)
{
    double x[3], fraction[3];
    for (int axis = 0; axis < dims; axis++)
        x[axis] = c->container.x[axis][i];
    s->shares.offset[i] = pic_locate(x, c->container.box.lo, c->motion.stride, dims, fraction);
    for (int axis = 0; axis < dims; axis++)
        s->fraction[axis][i] = fraction[axis];
}

PIC_INLINE void gather_one(scratch *s, const constants *c, int i, int dims, bool is_external,
                           bool staggered)
{
    const int64_t width = pic_vector_width(dims), index = c->corner + s->shares.offset[i];
    double fraction[3];
    for (int axis = 0; axis < dims; axis++)
        fraction[axis] = s->fraction[axis][i];
    pic_gather(c->motion.field + width * index, c->motion.stride, fraction, dims, (int)width,
               staggered, &s->field[(int64_t)dims * i]);
    if (is_external) {
        const pic_external at = pic_external_at(&c->motion, index, fraction, dims);
        for (int axis = 0; axis < 3; axis++) {
            s->external[0][axis][i] = at.e[axis];
            s->external[1][axis][i] = at.b[axis];
        }
    }
}

PIC_INLINE void interpolate_one(scratch *s, const constants *c, const double *ends, int64_t i,
                                bool staggered)
{
    double fraction[3];
    pic_locate(&c->container.x[0][i], c->container.box.lo, c->motion.stride, 1, fraction);
    pic_gather(&ends[2 * i], c->motion.stride, fraction, 1, 1, staggered, &s->field[i]);
}

/* Memory would idle during the loops that address the grid, so they fetch the next block. */
PIC_INLINE void prefetch(const constants *c, int64_t i, int dims, bool positions)
{
    for (int axis = 0; axis < dims; axis++)
        __builtin_prefetch(&(positions ? c->container.x : c->container.v)[axis][PIC_BLOCK + i], 0,
                           2);
    if (positions)
        __builtin_prefetch(&c->container.weight[PIC_BLOCK + i], 0, 2);
    else
        __builtin_prefetch(&c->container.next_collision[PIC_BLOCK + i], 0, 2);
}

PIC_INLINE void gather_block(scratch *s, const constants *c, int count, int dims, bool is_external,
                             bool staggered)
{
    if (dims == 1 && !is_external) { /* copies each cell's two ends, then interpolates in vectors */
        const double *field = c->motion.field + c->container.origin;
        double ends[2 * PIC_BLOCK];
#pragma GCC unroll 8
        for (int64_t i = 0; i < count; i++)
            memcpy(&ends[2 * i], &field[(int64_t)c->container.x[0][i]], 2 * sizeof *field);
#pragma omp simd
        for (int i = 0; i < count; i++)
            interpolate_one(s, c, ends, i, staggered);
        return;
    }
#pragma omp simd
    for (int i = 0; i < count; i++)
        locate_one(s, c, i, dims);
    int i = 0;
    for (; i + LINE <= count; i += LINE) {
        prefetch(c, i, dims, true);
#pragma GCC unroll 8
        for (int k = 0; k < LINE; k++)
            gather_one(s, c, i + k, dims, is_external, staggered);
    }
    for (; i < count; i++)
        gather_one(s, c, i, dims, is_external, staggered);
}

typedef enum { IN_A_BOX, AMONG_SOLIDS, IN_RZ } surroundings;

PIC_INLINE void push_one(scratch *s, const constants *c, int i, double per_c2, bool has_paths,
                         surroundings where, int dims, bool is_external)
{
    const int axes = is_external ? 3 : dims;
    const double weight = c->container.weight[i];
    double x[3], v[3];
    pic_external external;
    for (int axis = 0; axis < axes; axis++) {
        x[axis] = axis < dims ? c->container.x[axis][i] : 0;
        v[axis] = c->container.v[axis][i];
        external.e[axis] = is_external ? s->external[0][axis][i] : 0;
        external.b[axis] = is_external ? s->external[1][axis][i] : 0;
    }
    pic_accelerate(v, &s->field[(int64_t)dims * i], c->motion.field_share, &external,
                   pic_is_live(weight) ? c->motion.kick : 0, per_c2, dims, is_external);
    const double slowing = pic_slowing(v, per_c2);
    bool may_hit = false;
    if (where == IN_A_BOX)
        pic_move(x, v, slowing, c->motion.drift, dims);
    else
        may_hit =
            pic_move_and_test(x, v, slowing, &c->motion, s->wall_distance[i], dims, where == IN_RZ);
    if (has_paths)
        pic_extend_path(&c->container, i, v, slowing * c->motion.dt);
    for (int axis = 0; axis < axes; axis++) {
        if (axis < dims)
            c->container.x[axis][i] = x[axis];
        c->container.v[axis][i] = v[axis];
    }
    const bool is_event =
        may_hit | pic_is_event(&c->container.box, &c->null_rate, x, v,
                               c->container.next_collision[i], c->push_number, dims, is_external);
    s->is_event[i] = pic_is_live(weight) & is_event;
    s->counts[i] = is_event ? 0 : weight * c->scale;
}

PIC_INLINE void push_each(scratch *s, const constants *c, int count, double per_c2, bool has_paths,
                          surroundings where, int dims, bool is_external)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        push_one(s, c, i, per_c2, has_paths, where, dims, is_external);
}

/* For r-z or solids, where no species has paths. */
PIC_INLINE void push_and_test(scratch *s, const constants *c, int count, surroundings where,
                              int dims)
{
    for (int i = 0; i < count && c->motion.wall_distance; i++) {
        double x[3];
        for (int axis = 0; axis < dims; axis++)
            x[axis] = c->container.x[axis][i];
        s->wall_distance[i] = pic_wall_distance_at(&c->motion, &c->container, x, dims);
    }
    if (c->motion.per_c2 == 0)
        push_each(s, c, count, 0, false, where, dims, true);
    else
        push_each(s, c, count, c->motion.per_c2, false, where, dims, true);
}

/* A loop of its own for each case, so that none has a branch. */
PIC_INLINE void push_block(scratch *s, const constants *c, int count, int dims, bool is_external)
{
    const bool has_paths = is_external && c->container.path[0];
    const double per_c2 = is_external ? c->motion.per_c2 : 0;
    if (is_external && dims == 2 && c->motion.is_cylindrical)
        push_and_test(s, c, count, IN_RZ, dims);
    else if (is_external && c->motion.wall_distance)
        push_and_test(s, c, count, AMONG_SOLIDS, dims);
    else if (per_c2 == 0 && !has_paths)
        push_each(s, c, count, 0, false, IN_A_BOX, dims, is_external);
    else if (per_c2 == 0)
        push_each(s, c, count, 0, true, IN_A_BOX, dims, is_external);
    else if (!has_paths)
        push_each(s, c, count, per_c2, false, IN_A_BOX, dims, is_external);
    else
        push_each(s, c, count, per_c2, true, IN_A_BOX, dims, is_external);
}

/* Invalid particles and events deposit nothing here, at a node that is sure to be in the window. */
PIC_INLINE void share_one(scratch *s, const constants *c, int i, int dims, bool is_cylindrical)
{
    const bool deposits = s->counts[i] > 0;
    double x[3], fraction[3];
    uint64_t share[8];
    for (int axis = 0; axis < dims; axis++) {
        x[axis] = c->container.x[axis][i];
        x[axis] = deposits ? x[axis] : 0;
    }
    if (is_cylindrical)
        x[0] = pic_radius_for_deposit(x[0], &c->motion);
    const int offset = pic_locate(x, c->container.box.lo, c->motion.stride, dims, fraction);
    pic_share(s->counts[i], fraction, dims, share);
    pic_put_shares(&s->shares, i, (offset - (int)(c->window.begin - c->corner)) & -(int)deposits,
                   share, dims);
}

PIC_INLINE void share_block(scratch *s, const constants *c, int count, int dims,
                            bool is_cylindrical)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        share_one(s, c, i, dims, is_cylindrical);
}

/* Returns whether the particle lay outside the window. */
PIC_INLINE bool deposit_one(const scratch *s, const constants *c, int64_t i, bool may_stray,
                            int dims)
{
    const int *stride = c->motion.stride;
    const int64_t node = s->shares.offset[i];
    if (may_stray &&
        __builtin_expect((unsigned)node >= pic_window_room(c->window, stride, dims), 0)) {
        for (int k = 0; k < 1 << dims; k++)
            pic_atomic_add(
                &c->window.multifab[c->window.begin + node + pic_corner_offset(k, stride)],
                s->shares.edges[k / 2][2 * i + k % 2]);
        return true;
    }
    pic_add_edges(&s->shares, i, c->window.counts, stride, dims);
    return false;
}

PIC_INLINE int deposit_block(const scratch *s, const constants *c, int count, bool may_stray,
                             int dims)
{
    int strays = 0, i = 0;
    for (; i + LINE <= count; i += LINE) {
        prefetch(c, i, dims, false);
        if (dims == 1)
            prefetch(c, i, dims, true);
#pragma GCC unroll 8
        for (int k = 0; k < LINE; k++)
            strays += deposit_one(s, c, i + k, may_stray, dims);
    }
    for (; i < count; i++)
        strays += deposit_one(s, c, i, may_stray, dims);
    return strays;
}

/* Samples the disorder: whether a block's first two particles lie far apart. */
PIC_INLINE bool is_disordered(const pic_container *block, int tile_cells, int dims)
{
    bool far = false;
    for (int axis = 0; axis < dims; axis++)
        far |= __builtin_fabs(block->x[axis][0] - block->x[axis][1]) > 2 * tile_cells;
    return far && pic_is_live(block->weight[0]) && pic_is_live(block->weight[1]);
}

typedef struct {
    int count;
    int index[PIC_EVENT_BATCH];
} event_list;

/* Lists the events among 64 particles from `first` on, processes the list whenever it is full,
 * and returns how many of those were strays. The flags are folded into one word, so there is a
 * branch for each event and not for each particle. */
PIC_INLINE int list_events(const pic_step_context *context, const pic_stretch *stretch,
                           const pic_container *container, const uint8_t *is_event, int first,
                           event_list *list, int dims)
{
    int strays = 0;
    uint64_t marks = 0; /* byte j has bit k set for particle 8 k + j */
    for (int64_t k = 0; k < 8; k++) {
        uint64_t eight;
        memcpy(&eight, &is_event[8 * k], sizeof eight);
        marks |= le64toh(eight) << k;
    }
    for (; marks; marks &= marks - 1) {
        const int bit = __builtin_ctzll(marks), i = first + bit % 8 * 8 + bit / 8;
        if (list->count == PIC_EVENT_BATCH) {
            strays += pic_process_event_batch(context, stretch, list->index, list->count);
            list->count = 0;
        }
        list->index[list->count++] = i;
        __builtin_prefetch(&container->id[i]);
        for (int axis = dims; axis < 3; axis++)
            __builtin_prefetch(&container->v[axis][i]);
    }
    return strays;
}

PIC_INLINE void advance_stretch(const pic_step_context *context, const pic_stretch *stretch,
                                int dims, bool is_external)
{
    const pic_push_params *params = context->params;
    const pic_species_rules *rules = &params->rules[stretch->species];
    const int g = stretch->species * params->shape.patches + stretch->patch;
    const pic_container *container = &params->containers[g];
    constants c = {.container = *container,
                   .motion = rules->motion,
                   .corner =
                       pic_corner_index(container->origin, &container->box, params->shape.stride),
                   .null_rate = rules->null_rate,
                   .push_number = (uint32_t)pic_push_number(rules->push_every, context->step),
                   .scale = rules->scale,
                   .window = stretch->window};
    const int64_t top_plane = c.corner + container->box.cells[dims - 1] * c.motion.stride[dims - 1];
    const bool may_stray = c.window.begin > c.corner || c.window.end <= top_plane;
    scratch s;
    const bool gathers_external = is_external && (c.motion.external_e || c.motion.external_b);
    for (int axis = 0; is_external && !gathers_external && axis < 3; axis++) {
        for (int i = 0; i < PIC_BLOCK; i++) {
            s.external[0][axis][i] = c.motion.uniform_e[axis];
            s.external[1][axis][i] = c.motion.uniform_b[axis];
        }
    }
    for (int i = 0; is_external && i < PIC_BLOCK; i++)
        s.wall_distance[i] = PIC_FAR_FROM_SOLIDS;
    event_list events = {0};
    uint64_t strays = 0, disordered = 0;

    for (int64_t begin = stretch->first; begin < stretch->last; begin += PIC_BLOCK) {
        const int count = (int)pic_min(PIC_BLOCK, stretch->last - begin);
        for (int axis = 0; axis < 3; axis++) {
            c.container.x[axis] = axis < dims ? container->x[axis] + begin : NULL;
            c.container.v[axis] = container->v[axis] + begin;
            if (is_external && container->path[axis])
                c.container.path[axis] = container->path[axis] + begin;
        }
        c.container.weight = container->weight + begin;
        c.container.next_collision = container->next_collision + begin;

        if (gathers_external)
            gather_block(&s, &c, count, dims, true, c.motion.staggered);
        else if (c.motion.staggered)
            gather_block(&s, &c, count, dims, false, true);
        else
            gather_block(&s, &c, count, dims, false, false);
        push_block(&s, &c, count, dims, is_external);
        if (is_external && dims == 2 && c.motion.is_cylindrical)
            share_block(&s, &c, count, dims, true);
        else
            share_block(&s, &c, count, dims, false);
        if (may_stray)
            strays += deposit_block(&s, &c, count, true, dims);
        else
            deposit_block(&s, &c, count, false, dims);
        if (params->shape.patch_nodes > CACHED_NODES && count > 1 &&
            is_disordered(&c.container, 1 << params->tiling.shift, dims))
            disordered += count;

        memset(s.is_event + count, false, PIC_BLOCK - count);
        for (int part = 0; part < PIC_BLOCK; part += 64)
            strays += list_events(context, stretch, container, &s.is_event[part], (int)begin + part,
                                  &events, dims);
    }
    strays += pic_process_event_batch(context, stretch, events.index, events.count);
    pic_tally(&pic_container_tallies(context->tallies, params)[g].waste,
              STRAY_WASTE * strays + disordered);
}

void pic_push_stretch(const pic_step_context *context, const pic_stretch *stretch)
{
    const int dims = context->params->shape.boxes.grid.dims;
    const bool is_external = context->params->rules[stretch->species].motion.is_external;
#define ADVANCE(DIMS, IS_EXTERNAL) advance_stretch(context, stretch, DIMS, IS_EXTERNAL)
    PIC_FOR_PUSH_KIND(dims, is_external, ADVANCE);
}
