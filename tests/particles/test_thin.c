/* The thinning of one cell, in host memory. */
#include "particles/thin.h"
#include "support.h"

enum { MOST = 2048 };
typedef enum { EQUAL, UNEQUAL, COLD, TWO_BEAMS, COPIES, DRIFTING, KINDS } population;

typedef struct {
    int count;
    double x[3][MOST], v[3][MOST], weight[MOST];
    uint64_t id[MOST];
} members;

static double draw_normal(uint64_t *seed)
{
    return sqrt(-2 * log(1 - draw_between(seed, 0, 1))) * cos(draw_between(seed, 0, 2 * M_PI));
}

/* In the cell (7, 7, 7), with a thermal speed of 1e6 m/s. */
static void add_particle(members *c, population kind, uint64_t *seed)
{
    const int i = c->count++;
    const bool is_copy = kind == COPIES && i % 4;
    c->id[i] = draw_bits(seed);
    c->weight[i] = kind == UNEQUAL ? draw_magnitude(seed, 1e-3, 1e6) : kind == COLD ? 1 : 1e7 / 3;
    for (int axis = 0; axis < 3; axis++) {
        const double thermal = 1e6 * draw_normal(seed), beam = i % 3 ? 1e6 : -1e6;
        c->x[axis][i] = is_copy ? c->x[axis][i - 1] : draw_between(seed, 7, 8);
        c->v[axis][i] = is_copy             ? c->v[axis][i - 1]
                        : kind == COLD      ? 0
                        : kind == TWO_BEAMS ? beam * (axis == 0)
                        : kind == DRIFTING  ? 1e6 + 1e-4 * thermal
                                            : thermal;
    }
}

static void fill(members *c, int count, population kind, uint64_t *seed)
{
    for (c->count = 0; c->count < count;)
        add_particle(c, kind, seed);
}

/* Lists the particles from the `first` on, and returns how many survive. */
static int thin(members *c, pic_thinning how, int first, double *weights)
{
    uint32_t index[MOST];
    uint64_t scratch[MOST];
    const pic_container container = {.x = {c->x[0], c->x[1], c->x[2]},
                                     .v = {c->v[0], c->v[1], c->v[2]},
                                     .weight = c->weight,
                                     .id = c->id};
    for (int k = 0; k < c->count; k++)
        index[k] = (first + k) % c->count;
    pic_thin(&(pic_cell){&container, index, scratch, c->count}, &how);
    int alive = 0;
    for (int k = 0; k < c->count; k++) {
        weights[index[k]] = pic_from_bits(scratch[k]);
        assert_true(weights[index[k]] >= 0);
        alive += weights[index[k]] > 0;
    }
    return alive;
}

static double speed2(const members *c, int i)
{
    return c->v[0][i] * c->v[0][i] + c->v[1][i] * c->v[1][i] + c->v[2][i] * c->v[2][i];
}

/* Exact for weights of 2^-20 to 2^40, and for multiples of their last bits. */
static __int128 exact_sum(const double *weights, int count)
{
    __int128 sum = 0;
    for (int i = 0; i < count; i++)
        sum += (__int128)ldexp(weights[i], 72);
    return sum;
}

/* Momentum, energy, and then the share of each corner of the cell. */
static long double term(const members *c, int i, int moment, const pic_thinning *how)
{
    if (moment < 3)
        return c->v[moment][i];
    if (moment == 3)
        return how->per_c2 ? sqrtl(1 + (long double)how->per_c2 * speed2(c, i)) - 1 : speed2(c, i);
    long double share = 1;
    for (int axis = 0; axis < how->dims; axis++)
        share *= (moment - 4) >> axis & 1 ? c->x[axis][i] - 7 : 8 - c->x[axis][i];
    return share;
}

TEST(keeps_the_sum_exactly_and_the_moments_to_round_off)
{
    static const int targets[] = {6, 7, 12, 16, 24, 100};
    members c;
    double weights[MOST];
    uint64_t seed = 1;
    for (int trial = 0; trial < 1500; trial++) {
        const pic_thinning how = {.dims = 1 + draw_below(&seed, 3),
                                  .target = targets[draw_below(&seed, COUNT(targets))],
                                  .per_c2 = draw_below(&seed, 2) * 1e-12,
                                  .salt = trial};
        fill(&c, how.target * 3 / 2 + 1 + draw_below(&seed, 150), trial % KINDS, &seed);
        const int alive = thin(&c, how, 0, weights);
        assert_true(exact_sum(weights, c.count) == exact_sum(c.weight, c.count));

        /* Several may go in one move, and the last few may find too few partners. */
        assert_in_range(alive, how.target - 4, how.target + 2);

        const int corners = 1 << how.dims;
        for (int moment = 0; moment < (how.target >= 8 + 2 * corners ? 4 + corners : 4); moment++) {
            long double change = 0, size = 0;
            for (int i = 0; i < c.count; i++) {
                change += ((long double)weights[i] - c.weight[i]) * term(&c, i, moment, &how);
                size += c.weight[i] * fabsl(term(&c, i, moment, &how));
            }
            assert_near((double)change, 0, 1e-14 * (double)size); /* 45 last bits */
        }
    }
}

