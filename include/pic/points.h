/* Between the caller's particles, in device memory, and a field, by linear weighting. */
#pragma once

#include "pic/field.h"

/** A stride is the bytes from one particle's double to the next one's, such as the size of a
 * struct. 0 stands for sizeof(double). */
typedef struct {
    int64_t count;
    const double *position[3]; /* device; in m. Only the grid's axes are read. */
    size_t stride;
    bool is_in_cells; /* positions count cells from the grid's origin instead */
} pic_points;

/** Particles that are in none of this rank's boxes. A call that is given NULL for this fails with
 *  PIC_ERR_OUTSIDE if there is one. Otherwise it passes them over, and counts them here. */
typedef struct {
    int64_t elsewhere; /* in other ranks' boxes */
    int64_t outside;   /* behind a wall, inside a solid, or not finite */
} pic_strays;

/** What each particle carries: `factor` times its value. */
typedef struct {
    const double *values; /* device; NULL for 1 each */
    size_t stride;
    double factor;
} pic_amounts;

/** Adds the density of the amounts, per m^3, to one component. The bits do not depend on the order
 *  of the particles, the method, the threads or the ranks. A failure leaves the field as it was.
 *  Collective. */
PIC_API pic_status pic_field_deposit(pic_field *field, int component, const pic_points *points,
                                     const pic_amounts *amounts, pic_scatter_method method,
                                     pic_strays *strays, pic_error *err);

/** Interpolates each component to the particles. `values` is a host array with one device pointer
 *  for each component, or NULL to skip it. A stray gets NaN. */
PIC_API pic_status pic_field_gather(const pic_field *field, const pic_points *points,
                                    double *const *values, size_t stride, pic_strays *strays,
                                    pic_error *err);

/** Writes to a device array the rank whose boxes hold each particle, or -1 if it is outside. */
PIC_API pic_status pic_domain_find_ranks(const pic_domain *domain, const pic_points *points,
                                         int32_t *ranks, pic_error *err);
