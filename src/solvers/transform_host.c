/* Transforms on the host. A bundle of lines is copied into SIMD lanes, transformed there by a
 * matrix or an FFT, and copied back. */
#include <string.h>

#include "solvers/transform.h"

#if PIC_FFTW
#include <fftw3.h>
#endif

enum { LANES = PIC_TRANSFORM_LANES };
typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), may_alias));

typedef struct {
    double *line[LANES]; /* the last line is repeated where there are too few */
    int64_t stride;
} bundle;

PIC_INLINE lanes load(const bundle *lines, int64_t i, bool adjacent)
{
    double *const *line = lines->line;
    const int64_t at = i * lines->stride;
    if (!adjacent)
        return (lanes){line[0][at], line[1][at], line[2][at], line[3][at],
                       line[4][at], line[5][at], line[6][at], line[7][at]};
    lanes values;
    memcpy(&values, line[0] + at, sizeof values);
    return values;
}

PIC_INLINE void store(const bundle *lines, int64_t i, bool adjacent, lanes values)
{
    const int64_t at = i * lines->stride;
    if (adjacent) {
        memcpy(lines->line[0] + at, &values, sizeof values);
        return;
    }
#pragma GCC unroll 8
    for (int lane = 0; lane < LANES; lane++)
        lines->line[lane][at] = values[lane];
}

PIC_INLINE void multiply(const pic_transform *transform, pic_transform_direction direction,
                         const bundle *lines, bool adjacent, lanes *input)
{
    enum { OUTPUTS = 4 }; /* independent sums, to hide the latency of an addition */
    const int count = transform->axis.count;
    const double *matrix = transform->matrix[direction];
    for (int j = 0; j < count; j++)
        input[j] = load(lines, j, adjacent);
    int k = 0;
    for (; k + OUTPUTS <= count; k += OUTPUTS) {
        lanes sum[OUTPUTS] = {0};
        for (int64_t j = 0; j < count; j++)
#pragma GCC unroll 4
            for (int o = 0; o < OUTPUTS; o++)
                sum[o] += matrix[j * count + k + o] * input[j];
#pragma GCC unroll 4
        for (int o = 0; o < OUTPUTS; o++)
            store(lines, k + o, adjacent, sum[o]);
    }
    for (; k < count; k++) {
        lanes sum = {0};
        for (int64_t j = 0; j < count; j++)
            sum += matrix[j * count + k] * input[j];
        store(lines, k, adjacent, sum);
    }
}

#if PIC_FFTW
/* Two lines are the real and imaginary parts of z, padded with zeros to a period. With Z its FFT,
 *
 *     sum of z[j] cos(2 pi m j / period) = (Z[m] + Z[-m]) / 2,
 *     sum of z[j] sin(2 pi m j / period) = (Z[m] - Z[-m]) i / 2.
 *
 * The modes are symmetric in m and j, so the way back only exchanges the two. */
PIC_INLINE void fourier(const pic_transform *transform, pic_transform_direction direction,
                        const bundle *lines, bool adjacent, lanes *signal)
{
    const pic_unknowns axis = transform->axis;
    const int first[2] = {axis.first, axis.first_wave}, step[2] = {1, axis.wave_step};
    const int from = direction == PIC_TO_NODES, to = !from;
    const double *weight = transform->weight[direction];
    lanes *spectrum = signal + axis.period;

    if (!axis.periodic)
        memset(signal, 0, axis.period * sizeof *signal);
    for (int i = 0; i < axis.count; i++)
        signal[first[from] + i * step[from]] = weight[i] * load(lines, i, adjacent);
    fftw_execute_dft(transform->plan, (fftw_complex *)signal, (fftw_complex *)spectrum);

    const double cosine = axis.cosine / 2;
    const lanes sine = axis.sine / 2 * (lanes){-1, 1, -1, 1, -1, 1, -1, 1};
    for (int i = 0; i < axis.count; i++) {
        const int m = first[to] + i * step[to];
        const lanes ahead = spectrum[m], behind = spectrum[m ? axis.period - m : 0];
        const lanes odd = ahead - behind;
        const lanes swapped = {odd[1], odd[0], odd[3], odd[2], odd[5], odd[4], odd[7], odd[6]};
        store(lines, i, adjacent, cosine * (ahead + behind) + sine * swapped);
    }
}
#endif

PIC_INLINE void transform_bundle(const pic_transform *transform, pic_transform_direction direction,
                                 const bundle *lines, bool adjacent, lanes *scratch)
{
#if PIC_FFTW
    if (transform->plan) {
        fourier(transform, direction, lines, adjacent, scratch);
        return;
    }
#endif
    multiply(transform, direction, lines, adjacent, scratch);
}

size_t pic_transform_scratch_size(const pic_transform *transform)
{
    return (size_t)LANES * (transform->plan ? 2 * transform->axis.period : transform->axis.count);
}

void pic_transform_on_host(const pic_transform *transform, pic_transform_direction direction,
                           double *values, int outer, int inner, double *scratch)
{
    const int count = transform->axis.count, total = outer * inner;
    for (int first = 0; first < total; first += LANES) {
        bundle lines = {.stride = inner};
        for (int lane = 0; lane < LANES; lane++) {
            const int line = (int)pic_min(first + lane, total - 1);
            lines.line[lane] = values + (int64_t)(line / inner) * inner * count + line % inner;
        }
        if (first % inner + LANES <= inner)
            transform_bundle(transform, direction, &lines, true, (lanes *)scratch);
        else
            transform_bundle(transform, direction, &lines, false, (lanes *)scratch);
    }
}
