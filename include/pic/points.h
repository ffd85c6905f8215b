/* Deposits the caller's particles on a field, and interpolates a field to them, with linear
 * weights. The particles are in device memory. */
#pragma once

#include "pic/field.h"

/** The positions of particles. Here and below, a stride is the number of bytes from one particle's
 *  value to the next particle's, such as the size of your struct. A stride of 0 means
 *  sizeof(double). */
typedef struct {
    int64_t count;
    const double *position[3]; /* device pointers, in m; only the grid's axes are read */
    size_t stride;
    bool is_in_cells; /* positions are in cells from the grid's origin, and not in m */
} pic_points;

/** Counts of strays, which are particles in none of this rank's boxes. A function that is given
 *  this struct skips the strays and counts them. Given NULL, it fails with PIC_ERR_OUTSIDE if there
 *  are any. */
typedef struct {
    int64_t elsewhere; /* in other ranks' boxes */
    int64_t outside;   /* behind a wall, inside a solid, or not finite */
} pic_strays;

/** The amount that each particle deposits is `factor` times its entry in `values`. */
typedef struct {
    const double *values; /* device pointer; NULL means 1 for every particle */
    size_t stride;
    double factor;
} pic_amounts;

/** Adds the density of the amounts, per m^3, to one component. The result is the same, bit for bit,
 *  for any order of the particles, any method, and any threads or ranks. A failure leaves the field
 *  as it was. Collective. */
PIC_API pic_status pic_field_deposit(pic_field *field, int component, const pic_points *points,
                                     const pic_amounts *amounts, pic_scatter_method method,
                                     pic_strays *strays, pic_error *err);

/** Interpolates each component to the particles. `values` is a host array with one device pointer
 *  for each component. A NULL entry skips that component. A stray gets NaN. */
PIC_API pic_status pic_field_gather(const pic_field *field, const pic_points *points,
                                    double *const *values, size_t stride, pic_strays *strays,
                                    pic_error *err);

/** For each particle, writes the rank whose boxes contain it to the device array `ranks`. A
 *  particle outside the grid gets -1. */
PIC_API pic_status pic_domain_find_ranks(const pic_domain *domain, const pic_points *points,
                                         int32_t *ranks, pic_error *err);
