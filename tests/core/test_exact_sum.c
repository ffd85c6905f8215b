/* Exact sums. Every rank draws the same terms, so that all ranks fail together. */
#include "core/exact_sum.h"
#include "support.h"

enum { TERMS = 20000 };

static void draw_terms(uint64_t seed, double terms[TERMS], double least, double most)
{
    for (int k = 0; k < TERMS; k++)
        terms[k] = draw_magnitude(&seed, least, most) * (draw_below(&seed, 2) ? 1 : -1);
}

/* Deals the terms to the ranks, and on each rank to threads. */
static double total_of(MPI_Comm comm, const double *terms, int count, int threads)
{
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    pic_exact_sum sum = {0};
#pragma omp parallel num_threads(threads)
    {
        pic_exact_sum part = {0};
#pragma omp for schedule(static, 7)
        for (int k = rank; k < count; k += ranks)
            pic_exact_add(&part, terms[k]);
        pic_exact_merge(&sum, &part);
    }
    double total;
    pic_exact_totals(comm, &sum, 1, &total);
    return total;
}

TEST(order_threads_and_ranks_change_no_bit)
{
    static double terms[TERMS];
    uint64_t seed = 1;
    draw_terms(seed, terms, 1e-25, 0x1p63);
    const double serial = total_of(MPI_COMM_SELF, terms, TERMS, 1);
    for (int threads = 1; threads <= 4; threads++) {
        for (int k = TERMS - 1; k > 0; k--) {
            const int other = draw_below(&seed, k + 1);
            const double kept = terms[k];
            terms[k] = terms[other];
            terms[other] = kept;
        }
        assert_near(total_of(MPI_COMM_WORLD, terms, TERMS, threads), serial, 0);
    }
}

TEST(totals_match_long_double)
{
    static double terms[TERMS];
    for (int power = -40; power <= 60; power += 10) {
        draw_terms(power + 100, terms, ldexp(1, power - 30), ldexp(1, power));
        long double sum = 0, lost = 0; /* compensated, so that its own error does not count */
        for (int k = 0; k < TERMS; k++) {
            const long double term = terms[k] - lost, next = sum + term;
            lost = (next - sum) - term;
            sum = next;
        }
        /* Each term is rounded to 2^-64, and the total a few times to a double. */
        assert_near(total_of(MPI_COMM_WORLD, terms, TERMS, 2), (double)sum,
                    TERMS * 0x1p-65 + 2 * DBL_EPSILON * fabs((double)sum));
    }
}

TEST(cancellation_loses_nothing)
{
    const double terms[] = {0x1p63, -0x1p-60, 0.1, -0x1p63, -0.1};
    assert_near(total_of(MPI_COMM_WORLD, terms, COUNT(terms), 1), -0x1p-60, 0);
}

TEST(the_scale_is_a_power_of_two_that_leaves_room)
{
    uint64_t seed = 2;
    for (int k = 0; k < 1000; k++) {
        const double largest = draw_magnitude(&seed, 1e-280, 1e300);
        const double scale = pic_exact_scale(largest);
        assert_true(scale == ldexp(1, ilogb(scale)));
        assert_true(largest * scale >= 0x1p59 && largest * scale < 0x1p60);
    }
    assert_true(pic_exact_scale(0) == 1 && pic_exact_scale(INFINITY) == 1);
    assert_true(pic_exact_scale(NAN) == 1 && isfinite(pic_exact_scale(DBL_TRUE_MIN)));
}

int main(void)
{
    MPI_Init(NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_threads_and_ranks_change_no_bit),
        cmocka_unit_test(totals_match_long_double),
        cmocka_unit_test(cancellation_loses_nothing),
        cmocka_unit_test(the_scale_is_a_power_of_two_that_leaves_room),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
