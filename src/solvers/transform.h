/* Transforms between the values along one axis and the amplitudes of that axis's modes. Arrays
 * have the shape [outer][count][inner], and each line along the middle index is transformed. */
#pragma once

#include "solvers/unknowns.h"

typedef enum { PIC_TO_MODES, PIC_TO_NODES } pic_transform_direction;

/** The real and the imaginary part. A struct would be passed byte by byte on NVIDIA's GPUs. */
typedef double pic_complex __attribute__((vector_size(16)));

/** By a matrix or by an FFT. The arrays are in device memory. */
typedef struct {
    pic_unknowns axis;
    const double *matrix[2];  /* output k sums matrix[j * count + k] times input j */
    const double *weight[2];  /* of the FFT's inputs; NULL with a matrix */
    struct fftw_plan_s *plan; /* the host's FFT */
    const pic_complex *roots; /* a device's: exp(-2 pi i j / period) */
} pic_transform;

/** The radix of a device's next FFT pass, where this factor of the length is left. */
PIC_INLINE int pic_next_radix(int left)
{
    if (left % 4 == 0)
        return 4;
    for (int factor = 2; factor * factor <= left; factor++)
        if (left % factor == 0)
            return factor;
    return left;
}

/** Destroy it even after a failure. */
pic_status pic_transform_create(pic_transform *transform, const pic_device *device,
                                const pic_unknowns *axis, pic_error *err);
void pic_transform_destroy(pic_transform *transform, const pic_device *device);

/** The host transforms this many lines at once, one in each SIMD lane. */
enum { PIC_TRANSFORM_LANES = 8 };

/** How many doubles one thread needs; a whole number of cache lines. */
size_t pic_transform_scratch_size(const pic_transform *transform);

/** In place, on the calling thread. `scratch` starts on a cache line. */
void pic_transform_on_host(const pic_transform *transform, pic_transform_direction direction,
                           double *values, int outer, int inner, double *scratch);