/* The keeper's weight is just below a power of two, where a rise would lose its last bit. */
TEST(keeps_the_sum_at_the_end_of_a_binade)
{
    members c;
    double weights[MOST];
    uint64_t seed = 2;
    for (int trial = 0; trial < 100; trial++) {
        fill(&c, 60, EQUAL, &seed);
        for (int i = 0; i < c.count; i++)
            c.weight[i] = i ? draw_between(&seed, 1, 9) : nextafter(1, 0);
        thin(&c, (pic_thinning){.dims = 1, .target = 12, .salt = trial}, 0, weights);
        assert_true(exact_sum(weights, c.count) == exact_sum(c.weight, c.count));
    }
}

/* Then every distribution keeps its mean. */
TEST(each_weight_keeps_its_mean)
{
    enum { TRIALS = 2000, PARTICLES = 60 };
    members c;
    uint64_t seed = 3;
    for (int kind = 0; kind < KINDS; kind++) {
        double weights[MOST], sum[PARTICLES] = {0}, squares[PARTICLES] = {0};
        fill(&c, PARTICLES, kind, &seed);
        for (int i = 0; i < PARTICLES && kind == UNEQUAL; i++)
            c.weight[i] = draw_magnitude(&seed, 1, 10); /* so that each survives often */
        for (int trial = 0; trial < TRIALS; trial++) {
            thin(&c, (pic_thinning){.dims = 1 + kind % 3, .target = 24, .salt = trial}, 0, weights);
            for (int i = 0; i < PARTICLES; i++) {
                sum[i] += weights[i] / c.weight[i] - 1;
                squares[i] += pow(weights[i] / c.weight[i] - 1, 2);
            }
        }
        for (int i = 0; i < PARTICLES; i++) /* 4.5 standard errors, for 360 comparisons */
            assert_near(sum[i], 0, 4.5 * sqrt(squares[i]) + 1e-9);
    }
}

TEST(ignores_the_order_in_memory)
{
    members c;
    double weights[MOST], again[MOST];
    uint64_t seed = 4;
    for (int trial = 0; trial < 60; trial++) {
        const pic_thinning how = {.dims = 1 + draw_below(&seed, 3), .target = 30, .salt = trial};
        fill(&c, 200, trial % KINDS, &seed);
        thin(&c, how, 0, weights);
        thin(&c, how, 1 + draw_below(&seed, 199), again);
        assert_memory_equal(weights, again, c.count * sizeof *weights);
    }
}

TEST(a_light_fast_particle_survives_in_a_heavy_cell)
{
    members c;
    double weights[MOST];
    uint64_t seed = 5;
    for (int trial = 0; trial < 200; trial++) {
        fill(&c, 300, trial % 2 ? COLD : EQUAL, &seed);
        c.weight[0] *= draw_magnitude(&seed, 1e-8, 1);
        c.v[0][0] = 1e8;
        thin(&c, (pic_thinning){.dims = 3, .target = 6 + trial / 4, .salt = trial}, 0, weights);
        assert_near(weights[0], c.weight[0], 1e-5 * c.weight[0]); /* the others' last bits */
    }
}

/* The fastest 1% weigh as much as one survivor in 100 would, so equal weights would leave them a
 * Poisson error of 100%. */
TEST(the_tail_survives_each_time)
{
    members c;
    double weights[MOST];
    uint64_t seed = 6;
    for (int trial = 0; trial < 30; trial++) {
        fill(&c, 2000, EQUAL, &seed);
        thin(&c, (pic_thinning){.dims = 1, .target = 100, .salt = trial}, 0, weights);
        double before = 0, after = 0;
        int survivors = 0;
        for (int i = 0; i < c.count; i++) {
            if (speed2(&c, i) > 11.34e12) { /* chi-squared's 99th percentile */
                before += c.weight[i];
                after += weights[i];
                survivors += weights[i] > 0;
            }
        }
        assert_true(survivors >= 6);
        assert_near(after, before, 0.4 * before);
    }
}

/* As in an avalanche: each particle has a child, and all forget their velocities. Noise goes as
 * Kish's effective count, (sum w)^2/sum w^2. */
TEST(weights_stay_alike_over_many_rounds)
{
    enum { ROUNDS = 300, TARGET = 64 };
    members c, next;
    double weights[MOST], effective = 0;
    uint64_t seed = 7;
    fill(&c, 2 * TARGET, EQUAL, &seed);
    for (int round = 0; round < ROUNDS; round++) {
        thin(&c, (pic_thinning){.dims = 3, .target = TARGET, .salt = round}, 0, weights);
        double sum = 0, squares = 0;
        next.count = 0;
        for (int i = 0; i < c.count; i++) {
            sum += weights[i];
            squares += weights[i] * weights[i];
            for (int child = 0; child < 2 && weights[i] > 0; child++) {
                add_particle(&next, EQUAL, &seed);
                next.weight[next.count - 1] = weights[i];
            }
        }
        effective += sum * sum / squares / ROUNDS;
        c = next;
    }
    assert_true(effective > 0.7 * TARGET);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_the_sum_exactly_and_the_moments_to_round_off),
        cmocka_unit_test(keeps_the_sum_at_the_end_of_a_binade),
        cmocka_unit_test(each_weight_keeps_its_mean),
        cmocka_unit_test(ignores_the_order_in_memory),
        cmocka_unit_test(a_light_fast_particle_survives_in_a_heavy_cell),
        cmocka_unit_test(the_tail_survives_each_time),
        cmocka_unit_test(weights_stay_alike_over_many_rounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
