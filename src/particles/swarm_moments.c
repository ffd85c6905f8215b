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
_Static_assert(SUMS < PIC_MOST_SUMS + 1, "the sums must fit a pic_sum_buffer");

PIC_INLINE void terms_of(const pic_container *container, const pic_motion *m, int64_t i,
                         double per_age, int dims, double term[SUMS])
{
    double position[3], *v = &term[SUM_V], *x = &term[SUM_X];
    pic_shifted(container, m, i, 1, dims, position, v);
    const double slowing = pic_slowing(v, m->per_c2);
    term[SUM_ONE] = 1;
    term[SUM_ENERGY] = PIC_V2_SCALE * pic_square(v) * slowing / (1 + slowing);
    for (int axis = 0; axis < 3; axis++) {
        v[axis] *= slowing;
        x[axis] =
            container->path[0] ? (container->path[axis][i] + 0.5 * m->dt * v[axis]) * per_age : 0;
    }
    for (int k = 0; k < PIC_TENSOR; k++) {
        const int a = pic_tensor_row(k), b = pic_tensor_column(k);
        term[SUM_XX + k] = PIC_V2_SCALE * x[a] * x[b];
        term[SUM_XV + k] = 0.5 * PIC_V2_SCALE * (x[a] * v[b] + x[b] * v[a]);
    }
}

#if PIC_OFFLOAD
static void add_by_teams(const pic_particles *particles, int species, const pic_motion *motion,
                         double per_weight, double per_age, pic_exact_sum *totals)
{
    const pic_shape *shape = &particles->layout->shape;
    const int dims = shape->boxes.grid.dims, patches = shape->patches;
    const int parts = pic_species_parts(particles, species);
    const pic_container *containers = &particles->device_containers[(ptrdiff_t)species * patches];
    pic_sum_buffer *buffer = particles->sum_buffer;
    buffer->motion = *motion;
    PIC_PART_TEAMS(&particles->layout->device, parts, containers, buffer)
    {
        uint32_t sums[PIC_TEAM_SUMS_SIZE(SUMS)];
        pic_motion m;
        PIC_TEAM_LOCAL(sums)
        PIC_TEAM_LOCAL(m)
        PIC_THREADS(containers, buffer, dims, patches, parts, per_weight, per_age)
        PIC_EACH_PART(part, parts)
        {
            pic_team_copy(&m, &buffer->motion, sizeof m);
            pic_team_sums_clear(sums, SUMS);
            int64_t i = pic_part_first(part);
            for (const pic_container *container = containers; container < containers + patches;
                 container++) {
                const int64_t count = (int64_t)container->count;
                for (; i < count; i += pic_part_step(parts)) {
                    const double weight = container->weight[i] * per_weight;
                    double term[SUMS];
                    terms_of(container, &m, i, per_age, dims, term);
                    pic_team_sums_add(sums, term, weight, SUMS);
                }
                i -= count;
            }
            pic_team_sums_store(sums, SUMS, &buffer->of_part[(ptrdiff_t)part * SUMS]);
        }
    }
    pic_add_parts(totals, SUMS, buffer->of_part, parts);
}
#endif

static void add_by_threads(const pic_container *container, pic_motion motion, double per_weight,
                           double per_age, int dims, pic_exact_sum *sums)
{
    const int64_t count = (int64_t)container->count;
    PIC_LANES(count)
    for (int64_t first = 0; first < count; first += PIC_LANE) {
        uint64_t digits[PIC_DIGITS * SUMS] = {0};
        for (int64_t i = first; i < pic_min(first + PIC_LANE, count); i++) {
            double term[SUMS];
            terms_of(container, &motion, i, per_age, dims, term);
            pic_add_terms(digits, term, container->weight[i] * per_weight, SUMS);
        }
        pic_merge_terms(sums, digits, SUMS);
    }
}

static void add_species(const pic_particles *particles, int species, const pic_motion *motion,
                        double per_weight, double per_age, pic_exact_sum *sums)
{
#if PIC_OFFLOAD
    if (!particles->layout->device.is_host) {
        add_by_teams(particles, species, motion, per_weight, per_age, sums);
        return;
    }
#endif
    const pic_shape *shape = &particles->layout->shape;
    for (int g = species * shape->patches; g < (species + 1) * shape->patches; g++)
        add_by_threads(&particles->containers[g], *motion, per_weight, per_age,
                       shape->boxes.grid.dims, sums);
}

pic_status pic_cloud_of(const pic_particles *particles, int species, const pic_motion *motion,
                        double heaviest, double age, pic_cloud *cloud, pic_error *err)
{
    const pic_layout *layout = particles->layout;
    const double per_weight = pic_per_weight(heaviest), time = age + motion->dt;
    pic_exact_sum sums[SUMS] = {0};
    add_species(particles, species, motion, per_weight, 1 / time, sums);
    double mean[SUMS];
    PIC_TRY(pic_total_terms(layout, sums, SUMS, mean, err));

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
