/* Multigrid against HYPRE and theory, and the first guess of both. Every rank keeps whole grids and
 * makes the same assertions, so that all ranks fail together. */
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "solvers/first_guess.h"
#include "support.h"

/* Devices, which may be simulated, and the sanitizers get fewer and smaller cases. */
#ifdef __has_feature
#define IS_SLOW (PIC_OFFLOAD || __has_feature(address_sanitizer))
#else
#define IS_SLOW PIC_OFFLOAD
#endif

#define CHECK(call)                                                                                \
    do {                                                                                           \
        pic_error err = {0};                                                                       \
        call;                                                                                      \
        if (err.status)                                                                            \
            fail_msg("%s", err.message);                                                           \
    } while (0)

typedef struct {
    const char *walls; /* two letters for each axis: P, D or N */
    double permittivity, b;
    double size[3]; /* m; 0 for 1 */
    int cells[3];
    bool is_cylindrical;
    char electrode[200], dielectric[400]; /* conditions; may be empty */
} problem;

/* Whole-grid arrays have cells + 1 nodes on each axis. */
typedef struct {
    pic_layout layout;
    pic_operator op;
    pic_multifab phi, earlier, source;
    int nodes;
    int *node;      /* of the whole grid, for each that this rank stores; -1 unless it owns it */
    double *values; /* room for a multifab */
} discrete;

static void add_solid(pic_geometry *geometry, const char *inside, double permittivity)
{
    pic_expression *condition = NULL;
    if (!*inside)
        return;
    CHECK(pic_expression_create(inside, "test", PIC_VAR_POSITION, NULL, 0, &condition, &err));
    geometry->solids[geometry->count] =
        (pic_solid){.inside = condition, .body = geometry->count, .permittivity = permittivity};
    geometry->count++;
}

static void create_operator(discrete *d, const problem *p)
{
    pic_solid solids[2];
    pic_geometry geometry = {.solids = solids};
    add_solid(&geometry, p->electrode, 1);
    geometry.electrodes = geometry.count;
    add_solid(&geometry, p->dielectric, p->permittivity);
    pic_materials m;
    CHECK(pic_materials_create(&m, &geometry, &d->layout.shape, &err));
    CHECK(pic_operator_create(&d->op, &d->layout, geometry.count ? &m : NULL,
                              pic_dirichlet_walls(&d->layout.shape.boxes.grid), p->b, &err));
    pic_materials_free(&m);
    for (int k = 0; k < geometry.count; k++)
        pic_expression_destroy((pic_expression **)&solids[k].inside);
}

static discrete *discretise(const problem *p, MPI_Comm comm, int max_box)
{
    pic_grid grid = pic_unit_grid((int)strlen(p->walls) / 2);
    grid.is_cylindrical = p->is_cylindrical;
    for (int wall = 0, axis = 0; p->walls[wall]; axis = ++wall / 2) {
        grid.wall[wall] = (pic_wall_kind)strcspn("PDN", (char[]){p->walls[wall], 0});
        pic_divide_axis(&grid, axis, p->cells[axis], 0, p->size[axis] > 0 ? p->size[axis] : 1);
    }
    int ranks;
    MPI_Comm_size(comm, &ranks);
    const pic_boxes boxes = pic_boxes_divide(&grid, (int[]){max_box, max_box, max_box}, ranks);
    discrete *d = calloc(1, sizeof *d);
    CHECK(pic_layout_create(&d->layout, comm, pic_device_open(0), &boxes, &err));
    CHECK(d->phi = pic_multifab_planar(&d->layout, 1, &err));
    CHECK(d->earlier = pic_multifab_planar(&d->layout, 1, &err));
    CHECK(d->source = pic_multifab_planar(&d->layout, 1, &err));
    create_operator(d, p);
    const pic_shape *shape = &d->layout.shape;
    const int row = grid.cells[0] + 1, plane = row * (grid.cells[1] + (grid.dims > 1));
    d->nodes = plane * (grid.cells[2] + (grid.dims > 2));
    d->node = calloc(shape->nodes + 1, sizeof *d->node);
    d->values = calloc(shape->nodes + 1, sizeof *d->values);
    for (int64_t i = 0; i < shape->nodes; i++) {
        int n[3];
        pic_node_at(shape, i, n);
        d->node[i] =
            pic_node_flags(shape, i) & PIC_NODE_OWNED ? n[0] + row * n[1] + plane * n[2] : -1;
    }
    return d;
}

