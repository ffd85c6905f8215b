/* Each block goes through vector loops for the arithmetic, and scalar loops where particles address
 * the grid: those move whole edges of a cell, which beats a vector unit's gather and scatter. */
#include "advance/blocks.h"

enum {
    BLOCK = 128,
    LINE = 8,               /* doubles in a cache line */
    STRAY_WASTE = 5,        /* pushes that one atomic deposit costs */
    CACHED_NODES = 1 << 15, /* a patch this small stays in cache, in any order of particles */
};

typedef uint64_t count_pair __attribute__((vector_size(16), aligned(8), may_alias));

typedef struct {
    _Alignas(64) double fraction[3][BLOCK];
    double field[3 * BLOCK + LINE]; /* packed: each particle overwrites the padding of the last */
    uint64_t share[4][2 * BLOCK];   /* the two ends of each x edge, side by side */
    int offset[BLOCK];
    uint8_t is_event[BLOCK];
    double external[2][3][BLOCK];
} scratch;

/* Copies, so that the compiler knows that no store to a particle changes them. */
typedef struct {
    pic_group group; /* with its columns starting at the block */
    pic_motion motion;
    int64_t corner; /* where the box's lowest node is stored */
    pic_clock clock;
    uint32_t turn;
    double scale;
    pic_window window;
} constants;

PIC_INLINE void locate_one(scratch *s, const constants *c, int i, int dims)
{
    double x[3], fraction[3];
    for (int axis = 0; axis < dims; axis++)
        x[axis] = c->group.x[axis][i];
    s->offset[i] = pic_locate(x, c->group.box.lo, c->motion.stride, dims, fraction);
    for (int axis = 0; axis < dims; axis++)
        s->fraction[axis][i] = fraction[axis];
}

