/* Deposits and gathers of a caller's particles. */
#include "api_support.h"

enum { MOST = 20000 };

typedef struct {
    double amount, x[3], gathered;
} particle;

static particle host[MOST];

static pic_points points_of(const particle *all, int64_t count)
{
    return (pic_points){count, {&all->x[0], &all->x[1], &all->x[2]}, sizeof *all, false};
}

/* Some are on the walls, and some several periods away. */
static void draw_particles(uint64_t *seed, const pic_domain_options *o, int count)
{
    for (int i = 0; i < count; i++) {
        host[i].amount = draw_between(seed, -1, 3);
        for (int axis = 0; axis < o->dims; axis++) {
            const double wall_distance = o->wall[2 * axis] == PIC_PERIODIC ? 3 : 0;
            const double share = draw_below(seed, 50)
                                     ? draw_between(seed, -wall_distance, 1 + wall_distance)
                                     : draw_below(seed, 2);
            host[i].x[axis] = o->origin[axis] + share * o->size[axis];
        }
    }
}

/* The hat function of the value at `place`, and its volume. */
static double hat(const pic_domain_options *o, pic_centring centring, int64_t place,
                  const double x[3], double *volume)
{
    double weight = 1;
    *volume = 1;
    for (int axis = 0; axis < o->dims; axis++) {
        const int n = o->cells[axis], count = n + (centring == PIC_ON_NODES),
                  k = (int)(place % count);
        const bool wraps = o->wall[2 * axis] == PIC_PERIODIC;
        double u = (x[axis] - o->origin[axis]) / o->size[axis] * n - 0.5 * centring;
        u = wraps ? remainder(u - k, n) : fmin(fmax(u, 0), count - 1) - k;
        weight *= fmax(0, 1 - fabs(u));
        *volume *= o->size[axis] / n / (!wraps && count > n && k % n == 0 ? 2 : 1);
        place /= count;
    }
    return weight;
}

/* Every rank is given all particles, and passes over those of the others. */
static double *deposited(MPI_Comm comm, pic_domain_options o, pic_centring centring, int count,
                         pic_scatter_method method)
{
    const bool deals = o.is_replicated && comm == MPI_COMM_WORLD;
    const int first = deals ? count * own_rank() / rank_count() : 0;
    const int end = deals ? count * (own_rank() + 1) / rank_count() : count;
    pic_domain *domain;
    pic_field *field;
    pic_strays strays;
    particle *all = to_device(host, count * sizeof *all);
    const pic_points points = points_of(all + first, end - first);
    OK(pic_domain_create(comm, &o, &domain, &err));
    OK(pic_field_create(domain, centring, 2, &field, &err));
    pic_domain_destroy(&domain); /* the field keeps it alive */
    OK(pic_field_deposit(field, 1, &points, &(pic_amounts){&all[first].amount, sizeof *all, -2},
                         method, &strays, &err));
    assert_int_equal(strays.outside, 0);
    int64_t taken = points.count - strays.elsewhere;
    MPI_Allreduce(MPI_IN_PLACE, &taken, 1, MPI_INT64_T, MPI_SUM, comm);
    assert_int_equal(taken, count);
    double *values = whole(field, 1, value_count(&o, centring));
    take_back(NULL, all, 0);
    pic_field_destroy(&field);
    return values;
}

TEST(a_deposit_is_the_sum_of_hat_functions)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 18; trial++) {
        const pic_domain_options o = draw_domain(&seed, 1 + trial % 3, 5);
        const pic_centring centring = trial / 3 % 2;
        draw_particles(&seed, &o, 300);
        double *found = deposited(MPI_COMM_WORLD, o, centring, 300, PIC_SCATTER_AUTO);
        for (int64_t place = 0; place < value_count(&o, centring); place++) {
            double sum = 0, volume = 1;
            for (int i = 0; i < 300; i++)
                sum -= 2 * host[i].amount * hat(&o, centring, place, host[i].x, &volume);
            assert_near(found[place] * volume, sum, 1e-11); /* 300 roundings of some 1e-14 */
        }
        free(found);
    }
}

static int by_position(const void *a, const void *b)
{
    const double gap = ((const particle *)a)->x[0] - ((const particle *)b)->x[0];
    return (gap > 0) - (gap < 0);
}

