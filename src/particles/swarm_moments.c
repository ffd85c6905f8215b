#include "particles/swarm_moments.h"

#include "particles/moment_sums.h"

/* Paths are summed as mean velocities, so that all terms have a like size. */
enum {
    SUM_ONE = 0,
    SUM_ENERGY = 1,
    SUM_V = 2,
    SUM_X = 5,
    SUM_XX = 8,
    SUM_XV = SUM_XX + PIC_TENSOR,
    SUMS = SUM_XV + PIC_TENSOR,
};

typedef struct {
    pic_motion motion;
    double per_age; /* 1/s */
} sum_input;

PIC_INLINE double terms_of(const sum_input *input, const pic_container *container, int64_t i,
                           int dims, double term[SUMS])
{
    const pic_motion *m = &input->motion;
    double position[3], *v = &term[SUM_V], *x = &term[SUM_X];
    pic_shifted(container, m, i, 1, dims, position, v);
    const double slowing = pic_slowing(v, m->per_c2);
    term[SUM_ONE] = 1;
    term[SUM_ENERGY] = PIC_V2_SCALE * pic_square(v) * slowing / (1 + slowing);
    for (int axis = 0; axis < 3; axis++) {
        v[axis] *= slowing;
        x[axis] = container->path[0]
                      ? (container->path[axis][i] + 0.5 * m->dt * v[axis]) * input->per_age
                      : 0;
    }
    for (int k = 0; k < PIC_TENSOR; k++) {
        const int a = pic_tensor_row(k), b = pic_tensor_column(k);
        term[SUM_XX + k] = PIC_V2_SCALE * x[a] * x[b];
        term[SUM_XV + k] = 0.5 * PIC_V2_SCALE * (x[a] * v[b] + x[b] * v[a]);
    }
    return container->weight[i];
}

#define ADD_BY_TEAMS add_by_teams_swarm
#include "particles/species_sums.h"

pic_status pic_cloud_of(const pic_particles *particles, int species, const pic_motion *motion,
                        double heaviest, double age, pic_cloud *cloud, pic_error *err)
{
    const double per_weight = pic_per_weight(heaviest), time = age + motion->dt;
    double mean[SUMS];
    PIC_TRY(sum_species(particles, species, (sum_input){*motion, 1 / time}, per_weight, mean, err));

    *cloud = (pic_cloud){.number = mean[SUM_ONE] / per_weight};
    if (cloud->number == 0)
        return PIC_OK;
    for (int k = SUMS - 1; k > SUM_ONE; k--)
        mean[k] /= mean[SUM_ONE];
    const double *v = &mean[SUM_V], *x = &mean[SUM_X];
    cloud->energy = mean[SUM_ENERGY] / PIC_V2_SCALE * particles->species[species].mass / PIC_Q_E;
    for (int axis = 0; axis < 3; axis++) {
        cloud->velocity[axis] = v[axis];
        cloud->centre[axis] = time * x[axis];
    }
    for (int k = 0; k < PIC_TENSOR; k++) {
        const int a = pic_tensor_row(k), b = pic_tensor_column(k);
        cloud->spread[k] = time * time * (mean[SUM_XX + k] / PIC_V2_SCALE - x[a] * x[b]);
        cloud->spreading[k] =
            time * (mean[SUM_XV + k] / PIC_V2_SCALE - 0.5 * (x[a] * v[b] + x[b] * v[a]));
    }
    return PIC_OK;
}