PIC_INLINE void gather_one(scratch *s, const constants *c, int i, int dims, bool is_external,
                           bool staggered)
{
    const int64_t width = pic_vector_width(dims), index = c->corner + s->offset[i];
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

/* Memory would idle during the loops that address the grid, so they fetch the next block. */
PIC_INLINE void prefetch(const constants *c, int64_t i, int dims, bool positions)
{
    for (int axis = 0; axis < dims; axis++)
        __builtin_prefetch(&(positions ? c->group.x : c->group.v)[axis][BLOCK + i], 0, 2);
    if (positions)
        __builtin_prefetch(&c->group.weight[BLOCK + i], 0, 2);
    else
        __builtin_prefetch(&c->group.due[BLOCK + i], 0, 2);
}

PIC_INLINE void gather_block(scratch *s, const constants *c, int count, int dims, bool is_external,
                             bool staggered)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        locate_one(s, c, i, dims);
    if (dims == 1 && !is_external) {
        const double *field = c->motion.field + c->corner;
        double ends[2 * BLOCK];
#pragma GCC unroll 8
        for (int64_t i = 0; i < count; i++)
            memcpy(&ends[2 * i], &field[s->offset[i]], 2 * sizeof *ends);
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            pic_gather(&ends[2 * i], c->motion.stride, &s->fraction[0][i], 1, 1, staggered,
                       &s->field[i]);
        return;
    }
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

/* Tombstones and events deposit nothing here, at a node that is sure to be in the window. */
PIC_INLINE void push_one(scratch *s, const constants *c, int i, int dims, bool is_external)
{
    const int axes = is_external ? 3 : dims;
    const double weight = c->group.weight[i];
    double x[3], v[3];
    pic_external external;
    for (int axis = 0; axis < axes; axis++) {
        x[axis] = axis < dims ? c->group.x[axis][i] : 0;
        v[axis] = c->group.v[axis][i];
        external.e[axis] = is_external ? s->external[0][axis][i] : 0;
        external.b[axis] = is_external ? s->external[1][axis][i] : 0;
    }
    pic_accelerate(v, &s->field[(int64_t)dims * i], c->motion.field_share, &external,
                   weight > 0 ? c->motion.kick : 0, dims, is_external);
    pic_move(x, v, c->motion.drift, dims);
    for (int axis = 0; axis < axes; axis++) {
        if (axis < dims)
            c->group.x[axis][i] = x[axis];
        c->group.v[axis][i] = v[axis];
    }
    const bool is_event =
        pic_is_event(&c->group.box, &c->clock, x, v, c->group.due[i], c->turn, dims, is_external);
    const bool deposits = (weight > 0) & !is_event;
    s->is_event[i] = (weight > 0) & is_event;

    double fraction[3];
    uint64_t share[8];
    for (int axis = 0; axis < dims; axis++)
        x[axis] = deposits ? x[axis] : 0;
    const int offset = pic_locate(x, c->group.box.lo, c->motion.stride, dims, fraction);
    s->offset[i] = deposits ? offset - c->window.begin : 0;
    pic_share(deposits ? weight * c->scale : 0, fraction, dims, share);
    for (int k = 0; k < 1 << dims; k++)
        s->share[k / 2][2 * i + k % 2] = share[k];
}

/* Returns whether the particle lay outside the window. */
PIC_INLINE bool scatter_one(const scratch *s, const constants *c, int64_t i, uint64_t *shared,
                            bool may_stray, int dims)
{
    const int *stride = c->motion.stride;
    const int64_t node = s->offset[i];
    if (may_stray &&
        __builtin_expect((unsigned)node >= pic_window_room(c->window, stride, dims), 0)) {
        for (int k = 0; k < 1 << dims; k++)
            pic_atomic_add(&shared[c->window.begin + node + pic_corner_offset(k, stride)],
                           s->share[k / 2][2 * i + k % 2]);
        return true;
    }
    for (int k = 0; k < 1 << dims; k += 2) {
        uint64_t *edge = &c->window.counts[node + pic_corner_offset(k, stride)];
        *(count_pair *)edge += *(const count_pair *)&s->share[k / 2][2 * i];
    }
    return false;
}

PIC_INLINE int scatter_block(const scratch *s, const constants *c, int count, uint64_t *shared,
                             bool may_stray, int dims)
{
    int strays = 0, i = 0;
    for (; i + LINE <= count; i += LINE) {
        prefetch(c, i, dims, false);
        if (dims == 1)
            prefetch(c, i, dims, true);
#pragma GCC unroll 8
        for (int k = 0; k < LINE; k++)
            strays += scatter_one(s, c, i + k, shared, may_stray, dims);
    }
    for (; i < count; i++)
        strays += scatter_one(s, c, i, shared, may_stray, dims);
    return strays;
}

/* Samples the disorder: whether a block's first two particles lie far apart. */
PIC_INLINE bool is_scattered(const pic_group *block, int tile_cells, int dims)
{
    bool far = false;
    for (int axis = 0; axis < dims; axis++)
        far |= __builtin_fabs(block->x[axis][0] - block->x[axis][1]) > 2 * tile_cells;
    return far && block->weight[0] > 0 && block->weight[1] > 0;
}

PIC_INLINE void advance_stretch(const pic_round *round, const pic_stretch *stretch, int dims,
                                bool is_external)
{
    const pic_pass *pass = round->pass;
    const pic_species_rules *rules = &pass->rules[stretch->species];
    const int g = stretch->species * pass->shape.patches + stretch->patch;
    const pic_group *group = &pass->groups[g];
    uint64_t *shared = pic_deposit_corner(rules, group);
    constants c = {.group = *group,
                   .motion = rules->motion,
                   .corner = shared - rules->deposit,
                   .clock = rules->collider.clock,
                   .turn = (uint32_t)pic_turn(rules->push_every, round->step),
                   .scale = rules->scale,
                   .window = stretch->window};
    const bool may_stray = c.window.begin > 0 ||
                           c.window.end <= group->box.cells[dims - 1] * c.motion.stride[dims - 1];
    scratch s;
    int events[PIC_EVENT_BATCH], event_count = 0;
    uint64_t strays = 0, scattered = 0;

    for (int64_t begin = stretch->first; begin < stretch->last; begin += BLOCK) {
        const int count = (int)pic_min(BLOCK, stretch->last - begin);
        for (int axis = 0; axis < 3; axis++) {
            c.group.x[axis] = axis < dims ? group->x[axis] + begin : NULL;
            c.group.v[axis] = group->v[axis] + begin;
        }
        c.group.weight = group->weight + begin;
        c.group.due = group->due + begin;

        if (c.motion.staggered)
            gather_block(&s, &c, count, dims, is_external, true);
        else
            gather_block(&s, &c, count, dims, is_external, false);
#pragma omp simd
        for (int i = 0; i < count; i++)
            push_one(&s, &c, i, dims, is_external);
        if (may_stray)
            strays += scatter_block(&s, &c, count, shared, true, dims);
        else
            scatter_block(&s, &c, count, shared, false, dims);
        if (pass->shape.patch_nodes > CACHED_NODES && count > 1 &&
            is_scattered(&c.group, 1 << pass->tiling.shift, dims))
            scattered += count;

        for (int part = 0; part < count; part += 64) {
            uint64_t marks = 0;
            for (int k = 0; k < 64; k += 8) {
                uint64_t flags;
                memcpy(&flags, &s.is_event[part + k], sizeof flags);
                marks |= (flags & 0x0101010101010101) * 0x0102040810204080 >> 56 << k;
            }
            if (count - part < 64)
                marks &= (1ULL << (count - part)) - 1;
            for (; marks; marks &= marks - 1) {
                const int i = (int)begin + part + __builtin_ctzll(marks);
                if (event_count == PIC_EVENT_BATCH) {
                    strays += pic_settle_batch(round, stretch, events, event_count);
                    event_count = 0;
                }
                events[event_count++] = i;
                __builtin_prefetch(&group->id[i]);
                for (int axis = dims; axis < 3; axis++)
                    __builtin_prefetch(&group->v[axis][i]);
            }
        }
    }
    strays += pic_settle_batch(round, stretch, events, event_count);
    pic_tally(&pic_group_tallies(round->tallies, pass)[g].waste, STRAY_WASTE * strays + scattered);
}

void pic_advance_stretch(const pic_round *round, const pic_stretch *stretch)
{
    const int dims = round->pass->shape.boxes.grid.dims;
    const bool is_external = round->pass->rules[stretch->species].motion.is_external;
#define ADVANCE(DIMS, IS_EXTERNAL)                                                                 \
    if (dims == (DIMS) && is_external == (IS_EXTERNAL))                                            \
    advance_stretch(round, stretch, DIMS, IS_EXTERNAL)
    PIC_EACH_SPECIALISATION(ADVANCE);
}
