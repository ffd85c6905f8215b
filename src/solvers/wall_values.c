#include "solvers/wall_values.h"

#include "fields/sample.h"

pic_status pic_wall_values_create(pic_wall_values *out, const pic_layout *layout, int wall,
                                  const pic_expression *formula, pic_error *err)
{
    const pic_grid *grid = &layout->shape.boxes.grid;
    const unsigned variables = formula ? pic_expression_variables(formula) : 0;
    int64_t size = 1;
    *out = (pic_wall_values){0};
    for (int axis = 0; axis < grid->dims; axis++) {
        if (axis != wall / 2 && variables & PIC_VAR_X << axis) {
            out->stride[axis] = size;
            size *= grid->cells[axis] + 1;
        }
    }
    out->values = pic_pinned_alloc(&layout->device, size, sizeof(double), err);
    if (!out->values || !formula)
        return err->status;
    return pic_wall_values_set(out, grid, wall, formula, 0, err);
}

void pic_wall_values_destroy(pic_wall_values *values, const pic_device *device)
{
    pic_pinned_free(device, values->values);
    values->values = NULL;
}

pic_status pic_wall_values_set(const pic_wall_values *values, const pic_grid *grid, int wall,
                               const pic_expression *formula, double time, pic_error *err)
{
    int first[3] = {0}, last[3] = {0}, node[3];
    for (int axis = 0; axis < grid->dims; axis++)
        last[axis] = values->stride[axis] ? grid->cells[axis] - pic_is_periodic(grid, axis) : 0;
    first[wall / 2] = last[wall / 2] = wall % 2 * grid->cells[wall / 2];

    const int64_t *stride = values->stride;
    for (node[2] = first[2]; node[2] <= last[2]; node[2]++)
        for (node[1] = first[1]; node[1] <= last[1]; node[1]++)
            for (node[0] = first[0]; node[0] <= last[0]; node[0]++)
                values->values[node[0] * stride[0] + node[1] * stride[1] + node[2] * stride[2]] =
                    pic_sample_node(formula, grid, node, time, err);
    return err->status;
}
