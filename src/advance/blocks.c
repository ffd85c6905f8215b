/* Each block goes through vector loops for the arithmetic, and scalar loops where particles address
 * the grid: those move whole edges of a cell, which beats a vector unit's gather and scatter. */
#include "advance/blocks.h"

enum {
    BLOCK = 128,
    STRAY_WASTE = 5,        /* pushes that one atomic deposit costs */
    CACHED_NODES = 1 << 15, /* a patch this small stays in cache, in any order of particles */
};

typedef uint64_t count_pair __attribute__((vector_size(16), aligned(8), may_alias));

typedef struct {
    _Alignas(64) double fraction[3][BLOCK];
    double field[4 * BLOCK];
    uint64_t share[4][2 * BLOCK]; /* the two ends of each x edge, side by side */
    int offset[BLOCK];
    uint8_t is_event[BLOCK];
    double external[2][3][BLOCK];
} scratch;

/* Copies, so that the compiler knows that no store to a particle changes them. */
typedef struct {
    pic_group group; /* with its columns starting at the block */
    pic_motion motion;
    pic_clock clock;
    uint32_t turn;
    double scale;
} constants;

PIC_INLINE void locate_one(scratch *restrict s, const constants *c, int i, int dims)
{
    double x[3], fraction[3];
    for (int axis = 0; axis < dims; axis++)
        x[axis] = c->group.x[axis][i];
    s->offset[i] = pic_locate(x, c->group.box.lo, c->motion.stride, dims, fraction);
    for (int axis = 0; axis < dims; axis++)
        s->fraction[axis][i] = fraction[axis];
}

PIC_INLINE void gather_block(scratch *restrict s, const constants *c, int count, int dims,
                             bool is_external, bool staggered)
{
    const int64_t width = pic_vector_width(dims);
    const int64_t corner = pic_corner_index(c->group.origin, &c->group.box, c->motion.stride);
    const double *field = c->motion.field + width * corner;
#pragma clang loop vectorize(disable) interleave(disable)
    for (int i = 0; i < count; i++) {
        double fraction[3];
        for (int axis = 0; axis < dims; axis++)
            fraction[axis] = s->fraction[axis][i];
        pic_gather(field + width * s->offset[i], c->motion.stride, fraction, dims, (int)width,
                   staggered, &s->field[width * i]);
        if (is_external) {
            const pic_external at =
                pic_external_at(&c->motion, corner + s->offset[i], fraction, dims);
            for (int axis = 0; axis < 3; axis++) {
                s->external[0][axis][i] = at.e[axis];
                s->external[1][axis][i] = at.b[axis];
            }
        }
    }
}

PIC_INLINE void push_one(scratch *restrict s, const constants *c, int i, int dims, bool is_external)
{
    const int axes = is_external ? 3 : dims;
    const bool alive = c->group.weight[i] > 0;
    double x[3], v[3];
    pic_external external;
    for (int axis = 0; axis < axes; axis++) {
        x[axis] = axis < dims ? c->group.x[axis][i] : 0;
        v[axis] = c->group.v[axis][i];
        external.e[axis] = is_external ? s->external[0][axis][i] : 0;
        external.b[axis] = is_external ? s->external[1][axis][i] : 0;
    }
    pic_accelerate(v, &s->field[(int64_t)pic_vector_width(dims) * i], c->motion.field_share,
                   &external, alive ? c->motion.kick : 0, dims, is_external);
    pic_move(x, v, c->motion.drift, dims);
    for (int axis = 0; axis < axes; axis++) {
        if (axis < dims)
            c->group.x[axis][i] = x[axis];
        c->group.v[axis][i] = v[axis];
    }
    s->is_event[i] = alive & pic_is_event(&c->group.box, &c->clock, x, v, c->group.due[i], c->turn,
                                          dims, is_external);
}

