/* What the ends of the grid do to a particle that has moved past them, however far. */
#pragma once

#include "particles/particles.h"

enum { PIC_NO_WALL = -1 };

/** x modulo length, in [0, length). */
PIC_INLINE double pic_wrap(double x, double length)
{
    const double wrapped = x - length * __builtin_floor(x / length);
    return wrapped >= 0 && wrapped < length ? wrapped : 0;
}

/** Brings one coordinate back between two walls by reflection. Returns the end that absorbs it
 *  instead (0 or 1), with x left beyond that end, or PIC_NO_WALL. */
PIC_INLINE int pic_reflect(double *x, double *v, double length, const bool reflects[2])
{
    if (reflects[0] && reflects[1])
        *x = *x < 0 && *x > -length ? *x : pic_wrap(*x, 2 * length);
    const int end = *x >= length;
    if (*x < 0 || *x >= length) {
        if (!reflects[end])
            return end;
        *x = 2 * length * end - *x;
        *v = -*v;
    }
    if ((*x < 0 || *x >= length) && !reflects[1 - end] && *x != length * end)
        return 1 - end;
    if (*x >= length) /* exactly on the high wall, which no cell includes */
        *x = length * (1 - 0x1p-53);
    return PIC_NO_WALL;
}

/** Wraps or reflects a particle into the grid, or returns the wall that absorbs it: of several,
 *  the one that it reached first. `drift` is dt/dx. */
PIC_INLINE int pic_meet_walls(pic_particle *p, const pic_grid *grid, const bool reflects[PIC_WALLS],
                              const double drift[3])
{
    int absorber = PIC_NO_WALL;
    double longest_behind = -1; /* in pushes */
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const double length = grid->cells[axis];
        if (p->x[axis] >= 0 && p->x[axis] < length)
            continue;
        if (pic_is_periodic(grid, axis)) {
            p->x[axis] = pic_wrap(p->x[axis], length);
            continue;
        }
        const int end = pic_reflect(&p->x[axis], &p->v[axis], length, &reflects[2 * axis]);
        if (end == PIC_NO_WALL)
            continue;
        const double behind = (p->x[axis] - length * end) / (p->v[axis] * drift[axis]);
        if (absorber == PIC_NO_WALL || behind > longest_behind) {
            absorber = 2 * axis + end;
            longest_behind = behind;
        }
    }
    return absorber;
}
