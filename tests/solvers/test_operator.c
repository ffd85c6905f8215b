/* The operator, with solids and in r-z, against theory. Every grid is the unit box. All ranks make
 * the same assertions, so that they fail together. */
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "fields/sample.h"
#include "solvers/solver.h"
#include "support.h"

typedef double function(const double x[3]);

typedef struct {
    const char *walls; /* two letters for each axis: P, D or N */
    bool is_cylindrical;
    const char *electrodes[2], *dielectric; /* conditions; may be NULL */
    double b;
    function *exact, *source; /* the source may be NULL, for 0 */
    function *given;          /* on fixed nodes; NULL if that is `exact` too */
    double permittivity;      /* 0 for PERMITTIVITY */
} problem;

static const double PERMITTIVITY = 4;

typedef struct {
    pic_layout layout;
    pic_operator op;
    pic_multifab in, out;
    double *volume; /* V on owned nodes that are not fixed, and otherwise 0 */
    double *u, *v;  /* room on the host */
} discrete;

#define CHECK(call)                                                                                \
    do {                                                                                           \
        pic_error err = {0};                                                                       \
        call;                                                                                      \
        if (err.status)                                                                            \
            fail_msg("%s", err.message);                                                           \
    } while (0)

static double total(double part)
{
    MPI_Allreduce(MPI_IN_PLACE, &part, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return part;
}

static void add_solid(pic_geometry *geometry, const char *inside)
{
    pic_expression *condition = NULL;
    if (!inside)
        return;
    CHECK(pic_expression_create(inside, "test", PIC_VAR_POSITION, NULL, 0, &condition, &err));
    geometry->solids[geometry->count] =
        (pic_solid){.inside = condition, .body = geometry->count, .permittivity = PERMITTIVITY};
    geometry->count++;
}

static void create_operator(discrete *d, const problem *p, unsigned dirichlet)
{
    pic_solid solids[3];
    pic_geometry geometry = {.solids = solids};
    add_solid(&geometry, p->electrodes[0]);
    add_solid(&geometry, p->electrodes[1]);
    geometry.electrodes = geometry.count;
    add_solid(&geometry, p->dielectric);
    if (p->permittivity > 0)
        solids[geometry.electrodes].permittivity = p->permittivity;
    pic_materials m;
    CHECK(pic_materials_create(&m, &geometry, &d->layout.shape, &err));
    CHECK(
        pic_operator_create(&d->op, &d->layout, geometry.count ? &m : NULL, dirichlet, p->b, &err));
    pic_materials_free(&m);
    for (int k = 0; k < geometry.count; k++)
        pic_expression_destroy((pic_expression **)&solids[k].inside);
}

static void find_volumes(const discrete *d)
{
    const pic_device *device = &d->layout.device;
    const int64_t nodes = d->layout.shape.nodes;
    const pic_operator *op;
    CHECK(op = pic_device_clone(device, &d->op, 1, sizeof *op, &err));
    double *out = d->out.values;
    PIC_KERNEL(device, nodes, op, out)
    for (int64_t i = 0; i < nodes; i++)
        out[i] =
            op->flags[i] & PIC_NODE_OWNED && !pic_is_fixed(op, i) ? pic_control_volume(op, i) : 0;
    pic_download(device, d->volume, out, nodes * sizeof *out);
    pic_device_free(device, op);
}

/* The layout has the opposite kind of each wall, since only the operator's may count. */
static discrete *discretise(const problem *p, int cells)
{
    pic_grid grid = pic_unit_grid((int)strlen(p->walls) / 2);
    grid.is_cylindrical = p->is_cylindrical;
    unsigned dirichlet = 0;
    for (int wall = 0; p->walls[wall]; wall++) {
        grid.wall[wall] = p->walls[wall] == 'P'   ? PIC_PERIODIC
                          : p->walls[wall] == 'D' ? PIC_NEUMANN
                                                  : PIC_DIRICHLET;
        dirichlet |= (unsigned)(p->walls[wall] == 'D') << wall;
        pic_divide_axis(&grid, wall / 2, cells + wall / 2 * cells / 4, 0, 1);
    }
    const pic_boxes boxes = pic_boxes_divide(&grid, (int[]){13, 13, 13}, (int)total(1));
    discrete *d = calloc(1, sizeof *d);
    CHECK(pic_layout_create(&d->layout, MPI_COMM_WORLD, pic_device_open(0), &boxes, &err));
    CHECK(d->in = pic_multifab_planar(&d->layout, 1, &err));
    CHECK(d->out = pic_multifab_planar(&d->layout, 1, &err));
    d->volume = calloc(3 * d->layout.shape.nodes + 1, sizeof(double));
    d->u = d->volume + d->layout.shape.nodes;
    d->v = d->u + d->layout.shape.nodes;
    create_operator(d, p, dirichlet);
    find_volumes(d);
    return d;
}

static void discard(discrete *d)
{
    pic_multifab_free(&d->in);
    pic_multifab_free(&d->out);
    pic_operator_destroy(&d->op, &d->layout.device);
    pic_layout_destroy(&d->layout);
    free(d->volume);
    free(d);
}

static double value_at(const discrete *d, function *f, int64_t index)
{
    int node[3];
    pic_node_at(&d->layout.shape, index, node);
    const double x[3] = {node[0], node[1], node[2]};
    return f ? f(pic_point_at(&d->layout.shape.boxes.grid, x, 0).position) : 0;
}

/* Replaces u by L u, on the owned nodes. */
static void apply(const discrete *d, double *u)
{
    const pic_device *device = &d->layout.device;
    const int64_t nodes = d->layout.shape.nodes;
    const pic_operator *op;
    CHECK(op = pic_device_clone(device, &d->op, 1, sizeof *op, &err));
    double *in = d->in.values, *out = d->out.values;
    pic_upload(device, in, u, nodes * sizeof *u);
    pic_multifab_fill_ghosts(&d->in);
    PIC_KERNEL(device, nodes, op, in, out)
    for (int64_t i = 0; i < nodes; i++)
        out[i] = op->flags[i] & PIC_NODE_OWNED ? pic_apply_operator(op, in, i) : 0;
    pic_download(device, u, out, nodes * sizeof *u);
    pic_device_free(device, op);
}

/* From `in` to the host's `solution`. Returns the bytes of the solver's factors. */
static double solve(const discrete *d, pic_solver_type type, double tolerance, double *solution)
{
    pic_solver *solver;
    CHECK(type == PIC_SOLVER_DIRECT
              ? pic_direct_create(&d->layout, &d->op, &solver, &err)
              : pic_hypre_create(&d->layout, &d->op, tolerance, &solver, &err));
    CHECK(solver->solve(solver, &d->in, &d->out, &err));
    const double bytes = solver->factor_bytes;
    solver->destroy(solver);
    pic_download(&d->layout.device, solution, d->out.values,
                 d->layout.shape.nodes * sizeof *solution);
    return bytes;
}

/* The solution's root-mean-square error over the nodes that are not fixed. */
static double error_of(const problem *p, int cells, pic_solver_type type)
{
    discrete *d = discretise(p, cells);
    const int64_t nodes = d->layout.shape.nodes;
    for (int64_t i = 0; i < nodes; i++)
        d->u[i] = d->volume[i] > 0 ? 0 : value_at(d, p->given ? p->given : p->exact, i);
    apply(d, d->u);
    for (int64_t i = 0; i < nodes; i++)
        d->u[i] = d->volume[i] > 0 ? value_at(d, p->source, i) - d->u[i] : NAN;
    pic_upload(&d->layout.device, d->in.values, d->u, nodes * sizeof *d->u);
    solve(d, type, 1e-13, d->u);

    double squares = 0, count = 0, on_fixed = 0;
    for (int64_t i = 0; i < nodes; i++) {
        if (d->volume[i] > 0) {
            squares += pow(d->u[i] - value_at(d, p->exact, i), 2);
            count++;
        } else if (pic_node_flags(&d->layout.shape, i) & PIC_NODE_OWNED) {
            on_fixed += fabs(d->u[i]);
        }
    }
    discard(d);
    assert_true(total(on_fixed) == 0);
    return sqrt(total(squares) / total(count));
}

/* Cut edges make the error irregular, so the order is taken over two doublings. */
static void check_second_order(const problem *p, pic_solver_type type)
{
    const double coarse = error_of(p, 16, type), fine = error_of(p, 64, type);
    assert_near(log2(coarse / fine) / 2, 2, 0.2);
    assert_true(fine < 1e-3);
}

/* The sum of V u (L v), for two random functions that are 0 on fixed nodes. */
static double product_of(const discrete *d, uint64_t u_seed, uint64_t v_seed)
{
    const int64_t nodes = d->layout.shape.nodes;
    u_seed += 16 * d->layout.rank;
    v_seed += 16 * d->layout.rank;
    for (int64_t i = 0; i < nodes; i++) {
        d->u[i] = d->volume[i] > 0 ? draw_between(&u_seed, -1, 1) : 0;
        d->v[i] = d->volume[i] > 0 ? draw_between(&v_seed, -1, 1) : 0;
    }
    apply(d, d->v);
    double sum = 0;
    for (int64_t i = 0; i < nodes; i++)
        sum += d->volume[i] * d->u[i] * d->v[i];
    return total(sum);
}

TEST(it_is_symmetric_and_positive_and_multiplies_constants_by_b)
{
    const char *ball = "(x - 0.4)^2 + (y - 0.55)^2 + z^2 < 0.07", *wedge = "x + y/2 > 0.7";
    const problem problems[] = {{"DNPP", false, {ball}, wedge, .b = 0},
                                {"NDNN", true, {ball}, wedge, .b = 30},
                                {"NNDNNN", false, {ball}, wedge, .b = 5},
                                {"NDPP", true, .b = 0},
                                {"PPNDNN", .b = 7}};
    for (const problem *p = problems; p < problems + COUNT(problems); p++) {
        discrete *d = discretise(p, 12);
        const double square = product_of(d, 1, 1);
        assert_true(square > 0);
        assert_near(product_of(d, 1, 2), product_of(d, 2, 1), 1e-13 * square);

        double worst = 0;
        for (int64_t i = 0; i < d->layout.shape.nodes; i++)
            d->u[i] = 3;
        apply(d, d->u);
        for (int64_t i = 0; i < d->layout.shape.nodes; i++)
            worst += d->volume[i] > 0 ? fabs(d->u[i] - 3 * p->b) : 0;
        assert_true(total(worst) == 0);
        discard(d);
    }
}

/* A dielectric up to x = 1/4, then vacuum, and an electrode at 1 V from x = 0.637. */
static double layers(const double x[3])
{
    const double thickness = fmin(x[0], 0.25) / PERMITTIVITY + fmax(x[0] - 0.25, 0);
    return fmin(thickness / (0.25 / PERMITTIVITY + 0.637 - 0.25), 1);
}

static double layers_along_z(const double x[3])
{
    return layers((double[3]){x[1]});
}

TEST(a_capacitor_with_a_dielectric_layer_and_cut_edges_is_exact)
{
    const problem problems[] = {{"DN", false, {"x > 0.637"}, "x < 0.25", .exact = layers},
                                {"DNPP", false, {"x > 0.637"}, "x < 0.25", .exact = layers},
                                {"DDNNPP", false, {"x > 0.637"}, "x < 0.25", .exact = layers},
                                {"NNDN", true, {"y > 0.637"}, "y < 0.25", .exact = layers_along_z}};
    for (int k = 0; k < COUNT(problems); k++) { /* a surface is found to 1e-6 of a cell */
        assert_near(error_of(&problems[k], 16, PIC_SOLVER_HYPRE), 0, 1e-8);
        if (strlen(problems[k].walls) < 6)
            assert_near(error_of(&problems[k], 16, PIC_SOLVER_DIRECT), 0, 1e-8);
    }
}

static double paraboloid(const double x[3])
{
    return 2 - x[0] * x[0] - x[1] * x[1];
}

static double paraboloid_source(const double x[3])
{
    return 6 + 10 * paraboloid(x);
}

TEST(a_paraboloid_is_exact_in_r_z_and_on_the_axis)
{
    const problem p = {"NDND", true, .b = 10, .exact = paraboloid, .source = paraboloid_source};
    assert_near(error_of(&p, 8, PIC_SOLVER_HYPRE), 0, 1e-12);
    assert_near(error_of(&p, 8, PIC_SOLVER_DIRECT), 0, 1e-13);
}

/* Between radii of 0.23, at 1 V, and 0.87, at 0 V. */
static double cylinders(const double x[3])
{
    return log(hypot(x[0], x[1]) / 0.87) / log(0.23 / 0.87);
}

static double spheres(const double x[3])
{
    return (1 / hypot(x[0], x[1]) - 1 / 0.87) / (1 / 0.23 - 1 / 0.87);
}

static double inner_one(const double x[3])
{
    return hypot(x[0], x[1]) < 0.5;
}

TEST(curved_electrodes_converge_at_second_order)
{
    problem p = {"NNNN",
                 false,
                 {"x^2 + y^2 < 0.23^2", "x^2 + y^2 > 0.87^2"},
                 .exact = cylinders,
                 .given = inner_one};
    check_second_order(&p, PIC_SOLVER_HYPRE);
    p.is_cylindrical = true;
    p.exact = spheres;
    check_second_order(&p, PIC_SOLVER_HYPRE);
}

/* For b = 9, up to an electrode at 1 V. */
static double screened(const double x[3])
{
    return fmin(cosh(3 * x[0]) / cosh(3 * 0.637), 1);
}

/* Its mean is not 0, so with b = 9 a solver must not treat it as a singular problem. */
static double waves(const double x[3])
{
    return 1 + 0.5 * cos(2 * PIC_PI * x[0]) * cos(2 * PIC_PI * x[1]);
}

static double waves_source(const double x[3])
{
    return 8 * PIC_PI * PIC_PI * (waves(x) - 1) + 9 * waves(x);
}

TEST(both_solvers_take_the_helmholtz_term)
{
    check_second_order(&(problem){"NNPP", false, {"x > 0.637"}, .b = 9, .exact = screened},
                       PIC_SOLVER_HYPRE);
    static const char *const walls[] = {"PPNN", "NNPP", "DNND"};
    for (int k = 0; k < COUNT(walls); k++) {
        const problem p = {walls[k], .b = 9, .exact = waves, .source = waves_source};
        check_second_order(&p, PIC_SOLVER_DIRECT);
        assert_near(error_of(&p, 16, PIC_SOLVER_HYPRE), error_of(&p, 16, PIC_SOLVER_DIRECT), 1e-11);
    }
}

typedef struct {
    char walls[5], electrode[200], dielectric[100];
} shape_texts;

/* The electrode is an ellipse and a disc, whose centre is a node so that it covers one. */
static problem draw_problem(uint64_t *seed, int cells, bool is_singular, shape_texts *texts)
{
    static const char *const ends[] = {"NN", "PP", "ND", "DN", "DD"};
    const int kinds = is_singular ? 2 : COUNT(ends);
    const int dims = draw_below(seed, 5) ? 2 : 1;
    problem p = {.walls = texts->walls, .is_cylindrical = dims == 2 && !draw_below(seed, 3)};
    p.b = is_singular || draw_below(seed, 3) ? 0 : draw_magnitude(seed, 1, 1e4);
    const char *along_x =
        p.is_cylindrical ? (is_singular ? "NN" : "ND") : ends[draw_below(seed, kinds)];
    snprintf(texts->walls, sizeof texts->walls, "%s%s", along_x,
             dims == 2 ? ends[draw_below(seed, kinds)] : "");

    double v[8];
    for (int k = 0; k < COUNT(v); k++)
        v[k] = draw_between(seed, 0, 1);
    const int rows = cells + cells / 4;
    snprintf(texts->electrode, sizeof texts->electrode,
             "(x - %g)^2 + (y - %g)^2 < %g^2 or (x - %g)^2 + 9*(y - %g)^2 < %g^2",
             floor(v[0] * cells) / cells, (dims - 1) * floor(v[1] * rows) / rows, 0.02 + v[2] / 4,
             v[3], v[4], v[5] / 2);
    snprintf(texts->dielectric, sizeof texts->dielectric, "sin(%g*x + 5*y) < cos(%g*y)/2",
             20 * v[6], 20 * v[7]);
    p.electrodes[0] = !is_singular && draw_below(seed, 3) ? texts->electrode : NULL;
    p.dielectric = texts->dielectric;
    p.permittivity = draw_magnitude(seed, 1, 100);
    return p;
}

static void draw_source(const discrete *d, uint64_t seed)
{
    const int64_t nodes = d->layout.shape.nodes;
    seed += 1000 * (uint64_t)d->layout.rank;
    for (int64_t i = 0; i < nodes; i++)
        d->u[i] = d->volume[i] > 0 ? draw_between(&seed, -1, 2) : NAN;
    pic_upload(&d->layout.device, d->in.values, d->u, nodes * sizeof *d->u);
}

/* HYPRE's residual of 1e-11 may be multiplied by a condition number near 1e4. The sizes reach from
 * one leaf to several of a team's subtrees. */
TEST(the_direct_solver_agrees_with_hypre_on_random_shapes)
{
    for (int trial = 0; trial < (PIC_OFFLOAD ? 16 : 150); trial++) {
        uint64_t seed = trial;
        const int cells = (int)draw_magnitude(&seed, 2, 48);
        shape_texts texts;
        const problem p = draw_problem(&seed, cells, trial % 5 == 0, &texts);
        discrete *d = discretise(&p, cells);
        assert_true(trial % 5 || pic_operator_is_singular(&d->op));
        draw_source(d, seed);
        const double bytes = solve(d, PIC_SOLVER_DIRECT, 0, d->u);
        solve(d, PIC_SOLVER_HYPRE, 1e-11, d->v);
        double squares = 0, errors = 0;
        for (int64_t i = 0; i < d->layout.shape.nodes; i++) {
            squares += d->volume[i] > 0 ? pow(d->v[i], 2) : 0;
            errors += d->volume[i] > 0 ? pow(d->u[i] - d->v[i], 2) : 0;
        }
        const double forecast =
            pic_factor_bytes(&d->layout.shape.boxes.grid, &(pic_geometry){.count = 1});
        errors = sqrt(total(errors));
        discard(d);
        if (!(errors <= 1e-7 * sqrt(total(squares)) && bytes > 0 && bytes <= forecast))
            fail_msg("trial %d: an error of %g, and %g bytes of %g", trial, errors, bytes,
                     forecast);
    }
}

/* The grid is large enough for a host to use its threads. */
TEST(the_bits_of_nested_dissection_ignore_threads)
{
    if (PIC_OFFLOAD)
        skip();
    discrete *d = discretise(&(problem){"NNPP", true, .dielectric = "x^2 + y^2 < 0.5"}, 120);
    draw_source(d, 1);
    const int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    solve(d, PIC_SOLVER_DIRECT, 0, d->u);
    omp_set_num_threads(3);
    solve(d, PIC_SOLVER_DIRECT, 0, d->v);
    omp_set_num_threads(threads);
    const bool differ = memcmp((char *)d->u, (char *)d->v, d->layout.shape.nodes * sizeof *d->u);
    discard(d);
    assert_true(total(differ) == 0);
}

TEST(the_direct_solver_refuses_solids_in_3d)
{
    discrete *d = discretise(&(problem){"DDDDDD", .dielectric = "x < 0.5"}, 8);
    pic_solver *solver;
    pic_error err = {0};
    assert_int_equal(pic_direct_create(&d->layout, &d->op, &solver, &err), PIC_ERR_INPUT);
    assert_null(solver);
    discard(d);
}

TEST(a_negative_b_is_refused)
{
    discrete *d = discretise(&(problem){"DD", .b = 0}, 8);
    pic_operator op;
    assert_int_equal(pic_operator_create(&op, &d->layout, NULL, 3, -1, &(pic_error){0}),
                     PIC_ERR_INPUT);
    pic_operator_destroy(&op, &d->layout.device);
    discard(d);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const pic_device device = pic_device_open(0);
    pic_hypre_start(&device);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_symmetric_and_positive_and_multiplies_constants_by_b),
        cmocka_unit_test(a_capacitor_with_a_dielectric_layer_and_cut_edges_is_exact),
        cmocka_unit_test(a_paraboloid_is_exact_in_r_z_and_on_the_axis),
        cmocka_unit_test(curved_electrodes_converge_at_second_order),
        cmocka_unit_test(both_solvers_take_the_helmholtz_term),
        cmocka_unit_test(the_direct_solver_agrees_with_hypre_on_random_shapes),
        cmocka_unit_test(the_bits_of_nested_dissection_ignore_threads),
        cmocka_unit_test(the_direct_solver_refuses_solids_in_3d),
        cmocka_unit_test(a_negative_b_is_refused),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pic_hypre_stop();
    MPI_Finalize();
    return failures;
}
