/* What the moment deposit of one species reads, and what it takes from each particle. */
#pragma once

#include <stddef.h>

#include "core/team_sums.h"
#include "diagnostics/sampler.h"

/** A particle's moments, or a node's, padded to one vector. */
typedef double pic_terms __attribute__((vector_size(64), aligned(8)));
typedef uint64_t pic_term_counts __attribute__((vector_size(64), aligned(8), may_alias));
enum { PIC_TERM_WIDTH = 8 };

/** Its pointers are device pointers. */
typedef struct {
    pic_motion motion;
    pic_terms scale;          /* powers of two, from real amounts to counts */
    double unit[PIC_MOMENTS]; /* 1 over those */
    uint64_t *counts;
    const uint32_t *regions;
    uint64_t *histograms;
    int64_t histogram_size;
    int64_t first_total; /* its place in the batch's totals */
    int species, histogram_count;
    uint32_t region[PIC_MOST_DISTRIBUTIONS]; /* the bit of each */
    pic_histogram histogram[PIC_MOST_DISTRIBUTIONS];
} pic_moment_deposit;

/** The largest components of the plasma's field and of the external one. Those of each species'
 *  velocities follow them. */
enum { PIC_FIELD_BOUNDS = 2, PIC_MOST_BOUNDS = PIC_FIELD_BOUNDS + PIC_MOST_MOMENT_DEPOSITS };

/** The deposits of consecutive species. It is in pinned memory, so that a sample needs no copy. */
struct pic_moment_batch {
    int first_species, count;
    unsigned wanted; /* a bit for each deposit that has moments or histograms */
    pic_moment_deposit deposit[PIC_MOST_MOMENT_DEPOSITS];
    double largest[PIC_MOST_BOUNDS * PIC_MOST_PARTS]; /* these two are the results of teams */
    uint64_t work[PIC_MOST_MOMENT_DEPOSITS * PIC_MOST_PARTS];
    uint64_t totals[]; /* for each deposit, its histograms and then its total of v . E */
};

static inline uint64_t *pic_total_work(pic_moment_batch *batch, int k)
{
    return &batch->totals[batch->deposit[k].first_total + batch->deposit[k].histogram_size];
}

/** How much of each pic_moment_deposit is in use. */
static inline size_t pic_moment_deposit_bytes(const pic_moment_batch *batch)
{
    int64_t histograms = 0;
    for (int k = 0; k < batch->count; k++)
        histograms = pic_max(histograms, batch->deposit[k].histogram_count);
    return offsetof(pic_moment_deposit, histogram) + histograms * sizeof(pic_histogram);
}

typedef struct {
    int cell[3];
    int64_t index;      /* of the cell's lowest corner */
    double fraction[3]; /* for the deposit */
    double u2;
    pic_terms counts; /* not yet rounded */
} pic_particle_moments;

/** Particle i's place and moments, with its velocity centred on the step. */
PIC_INLINE void pic_moments_of_particle(const pic_moment_deposit *deposit,
                                        const pic_container *container, int64_t i, int dims,
                                        bool is_external, pic_particle_moments *moments)
{
    const pic_motion *m = &deposit->motion;
    const int width = pic_vector_width(dims);
    double x[3], u[3], field[4], work = 0;
    pic_get_motion(container, i, dims, x, u);
    for (int axis = 0; axis < 3; axis++)
        moments->cell[axis] = (int)x[axis];
    moments->index = pic_index_of(m, container, x, dims, moments->fraction);
    pic_gather(m->field + width * moments->index, m->stride, moments->fraction, dims, width,
               m->staggered, field);
    pic_external external = {0};
    if (is_external)
        external = pic_external_at(m, moments->index, moments->fraction, dims);

    /* The mean of the velocities before and after a push makes q v . E the push's exact work. */
    double after[3] = {u[0], u[1], u[2]}, v[3];
    if (is_external)
        pic_accelerate(after, field, 1, &external, m->kick, m->per_c2, dims, true);
    const double gammas =
        is_external ? pic_gamma(pic_square(u), m->per_c2) + pic_gamma(pic_square(after), m->per_c2)
                    : 2;
    for (int axis = 0; axis < 3 && is_external; axis++)
        work +=
            (u[axis] + after[axis]) / gammas * (external.e[axis] + (axis < dims ? field[axis] : 0));

    pic_accelerate(u, field, 1, &external, 0.5 * m->kick, m->per_c2, dims, is_external);
    moments->u2 = pic_square(u);
    const double gamma = is_external ? pic_gamma(moments->u2, m->per_c2) : 1;
    for (int axis = 0; axis < 3; axis++) {
        v[axis] = u[axis] / gamma;
        if (!is_external && axis < dims)
            work += v[axis] * field[axis];
    }
    moments->counts = container->weight[i] * deposit->scale *
                      (pic_terms){1, v[0], v[1], v[2], moments->u2 / gamma, work, gamma};
    if (dims == 2 && m->is_cylindrical)
        moments->fraction[0] = pic_radius_for_deposit(x[0], m) - moments->cell[0];
}

