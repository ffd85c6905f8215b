/* Both Poisson solvers against a plain Laplacian, and against each other. Every rank keeps whole
 * grids and makes the same assertions, so that all ranks fail together. */
#include <float.h>
#include <math.h>
#include <omp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "solvers/solver.h"

static const double tolerance = 1e-10;

/** Whole-grid arrays have cells + 1 nodes on each used axis, and are 0 except on unknowns. */
typedef struct {
    pic_grid grid;
    pic_layout layout;
    pic_operator op;
    pic_multifab fab;
    int nodes, stride[3];
    pic_solver *direct, *hypre;
    double *source, *phi, *other;
} problem;

static double uniform(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(*seed >> 11) * 0x1p-53;
}

/** `walls` has two letters for each axis: P, D or N. */
static pic_grid make_grid(const char *walls, int nx, int ny, int nz, double x_aspect)
{
    pic_grid grid = {.dims = (int)strlen(walls) / 2, .cells = {nx, ny, nz}, .spacing = {1, 1, 1}};
    for (int wall = 0; walls[wall]; wall++) {
        grid.wall[wall] = (pic_wall_kind)strcspn("PDN", (char[]){walls[wall], 0});
        grid.spacing[wall / 2] = wall < 2 ? 1e-3 * x_aspect : 1e-3;
    }
    return grid;
}

/** A `hypre_tolerance` of 0 leaves HYPRE out. */
static problem *open_problem(pic_grid grid, int max_box, double hypre_tolerance, MPI_Comm comm)
{
    problem *p = malloc(sizeof *p);
    *p = (problem){.grid = grid, .nodes = 1};
    for (int axis = 0; axis < 3; axis++) {
        p->stride[axis] = p->nodes;
        p->nodes *= grid.cells[axis] + (axis < grid.dims);
    }
    p->source = calloc(3 * (size_t)p->nodes, sizeof(double));
    p->phi = p->source + p->nodes;
    p->other = p->phi + p->nodes;
    int ranks;
    MPI_Comm_size(comm, &ranks);
    const pic_boxes boxes = pic_boxes_divide(&grid, (int[]){max_box, max_box, max_box}, ranks);
    pic_error err = {0};
    if (pic_layout_create(&p->layout, comm, pic_device_open(0), &boxes, &err) ||
        pic_operator_create(&p->op, &p->layout, NULL, pic_dirichlet_walls(&grid), 0, &err) ||
        pic_direct_create(&p->layout, &p->op, &p->direct, &err) ||
        (hypre_tolerance > 0 &&
         pic_hypre_create(&p->layout, &p->op, hypre_tolerance, &p->hypre, &err)))
        fail_msg("%s", err.message);
    p->fab = pic_multifab_planar(&p->layout, 1, &err);
    return p;
}

static void close_problem(problem *p)
{
    p->direct->destroy(p->direct);
    if (p->hypre)
        p->hypre->destroy(p->hypre);
    pic_multifab_free(&p->fab);
    pic_operator_destroy(&p->op, &p->layout.device);
    pic_layout_destroy(&p->layout);
    free(p->source);
    free(p);
}

/** A node's share of a cell, or 0 if it is not an unknown. */
static double share_of(const problem *p, int at)
{
    double share = 1;
    for (int axis = 0; axis < p->grid.dims; axis++) {
        const int cells = p->grid.cells[axis], i = at / p->stride[axis] % (cells + 1);
        const pic_wall_kind wall = p->grid.wall[2 * axis + (i > 0)];
        if (i == 0 || i == cells)
            share *= wall == PIC_NEUMANN ? 0.5 : wall == PIC_PERIODIC && i == 0;
    }
    return share;
}

static double mean_of(const problem *p, const double *values)
{
    double sum = 0, volume = 0;
    for (int at = 0; at < p->nodes; at++) {
        sum += share_of(p, at) * values[at];
        volume += share_of(p, at);
    }
    return sum / volume;
}