TEST(the_bits_depend_on_no_method_order_or_rank)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < 12; trial++) {
        const int dims = 1 + trial % 3; /* grids that are wider than a team's tile */
        pic_domain_options o = draw_domain(&seed, dims, (int[]){9000, 130, 34}[dims - 1]);
        o.max_box = o.max_box ? o.max_box + 8 : 0;
        const pic_centring centring = trial / 3 % 2;
        draw_particles(&seed, &o, MOST);
        pic_domain_options plain = o;
        plain.max_box = 0;
        double *expected = deposited(MPI_COMM_SELF, plain, centring, MOST, PIC_SCATTER_DIRECT);
        qsort(host, MOST, sizeof *host, by_position);
        for (int method = PIC_SCATTER_DIRECT; method <= PIC_SCATTER_INVERTED; method++) {
            double *found = deposited(MPI_COMM_WORLD, o, centring, MOST, method);
            assert_memory_equal(found, expected, value_count(&o, centring) * sizeof *found);
            free(found);
        }
        free(expected);
    }
}

TEST(a_gather_takes_the_same_hats_on_the_rank_that_is_named)
{
    enum { COUNT = 200 };
    uint64_t seed = 3;
    for (int trial = 0; trial < 12; trial++) {
        const pic_domain_options o = draw_domain(&seed, 1 + trial % 3, 5);
        const pic_centring centring = trial / 3 % 2;
        pic_domain *domain;
        pic_field *field;
        pic_strays strays;
        int32_t ranks[COUNT] = {0}, *on_device = to_device(ranks, sizeof ranks);
        draw_particles(&seed, &o, COUNT);
        particle *all = to_device(host, COUNT * sizeof *all);
        const pic_points points = points_of(all, COUNT);
        OK(pic_domain_create(MPI_COMM_WORLD, &o, &domain, &err));
        OK(pic_field_create(domain, centring, 2, &field, &err));
        OK(pic_field_deposit(field, 1, &points, &(pic_amounts){.factor = 1}, 0, &strays, &err));
        OK(pic_field_gather(field, &points, (double *[]){NULL, &all->gathered}, sizeof *all,
                            &strays, &err));
        OK(pic_domain_find_ranks(domain, &points, on_device, &err));
        take_back(host, all, COUNT * sizeof *all);
        take_back(ranks, on_device, sizeof ranks);
        double *values = whole(field, 1, value_count(&o, centring));
        for (int i = 0; i < COUNT; i++) {
            double sum = 0, weights = 0, volume;
            for (int64_t place = 0; place < value_count(&o, centring); place++) {
                double weight = hat(&o, centring, place, host[i].x, &volume);
                for (int64_t axis = 0, rest = place; axis < o.dims && !centring; axis++) {
                    if (o.wall[2 * axis] == PIC_PERIODIC && rest % (o.cells[axis] + 1) == 0)
                        weight = 0; /* the last node stands for it */
                    rest /= o.cells[axis] + 1;
                }
                sum += weight * values[place];
                weights += weight;
            }
            assert_near(weights, 1, 1e-12);
            strays.elsewhere -= ranks[i] != own_rank();
            if (ranks[i] == own_rank())
                assert_near(host[i].gathered, sum, 1e-12 * sum);
            else
                assert_true(isnan(host[i].gathered));
        }
        assert_int_equal(strays.elsewhere, 0);
        free(values);
        pic_field_destroy(&field);
        pic_domain_destroy(&domain);
    }
}

static pic_field *on_a_line(bool is_replicated)
{
    const pic_domain_options line = {.dims = 1,
                                     .cells = {9},
                                     .size = {9},
                                     .wall = {PIC_DIRICHLET, PIC_NEUMANN},
                                     .is_replicated = is_replicated};
    pic_domain *domain;
    pic_field *field;
    OK(pic_domain_create(MPI_COMM_WORLD, &line, &domain, &err));
    OK(pic_field_create(domain, PIC_ON_NODES, 1, &field, &err));
    pic_domain_destroy(&domain);
    return field;
}

