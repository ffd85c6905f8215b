#include "geometry/wall_distance.h"

#include <stdlib.h>
#include <string.h>

/* Lowers each cell to one more than the least of the neighbours that come before it in memory, or
 * after it. One sweep each way gives the exact distance (Rosenfeld and Pfaltz, Pattern Recognition
 * 1, 33, 1968). Ghosts stay far. */
static void sweep(uint8_t *distance, const pic_shape *shape, int patch, int direction)
{
    const pic_box box = pic_patch_box(shape, patch);
    const int64_t cells = pic_box_cells(&box), origin = pic_patch_origin(shape, patch);
    const int earlier = pic_neighbourhood(shape->boxes.grid.dims) / 2;
    int offset[13], cell[3];
    for (int k = 0; k < earlier; k++)
        offset[k] = direction * pic_neighbour_offset(k, shape);
    for (int64_t n = 0; n < cells; n++) {
        uint8_t *own = &distance[pic_nth_cell(&box, origin, shape->stride,
                                              direction > 0 ? n : cells - 1 - n, cell)];
        for (int k = 0; k < earlier; k++)
            *own = (uint8_t)pic_min(*own, own[offset[k]] + 1);
    }
}

const uint8_t *pic_upload_wall_distance(const pic_materials *m, const pic_device *device,
                                        pic_error *err)
{
    const pic_shape *shape = &m->shape;
    uint8_t *swept = pic_alloc(shape->nodes, 2, err);
    if (!swept)
        return NULL;
    memset(swept, PIC_FAR_FROM_SOLIDS, shape->nodes);
    for (pic_walk w = {.shape = shape}; pic_next_cell(&w);)
        if (m->filling[w.index] || m->cutter[w.index])
            swept[w.index] = 0;
    for (int patch = 0; patch < shape->patches; patch++) {
        sweep(swept, shape, patch, 1);
        sweep(swept, shape, patch, -1);
    }
    uint8_t *distance = swept + shape->nodes;
    for (pic_walk w = {.shape = shape}; pic_next_cell(&w);)
        distance[w.index] = m->filling[w.index] ? PIC_FILLED_CELL : swept[w.index];
    const uint8_t *on_device = pic_device_clone(device, distance, shape->nodes, 1, err);
    free(swept);
    return on_device;
}