static void discard(discrete *d)
{
    pic_multifab_free(&d->phi);
    pic_multifab_free(&d->earlier);
    pic_multifab_free(&d->source);
    pic_operator_destroy(&d->op, &d->layout.device);
    pic_layout_destroy(&d->layout);
    free(d->node);
    free(d->values);
    free(d);
}

static void upload(const discrete *d, const pic_multifab *fab)
{
    pic_upload(&d->layout.device, fab->values, d->values, d->layout.shape.nodes * sizeof(double));
}

static double noise_at(int node, uint64_t seed)
{
    seed = seed << 32 | (uint32_t)node;
    return draw_between(&seed, -0.5, 1);
}

/* A source of noise with a mean, plus a multiple of other such noise. */
static void set_source(const discrete *d, double size, double other_size, uint64_t other_seed)
{
    for (int64_t i = 0; i < d->layout.shape.nodes; i++)
        d->values[i] =
            size * noise_at(d->node[i], 0) + other_size * noise_at(d->node[i], other_seed);
    upload(d, &d->source);
}

/* For free(). */
static double *whole(const discrete *d, const pic_multifab *fab)
{
    double *all = calloc(d->nodes, sizeof *all);
    pic_download(&d->layout.device, d->values, fab->values, d->layout.shape.nodes * sizeof *all);
    for (int64_t i = 0; i < d->layout.shape.nodes; i++)
        if (d->node[i] >= 0)
            all[d->node[i]] = d->values[i];
    MPI_Allreduce(MPI_IN_PLACE, all, d->nodes, MPI_DOUBLE, MPI_SUM, d->layout.comm);
    return all;
}

static pic_solver *create(const discrete *d, pic_solver_type type, double tolerance)
{
    pic_solver *solver;
    CHECK((type == PIC_SOLVER_HYPRE ? pic_hypre_create : pic_multigrid_create)(
        &d->layout, &d->op, tolerance, &solver, &err));
    return solver;
}

/* As a step of a run does it. Returns the iterations. */
static int advance(const discrete *d, pic_solver *solver)
{
    const int64_t before = solver->iterations;
    pic_advance_first_guess(solver, &d->phi, &d->earlier);
    CHECK(solver->solve(solver, &d->source, &d->phi, &err));
    return (int)(solver->iterations - before);
}

/* From zero. The solution is for free(). */
static double *solve(const discrete *d, pic_solver_type type, double tolerance, int *iterations)
{
    pic_solver *solver = create(d, type, tolerance);
    CHECK(solver->solve(solver, &d->source, &d->phi, &err));
    if (iterations)
        *iterations = (int)solver->iterations;
    solver->destroy(solver);
    return whole(d, &d->phi);
}

/* The largest difference, over the largest value. It frees both. */
static double compare(const discrete *d, double *found, double *expected)
{
    double worst = 0, largest = DBL_MIN;
    for (int k = 0; k < d->nodes; k++) {
        const double difference = fabs(found[k] - expected[k]);
        worst = isnan(difference) ? INFINITY : fmax(worst, difference);
        largest = fmax(largest, fabs(expected[k]));
    }
    free(found);
    free(expected);
    return worst / largest;
}

static void append_ball(char *text, size_t size, const problem *p, uint64_t *seed)
{
    snprintf(text + strlen(text), size - strlen(text), "%s(0", *text ? " || " : "");
    for (size_t axis = 0; axis < strlen(p->walls) / 2; axis++)
        snprintf(text + strlen(text), size - strlen(text), " + (%c/%g - %.4f)^2", "xyz"[axis],
                 p -> size[axis], draw_between(seed, 0.1, 0.9));
    snprintf(text + strlen(text), size - strlen(text), " < %.4f^2)", draw_between(seed, 0.1, 0.3));
}

