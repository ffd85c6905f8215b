#include "output/meshes.h"

#include <stdio.h>

void pic_mesh_name(const pic_model *model, int component, char name[PIC_MESH_NAME_SIZE])
{
    const int rho = pic_mesh_rho(model->grid.dims);
    if (component == PIC_MESH_PHI || component == rho)
        snprintf(name, PIC_MESH_NAME_SIZE, component == rho ? "rho" : "phi");
    else if (component < rho)
        snprintf(name, PIC_MESH_NAME_SIZE, "E_%c",
                 pic_axis_name(&model->grid, component - PIC_MESH_E));
    else if (component == pic_mesh_density(model->grid.dims, model->species_count))
        snprintf(name, PIC_MESH_NAME_SIZE, "sigma");
    else
        snprintf(name, PIC_MESH_NAME_SIZE, "density_%s", model->species[component - rho - 1].name);
}

pic_status pic_mesh_sum_reserve(pic_mesh_sum *sum, const pic_simulation *sim, pic_error *err)
{
    if (sum->sum.values)
        return PIC_OK;
    sum->sum = pic_multifab_planar(&sim->layout, pic_mesh_count(sim->model), err);
    return pic_agree(sim->layout.comm, err);
}

pic_status pic_mesh_sum_add(pic_mesh_sum *sum, const pic_simulation *sim, pic_error *err)
{
    PIC_TRY(pic_mesh_sum_reserve(sum, sim, err));
    const pic_field_nodes *f = sim->es.device_nodes;
    const int64_t nodes = sim->layout.shape.nodes;
    const int dims = sim->model->grid.dims;
    double *values = sum->sum.values;
    PIC_KERNEL(&sim->layout.device, nodes, f, values)
    for (int64_t index = 0; index < nodes; index++) {
        if (!(f->flags[index] & PIC_NODE_OWNED))
            continue;
        double *node = &values[index], rho = 0;
        node[PIC_MESH_PHI * nodes] += f->phi[index];
        for (int axis = 0; axis < dims; axis++)
            node[(PIC_MESH_E + axis) * nodes] += pic_reported_field(f, index, axis);
        for (int s = 0; s < f->species; s++) {
            const double density = pic_density_at(f, s, index);
            node[pic_mesh_density(dims, s) * nodes] += density;
            rho += density * f->sources[s].charge;
        }
        node[pic_mesh_rho(dims) * nodes] += rho;
        if (f->medium.area && f->medium.area[index] > 0)
            node[pic_mesh_density(dims, f->species) * nodes] +=
                f->medium.surface_charge[index] / f->medium.area[index];
    }
    sum->samples++;
    return PIC_OK;
}

pic_status pic_mesh_sum_mean(const pic_mesh_sum *sum, pic_multifab *mean, pic_error *err)
{
    const pic_layout *layout = sum->sum.layout;
    *mean = pic_multifab_planar(layout, sum->sum.components, err);
    PIC_TRY(pic_agree(layout->comm, err));
    const int64_t size = pic_multifab_size(mean);
    const double samples = (double)sum->samples, *from = sum->sum.values;
    double *to = mean->values;
    PIC_KERNEL(&layout->device, size, from, to)
    for (int64_t k = 0; k < size; k++)
        to[k] = from[k] / samples;
    pic_multifab_fill_ghosts(mean);
    return PIC_OK;
}
