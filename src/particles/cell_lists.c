/* A counting sort of indices by cell. */
#include "particles/cell_lists.h"

#include "core/prefix_sum.h"

/* Particles and cells of a list with several boxes. It bounds the memory, and so much work hides
 * the cost of another list's launches. */
enum { MOST_LISTED = 1 << 26 };

#define NO_PLACE UINT64_MAX /* of an invalid particle */

typedef uint32_t word __attribute__((may_alias));

static size_t list_bytes(int containers)
{
    return sizeof(pic_cell_list) + (containers + 1) * sizeof(uint32_t);
}

pic_status pic_cell_storage_create(pic_cell_storage *storage, const pic_layout *layout,
                                   pic_error *err)
{
    const pic_device *device = &layout->device;
    const size_t bytes = list_bytes(2 * layout->shape.patches);
    *storage = (pic_cell_storage){.host = pic_pinned_alloc(device, 1, bytes, err),
                                  .device = pic_device_alloc(device, 1, bytes, err)};
    PIC_TRY(err->status);
    storage->host->has_queue = pic_pinned_alloc(device, 1, sizeof(bool), err);
    if (!device->is_host)
        storage->host->queue = pic_device_alloc(device, PIC_MOST_TEAM_CELLS, sizeof(uint32_t), err);
    return err->status;
}

void pic_cell_storage_free(pic_cell_storage *storage, const pic_device *device)
{
    if (storage->host) {
        pic_device_free(device, storage->host->start);
        pic_device_free(device, storage->host->index);
        pic_device_free(device, storage->host->key);
        pic_device_free(device, storage->host->queue);
        pic_pinned_free(device, storage->host->has_queue);
    }
    pic_pinned_free(device, storage->host);
    pic_device_free(device, storage->device);
    *storage = (pic_cell_storage){0};
}

static pic_status reserve(pic_cell_storage *storage, const pic_device *device, uint64_t capacity,
                          uint64_t cells, pic_error *err)
{
    pic_cell_list *list = storage->host;
    if (cells > storage->cell_capacity) {
        pic_device_free(device, list->start);
        list->start =
            pic_device_alloc(device, cells + 1 + PIC_PREFIX_SUM_SCRATCH, sizeof *list->start, err);
        storage->cell_capacity = list->start ? cells : 0;
    }
    if (capacity > storage->capacity) {
        pic_device_free(device, list->index);
        pic_device_free(device, list->key);
        list->index = pic_device_alloc(device, capacity, sizeof *list->index, err);
        list->key = pic_device_alloc(device, capacity, sizeof *list->key, err);
        storage->capacity = list->index && list->key ? capacity : 0;
    }
    return err->status;
}

int pic_boxes_in_list(const pic_particles *particles, const int species[2], int first_patch)
{
    const pic_shape *shape = &particles->layout->shape;
    if (particles->layout->device.is_host)
        return 1;
    int64_t listed = 0;
    for (int patch = first_patch; patch < shape->patches; patch++) {
        for (int side = 0; side < 1 + (species[0] != species[1]); side++)
            listed += (int64_t)particles->containers[species[side] * shape->patches + patch].count +
                      shape->patch_nodes;
        if (listed > MOST_LISTED && patch > first_patch)
            return patch - first_patch;
    }
    return shape->patches - first_patch;
}

/* The number among all containers of the list's g-th. */
PIC_INLINE int container_at(const pic_cell_list *list, int g)
{
    return g < list->boxes ? list->first_container[0] + g
                           : list->first_container[1] + g - list->boxes;
}

/* Returns particle i's cell in the high half, and its place within that cell in the low half. */
PIC_INLINE uint64_t take_place(const pic_container *container, int64_t i, int dims,
                               uint32_t first_cell, uint32_t *counts, bool is_atomic)
{
    if (!pic_is_live(container->weight[i]))
        return NO_PLACE;
    uint32_t cell = 0;
    for (int axis = dims - 1; axis >= 0; axis--)
        cell = cell * container->box.cells[axis] +
               ((int)pic_position(container, axis, i) - container->box.lo[axis]);
    cell += first_cell;
    return (uint64_t)cell << 32 |
           (is_atomic ? pic_atomic_fetch_add32(&counts[cell], 1) : counts[cell]++);
}

PIC_INLINE void put_in_place(const uint32_t *start, uint32_t *index, uint64_t found, int64_t i)
{
    if (found != NO_PLACE)
        index[start[found >> 32] + (uint32_t)found] = (uint32_t)i;
}