static problem draw_problem(uint64_t *seed, int dims, char walls[7])
{
    static const char *const ends[] = {"PP", "PP", "NN", "DD", "DN", "ND"};
    problem p = {walls, .is_cylindrical = dims == 2 && draw_below(seed, 3) == 0};
    for (int axis = 0; axis < dims; axis++) {
        const bool is_radius = p.is_cylindrical && axis == 0;
        memcpy(&walls[2 * axis], is_radius ? "ND" : ends[draw_below(seed, COUNT(ends))], 3);
        p.cells[axis] = 8 + draw_below(seed, dims == 1 ? 900 : dims == 2 ? 40 : 9);
        p.size[axis] = draw_magnitude(seed, 0.01, 0.1);
    }
    if (draw_below(seed, 3))
        append_ball(p.electrode, sizeof p.electrode, &p, seed);
    for (int k = draw_below(seed, 4); k > 0; k--)
        append_ball(p.dielectric, sizeof p.dielectric, &p, seed);
    p.permittivity = draw_magnitude(seed, 1, 1e3);
    p.b = draw_below(seed, 4) ? 0 : draw_magnitude(seed, 1e2, 1e7);
    return p;
}

/* HYPRE stops at round-off, times a condition number of up to 1e9 in 1D. */
TEST(it_agrees_with_hypre_on_random_shapes)
{
    uint64_t seed = 17;
    for (int trial = 0; trial < (IS_SLOW ? 5 : 60); trial++) {
        char walls[7];
        const problem p = draw_problem(&seed, (int[]){3, 2, 3, 1, 3}[trial % 5], walls);
        discrete *d = discretise(&p, MPI_COMM_WORLD, trial % 2 ? 1000 : 9);
        set_source(d, 1, 0, 0);
        int iterations;
        double *found = solve(d, PIC_SOLVER_MULTIGRID, 1e-9, &iterations);
        const double difference = compare(d, found, solve(d, PIC_SOLVER_HYPRE, 1e-13, NULL));
        if (!(difference < 1e-7 && iterations <= 25))
            fail_msg("trial %d differs by %g after %d iterations", trial, difference, iterations);
        discard(d);
    }
}

/* Axes of one or two cells, cells that are far from cubes, and grids of a single level. */
TEST(it_agrees_with_hypre_on_odd_grids)
{
    const problem problems[] = {
        {"PPPPPP", .cells = {7, 9, 11}},
        {"PPDD", .cells = {2, 150}},
        {"NNPP", .cells = {110, 5}, .size = {1000, 1}},
        {"NNPPNN", .cells = {40, 3, 2}},
        {"DD", .cells = {2}},
        {"NNNN", .cells = {30, 30}, .size = {1, 300}},
        {"DDPPND", .cells = {9, 9, 9}, .size = {1, 0.01, 10}},
        {"DDDDDD", .cells = {2, 20, 20}, .size = {0.01}},
        {"PPNN", .cells = {5, 4}},
    };
    for (int k = 0; k < (IS_SLOW ? 4 : COUNT(problems)); k++) {
        discrete *d = discretise(&problems[k], MPI_COMM_WORLD, 1000);
        set_source(d, 1, 0, 0);
        int iterations;
        double *found = solve(d, PIC_SOLVER_MULTIGRID, 1e-9, &iterations);
        assert_near(compare(d, found, solve(d, PIC_SOLVER_HYPRE, 1e-13, NULL)), 0, 1e-7);
        assert_in_range(iterations, 0, 15);
        discard(d);
    }
}

static void skip_if_slow(void)
{
    if (IS_SLOW)
        skip();
}

static const problem PROBE = {"DDDDDD", .cells = {24, 24, 24},
                              .electrode = "(x - 0.5)^2 + (y - 0.5)^2 + (z - 0.5)^2 < 0.1^2",
                              .dielectric = "z < 0.13", .permittivity = 4};
static const char ISLAND[] = "(x - 0.3)^2 + (y - 0.35)^2 + (z - 0.7)^2 < 0.17^2";

/* The error is only estimated, so it may pass the tolerance a little. */
TEST(neither_the_iterations_nor_the_error_grow_with_the_contrast)
{
    skip_if_slow();
    for (int floats = 0; floats < 2; floats++) {
        int in_vacuum = 0;
        for (int power = 0; power <= 6; power += 2) {
            problem p = PROBE;
            p.permittivity = pow(10, power);
            if (floats)
                strcpy(p.dielectric, ISLAND);
            discrete *d = discretise(&p, MPI_COMM_WORLD, 1000);
            set_source(d, 1, 0, 0);
            int iterations;
            double *found = solve(d, PIC_SOLVER_MULTIGRID, 1e-6, &iterations);
            assert_near(compare(d, found, solve(d, PIC_SOLVER_MULTIGRID, 1e-13, NULL)), 0, 3e-6);
            in_vacuum = power ? in_vacuum : iterations;
            assert_in_range(iterations, 1, in_vacuum + 3);
            discard(d);
        }
    }
}

