/* Domains, views, exchanges, column operations, the solver and the devices, by the public API. */
#include <omp.h>

#include "api_support.h"
#include "solvers/solver.h"

static const double EPS0 = 8.8541878128e-12;

/* Sets what this rank owns from the whole grid's values. */
static void upload(const pic_domain *domain, pic_field *field, const pic_domain_options *o,
                   pic_centring centring, const double *values)
{
    pic_domain_info info;
    OK(pic_domain_describe(domain, &info, &err));
    const int nx = o->cells[0] + !centring, ny = o->dims > 1 ? o->cells[1] + !centring : 1;
    double *from = to_device(values, value_count(o, centring) * sizeof *values);
    for (int box = 0; box < info.boxes; box++) {
        pic_view view;
        OK(pic_field_view(field, box, &view, &err));
#pragma omp target device(info.device) firstprivate(view) is_device_ptr(from)
        for (int k = view.own_first[2]; k < view.own_end[2]; k++)
            for (int j = view.own_first[1]; j < view.own_end[1]; j++)
                for (int i = view.own_first[0]; i < view.own_end[0]; i++)
                    *pic_view_at(&view, i, j, k, 0) = from[i + nx * (j + ny * k)];
    }
    take_back(NULL, from, 0);
    OK(pic_field_fill_ghosts(field, &err));
}

/* Each owned value adds 1 to its neighbours along x. Returns the adds that had no place. */
static int add_to_neighbours(const pic_domain *domain, pic_field *field)
{
    pic_domain_info info;
    int missed = 0;
    OK(pic_domain_describe(domain, &info, &err));
    for (int box = 0; box < info.boxes; box++) {
        pic_view view;
        OK(pic_field_view(field, box, &view, &err));
#pragma omp target teams distribute parallel for device(info.device) firstprivate(view)            \
    reduction(+ : missed)
        for (int i = view.own_first[0]; i < view.own_end[0]; i++)
            for (int k = view.own_first[2]; k < view.own_end[2]; k++)
                for (int j = view.own_first[1]; j < view.own_end[1]; j++)
                    for (int way = -1; way < 2; way += 2)
                        missed += !pic_view_add(&view, i + way, j, k, 1, 1);
    }
    MPI_Allreduce(MPI_IN_PLACE, &missed, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return missed;
}

TEST(adds_through_a_view_count_once)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 18; trial++) {
        const pic_domain_options o = draw_domain(&seed, 1 + trial % 3, 6);
        const pic_centring centring = trial / 3 % 2;
        const int64_t count = value_count(&o, centring), row = o.cells[0] + !centring;
        pic_domain *domain;
        pic_field *field;
        OK(pic_domain_create(MPI_COMM_WORLD, &o, &domain, &err));
        OK(pic_field_create(domain, centring, 2, &field, &err));
        OK(pic_field_set(field, 10, &err));
        FAILS(pic_field_sum_ghosts(field, &err), PIC_ERR_INPUT, "would count twice");
        assert_true(add_to_neighbours(domain, field) >= 2 * o.cells[0]);
        OK(pic_field_clear_ghosts(field, &err));
        assert_int_equal(add_to_neighbours(domain, field) > 0, o.wall[0] != PIC_PERIODIC);
        double *early = calloc(count, sizeof *early);
        FAILS(pic_field_download(field, 1, early, count, &err), PIC_ERR_INPUT, "not filled");
        FAILS(pic_field_fill_ghosts(field, &err), PIC_ERR_INPUT, "would lose the adds");
        FAILS(pic_field_clear_ghosts(field, &err), PIC_ERR_INPUT, "would lose the adds");
        OK(pic_field_sum_ghosts(field, &err));
        double *values = whole(field, 1, count);
        for (int64_t k = 0; k < count; k++) {
            const bool at_wall = o.wall[0] != PIC_PERIODIC && k % row % (row - 1) == 0;
            assert_true(values[k] == 10 + (2 - at_wall) * (o.is_replicated ? rank_count() : 1));
        }
        free(values);
        free(early);
        pic_field_destroy(&field);
        pic_domain_destroy(&domain);
    }
}

TEST(columns_of_cells_match_a_serial_loop)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < 30; trial++) {
        const pic_domain_options o = draw_domain(&seed, 1 + trial % 3, 6);
        const pic_sweep sweep = {.axis = draw_below(&seed, o.dims),
                                 .operation = trial % 5,
                                 .is_reversed = draw_below(&seed, 2)};
        const int64_t count = value_count(&o, PIC_ON_CELLS), n = o.cells[sweep.axis];
        double *values = calloc(count, sizeof *values), *plane = calloc(count, sizeof *plane);
        for (int64_t k = 0; k < count; k++)
            values[k] = draw_between(&seed, -1, 1);
        pic_domain *domain;
        pic_field *field;
        double *on_device = to_device(plane, count * sizeof *plane);
        OK(pic_domain_create(MPI_COMM_WORLD, &o, &domain, &err));
        OK(pic_field_create(domain, PIC_ON_CELLS, 1, &field, &err));
        upload(domain, field, &o, PIC_ON_CELLS, values);
        OK(pic_field_reduce(field, 0, &sweep, on_device, count / n, &err));
        OK(pic_field_accumulate(field, 0, field, 0, &sweep, &err));
        take_back(plane, on_device, count * sizeof *plane);
        double *found = whole(field, 0, count);

        const int64_t stride = (int[]){1, o.cells[0], o.cells[0] * o.cells[1]}[sweep.axis];
        for (int64_t column = 0; column < count / n; column++) {
            double sum = 0, least = INFINITY, most = -INFINITY, expected = 0;
            for (int64_t k = 0; k < n; k++) {
                const int64_t at = column % stride + column / stride * stride * n +
                                   (sweep.is_reversed ? n - 1 - k : k) * stride;
                sum += values[at];
                least = fmin(least, values[at]);
                most = fmax(most, values[at]);
                expected = (double[]){sum, sum * o.size[sweep.axis] / (double)n,
                                      sum / (double)(k + 1), least, most}[sweep.operation];
                assert_near(found[at], expected, 1e-14);
            }
            assert_near(plane[column], expected, 1e-14);
        }
        free(found);
        free(values);
        free(plane);
        pic_field_destroy(&field);
        pic_domain_destroy(&domain);
    }
}

