#include "solvers/contacts.h"

#include <math.h>

#include "core/exact_sum.h"

/* A node where two Dirichlet walls meet belongs to neither. */
static bool belongs_to(const pic_electrostatics *es, const pic_materials *m, int64_t index,
                       int surface)
{
    if (m->electrode[index] || surface >= PIC_WALLS)
        return PIC_WALLS + m->electrode[index] - 1 == surface && m->electrode[index];
    return (pic_node_flags(&m->shape, index) & es->nodes.dirichlet) == 1U << surface;
}

/* Deeper nodes have neither a field nor a deposit. */
static bool is_skin(const pic_electrostatics *es, const pic_materials *m, int64_t index,
                    int surface)
{
    if (!belongs_to(es, m, index, surface))
        return false;
    for (int k = 0; k < pic_neighbourhood(m->shape.boxes.grid.dims); k++)
        if (!belongs_to(es, m, index + pic_neighbour_offset(k, &m->shape), surface))
            return true;
    return false;
}

/* The node's share of the plane's area, times its weight in interpolating to the plane. */
static double weight_in_plane(const pic_materials *m, int64_t index, const pic_circuit *circuit)
{
    const pic_grid *grid = &m->shape.boxes.grid;
    const int normal = circuit->surface / 2;
    int node[3];
    pic_node_at(&m->shape, index, node);
    const double near = 1 - fabs(node[normal] - circuit->plane);
    if (near <= 0)
        return 0;
    const unsigned flags = pic_node_flags(&m->shape, index);
    const double cells =
        (double)grid->cells[0] * grid->cells[1] * grid->cells[2] / grid->cells[normal];
    if (normal == 0)
        return near * pic_volume_share(flags & ~3U) / cells;
    return near * pic_node_volume(m, index, false) / pic_volume_share(flags & 3U << 2 * normal) /
           (cells * pic_circumference(grid, grid->cells[0] / 2.0));
}

/* Only counts them if `contacts` is NULL. */
static int64_t list_contacts(const pic_electrostatics *es, const pic_materials *m,
                             pic_contact *contacts)
{
    int64_t count = 0;
    for (int64_t index = 0; index < m->shape.nodes; index++) {
        if (!(pic_node_flags(&m->shape, index) & PIC_NODE_OWNED))
            continue;
        for (int k = 0; k < es->options.circuit_count; k++) {
            const pic_circuit *circuit = &es->options.circuits[k];
            const bool is_plane = circuit->kind == PIC_CIRCUIT_REGULATED;
            const double weight = is_plane ? weight_in_plane(m, index, circuit) : 0;
            if (is_plane ? weight == 0 : !is_skin(es, m, index, circuit->surface))
                continue;
            if (contacts)
                contacts[count] = (pic_contact){index, k, weight};
            count++;
        }
    }
    return count;
}

pic_status pic_find_contacts(pic_electrostatics *es, const pic_materials *m, pic_error *err)
{
    pic_circuits *circuits = &es->circuits;
    const int64_t count = circuits->contact_count = list_contacts(es, m, NULL);
    circuits->contacts = pic_pinned_alloc(&es->layout->device, count + 1, sizeof(pic_contact), err);
    circuits->terms = pic_pinned_alloc(&es->layout->device, count + 1, sizeof(double), err);
    if (circuits->contacts)
        list_contacts(es, m, circuits->contacts);
    return err->status;
}

/* Gauss's law around a node of a conductor, less the charge there that is not the conductor's. */
PIC_INLINE double charge_on(const pic_field_nodes *f, int64_t index, bool is_unit_problem)
{
    const pic_grid *grid = &f->shape.boxes.grid;
    double flux = 0;
    for (int wall = 0; wall < 2 * grid->dims; wall++)
        if (!(f->flags[index] >> wall & 1))
            flux += pic_coupling_at(f, index, wall) *
                    (f->phi[index] - f->phi[pic_toward(f, index, wall)]);
    return PIC_EPS0 * pic_cell_volume(grid) * flux -
           (is_unit_problem ? 0 : pic_charge_at(f, index));
}

void pic_read_contacts(const pic_electrostatics *es, bool is_unit_problem, double *readings)
{
    const pic_field_nodes *f = es->device_nodes;
    const pic_contact *contacts = es->circuits.contacts;
    const int64_t count = es->circuits.contact_count;
    const int circuits = es->circuits.count;
    double *terms = es->circuits.terms;
    PIC_KERNEL(&es->layout->device, count, f, contacts, terms)
    for (int64_t k = 0; k < count; k++)
        terms[k] = contacts[k].weight > 0 ? contacts[k].weight * f->phi[contacts[k].index]
                                          : charge_on(f, contacts[k].index, is_unit_problem);

    double scale[PIC_MOST_CIRCUITS] = {0};
    pic_exact_sum sums[PIC_MOST_CIRCUITS] = {0};
    for (int64_t k = 0; k < count; k++)
        scale[contacts[k].circuit] = fmax(scale[contacts[k].circuit], fabs(terms[k]));
    MPI_Allreduce(MPI_IN_PLACE, scale, circuits, MPI_DOUBLE, MPI_MAX, es->layout->grid_comm);
    for (int c = 0; c < circuits; c++)
        scale[c] = pic_exact_scale(scale[c]);
    for (int64_t k = 0; k < count; k++)
        pic_exact_add(&sums[contacts[k].circuit], terms[k] * scale[contacts[k].circuit]);
    pic_exact_totals(es->layout->grid_comm, sums, circuits, readings);
    for (int c = 0; c < circuits; c++)
        readings[c] /= scale[c];
}