/* Tombstones and deferred particles add nothing, at a node that is sure to be in the window. */
PIC_INLINE void share_one(scratch *restrict s, const constants *c, int i, int idle_node, int dims)
{
    const bool counts = c->group.weight[i] > 0;
    double x[3], fraction[3];
    uint64_t share[8];
    for (int axis = 0; axis < dims; axis++) {
        x[axis] = c->group.x[axis][i];
        x[axis] = counts ? x[axis] : 0;
    }
    const int offset = pic_locate(x, c->group.box.lo, c->motion.stride, dims, fraction);
    s->offset[i] = counts ? offset : idle_node;
    pic_share(counts ? c->group.weight[i] * c->scale : 0, fraction, dims, share);
    for (int k = 0; k < 1 << dims; k++)
        s->share[k / 2][2 * i + k % 2] = share[k];
}

/* Returns how many particles lay outside the window. */
PIC_INLINE int scatter_block(const scratch *restrict s, const constants *c, int count,
                             pic_window window, uint64_t *shared, int dims)
{
    const int *stride = c->motion.stride;
    const unsigned room = window.end - window.begin - pic_corner_offset((1 << dims) - 1, stride);
    int strays = 0;
    for (int64_t i = 0; i < count; i++) {
        const unsigned node = s->offset[i] - window.begin;
        if (__builtin_expect(node < room, true)) {
            for (int k = 0; k < 1 << dims; k += 2)
                *(count_pair *)&window.counts[(int64_t)node + pic_corner_offset(k, stride)] +=
                    *(const count_pair *)&s->share[k / 2][2 * i];
        } else {
            for (int k = 0; k < 1 << dims; k++)
                pic_atomic_add(&shared[s->offset[i] + pic_corner_offset(k, stride)],
                               s->share[k / 2][2 * i + k % 2]);
            strays++;
        }
    }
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

PIC_INLINE void advance_run(const pic_round *round, int species, int patch, int64_t first,
                            int64_t last, pic_window window, int dims, bool is_external)
{
    const pic_pass *pass = round->pass;
    const pic_species_rules *rules = &pass->rules[species];
    const int g = species * pass->shape.patches + patch;
    const pic_group *group = &pass->groups[g];
    uint64_t *shared = pic_deposit_corner(pass, rules, group);
    constants c = {*group, rules->motion, rules->collider.clock,
                   (uint32_t)pic_turn(rules->push_every, round->step), rules->scale};
    scratch s;
    uint64_t waste = 0;

    for (int64_t begin = first; begin < last; begin += BLOCK) {
        const int count = (int)pic_min(BLOCK, last - begin);
        for (int axis = 0; axis < 3; axis++) {
            c.group.x[axis] = axis < dims ? group->x[axis] + begin : NULL;
            c.group.v[axis] = group->v[axis] + begin;
        }
        c.group.weight = group->weight + begin;
        c.group.due = group->due + begin;

#pragma omp simd
        for (int i = 0; i < count; i++)
            locate_one(&s, &c, i, dims);
        if (c.motion.staggered)
            gather_block(&s, &c, count, dims, is_external, true);
        else
            gather_block(&s, &c, count, dims, is_external, false);
#pragma omp simd
        for (int i = 0; i < count; i++)
            push_one(&s, &c, i, dims, is_external);

        for (const uint8_t *event = s.is_event;
             (event = memchr(event, true, s.is_event + count - event)); event++)
            pic_settle(round, species, patch, begin + (event - s.is_event));

#pragma omp simd
        for (int i = 0; i < count; i++)
            share_one(&s, &c, i, window.begin, dims);
        waste += (uint64_t)STRAY_WASTE * scatter_block(&s, &c, count, window, shared, dims);
        if (pass->shape.patch_nodes > CACHED_NODES && count > 1 &&
            is_scattered(&c.group, 1 << pass->tiling.shift, dims))
            waste += count;
    }
    pic_tally(&pic_group_tallies(round->tallies, pass)[g].waste, waste);
}

void pic_advance_run(const pic_round *round, int species, int patch, int64_t first, int64_t last,
                     pic_window window)
{
    const int dims = round->pass->shape.boxes.grid.dims;
    const bool is_external = round->pass->rules[species].motion.is_external;
#define ADVANCE(DIMS, IS_EXTERNAL)                                                                 \
    if (dims == (DIMS) && is_external == (IS_EXTERNAL))                                            \
    advance_run(round, species, patch, first, last, window, DIMS, IS_EXTERNAL)
    PIC_EACH_SPECIALISATION(ADVANCE);
}
