/* HYPRE's iterates depend on its boxes. So it has boxes of its own, which follow from the grid and
 * the number of ranks alone, and values are carried there and back where the run's boxes differ. */
#include <stdlib.h>

#include "fields/halo.h"
#include "fields/multifab.h"
#include "solvers/solver.h"

typedef struct {
    pic_solver base;
    pic_solver *inner;
    pic_layout home;
    pic_multifab outer_values, home_values; /* the first is base.vector */
    pic_halo *inward, *outward;
} solver_layout;

static void carry(const solver_layout *r, bool is_inward)
{
    const int64_t nodes = r->home.shape.nodes;
    const int32_t *entry = r->inner->entry;
    double *values = r->home_values.values, *vector = r->inner->vector;
    if (is_inward)
        pic_multifab_remap(r->inward, &r->home_values, &r->outer_values);
    PIC_KERNEL(&r->home.device, nodes, entry, values, vector)
    for (int64_t index = 0; index < nodes; index++) {
        if (entry[index] >= 0 && is_inward)
            vector[entry[index]] = values[index];
        else if (entry[index] >= 0)
            values[index] = vector[entry[index]];
    }
    if (!is_inward)
        pic_multifab_remap(r->outward, &r->outer_values, &r->home_values);
}

static pic_status solve(pic_solver *self, pic_error *err)
{
    const solver_layout *r = (solver_layout *)self;
    r->inner->most_iterations = self->most_iterations;
    r->inner->iterations = self->iterations;
    carry(r, true);
    PIC_TRY(r->inner->solve(r->inner, err));
    carry(r, false);
    self->iterations = r->inner->iterations;
    return PIC_OK;
}

static void resume(pic_solver *self)
{
    const solver_layout *r = (solver_layout *)self;
    carry(r, true);
    r->inner->resume(r->inner);
}

static void keep_unit(pic_solver *self, int unit, int count, pic_error *err)
{
    pic_solver *inner = ((solver_layout *)self)->inner;
    inner->keep_unit(inner, unit, count, err);
}

static void add_units(pic_solver *self, const double *changes, int count)
{
    pic_solver *inner = ((solver_layout *)self)->inner;
    inner->add_units(inner, changes, count);
}

static void destroy(pic_solver *self)
{
    solver_layout *r = (solver_layout *)self;
    if (r->inner)
        r->inner->destroy(r->inner);
    pic_halo_destroy(r->inward);
    pic_halo_destroy(r->outward);
    pic_device_free(&r->outer_values.layout->device, self->entry);
    pic_multifab_free(&r->outer_values);
    pic_multifab_free(&r->home_values);
    pic_layout_destroy(&r->home);
    free(r);
}

/* Each owned node that is on no Dirichlet wall is its own entry. */
static const int32_t *create_entries(const pic_layout *layout, pic_error *err)
{
    const pic_shape *shape = &layout->shape;
    if (shape->nodes > INT32_MAX) {
        pic_fail(err, PIC_ERR_INPUT,
                 "%.3g nodes on one rank are too many for HYPRE; use more ranks",
                 (double)shape->nodes);
        return NULL;
    }
    unsigned dirichlet = 0;
    for (int wall = 0; wall < 2 * shape->boxes.grid.dims; wall++)
        dirichlet |= (unsigned)(shape->boxes.grid.wall[wall] == PIC_DIRICHLET) << wall;
    const uint8_t *flags = layout->flags;
    const int64_t nodes = shape->nodes;
    int32_t *entry = pic_device_alloc(&layout->device, nodes, sizeof *entry, err);
    if (!entry)
        return NULL;
    PIC_KERNEL(&layout->device, nodes, flags, entry)
    for (int64_t index = 0; index < nodes; index++)
        entry[index] =
            (flags[index] & (PIC_NODE_OWNED | dirichlet)) == PIC_NODE_OWNED ? (int32_t)index : -1;
    return entry;
}

static pic_status set_up(solver_layout *r, const pic_layout *layout, const pic_partition *home,
                         const pic_materials *materials, double tolerance, pic_error *err)
{
    r->outer_values = pic_multifab_planar(layout, 1, err);
    r->base = (pic_solver){.name = "hypre",
                           .size = layout->shape.nodes,
                           .vector = r->outer_values.values,
                           .entry = create_entries(layout, err),
                           .solve = solve,
                           .resume = resume,
                           .keep_unit = keep_unit,
                           .add_units = add_units,
                           .destroy = destroy};
    PIC_TRY(pic_layout_create_for(&r->home, layout->grid_comm, layout->device, home, err));
    r->home_values = pic_multifab_planar(&r->home, 1, err);
    PIC_TRY(pic_halo_create(&r->inward, &r->home, layout, err));
    PIC_TRY(pic_halo_create(&r->outward, layout, &r->home, err));
    pic_materials at_home = {0};
    if (materials)
        pic_materials_create(&at_home, materials->geometry, &r->home.shape, err);
    if (pic_agree(r->home.comm, err) == PIC_OK)
        pic_hypre_create_with(&r->home, materials ? &at_home : NULL, tolerance, &r->inner, err);
    pic_materials_free(&at_home);
    PIC_TRY(err->status);
    r->base.method = r->inner->method;
    r->base.most_iterations = r->inner->most_iterations;
    return PIC_OK;
}

pic_status pic_hypre_create_on_own_boxes(const pic_layout *layout, const pic_materials *materials,
                                         double tolerance, pic_solver **out, pic_error *err)
{
    const pic_boxes *boxes = &layout->shape.boxes;
    const int widest = pic_widest_box(boxes->grid.dims);
    const pic_boxes own =
        pic_boxes_divide(&boxes->grid, (int[3]){widest, widest, widest}, boxes->ranks);
    pic_partition home = pic_partition_evenly(&own, err);
    solver_layout *r = pic_alloc(1, sizeof *r, err);
    *out = NULL;
    if (pic_agree(layout->comm, err) == PIC_OK && r) {
        if (!pic_is_replicated(layout) && pic_partitions_match(&home, &layout->partition)) {
            pic_hypre_create_with(layout, materials, tolerance, out, err);
        } else {
            set_up(r, layout, &home, materials, tolerance, err);
            if (pic_agree(layout->comm, err) == PIC_OK)
                *out = &r->base;
            else
                destroy(&r->base);
            r = NULL;
        }
    }
    free(r);
    pic_partition_free(&home);
    return err->status;
}
