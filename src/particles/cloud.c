#include "particles/cloud.h"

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

PIC_INLINE void terms_of(const pic_group *group, const pic_motion *m, int64_t i, double per_age,
                         int dims, double term[SUMS])
{
    double position[3], *v = &term[SUM_V], *x = &term[SUM_X];
    pic_shifted(group, m, i, 1, dims, position, v);
    const double slowing = pic_slowing(v, m->per_c2);
    term[SUM_ONE] = 1;
    term[SUM_ENERGY] = PIC_V2_SCALE * pic_square(v) * slowing / (1 + slowing);
    for (int axis = 0; axis < 3; axis++) {
        v[axis] *= slowing;
        x[axis] = group->path[0] ? (group->path[axis][i] + 0.5 * m->dt * v[axis]) * per_age : 0;
    }
    for (int k = 0; k < PIC_TENSOR; k++) {
        const int a = pic_tensor_row(k), b = pic_tensor_column(k);
        term[SUM_XX + k] = PIC_V2_SCALE * x[a] * x[b];
        term[SUM_XV + k] = 0.5 * PIC_V2_SCALE * (x[a] * v[b] + x[b] * v[a]);
    }
}

static void add_group(const pic_particles *particles, int g, pic_motion motion, double per_weight,
                      double per_age, pic_exact_sum *sums)
{
    const pic_device *device = &particles->layout->device;
    const pic_group *group = &particles->device_groups[g];
    const pic_lanes lanes = pic_lanes_for(device, (int64_t)particles->groups[g].count);
    const int dims = particles->layout->shape.boxes.grid.dims;
    PIC_KERNEL(device, lanes.items, group, sums)
    for (int64_t lane = 0; lane < lanes.count; lane++) {
        uint64_t digits[PIC_DIGITS * SUMS] = {0};
        for (int64_t i = lane * lanes.apart; i < pic_lane_end(lanes, lane); i += lanes.step) {
            double term[SUMS];
            terms_of(group, &motion, i, per_age, dims, term);
            pic_add_terms(digits, term, group->weight[i] * per_weight, SUMS);
        }
        pic_merge_terms(sums, digits, SUMS);
    }
}

pic_status pic_cloud_of(const pic_particles *particles, int species, const pic_motion *motion,
                        double heaviest, double age, pic_cloud *cloud, pic_error *err)
{
    const pic_layout *layout = particles->layout;
    const double per_weight = pic_per_weight(heaviest), time = age + motion->dt;
    pic_exact_sum *sums = pic_device_zeros(&layout->device, SUMS, sizeof *sums, err);
    for (int patch = 0; sums && patch < layout->shape.patches; patch++)
        add_group(particles, species * layout->shape.patches + patch, *motion, per_weight, 1 / time,
                  sums);
    double mean[SUMS];
    PIC_TRY(pic_total_terms(layout, sums, (pic_exact_sum[SUMS]){0}, SUMS, mean, err));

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
