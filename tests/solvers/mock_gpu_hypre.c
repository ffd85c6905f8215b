/* hypre_system.c, compiled as for a GPU's HYPRE. The host's HYPRE does the arithmetic, and the
 * linker's --wrap records which GPU is chosen, and whether work is left in HYPRE's stream. */
#include <stdio.h>

#include <HYPRE_sstruct_mv.h>

#include "solvers/hypre_system.h"
#include "solvers/solver.h"
#include "support.h"

static int chosen_gpu = -1, gpu_at_start = -1, policy = -1, queued_calls, early_uploads;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define WRAP(name, effect, parameters, ...)                                                        \
    HYPRE_Int __real_##name parameters;                                                            \
    HYPRE_Int __wrap_##name parameters                                                             \
    {                                                                                              \
        effect;                                                                                    \
        return __real_##name(__VA_ARGS__);                                                         \
    }
#define BOX HYPRE_Int part, HYPRE_Int *lo, HYPRE_Int *hi, HYPRE_Int variable

#ifdef HYPRE_Init /* a macro in later releases */
WRAP(HYPRE_Initialize, gpu_at_start = chosen_gpu, (void))
#else
WRAP(HYPRE_Init, gpu_at_start = chosen_gpu, (void))
#endif
WRAP(HYPRE_SetExecutionPolicy, policy = (int)wanted, (HYPRE_ExecutionPolicy wanted),
     HYPRE_EXEC_HOST)
WRAP(HYPRE_SStructVectorSetBoxValues, queued_calls++, (HYPRE_SStructVector v, BOX, double *values),
     v, part, lo, hi, variable, values)
WRAP(HYPRE_SStructVectorGetBoxValues, queued_calls++, (HYPRE_SStructVector v, BOX, double *values),
     v, part, lo, hi, variable, values)
WRAP(HYPRE_SStructMatrixAddToBoxValues, queued_calls++,
     (HYPRE_SStructMatrix m, BOX, HYPRE_Int count, HYPRE_Int *entries, double *values), m, part, lo,
     hi, variable, count, entries, values)

HYPRE_Int __wrap_hypre_SetDevice(int id, void *handle __attribute__((unused)))
{
    chosen_gpu = id;
    return 0;
}

HYPRE_Int __wrap_hypre_ForceSyncComputeStream(void)
{
    queued_calls = 0;
    return 0;
}

void __real_pic_upload(const pic_device *device, void *to, const void *from, size_t bytes);
void __wrap_pic_upload(const pic_device *device, void *to, const void *from, size_t bytes)
{
    early_uploads += queued_calls > 0;
    __real_pic_upload(device, to, from, bytes);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

TEST(hypre_starts_on_the_ranks_gpu)
{
    pic_hypre_start(&(pic_device){.id = 3});
    assert_int_equal(gpu_at_start, 3);
    assert_int_equal(policy, HYPRE_EXEC_DEVICE);

    const pic_device host = pic_host_as_device();
    pic_hypre_start(&host);
    assert_int_equal(chosen_gpu, 3);
    assert_int_equal(policy, HYPRE_EXEC_HOST);
}

TEST(no_array_is_touched_before_hypre_is_done_with_it)
{
    enum { CELLS = 8 };
    const pic_grid grid = {.dims = 1,
                           .cells = {CELLS, 1, 1},
                           .spacing = {1, 1, 1},
                           .wall = {PIC_DIRICHLET, PIC_DIRICHLET}};
    const pic_boxes boxes = pic_boxes_divide(&grid, (int[]){CELLS, 1, 1}, 1);
    const pic_device host = pic_host_as_device();
    pic_layout layout;
    pic_operator op;
    pic_rows rows;
    pic_hypre_system *system;
    pic_error err = {0};
    assert_int_equal(pic_layout_create(&layout, MPI_COMM_WORLD, host, &boxes, &err), PIC_OK);
    assert_int_equal(pic_operator_create(&op, &layout, NULL, 3, 0, &err), PIC_OK);
    const pic_solver_layout layouts = {.outer = &layout, .inner = &layout};
    assert_int_equal(pic_rows_create(&rows, &layouts, &op, &err), PIC_OK);
    assert_int_equal(pic_hypre_system_create(&system, &layout, &rows, &host, &err), PIC_OK);
    assert_int_equal(early_uploads + queued_calls, 0);

    double values[CELLS - 1] = {1};
    void (*const calls[])(pic_hypre_system *,
                          double *) = {pic_hypre_set_right_hand_side, pic_hypre_set_solution,
                                       pic_hypre_get_solution, pic_hypre_get_product};
    for (int k = 0; k < COUNT(calls); k++) {
        calls[k](system, values);
        assert_int_equal(queued_calls, 0);
    }
    assert_true(values[0] == 2 && values[1] == -1); /* the matrix's first column */
    pic_hypre_system_destroy(system);
    pic_rows_destroy(&rows);
    pic_operator_destroy(&op, &host);
    pic_layout_destroy(&layout);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hypre_starts_on_the_ranks_gpu),
        cmocka_unit_test(no_array_is_touched_before_hypre_is_done_with_it),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pic_hypre_stop();
    MPI_Finalize();
    return failures;
}
