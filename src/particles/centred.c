#include "particles/centred.h"

#include "particles/moment_sums.h"

enum { SUM_V = 0, SUM_X = 3, SUM_ONE = 6, SUM_V2 = 7, SUMS = 8 };

static void add_moments(const pic_particles *particles, int g, pic_motion motion, double per_weight,
                        pic_exact_sum *sums)
{
    const pic_device *device = &particles->layout->device;
    const pic_group *group = &particles->device_groups[g];
    const pic_lanes lanes = pic_lanes_for(device, (int64_t)particles->groups[g].count);
    const int dims = particles->layout->shape.boxes.grid.dims;
    PIC_KERNEL(device, lanes.items, group, sums)
    for (int64_t lane = 0; lane < lanes.count; lane++) {
        uint64_t digits[PIC_DIGITS * SUMS] = {0};
        for (int64_t i = lane * lanes.apart; i < pic_lane_end(lanes, lane); i += lanes.step) {
            double term[SUMS], *v = &term[SUM_V];
            pic_shifted(group, &motion, i, 0.5, dims, &term[SUM_X], v);
            term[SUM_ONE] = 1;
            term[SUM_V2] = PIC_V2_SCALE * pic_square(v);
            if (motion.per_c2 != 0) {
                const double gamma = pic_gamma(pic_square(v), motion.per_c2);
                term[SUM_V2] *= 2 / (1 + gamma);
                for (int axis = 0; axis < 3; axis++)
                    v[axis] /= gamma;
            }
            pic_add_terms(digits, term, group->weight[i] * per_weight, SUMS);
        }
        pic_merge_terms(sums, digits, SUMS);
    }
}

pic_status pic_moments_of(const pic_particles *particles, int species, const pic_motion *motion,
                          double heaviest, pic_moments *moments, pic_error *err)
{
    const pic_layout *layout = particles->layout;
    const pic_grid *grid = &layout->shape.boxes.grid;
    const double per_weight = pic_per_weight(heaviest);
    pic_exact_sum *sums = pic_device_zeros(&layout->device, SUMS, sizeof *sums, err);
    for (int patch = 0; sums && patch < layout->shape.patches; patch++)
        add_moments(particles, species * layout->shape.patches + patch, *motion, per_weight, sums);
    double total[SUMS];
    PIC_TRY(pic_total_terms(layout, sums, (pic_exact_sum[SUMS]){0}, SUMS, total, err));

    *moments = (pic_moments){.macroparticles = pic_particles_alive(particles, species),
                             .number = total[SUM_ONE] / per_weight,
                             .energy = 0.5 * particles->species[species].mass * total[SUM_V2] /
                                       (PIC_V2_SCALE * per_weight)};
    MPI_Allreduce(MPI_IN_PLACE, &moments->macroparticles, 1, MPI_INT64_T, MPI_SUM, layout->comm);
    for (int axis = 0; axis < 3 && total[SUM_ONE] > 0; axis++) {
        moments->velocity[axis] = total[SUM_V + axis] / total[SUM_ONE];
        moments->position[axis] =
            grid->origin[axis] + grid->spacing[axis] * total[SUM_X + axis] / total[SUM_ONE];
    }
    return PIC_OK;
}

void pic_centred_velocities(const pic_particles *particles, int group, const pic_motion *motion,
                            int axis, double *velocities)
{
    const pic_group *g = &particles->device_groups[group];
    const pic_motion m = *motion;
    const int64_t count = (int64_t)particles->groups[group].count;
    const int dims = particles->layout->shape.boxes.grid.dims;
    PIC_KERNEL(&particles->layout->device, count, g, velocities)
    for (int64_t i = 0; i < count; i++) {
        double x[3], v[3];
        pic_shifted(g, &m, i, 0.5, dims, x, v);
        velocities[i] = v[axis];
    }
}

void pic_stagger_velocities(const pic_particles *particles, int species, const pic_motion *motion)
{
    const pic_shape *shape = &particles->layout->shape;
    const pic_motion m = *motion;
    const int dims = shape->boxes.grid.dims;
    for (int group = species * shape->patches; group < (species + 1) * shape->patches; group++) {
        const pic_group *g = &particles->device_groups[group];
        const int64_t count = (int64_t)particles->groups[group].count;
        PIC_KERNEL(&particles->layout->device, count, g)
        for (int64_t i = 0; i < count; i++) {
            double x[3], v[3];
            pic_shifted(g, &m, i, -0.5, dims, x, v);
            for (int axis = 0; axis < 3; axis++)
                g->v[axis][i] = v[axis];
        }
    }
}
