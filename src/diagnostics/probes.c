#include "diagnostics/probes.h"

enum { CORNERS = 8, ELSEWHERE = -1 };

/* Where this rank stores one corner of a probe's cell as its owner. Also gives its weight. */
static int64_t find_corner(const pic_shape *shape, const pic_probe *probe, int corner,
                           double *weight)
{
    const pic_grid *grid = &shape->boxes.grid;
    int node[3] = {0}, cell[3] = {0};
    *weight = corner < 1 << grid->dims;
    for (int axis = 0; axis < grid->dims; axis++) {
        const int low = (int)pic_min((int)probe->x[axis], grid->cells[axis] - 1);
        const int up = corner >> axis & 1;
        node[axis] = low + up;
        *weight *= up ? probe->x[axis] - low : 1 - (probe->x[axis] - low);
    }
    pic_wrap_node(grid, node);
    for (int axis = 0; axis < grid->dims; axis++)
        cell[axis] = (int)pic_min(node[axis], grid->cells[axis] - 1);
    const int patch = pic_box_of_cell(&shape->boxes, cell) - shape->first_box;
    if (*weight == 0 || patch < 0 || patch >= shape->patches)
        return ELSEWHERE;
    return pic_patch_origin(shape, patch) + node[0] + (int64_t)node[1] * shape->stride[1] +
           (int64_t)node[2] * shape->stride[2];
}

/* The options list the plain meshes among others. The corners' weights follow their values. */
pic_probe_buffers pic_probe_buffers_create(const pic_diagnostic_options *options,
                                           const pic_device *device, pic_error *err)
{
    const int64_t count = (int64_t)CORNERS * options->probe_count;
    if (!count)
        return (pic_probe_buffers){0};
    return (pic_probe_buffers){
        pic_pinned_alloc(device, count, sizeof(int64_t), err),
        pic_pinned_alloc(device, count, (options->mesh_count + 1) * sizeof(double), err)};
}

void pic_probe_buffers_free(pic_probe_buffers *buffers, const pic_device *device)
{
    pic_pinned_free(device, buffers->index);
    pic_pinned_free(device, buffers->corners);
    *buffers = (pic_probe_buffers){0};
}

void pic_read_probes(const pic_diagnostic_options *options, pic_probe_buffers buffers,
                     const pic_simulation *sim, double *values)
{
    const pic_layout *layout = &sim->layout;
    const int64_t count = (int64_t)CORNERS * options->probe_count,
                  width = pic_mesh_count(sim->model);
    if (!count)
        return;
    double *corners = buffers.corners, *weight = &corners[count * width];
    for (int64_t k = 0; k < count; k++)
        buffers.index[k] = find_corner(&layout->shape, &options->probes[k / CORNERS],
                                       (int)(k % CORNERS), &weight[k]);
    memset(corners, 0, count * width * sizeof *corners);
    pic_add_plain_meshes_of(corners, buffers.index, count, sim);
    MPI_Allreduce(MPI_IN_PLACE, corners, (int)(count * width), MPI_DOUBLE, MPI_SUM,
                  layout->grid_comm); /* exact, since one rank has each */
    memset(values, 0, options->probe_count * width * sizeof *values);
    for (int64_t k = 0; k < count; k++)
        for (int64_t c = 0; c < width; c++)
            values[k / CORNERS * width + c] += weight[k] * corners[c * count + k];
}