static double minus_laplacian(const problem *p, const double *phi, int at)
{
    double sum = 0;
    for (int axis = 0; axis < p->grid.dims; axis++) {
        const int cells = p->grid.cells[axis], i = at / p->stride[axis] % (cells + 1);
        const bool periodic = pic_is_periodic(&p->grid, axis);
        const int below = periodic ? (i + cells - 1) % cells : abs(i - 1);
        const int above = periodic ? (i + 1) % cells : cells - abs(cells - i - 1);
        const double *line = phi + at - i * p->stride[axis], h = p->grid.spacing[axis];
        sum +=
            (2 * phi[at] - line[below * p->stride[axis]] - line[above * p->stride[axis]]) / h / h;
    }
    return sum;
}

/** Noise with a net charge. */
static void fill_source(problem *p, uint64_t seed, double size)
{
    for (int at = 0; at < p->nodes; at++)
        p->source[at] = share_of(p, at) > 0 ? size * (uniform(&seed) - 0.3) : 0;
}

/** Where a node of the layout is in a whole-grid array, or -1 unless it is an unknown. */
static int place_of(const problem *p, int64_t index)
{
    int node[3];
    pic_node_at(&p->layout.shape, index, node);
    if (!pic_wrap_node(&p->grid, node))
        return -1;
    const int at = node[0] + node[1] * p->stride[1] + node[2] * p->stride[2];
    return share_of(p, at) > 0 ? at : -1;
}

/** Only owned unknowns may be read, so the rest get NaN. */
static void upload(const problem *p, const double *values)
{
    const pic_shape *shape = &p->layout.shape;
    double *stored = calloc(shape->nodes + 1, sizeof *stored);
    for (int64_t index = 0; index < shape->nodes; index++) {
        const int at = place_of(p, index);
        stored[index] = at >= 0 && pic_node_flags(shape, index) & PIC_NODE_OWNED ? values[at] : NAN;
    }
    pic_upload(&p->layout.device, p->fab.values, stored, shape->nodes * sizeof *stored);
    free(stored);
}

static void download(const problem *p, double *values, bool with_ghosts)
{
    const pic_shape *shape = &p->layout.shape;
    double *stored = calloc(shape->nodes + 1, sizeof *stored);
    pic_download(&p->layout.device, stored, p->fab.values, shape->nodes * sizeof *stored);
    memset(values, 0, p->nodes * sizeof *values);
    for (int64_t index = 0; index < shape->nodes; index++)
        if (place_of(p, index) >= 0 && pic_node_flags(shape, index) & PIC_NODE_OWNED)
            values[place_of(p, index)] = stored[index];
    MPI_Allreduce(MPI_IN_PLACE, values, p->nodes, MPI_UINT64_T, MPI_BOR, p->layout.comm);

    int wrong = 0;
    for (int64_t index = 0; index < shape->nodes; index++) {
        const int at = place_of(p, index);
        if (with_ghosts || pic_node_flags(shape, index) & PIC_NODE_OWNED)
            wrong += stored[index] != (at < 0 ? 0 : values[at]);
    }
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, p->layout.comm);
    free(stored);
    assert_int_equal(wrong, 0);
}

static void solve(const problem *p, pic_solver *solver, double *phi)
{
    pic_error err = {0};
    upload(p, p->source);
    if (solver->solve(solver, &p->fab, &p->fab, &err))
        fail_msg("%s", err.message);
    download(p, phi, solver->entry != NULL);
}

/** Allows the relative residual `allowed`, and the round-off of a few operations on phi. */
static void check_solution(const problem *p, const double *phi, double allowed)
{
    const double background = pic_is_singular(&p->grid) ? mean_of(p, p->source) : 0;
    double residual = 0, source = 0, size = 0, diagonal = 0;
    for (int axis = 0; axis < p->grid.dims; axis++)
        diagonal += 2 / (p->grid.spacing[axis] * p->grid.spacing[axis]);
    for (int at = 0; at < p->nodes; at++) {
        const double share = share_of(p, at), wanted = p->source[at] - background;
        residual = hypot(residual, share * (minus_laplacian(p, phi, at) - wanted));
        source = hypot(source, share * wanted);
        size = hypot(size, phi[at]);
    }
    if (!(residual <= allowed * source + 16 * DBL_EPSILON * diagonal * size))
        fail_msg("residual %g on %d x %d x %d cells", residual / source, p->grid.cells[0],
                 p->grid.cells[1], p->grid.cells[2]);
    if (pic_is_singular(&p->grid))
        assert_true(fabs(mean_of(p, phi)) <= 1e-13 * size);
}

