/* The deflection of a pair in its centre-of-mass frame, by one angle that stands for many small
 * ones (Nanbu, Phys. Rev. E 55, 4642, 1997; Perez et al., Phys. Plasmas 19, 083104, 2012). */
#pragma once

#include "collisions/pairing.h"

/** In (kg m/s)^2: a pair with less has no relative motion to deflect. */
#define PIC_LEAST_MOMENTUM2 1e-180

/** e^y - 1 for y >= 0, such that e^-y is right to 1e-3: a series for y/4, and two doublings. */
PIC_INLINE double pic_exp_less_one(double y)
{
    const double x = y < 100 ? y / 4 : 25;
    double grown = x * ((1 + x / 2) + x * x * (1. / 6 + x * (1. / 24)));
    grown *= 2 + grown;
    return grown * (2 + grown);
}

/** The change of a momentum p of length `size`, for the scattering parameter s. With
 * cos^2(theta/2) = U^tanh(s/2) for a uniform U, the mean of cos(theta) is e^-s, as in Nanbu's law.
 * Like that, it is Gaussian for small s and isotropic for large, but it needs no root finding. */
PIC_INLINE void pic_deflect(const double p[3], double size, double s, pic_words words,
                            double change[3])
{
    const double grown = pic_exp_less_one(s);
    const double tan2 = pic_exp_less_one(-pic_log(pic_uniform(words.v[0])) * grown / (2 + grown));
    const double cos2 = 1 / (1 + tan2); /* both of theta/2 */
    const double versine = 2 * tan2 * cos2, sine = 2 * __builtin_sqrt(tan2) * cos2;

    /* Across z, then reflected by the mirror that takes z to the line of p. */
    double x, y;
    pic_circle(words.v[1], &x, &y);
    const double mirror[3] = {p[0], p[1], p[2] + (p[2] < 0 ? -size : size)};
    const double depth = (x * p[0] + y * p[1]) / __builtin_fabs(mirror[2]);
    const double across[3] = {x * size, y * size, 0};
    for (int a = 0; a < 3; a++)
        change[a] = sine * (across[a] - depth * mirror[a]) - versine * p[a];
}

/** A host deflects many pairs in one vector loop; a device's thread takes them one by one. */
enum { PIC_PAIR_BATCH = PIC_OFFLOAD ? 1 : 32, PIC_PAIR_VECTOR = PIC_OFFLOAD ? 1 : 8 };

/** Pairs with no particle in common. */
typedef struct {
    double u1[3][PIC_PAIR_BATCH], u2[3][PIC_PAIR_BATCH];
    double strength[PIC_PAIR_BATCH]; /* n dt (q1 q2)^2 ln(Lambda)/(4 pi eps0^2) */
    uint64_t id[PIC_PAIR_BATCH];     /* of the first particle */

    double s[PIC_PAIR_BATCH]; /* 0 for a pair that is not deflected, whose other results are void */
    double momentum[3][PIC_PAIR_BATCH], energy[PIC_PAIR_BATCH]; /* from the second to the first */
    double uniform[PIC_PAIR_BATCH];                             /* a spare random number */
} pic_pair_batch;

/** A Newtonian pair has s = strength/(mu^2 g^3). */
PIC_INLINE void pic_deflect_pair(pic_pair_batch *batch, int k, pic_pair_key random_key, double m1,
                                 double m2, bool is_relativistic)
{
    const double u1[3] = {batch->u1[0][k], batch->u1[1][k], batch->u1[2][k]};
    const double u2[3] = {batch->u2[0][k], batch->u2[1][k], batch->u2[2][k]};
    const pic_pair_frame frame =
        pic_frame_of(m1, u1, m2, u2, is_relativistic ? 1 / (PIC_C * PIC_C) : 0);
    const double p2 = pic_square(frame.momentum), p = __builtin_sqrt(p2);
    const double s =
        batch->strength[k] * frame.flux * frame.relative_gamma * (m1 * m2 / frame.mass) / (p2 * p);
    const pic_words words = pic_pair_random(random_key, batch->id[k], PIC_RANDOM_COULOMB);
    double change[3];
    pic_deflect(frame.momentum, p, s, words, change);
    if (is_relativistic)
        pic_boost_momentum(&frame, change);
    batch->s[k] = p2 > PIC_LEAST_MOMENTUM2 ? s : 0;
    for (int a = 0; a < 3; a++)
        batch->momentum[a][k] = change[a];
    batch->energy[k] = pic_dot(frame.velocity, change);
    batch->uniform[k] = pic_uniform(words.v[2]);
}

/** Goes on to the end of a vector, through pairs that are left from before. */
PIC_INLINE void pic_deflect_batch(pic_pair_batch *batch, int count, pic_pair_key random_key,
                                  double m1, double m2, bool is_relativistic)
{
    for (int first = 0; first < count; first += PIC_PAIR_VECTOR) {
#pragma omp simd
        for (int k = first; k < first + PIC_PAIR_VECTOR; k++)
            pic_deflect_pair(batch, k, random_key, m1, m2, is_relativistic);
    }
}
