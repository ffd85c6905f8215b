/* The push with derivatives. C has no dual numbers, but a + i h a' behaves as one: with a tiny h,
 * the products of imaginary parts fall below rounding (Squire and Trapp, SIAM Rev. 40, 110, 1998).
 * So particles/push.h serves as it is. */
#pragma once

#include "sensitivity/sensitivity.h"

typedef double _Complex pic_complex;

#define PIC_COMPLEX_STEP 0x1p-200

PIC_INLINE pic_complex pic_complex_step(double value, double derivative)
{
    return __builtin_complex(value, derivative * PIC_COMPLEX_STEP);
}

PIC_INLINE double pic_derivative_of(pic_complex a)
{
    return __imag__ a * (1 / PIC_COMPLEX_STEP);
}

PIC_INLINE pic_complex pic_complex_sqrt(pic_complex a)
{
    const double root = __builtin_sqrt(__real__ a > 0 ? __real__ a : 0);
    return __builtin_complex(root, root > 0 ? 0.5 * __imag__ a / root : 0.0);
}

#define REAL pic_complex
#define NAMED(name) name##_complex
#define VALUE(a) (__real__(a))
#define SQRT pic_complex_sqrt
#include "particles/push.h"

/** One species' attributes and forces. Plain data, with device pointers. */
struct pic_derivative_job {
    pic_motion motion,
        derivative;        /* the second has the derivatives of the fields, `kick` and `drift` */
    double stretch, bias;  /* of the grid; pic_deposit_bias */
    double per_image[3];   /* 1 over the cells between reflecting walls, or 0 */
    int64_t count, corner; /* where node 0 is stored */
    const double *x[3], *v[3], *weight;
    double *dx[3], *dv[3], *dweight;
};

/** With the field of a whole push, which for a subcycled species is a sum; else the current one. */
pic_derivative_job pic_derivative_job_for(const pic_sensitivities *all, int parameter, int species,
                                          bool is_whole_push);

/** The fields at a particle, and then their derivatives, padded for pic_gather. */
typedef struct {
    double e[2][4], external_e[2][4], external_b[2][4];
} pic_gathered_fields;

PIC_INLINE void pic_gather_external(const double *nodes, const double *derivatives,
                                    const double uniform[3], const double uniform_derivative[3],
                                    int64_t index, const int stride[3], const double fraction[3],
                                    const double shift[3], int dims, double gathered[2][4])
{
    for (int axis = 0; axis < 3; axis++) {
        gathered[0][axis] = uniform[axis];
        gathered[1][axis] = uniform_derivative[axis];
    }
    if (nodes)
        pic_gather_derivative(nodes + 4 * index, derivatives + 4 * index, stride, fraction, shift,
                              dims, 4, gathered[0], gathered[1]);
}

/** Where particle i's cell is stored. Also gives its fractions, and their derivatives. */
PIC_INLINE int64_t pic_locate_complex(const pic_derivative_job *job, int64_t i, int dims,
                                      double fraction[3], double shift[3])
{
    double x[3];
    for (int axis = 0; axis < dims; axis++) {
        x[axis] = job->x[axis][i];
        shift[axis] = job->dx[axis][i];
    }
    return job->corner + pic_locate(x, (int[3]){0}, job->motion.stride, dims, fraction);
}

PIC_INLINE void pic_gather_externals(const pic_derivative_job *job, int64_t i, int dims,
                                     pic_gathered_fields *gathered)
{
    const pic_motion *m = &job->motion, *d = &job->derivative;
    double fraction[3], shift[3];
    const int64_t index = pic_locate_complex(job, i, dims, fraction, shift);
    pic_gather_external(m->external_e, d->external_e, m->uniform_e, d->uniform_e, index, m->stride,
                        fraction, shift, dims, gathered->external_e);
    pic_gather_external(m->external_b, d->external_b, m->uniform_b, d->uniform_b, index, m->stride,
                        fraction, shift, dims, gathered->external_b);
}

/** Particle i's position, and its velocity `pushes` of a push later. Without external fields, only
 *  the first `axes` components of that. */
PIC_INLINE void pic_kick_complex(const pic_derivative_job *job, int64_t i,
                                 const pic_gathered_fields *gathered, double pushes, double per_c2,
                                 int dims, int axes, bool is_external, pic_complex x[3],
                                 pic_complex v[3])
{
    const pic_motion *m = &job->motion;
    pic_complex field[3];
    pic_external_complex external;
    for (int axis = 0; axis < axes; axis++) {
        x[axis] = axis < dims ? pic_complex_step(job->x[axis][i], job->dx[axis][i]) : 0;
        v[axis] = pic_complex_step(job->v[axis][i], job->dv[axis][i]);
        field[axis] =
            axis < dims ? pic_complex_step(gathered->e[0][axis], gathered->e[1][axis]) : 0;
        if (is_external) {
            external.e[axis] =
                pic_complex_step(gathered->external_e[0][axis], gathered->external_e[1][axis]);
            external.b[axis] =
                pic_complex_step(gathered->external_b[0][axis], gathered->external_b[1][axis]);
        }
    }
    pic_accelerate_complex(v, field, m->field_share * pic_complex_step(1, -job->stretch), &external,
                           pushes * pic_complex_step(m->kick, job->derivative.kick), per_c2, dims,
                           is_external);
}
