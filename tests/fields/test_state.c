/* The list of state, with a made-up module that moves from one division of a grid to another. */
#include <string.h>

#include "fields/halo.h"
#include "fields/state.h"
#include "grids.h"

enum { MOST_CELLS = 7, MOST_ROWS = 5 };

typedef struct {
    int64_t rows, setting;
    double total, pair[2], log[MOST_ROWS];
    pic_multifab planar, vectors;
    bool has_same_setting;
} module;

static void register_module(pic_state *list, module *m)
{
    m->has_same_setting = pic_register_setting(list, "/module", "setting", m->setting);
    pic_register(list, "/module", "rows", PIC_AS_INTEGER(m->rows), PIC_REQUIRED);
    pic_register(list, "/module", "log", PIC_AS_LIST(m->log, m->rows), PIC_REQUIRED);
    pic_register(list, "/module", "total", PIC_AS_REAL(m->total), PIC_UNSAVED);
    pic_register(list, "/other", "total", PIC_AS_RECORD(m->pair), PIC_OPTIONAL);
    for (int c = 0; c < m->planar.components; c++)
        pic_register(list, "", PIC_KEY("p%d", c), PIC_AS_MULTIFAB(m->planar, c), PIC_REQUIRED);
    for (int c = 0; c < m->vectors.components; c++)
        pic_register(list, "", PIC_KEY("v%d", c), PIC_AS_MULTIFAB(m->vectors, c), PIC_REQUIRED);
}

/* Different on each node of the grid, and for each component. */
static double value_at(const pic_shape *shape, int64_t index, int component)
{
    int node[3];
    pic_node_at(shape, index, node);
    pic_wrap_node(&shape->boxes.grid, node);
    return 1 + node[0] + 10 * node[1] + 100 * node[2] + 1000 * component;
}

/* Counts the nodes with a flag whose value was wrong, and then sets them. */
static int64_t correct_nodes(const pic_multifab *fab, unsigned flag)
{
    const pic_shape *shape = &fab->layout->shape;
    const size_t bytes = pic_multifab_size(fab) * sizeof(double);
    double *values = malloc(bytes + 1);
    assert_non_null(values);
    pic_download(&fab->layout->device, values, fab->values, bytes);
    int64_t wrong = 0;
    for (int64_t index = 0; index < shape->nodes; index++) {
        for (int c = 0; c < fab->components && pic_node_flags(shape, index) & flag; c++) {
            double *value = &values[c * fab->component_stride + index * fab->node_stride];
            wrong += *value != value_at(shape, index, c);
            *value = value_at(shape, index, c);
        }
    }
    pic_upload(&fab->layout->device, fab->values, values, bytes);
    free(values);
    return wrong;
}

static module module_on(const pic_layout *layout, pic_error *err)
{
    return (module){.planar = pic_multifab_planar(layout, 2, err),
                    .vectors = pic_multifab_vectors(layout, 3, err)};
}

static void check_move(const pic_layout *before, const pic_layout *after)
{
    pic_error err = {0};
    pic_halo *plan;
    assert_int_equal(pic_halo_create(&plan, after, before, &err), PIC_OK);
    module from = module_on(before, &err), to = module_on(after, &err);
    correct_nodes(&from.planar, PIC_NODE_OWNED);
    correct_nodes(&from.vectors, PIC_NODE_OWNED);
    pic_state listed = {.err = &err};
    register_module(&listed, &from);

    pic_state_move move = {&listed, plan};
    pic_state restored = pic_state_from_list(&move, &err);
    register_module(&restored, &to);
    assert_int_equal(correct_nodes(&to.planar, PIC_NODE_IN_BOX), 0);
    assert_int_equal(correct_nodes(&to.vectors, PIC_NODE_IN_BOX), 0);

    pic_relocate_multifabs(move, after, &err);
    assert_true(from.planar.layout == after && from.vectors.layout == after);
    assert_int_equal(from.vectors.node_stride, to.vectors.node_stride);
    assert_int_equal(correct_nodes(&from.planar, PIC_NODE_OWNED), 0);
    assert_int_equal(correct_nodes(&from.vectors, PIC_NODE_OWNED), 0);
    assert_int_equal(err.status, PIC_OK);

    pic_multifab_free(&to.planar);
    pic_multifab_free(&to.vectors);
    pic_fail(&err, PIC_ERR_MEMORY, "as if the new boxes did not fit");
    pic_relocate_multifabs(move, NULL, &err);
    assert_true(!from.planar.values && !from.vectors.values);
    pic_state_free(&listed);
    pic_halo_destroy(plan);
}

