/* The push of a block of particles, in one vector loop. */
#include "step/block.h"

PIC_INLINE void push_one(const pic_block *b, pic_block_scratch *s, int k, double per_c2,
                         bool has_paths, pic_push_case how)
{
    const pic_container *container = &b->container;
    const pic_motion *m = &b->motion;
    const int dims = how.dims, axes = pic_pushed_axes(how);
    const int64_t i = b->first + k;
    const double weight = container->weight[i];
    double from[3], x[3], unturned[3], v[3];
    pic_external external;
    for (int axis = 0; axis < axes; axis++) {
        from[axis] = x[axis] = axis < dims ? pic_position_as(container, axis, i, how.is_single) : 0;
        v[axis] = pic_velocity_as(container, axis, i, how.is_single);
        external.e[axis] = how.is_external ? s->external[0][axis][k] : 0;
        external.b[axis] = how.is_external ? s->external[1][axis][k] : 0;
    }
    pic_accelerate(v, &s->field[(int64_t)dims * k], m->field_share, &external,
                   pic_is_live(weight) ? m->kick : 0, per_c2, dims, how.is_external);
    if (how.is_single)
        pic_round_velocity(v, b->dither, axes);
    for (int axis = 0; axis < axes; axis++)
        unturned[axis] = v[axis];
    const double slowing = pic_slowing(v, per_c2);
    const bool may_hit =
        pic_move_and_test(x, v, slowing, m, container, s->wall_distance[k], b->dither, how);
    if (has_paths)
        pic_extend_path(container, i, v, slowing * m->dt);

    const bool is_outside = pic_is_outside(&container->box, x, dims);
    const bool may_collide =
        pic_may_collide(&b->null_rate, v, container->next_collision[i], b->push_number, axes);
    const bool waits = may_hit | is_outside | (may_collide & !b->deposits_candidates);
    for (int axis = 0; axis < axes; axis++) {
        if (how.is_single && axis < dims)
            container->fixed_x[axis][i] = pic_fixed_after_push(container, axis, from[axis], x[axis],
                                                               waits, pic_is_live(weight));
        else if (axis < dims)
            container->x[axis][i] = x[axis];
        if (how.is_single)
            container->single_v[axis][i] = (float)(waits ? unturned[axis] : v[axis]);
        else
            container->v[axis][i] = v[axis];
    }
    s->is_event[k] = pic_is_live(weight) & (waits | may_collide);
    s->counts[k] = waits ? 0 : weight * b->scale;
    for (int axis = 0; axis < dims; axis++)
        s->place[axis][k] = waits ? 0 : x[axis];
}

PIC_INLINE void push_each(const pic_block *b, pic_block_scratch *s, double per_c2, bool has_paths,
                          pic_push_case how)
{
#pragma omp simd
    for (int k = 0; k < b->count; k++)
        push_one(b, s, k, per_c2, has_paths, how);
}

PIC_INLINE void push_by_forces(const pic_block *b, pic_block_scratch *s, pic_push_case how)
{
    const double per_c2 = b->motion.per_c2;
    const bool has_paths = !how.has_solids && b->container.path[0]; /* only in a plain box */
    if (!b->how.is_external) {
        push_each(b, s, 0, false, how);
        return;
    }
    how.is_external = true;
    if (per_c2 == 0 && !has_paths)
        push_each(b, s, 0, false, how);
    else if (per_c2 == 0)
        push_each(b, s, 0, true, how);
    else if (!has_paths)
        push_each(b, s, per_c2, false, how);
    else
        push_each(b, s, per_c2, true, how);
}

PIC_INLINE void push_by_surroundings(const pic_block *block, pic_block_scratch *s, bool is_single)
{
    const pic_block copy = *block, *b = &copy;
#define PUSH(...) push_by_forces(b, s, (pic_push_case){__VA_ARGS__, .is_single = is_single})
#define AMONG_SOLIDS(DIMS) PUSH(.dims = (DIMS), .has_solids = true)
#define IN_A_BOX(DIMS) PUSH(.dims = (DIMS))
    if (b->how.in_rz)
        PUSH(.dims = 2, .in_rz = true, .has_solids = true);
    else if (b->how.has_solids)
        PIC_FOR_DIMS(b->how.dims, AMONG_SOLIDS);
    else
        PIC_FOR_DIMS(b->how.dims, IN_A_BOX);
}

void pic_push_block(const pic_block *block, pic_block_scratch *restrict s)
{
    if (block->how.is_single)
        push_by_surroundings(block, s, true);
    else
        push_by_surroundings(block, s, false);
}
