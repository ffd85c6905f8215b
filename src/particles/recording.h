/* What the diagnostics ask the push to record in the next step. It changes no particle. */
#pragma once

#include "core/angles.h"
#include "core/constants.h"
#include "core/lorentz.h"
#include "particles/collision_tally.h"

/** Even bins of energy from 0, and one more for all above; each with even bins of angle. */
typedef struct {
    int species, surface;
    int energies, angles;
    double per_energy; /* bins for each J/kg */
    int64_t first;     /* its place among the counts of all histograms */
} pic_histogram;

PIC_INLINE int pic_energy_bin(const pic_histogram *h, double per_mass)
{
    const double bin = per_mass * h->per_energy;
    return bin < h->energies ? (int)bin : h->energies;
}

/** All zero records nothing. The pointers are device pointers. */
typedef struct {
    double *events;       /* a planar multifab of real collisions, for each process */
    const double *masses; /* of the species, if the energies of processes and sources are wanted */
    int histogram_count;
    const pic_histogram *histograms;
    double *impacts; /* their counts, in real particles */
} pic_recording;

/** Records an absorbed particle. Its angle is that with the normal, from 0 to 90 degrees. */
PIC_COLD void pic_record_impact(const pic_recording *recording, int species, int surface,
                                double weight, const double v[3], const double normal[3],
                                double per_c2)
{
    for (const pic_histogram *h = recording->histograms;
         h < recording->histograms + recording->histogram_count; h++) {
        if (h->species != species || h->surface != surface)
            continue;
        double across[3];
        pic_cross(v, normal, across);
        const double inward = __builtin_fabs(pic_dot(v, normal)) + 1e-50;
        const int angle =
            (int)(pic_atan(__builtin_sqrt(pic_square(across)) / inward) * h->angles * (2 / PIC_PI));
        const int64_t energy = pic_energy_bin(h, pic_kinetic_per_mass(pic_square(v), per_c2));
        pic_atomic_add_real(
            &recording->impacts[h->first + energy * h->angles + pic_min(angle, h->angles - 1)],
            pic_coarse_weight(weight));
    }
}

/** The offset of the corner of a cell that is nearest to a point in it. */
PIC_INLINE int pic_nearest_corner(const double fraction[3], const int stride[3], int dims)
{
    int offset = 0;
    for (int axis = 0; axis < dims; axis++)
        offset += fraction[axis] < 0.5 ? 0 : stride[axis];
    return offset;
}
