/* Runs a deck, and slows its electrons between steps with a kernel of your own: dv/dt = -RATE v.
 * The energy of a plasma oscillation then decays as exp(-RATE t), with RATE in 1/s.
 *   usage: drag DECK RATE [key=value ...]    such as: drag oscillation.in 1e8 */
#include <math.h>
#include <stdlib.h>

#include "check.h"

static void slow_down(pic_sim *sim, double factor)
{
    pic_domain_info domain;
    check(pic_domain_describe(pic_sim_domain(sim), &domain, &err));
    for (int box = 0; box < domain.boxes; box++) {
        pic_sim_particles electrons;
        check(pic_sim_borrow_species(sim, "electrons", box, PIC_TO_CHANGE_VELOCITIES, &electrons,
                                     &err));
        const int64_t count = electrons.points.count;
        double *vx = electrons.new_v[0], *vy = electrons.new_v[1], *vz = electrons.new_v[2];
#pragma omp target teams distribute parallel for device(domain.device) is_device_ptr(vx, vy, vz)
        for (int64_t i = 0; i < count; i++) {
            vx[i] *= factor;
            vy[i] *= factor;
            vz[i] *= factor;
        }
    }
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: drag DECK RATE [key=value ...]\n", stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    const pic_sim_options options = {.overrides = (const char *const *)argv + 3, .log = stdout};
    pic_sim *sim;
    pic_sim_info info;
    check(pic_sim_create(MPI_COMM_WORLD, argv[1], &options, &sim, &err));
    check(pic_sim_describe(sim, &info, &err));
    for (int64_t step = info.step; step < info.last_step; step++) {
        slow_down(sim, exp(-strtod(argv[2], NULL) * info.dt));
        check(pic_sim_step(sim, 1, &err));
    }
    pic_sim_destroy(&sim);
    MPI_Finalize();
}
