#include "diagnostics/meshes.h"

void pic_add_plain_meshes(const pic_multifab *to, const pic_simulation *sim)
{
    const pic_field_nodes *f = sim->es.device_nodes;
    const int64_t nodes = sim->layout.shape.nodes;
    double *values = to->values;
    PIC_KERNEL(&sim->layout.device, nodes, f, values)
    for (int64_t index = 0; index < nodes; index++)
        if (f->flags[index] & PIC_NODE_OWNED)
            pic_add_plain_meshes_at(f, index, &values[index], nodes);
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
