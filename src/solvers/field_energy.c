#include <math.h>

#include "core/exact_sum.h"
#include "core/reduce.h"
#include "solvers/electrostatics.h"

/* The product of two fields on the edges that start at an owned node, each times its share of a
 * cell's volume. */
PIC_INLINE double edge_products(const pic_field_nodes *f, const pic_field_nodes *g, int64_t index)
{
    const unsigned flags = f->flags[index];
    double sum = 0;
    for (int axis = 0; flags & PIC_NODE_OWNED && axis < f->shape.boxes.grid.dims; axis++) {
        if (flags & 2U << 2 * axis)
            continue;
        const double e = pic_staggered_field(f, index, axis);
        const double h = f->shape.boxes.grid.spacing[axis];
        sum += e * pic_staggered_field(g, index, axis) *
               (f->medium.stencil ? pic_coupling_at(f, index, 2 * axis + 1) * h * h
                                  : pic_volume_share(flags & ~(3U << 2 * axis)));
    }
    return sum;
}

pic_status pic_mutual_energy(const pic_electrostatics *es, const pic_electrostatics *other,
                             double *energy, pic_error *err)
{
    const pic_layout *layout = es->layout;
    const pic_field_nodes *f = es->device_nodes, *g = other->device_nodes;
    const int64_t nodes = layout->shape.nodes;
    pic_exact_sum total = {0},
                  *shared = pic_device_clone(&layout->device, &total, 1, sizeof total, err);
    if (pic_agree(layout->comm, err) != PIC_OK) {
        pic_device_free(&layout->device, shared);
        return err->status;
    }

    double largest = 0;
    PIC_REDUCTION(&layout->device, nodes, reduction(max : largest), f, g)
    for (int64_t index = 0; index < nodes; index++)
        largest = pic_larger(largest, edge_products(f, g, index));
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, layout->comm);

    const double scale = pic_exact_scale(largest);
    const pic_lanes lanes = pic_lanes_for(&layout->device, nodes);
    PIC_KERNEL(&layout->device, nodes, f, g, shared)
    for (int64_t lane = 0; lane < lanes.count; lane++) {
        pic_exact_sum sum = {0};
        for (int64_t i = lane * lanes.apart; i < pic_lane_end(lanes, lane); i += lanes.step)
            pic_exact_add(&sum, edge_products(f, g, i) * scale);
        pic_exact_merge(shared, &sum);
    }
    pic_download(&layout->device, &total, shared, sizeof total);
    pic_device_free(&layout->device, shared);

    pic_exact_totals(layout->grid_comm, &total, 1, energy);
    *energy *= 0.5 * PIC_EPS0 * pic_cell_volume(&layout->shape.boxes.grid) / scale;
    if (!isfinite(largest))
        return pic_fail(
            err, PIC_ERR_NUMERICS,
            "the electric field is not finite; check the voltages, densities and charges");
    return PIC_OK;
}

pic_status pic_field_energy(const pic_electrostatics *es, double *energy, pic_error *err)
{
    return pic_mutual_energy(es, es, energy, err);
}