TEST(the_iterations_hardly_grow_with_the_cells)
{
    skip_if_slow();
    int iterations[2];
    for (int k = 0; k < 2; k++) {
        problem p = PROBE;
        p.cells[0] = p.cells[1] = p.cells[2] = k ? 43 : 20; /* ten times as many */
        discrete *d = discretise(&p, MPI_COMM_WORLD, 1000);
        set_source(d, 1, 0, 0);
        free(solve(d, PIC_SOLVER_MULTIGRID, 1e-6, &iterations[k]));
        discard(d);
    }
    assert_in_range(iterations[0], 1, 7);
    assert_in_range(iterations[1], 1, iterations[0] + 1);
}

/* A source of 6 between grounded spheres of radii a and b gives
 * phi = a^2 + a b + b^2 - r^2 - a b (a + b) / r. An eighth of them lies in the grid. */
static double error_between_spheres(int cells)
{
    const double a = 0.31, b = 0.93;
    const problem p = {"NNNNNN", .cells = {cells, cells, cells},
                       .electrode = "x^2 + y^2 + z^2 < 0.31^2 || x^2 + y^2 + z^2 > 0.93^2"};
    discrete *d = discretise(&p, MPI_COMM_WORLD, 1000);
    for (int64_t i = 0; i < d->layout.shape.nodes; i++)
        d->values[i] = 6;
    upload(d, &d->source);
    double *phi = solve(d, PIC_SOLVER_MULTIGRID, 1e-9, NULL), squares = 0;
    for (int k = 0, n = cells + 1; k < d->nodes; k++) {
        const int node[3] = {k % n, k / n % n, k / n / n};
        const double r = hypot(hypot(node[0], node[1]), node[2]) / cells;
        const double exact = a * a + a * b + b * b - r * r - a * b * (a + b) / r;
        squares += pow(phi[k] - (r > a && r < b ? exact : 0), 2) / d->nodes;
    }
    free(phi);
    discard(d);
    return sqrt(squares);
}

TEST(a_charge_between_concentric_spheres_converges_at_second_order)
{
    skip_if_slow();
    const double coarse = error_between_spheres(10), fine = error_between_spheres(40);
    assert_near(log2(coarse / fine) / 2, 2, 0.2);
    assert_true(fine < 1e-3 * 0.3); /* of the peak */
}

/* The first two are large enough for their second levels to be divided among the ranks too. */
TEST(its_bits_ignore_ranks_boxes_and_threads)
{
    const problem problems[] = {
        {"PPNDPP", .cells = {21, 20, 45}, .electrode = "(x - 0.5)^2 + (z - 0.4)^2 < 0.1^2",
         .dielectric = "y < 0.3*x + 0.1", .permittivity = 30},
        {"NNPP", .cells = {100, 190}},
        {"PPPPNN", .cells = {11, 6, 5}, .dielectric = "z < 0.4", .permittivity = 3},
    };
    const int threads = omp_get_max_threads();
    for (int k = IS_SLOW ? 2 : 0; k < COUNT(problems); k++) {
        double *phi[2];
        for (int way = 0; way < 2; way++) {
            omp_set_num_threads(way ? 3 : 1);
            discrete *d = discretise(&problems[k], way ? MPI_COMM_WORLD : MPI_COMM_SELF,
                                     way ? 7 + 10 * k : 1000);
            pic_solver *solver = create(d, PIC_SOLVER_MULTIGRID, 1e-3);
            for (int step = 0; step < 3; step++) {
                set_source(d, 1, 0.1 * step, 1);
                advance(d, solver);
            }
            solver->destroy(solver);
            phi[way] = whole(d, &d->phi);
            if (way)
                assert_true(compare(d, phi[0], phi[1]) == 0);
            discard(d);
        }
    }
    omp_set_num_threads(threads);
}

static const problem SMALL[] = {
    {"DNPP", .cells = {30, 21}, .electrode = "(x - 0.5)^2 + (y - 0.5)^2 < 0.2^2"},
    {"PPNN", .cells = {24, 17}, .dielectric = "y < 0.3", .permittivity = 5},
};

