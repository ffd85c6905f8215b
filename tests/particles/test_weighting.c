/* Linear weighting, from a particle to the nodes and back. */
#include "particles/weighting.h"
#include "support.h"

enum { SIDE = 4, NODES = SIDE * SIDE * SIDE };
static const int stride[3] = {1, SIDE, NODES / SIDE};
static const pic_box box = {.lo = {5, 0, 70}, .cells = {SIDE - 1, SIDE - 1, SIDE - 1}};

static int node_along(int node, int axis)
{
    return box.lo[axis] + node / stride[axis] % SIDE;
}

/* Often on a node, or as close below one as can be. */
static void draw_position(uint64_t *seed, double x[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const double cell = box.lo[axis] + draw_below(seed, box.cells[axis]);
        const double choices[] = {cell, nextafter(cell + 1, 0),
                                  cell + draw_between(seed, 0, 0.999)};
        x[axis] = choices[pic_min(draw_below(seed, 6), 2)];
    }
}

TEST(shares_follow_the_hat_function_and_add_up_exactly)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 6000; trial++) {
        const int dims = 1 + trial % 3;
        const double counts = draw_magnitude(&seed, 0.1, 0x1p50);
        double x[3];
        uint64_t deposit[NODES] = {0}, total = 0;
        draw_position(&seed, x);
        double fraction[3];
        uint64_t share[8];
        const int lowest = pic_locate(x, box.lo, stride, dims, fraction);
        pic_share(counts, fraction, dims, share);
        pic_add_shares(&deposit[lowest], stride, share, dims, trial % 2);
        for (int node = 0; node < NODES; node++) {
            double hat = 1;
            for (int axis = 0; axis < 3; axis++)
                hat *= axis < dims ? fmax(1 - fabs(x[axis] - node_along(node, axis)), 0)
                                   : node_along(node, axis) == box.lo[axis];
            /* The whole and each split round by half a count. */
            assert_near((double)deposit[node], counts * hat,
                        0.5 * (dims + 1) + 4 * DBL_EPSILON * counts);
            total += deposit[node];
        }
        assert_int_equal(total, llrint(counts));
    }
}

/* The sum over subsets of the axes, of a coefficient times those coordinates. */
static double multilinear(const double coefficient[8], const double x[3], int dims)
{
    double sum = 0;
    for (int subset = 0; subset < 1 << dims; subset++) {
        double term = coefficient[subset];
        for (int axis = 0; axis < dims; axis++)
            term *= subset >> axis & 1 ? x[axis] - box.lo[axis] : 1;
        sum += term;
    }
    return sum;
}

static void check_gather(uint64_t *seed, int dims, int components, bool staggered)
{
    const int width = pic_vector_width(components);
    double coefficient[3][8], field[NODES * 4] = {0}, x[3], fraction[3], value[4];
    for (int c = 0; c < components; c++) {
        for (int k = 0; k < 8; k++)
            coefficient[c][k] = draw_between(seed, -1, 1);
        for (int node = 0; node < NODES; node++) {
            const double at[3] = {node_along(node, 0), node_along(node, 1), node_along(node, 2)};
            field[node * width + c] = multilinear(coefficient[c], at, dims);
        }
    }
    draw_position(seed, x);
    const int64_t corner = pic_locate(x, box.lo, stride, dims, fraction);
    pic_gather(&field[corner * width], stride, fraction, dims, width, staggered, value);
    for (int c = 0; c < components; c++) {
        double at[3] = {x[0], x[1], x[2]};
        if (staggered)
            at[c] = floor(at[c]);
        /* A few roundings of values that reach 64. */
        assert_near(value[c], multilinear(coefficient[c], at, dims), 4 * 64 * DBL_EPSILON);
    }
}

TEST(gathering_is_exact_for_multilinear_fields)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < 900; trial++) {
        const int dims = 1 + trial % 3;
        check_gather(&seed, dims, dims, false);
        check_gather(&seed, dims, 3, false); /* as external fields are */
    }
}

TEST(a_staggered_component_is_constant_along_its_axis)
{
    uint64_t seed = 3;
    for (int trial = 0; trial < 900; trial++)
        check_gather(&seed, 1 + trial % 3, 1 + trial % 3, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_follow_the_hat_function_and_add_up_exactly),
        cmocka_unit_test(gathering_is_exact_for_multilinear_fields),
        cmocka_unit_test(a_staggered_component_is_constant_along_its_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
