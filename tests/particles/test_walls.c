/* Walls against a walk that takes one bounce at a time. */
#include "particles/walls.h"
#include "support.h"

static const double drift[3] = {1, 0.5, 4};

/* No cell includes the high wall, so a particle exactly on it has met it, and one exactly on the
 * low wall has not. Returns the end that absorbs it, with x left beyond that end. */
static int walk(double *x, double *v, double length, const bool reflects[2])
{
    while (*x < 0 || *x >= length) {
        const int end = *x >= length;
        if (!reflects[end])
            return end;
        *v = -*v;
        if (*x == length)
            break;
        *x = 2 * length * end - *x;
    }
    return PIC_NO_WALL;
}

static void check_against_walk(double x, int cells, int axis, int reflecting_ends)
{
    pic_grid grid = {.dims = axis + 1, .cells = {1, 1, 1}};
    bool reflects[PIC_WALLS] = {0};
    grid.cells[axis] = cells;
    for (int end = 0; end < 2; end++) {
        grid.wall[2 * axis + end] = PIC_DIRICHLET;
        reflects[2 * axis + end] = reflecting_ends >> end & 1;
    }
    double v = (x - 0.3 * cells) / drift[axis];
    pic_particle p = {0};
    p.x[axis] = x;
    p.v[axis] = v;

    const int wall = pic_meet_walls(&p, &grid, reflects, drift);
    const double tolerance = 2 * DBL_EPSILON * (fabs(x) + 2 * cells); /* a rounding or two */
    const int end = walk(&x, &v, cells, &reflects[2 * axis]);
    assert_int_equal(wall, end == PIC_NO_WALL ? PIC_NO_WALL : 2 * axis + end);
    assert_near(p.x[axis], x, tolerance);
    if (wall == PIC_NO_WALL)
        assert_true(p.x[axis] >= 0 && p.x[axis] < cells);
    /* Exactly on a mirror, both directions lead to the same path. */
    const bool on_mirror = wall == PIC_NO_WALL && reflecting_ends == 3 && (x == 0 || x == cells);
    assert_true(p.v[axis] == v || (on_mirror && p.v[axis] == -v));
}

TEST(any_distance_and_any_pair_of_walls_match_the_walk)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 24000; trial++) {
        const int cells = 1 + draw_below(&seed, 300);
        const double beyond = cells * draw_magnitude(&seed, 1e-12, 1000);
        const double x = draw_below(&seed, 2) ? -beyond : cells + beyond;
        check_against_walk(x, cells, trial % 3, trial % 4);
    }
}

TEST(landing_on_or_beside_a_wall_matches_the_walk)
{
    for (int cells = 1; cells <= 50; cells++) {
        for (int ends = 0; ends < 4; ends++) {
            for (int lengths = -5; lengths <= 5; lengths++) {
                const double x = lengths * cells;
                check_against_walk(x, cells, 0, ends);
                check_against_walk(nextafter(x, -INFINITY), cells, 0, ends);
                check_against_walk(nextafter(x, INFINITY), cells, 0, ends);
            }
        }
    }
}

static void check_wrap(double x, int cells)
{
    const pic_grid grid = {.dims = 1, .cells = {cells, 1, 1}};
    pic_particle p = {.x = {x}, .v = {x}};
    assert_int_equal(pic_meet_walls(&p, &grid, (bool[PIC_WALLS]){0}, drift), PIC_NO_WALL);
    assert_true(p.x[0] >= 0 && p.x[0] < cells && p.v[0] == x);
    assert_near(remainder(p.x[0] - x, cells), 0, 2 * DBL_EPSILON * (fabs(x) + cells));
}

TEST(periodic_ends_wrap_any_distance_into_the_grid)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < 10000; trial++) {
        const int cells = 1 + draw_below(&seed, 300);
        const double wall = cells * (trial % 11 - 5.0);
        check_wrap(draw_magnitude(&seed, 1e-20, 1e20) * (trial % 2 ? 1 : -1), cells);
        check_wrap(wall, cells);
        check_wrap(nextafter(wall, -INFINITY), cells);
    }
}

TEST(the_wall_reached_first_absorbs)
{
    pic_grid grid = {.dims = 3, .cells = {4, 9, 6}};
    for (int wall = 0; wall < PIC_WALLS; wall++)
        grid.wall[wall] = PIC_DIRICHLET;
    uint64_t seed = 3;
    for (int trial = 0; trial < 10000; trial++) {
        bool reflects[PIC_WALLS];
        for (int wall = 0; wall < PIC_WALLS; wall++)
            reflects[wall] = draw_below(&seed, 3) == 0;
        pic_particle p = {0};
        int first = PIC_NO_WALL;
        double soonest = 1; /* in pushes */
        for (int axis = 0; axis < 3; axis++) {
            const double length = grid.cells[axis], start = draw_between(&seed, 0, length);
            const double move = draw_between(&seed, -3 * length, 3 * length);
            p.x[axis] = start + move;
            p.v[axis] = move / drift[axis];
            const int ahead = 2 * axis + (move > 0), wall = ahead ^ reflects[ahead];
            const double path = (move > 0 ? length - start : start) + (wall != ahead) * length;
            if (!reflects[wall] && path / fabs(move) < soonest) {
                soonest = path / fabs(move);
                first = wall;
            }
        }
        assert_int_equal(pic_meet_walls(&p, &grid, reflects, drift), first);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_distance_and_any_pair_of_walls_match_the_walk),
        cmocka_unit_test(landing_on_or_beside_a_wall_matches_the_walk),
        cmocka_unit_test(periodic_ends_wrap_any_distance_into_the_grid),
        cmocka_unit_test(the_wall_reached_first_absorbs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
