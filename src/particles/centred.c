#include "particles/centred.h"

#include "particles/moment_sums.h"

enum { SUM_V = 0, SUM_X = 3, SUM_ONE = 6, SUM_V2 = 7, SUMS = 8 };

PIC_INLINE void terms_of(const pic_container *container, const pic_motion *m, int64_t i, int dims,
                         double term[SUMS])
{
    double *v = &term[SUM_V];
    pic_shifted(container, m, i, 0.5, dims, &term[SUM_X], v);
    term[SUM_ONE] = 1;
    term[SUM_V2] = PIC_V2_SCALE * pic_square(v);
    if (m->per_c2 != 0) {
        const double gamma = pic_gamma(pic_square(v), m->per_c2);
        term[SUM_V2] *= 2 / (1 + gamma);
        for (int axis = 0; axis < 3; axis++)
            v[axis] /= gamma;
    }
}

#if PIC_OFFLOAD
static void add_by_teams(const pic_particles *particles, int species, const pic_motion *motion,
                         double per_weight, pic_exact_sum *totals)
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
        PIC_THREADS(containers, buffer, dims, patches, parts, per_weight)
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
                    terms_of(container, &m, i, dims, term);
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
                           int dims, pic_exact_sum *sums)
{
    const int64_t count = (int64_t)container->count;
    PIC_LANES(count)
    for (int64_t first = 0; first < count; first += PIC_LANE) {
        uint64_t digits[PIC_DIGITS * SUMS] = {0};
        for (int64_t i = first; i < pic_min(first + PIC_LANE, count); i++) {
            double term[SUMS];
            terms_of(container, &motion, i, dims, term);
            pic_add_terms(digits, term, container->weight[i] * per_weight, SUMS);
        }
        pic_merge_terms(sums, digits, SUMS);
    }
}

static void add_species(const pic_particles *particles, int species, const pic_motion *motion,
                        double per_weight, pic_exact_sum *sums)
{
#if PIC_OFFLOAD
    if (!particles->layout->device.is_host) {
        add_by_teams(particles, species, motion, per_weight, sums);
        return;
    }
#endif
    const pic_shape *shape = &particles->layout->shape;
    for (int g = species * shape->patches; g < (species + 1) * shape->patches; g++)
        add_by_threads(&particles->containers[g], *motion, per_weight, shape->boxes.grid.dims,
                       sums);
}

pic_status pic_moments_of(const pic_particles *particles, int species, const pic_motion *motion,
                          double heaviest, pic_moments *moments, pic_error *err)
{
    const pic_layout *layout = particles->layout;
    const pic_grid *grid = &layout->shape.boxes.grid;
    const double per_weight = pic_per_weight(heaviest);
    pic_exact_sum sums[SUMS] = {0};
    add_species(particles, species, motion, per_weight, sums);
    double total[SUMS];
    PIC_TRY(pic_total_terms(layout, sums, SUMS, total, err));

    *moments = (pic_moments){.macroparticles = pic_particles_alive(particles, species),
                             .number = total[SUM_ONE] / per_weight,
                             .energy = 0.5 * particles->species[species].mass * total[SUM_V2] /
                                       (PIC_V2_SCALE * per_weight)};
    MPI_Allreduce(MPI_IN_PLACE, &moments->macroparticles, 1, MPI_INT64_T, MPI_SUM, layout->comm);
    for (int axis = 0; axis < 3 && total[SUM_ONE] > 0; axis++) {
        moments->velocity[axis] = total[SUM_V + axis] / total[SUM_ONE];
        moments->position[axis] = grid->origin[axis] + pic_uniform_width(grid, axis) *
                                                           total[SUM_X + axis] / total[SUM_ONE];
    }
    return PIC_OK;
}

void pic_centred_velocities(const pic_particles *particles, int container, const pic_motion *motion,
                            int axis, double *velocities)
{
    const pic_container *g = &particles->device_containers[container];
    const pic_motion m = *motion;
    const int64_t count = (int64_t)particles->containers[container].count;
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
    for (int container = species * shape->patches; container < (species + 1) * shape->patches;
         container++) {
        const pic_container *g = &particles->device_containers[container];
        const int64_t count = (int64_t)particles->containers[container].count;
        PIC_KERNEL(&particles->layout->device, count, g)
        for (int64_t i = 0; i < count; i++) {
            double x[3], v[3];
            pic_shifted(g, &m, i, -0.5, dims, x, v);
            for (int axis = 0; axis < 3; axis++)
                g->v[axis][i] = v[axis];
        }
    }
}
