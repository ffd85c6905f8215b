/* The first surface that a straight flight meets, however long it is. Positions are in cells, and
 * are not wrapped around periodic axes. */
#pragma once

#include "fields/cut_cell.h"
#include "fields/obstacles.h"
#include "particles/motion.h"

typedef struct {
    int surface;      /* or PIC_NO_SURFACE */
    double share;     /* of the flight that lies before it */
    double x[3];      /* just in front of it */
    double normal[3]; /* a unit vector in space, away from it */
} pic_hit;

/** Keeps a coordinate clear of `low` and `high`, by more than its round-off. */
PIC_INLINE double pic_keep_between(double x, double low, double high)
{
    const double margin = PIC_CLEARANCE + 0x1p-48 * __builtin_fabs(high);
    return x < low + margin ? low + margin : x > high - margin ? high - margin : x;
}

/** When a flight of `pushes` reaches the radius `wall`, in cells from the first node. */
PIC_INLINE double pic_share_to_radius(const pic_particle *from, double pushes, const pic_motion *m,
                                      double wall, bool is_outer)
{
    const double scale = pushes * pic_slowing(from->v, m->per_c2) * m->drift[0];
    const double a = scale * scale * (from->v[0] * from->v[0] + from->v[2] * from->v[2]);
    const double b = scale * from->v[0] * (from->x[0] + m->inner_radius);
    const double square =
        b * b + a * (wall - from->x[0]) * (wall + from->x[0] + 2 * m->inner_radius);
    return (-b + (is_outer ? 1 : -1) * __builtin_sqrt(square > 0 ? square : 0)) / a;
}

/** Without a wall, `x` is the flight's end. */
PIC_INLINE pic_hit pic_first_wall(const pic_grid *grid, const pic_motion *m,
                                  const pic_particle *from, const double to[3], double pushes)
{
    pic_hit hit = {.surface = PIC_NO_SURFACE, .share = 1, .x = {to[0], to[1], to[2]}};
    for (int axis = 0; axis < grid->dims; axis++) {
        if (pic_is_periodic(grid, axis) || (to[axis] >= 0 && to[axis] < grid->cells[axis]))
            continue;
        const int end = to[axis] > 0;
        const double wall = end * grid->cells[axis];
        const double share = axis == 0 && m->is_cylindrical
                                 ? pic_share_to_radius(from, pushes, m, wall, end)
                                 : (wall - from->x[axis]) / (to[axis] - from->x[axis]);
        if (hit.surface == PIC_NO_SURFACE || share < hit.share) {
            hit.surface = 2 * axis + end;
            hit.share = share > 0 ? share < 1 ? share : 1 : 0;
        }
    }
    for (int axis = 0; axis < grid->dims && hit.surface != PIC_NO_SURFACE; axis++) {
        hit.x[axis] = pic_lerp(from->x[axis], to[axis], hit.share);
        if (axis == hit.surface / 2) {
            hit.x[axis] = hit.surface % 2 * grid->cells[axis];
            hit.normal[axis] = hit.surface % 2 ? -1 : 1;
        }
        if (!pic_is_periodic(grid, axis))
            hit.x[axis] = pic_keep_between(hit.x[axis], 0, grid->cells[axis]);
    }
    return hit;
}

PIC_INLINE const pic_obstacle *pic_obstacle_in(const pic_obstacles *obstacles, const pic_grid *grid,
                                               const int cell[3])
{
    int wrapped[3];
    for (int axis = 0; axis < 3; axis++) {
        const int cells = grid->cells[axis];
        wrapped[axis] = cell[axis] >= 0 && cell[axis] < cells
                            ? cell[axis]
                            : (cell[axis] % cells + cells) % cells;
    }
    return pic_obstacle_at(obstacles, pic_cell_number(grid, wrapped));
}

/** `cell` is the open one that the hit lies in, and `normal` is in cells. */
PIC_INLINE pic_hit pic_hit_on(const pic_grid *grid, int surface, const int cell[3],
                              const double normal[3], const double from[3], const double way[3],
                              double share)
{
    pic_hit hit = {.surface = surface, .share = share};
    for (int axis = 0; axis < grid->dims; axis++) {
        hit.x[axis] =
            pic_keep_between(from[axis] + share * way[axis] + PIC_CLEARANCE * normal[axis],
                             cell[axis], cell[axis] + 1);
        hit.normal[axis] = normal[axis] / grid->spacing[axis];
    }
    const double length = __builtin_sqrt(pic_square(hit.normal));
    for (int axis = 0; axis < 3; axis++)
        hit.normal[axis] /= length;
    return hit;
}

/** Walks from cell to cell (Amanatides and Woo, Eurographics 1987). Both ends lie between the
 * walls. */
PIC_INLINE pic_hit pic_first_solid(const pic_obstacles *obstacles, const pic_grid *grid,
                                   const double from[3], const double to[3])
{
    int cell[3], last[3];
    double way[3];
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] = (int)__builtin_floor(from[axis]);
        last[axis] = (int)__builtin_floor(to[axis]);
        way[axis] = to[axis] - from[axis];
    }
    const pic_obstacle *here = pic_obstacle_in(obstacles, grid, cell);
    for (double entry = 0;;) {
        int through = -1;
        double exit = 1;
        for (int axis = 0; axis < 3; axis++) {
            const double share = (cell[axis] + (way[axis] > 0) - from[axis]) / way[axis];
            if (cell[axis] != last[axis] && (through < 0 || share < exit)) {
                through = axis;
                exit = share;
            }
        }
        if (here && !here->is_filled) {
            const double height = pic_height_above(here, cell, from),
                         slope = pic_dot(here->normal, way);
            if (slope < 0 && height + slope * exit < 0)
                return pic_hit_on(grid, here->surface, cell, here->normal, from, way,
                                  -height / slope > entry ? -height / slope : entry);
        }
        if (through < 0)
            return (pic_hit){.surface = PIC_NO_SURFACE};

        const int direction = way[through] > 0 ? 1 : -1;
        cell[through] += direction;
        entry = exit;
        here = pic_obstacle_in(obstacles, grid, cell);
        if (here && here->is_filled) {
            double normal[3] = {0};
            normal[through] = -direction;
            cell[through] -= direction;
            return pic_hit_on(grid, here->surface, cell, normal, from, way, exit);
        }
    }
}

/** For a flight of `pushes`, in which r does not turn. Solids are met along the chord in r and z.
 */
PIC_INLINE pic_hit pic_first_hit(const pic_obstacles *obstacles, const pic_grid *grid,
                                 const pic_motion *m, const pic_particle *from, const double to[3],
                                 double pushes)
{
    const pic_hit wall = pic_first_wall(grid, m, from, to, pushes);
    if (!obstacles->count)
        return wall;
    pic_hit solid = pic_first_solid(obstacles, grid, from->x, wall.x);
    solid.share *= wall.share;
    return solid.surface == PIC_NO_SURFACE ? wall : solid;
}

/** The pushes until a particle is nearest to the axis; 0 unless it is on its way there. */
PIC_INLINE double pic_pushes_to_turn(const pic_particle *p, const pic_motion *m)
{
    if (!m->is_cylindrical || p->v[0] >= 0)
        return 0;
    return -(p->x[0] + m->inner_radius) * p->v[0] /
           ((p->v[0] * p->v[0] + p->v[2] * p->v[2]) * pic_slowing(p->v, m->per_c2) * m->drift[0]);
}