TEST(a_steady_trend_is_followed_and_a_jump_is_not)
{
    for (int k = 0; k < (IS_SLOW ? 2 : 4); k++) {
        discrete *d = discretise(&SMALL[k / 2], MPI_COMM_WORLD, 1000);
        pic_solver *solver = create(d, k % 2 ? PIC_SOLVER_HYPRE : PIC_SOLVER_MULTIGRID, 1e-8);
        int iterations = 0;
        for (int step = 0; step < 3; step++) {
            set_source(d, 1, 0.1 * step, 1);
            iterations = advance(d, solver);
        }
        assert_in_range(iterations, 0, 2);
        /* Extrapolating a jump would double the error; the right multiple of it is 0. */
        set_source(d, 1, 0.2, 2);
        advance(d, solver);
        assert_in_range(advance(d, solver), 0, 1);
        solver->destroy(solver);
        discard(d);
    }
}

TEST(it_takes_any_scale_and_a_tolerance_below_round_off)
{
    for (int k = 0; k < COUNT(SMALL); k++) {
        discrete *d = discretise(&SMALL[k], MPI_COMM_WORLD, 1000);
        pic_solver *solver = create(d, PIC_SOLVER_MULTIGRID, 1e-30);
        const double sizes[] = {1e-200, 1, 1e200, 1e-9, 0};
        for (int j = 0; j < COUNT(sizes); j += IS_SLOW ? 2 : 1) {
            set_source(d, sizes[j], 0, 0);
            assert_in_range(advance(d, solver), 0, 25);
            double *found = whole(d, &d->phi);
            assert_near(compare(d, found, solve(d, PIC_SOLVER_HYPRE, 1e-14, NULL)), 0, 1e-11);
        }
        solver->destroy(solver);
        discard(d);
    }
}

TEST(a_uniform_source_without_conductors_gives_no_potential)
{
    discrete *d = discretise(&SMALL[1], MPI_COMM_WORLD, 1000);
    for (int64_t i = 0; i < d->layout.shape.nodes; i++)
        d->values[i] = 0.3;
    upload(d, &d->source);
    double *phi = solve(d, PIC_SOLVER_MULTIGRID, 1e-9, NULL);
    for (int k = 0; k < d->nodes; k++)
        assert_near(phi[k], 0, 1e-15);
    free(phi);
    discard(d);
}

TEST(it_reports_failures_and_recovers)
{
    discrete *d = discretise(&SMALL[0], MPI_COMM_WORLD, 1000);
    pic_solver *solver = create(d, PIC_SOLVER_MULTIGRID, 1e-9);
    for (int k = 0; k < 2; k++) {
        pic_error err = {0};
        set_source(d, k ? 1 : NAN, 0, 0);
        solver->most_iterations = 2;
        assert_int_equal(solver->solve(solver, &d->source, &d->phi, &err), PIC_ERR_NUMERICS);
        assert_non_null(strstr(err.message, k ? "did not converge: after 2 iterations" : "NaN"));
    }
    solver->most_iterations = 20;
    advance(d, solver);
    solver->destroy(solver);
    double *found = whole(d, &d->phi);
    assert_near(compare(d, found, solve(d, PIC_SOLVER_HYPRE, 1e-13, NULL)), 0, 3e-9);
    discard(d);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const pic_device device = pic_device_open(0);
    pic_hypre_start(&device);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_hypre_on_random_shapes),
        cmocka_unit_test(it_agrees_with_hypre_on_odd_grids),
        cmocka_unit_test(neither_the_iterations_nor_the_error_grow_with_the_contrast),
        cmocka_unit_test(the_iterations_hardly_grow_with_the_cells),
        cmocka_unit_test(a_charge_between_concentric_spheres_converges_at_second_order),
        cmocka_unit_test(its_bits_ignore_ranks_boxes_and_threads),
        cmocka_unit_test(a_steady_trend_is_followed_and_a_jump_is_not),
        cmocka_unit_test(it_takes_any_scale_and_a_tolerance_below_round_off),
        cmocka_unit_test(a_uniform_source_without_conductors_gives_no_potential),
        cmocka_unit_test(it_reports_failures_and_recovers),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pic_hypre_stop();
    MPI_Finalize();
    return failures;
}