/** One corner's share, in two's complement. */
PIC_INLINE pic_term_counts pic_corner_counts(const pic_particle_moments *moments, int corner,
                                             int dims)
{
    double share = 1;
    for (int axis = 0; axis < dims; axis++)
        share *= corner >> axis & 1 ? moments->fraction[axis] : 1 - moments->fraction[axis];
    return (pic_term_counts)(share * moments->counts + 0x1.8p52) - pic_bits(0x1.8p52);
}

/** For the deposit's k-th histogram. */
PIC_INLINE bool pic_is_in_region(const pic_moment_deposit *deposit,
                                 const pic_particle_moments *moments, int k)
{
    return deposit->regions[moments->index] & deposit->region[k];
}

/** Among the bins of all the deposit's histograms. */
PIC_INLINE int64_t pic_histogram_bin(const pic_moment_deposit *deposit,
                                     const pic_particle_moments *moments, int k)
{
    const pic_histogram *h = &deposit->histogram[k];
    const double per_c2 = deposit->motion.per_c2;
    return h->first + pic_energy_bin(h, per_c2 != 0 ? pic_kinetic_per_mass(moments->u2, per_c2)
                                                    : 0.5 * moments->u2);
}

/** Moves a node's counts to the planar sums `one` and `other`, of which the second may be NULL.
 *  Returns its count of v . E. */
PIC_INLINE uint64_t pic_collect_node(const pic_moment_deposit *deposit, const uint8_t *flags,
                                     int64_t nodes, int64_t index, double *one, double *other)
{
    pic_term_counts *stored = (pic_term_counts *)deposit->counts + index;
    const pic_term_counts counts = *stored;
    if (!(flags[index] & PIC_NODE_OWNED))
        return counts[PIC_MOMENT_VE];
    const int64_t first = (int64_t)deposit->species * PIC_MOMENTS * nodes + index;
    for (int target = 0; target < (other ? 2 : 1); target++) {
        double *sums = &(target ? other : one)[first], sum[PIC_MOMENTS];
        for (int k = 0; k < PIC_MOMENTS; k++) /* all loads before the first store */
            sum[k] = sums[k * nodes] + (double)(int64_t)counts[k] * deposit->unit[k];
        for (int k = 0; k < PIC_MOMENTS; k++)
            sums[k * nodes] = sum[k];
    }
    *stored = (pic_term_counts){0};
    return counts[PIC_MOMENT_VE];
}

/** The loop for hosts. False if it is short of memory. */
bool pic_deposit_moments_by_threads(const pic_moment_deposit *deposit,
                                    const pic_container *container, int dims);

/* A device's three launches for a batch: this rank's bounds, the deposit, and pic_collect_node on
 * all nodes, which also moves the histograms and the work to the batch's totals. */
void pic_bound_by_teams(pic_moment_batch *batch, const pic_simulation *sim, double *bounds);
void pic_deposit_moments_by_teams(const pic_moment_batch *batch, const pic_particles *particles);
void pic_collect_by_teams(pic_moment_batch *batch, const pic_layout *layout, double *one,
                          double *other);
