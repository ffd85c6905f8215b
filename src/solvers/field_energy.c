#include <math.h>

#include "core/exact_sum.h"
#include "solvers/electrostatics.h"

/* E^2 on the edges that start at an owned node, each times its share of a cell's volume. */
PIC_INLINE double edge_squares(const pic_field_nodes *f, int64_t index)
{
    const unsigned flags = f->flags[index];
    double sum = 0;
    for (int axis = 0; flags & PIC_NODE_OWNED && axis < f->shape.boxes.grid.dims; axis++) {
        if (flags & 2U << 2 * axis)
            continue;
        const double e = pic_staggered_field(f, index, axis, false);
        const double h = f->shape.boxes.grid.spacing[axis];
        sum += e * e *
               (f->medium.stencil ? pic_coupling_at(f, index, 2 * axis + 1) * h * h
                                  : pic_volume_share(flags & ~(3U << 2 * axis)));
    }
    return sum;
}

pic_status pic_field_energy(const pic_electrostatics *es, double *energy, pic_error *err)
{
    const pic_layout *layout = es->layout;
    const pic_field_nodes *f = es->device_nodes;
    const int64_t nodes = layout->shape.nodes;
    pic_exact_sum total = {0},
                  *shared = pic_device_clone(&layout->device, &total, 1, sizeof total, err);
    if (pic_agree(layout->comm, err) != PIC_OK) {
        pic_device_free(&layout->device, shared);
        return err->status;
    }

    double largest = 0;
#if PIC_OFFLOAD
#pragma omp target teams distribute parallel for device(layout->device.id) is_device_ptr(f)        \
    reduction(max : largest)
#else
#pragma omp parallel for reduction(max : largest) if (nodes > 4096)
#endif
    for (int64_t index = 0; index < nodes; index++) {
        const double term = edge_squares(f, index);
        if (!(term <= largest))
            largest = term == term ? term : INFINITY;
    }
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, layout->comm);

    const double scale = pic_exact_scale(largest);
    const pic_lanes lanes = pic_lanes_for(&layout->device, nodes);
    PIC_KERNEL(&layout->device, nodes, f, shared)
    for (int64_t lane = 0; lane < lanes.count; lane++) {
        pic_exact_sum sum = {0};
        for (int64_t i = lane * lanes.apart; i < pic_lane_end(lanes, lane); i += lanes.step)
            pic_exact_add(&sum, edge_squares(f, i) * scale);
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
