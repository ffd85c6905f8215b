/* Where a rank keeps the nodes of its boxes. All multifabs share one layout.
 *
 * Each box is stored as a patch: its nodes and one layer of ghosts, with x fastest. Every patch
 * has the shape of the largest, so strides are the same everywhere and a kernel over all boxes is
 * one flat loop. A node that several boxes share belongs to the one that has it on a low side. */
#pragma once

#include "fields/partition.h"

/** Bits 0 to 5 of a node's flags mark the walls it lies on; periodic ends are not walls. */
enum {
    PIC_NODE_WALLS = 63,
    PIC_NODE_OWNED = 64,   /* the one copy of this node that solvers and sums use */
    PIC_NODE_IN_BOX = 128, /* a corner of one of the box's cells */
};

/** Plain data, which kernels can use too. */
typedef struct {
    pic_boxes boxes;
    int first_box, patches; /* patch p holds box first_box + p */
    int extent[3], stride[3];
    int patch_nodes;
    int64_t nodes; /* in all of this rank's patches */
} pic_shape;

typedef struct pic_halo pic_halo;

/** Boxes that were divided for one rank, in a run on several, are replicated: each holds them all.
 */
typedef struct {
    MPI_Comm comm;
    int rank, ranks;
    MPI_Comm grid_comm; /* the ranks that hold one grid between them */
    int grid_rank;
    pic_partition partition;
    pic_device device;
    pic_shape shape;
    const pic_shape *device_shape; /* device */
    const uint8_t *flags;          /* device; one per node */
    pic_halo *halo;
    struct pic_stage_counters *stage_counters; /* device; for any kernel in stages */
} pic_layout;

/** In even shares. */
pic_shape pic_shape_of_rank(const pic_boxes *boxes, int rank);

/* In even shares, or in those of a partition. Both are collective. Destroy it even after a failure.
 */
pic_status pic_layout_create(pic_layout *layout, MPI_Comm comm, pic_device device,
                             const pic_boxes *boxes, pic_error *err);
pic_status pic_layout_create_for(pic_layout *layout, MPI_Comm comm, pic_device device,
                                 const pic_partition *partition, pic_error *err);
void pic_layout_destroy(pic_layout *layout);

static inline bool pic_is_replicated(const pic_layout *layout)
{
    return layout->ranks > layout->shape.boxes.ranks;
}

PIC_INLINE pic_box pic_patch_box(const pic_shape *shape, int patch)
{
    return pic_box_at(&shape->boxes, shape->first_box + patch);
}

/** A patch keeps grid node (i, j, k) at this index plus i, j and k times the strides. */
PIC_INLINE int64_t pic_patch_origin(const pic_shape *shape, int patch)
{
    const pic_box box = pic_patch_box(shape, patch);
    int64_t origin = (int64_t)patch * shape->patch_nodes;
    for (int axis = 0; axis < shape->boxes.grid.dims; axis++)
        origin += (int64_t)(1 - box.lo[axis]) * shape->stride[axis];
    return origin;
}

/** The grid node stored at `index`. Ghosts lie outside the box, and may lie outside the grid. */
PIC_INLINE void pic_node_at(const pic_shape *shape, int64_t index, int node[3])
{
    const pic_box box = pic_patch_box(shape, (int)(index / shape->patch_nodes));
    const int within = (int)(index % shape->patch_nodes);
    for (int axis = 0; axis < 3; axis++)
        node[axis] = axis < shape->boxes.grid.dims
                         ? box.lo[axis] - 1 + within / shape->stride[axis] % shape->extent[axis]
                         : 0;
}

/** The k-th cell of a box, with x fastest. Returns where its lowest corner is stored. */
PIC_INLINE int64_t pic_nth_cell(const pic_box *box, int64_t origin, const int stride[3], int64_t k,
                                int cell[3])
{
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] = box->lo[axis] + (int)(k % box->cells[axis]);
        k /= box->cells[axis];
        origin += (int64_t)cell[axis] * stride[axis];
    }
    return origin;
}

/** Corner k of a cell is up along each axis whose bit is set in k. */
PIC_INLINE int pic_corner_offset(int k, const int stride[3])
{
    return (k & 1) + (k & 2 ? stride[1] : 0) + (k & 4 ? stride[2] : 0);
}

/** The node next to the one at `index`, toward a wall. */
PIC_INLINE int64_t pic_toward(const pic_shape *shape, int64_t index, int wall)
{
    return index + (wall % 2 ? 1 : -1) * shape->stride[wall / 2];
}

/** A node and those around it, diagonals included, are numbered from 0 to this less one. */
PIC_INLINE int pic_neighbourhood(int dims)
{
    return dims == 1 ? 3 : dims == 2 ? 9 : 27;
}

PIC_INLINE int pic_neighbour_offset(int k, const pic_shape *shape)
{
    int offset = 0;
    for (int axis = 0; axis < shape->boxes.grid.dims; axis++, k /= 3)
        offset += (k % 3 - 1) * shape->stride[axis];
    return offset;
}

/** Walks over the cells of a rank's boxes:
 *
 *      for (pic_walk w = {.shape = shape}; pic_next_cell(&w);)
 */
typedef struct {
    const pic_shape *shape;
    int patch, cell[3];
    int64_t index; /* of the cell's lowest corner */
    int64_t done;  /* cells of the current box */
} pic_walk;
bool pic_next_cell(pic_walk *walk);

/** Brings a node inside the grid across periodic ends. False if it lies behind a wall. */
PIC_INLINE bool pic_wrap_node(const pic_grid *grid, int node[3])
{
    for (int axis = 0; axis < grid->dims; axis++) {
        if (pic_is_periodic(grid, axis))
            node[axis] = (node[axis] + grid->cells[axis]) % grid->cells[axis];
        else if (node[axis] < 0 || node[axis] > grid->cells[axis])
            return false;
    }
    return true;
}

/** How many nodes a box owns along an axis, from its low side: one more where it ends at a wall. */
PIC_INLINE int pic_owned_nodes(const pic_grid *grid, const pic_box *box, int axis)
{
    const bool at_wall = axis < grid->dims && !pic_is_periodic(grid, axis) &&
                         box->lo[axis] + box->cells[axis] == grid->cells[axis];
    return box->cells[axis] + at_wall;
}

/** A node's share of a cell's volume: halved for each wall that it lies on. */
PIC_INLINE double pic_volume_share(unsigned flags)
{
    return (flags & 3 ? 0.5 : 1) * (flags & 12 ? 0.5 : 1) * (flags & 48 ? 0.5 : 1);
}

/** Its share of a cell's face that is normal to an axis. */
PIC_INLINE double pic_face_share(unsigned flags, int axis)
{
    return pic_volume_share(flags & ~(3U << 2 * axis));
}

/** The flags of the node at `index`, worked out afresh. */
uint8_t pic_node_flags(const pic_shape *shape, int64_t index);
