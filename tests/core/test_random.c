/* The generator's streams, and the samplers against libm and their distributions. */
#include "core/random.h"
#include "support.h"

enum { SAMPLES = 200000 };

static pic_words words_of(int sample)
{
    return pic_random(7, sample, 11, PIC_RANDOM_COLLISION, 0);
}

/* Five standard errors: a sound sampler fails one check in 1.7 million. */
static void assert_mean(double sum, double mean, double variance)
{
    assert_near(sum / SAMPLES, mean, 5 * sqrt(variance / SAMPLES));
}

/* Random123's known answers for Philox4x32-10. They also fix where each argument goes, on which
 * a restart from an older checkpoint relies. */
TEST(philox_gives_its_known_answers)
{
    const uint32_t zeros[4] = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
    const uint32_t pi[4] = {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1};
    pic_words words = pic_random(0, 0, 0, PIC_RANDOM_CELL_COUNT, 0);
    assert_memory_equal(words.v, zeros, sizeof zeros);
    words = pic_random(0x299f31d0a4093822, 0x85a308d3243f6a88, 0x13198a2e, PIC_RANDOM_CELL_COUNT,
                       0x03707344);
    assert_memory_equal(words.v, pi, sizeof pi);
    const uint32_t ones[4] = {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd};
    words = pic_philox((pic_words){{UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX}}, UINT64_MAX);
    assert_memory_equal(words.v, ones, sizeof ones);
}

static int ascending(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

TEST(every_argument_selects_another_stream)
{
    const int64_t high = (int64_t)1 << 32, values[] = {0, 1, 2, high, high + 1, 2 * high};
    enum { N = COUNT(values), PURPOSES = PIC_RANDOM_NEWBORN_ID + 1 };
    uint64_t seen[N * N * N * PURPOSES * 2]; /* these collide by chance once in 10^12 */
    for (int k = 0; k < COUNT(seen); k++) {
        const int rest = k / (N * N * N);
        const pic_words words = pic_random(values[k % N], values[k / N % N], values[k / N / N % N],
                                           (pic_purpose)(rest % PURPOSES), rest / PURPOSES);
        seen[k] = pic_join(words.v[0], words.v[1]);
    }
    qsort(seen, COUNT(seen), sizeof *seen, ascending);
    for (int k = 1; k < COUNT(seen); k++)
        assert_true(seen[k] != seen[k - 1]);
}

TEST(uniforms_stop_half_a_step_from_either_end)
{
    assert_true(pic_uniform(0) == 0x1p-33 && pic_uniform(UINT32_MAX) == 1 - 0x1p-33);
}

TEST(log_matches_libm)
{
    uint64_t seed = 1;
    for (int k = 0; k < SAMPLES; k++) {
        const double x = draw_magnitude(&seed, 1e-300, 1e300);
        assert_near(pic_log(x), log(x), 1e-10); /* as promised */
        /* Short waits for a collision need relative accuracy just below 1. */
        const double near_one = 1 - draw_magnitude(&seed, 0x1p-53, 0.5);
        assert_near(pic_log(near_one) / log(near_one), 1, 1e-10);
    }
    assert_true(pic_log(1) == 0);
}

TEST(circle_matches_libm)
{
    uint64_t seed = 2;
    for (int k = 0; k < SAMPLES; k++) {
        const uint32_t word = k < 4 ? (uint32_t)(k - 2) : (uint32_t)draw_bits(&seed);
        const double angle = (pic_uniform(word | 1) - 0.5) * M_PI;
        double cosine, sine;
        pic_circle(word, &cosine, &sine);
        /* The first term left out is (pi/4)^13/13! = 7e-12, and doubling makes it 2e-11. */
        assert_near(sine, sin(angle), 3e-11);
        assert_near(cosine, word & 1 ? -cos(angle) : cos(angle), 3e-11);
        assert_near(hypot(cosine, sine), 1, 4 * DBL_EPSILON);
    }
}

typedef struct {
    double first[3], second[3], fourth[3], cross[3], cross_squares[3];
} moments;

static void add_moments(moments *sums, const double v[3])
{
    for (int a = 0; a < 3; a++) {
        const double square = v[a] * v[a], cross = v[a] * v[(a + 1) % 3];
        sums->first[a] += v[a];
        sums->second[a] += square;
        sums->fourth[a] += square * square;
        sums->cross[a] += cross;
        sums->cross_squares[a] += cross * cross;
    }
}

TEST(directions_are_isotropic_unit_vectors)
{
    moments sums = {0};
    for (int k = 0; k < SAMPLES; k++) {
        const pic_words words = words_of(k);
        double d[3];
        pic_direction(words.v[0], words.v[1], d);
        assert_near(d[0] * d[0] + d[1] * d[1] + d[2] * d[2], 1, 8 * DBL_EPSILON);
        add_moments(&sums, d);
    }
    for (int a = 0; a < 3; a++) {
        assert_mean(sums.first[a], 0, 1. / 3);
        assert_mean(sums.second[a], 1. / 3, 1. / 5 - 1. / 9);
        assert_mean(sums.fourth[a], 1. / 5, 1. / 9 - 1. / 25);
        assert_mean(sums.cross[a], 0, 1. / 15);
        assert_mean(sums.cross_squares[a], 1. / 15, 1. / 105 - 1. / 225);
    }
}

TEST(normals_are_standard_and_independent)
{
    moments sums = {0};
    for (int k = 0; k < SAMPLES; k++) {
        double normal[3];
        pic_normals(words_of(k), normal);
        add_moments(&sums, normal);
    }
    for (int a = 0; a < 3; a++) {
        assert_mean(sums.first[a], 0, 1);
        assert_mean(sums.second[a], 1, 3 - 1);
        assert_mean(sums.fourth[a], 3, 105 - 9);
        assert_mean(sums.cross[a], 0, 1);
        assert_mean(sums.cross_squares[a], 1, 9 - 1);
    }
}

TEST(the_longest_normal_is_just_within_its_bound)
{
    double n[3];
    pic_normals((pic_words){{0, 0, 0, 1U << 31}}, n); /* both radii largest, and a cosine of 1 */
    const double length = sqrt(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]);
    assert_near(length, sqrt(4 * 33 * M_LN2), 1e-9); /* pic_log's error */
    assert_true(length < PIC_LONGEST_NORMAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_its_known_answers),
        cmocka_unit_test(every_argument_selects_another_stream),
        cmocka_unit_test(uniforms_stop_half_a_step_from_either_end),
        cmocka_unit_test(log_matches_libm),
        cmocka_unit_test(circle_matches_libm),
        cmocka_unit_test(directions_are_isotropic_unit_vectors),
        cmocka_unit_test(normals_are_standard_and_independent),
        cmocka_unit_test(the_longest_normal_is_just_within_its_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
