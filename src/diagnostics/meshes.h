/* The plain meshes, which every output has, as the components of one multifab. */
#pragma once

#include "simulation/simulation.h"

/** Components: phi, one of E for each axis, rho, each species' density, and with dielectrics sigma.
 */
enum { PIC_MESH_PHI = 0, PIC_MESH_E = 1 };

PIC_INLINE int pic_mesh_rho(int dims)
{
    return PIC_MESH_E + dims;
}

PIC_INLINE int pic_mesh_density(int dims, int species)
{
    return pic_mesh_rho(dims) + 1 + species;
}

static inline int pic_mesh_count(const pic_model *model)
{
    return pic_mesh_density(model->grid.dims, model->species_count) +
           pic_has_dielectrics(&model->geometry);
}

/** Adds an owned node's values to components that lie `apart`. */
PIC_INLINE void pic_add_plain_meshes_at(const pic_field_nodes *f, int64_t index, double *node,
                                        int64_t apart)
{
    const int dims = f->shape.boxes.grid.dims;
    double rho = 0;
    node[PIC_MESH_PHI * apart] += f->phi[index];
    for (int axis = 0; axis < dims; axis++)
        node[(PIC_MESH_E + axis) * apart] += pic_reported_field(f, index, axis);
    for (int s = 0; s < f->species; s++) {
        const double density = pic_density_at(f, s, index);
        node[pic_mesh_density(dims, s) * apart] += density;
        rho += density * f->sources[s].charge;
    }
    node[pic_mesh_rho(dims) * apart] += rho;
    if (f->medium.area && f->medium.area[index] > 0)
        node[pic_mesh_density(dims, f->species) * apart] +=
            f->medium.surface_charge[index] / f->medium.area[index];
}

/** Adds the current step's values to the first components of a planar multifab. */
void pic_add_plain_meshes(const pic_multifab *to, const pic_simulation *sim);

typedef struct {
    pic_multifab sum; /* on owned nodes; empty until the first sample */
    int64_t from, samples;
} pic_mesh_sum;

/** Allocates the sum if it is empty. Collective then. */
pic_status pic_mesh_sum_reserve(pic_mesh_sum *sum, const pic_simulation *sim, pic_error *err);

/** Adds the current step's values. Collective. */
pic_status pic_mesh_sum_add(pic_mesh_sum *sum, const pic_simulation *sim, pic_error *err);