static void check_both_solvers(problem *p)
{
    solve(p, p->direct, p->phi);
    check_solution(p, p->phi, 1e-13);
    solve(p, p->hypre, p->other);
    check_solution(p, p->other, tolerance);
    double difference = 0, size = 0;
    for (int at = 0; at < p->nodes; at++) {
        difference = hypot(difference, p->phi[at] - p->other[at]);
        size = hypot(size, p->phi[at]);
    }
    /* Multigrid leaves an error of about the residual's relative size. */
    assert_true(difference <= 1e3 * tolerance * size);
}

static void check_grid(pic_grid grid, int max_box)
{
    problem *p = open_problem(grid, max_box, tolerance, MPI_COMM_WORLD);
    fill_source(p, p->nodes, 1e6);
    check_both_solvers(p);
    int unknowns = 0;
    for (int at = 0; at < p->nodes; at++)
        unknowns += share_of(p, at) > 0;
    assert_in_range(p->hypre->iterations, unknowns > 1, 80); /* one unknown is just an offset */
    close_problem(p);
}

static void random_grids_are_solved(void **state __attribute__((unused)))
{
    static const char *const pairs[] = {"PP", "DD", "DN", "ND", "NN", "PP"};
    static const int most_cells[] = {200, 60, 16};
    uint64_t seed = 1;
    for (int trial = 0; trial < 60; trial++) {
        const int dims = 1 + trial % 3;
        char walls[PIC_WALLS + 1] = "";
        int cells[3] = {1, 1, 1};
        for (int axis = 0; axis < dims; axis++) {
            memcpy(walls + 2 * axis, pairs[(int)(6 * uniform(&seed))], 2);
            cells[axis] = (int)(2 * pow(most_cells[dims - 1] / 2.0, uniform(&seed)));
        }
        pic_grid grid = make_grid(walls, cells[0], cells[1], cells[2], 1);
        for (int axis = 0; axis < dims; axis++)
            grid.spacing[axis] *= pow(5, uniform(&seed));
        check_grid(grid, (int)pow(40, uniform(&seed)));
    }
}

static void awkward_grids_are_solved(void **state __attribute__((unused)))
{
    check_grid(make_grid("PP", 255, 1, 1, 1), 64);
    check_grid(make_grid("DD", 2, 1, 1, 1), 64);
    check_grid(make_grid("PPDD", 250, 40, 1, 1), 64);
    check_grid(make_grid("PPDN", 255, 16, 1, 1), 64);
    check_grid(make_grid("PPPP", 2, 255, 1, 1), 64);
    check_grid(make_grid("PPPPDD", 2, 3, 100, 1), 64);
    check_grid(make_grid("DDDDDD", 2, 2, 2, 1), 1);
    check_grid(make_grid("PPNN", 101, 103, 1, 1), 32);
    check_grid(make_grid("PPDD", 32, 32, 1, 20), 16);
    check_grid(make_grid("PPND", 32, 32, 1, 0.05), 16);
    check_grid(make_grid("NNPPNN", 13, 16, 17, 20), 8);
    /* Long enough for an FFT, with every pair of walls. */
    check_grid(make_grid("PPPP", 64, 64, 1, 1), 64);
    check_grid(make_grid("DDPP", 60, 64, 1, 1), 64);
    check_grid(make_grid("NNNN", 63, 64, 1, 1), 64);
    check_grid(make_grid("DDDN", 64, 56, 1, 1), 64);
    check_grid(make_grid("NDNN", 55, 64, 1, 1), 64);
    check_grid(make_grid("PPDDNN", 16, 27, 28, 1), 64);
}

