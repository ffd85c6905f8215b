/* A counting sort of indices by cell. */
#include "pairs/cells.h"

#include "core/scan.h"

void pic_cell_list_free(pic_cell_list *list, const pic_device *device)
{
    pic_device_free(device, list->start);
    pic_device_free(device, list->index);
    pic_device_free(device, list->key);
    *list = (pic_cell_list){0};
}

static pic_status reserve(pic_cell_list *list, const pic_layout *layout, uint64_t capacity,
                          pic_error *err)
{
    const pic_device *device = &layout->device;
    if (list->start && capacity <= list->capacity)
        return PIC_OK;
    pic_cell_list_free(list, device);
    list->start = pic_device_alloc(device, layout->shape.patch_nodes + PIC_SCAN_SCRATCH,
                                   sizeof *list->start, err);
    list->index = pic_device_alloc(device, capacity + 1, sizeof *list->index, err);
    list->key = pic_device_alloc(device, capacity + 1, sizeof *list->key, err);
    list->capacity = capacity;
    if (err->status)
        pic_cell_list_free(list, device);
    return err->status;
}

PIC_INLINE uint32_t cell_of(const pic_group *group, int dims, int64_t i)
{
    uint32_t cell = 0;
    for (int axis = dims - 1; axis >= 0; axis--)
        cell = cell * group->box.cells[axis] + ((int)group->x[axis][i] - group->box.lo[axis]);
    return cell;
}

pic_status pic_list_by_cell(pic_cell_list *list, const pic_particles *particles, int group,
                            pic_error *err)
{
    const pic_device *device = &particles->layout->device;
    const pic_group *g = &particles->device_groups[group];
    const int dims = particles->layout->shape.boxes.grid.dims;
    const int cells = (int)pic_box_cells(&particles->groups[group].box);
    const int64_t count = (int64_t)particles->groups[group].count;
    PIC_TRY(reserve(list, particles->layout, particles->groups[group].capacity, err));
    uint32_t *start = list->start, *index = list->index;
    uint64_t *found = list->key; /* each particle's cell, and its place in that */

    /* A host's atomics cost more than its other threads would save. */
    pic_device_clear(device, start, (cells + 1) * sizeof *start);
    PIC_KERNEL(device, 0, g, start, found)
    for (int64_t i = 0; i < count; i++) {
        found[i] = UINT64_MAX;
        if (g->weight[i] > 0) {
            const uint32_t cell = cell_of(g, dims, i);
            uint32_t place;
#if PIC_OFFLOAD
#pragma omp atomic capture
#endif
            place = start[cell]++;
            found[i] = (uint64_t)cell << 32 | place;
        }
    }
    pic_scan(device, start, cells + 1, start + cells + 1);
    PIC_KERNEL(device, count, start, index, found)
    for (int64_t i = 0; i < count; i++)
        if (found[i] != UINT64_MAX)
            index[start[found[i] >> 32] + (uint32_t)found[i]] = (uint32_t)i;
    return PIC_OK;
}
