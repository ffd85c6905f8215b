/* The forces on a particle, and the leapfrog push. */
#pragma once

#include "core/lorentz.h"
#include "particles/particles.h"
#include "particles/weighting.h"

/** How one species moves. The pointers are device pointers, to multifabs of vectors. */
typedef struct {
    const double *field;
    double field_share; /* 1/N where `field` is a sum over N steps */
    const double *external_e, *external_b;
    double uniform_e[3], uniform_b[3]; /* V/m, T */
    double kick;                       /* q dt/m, over one push */
    double drift[3];                   /* dt/dx, over one push */
    double dt;                         /* s, of one push */
    double per_c2;                     /* as in pic_species */
    int stride[3];
    bool staggered;
    bool is_external; /* it takes the general push: for external fields, relativity or paths */
} pic_motion;

typedef struct {
    double e[4], b[4]; /* padded for pic_gather */
} pic_external;

/** The external fields in the cell whose lowest corner is stored at `index`. */
PIC_INLINE pic_external pic_external_at(const pic_motion *m, int64_t index,
                                        const double fraction[3], int dims)
{
    pic_external at = {{m->uniform_e[0], m->uniform_e[1], m->uniform_e[2]},
                       {m->uniform_b[0], m->uniform_b[1], m->uniform_b[2]}};
    if (m->external_e)
        pic_gather(m->external_e + 4 * index, m->stride, fraction, dims, 4, false, at.e);
    if (m->external_b)
        pic_gather(m->external_b + 4 * index, m->stride, fraction, dims, 4, false, at.b);
    return at;
}

/** Changes a velocity by the gathered `field` over a time with q dt/m = kick. With external fields
 *  it is Boris's scheme: half the electric kick, a rotation about B, and the other half (Birdsall
 *  and Langdon, Plasma Physics via Computer Simulation, 4-4 and 15-4). The opposite kick undoes it.
 */
PIC_INLINE void pic_accelerate(double v[3], const double *field, double field_share,
                               const pic_external *external, double kick, double per_c2, int dims,
                               bool is_external)
{
    if (!is_external) {
        for (int axis = 0; axis < dims; axis++)
            v[axis] += kick * field_share * field[axis];
        return;
    }
    double half[3], t[3], minus[3], turned[3];
    for (int a = 0; a < 3; a++) {
        half[a] = 0.5 * kick * (external->e[a] + (a < dims ? field_share * field[a] : 0));
        t[a] = 0.5 * kick * external->b[a];
        minus[a] = v[a] + half[a];
    }
    if (per_c2 != 0) {
        const double per_gamma = 1 / pic_gamma(pic_square(minus), per_c2);
        for (int a = 0; a < 3; a++)
            t[a] *= per_gamma;
    }
    for (int a = 0; a < 3; a++)
        turned[a] =
            minus[a] + (minus[(a + 1) % 3] * t[(a + 2) % 3] - minus[(a + 2) % 3] * t[(a + 1) % 3]);
    const double s = 2 / (1 + t[0] * t[0] + t[1] * t[1] + t[2] * t[2]);
    for (int a = 0; a < 3; a++)
        v[a] = minus[a] + half[a] +
               s * (turned[(a + 1) % 3] * t[(a + 2) % 3] - turned[(a + 2) % 3] * t[(a + 1) % 3]);
}

/** Gathers the fields at x, in a group's box, and accelerates by them. */
PIC_INLINE void pic_gather_and_accelerate(const pic_motion *m, const pic_group *group,
                                          const double x[3], double v[3], double kick, int dims,
                                          bool is_external)
{
    double fraction[3], field[4];
    const int width = pic_vector_width(dims);
    const int64_t index = pic_corner_index(group->origin, &group->box, m->stride) +
                          pic_locate(x, group->box.lo, m->stride, dims, fraction);
    pic_gather(m->field + width * index, m->stride, fraction, dims, width, m->staggered, field);
    pic_external external = {0};
    if (is_external)
        external = pic_external_at(m, index, fraction, dims);
    pic_accelerate(v, field, m->field_share, &external, kick, m->per_c2, dims, is_external);
}

/** What turns a stored velocity into a true one: 1/gamma. */
PIC_INLINE double pic_slowing(const double v[3], double per_c2)
{
    return per_c2 != 0 ? 1 / pic_gamma(pic_square(v), per_c2) : 1;
}

PIC_INLINE void pic_move(double x[3], const double v[3], double slowing, const double drift[3],
                         int dims)
{
    for (int axis = 0; axis < dims; axis++)
        x[axis] += slowing * v[axis] * drift[axis];
}

PIC_INLINE void pic_extend_path(const pic_group *group, int64_t i, const double v[3], double time)
{
    for (int axis = 0; axis < 3; axis++)
        group->path[axis][i] += time * v[axis];
}

/** True also for a position that is not a number. */
PIC_INLINE bool pic_is_outside(const pic_box *box, const double x[3], int dims)
{
    bool inside = true;
    for (int axis = 0; axis < dims; axis++)
        inside &= (x[axis] >= box->lo[axis]) & (x[axis] < box->lo[axis] + box->cells[axis]);
    return !inside;
}
