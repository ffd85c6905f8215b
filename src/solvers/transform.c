/* Choosing and setting up a transform. */
#include "solvers/transform.h"

#include <stdlib.h>

#if PIC_FFTW
#include <fftw3.h>
#endif

static void create_matrices(pic_transform *transform, const pic_device *device, pic_error *err)
{
    const pic_unknowns *axis = &transform->axis;
    const size_t count = axis->count;
    double *wave = pic_alloc(axis->period, sizeof *wave, err);
    double *to_modes = pic_alloc(count * count, sizeof *to_modes, err);
    double *to_nodes = pic_alloc(count * count, sizeof *to_nodes, err);
    if (wave && to_modes && to_nodes) {
        for (int64_t phase = 0; phase < axis->period; phase++) {
            const double angle = 2 * PIC_PI * (double)phase / (double)axis->period;
            wave[phase] = axis->cosine * cos(angle) + axis->sine * sin(angle);
        }
        for (int mode = 0; mode < axis->count; mode++) {
            const double norm = pic_mode_norm(axis, mode);
            for (int i = 0; i < axis->count; i++) {
                const int64_t phase = pic_mode_wave(axis, mode) * (axis->first + i) % axis->period;
                to_modes[i * count + mode] = wave[phase] * pic_unknown_share(axis, i);
                to_nodes[mode * count + i] = wave[phase] / norm;
            }
        }
        transform->matrix[PIC_TO_MODES] =
            pic_device_clone(device, to_modes, count * count, sizeof(double), err);
        transform->matrix[PIC_TO_NODES] =
            pic_device_clone(device, to_nodes, count * count, sizeof(double), err);
    }
    free(wave);
    free(to_modes);
    free(to_nodes);
}

static void create_weights(pic_transform *transform, const pic_device *device, pic_error *err)
{
    const pic_unknowns *axis = &transform->axis;
    double *weight = pic_alloc(axis->count, sizeof *weight, err);
    for (int direction = 0; weight && direction < 2; direction++) {
        for (int i = 0; i < axis->count; i++)
            weight[i] =
                direction == PIC_TO_MODES ? pic_unknown_share(axis, i) : 1 / pic_mode_norm(axis, i);
        transform->weight[direction] =
            pic_device_clone(device, weight, axis->count, sizeof *weight, err);
    }
    free(weight);
}

/* For each point, a pass of a device's FFT does about as much as 3 columns of the matrix for each
 * unit of its radix. A pass of four shares that among its outputs. */
static bool device_fft_is_faster(const pic_unknowns *axis)
{
    int64_t cost = 0;
    for (int left = (int)axis->period, radix; left > 1; left /= radix) {
        radix = pic_next_radix(left);
        cost += radix == 4 ? 4 : 3 * radix + 8;
    }
    return cost * axis->period < (int64_t)axis->count * axis->count;
}

static void create_roots(pic_transform *transform, const pic_device *device, pic_error *err)
{
    const int64_t period = transform->axis.period;
    pic_complex *roots = pic_alloc(period, sizeof *roots, err);
    if (!roots)
        return;
    for (int64_t j = 0; j < period; j++) {
        const double angle = 2 * PIC_PI * (double)j / (double)period;
        roots[j] = (pic_complex){cos(angle), -sin(angle)};
    }
    transform->roots = pic_device_clone(device, roots, period, sizeof *roots, err);
    free(roots);
}

#if PIC_FFTW
/* A matrix costs `count` operations a value. That beats an FFT on a short axis, and on a middling
 * one whose length has a prime factor that FFTW has no fast code for. */
static bool fft_is_faster(const pic_unknowns *axis)
{
    int64_t rough_part = axis->period;
    for (int factor = 2; factor <= 13; factor++)
        while (rough_part % factor == 0)
            rough_part /= factor;
    const int64_t padding = (axis->period + axis->count / 2) / axis->count;
    return axis->count > (rough_part == 1 ? 12 : 100) * padding;
}

/* Complex FFTs of pairs of lines are 2 to 5 times as fast as FFTW's real transforms. The plan is
 * estimated, not timed, so that every run rounds alike. */
static void create_fft(pic_transform *transform, const pic_device *host, pic_error *err)
{
    const pic_unknowns *axis = &transform->axis;
    const int period = (int)axis->period, pairs = PIC_TRANSFORM_LANES / 2;
    fftw_complex *signal = pic_device_alloc(host, 2 * (size_t)period * pairs, sizeof *signal, err);
    if (signal) {
        fftw_complex *spectrum = signal + (size_t)period * pairs;
        transform->plan = fftw_plan_many_dft(1, &period, pairs, signal, NULL, pairs, 1, spectrum,
                                             NULL, pairs, 1, FFTW_FORWARD, FFTW_ESTIMATE);
        if (!transform->plan)
            pic_fail(err, PIC_ERR_NUMERICS, "FFTW has no transform of length %d", period);
    }
    pic_device_free(host, signal);
}
#endif

pic_status pic_transform_create(pic_transform *transform, const pic_device *device,
                                const pic_unknowns *axis, pic_error *err)
{
    *transform = (pic_transform){.axis = *axis};
#if PIC_FFTW
    if (device->is_host && fft_is_faster(axis)) {
        create_weights(transform, device, err);
        create_fft(transform, device, err);
        return err->status;
    }
#endif
    if (!device->is_host && device_fft_is_faster(axis)) {
        create_weights(transform, device, err);
        create_roots(transform, device, err);
    } else {
        create_matrices(transform, device, err);
    }
    return err->status;
}

void pic_transform_destroy(pic_transform *transform, const pic_device *device)
{
#if PIC_FFTW
    if (transform->plan)
        fftw_destroy_plan(transform->plan);
#endif
    for (int direction = 0; direction < 2; direction++) {
        pic_device_free(device, transform->matrix[direction]);
        pic_device_free(device, transform->weight[direction]);
    }
    pic_device_free(device, transform->roots);
    *transform = (pic_transform){0};
}