TEST(no_stray_is_lost_in_silence)
{
    pic_field *field = on_a_line(false);
    double *x = to_device((double[]){1, 9.01, NAN, -INFINITY, 8}, 5 * sizeof *x);
    const pic_points points = {.count = own_rank() ? 0 : 5, .position = {x}};
    const pic_amounts ones = {.factor = 1};
    FAILS(pic_field_deposit(field, 0, &points, &ones, 0, NULL, &err), PIC_ERR_OUTSIDE,
          "3 are outside the domain; the first is number 1");
    pic_strays strays;
    OK(pic_field_deposit(field, 0, &points, &ones, 0, &strays, &err));
    assert_int_equal(strays.outside, own_rank() ? 0 : 3);
    assert_int_equal(strays.elsewhere, !own_rank() && rank_count() > 1);
    double *values = whole(field, 0, 10);
    assert_memory_equal(values, ((double[10]){[1] = 1, [8] = rank_count() == 1}), 10 * sizeof *x);
    if (!own_rank())
        FAILS(pic_field_gather(field, &points, &x, 0, NULL, &err), PIC_ERR_OUTSIDE,
              "3 are outside");
    free(values);
    take_back(NULL, x, 0);
    pic_field_destroy(&field);
}

TEST(bad_arguments_are_named)
{
    pic_field *field = on_a_line(true);
    double on_host[2] = {1, NAN}, *x = to_device(on_host, sizeof on_host);
    const pic_amounts ones = {.factor = 1};
    const pic_points one = {.count = 1, .position = {x}};
#define DEPOSIT(component, points, amounts)                                                        \
    pic_field_deposit(field, component, points, amounts, 0, NULL, &err)
    FAILS(DEPOSIT(1, &one, &ones), PIC_ERR_INPUT, "the component is 1");
    FAILS(DEPOSIT(0, &(pic_points){.count = own_rank() == 0}, &ones), PIC_ERR_INPUT,
          "position[0] is NULL");
    FAILS(DEPOSIT(0, &one, (&(pic_amounts){x, 3, 1})), PIC_ERR_INPUT, "must be in bytes");
    FAILS(DEPOSIT(0, &one, (&(pic_amounts){x, 0, 0})), PIC_ERR_INPUT, "factor is 0");
    FAILS(DEPOSIT(0, &one, (&(pic_amounts){x + 1, 0, 1})), PIC_ERR_NUMERICS, "not finite");

    const pic_points wrong = {.count = 1, .position = {on_host}};
    if (PIC_OFFLOAD && getenv("SIMULATED_GPU_DRIVER")) { /* whose memory the host cannot read */
        FAILS(DEPOSIT(0, &wrong, &ones), PIC_ERR_DEVICE, "position[0] is a host pointer");
        FAILS(pic_field_gather(field, &one, (double *[]){on_host}, 0, NULL, &err), PIC_ERR_DEVICE,
              "values[0] is a host pointer");
        FAILS(pic_field_download(field, 0, x, 10, &err), PIC_ERR_DEVICE, "the host's memory");
    }
#if PIC_OFFLOAD
#pragma omp target data map(to : on_host)
    FAILS(DEPOSIT(0, &wrong, &ones), PIC_ERR_DEVICE, "use_device_ptr");
#endif
    take_back(NULL, x, 0);
    pic_field_destroy(&field);
}

TEST(a_missing_atomic_selects_another_method_or_is_named)
{
    double *x = to_device((double[]){2}, sizeof *x);
    const pic_points one = {.count = 1, .position = {x}};
    const pic_amounts ones = {.factor = 1};
    setenv("PIC_WITHOUT_ATOMICS", "uint64.team_add, uint32.fetch_add", true);
    pic_field *field = on_a_line(true);
    OK(pic_field_deposit(field, 0, &one, &ones, PIC_SCATTER_AUTO, NULL, &err));
    FAILS(pic_field_deposit(field, 0, &one, &ones, PIC_SCATTER_INVERTED, NULL, &err),
          PIC_ERR_DEVICE, "fetch_add does not work for uint32");
    if (PIC_OFFLOAD)
        FAILS(pic_field_deposit(field, 0, &one, &ones, PIC_SCATTER_TILES, NULL, &err),
              PIC_ERR_DEVICE, "team_add does not work for uint64");
    unsetenv("PIC_WITHOUT_ATOMICS");
    double *values = whole(field, 0, 10);
    assert_true(values[2] == rank_count());
    free(values);
    take_back(NULL, x, 0);
    pic_field_destroy(&field);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deposit_is_the_sum_of_hat_functions),
        cmocka_unit_test(the_bits_depend_on_no_method_order_or_rank),
        cmocka_unit_test(a_gather_takes_the_same_hats_on_the_rank_that_is_named),
        cmocka_unit_test(no_stray_is_lost_in_silence),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(a_missing_atomic_selects_another_method_or_is_named),
    };
    MPI_Init(&argc, &argv);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