/* A uniform charge between an electrode and a given field: second differences are exact for it. */
TEST(the_solver_finds_a_parabola)
{
    for (int trial = 0; trial < 6; trial++) {
        const int dims = 1 + trial % 3;
        const pic_domain_options o = {.dims = dims,
                                      .cells = {8, 4, 5},
                                      .size = {2, 1, 1},
                                      .wall = {PIC_DIRICHLET, PIC_NEUMANN},
                                      .max_box = 3,
                                      .is_replicated = trial == 4};
        pic_domain *domain;
        pic_field *rho, *phi, *e;
        pic_poisson *poisson;
        OK(pic_domain_create(MPI_COMM_WORLD, &o, &domain, &err));
        OK(pic_field_create(domain, PIC_ON_NODES, 1, &rho, &err));
        OK(pic_field_create(domain, PIC_ON_NODES, 1, &phi, &err));
        OK(pic_field_create(domain, PIC_ON_NODES, dims, &e, &err));
        OK(pic_poisson_create(domain,
                              trial < 3   ? PIC_SOLVER_DIRECT
                              : trial % 2 ? PIC_SOLVER_HYPRE
                                          : PIC_SOLVER_MULTIGRID,
                              1e-12, &poisson, &err));
        OK(pic_field_set(rho, 3 * EPS0, &err));
        OK(pic_poisson_solve(poisson, rho, (double[6]){7, 5}, phi, e, &err));
        const int64_t count = value_count(&o, PIC_ON_NODES);
        double *potential = whole(phi, 0, count), *field = whole(e, 0, count);
        for (int64_t k = 0; k < count; k++) {
            const double x = 0.25 * (double)(k % 9);
            assert_near(field[k], 3 * x - 1, 1e-9);
            assert_near(potential[k], 7 + x - 1.5 * x * x, 1e-9);
        }
        OK(pic_field_set(rho, trial % 2 ? NAN : 1e300, &err));
        FAILS(pic_poisson_solve(poisson, rho, NULL, phi, e, &err), PIC_ERR_NUMERICS, "");
        if (dims > 1)
            FAILS(pic_poisson_solve(poisson, e, NULL, phi, NULL, &err), PIC_ERR_INPUT,
                  "1 component");
        free(potential);
        free(field);
        pic_poisson_destroy(&poisson);
        pic_field_destroy(&rho);
        pic_field_destroy(&phi);
        pic_field_destroy(&e);
        pic_domain_destroy(&domain);
    }
}

TEST(bad_domains_are_refused)
{
    pic_domain *domain;
#define CREATE(...)                                                                                \
    pic_domain_create(MPI_COMM_WORLD, &(pic_domain_options){__VA_ARGS__}, &domain, &err)
    FAILS(CREATE(.dims = 4), PIC_ERR_INPUT, "dims is 4");
    FAILS(CREATE(.dims = 2, .cells = {4}, .size = {1, 1}), PIC_ERR_INPUT, "cells[1] is 0");
    FAILS(CREATE(.dims = 1, .cells = {4}, .size = {NAN}), PIC_ERR_INPUT, "size[0]");
    FAILS(CREATE(.dims = 1, .cells = {4}, .size = {1}, .wall = {PIC_NEUMANN}), PIC_ERR_INPUT,
          "only one of wall[0] and wall[1]");
    FAILS(CREATE(.dims = 3, .cells = {40000, 40000, 40000}, .size = {1, 1, 1}), PIC_ERR_MEMORY,
          "GB");
    if (rank_count() > 1)
        FAILS(CREATE(.dims = 1, .cells = {4 + own_rank()}, .size = {1}), PIC_ERR_INPUT,
              "different");
    assert_null(domain);
    assert_int_equal(pic_domain_create(MPI_COMM_NULL, &(pic_domain_options){0}, &domain, NULL),
                     PIC_ERR_INPUT);
}

TEST(each_device_passes_its_trials)
{
    const int devices[2] = {pic_device_open(0).id, omp_get_initial_device()};
    pic_device_info info;
    for (int k = 0; k < 2; k++) {
        OK(pic_device_query(devices[k], &info, &err));
        assert_int_equal(info.is_host, k || !pic_device_count());
        assert_true(info.memory > 1 << 28);
        for (int type = PIC_INT32; type <= PIC_DOUBLE; type++)
            for (int operation = PIC_ATOMIC_ADD; operation <= PIC_ATOMIC_TEAM_ADD; operation++)
                OK(pic_device_try_atomic(devices[k], type, operation, &err));
    }
    FAILS(pic_device_query(99, &info, &err), PIC_ERR_DEVICE, "no device 99");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(adds_through_a_view_count_once),
        cmocka_unit_test(columns_of_cells_match_a_serial_loop),
        cmocka_unit_test(the_solver_finds_a_parabola),
        cmocka_unit_test(bad_domains_are_refused),
        cmocka_unit_test(each_device_passes_its_trials),
    };
    MPI_Init(&argc, &argv);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pic_hypre_stop();
    MPI_Finalize();
    return failures;
}
