/* Transforms on a device. A team copies a bundle of lines into its memory, two lines to a complex
 * one, and transforms them there: by a matrix, or by Stockham's FFT, which needs no reordering
 * (Van Loan, Computational Frameworks for the Fast Fourier Transform, 1992, section 1.7). */
#pragma once

#include "core/team.h"
#include "solvers/transform.h"

enum { PIC_TEAM_POINTS = 1024 }; /* complex values in each of a team's two buffers */

/** Point j of pair p is at (j << shift) + p, so neighbouring threads use neighbouring addresses. */
typedef struct {
    pic_complex *from, *to;
    int length, shift;
} pic_bundle;

/** The points of one complex line. */
PIC_INLINE int pic_transform_length(const pic_transform *transform)
{
    return transform->roots ? (int)transform->axis.period : transform->axis.count;
}

/** A bundle has 2^shift pairs of lines. */
PIC_INLINE int pic_bundle_shift(const pic_transform *transform)
{
    int shift = 0;
    while (pic_transform_length(transform) <= PIC_TEAM_POINTS >> (shift + 1))
        shift++;
    return shift;
}

PIC_INLINE pic_complex pic_times(pic_complex a, pic_complex b)
{
    return (pic_complex){a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]};
}

/* A pass joins `radix` transforms of length `done` into one. `roots` are those of unity. */

PIC_INLINE void pic_fft_pass_of_four(const pic_bundle *z, const pic_complex *roots, int done)
{
    const int quarter = z->length / 4, apart = quarter << z->shift, root_step = quarter / done;
    for (int t = omp_get_thread_num(); t < apart; t += omp_get_num_threads()) {
        const int k = t >> z->shift & (done - 1); /* the fours come first */
        pic_complex in[4] = {z->from[t]};
        for (int r = 1; r < 4; r++)
            in[r] = pic_times(z->from[t + r * apart], roots[r * k * root_step]);
        const pic_complex even[2] = {in[0] + in[2], in[0] - in[2]};
        const pic_complex odd[2] = {in[1] + in[3], {in[1][1] - in[3][1], in[3][0] - in[1][0]}};
        const int pair = t & ((1 << z->shift) - 1);
        pic_complex *out = &z->to[((((t >> z->shift) - k) * 4 + k) << z->shift) + pair];
        for (int q = 0; q < 4; q++)
            out[q * done << z->shift] = q < 2 ? even[q] + odd[q] : even[q - 2] - odd[q - 2];
    }
}

/** For any radix, with a thread for each output. */
PIC_INLINE void pic_fft_pass(const pic_bundle *z, const pic_complex *roots, int done, int radix)
{
    const int part = z->length / radix, root_step = part / done;
    for (int t = omp_get_thread_num(); t < z->length << z->shift; t += omp_get_num_threads()) {
        const int j = t >> z->shift, within = j % (done * radix), step = within * root_step;
        const int first = j / (done * radix) * done + within % done;
        const pic_complex *in = &z->from[t + ((first - j) * (1 << z->shift))];
        pic_complex sum = in[0];
        for (int r = 1, phase = 0; r < radix; r++) {
            phase += phase + step < z->length ? step : step - z->length;
            sum += pic_times(in[r * part << z->shift], roots[phase]);
        }
        z->to[t] = sum;
    }
}

/** Leaves the spectrum in `from`. */
PIC_INLINE void pic_team_fft(pic_bundle *z, const pic_complex *roots)
{
    for (int done = 1, radix; done < z->length; done *= radix) {
        radix = pic_next_radix(z->length / done);
        if (radix == 4)
            pic_fft_pass_of_four(z, roots, done);
        else
            pic_fft_pass(z, roots, done, radix);
        *z = (pic_bundle){z->to, z->from, z->length, z->shift};
#pragma omp barrier
    }
}

/** Output i of one pair. The FFT's is as in transform_host.c. */
PIC_INLINE pic_complex pic_transformed(const pic_transform *transform,
                                       pic_transform_direction direction, const pic_bundle *z,
                                       int pair, int i)
{
    const pic_unknowns *axis = &transform->axis;
    if (!transform->roots) {
        const double *factor = transform->matrix[direction] + i;
        const pic_complex *in = &z->from[pair];
        pic_complex sum = {0, 0};
        for (int j = 0; j < z->length; j++, factor += z->length, in += 1 << z->shift)
            sum += *factor * *in;
        return sum;
    }
    const int m = direction == PIC_TO_MODES ? (int)pic_mode_wave(axis, i) : axis->first + i;
    const pic_complex ahead = z->from[(m << z->shift) + pair];
    const pic_complex behind = z->from[((m ? z->length - m : 0) << z->shift) + pair];
    const double cosine = axis->cosine / 2, sine = axis->sine / 2;
    return (pic_complex){cosine * (ahead[0] + behind[0]) - sine * (ahead[1] - behind[1]),
                         cosine * (ahead[1] + behind[1]) + sine * (ahead[0] - behind[0])};
}

/** Transforms bundle `task` of the `lines`, in place. Their values lie `inner` apart. `buffers` has
 *  room for two bundles. */
PIC_INLINE void pic_team_transform(const pic_transform *transform,
                                   pic_transform_direction direction, double *values, int lines,
                                   int inner, int task, pic_complex *buffers)
{
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    const int length = pic_transform_length(transform), shift = pic_bundle_shift(transform);
    const int count = transform->axis.count, mask = (1 << shift) - 1;
    pic_bundle z = {buffers, buffers + (length << shift), length, shift};
    const double *weight = transform->weight[direction];
    const bool of_modes = direction == PIC_TO_NODES;
    const int first = !weight ? 0 : of_modes ? transform->axis.first_wave : transform->axis.first;
    const int gaps = weight && of_modes ? transform->axis.wave_step - 1 : 0; /* 0 or 1 */

    for (int t = thread; t < length << shift; t += threads) {
        const int line = 2 * ((task << shift) + (t & mask)), place = (t >> shift) - first;
        const int i = place >> gaps;
        double part[2] = {0, 0};
        for (int k = 0; k < 2; k++)
            if (place >= 0 && !(place & gaps) && i < count && line + k < lines)
                part[k] = values[((line + k) / inner * (count - 1) + i) * inner + line + k] *
                          (weight ? weight[i] : 1);
        z.from[t] = (pic_complex){part[0], part[1]};
    }
#pragma omp barrier
    if (transform->roots)
        pic_team_fft(&z, transform->roots);
    for (int t = thread; t < count << shift; t += threads) {
        const int line = 2 * ((task << shift) + (t & mask)), i = t >> shift;
        const pic_complex out = pic_transformed(transform, direction, &z, t & mask, i);
        for (int k = 0; k < 2; k++)
            if (line + k < lines)
                values[((line + k) / inner * (count - 1) + i) * inner + line + k] = out[k];
    }
}
