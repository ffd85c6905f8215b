/* The device's part of the sort. */
#pragma once

#include "particles/particles.h"

/* Attributes are moved as plain words, whatever they hold. */
typedef uint32_t pic_narrow_word __attribute__((may_alias));
typedef uint64_t pic_wide_word __attribute__((may_alias));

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
