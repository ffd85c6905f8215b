#include "geometry/cut_plane.h"

#include <math.h>
#include <string.h>

#include "core/lorentz.h"

/* Also sets the normal roughly: from the covered corners toward the open ones. */
static bool find_crossings(const pic_materials *m, int64_t index, pic_cut *cut)
{
    const int dims = m->shape.boxes.grid.dims;
    double open_sum[3] = {0};
    int open_count = 0;
    for (int k = 0; k < 1 << dims; k++) {
        const int64_t corner = index + pic_corner_offset(k, m->shape.stride);
        const bool is_covered = m->electrode[corner];
        const double at[3] = {k & 1, k >> 1 & 1, k >> 2};
        open_count += !is_covered;
        for (int axis = 0; axis < dims; axis++) {
            open_sum[axis] += is_covered ? 0 : at[axis];
            cut->normal[axis] += is_covered ? 0 : at[axis] - 0.5;
            if (at[axis] != 0 || is_covered == (m->electrode[corner + m->shape.stride[axis]] != 0))
                continue;
            if (cut->count == (dims == 3 ? 6 : dims))
                return false;
            const double gap = fmin(m->gap[3 * corner + axis], 1 - PIC_CLEARANCE);
            memcpy(cut->point[cut->count], at, sizeof at);
            cut->point[cut->count++][axis] = is_covered ? 1 - gap : gap;
        }
    }
    for (int axis = 0; axis < dims && cut->count; axis++) {
        for (int k = 0; k < cut->count; k++)
            cut->centre[axis] += cut->point[k][axis] / cut->count;
        cut->open_centre[axis] =
            (open_sum[axis] + cut->count * cut->centre[axis]) / (open_count + cut->count);
    }
    return pic_square(cut->normal) > 0;
}

static void spoke_to(const pic_cut *cut, int k, double spoke[3])
{
    for (int axis = 0; axis < 3; axis++)
        spoke[axis] = cut->point[k < cut->count ? k : 0][axis] - cut->centre[axis];
}

/* Anticlockwise about the rough normal. */
static void order_points(pic_cut *cut)
{
    double first[3], across[3], along[3], angle[6];
    spoke_to(cut, 0, first);
    pic_cross(cut->normal, first, across);
    pic_cross(across, cut->normal, along);
    for (int k = 0; k < cut->count; k++) {
        double spoke[3], point[3];
        spoke_to(cut, k, spoke);
        memcpy(point, cut->point[k], sizeof point);
        const double own = atan2(pic_dot(spoke, across), pic_dot(spoke, along));
        int place = k;
        for (; place > 0 && angle[place - 1] > own; place--) {
            angle[place] = angle[place - 1];
            memcpy(cut->point[place], cut->point[place - 1], sizeof point);
        }
        angle[place] = own;
        memcpy(cut->point[place], point, sizeof point);
    }
}

/* Across the segment in 2D, and the sum of the triangles' areas in 3D. */
static void refine_normal(pic_cut *cut, int dims)
{
    double normal[3] = {0}, one[3], next[3], area[3];
    if (dims == 2) {
        spoke_to(cut, 0, one);
        pic_cross(one, (double[3]){0, 0, 1}, normal);
    } else {
        order_points(cut);
        for (int k = 0; k < cut->count; k++) {
            spoke_to(cut, k, one);
            spoke_to(cut, k + 1, next);
            pic_cross(one, next, area);
            for (int axis = 0; axis < 3; axis++)
                normal[axis] += area[axis];
        }
    }
    const double factor = copysign(1, pic_dot(normal, cut->normal)) / sqrt(pic_square(normal));
    for (int axis = 0; axis < 3 && isfinite(factor); axis++)
        cut->normal[axis] = factor * normal[axis];
}

bool pic_cut_plane_in(const pic_materials *m, int64_t index, pic_cut *cut)
{
    pic_cut found = {0};
    if (!find_crossings(m, index, &found))
        return false;
    if (m->shape.boxes.grid.dims > 1)
        refine_normal(&found, m->shape.boxes.grid.dims);
    found.offset = pic_dot(found.normal, found.centre);
    *cut = found;
    return true;
}
