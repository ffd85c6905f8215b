/* Times the three methods of pic_field_deposit, for particles in random order and sorted by cell.
 * usage: pic-scatter [PARTICLES]. Prints nanoseconds per particle: the best of five, in rotation.
 */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/random.h"
#include "particles/deposit_amounts.h"

enum { REPEATS = 5, METHODS = 3 };

static void place(const pic_device *device, double *x, int64_t count, int dims, int side,
                  bool is_sorted)
{
    const double per_particle = pow(side, dims) / (double)count;
    PIC_KERNEL(device, count, x)
    for (int64_t i = 0; i < count; i++) {
        const pic_words words = pic_random(1, i, 0, PIC_RANDOM_LOADED_STATE, 0);
        int64_t cell = (int64_t)((double)i * per_particle);
        for (int axis = 0; axis < dims; axis++, cell /= side)
            x[axis * count + i] = is_sorted ? (double)(cell % side) + pic_uniform(words.v[axis])
                                            : side * pic_uniform(words.v[axis]);
    }
}

static void time_methods(const pic_depositor *s, const pic_amount_job *job, pic_error *err)
{
    double best[METHODS] = {INFINITY, INFINITY, INFINITY};
    for (int k = 0; k < REPEATS * METHODS; k++) {
        const double start = omp_get_wtime();
        pic_deposit_amounts(s, job, PIC_SCATTER_DIRECT + k % METHODS, err);
        best[k % METHODS] = fmin(best[k % METHODS], omp_get_wtime() - start);
    }
    for (int k = 0; k < METHODS; k++)
        printf(" %.1f |", 1e9 * best[k] / (double)job->view.count);
    putchar('\n');
}

static void time_grid(pic_device device, double *x, int64_t count, int dims, int side,
                      pic_error *err)
{
    pic_grid grid = {.dims = dims, .cells = {1, 1, 1}, .spacing = {1, 1, 1}};
    for (int axis = 0; axis < dims; axis++)
        grid.cells[axis] = side;
    const pic_boxes boxes = pic_boxes_divide(&grid, grid.cells, 1);
    pic_layout layout;
    pic_depositor depositor = {0};
    if (pic_layout_create(&layout, MPI_COMM_SELF, device, &boxes, err) == PIC_OK)
        pic_depositor_create(&depositor, &layout, err);
    pic_amount_job job = {.view = pic_particle_view_on(&layout.shape, count), .scale = 0x1p30};
    for (int axis = 0; axis < dims; axis++)
        job.view.position[axis] = (const char *)&x[axis * count];
    for (int is_sorted = 0; is_sorted < 2 && !err->status; is_sorted++) {
        place(&device, x, count, dims, side, is_sorted);
        printf("| %dD, %d across | %.3g | %s |", dims, side, (double)count / pow(side, dims),
               is_sorted ? "sorted" : "random");
        time_methods(&depositor, &job, err);
    }
    pic_depositor_destroy(&depositor);
    pic_layout_destroy(&layout);
}

int main(int argc, char **argv)
{
    const int64_t count = argc > 1 ? strtoll(argv[1], NULL, 10) : 1 << 21;
    if (argc > 2 || count < 1) {
        fputs("usage: pic-scatter [PARTICLES]\n", stderr);
        return EXIT_FAILURE;
    }
    MPI_Init(NULL, NULL);
    pic_error err = {0};
    const pic_device device = pic_device_open(0);
    double *x = pic_device_alloc(&device, count, 3 * sizeof *x, &err);
    static const int grids[][2] = {{1, 128}, {2, 256}, {3, 64}, {3, 256}};
    puts("| Cells | Particles per cell | Order | direct | tiles | inverted |\n"
         "|---|---|---|---|---|---|");
    for (size_t k = 0; k < sizeof grids / sizeof *grids && !err.status; k++)
        time_grid(device, x, count, grids[k][0], grids[k][1], &err);
    if (err.status)
        fprintf(stderr, "error: %s\n", err.message);
    pic_device_free(&device, x);
    MPI_Finalize();
    return err.status ? EXIT_FAILURE : EXIT_SUCCESS;
}