static void list_on_host(const pic_cell_storage *storage, const pic_particles *particles, int cells)
{
    const pic_device *device = &particles->layout->device;
    const pic_cell_list *list = storage->host;
    const int dims = particles->layout->shape.boxes.grid.dims;
    uint32_t *start = list->start, *index = list->index;
    pic_upload(device, storage->device, list, list_bytes(list->containers));
    pic_device_clear(device, start, (cells + 1) * sizeof *start);
    /* In one thread, since atomics cost more than other threads would save. */
    for (int g = 0; g < list->containers; g++) {
        const pic_container *container = &particles->containers[container_at(list, g)];
        const uint32_t first_cell = g * list->box_cells;
        uint64_t *found = list->key + list->before[g];
        for (int64_t i = 0, count = (int64_t)container->count; i < count; i++)
            found[i] = take_place(container, i, dims, first_cell, start, false);
    }
    pic_prefix_sum(device, start, cells + 1, start + cells + 1);
    for (int g = 0; g < list->containers; g++) {
        const uint64_t *found = list->key + list->before[g];
        const int64_t count = list->before[g + 1] - list->before[g];
#pragma omp parallel for schedule(static) if (count > 4096)
        for (int64_t i = 0; i < count; i++)
            put_in_place(start, index, found[i], i);
    }
}

static void list_on_device(const pic_cell_storage *storage, const pic_particles *particles,
                           int cells)
{
    const pic_device *device = &particles->layout->device;
    const pic_container *containers = particles->device_containers;
    const int dims = particles->layout->shape.boxes.grid.dims;
    const int64_t count = pic_listed_particles(storage->host);
    uint32_t *start = storage->host->start, *index = storage->host->index;
    uint64_t *found = storage->host->key;

    /* The launch that clears the counts also fetches the list's description, which saves a copy. */
    const word *from = (const word *)storage->host;
    word *to = (word *)storage->device;
    const int64_t words = (int64_t)(list_bytes(storage->host->containers) / sizeof(word));
    const int64_t lanes = pic_max(cells + 1, words);
    PIC_KERNEL(device, lanes, start, from, to)
    for (int64_t k = 0; k < lanes; k++) {
        if (k <= cells)
            start[k] = 0;
        if (k < words)
            to[k] = from[k];
    }

    const pic_cell_list *list = storage->device;
    PIC_KERNEL(device, count, list, containers, start, found)
    for (int64_t k = 0; k < count; k++) {
        const int g = pic_run_holding(list->before, list->containers - 1, k);
        found[k] = take_place(&containers[container_at(list, g)], k - list->before[g], dims,
                              g * list->box_cells, start, true);
    }
    pic_prefix_sum(device, start, cells + 1, start + cells + 1);
    PIC_KERNEL(device, count, list, start, index, found)
    for (int64_t k = 0; k < count; k++)
        put_in_place(start, index, found[k],
                     k - list->before[pic_run_holding(list->before, list->containers - 1, k)]);
}

pic_status pic_list_by_cell(pic_cell_storage *storage, const pic_particles *particles,
                            const int species[2], int first_patch, int boxes,
                            const uint64_t salt[2], pic_error *err)
{
    const pic_device *device = &particles->layout->device;
    pic_cell_list *list = storage->host;
    for (int side = 0; side < 2; side++) {
        list->first_container[side] =
            species[side] * particles->layout->shape.patches + first_patch;
        list->salt[side] = salt[side];
    }
    list->boxes = boxes;
    list->containers = species[0] == species[1] ? boxes : 2 * boxes;
    list->box_cells = 0;
    uint64_t capacity = 0;
    for (int g = 0; g < list->containers; g++) {
        const pic_container *container = &particles->containers[container_at(list, g)];
        list->before[g + 1] = list->before[g] + (uint32_t)container->count;
        list->box_cells = (uint32_t)pic_max(list->box_cells, pic_box_cells(&container->box));
        capacity += container->capacity;
    }
    list->side_offset = (list->containers - boxes) * list->box_cells;
    list->most_for_thread =
        device->is_host ? UINT32_MAX : (uint32_t)(pic_listed_particles(list) / PIC_MOST_TEAM_CELLS);
    *list->has_queue = false;

    const int cells = (int)(list->containers * list->box_cells);
    PIC_TRY(reserve(storage, device, capacity, cells, err));
    if (device->is_host)
        list_on_host(storage, particles, cells);
    else
        list_on_device(storage, particles, cells);
    return PIC_OK;
}
