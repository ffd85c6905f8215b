/* Finite volumes on the nodes. An edge that an electrode cuts is as much shorter, which keeps the
 * matrix symmetric and the potential second order (Gibou et al., J. Comput. Phys. 176, 205, 2002).
 */
#include "solvers/medium_stages.h"

enum { BOTH_EDGES = 3 };

PIC_INLINE bool is_conductor(const pic_field_nodes *f, int64_t index)
{
    return f->flags[index] & f->dirichlet || pic_electrode_at(&f->medium, index) >= 0;
}

PIC_INLINE double potential_of(const pic_field_nodes *f, int64_t index)
{
    const int electrode = pic_electrode_at(&f->medium, index);
    return electrode >= 0 ? f->medium.potentials[electrode] : pic_solved_potential(f, index);
}

PIC_INLINE double source_at(const pic_field_nodes *f, int64_t index, bool is_unit_problem)
{
    const pic_grid *grid = &f->shape.boxes.grid;
    double sum = is_unit_problem ? 0 : pic_charge_at(f, index) / (PIC_EPS0 * pic_cell_volume(grid));
    for (int wall = 0; wall < 2 * grid->dims; wall++) {
        const int64_t neighbour = pic_toward(f, index, wall);
        if (f->flags[index] >> wall & 1)
            sum -= is_unit_problem ? 0 : pic_outflow(f, index, wall);
        else if (is_conductor(f, neighbour))
            sum += pic_coupling_at(f, index, wall) * potential_of(f, neighbour);
    }
    return sum / f->medium.volume[index];
}

pic_status pic_solve_in_medium(const pic_electrostatics *es, bool is_unit_problem, pic_error *err)
{
    const pic_field_nodes *f = es->device_nodes;
    const int64_t nodes = es->layout->shape.nodes;
    PIC_KERNEL(&es->layout->device, nodes, f)
    for (int64_t index = 0; index < nodes; index++)
        if (f->flags[index] & PIC_NODE_OWNED && f->entry[index] >= 0)
            f->vector[f->entry[index]] =
                is_conductor(f, index) ? 0 : source_at(f, index, is_unit_problem);
    PIC_TRY(es->solver->solve(es->solver, err));
    PIC_KERNEL(&es->layout->device, nodes, f)
    for (int64_t index = 0; index < nodes; index++)
        f->phi[index] = potential_of(f, index);
    if (!es->solver->covers_ghosts)
        pic_multifab_fill_ghosts(&es->phi);
    return PIC_OK;
}

/* Along the axis, in the middle of the open part of the edge toward a wall. */
PIC_INLINE double edge_field(const pic_field_nodes *f, int64_t index, int wall)
{
    return (f->phi[index] - f->phi[pic_toward(f, index, wall)]) * (wall % 2 ? 1 : -1) *
           f->per_spacing[wall / 2] / pic_gap_toward(f, index, wall);
}

PIC_INLINE unsigned edges_of(const pic_field_nodes *f, int64_t index, int axis)
{
    return f->medium.stencil[index] >> 2 * axis & BOTH_EDGES;
}

/* A free node with both its edges, whose field the second stage leaves alone. */
PIC_INLINE bool is_regular(const pic_field_nodes *f, int64_t index, int axis)
{
    return edges_of(f, index, axis) == BOTH_EDGES && pic_electrode_at(&f->medium, index) < 0;
}

PIC_INLINE double between_edges(const pic_field_nodes *f, int64_t index, int axis)
{
    const double below = pic_gap_toward(f, index, 2 * axis),
                 above = pic_gap_toward(f, index, 2 * axis + 1);
    return (edge_field(f, index, 2 * axis) * above + edge_field(f, index, 2 * axis + 1) * below) /
           (below + above);
}

/* Where a node has no edge to go by, the mean of the regular nodes around it. */
PIC_INLINE double borrowed(const pic_field_nodes *f, int64_t index, int axis, int width)
{
    double sum = 0;
    int count = 0;
    for (int k = 0; k < pic_neighbourhood(f->shape.boxes.grid.dims); k++) {
        const int64_t near = index + pic_neighbour_offset(k, &f->shape);
        if (is_regular(f, near, axis)) {
            sum += f->medium.nodal_field[near * width + axis];
            count++;
        }
    }
    return count ? sum / count : 0;
}

/* The open side's field, continued in a straight line to a node at or behind a surface. */
PIC_INLINE double continued(const pic_field_nodes *f, int64_t index, int axis, int width)
{
    const unsigned edges = edges_of(f, index, axis), ends = f->flags[index] >> 2 * axis & 3;
    if (ends && !(f->dirichlet >> 2 * axis & ends) && !is_conductor(f, index))
        return (ends == 2 ? 1 : -1) *
               pic_wall_value(&f->wall[2 * axis + (ends == 2)], &f->shape, index);
    if (!edges)
        return f->medium.stencil[index] & PIC_STENCIL_BORROWS ? borrowed(f, index, axis, width) : 0;
    const int wall = 2 * axis + (edges == 2);
    const int64_t next = pic_toward(f, index, wall);
    const double on_edge = edge_field(f, index, wall);
    if (!is_regular(f, next, axis))
        return on_edge;
    return on_edge + (on_edge - f->medium.nodal_field[next * width + axis]) *
                         (2 / pic_gap_toward(f, index, wall) - 1);
}

void pic_field_in_medium(const pic_electrostatics *es)
{
    const pic_field_nodes *f = es->device_nodes;
    const int64_t nodes = es->layout->shape.nodes;
    const int dims = es->layout->shape.boxes.grid.dims, width = pic_vector_width(dims);
    PIC_KERNEL(&es->layout->device, nodes, f)
    for (int64_t index = 0; index < nodes; index++)
        for (int axis = 0; axis < dims && f->flags[index] & PIC_NODE_IN_BOX; axis++)
            if (edges_of(f, index, axis) == BOTH_EDGES)
                f->medium.nodal_field[index * width + axis] = between_edges(f, index, axis);
    pic_multifab_fill_ghosts(es->nodal_field.values ? &es->nodal_field : &es->field);

    PIC_KERNEL(&es->layout->device, nodes, f)
    for (int64_t index = 0; index < nodes; index++) {
        for (int axis = 0; axis < dims && f->flags[index] & PIC_NODE_IN_BOX; axis++) {
            if (edges_of(f, index, axis) != BOTH_EDGES)
                f->medium.nodal_field[index * width + axis] = continued(f, index, axis, width);
            if (f->staggered)
                f->field[index * width + axis] = edge_field(f, index, 2 * axis + 1);
        }
    }
}

void pic_settle_imprints(const pic_electrostatics *es)
{
    if (!es->imprints.values)
        return;
    if (pic_is_replicated(es->layout))
        pic_combine_words(es->layout, es->imprints.counts, es->staging,
                          pic_multifab_size(&es->imprints), MPI_UINT64_T);
    pic_multifab_sum_ghosts(&es->imprints);
    const pic_field_nodes *f = es->device_nodes;
    const int64_t nodes = es->layout->shape.nodes;
    uint64_t *imprints = es->imprints.counts;
    PIC_KERNEL(&es->layout->device, nodes, f, imprints)
    for (int64_t index = 0; index < nodes; index++) {
        for (int s = 0; s < f->species; s++) {
            uint64_t *low = &imprints[2 * nodes * s + index], *high = low + nodes;
            f->medium.surface_charge[index] +=
                0x1p32 * pic_charge_of(&f->sources[s], *high) + pic_charge_of(&f->sources[s], *low);
            *low = *high = 0;
        }
    }
}
