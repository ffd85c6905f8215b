/* The leapfrog push, for any kind of number. particles/motion.h includes it for doubles, and
 * sensitivity/complex_step.h for numbers that carry a derivative. They define:
 *
 *      REAL                        the type
 *      NAMED(name)                 a name for that type
 *      VALUE(a), SQRT(a)           its plain value, for comparisons; its square root */
#ifdef REAL

typedef struct {
    REAL e[4], b[4]; /* padded for pic_gather */
} NAMED(pic_external);

/** What turns a stored velocity into a true one: 1/gamma. */
PIC_INLINE REAL NAMED(pic_slowing)(const REAL v[3], double per_c2)
{
    return per_c2 != 0 ? 1 / SQRT(1 + (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]) * per_c2) : 1;
}

/** Changes a velocity by the gathered `field` over a time with q dt/m = kick. With external fields
 *  it is Boris's scheme: half the electric kick, a rotation about B, and the other half (Birdsall
 *  and Langdon, Plasma Physics via Computer Simulation, 4-4 and 15-4). The opposite kick undoes it.
 */
PIC_INLINE void NAMED(pic_accelerate)(REAL v[3], const REAL *field, REAL field_share,
                                      const NAMED(pic_external) * external, REAL kick,
                                      double per_c2, int dims, bool is_external)
{
    if (!is_external) {
        for (int axis = 0; axis < dims; axis++)
            v[axis] += kick * field_share * field[axis];
        return;
    }
    REAL half[3], t[3], minus[3], turned[3];
    for (int a = 0; a < 3; a++) {
        half[a] = 0.5 * kick * (external->e[a] + (a < dims ? field_share * field[a] : 0));
        t[a] = 0.5 * kick * external->b[a];
        minus[a] = v[a] + half[a];
    }
    if (per_c2 != 0) {
        const REAL per_gamma = NAMED(pic_slowing)(minus, per_c2);
        for (int a = 0; a < 3; a++)
            t[a] *= per_gamma;
    }
    for (int a = 0; a < 3; a++)
        turned[a] =
            minus[a] + (minus[(a + 1) % 3] * t[(a + 2) % 3] - minus[(a + 2) % 3] * t[(a + 1) % 3]);
    const REAL s = 2 / (1 + t[0] * t[0] + t[1] * t[1] + t[2] * t[2]);
    for (int a = 0; a < 3; a++)
        v[a] = minus[a] + half[a] +
               s * (turned[(a + 1) % 3] * t[(a + 2) % 3] - turned[(a + 2) % 3] * t[(a + 1) % 3]);
}

/** `drift` is dt/dx. */
PIC_INLINE void NAMED(pic_move)(REAL x[3], const REAL v[3], REAL slowing, const REAL drift[3],
                                int dims)
{
    for (int axis = 0; axis < dims; axis++)
        x[axis] += slowing * v[axis] * drift[axis];
}

/** A straight line in space, after which r and the velocity are those at the new angle. */
PIC_INLINE void NAMED(pic_move_in_rz)(REAL x[3], REAL v[3], REAL slowing, const REAL drift[3],
                                      double inner_radius)
{
    const REAL along = x[0] + inner_radius + slowing * v[0] * drift[0];
    const REAL across = slowing * v[2] * drift[0];
    const REAL radius = SQRT(along * along + across * across);
    const REAL per_radius = 1 / (VALUE(radius) > 0 ? radius : 1);
    const REAL cosine = VALUE(radius) > 0 ? along * per_radius : -1, sine = across * per_radius;
    const REAL outward = cosine * v[0] + sine * v[2];
    v[2] = cosine * v[2] - sine * v[0];
    v[0] = outward;
    x[0] = radius - inner_radius;
    x[1] += slowing * v[1] * drift[1];
}

#undef REAL
#undef NAMED
#undef VALUE
#undef SQRT
#endif
