/* The meshes of the output, as the components of one multifab: a snapshot, or a sum over steps. */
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

/** "phi", "E_x", "rho", "density_NAME" or "sigma". */
enum { PIC_MESH_NAME_SIZE = PIC_NAME_SIZE + 8 };
void pic_mesh_name(const pic_model *model, int component, char name[PIC_MESH_NAME_SIZE]);

typedef struct {
    pic_multifab sum; /* on owned nodes; empty until the first sample */
    int64_t from, samples;
} pic_mesh_sum;

/** Allocates the sum if it is empty. Collective then. */
pic_status pic_mesh_sum_reserve(pic_mesh_sum *sum, const pic_simulation *sim, pic_error *err);

/** Adds the current step's values. Collective. */
pic_status pic_mesh_sum_add(pic_mesh_sum *sum, const pic_simulation *sim, pic_error *err);

/** The mean on the nodes of all boxes, as a new multifab. Collective. Free it even on failure. */
pic_status pic_mesh_sum_mean(const pic_mesh_sum *sum, pic_multifab *mean, pic_error *err);
