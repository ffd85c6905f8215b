#include "diagnostics/meshes.h"

/* Adds an owned node's values to components that lie `apart`. */
PIC_INLINE void add_field_at(const pic_field_nodes *f, int64_t index, double *node, int64_t apart)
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

void pic_add_plain_meshes_of(double *to, const int64_t *nodes, int64_t count,
                             const pic_simulation *sim)
{
    const pic_field_nodes *f = sim->es.device_nodes;
    const double *tracers = sim->tracers.density.values;
    const int tracer_count = sim->tracers.count, first_tracer = pic_mesh_tracer(sim->model, 0);
    PIC_KERNEL(&sim->layout.device, count, f, to, nodes, tracers)
    for (int64_t k = 0; k < count; k++) {
        const int64_t index = nodes ? nodes[k] : k;
        if (index < 0 || !(f->flags[index] & PIC_NODE_OWNED))
            continue;
        add_field_at(f, index, &to[k], count);
        for (int t = 0; t < tracer_count; t++)
            to[(first_tracer + t) * count + k] += tracers[t * f->shape.nodes + index];
    }
}

void pic_add_plain_meshes(const pic_multifab *to, const pic_simulation *sim)
{
    pic_add_plain_meshes_of(to->values, NULL, sim->layout.shape.nodes, sim);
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
    pic_add_plain_meshes(&sum->sum, sim);
    sum->samples++;
    return PIC_OK;
}
