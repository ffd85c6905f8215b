#include "io/checkpoint_derivatives.h"

#include <stdlib.h>

static const char *const column_names[] = {"weight", "vx", "vy", "vz", "x", "y", "z"};

enum { GROWTH_WORDS = sizeof(pic_growth) / sizeof(double) };

#define GROUP(tangent) PIC_H5_PATH("/sensitivity/%s", (tangent)->parameter->name)
#define IN_SPECIES(tangent, species, list)                                                         \
    PIC_H5_PATH("%s/species/%s/%s", GROUP(tangent), (species)->name, list)

static void write_species(pic_h5 *h5, const pic_simulation *sim, int k, int s)
{
    const pic_tangent *tangent = &sim->sensitivities.tangents[k];
    const pic_species *species = &sim->model->species[s];
    const pic_container *container = &sim->particles.containers[s];
    const int dims = sim->model->grid.dims;
    double *values = pic_alloc(container->count, sizeof *values, &h5->error);
    pic_h5_group(h5, PIC_H5_PATH("%s/species/%s", GROUP(tangent), species->name));
    for (int c = 0; c < pic_derivative_columns(dims); c++) {
        if (values)
            pic_download(&sim->layout.device, values, pic_derivative_column(container, k, c, dims),
                         container->count * sizeof *values);
        pic_h5_write_list(h5, IN_SPECIES(tangent, species, column_names[c]), H5T_NATIVE_DOUBLE,
                          (int64_t)container->count, values);
    }
    free(values);
    for (int axis = 0; species->push_every > 1 && axis < dims; axis++)
        pic_h5_write_mesh(h5, IN_SPECIES(tangent, species, PIC_H5_PATH("field_sum_%c", 'x' + axis)),
                          &tangent->es.field_sums[s], axis);
}

void pic_write_derivatives(pic_h5 *h5, const pic_simulation *sim)
{
    for (int k = 0; k < sim->sensitivities.count; k++) {
        const pic_tangent *tangent = &sim->sensitivities.tangents[k];
        pic_h5_group(h5, GROUP(tangent));
        pic_h5_set_double(h5, GROUP(tangent), "value", tangent->parameter->value);
        pic_h5_set(h5, GROUP(tangent), "growth", H5T_NATIVE_DOUBLE, GROWTH_WORDS, &tangent->growth);
        pic_h5_write_mesh(h5, PIC_H5_PATH("%s/phi", GROUP(tangent)), &tangent->es.phi, 0);
        if (tangent->es.surface_charge.values) {
            pic_multifab_fill_ghosts(&tangent->es.surface_charge);
            pic_h5_write_mesh(h5, PIC_H5_PATH("%s/surface_charge", GROUP(tangent)),
                              &tangent->es.surface_charge, 0);
        }
        for (int s = 0; s < sim->model->species_count; s++)
            write_species(h5, sim, k, s);
    }
}

/* One rank's rows of a species' lists. */
typedef struct {
    pic_h5 *h5;
    const pic_device *device;
    int64_t first, count;
    double *buffer;
} slice;

static void read_column(const slice *rows, const char *path, hid_t type, void *column)
{
    pic_h5_read_list(rows->h5, path, type, rows->first, rows->count, rows->buffer);
    pic_upload(rows->device, column, rows->buffer, rows->count * sizeof(double));
}

/* The particles have come in an order of their own, so they are read again, with their rows. */
static void read_species(pic_h5 *h5, pic_simulation *sim, int s)
{
    const pic_species *species = &sim->model->species[s];
    const char *own = PIC_H5_PATH("/species/%s", species->name);
    const int dims = sim->model->grid.dims, rank = sim->layout.rank, ranks = sim->layout.ranks;
    const int64_t total = pic_max(pic_h5_get_integer(h5, own, "count"), 0),
                  first = total * rank / ranks;
    slice rows = {h5, &sim->layout.device, first, total * (rank + 1) / ranks - first, NULL};
    pic_container *container = &sim->particles.containers[s];
    rows.buffer = pic_alloc(rows.count, sizeof(double), &h5->error);
    if (!h5->error.status &&
        pic_particles_reserve(&sim->particles, s, rows.count, &h5->error) == PIC_OK) {
        container->count = rows.count;
        pic_device_clear(rows.device, container->next_collision,
                         rows.count * sizeof *container->next_collision);
        pic_sensitivities_make_room(&sim->sensitivities, s, &h5->error);
    }
    for (int c = 0; c < pic_derivative_columns(dims) && !h5->error.status; c++) {
        read_column(&rows, PIC_H5_PATH("%s/%s", own, column_names[c]), H5T_NATIVE_DOUBLE,
                    c >= PIC_DERIVATIVE_X   ? container->x[c - PIC_DERIVATIVE_X]
                    : c >= PIC_DERIVATIVE_V ? container->v[c - PIC_DERIVATIVE_V]
                                            : container->weight);
        for (int k = 0; k < sim->sensitivities.count; k++)
            read_column(&rows,
                        IN_SPECIES(&sim->sensitivities.tangents[k], species, column_names[c]),
                        H5T_NATIVE_DOUBLE, pic_derivative_column(container, k, c, dims));
    }
    if (!h5->error.status)
        read_column(&rows, PIC_H5_PATH("%s/id", own), H5T_NATIVE_UINT64, container->id);
    free(rows.buffer);
}

void pic_read_derivatives(pic_h5 *h5, pic_simulation *sim)
{
    pic_sensitivities *all = &sim->sensitivities;
    for (pic_tangent *tangent = all->tangents; tangent < all->tangents + all->count; tangent++) {
        pic_h5_get(h5, GROUP(tangent), "growth", H5T_NATIVE_DOUBLE, GROWTH_WORDS, &tangent->growth);
        pic_h5_read_mesh(h5, PIC_H5_PATH("%s/phi", GROUP(tangent)), &tangent->es.phi, 0);
        if (tangent->es.surface_charge.values)
            pic_h5_read_mesh(h5, PIC_H5_PATH("%s/surface_charge", GROUP(tangent)),
                             &tangent->es.surface_charge, 0);
        for (int s = 0; s < sim->model->species_count; s++)
            for (int axis = 0;
                 sim->model->species[s].push_every > 1 && axis < sim->model->grid.dims; axis++)
                pic_h5_read_mesh(h5,
                                 IN_SPECIES(tangent, &sim->model->species[s],
                                            PIC_H5_PATH("field_sum_%c", 'x' + axis)),
                                 &tangent->es.field_sums[s], axis);
    }
    for (int s = 0; s < sim->model->species_count && all->count; s++)
        read_species(h5, sim, s);
}
