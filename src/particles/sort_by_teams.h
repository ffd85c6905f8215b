/* The device's part of the sort, and what it shares with the host's. */
#pragma once

#include "particles/particles.h"

/* Attributes are moved as plain words, whatever they hold. */
typedef uint32_t pic_narrow_word __attribute__((may_alias));
typedef uint64_t pic_wide_word __attribute__((may_alias));

/** The tile of x + v ahead, or of x if `ahead` is NULL. Invalid particles get the key after the
 * last tile. */
PIC_INLINE int32_t pic_sort_key(const pic_container *container, const pic_tiling *tiling,
                                const double *ahead, int64_t i, int dims, bool is_single)
{
    const double weight = container->weight[i];
    double x[3];
    for (int axis = 0; axis < dims; axis++) {
        x[axis] = pic_position_as(container, axis, i, is_single);
        if (ahead)
            x[axis] += pic_velocity_as(container, axis, i, is_single) * ahead[axis];
    }
    int32_t tile = 0;
    for (int axis = dims - 1; axis >= 0; axis--) {
        const int low = container->box.lo[axis], high = low + container->box.cells[axis] - 1;
        const int cell = (int)__builtin_fmin(__builtin_fmax(x[axis], low), high); /* low for NaN */
        tile = tile * tiling->across[axis] + ((cell - low) >> tiling->shift);
    }
    return pic_is_live(weight) ? tile : tiling->count;
}

/** Lives on the device. */
struct pic_sort_state {
    pic_container spare;    /* the device's copy */
    pic_container from, to; /* a container and the spare arrays, as they were when its sort began */
    pic_tiling tiling;
    uint32_t in_tile[]; /* and last the invalid particles; zero between sorts */
};

/** Where a sort puts the attributes of a container, except the extra ones. */
typedef enum {
    PIC_SORT_RANK_ONLY, /* nowhere */
    PIC_SORT_SWAP,      /* in the spare arrays, which change places with the container's */
    PIC_SORT_COPY_BACK, /* in the spare arrays, and from there in its own */
} pic_sort_move;

/** Sets a container's tile_start, and the device's copy of its count. Leaves each particle's new
 * index in particles->destination, if any attribute has not moved. */
void pic_sort_by_teams(pic_particles *particles, int container, const double cells_per_speed[3],
                       pic_sort_move move);
