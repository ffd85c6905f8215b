#include "io/particle_attributes.h"

#include <stdlib.h>

#include "particles/centred.h"

static const void *stored(const pic_container *container, pic_attribute attribute, int axis)
{
    switch (attribute) {
    case PIC_ATTRIBUTE_VELOCITY:
        return container->v[axis];
    case PIC_ATTRIBUTE_PATH:
        return container->path[axis];
    case PIC_ATTRIBUTE_WEIGHT:
        return container->weight;
    case PIC_ATTRIBUTE_ID:
        return container->id;
    case PIC_ATTRIBUTE_NEXT_COLLISION:
        return container->next_collision;
    case PIC_ATTRIBUTE_EXTRA:
        return container->extra + axis * container->capacity;
    default:
        return container->x[axis];
    }
}

/* Positions or velocities in single precision, as the doubles that they stand for. */
static void fetch_single(const pic_device *device, const pic_container *container,
                         pic_attribute attribute, int axis, double *values, pic_error *err)
{
    void *words = pic_alloc(container->count, sizeof(float), err);
    if (!words)
        return;
    pic_download(device, words, stored(container, attribute, axis),
                 container->count * sizeof(float));
    for (uint64_t i = 0; i < container->count; i++)
        values[i] = attribute == PIC_ATTRIBUTE_VELOCITY
                        ? ((const float *)words)[i]
                        : pic_from_fixed(((const int32_t *)words)[i], container->quantum);
    free(words);
}

static void fetch(const pic_simulation *sim, int species, pic_attribute attribute, int axis,
                  size_t size, char *values, pic_error *err)
{
    const pic_device *device = &sim->layout.device;
    const int patches = sim->layout.shape.patches;
    for (int g = species * patches; g < (species + 1) * patches; g++) {
        const pic_container *container = &sim->particles.containers[g];
        if (attribute == PIC_ATTRIBUTE_MOMENTUM) {
            const pic_motion motion = pic_current_motion(&sim->ensemble, species);
            double *centred = pic_device_alloc(device, container->count, size, err);
            if (!centred)
                return;
            pic_centred_velocities(&sim->particles, g, &motion, axis, centred);
            pic_download(device, values, centred, container->count * size);
            pic_device_free(device, centred);
        } else if (pic_is_single(container) &&
                   (attribute == PIC_ATTRIBUTE_VELOCITY || attribute == PIC_ATTRIBUTE_POSITION ||
                    attribute == PIC_ATTRIBUTE_CELLS)) {
            fetch_single(device, container, attribute, axis, (double *)values, err);
        } else {
            pic_download(device, values, stored(container, attribute, axis),
                         container->count * size);
        }
        values += container->count * size;
    }
}

void pic_write_attribute(pic_h5 *h5, const char *path, const pic_simulation *sim, int species,
                         pic_attribute attribute, int axis)
{
    const pic_grid *grid = &sim->model->grid;
    const int64_t count = pic_particles_alive(&sim->particles, species);
    const hid_t type = attribute == PIC_ATTRIBUTE_ID               ? H5T_NATIVE_UINT64
                       : attribute == PIC_ATTRIBUTE_NEXT_COLLISION ? H5T_NATIVE_UINT32
                                                                   : H5T_NATIVE_DOUBLE;
    double *values = pic_alloc(count, sizeof *values, &h5->error);
    if (values) {
        fetch(sim, species, attribute, axis, H5Tget_size(type), (char *)values, &h5->error);
        for (int64_t i = 0; attribute == PIC_ATTRIBUTE_POSITION && i < count; i++)
            values[i] = pic_coordinate(grid, axis, values[i]);
        for (int64_t i = 0; attribute == PIC_ATTRIBUTE_MOMENTUM && i < count; i++)
            values[i] *= sim->model->species[species].mass;
    }
    pic_h5_write_list(h5, path, type, count, values);
    free(values);
}