TEST(multifabs_follow_to_other_boxes)
{
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    uint64_t seed = 1;
    for (int trial = 0; trial < 12; trial++) {
        const pic_boxes one = draw_boxes(&seed, 1 + trial % 3, MOST_CELLS, ranks);
        const pic_boxes other = pic_boxes_divide(&one.grid, (int[3]){2, 3, 4}, ranks);
        const pic_device device = pic_device_open(0);
        pic_error err = {0};
        pic_layout before, after;
        assert_int_equal(pic_layout_create(&before, MPI_COMM_WORLD, device, &one, &err), PIC_OK);
        assert_int_equal(pic_layout_create(&after, MPI_COMM_WORLD, device, &other, &err), PIC_OK);
        check_move(&before, &after);
        pic_layout_destroy(&before);
        pic_layout_destroy(&after);
    }
}

TEST(host_values_are_restored_as_they_were_listed)
{
    pic_error err = {0};
    module from = {.rows = 3, .setting = 7, .total = 0.5, .pair = {1, 2}, .log = {3, 4, 5, 6}};
    pic_state listed = {.err = &err};
    register_module(&listed, &from);
    from = (module){0}; /* the list has copies */

    pic_state_move move = {.listed = &listed};
    pic_state restored = pic_state_from_list(&move, &err);
    for (int64_t setting = 7; setting <= 8; setting++) {
        module to = {.setting = setting};
        register_module(&restored, &to);
        assert_true(to.rows == 3 && to.total == 0.5 && to.pair[0] == 1 && to.pair[1] == 2);
        assert_memory_equal(to.log, ((double[MOST_ROWS]){3, 4, 5}), sizeof to.log);
        assert_true(to.setting == setting && to.has_same_setting == (setting == 7));
    }
    assert_int_equal(err.status, PIC_OK);
    pic_state_free(&listed);
}

static void assert_refused(pic_state *list, const char *name, pic_state_value value,
                           pic_presence presence)
{
    assert_false(pic_register(list, "/module", name, value, presence));
    assert_non_null(strstr(list->err->message, PIC_KEY("/module/%s ", name)));
    *list->err = (pic_error){0};
}

TEST(only_an_optional_value_may_be_absent)
{
    pic_error err = {0};
    module m = {.rows = 2};
    pic_state listed = {.err = &err};
    register_module(&listed, &m);
    pic_state_move move = {.listed = &listed};
    pic_state restored = pic_state_from_list(&move, &err);

    double added = 9;
    assert_false(pic_register(&restored, "/module", "added", PIC_AS_REAL(added), PIC_OPTIONAL));
    assert_true(added == 9 && err.status == PIC_OK);
    assert_refused(&restored, "added", PIC_AS_REAL(added), PIC_REQUIRED);
    assert_refused(&restored, "log", PIC_AS_LIST(m.log, 3), PIC_OPTIONAL);
    assert_refused(&listed, "empty", PIC_AS_MULTIFAB(m.planar, 0), PIC_OPTIONAL);
    pic_state_free(&listed);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(multifabs_follow_to_other_boxes),
        cmocka_unit_test(host_values_are_restored_as_they_were_listed),
        cmocka_unit_test(only_an_optional_value_may_be_absent),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
