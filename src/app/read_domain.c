/* The grid, the time, the walls' fields, the solver and the external fields. */
#include <math.h>

#include "app/case.h"

enum { MOST_CELLS = 1 << 30, MOST_BOXES = 1 << 20 };

static void read_boxes(pic_case *c)
{
    const pic_grid *grid = &c->model.grid;
    double wanted[3] = {INFINITY}, boxes = 1;
    const int given = pic_deck_has(c->deck, "grid.max_box")
                          ? pic_deck_numbers(c->deck, "grid.max_box", 1, grid->dims, wanted)
                          : 1;
    if (given != 1 && given != grid->dims)
        pic_deck_fail(c->deck, "grid.max_box", "needs one number, or one for each axis");
    for (int axis = 0; axis < 3 && !c->err->status; axis++) {
        const double most = wanted[axis < given ? axis : 0];
        c->model.max_box[axis] = (int)fmin(most, pic_widest_box(grid->dims));
        boxes *= ceil((double)grid->cells[axis] / c->model.max_box[axis]);
    }
    if (boxes > MOST_BOXES)
        pic_deck_fail(c->deck, isinf(wanted[0]) ? "grid.cells" : "grid.max_box",
                      "gives %.3g boxes, and the limit is %d", boxes, MOST_BOXES);
}

static void read_grid(pic_case *c)
{
    pic_grid *grid = &c->model.grid;
    double cells[3], size[3];
    *grid = (pic_grid){.cells = {1, 1, 1}, .spacing = {1, 1, 1}};
    grid->dims = pic_deck_numbers(c->deck, "grid.cells", 1, 3, cells);
    pic_deck_numbers(c->deck, "grid.size", grid->dims, grid->dims, size);
    if (pic_deck_has(c->deck, "grid.origin"))
        pic_deck_numbers(c->deck, "grid.origin", grid->dims, grid->dims, grid->origin);
    for (int axis = 0; axis < grid->dims && !c->err->status; axis++) {
        if (cells[axis] < 2 || cells[axis] > MOST_CELLS) {
            pic_deck_fail(c->deck, "grid.cells", "needs from 2 to %d cells on each axis, not %g",
                          MOST_CELLS, cells[axis]);
            break;
        }
        grid->cells[axis] = (int)cells[axis];
        grid->spacing[axis] = size[axis] / cells[axis];
        if (grid->spacing[axis] < 1e-30 || grid->spacing[axis] > 1e30) /* volumes would overflow */
            pic_deck_fail(c->deck, "grid.size",
                          "gives cells a width of %.3g m, outside 1e-30 to 1e30",
                          grid->spacing[axis]);
    }
}

static void read_time(pic_case *c)
{
    pic_model *model = &c->model;
    model->seed = pic_deck_integer(c->deck, "seed");
    model->dt = model->field.dt = pic_deck_number(c->deck, "time.step");
    if (!pic_deck_has(c->deck, "time.end")) {
        model->steps = pic_deck_integer(c->deck, "time.steps");
        return;
    }
    const double steps = pic_deck_number(c->deck, "time.end") / model->dt;
    if (steps <= 0x1p53)
        model->steps = (int64_t)ceil(steps - fmin(1e-9 * steps, 1e-3)); /* forgives round-off */
    else
        pic_deck_fail(c->deck, "time.end", "is %.3g steps away, and the limit is 2^53", steps);
}

static void read_solver(pic_case *c)
{
    pic_field_options *field = &c->model.field;
    field->solver = pic_deck_choice(c->deck, "solver.type");
    field->every = 1;
    if (field->solver == PIC_SOLVER_NONE) {
        pic_deck_forbid(c->deck, "solver.tolerance", "solver.type is none");
        pic_deck_forbid(c->deck, "solver.max_iterations", "solver.type is none");
        pic_deck_forbid(c->deck, "solver.every", "solver.type is none");
        pic_deck_forbid(c->deck, "particles.gather", "solver.type is none");
        return;
    }
    field->staggered = pic_deck_choice(c->deck, "particles.gather") == 1;
    field->tolerance = pic_deck_number(c->deck, "solver.tolerance");
    field->most_iterations =
        (int)pic_min(pic_deck_integer(c->deck, "solver.max_iterations"), INT32_MAX);
    field->every = pic_deck_integer(c->deck, "solver.every");
    if (field->tolerance >= 1)
        pic_deck_fail(c->deck, "solver.tolerance", "must be below 1");
    if (field->solver == PIC_SOLVER_AUTO)
        field->solver = pic_direct_suits(&c->model.grid) ? PIC_SOLVER_DIRECT : PIC_SOLVER_HYPRE;
}

static void read_wall(pic_case *c, int wall)
{
    const char *name = pic_wall_names[wall];
    const char *potential = PIC_KEY("boundary.%s.potential", name);
    const char *normal_field = PIC_KEY("boundary.%s.normal_field", name);
    const bool is_neumann = pic_deck_has(c->deck, normal_field);
    const char *key = is_neumann ? normal_field : potential;
    const bool is_given = pic_deck_has(c->deck, key);
    const pic_expression *formula =
        pic_deck_formula(c->deck, key, pic_position_variables(c) | PIC_VAR_TIME);
    c->model.grid.wall[wall] = is_neumann ? PIC_NEUMANN : PIC_DIRICHLET;
    c->model.field.wall[wall] = formula;
    if (!formula)
        return;
    if (pic_deck_choice(c->deck, "solver.type") != PIC_SOLVER_NONE) {
        if (!is_given)
            pic_warn(c->warnings, "boundary.%s has no potential or normal_field, so it is grounded",
                     name);
    } else if (!pic_is_zero(formula)) {
        pic_deck_forbid(c->deck, key, "solver.type is none; external.E gives a fixed field");
    }
}

static void read_boundaries(pic_case *c)
{
    for (int wall = 0; wall < PIC_WALLS; wall++) {
        const int axis = wall / 2;
        const char *axis_key = PIC_KEY("boundary.%c", 'x' + axis), *name = pic_wall_names[wall];
        const bool exists = axis < c->model.grid.dims;
        if (exists && pic_deck_choice(c->deck, axis_key) == 0) {
            read_wall(c, wall);
            continue;
        }
        const char *reason = exists ? PIC_KEY("%s is periodic", axis_key)
                                    : PIC_KEY("the grid is %dD", c->model.grid.dims);
        if (!exists)
            pic_deck_forbid(c->deck, axis_key, reason);
        pic_deck_forbid(c->deck, PIC_KEY("boundary.%s.potential", name), reason);
        pic_deck_forbid(c->deck, PIC_KEY("boundary.%s.normal_field", name), reason);
        pic_deck_forbid(c->deck, PIC_KEY("boundary.%s.particles", name), reason);
    }
}

void pic_read_domain(pic_case *c)
{
    read_grid(c);
    if (c->err->status)
        return;
    read_boxes(c);
    read_time(c);
    read_boundaries(c);
    read_solver(c);
    const unsigned position = pic_position_variables(c);
    if (pic_deck_has(c->deck, "external.E"))
        pic_deck_formulas(c->deck, "external.E", 3, 3, position, c->model.external_e);
    if (pic_deck_has(c->deck, "external.B"))
        pic_deck_formulas(c->deck, "external.B", 3, 3, position, c->model.external_b);
}
