/* The Boris push. Velocities, kicks and electric fields are of order 1. */
#include "particles/motion.h"
#include "support.h"

static const double rounding = 64 * DBL_EPSILON; /* a few dozen operations on such numbers */
static const double no_field[3] = {0};

static void draw_vector(uint64_t *seed, double size, double v[3])
{
    for (int a = 0; a < 3; a++)
        v[a] = draw_between(seed, -size, size);
}

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

TEST(the_opposite_kick_undoes_a_kick)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 6000; trial++) {
        pic_external external = {0};
        double start[3], field[3];
        draw_vector(&seed, 1, start);
        draw_vector(&seed, 1, field);
        draw_vector(&seed, 1, external.e);
        draw_vector(&seed, draw_magnitude(&seed, 1e-3, 1e3), external.b);
        double v[3] = {start[0], start[1], start[2]};
        pic_accelerate(v, field, 0.25, &external, 0.7, 0, 1 + trial % 3, trial % 2);
        assert_true(v[0] != start[0]);
        pic_accelerate(v, field, 0.25, &external, -0.7, 0, 1 + trial % 3, trial % 2);
        for (int a = 0; a < 3; a++)
            assert_near(v[a], start[a], rounding);
    }
}

TEST(a_magnetic_field_keeps_the_speed_and_the_parallel_velocity)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < 6000; trial++) {
        pic_external external = {0};
        double v[3];
        draw_vector(&seed, 1, v);
        draw_vector(&seed, draw_magnitude(&seed, 1e-3, 1e3), external.b);
        const double square = dot(v, v), parallel = dot(v, external.b);
        pic_accelerate(v, no_field, 1, &external, 1, 0, 3, true);
        assert_near(dot(v, v), square, rounding);
        assert_near(dot(v, external.b), parallel, rounding * sqrt(dot(external.b, external.b)));
    }
}

TEST(a_positive_charge_turns_clockwise_by_the_boris_angle)
{
    for (int axis = 0; axis < 3; axis++) {
        pic_external external = {0};
        double v[3] = {0};
        external.b[axis] = 3;
        v[(axis + 1) % 3] = 1;
        pic_accelerate(v, no_field, 1, &external, 0.2, 0, 1, true);
        assert_near(atan2(v[(axis + 2) % 3], v[(axis + 1) % 3]), -2 * atan(0.2 * 3 / 2), rounding);
    }
}

TEST(the_e_cross_b_drift_is_steady)
{
    const pic_external external = {.e = {0.5}, .b = {0, 0, 4}};
    double v[3] = {0, -(0.5 + 3 * 0.5) / 4, 0};
    pic_accelerate(v, (double[]){3, 0, 0}, 0.5, &external, 0.9, 0, 1, true);
    assert_near(v[0], 0, rounding);
    assert_near(v[1], -0.5, rounding);
}

TEST(the_field_accelerates_only_along_the_grids_axes)
{
    const double field[3] = {1, -2, 3};
    for (int dims = 1; dims <= 3; dims++) {
        for (int is_external = 0; is_external < 2; is_external++) {
            double v[3] = {1, 1, 1};
            pic_accelerate(v, field, 0.25, &(pic_external){0}, -0.5, 0, dims, is_external);
            for (int a = 0; a < 3; a++)
                assert_near(v[a], a < dims ? 1 - field[a] / 8 : 1, 0); /* exact in binary */
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_opposite_kick_undoes_a_kick),
        cmocka_unit_test(a_magnetic_field_keeps_the_speed_and_the_parallel_velocity),
        cmocka_unit_test(a_positive_charge_turns_clockwise_by_the_boris_angle),
        cmocka_unit_test(the_e_cross_b_drift_is_steady),
        cmocka_unit_test(the_field_accelerates_only_along_the_grids_axes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
