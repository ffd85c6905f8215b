/* Particles release a tracer into a field on cells. This shows two ways to do that without data
 * races: the library's deposit, and atomic additions in your own kernel. Each rank holds only the
 * particles in its own boxes. */
#include "check.h"

enum { CELLS = 24, PER_CELL = 50 };

/* Places a row of particles along x in each cell of a box, and adds what they release to the view.
 * A particle at x, in m, releases 1e6 x molecules. */
static void release(int device, pic_box box, pic_view view, double *x, double *y, double *amount)
{
    const int count = box.cells[0] * box.cells[1] * PER_CELL;
    int missed = 0;
#pragma omp target teams distribute parallel for device(device) is_device_ptr(x, y, amount)        \
    firstprivate(box, view) reduction(+ : missed)
    for (int n = 0; n < count; n++) {
        const int cell = n / PER_CELL;
        const int i = box.lo[0] + cell % box.cells[0], j = box.lo[1] + cell / box.cells[0];
        x[n] = (i + (n % PER_CELL + 0.5) / PER_CELL) / CELLS;
        y[n] = (j + 0.5) / CELLS;
        amount[n] = 1e6 * x[n];
        /* Half of the amount goes to the next cell along y, which may be a ghost cell. */
        for (int up = 0; up < 2; up++)
            missed += !pic_view_add(&view, i, j + up, 0, 0, 0.5 * amount[n] * CELLS * CELLS);
    }
    if (missed)
        MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Integrates the field over y at each x, in molecules per m^2. `plane` is device work space. */
static void integrate(const pic_field *field, int device, double *plane, double *columns)
{
    const pic_sweep along_y = {.axis = 1, .operation = PIC_ALONG_INTEGRAL};
    check(pic_field_reduce(field, 0, &along_y, plane, CELLS, &err));
#pragma omp target device(device) is_device_ptr(plane) map(from : columns[ : CELLS])
    for (int i = 0; i < CELLS; i++)
        columns[i] = plane[i];
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const pic_domain_options channel = {
        .dims = 2, .cells = {CELLS, CELLS}, .size = {1, 1}, .wall = {PIC_NEUMANN, PIC_NEUMANN}};
    pic_domain *domain;
    pic_domain_info info;
    pic_field *deposited, *added;
    check(pic_domain_create(MPI_COMM_WORLD, &channel, &domain, &err));
    check(pic_domain_describe(domain, &info, &err));
    check(pic_field_create(domain, PIC_ON_CELLS, 1, &deposited, &err));
    check(pic_field_create(domain, PIC_ON_CELLS, 1, &added, &err));

    const int most = CELLS * CELLS * PER_CELL;
    double *x = pic_domain_alloc(domain, 3 * sizeof *x * most, &err);
    check(err.status);
    double *y = x + most, *amount = y + most;
    pic_points points = {.position = {x, y}};
    for (int b = 0; b < info.boxes; b++) {
        pic_box box;
        pic_view view;
        check(pic_domain_box(domain, b, &box, &err));
        check(pic_field_view(added, b, &view, &err));
        release(info.device, box, view, x + points.count, y + points.count, amount + points.count);
        points.count += box.cells[0] * box.cells[1] * PER_CELL;
    }
    check(pic_field_sum_ghosts(added, &err));
    check(pic_field_deposit(deposited, 0, &points, &(pic_amounts){amount, 0, 1}, PIC_SCATTER_AUTO,
                            NULL, &err));

    double by_deposit[CELLS], by_kernel[CELLS];
    integrate(deposited, info.device, x, by_deposit);
    integrate(added, info.device, x, by_kernel);
    for (int i = 0; rank == 0 && i < CELLS; i++)
        printf("x = %.15g m  deposited = %.17g  added = %.12g\n", (i + 0.5) / CELLS, by_deposit[i],
               by_kernel[i]);

    pic_domain_free(domain, x);
    pic_field_destroy(&added);
    pic_field_destroy(&deposited);
    pic_domain_destroy(&domain);
    MPI_Finalize();
}
