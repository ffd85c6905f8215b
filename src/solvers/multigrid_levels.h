/* The levels of multigrid: their nodes, this rank's box of each, and the ghosts around it.
 *
 * Each level keeps the even nodes of the one above along one axis, so every operator has the
 * stencil of the finest (Ashby and Falgout, Nucl. Sci. Eng. 124, 145, 1996). The levels follow from
 * the grid alone. The finer ones are divided among the ranks, and every rank holds the coarser ones
 * whole.
 *
 * A node is red if the sum of its indices is even, and black if not. All strides are odd, so the
 * colours alternate along a box's linear index. An array holds the red nodes and then the black
 * ones, which makes a sweep over one colour a contiguous loop. */
#pragma once

#include "fields/layout.h"

enum { PIC_RED, PIC_BLACK };

/** The nodes from lo to just before hi. */
typedef struct {
    int lo[3], hi[3];
} pic_mg_box;

/** Lists of ghosts and of the nodes beside them. The first `local` entries pair a ghost with its
 *  periodic image on this rank. The rest are traded with other ranks, face by face. */
typedef struct {
    int local, total;
    int32_t *ghost, *inner; /* places */
    int start[PIC_WALLS], count[PIC_WALLS], rank[PIC_WALLS];
} pic_mg_halo;

typedef struct {
    pic_mg_box all, box; /* the level's nodes, which leave out Dirichlet walls; and this rank's */
    pic_mg_box share;    /* of `box`, which this rank computes from the level above */
    int axis;            /* that the next level halves */
    bool smooths;        /* or else it only passes values on */
    bool has_seam;       /* an odd periodic axis, across whose ends nodes of one colour meet */
    bool is_combined;    /* from the ranks' shares, as the first level that they hold whole */
    int stride[3], base; /* of the linear index; `base` is that of box.lo */
    int half;            /* the places for one colour */
    int first, count;    /* the range of each colour's places that covers the box */
    pic_mg_halo halo;

    /* The rest is in device memory. */
    float *x, *b, *residual; /* the last is `b` unless it smooths */
    uint16_t *coupling[3];   /* of the edge upward, as pic_mg_widen reads it; if it smooths */
    float *inverse_diagonal; /* 0 for ghosts and fixed nodes; if it smooths or is finest */
    float *weight_down, *weight_up; /* in interpolating to the odd nodes of the level above */
} pic_mg_level;

enum {
    PIC_MG_MOST_LEVELS = 3 * 31,
    PIC_MG_MOST_BOTTOM_NODES = 200, /* the last level has a dense inverse */
};

/** At most one box for each rank, and fewer on a small grid. */
pic_boxes pic_mg_boxes(const pic_grid *grid, int ranks);

/** Sets `all`, `axis`, `smooths` and `has_seam` of zeroed levels, and returns their number. */
int pic_mg_plan_levels(const pic_grid *grid, pic_mg_level *levels);

/** Sets the rest but the device's arrays, for a layout of pic_mg_boxes. The halos' lists are in
 * host memory; free them even after a failure. Not collective. */
void pic_mg_divide_levels(pic_mg_level *levels, int count, const pic_layout *layout,
                          pic_error *err);

/** Sends a value for each entry of the halo that is not local, and receives one. Collective. */
void pic_mg_trade(const pic_mg_halo *halo, MPI_Comm comm, const double *sent, double *received);

/** The smoother's couplings are the upper halves of floats, since memory traffic sets its speed. */
PIC_INLINE float pic_mg_widen(uint16_t upper)
{
    const uint32_t bits = (uint32_t)upper << 16;
    float value;
    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

PIC_INLINE int pic_mg_width(const pic_mg_box *box, int axis)
{
    return box->hi[axis] - box->lo[axis];
}

PIC_INLINE int64_t pic_mg_nodes(const pic_mg_box *box)
{
    return (int64_t)pic_mg_width(box, 0) * pic_mg_width(box, 1) * pic_mg_width(box, 2);
}

/** The linear index of a node of the box, or of a ghost. */
PIC_INLINE int pic_mg_index(const pic_mg_level *level, const int node[3])
{
    int index = level->base;
    for (int axis = 0; axis < 3; axis++)
        index += (node[axis] - level->box.lo[axis]) * level->stride[axis];
    return index;
}

/** Where the level's arrays keep the node with a linear index. */
PIC_INLINE int pic_mg_place(const pic_mg_level *level, int index)
{
    return (index & 1) * level->half + (index >> 1);
}

/** A loop over a box, with x fastest. It declares `int node[3]`. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define PIC_MG_EACH_NODE(node, box)                                                                \
    for (int node[3] = {0, 0, (box).lo[2]}; node[2] < (box).hi[2]; node[2]++)                      \
        for (node[1] = (box).lo[1]; node[1] < (box).hi[1]; node[1]++)                              \
            for (node[0] = (box).lo[0]; node[0] < (box).hi[0]; node[0]++)
/* NOLINTEND(bugprone-macro-parentheses) */