static void zero_tiny_and_uniform_sources_follow_a_large_one(void **state __attribute__((unused)))
{
    const pic_grid grids[] = {make_grid("DD", 64, 1, 1, 1), make_grid("PPNN", 16, 12, 1, 1),
                              make_grid("PPDD", 63, 5, 1, 1)};
    static const double sizes[] = {1e9, 0, 1e9, 1e9, 1e-7, 1e200, 1e-200, 1};
    for (int g = 0; g < 3; g++) {
        problem *p = open_problem(grids[g], 16, tolerance, MPI_COMM_WORLD);
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
            fill_source(p, 7, sizes[i]);
            check_both_solvers(p);
        }
        for (int at = 0; at < p->nodes; at++) /* all background, where there is no Dirichlet wall */
            p->source[at] = share_of(p, at) > 0 ? 0.1 : 0;
        solve(p, p->hypre, p->phi);
        assert_int_equal(p->phi[p->nodes / 2] == 0, g == 1);
        close_problem(p);
    }
}

static void an_unreachable_tolerance_stops_at_round_off(void **state __attribute__((unused)))
{
    const pic_grid grids[] = {make_grid("DN", 3000, 1, 1, 1), make_grid("PPNN", 32, 30, 1, 1),
                              make_grid("PPPP", 63, 9, 1, 1)};
    for (int g = 0; g < 3; g++) {
        problem *p = open_problem(grids[g], 1000, 1e-30, MPI_COMM_WORLD);
        fill_source(p, 3, 1);
        for (int repeat = 0; repeat < 2; repeat++) {
            solve(p, p->hypre, p->phi);
            check_solution(p, p->phi, 0);
        }
        close_problem(p);
    }
}

static void resuming_repeats_every_bit(void **state __attribute__((unused)))
{
    const pic_grid grids[] = {make_grid("DDND", 20, 12, 1, 1), make_grid("PPNNPP", 8, 6, 4, 1),
                              make_grid("PPPP", 63, 6, 1, 1)};
    for (int g = 0; g < 3; g++) {
        problem *p = open_problem(grids[g], 8, tolerance, MPI_COMM_WORLD);
        problem *resumed = open_problem(grids[g], 8, tolerance, MPI_COMM_WORLD);
        fill_source(p, 5, 1);
        solve(p, p->hypre, p->phi);
        const int64_t cold = p->hypre->iterations;
        pic_multifab zero = pic_multifab_planar(&resumed->layout, 1, &(pic_error){0});
        upload(resumed, p->phi);
        resumed->hypre->start_from(resumed->hypre, &resumed->fab, &zero);
        pic_multifab_free(&zero);
        for (int step = 1; step <= 3; step++) {
            fill_source(p, 5, 1 + 1e-5 * step);
            solve(p, p->hypre, p->phi);
            solve(p, resumed->hypre, p->other);
            assert_memory_equal(p->phi, p->other, p->nodes * sizeof(double));
        }
        assert_true(resumed->hypre->iterations < 3 * cold);
        close_problem(resumed);
        close_problem(p);
    }
}

static void direct_bits_ignore_ranks_boxes_and_threads(void **state __attribute__((unused)))
{
    const pic_grid grids[] = {make_grid("PP", 50, 1, 1, 1), make_grid("PPPP", 70, 75, 1, 1),
                              make_grid("DNPPDD", 15, 18, 21, 1)};
    const int threads = omp_get_max_threads();
    for (int g = 0; g < 3; g++) {
        problem *p[2];
        for (int k = 0; k < 2; k++) {
            omp_set_num_threads(k ? 3 : 1);
            p[k] = open_problem(grids[g], k ? 7 : 100, 0, k ? MPI_COMM_WORLD : MPI_COMM_SELF);
            fill_source(p[k], 9, 1);
            solve(p[k], p[k]->direct, p[k]->phi);
        }
        omp_set_num_threads(threads);
        assert_memory_equal(p[0]->phi, p[1]->phi, p[0]->nodes * sizeof(double));
        assert_int_equal(p[0]->direct->plan != NULL, !p[0]->layout.device.is_host);
        close_problem(p[0]);
        close_problem(p[1]);
    }
}

