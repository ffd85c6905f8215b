/* The ghost exchanges against whole-grid arrays, which each rank works out alone. */
#include "fields/halo.h"
#include "fields/multifab.h"
#include "grids.h"

enum { MOST_CELLS = 7, MOST_NODES = 8 * 8 * 8, NOWHERE = -1 };

typedef struct {
    int node; /* in the whole grid; NOWHERE behind a wall, and in a small patch's padding */
    bool is_owner;
} place;

static place place_of(const pic_shape *shape, int64_t index)
{
    const pic_grid *grid = &shape->boxes.grid;
    const pic_box box = pic_patch_box(shape, (int)(index / shape->patch_nodes));
    place at = {.is_owner = true};
    for (int axis = grid->dims - 1; axis >= 0; axis--) {
        const int offset =
            (int)(index % shape->patch_nodes) / shape->stride[axis] % shape->extent[axis] - 1;
        const int cells = grid->cells[axis], node = box.lo[axis] + offset;
        const bool periodic = pic_is_periodic(grid, axis);
        if (offset > box.cells[axis] + 1 || (!periodic && (node < 0 || node > cells)))
            return (place){.node = NOWHERE};
        at.is_owner &= offset >= 0 && (offset < box.cells[axis] ||
                                       (offset == box.cells[axis] && !periodic && node == cells));
        at.node = at.node * (cells + 1) + (periodic ? (node + cells) % cells : node);
    }
    return at;
}

/* What a rank holds before the exchange: all 64 bits in use, and different everywhere. */
static uint64_t initial_word(const pic_shape *shape, int64_t index, int component)
{
    uint64_t seed = (uint64_t)(shape->first_box * (int64_t)shape->patch_nodes + index) << 8;
    seed += component;
    return place_of(shape, index).node == NOWHERE ? 0 : draw_bits(&seed);
}

static int64_t count_wrong_words(const pic_multifab *fab, const uint64_t *words, int c, bool sum)
{
    const pic_layout *layout = fab->layout;
    uint64_t whole[MOST_NODES] = {0};
    for (int rank = 0; rank < layout->ranks; rank++) {
        const pic_shape shape = pic_shape_of_rank(&layout->shape.boxes, rank);
        for (int64_t index = 0; index < shape.nodes; index++) {
            const place at = place_of(&shape, index);
            if (at.node != NOWHERE && (sum || at.is_owner))
                whole[at.node] += initial_word(&shape, index, c);
        }
    }
    int64_t wrong = 0;
    for (int64_t index = 0; index < layout->shape.nodes; index++) {
        const place at = place_of(&layout->shape, index);
        if (at.node != NOWHERE)
            wrong += words[c * fab->component_stride + index * fab->node_stride] !=
                     (sum && !at.is_owner ? 0 : whole[at.node]);
    }
    return wrong;
}

static void check_exchange(pic_multifab fab, bool sum)
{
    const pic_layout *layout = fab.layout;
    const size_t bytes = pic_multifab_size(&fab) * sizeof(uint64_t);
    uint64_t *words = test_calloc(bytes + 1, 1);
    for (int c = 0; c < fab.components; c++)
        for (int64_t index = 0; index < layout->shape.nodes; index++)
            words[c * fab.component_stride + index * fab.node_stride] =
                initial_word(&layout->shape, index, c);
    pic_upload(&layout->device, fab.counts, words, bytes);
    (sum ? pic_multifab_sum_ghosts : pic_multifab_fill_ghosts)(&fab);
    pic_download(&layout->device, words, fab.counts, bytes);

    int64_t wrong = 0;
    for (int c = 0; c < fab.components; c++)
        wrong += count_wrong_words(&fab, words, c, sum);
    test_free(words);
    pic_multifab_free(&fab);
    /* All ranks must fail together. */
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT64_T, MPI_SUM, layout->comm);
    assert_int_equal(wrong, 0);
}

/* The grids include axes of one cell, unequal boxes, and ranks without a box. */
static void check_random_grids(bool sum)
{
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    uint64_t seed = 1;
    for (int trial = 0; trial < 60; trial++) {
        const pic_boxes boxes = draw_boxes(&seed, 1 + trial % 3, MOST_CELLS, ranks);
        pic_error err = {0};
        pic_layout layout;
        assert_int_equal(
            pic_layout_create(&layout, MPI_COMM_WORLD, pic_device_open(0), &boxes, &err), PIC_OK);
        check_exchange(pic_multifab_planar(&layout, trial % 2 ? 1 : PIC_HALO_BATCH + 1, &err), sum);
        check_exchange(pic_multifab_vectors(&layout, boxes.grid.dims, &err), sum);
        pic_layout_destroy(&layout);
    }
}

TEST(filling_gives_every_copy_its_owners_value)
{
    check_random_grids(false);
}

TEST(summing_moves_every_copy_into_its_owner)
{
    check_random_grids(true);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filling_gives_every_copy_its_owners_value),
        cmocka_unit_test(summing_moves_every_copy_into_its_owner),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
