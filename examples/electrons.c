/* A plasma oscillation in a periodic cube, with particles that this program owns and pushes. They
 * are an array of structs that exists only on the device. On every tenth step, the library deposits
 * their charge, solves for the field, and interpolates the field to them. */
#include <math.h>

#include "check.h"

typedef struct {
    double x[3], v[3], e[3];
} electron;

enum { CELLS = 16, ACROSS = 2 * CELLS, STEPS = 400, SOLVE_EVERY = 10 };

int main(int argc, char **argv)
{
    const double side = 0.01, density = 1e15, charge = -1.602176634e-19, mass = 9.1093837015e-31;
    const double omega = sqrt(density * charge * charge / (8.8541878128e-12 * mass));
    const double dt = 0.01 / omega, total = pow(ACROSS, 3);
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    /* Every rank holds the whole grid, so its particles may go anywhere. */
    const pic_domain_options cube = {.dims = 3,
                                     .cells = {CELLS, CELLS, CELLS},
                                     .size = {side, side, side},
                                     .is_replicated = true};
    pic_domain *domain;
    pic_domain_info info;
    pic_field *rho, *field;
    pic_poisson *poisson;
    check(pic_domain_create(MPI_COMM_WORLD, &cube, &domain, &err));
    check(pic_domain_describe(domain, &info, &err));
    check(pic_field_create(domain, PIC_ON_NODES, 1, &rho, &err));
    check(pic_field_create(domain, PIC_ON_NODES, 3, &field, &err));
    check(pic_poisson_create(domain, PIC_SOLVER_AUTO, 0, &poisson, &err));

    const int device = info.device, count = ((int)total - rank + ranks - 1) / ranks;
    electron *all = pic_domain_alloc(domain, count * sizeof *all, &err);
    check(err.status);
#pragma omp target teams distribute parallel for device(device) is_device_ptr(all)
    for (int i = 0; i < count; i++) {
        all[i] = (electron){0};
        for (int axis = 0, rest = i * ranks + rank; axis < 3; axis++, rest /= ACROSS)
            all[i].x[axis] = (rest % ACROSS + 0.5) * side / ACROSS;
        all[i].x[2] += 1e-3 * side * sin(2 * M_PI * all[i].x[2] / side);
    }

    const pic_points points = {count, {&all->x[0], &all->x[1], &all->x[2]}, sizeof *all, false};
    const pic_amounts charges = {.factor = charge * density * pow(side, 3) / total};
    double *const gathered[3] = {&all->e[0], &all->e[1], &all->e[2]};
    for (int step = 0; step < STEPS; step++) {
        if (step % SOLVE_EVERY == 0) {
            check(pic_field_set(rho, 0, &err));
            check(pic_field_deposit(rho, 0, &points, &charges, PIC_SCATTER_AUTO, NULL, &err));
            check(pic_poisson_solve(poisson, rho, NULL, NULL, field, &err));
            check(pic_field_gather(field, &points, gathered, sizeof *all, NULL, &err));
        }
        double squares = 0;
#pragma omp target teams distribute parallel for device(device) is_device_ptr(all)                 \
    reduction(+ : squares)
        for (int i = 0; i < count; i++) {
            for (int axis = 0; axis < 3; axis++) {
                all[i].v[axis] += charge / mass * all[i].e[axis] * dt;
                all[i].x[axis] += all[i].v[axis] * dt;
                squares += all[i].v[axis] * all[i].v[axis];
            }
        }
        MPI_Allreduce(MPI_IN_PLACE, &squares, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        if (rank == 0 && step % SOLVE_EVERY == 0)
            printf("omega_p t = %5.2f  rms speed = %.10g m/s\n", (step + 1) * dt * omega,
                   sqrt(squares / total));
    }

    pic_domain_free(domain, all);
    pic_poisson_destroy(&poisson);
    pic_field_destroy(&field);
    pic_field_destroy(&rho);
    pic_domain_destroy(&domain);
    MPI_Finalize();
}