static void hypre_reports_nan_and_recovers(void **state __attribute__((unused)))
{
    problem *p = open_problem(make_grid("PPDD", 8, 8, 1, 1), 4, tolerance, MPI_COMM_WORLD);
    fill_source(p, 1, 1);
    p->source[p->stride[1] + 1] = NAN;
    upload(p, p->source);
    pic_error err = {0};
    assert_int_equal(p->hypre->solve(p->hypre, &p->fab, &p->fab, &err), PIC_ERR_NUMERICS);
    assert_non_null(strstr(err.message, "NaN"));
    fill_source(p, 1, 1);
    check_both_solvers(p);
    close_problem(p);
}

static void only_the_direct_solver_takes_needle_shaped_cells(void **state __attribute__((unused)))
{
    problem *p = open_problem(make_grid("DDNN", 8, 9, 1, 1e9), 4, 0, MPI_COMM_WORLD);
    pic_error err = {0};
    assert_int_equal(pic_hypre_create(&p->layout, &p->op, tolerance, &p->hypre, &err),
                     PIC_ERR_INPUT);
    for (int at = 0; at < p->nodes; at++)
        p->source[at] = share_of(p, at) > 0;
    solve(p, p->direct, p->phi);
    const double length = 8 * p->grid.spacing[0];
    assert_true(fabs(p->phi[4] / (length * length / 8) - 1) < 1e-13); /* the parabola's peak */
    close_problem(p);
}

static void auto_is_direct_on_grids_that_are_not_large(void **state __attribute__((unused)))
{
    const pic_grid grids[] = {
        make_grid("DD", 100000000, 1, 1, 1), make_grid("DDDD", 2048, 2048, 1, 1),
        make_grid("DDDDDD", 128, 128, 128, 1), make_grid("DDDD", 2100, 2100, 1, 1),
        make_grid("PPPPPP", 256, 256, 256, 1)};
    for (int g = 0; g < 5; g++)
        assert_int_equal(pic_choose_solver(PIC_SOLVER_AUTO, &grids[g], NULL),
                         g < 3 ? PIC_SOLVER_DIRECT : PIC_SOLVER_MULTIGRID);
    pic_grid small = make_grid("NDDD", 8, 8, 1, 1);
    assert_int_equal(pic_choose_solver(PIC_SOLVER_HYPRE, &small, NULL), PIC_SOLVER_HYPRE);
    assert_int_equal(pic_choose_solver(PIC_SOLVER_AUTO, &small, &(pic_geometry){.count = 1}),
                     PIC_SOLVER_DIRECT);
    small.is_cylindrical = true;
    assert_int_equal(pic_choose_solver(PIC_SOLVER_AUTO, &small, NULL), PIC_SOLVER_DIRECT);
    assert_int_not_equal(pic_choose_solver(PIC_SOLVER_AUTO, &grids[1], &(pic_geometry){.count = 1}),
                         PIC_SOLVER_DIRECT);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const pic_device device = pic_device_open(0);
    pic_hypre_start(&device);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_grids_are_solved),
        cmocka_unit_test(awkward_grids_are_solved),
        cmocka_unit_test(zero_tiny_and_uniform_sources_follow_a_large_one),
        cmocka_unit_test(an_unreachable_tolerance_stops_at_round_off),
        cmocka_unit_test(resuming_repeats_every_bit),
        cmocka_unit_test(direct_bits_ignore_ranks_boxes_and_threads),
        cmocka_unit_test(hypre_reports_nan_and_recovers),
        cmocka_unit_test(only_the_direct_solver_takes_needle_shaped_cells),
        cmocka_unit_test(auto_is_direct_on_grids_that_are_not_large),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pic_hypre_stop();
    MPI_Finalize();
    return failures;
}
