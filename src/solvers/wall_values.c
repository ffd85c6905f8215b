#include "solvers/wall_values.h"

#include "fields/sample.h"

/* The nodes `low` to `high` that are stored with boxes near a wall. False if there are none. */
static bool span_near(const pic_shape *shape, int wall, int low[3], int high[3])
{
    const int normal = wall / 2;
    bool is_near = false;
    for (int patch = 0; patch < shape->patches; patch++) {
        const pic_box box = pic_patch_box(shape, patch);
        if (wall % 2 ? box.lo[normal] + shape->extent[normal] <= shape->boxes.grid.cells[normal]
                     : box.lo[normal] > 2)
            continue;
        for (int axis = 0; axis < 3; axis++) {
            const int first = box.lo[axis] - 1, last = first + shape->extent[axis] - 1;
            low[axis] = is_near && low[axis] < first ? low[axis] : first;
            high[axis] = is_near && high[axis] > last ? high[axis] : last;
        }
        is_near = true;
    }
    return is_near;
}

pic_status pic_wall_values_create(pic_wall_values *out, const pic_layout *layout, int wall,
                                  const pic_expression *formula, pic_error *err)
{
    const pic_grid *grid = &layout->shape.boxes.grid;
    const unsigned variables = formula ? pic_expression_variables(formula) : 0;
    int low[3], high[3];
    const bool is_near = span_near(&layout->shape, wall, low, high);
    int64_t size = 1;
    *out = (pic_wall_values){.count = {1, 1, 1}};
    out->first[wall / 2] = wall % 2 * grid->cells[wall / 2];
    for (int axis = 0; axis < grid->dims; axis++) {
        if (axis == wall / 2 || !(variables & PIC_VAR_X << axis))
            continue;
        out->first[axis] = is_near ? low[axis] : 0;
        out->count[axis] = is_near ? high[axis] - low[axis] + 1 : 0;
        out->stride[axis] = is_near ? size : 0;
        size *= pic_max(out->count[axis], 1);
    }
    out->values = pic_pinned_alloc(&layout->device, size, sizeof(double), err);
    return err->status;
}

void pic_wall_values_destroy(pic_wall_values *values, const pic_device *device)
{
    pic_pinned_free(device, values->values);
    values->values = NULL;
}

pic_status pic_wall_values_set(const pic_wall_values *values, const pic_grid *grid,
                               const pic_expression *formula, double time, pic_error *err)
{
    const int *first = values->first, *count = values->count;
    double *value = values->values;
    for (int k = 0; k < count[2]; k++) {
        for (int j = 0; j < count[1]; j++) {
            for (int i = 0; i < count[0]; i++, value++) {
                int node[3] = {first[0] + i, first[1] + j, first[2] + k};
                if (pic_wrap_node(grid, node))
                    *value = pic_sample_node(formula, grid, node, time, err);
            }
        }
    }
    return err->status;
}
