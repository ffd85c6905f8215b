/* Transforms between the values along one axis and the amplitudes of that axis's modes. Arrays
 * have the shape [outer][count][inner], and each line along the middle index is transformed. */
#pragma once

#include "solvers/unknowns.h"

typedef enum { PIC_TO_MODES, PIC_TO_NODES } pic_direction;

/** Each direction is done by a matrix or, on the host only, by an FFT. */
typedef struct {
    pic_unknowns axis;
    const double *matrix[2]; /* device; output k sums matrix[j * count + k] times input j */
    struct fftw_plan_s *plan;
    double *weight[2]; /* of the FFT's inputs */
} pic_transform;

/** Destroy it even after a failure. */
pic_status pic_transform_create(pic_transform *transform, const pic_device *device,
                                const pic_unknowns *axis, pic_error *err);
void pic_transform_destroy(pic_transform *transform, const pic_device *device);

/** One launch, from one device array to another. */
void pic_transform_on_device(const pic_transform *transform, const pic_device *device,
                             pic_direction direction, const double *from, double *to, int outer,
                             int inner);

/** The host transforms this many lines at once, one in each SIMD lane. */
enum { PIC_TRANSFORM_LANES = 8 };

/** How many doubles one thread needs; a whole number of cache lines. */
size_t pic_transform_scratch_size(const pic_transform *transform);

/** In place, on the calling thread. `scratch` starts on a cache line. */
void pic_transform_on_host(const pic_transform *transform, pic_direction direction, double *values,
                           int outer, int inner, double *scratch);
