/* The column operations against plain loops over the whole grid, which each rank works out alone.
 */
#include "core/exponential.h"
#include "fields/column_operations.h"
#include "grids.h"

enum { MOST_CELLS = 7, MOST_COLUMNS = 8 * 8, TRIALS = 360 };
static const double UNTOUCHED = -777;

/* Positive, so that it has a logarithm. */
static double value_at(const pic_grid *grid, const int node[3])
{
    uint64_t seed = 0;
    for (int axis = 0; axis < grid->dims; axis++)
        seed =
            seed << 8 | (pic_is_periodic(grid, axis) ? node[axis] % grid->cells[axis] : node[axis]);
    return draw_between(&seed, 0.1, 2);
}

/* From the column's start to `node`. Each node stands for the half cells beside it. */
static double expected_at(const pic_grid *grid, const pic_column_options *how, const int node[3])
{
    const int axis = how->axis, cells = grid->cells[axis];
    const int first = how->is_reversed ? node[axis] : 0,
              last = how->is_reversed ? cells : node[axis];
    double sum = how->has_initial ? how->initial : 0, integral = sum, weighted = 0, measure = 0;
    double least = how->has_initial ? how->initial : DBL_MAX, most = sum;
    int at[3] = {node[0], node[1], node[2]};
    for (at[axis] = first; at[axis] <= last; at[axis]++) {
        const double value = value_at(grid, at), dx = grid->spacing[axis];
        const double low = grid->origin[axis] + dx * fmax(at[axis] - 0.5, first);
        const double high = grid->origin[axis] + dx * fmin(at[axis] + 0.5, last);
        const double part = (high - low) * (grid->is_cylindrical && axis == 0 ? high + low : 1);
        sum += pic_is_periodic(grid, axis) && at[axis] == cells ? 0 : value;
        integral += value * (high - low);
        weighted += value * part;
        measure += part;
        least = fmin(least, value);
        most = fmax(most, value);
    }
    const double mean = first == last ? value_at(grid, node) : weighted / measure;
    const double x = how->scale * (double[]){sum, integral, mean, least, most}[how->operation];
    return (double[]){x, sqrt(x), exp(x), log(x)}[how->transform];
}

static int place_in_plane(const pic_grid *grid, int axis, const int node[3])
{
    int place = 0;
    for (int other = grid->dims - 1; other >= 0; other--)
        if (other != axis)
            place = place * (grid->cells[other] + 1) + node[other];
    return place;
}

/* False for a ghost, or for padding. */
static bool find_node(const pic_shape *shape, int64_t index, int node[3])
{
    const pic_box box = pic_patch_box(shape, (int)(index / shape->patch_nodes));
    for (int axis = 0; axis < shape->boxes.grid.dims; axis++) {
        const int offset =
            (int)(index % shape->patch_nodes) / shape->stride[axis] % shape->extent[axis] - 1;
        if (offset < 0 || offset > box.cells[axis])
            return false;
        node[axis] = box.lo[axis] + offset;
    }
    return true;
}

/* Eight roundings of a sum below 20, which the exponential turns into relative ones. */
static bool is_wrong(double found, double expected)
{
    return found != expected && !(fabs(found - expected) <= 1e-13 * fmax(fabs(expected), 1));
}

static int wrong_in_plane(const pic_multifab *from, const pic_column_options *how,
                          const uint8_t *mask)
{
    const pic_device *device = &from->layout->device;
    const pic_grid *grid = &from->layout->shape.boxes.grid;
    double found[MOST_COLUMNS];
    pic_error err = {0};
    for (int place = 0; place < MOST_COLUMNS; place++)
        found[place] = UNTOUCHED;
    double *plane = pic_device_clone(device, found, MOST_COLUMNS, sizeof *found, &err);
    int wrong = pic_reduce_columns(plane, from, how, &err) != PIC_OK;
    pic_download(device, found, plane, sizeof found);
    pic_device_free(device, plane);
    for (int place = 0; place < pic_plane_size(grid, how->axis); place++) {
        double x[3];
        pic_node_of_plane(grid, how->axis, place, x);
        int node[3] = {(int)x[0], (int)x[1], (int)x[2]};
        node[how->axis] = how->is_reversed ? 0 : grid->cells[how->axis];
        wrong += place_in_plane(grid, how->axis, node) != place ||
                 is_wrong(found[place], mask[place] ? expected_at(grid, how, node) : UNTOUCHED);
    }
    return wrong;
}

