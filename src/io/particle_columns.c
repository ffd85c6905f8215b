#include "io/particle_columns.h"

#include <stdlib.h>

#include "particles/centred.h"

static const void *stored(const pic_container *container, pic_column column, int axis)
{
    switch (column) {
    case PIC_COLUMN_VELOCITY:
        return container->v[axis];
    case PIC_COLUMN_PATH:
        return container->path[axis];
    case PIC_COLUMN_WEIGHT:
        return container->weight;
    case PIC_COLUMN_ID:
        return container->id;
    case PIC_COLUMN_NEXT_COLLISION:
        return container->next_collision;
    default:
        return container->x[axis];
    }
}

static void fetch(const pic_simulation *sim, int species, pic_column column, int axis, size_t size,
                  char *values, pic_error *err)
{
    const pic_device *device = &sim->layout.device;
    const int patches = sim->layout.shape.patches;
    for (int g = species * patches; g < (species + 1) * patches; g++) {
        const pic_container *container = &sim->particles.containers[g];
        if (column == PIC_COLUMN_MOMENTUM) {
            const pic_motion motion = pic_current_motion(&sim->ensemble, species);
            double *centred = pic_device_alloc(device, container->count, size, err);
            if (!centred)
                return;
            pic_centred_velocities(&sim->particles, g, &motion, axis, centred);
            pic_download(device, values, centred, container->count * size);
            pic_device_free(device, centred);
        } else {
            pic_download(device, values, stored(container, column, axis), container->count * size);
        }
        values += container->count * size;
    }
}

void pic_write_column(pic_h5 *h5, const char *path, const pic_simulation *sim, int species,
                      pic_column column, int axis)
{
    const pic_grid *grid = &sim->model->grid;
    const int64_t count = pic_particles_alive(&sim->particles, species);
    const hid_t type = column == PIC_COLUMN_ID               ? H5T_NATIVE_UINT64
                       : column == PIC_COLUMN_NEXT_COLLISION ? H5T_NATIVE_UINT32
                                                             : H5T_NATIVE_DOUBLE;
    double *values = pic_alloc(count, sizeof *values, &h5->error);
    if (values) {
        fetch(sim, species, column, axis, H5Tget_size(type), (char *)values, &h5->error);
        for (int64_t i = 0; column == PIC_COLUMN_POSITION && i < count; i++)
            values[i] = pic_coordinate(grid, axis, values[i]);
        for (int64_t i = 0; column == PIC_COLUMN_MOMENTUM && i < count; i++)
            values[i] *= sim->model->species[species].mass;
    }
    pic_h5_write_list(h5, path, type, count, values);
    free(values);
}
