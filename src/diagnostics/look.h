/* What a look at one species reads, and what it takes from each particle. */
#pragma once

#include "diagnostics/sampler.h"

/** A particle's moments, or a node's, padded to one vector. */
typedef double pic_terms __attribute__((vector_size(64), aligned(8)));
typedef uint64_t pic_term_counts __attribute__((vector_size(64), aligned(8), may_alias));
enum { PIC_TERM_WIDTH = 8 };

/** Lives on the device. */
struct pic_look {
    pic_motion motion;
    pic_terms scale; /* powers of two, from real amounts to counts */
    uint64_t *counts;
    const uint32_t *regions;
    uint64_t *histograms;
    int64_t histogram_size;
    int histogram_count;
    pic_histogram histogram[PIC_MOST_DISTRIBUTIONS];
    uint32_t region[PIC_MOST_DISTRIBUTIONS]; /* the bit of each */
};

typedef struct {
    int cell[3];
    int64_t index;      /* of the cell's lowest corner */
    double fraction[3]; /* for the deposit */
    double u2;
    pic_terms counts; /* not yet rounded */
} pic_sighting;

PIC_INLINE void pic_sight(const pic_look *look, const pic_group *group, int64_t i, int dims,
                          bool is_external, pic_sighting *seen)
{
    const pic_motion *m = &look->motion;
    const int width = pic_vector_width(dims);
    double x[3], u[3], field[4], work = 0;
    for (int axis = 0; axis < 3; axis++) {
        x[axis] = axis < dims ? group->x[axis][i] : 0;
        u[axis] = group->v[axis][i];
        seen->cell[axis] = (int)x[axis];
    }
    seen->index = pic_corner_index(group->origin, &group->box, m->stride) +
                  pic_locate(x, group->box.lo, m->stride, dims, seen->fraction);
    pic_gather(m->field + width * seen->index, m->stride, seen->fraction, dims, width, m->staggered,
               field);
    pic_external external = {0};
    if (is_external)
        external = pic_external_at(m, seen->index, seen->fraction, dims);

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
    seen->u2 = pic_square(u);
    const double gamma = is_external ? pic_gamma(seen->u2, m->per_c2) : 1;
    for (int axis = 0; axis < 3; axis++) {
        v[axis] = u[axis] / gamma;
        if (!is_external && axis < dims)
            work += v[axis] * field[axis];
    }
    seen->counts = group->weight[i] * look->scale *
                   (pic_terms){1, v[0], v[1], v[2], seen->u2 / gamma, work, gamma};
    if (is_external && dims == 2 && m->is_cylindrical)
        seen->fraction[0] = pic_radius_for_deposit(x[0], m) - seen->cell[0];
}

/** One corner's share, in two's complement. */
PIC_INLINE pic_term_counts pic_corner_counts(const pic_sighting *seen, int corner, int dims)
{
    double share = 1;
    for (int axis = 0; axis < dims; axis++)
        share *= corner >> axis & 1 ? seen->fraction[axis] : 1 - seen->fraction[axis];
    return (pic_term_counts)(share * seen->counts + 0x1.8p52) - pic_bits(0x1.8p52);
}

PIC_INLINE void pic_add_to_node(uint64_t *counts, int64_t index, pic_term_counts amounts)
{
    for (int k = 0; k < PIC_MOMENTS; k++)
        if (amounts[k])
            pic_atomic_add(&counts[PIC_TERM_WIDTH * index + k], amounts[k]);
}

/** Only a device shares its `histograms` among threads. */
PIC_INLINE void pic_bin_energy(const pic_look *look, const pic_sighting *seen, uint64_t *histograms,
                               bool is_shared)
{
    const double per_c2 = look->motion.per_c2;
    for (int k = 0; k < look->histogram_count; k++) {
        if (!(look->regions[seen->index] & look->region[k]))
            continue;
        const pic_histogram *h = &look->histogram[k];
        uint64_t *bin =
            &histograms[h->first + pic_energy_bin(h, per_c2 != 0
                                                         ? pic_kinetic_per_mass(seen->u2, per_c2)
                                                         : 0.5 * seen->u2)];
        const uint64_t counts = pic_round_to_count(seen->counts[PIC_MOMENT_NUMBER]);
        if (is_shared)
            pic_atomic_add(bin, counts);
        else
            *bin += counts;
    }
}

/** The loop for hosts. False if it is short of memory. */
bool pic_look_by_threads(const pic_look *look, const pic_group *group, int dims);
