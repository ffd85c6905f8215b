/* The potential or normal field on each wall. The host evaluates them, and kernels read them from
 * pinned memory, so a time-dependent wall costs no copy. */
#pragma once

#include "core/expression.h"
#include "fields/layout.h"

typedef struct {
    double *values;         /* pinned; V on a Dirichlet wall, V/m outward on a Neumann wall */
    int64_t stride[3];      /* 0 along the normal, and along axes that the formula does not use */
    int first[3], count[3]; /* the nodes that it holds: those near this rank's boxes */
} pic_wall_values;

/** Zeros, with room for the values of `formula`, which may be NULL. Not collective. */
pic_status pic_wall_values_create(pic_wall_values *out, const pic_layout *layout, int wall,
                                  const pic_expression *formula, pic_error *err);
void pic_wall_values_destroy(pic_wall_values *values, const pic_device *device);

pic_status pic_wall_values_set(const pic_wall_values *values, const pic_grid *grid,
                               const pic_expression *formula, double time, pic_error *err);

PIC_INLINE bool pic_is_uniform_wall(const pic_wall_values *wall)
{
    return !(wall->stride[0] | wall->stride[1] | wall->stride[2]);
}

/** The value on the wall, at or beside the node stored at `index`. */
PIC_INLINE double pic_wall_value(const pic_wall_values *wall, const pic_shape *shape, int64_t index)
{
    if (pic_is_uniform_wall(wall))
        return wall->values[0];
    int node[3];
    int64_t offset = 0;
    pic_node_at(shape, index, node);
    for (int axis = 0; axis < 3; axis++)
        offset += (node[axis] - wall->first[axis]) * wall->stride[axis];
    return wall->values[offset];
}
