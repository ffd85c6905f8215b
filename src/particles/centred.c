#include "particles/centred.h"

/* The position, and the velocity `pushes` of a push later. */
PIC_INLINE void shifted(const pic_group *group, const pic_motion *m, int64_t i, double pushes,
                        int dims, double x[3], double v[3])
{
    for (int axis = 0; axis < 3; axis++) {
        x[axis] = axis < dims ? group->x[axis][i] : 0;
        v[axis] = group->v[axis][i];
    }
    pic_gather_and_accelerate(m, group, x, v, pushes * m->kick, dims, m->is_external);
}

PIC_INLINE void shifted_in_any(const pic_group *group, const pic_motion *m, int64_t i,
                               double pushes, int dims, double x[3], double v[3])
{
    if (dims == 1)
        shifted(group, m, i, pushes, 1, x, v);
    else if (dims == 2)
        shifted(group, m, i, pushes, 2, x, v);
    else
        shifted(group, m, i, pushes, 3, x, v);
}

enum { SUM_V = 0, SUM_X = 3, SUM_ONE = 6, SUM_V2 = 7, SUMS = 8 };

/* Raises the terms in an exact sum, which then resolves 1e-22 of the heaviest weight. */
#define HEADROOM 0x1p10

/* Lowers the squares of speeds, so that billions of runaway electrons still fit. */
#define V2_SCALE 0x1p-16

static void add_moments(const pic_particles *particles, int g, pic_motion motion, double per_weight,
                        pic_exact_sum *sums)
{
    const pic_device *device = &particles->layout->device;
    const pic_group *group = &particles->device_groups[g];
    const pic_lanes lanes = pic_lanes_for(device, (int64_t)particles->groups[g].count);
    const int dims = particles->layout->shape.boxes.grid.dims;
    PIC_KERNEL(device, lanes.items, group, sums)
    for (int64_t lane = 0; lane < lanes.count; lane++) {
        uint64_t digit[PIC_DIGITS][SUMS] = {0}; /* this way round, all sums share a vector */
        for (int64_t i = lane * lanes.apart; i < pic_lane_end(lanes, lane); i += lanes.step) {
            double term[SUMS], *v = &term[SUM_V];
            shifted_in_any(group, &motion, i, 0.5, dims, &term[SUM_X], v);
            term[SUM_ONE] = 1;
            term[SUM_V2] = V2_SCALE * pic_square(v);
            if (motion.per_c2 != 0) {
                const double gamma = pic_gamma(pic_square(v), motion.per_c2);
                term[SUM_V2] *= 2 / (1 + gamma);
                for (int axis = 0; axis < 3; axis++)
                    v[axis] /= gamma;
            }
            const double weight = group->weight[i] * per_weight;
            for (int k = 0; k < SUMS; k++) {
                pic_exact_sum one = {0};
                pic_exact_add(&one, term[k] * weight);
                for (int d = 0; d < PIC_DIGITS; d++)
                    digit[d][k] += one.digit[d];
            }
        }
        for (int k = 0; k < SUMS; k++)
            pic_exact_merge(&sums[k],
                            &(pic_exact_sum){{digit[0][k], digit[1][k], digit[2][k], digit[3][k]}});
    }
}

pic_status pic_moments_of(const pic_particles *particles, int species, const pic_motion *motion,
                          double heaviest, pic_moments *moments, pic_error *err)
{
    const pic_layout *layout = particles->layout;
    const pic_grid *grid = &layout->shape.boxes.grid;
    pic_exact_sum sums[SUMS] = {0};
    pic_exact_sum *shared = pic_device_clone(&layout->device, sums, SUMS, sizeof *sums, err);
    const double per_weight = pic_exact_scale(heaviest) * (0x1p-60 * HEADROOM);
    if (shared) {
        for (int patch = 0; patch < layout->shape.patches; patch++)
            add_moments(particles, species * layout->shape.patches + patch, *motion, per_weight,
                        shared);
        pic_download(&layout->device, sums, shared, sizeof sums);
        pic_device_free(&layout->device, shared);
    }
    PIC_TRY(pic_agree(layout->comm, err));

    double total[SUMS];
    pic_exact_totals(layout->comm, sums, SUMS, total);
    *moments = (pic_moments){.macroparticles = pic_particles_alive(particles, species),
                             .number = total[SUM_ONE] / per_weight,
                             .energy = 0.5 * particles->species[species].mass * total[SUM_V2] /
                                       (V2_SCALE * per_weight)};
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
        shifted_in_any(g, &m, i, 0.5, dims, x, v);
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
            shifted_in_any(g, &m, i, -0.5, dims, x, v);
            for (int axis = 0; axis < 3; axis++)
                g->v[axis][i] = v[axis];
        }
    }
}