/* Works on the second of two interleaved components, and writes to either. */
static void check_columns(const pic_layout *layout, const pic_column_options *how,
                          const uint8_t *mask, int target)
{
    const pic_shape *shape = &layout->shape;
    const pic_grid *grid = &shape->boxes.grid;
    pic_error err = {0};
    pic_multifab both = pic_multifab_vectors(layout, 2, &err);
    const pic_multifab from = pic_multifab_component(&both, 1),
                       to = pic_multifab_component(&both, target);
    double(*values)[2] = test_calloc(shape->nodes + 1, sizeof *values);
    int node[3] = {0};
    for (int64_t index = 0; index < shape->nodes; index++) {
        values[index][0] = UNTOUCHED;
        values[index][1] = find_node(shape, index, node) ? value_at(grid, node) : NAN;
    }
    pic_upload(&layout->device, both.values, values, shape->nodes * sizeof *values);

    int wrong = wrong_in_plane(&from, how, mask);
    wrong += pic_accumulate_columns(&to, &from, how, &err) != PIC_OK;
    pic_download(&layout->device, values, both.values, shape->nodes * sizeof *values);
    for (int64_t index = 0; index < shape->nodes; index++) {
        if (!find_node(shape, index, node))
            continue;
        const double before = target ? value_at(grid, node) : UNTOUCHED;
        const bool is_taken = mask[place_in_plane(grid, how->axis, node)];
        wrong += is_wrong(values[index][target], is_taken ? expected_at(grid, how, node) : before);
    }
    test_free(values);
    pic_multifab_free(&both);
    /* All ranks must fail together. */
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, layout->comm);
    assert_int_equal(wrong, 0);
}

static pic_boxes draw_case(uint64_t *seed, int dims, int ranks)
{
    pic_boxes boxes = draw_boxes(seed, dims, MOST_CELLS, ranks);
    pic_grid *grid = &boxes.grid;
    grid->is_cylindrical = dims == 2 && !pic_is_periodic(grid, 0) && draw_below(seed, 2);
    for (int axis = 0; axis < dims; axis++) {
        grid->spacing[axis] = draw_between(seed, 0.2, 1);
        grid->origin[axis] = draw_below(seed, 2) * 0.7;
    }
    return boxes;
}

/* Every axis of 1D to 3D meets every operation in both directions, with and without a mask. */
TEST(columns_match_a_serial_reference)
{
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    uint64_t seed = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        const pic_boxes boxes = draw_case(&seed, (int[]){1, 2, 2, 3, 3, 3}[trial % 6], ranks);
        pic_column_options how = {.axis = (int[]){0, 0, 1, 0, 1, 2}[trial % 6],
                                  .operation = trial / 6 % 5,
                                  .is_reversed = trial / 30 % 2};
        how.has_initial = how.operation != PIC_ALONG_MEAN && draw_below(&seed, 2);
        how.initial = draw_between(&seed, 0.1, 2);
        how.scale = draw_between(&seed, 0.5, 1);
        how.transform = draw_below(&seed, 4);
        const bool is_masked = trial / 60 % 2;
        uint8_t mask[MOST_COLUMNS];
        for (int place = 0; place < MOST_COLUMNS; place++)
            mask[place] = !is_masked || draw_below(&seed, 3);

        pic_error err = {0};
        pic_layout layout;
        assert_int_equal(
            pic_layout_create(&layout, MPI_COMM_WORLD, pic_device_open(0), &boxes, &err), PIC_OK);
        if (is_masked)
            how.mask = pic_device_clone(&layout.device, mask, MOST_COLUMNS, 1, &err);
        check_columns(&layout, &how, mask, draw_below(&seed, 2));
        pic_device_free(&layout.device, how.mask);
        pic_layout_destroy(&layout);
    }
}

TEST(the_transforms_match_the_c_library)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < 10000; trial++) {
        const double x = draw_between(&seed, -700, 700), y = draw_magnitude(&seed, 1e-320, 1e300);
        assert_near(pic_exp(x), exp(x), 4 * DBL_EPSILON * exp(x));
        assert_near(pic_ln(y), log(y), 4 * DBL_EPSILON * fmax(fabs(log(y)), 1));
    }
    assert_true(pic_exp(-800) == 0 && pic_exp(800) == INFINITY && isnan(pic_exp(NAN)));
    assert_true(pic_ln(0) == -INFINITY && pic_ln(INFINITY) == INFINITY && isnan(pic_ln(-1)));
}

int main(void)
{
    MPI_Init(NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_match_a_serial_reference),
        cmocka_unit_test(the_transforms_match_the_c_library),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
