#include <math.h>

#include "core/team_sums.h"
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
        const double h = pic_uniform_width(&f->shape.boxes.grid, axis);
        sum += e * pic_staggered_field(g, index, axis) *
               (f->medium.stencil ? pic_coupling_at(f, index, 2 * axis + 1) * h * h
                                  : pic_volume_share(flags & ~(3U << 2 * axis)));
    }
    return sum;
}

#if PIC_OFFLOAD
static double largest_by_teams(const pic_layout *layout, const pic_field_nodes *f,
                               const pic_field_nodes *g)
{
    const int64_t nodes = layout->shape.nodes;
    const int parts = pic_part_count(nodes, PIC_MOST_PARTS);
    double of_part[PIC_MOST_PARTS], *results = of_part;
    PIC_PART_TEAMS_INTO(&layout->device, parts, results, parts, f, g)
    {
        double folded[PIC_FOLD_SIZE];
        PIC_TEAM_LOCAL(folded)
        PIC_THREADS(results, f, g, nodes, parts)
        PIC_EACH_PART(part, parts)
        {
            double largest = 0;
            for (int64_t i = pic_part_first(part); i < nodes; i += pic_part_step(parts))
                largest = pic_larger(largest, edge_products(f, g, i));
            pic_team_fold(folded, largest, PIC_FOLD_LARGEST, &results[part]);
        }
    }
    return pic_fold_values(of_part, parts, 1, PIC_FOLD_LARGEST);
}

static void add_by_teams(const pic_layout *layout, const pic_field_nodes *f,
                         const pic_field_nodes *g, double scale, pic_exact_sum *total)
{
    const int64_t nodes = layout->shape.nodes;
    const int parts = pic_part_count(nodes, PIC_MOST_MAPPED_PARTS);
    pic_exact_sum of_part[PIC_MOST_MAPPED_PARTS], *results = of_part;
    PIC_PART_TEAMS_INTO(&layout->device, parts, results, parts, f, g)
    {
        uint32_t sums[PIC_TEAM_SUMS_SIZE(1)];
        PIC_TEAM_LOCAL(sums)
        PIC_THREADS(results, f, g, nodes, scale, parts)
        PIC_EACH_PART(part, parts)
        {
            pic_team_sums_clear(sums, 1);
            for (int64_t i = pic_part_first(part); i < nodes; i += pic_part_step(parts))
                pic_team_sums_add(sums, &(double){edge_products(f, g, i)}, scale, 1);
            pic_team_sums_store(sums, 1, &results[part]);
        }
    }
    pic_add_parts(total, 1, of_part, parts);
}
#endif

static double largest_product(const pic_layout *layout, const pic_field_nodes *f,
                              const pic_field_nodes *g)
{
#if PIC_OFFLOAD
    if (!layout->device.is_host)
        return largest_by_teams(layout, f, g);
#endif
    const int64_t nodes = layout->shape.nodes;
    double largest = 0;
#pragma omp parallel for schedule(static) if (nodes > 4096) reduction(max : largest)
    for (int64_t index = 0; index < nodes; index++)
        largest = pic_larger(largest, edge_products(f, g, index));
    return largest;
}

static void add_products(const pic_layout *layout, const pic_field_nodes *f,
                         const pic_field_nodes *g, double scale, pic_exact_sum *total)
{
#if PIC_OFFLOAD
    if (!layout->device.is_host) {
        add_by_teams(layout, f, g, scale, total);
        return;
    }
#endif
    const int64_t nodes = layout->shape.nodes;
    PIC_LANES(nodes)
    for (int64_t first = 0; first < nodes; first += PIC_LANE) {
        pic_exact_sum sum = {0};
        for (int64_t i = first; i < pic_min(first + PIC_LANE, nodes); i++)
            pic_exact_add(&sum, edge_products(f, g, i) * scale);
        pic_exact_merge(total, &sum);
    }
}

pic_status pic_mutual_energy(const pic_electrostatics *es, const pic_electrostatics *other,
                             double *energy, pic_error *err)
{
    const pic_layout *layout = es->layout;
    PIC_TRY(pic_agree(layout->comm, err));
    double largest = largest_product(layout, es->device_nodes, other->device_nodes);
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, layout->comm);

    const double scale = pic_exact_scale(largest);
    pic_exact_sum total = {0};
    add_products(layout, es->device_nodes, other->device_nodes, scale, &total);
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
