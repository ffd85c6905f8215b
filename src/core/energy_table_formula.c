/* Tabulates a formula: sample it on a logarithmic grid, bisect, and drop what is not needed. */
#include "core/energy_table.h"

#include <math.h>

#include "core/text.h"

/* Relative errors. A midpoint that passes is kept, which leaves a quarter of its tolerance, so the
 * two stages add up to 9e-5. */
static const double bisection_tolerance = 4e-5, thinning_tolerance = 8e-5;

/* Errors are relative to at least this share of the largest value within an octave or two. */
static const double floor_share = 1e-6;

enum {
    MAX_DEPTH = 32,    /* places a jump to 5e-13 of its energy */
    SHALLOW_DEPTH = 7, /* below `noisy_energy` */
    MAX_SAMPLES = 2000000,
    OCTAVES = 67, /* the tabulated range, and one more at each end */
};

/* eV. Below it, cancellation in formulas like (1 - exp(-E))/E makes steps not worth resolving. */
static const double noisy_energy = 1e-7;

typedef struct {
    double energy, sigma;
} sample;

typedef struct {
    const pic_expression *formula;
    const char *opening; /* of messages, such as "a.in:7: KEY: the cross section" */
    double scale;
    double octave_peak[OCTAVES];
    pic_energy_table seeds, samples;
} sampler;

static int octave_of(double energy)
{
    return ilogb(energy) - ilogb(PIC_LOWEST_ENERGY) + 1;
}

static double reference_size(const sampler *s, double energy, double sigma)
{
    const double *peak = s->octave_peak + octave_of(energy);
    return fmax(sigma, floor_share * fmax(peak[0], fmax(peak[-1], peak[1])));
}

static double value_at(const sampler *s, double energy)
{
    return s->scale * pic_expression_at(s->formula, (pic_point){.energy = energy});
}

static pic_status check_value(const sampler *s, sample point, pic_error *err)
{
    if (!isfinite(point.sigma))
        return pic_fail(err, PIC_ERR_INPUT, "%s is %s at E = %.9g eV", s->opening,
                        isnan(point.sigma) ? "not a number" : "infinite", point.energy);
    if (point.sigma < 0)
        return pic_fail(err, PIC_ERR_INPUT, "%s is negative (%g) at E = %.9g eV", s->opening,
                        point.sigma, point.energy);
    return PIC_OK;
}

/* Steps of 0.2% put several samples on a resonance 1% wide. */
static double next_seed(double energy)
{
    if (energy < 1e-4)
        return fmin(1.1 * energy, 1e-4);
    return fmin((energy < 1e4 ? 1.002 : 1.1) * energy, PIC_HIGHEST_ENERGY);
}

static pic_status take_seeds(sampler *s, double threshold, pic_error *err)
{
    for (double energy = fmax(threshold, PIC_LOWEST_ENERGY);; energy = next_seed(energy)) {
        sample point = {energy, value_at(s, energy)};
        if (energy == threshold && point.sigma < 0 &&
            -point.sigma <= 1e-9 * value_at(s, 1.01 * energy))
            point.sigma = 0; /* round-off */
        PIC_TRY(check_value(s, point, err));
        PIC_TRY(pic_energy_table_append(&s->seeds, energy, point.sigma, err));
        double *peak = s->octave_peak + octave_of(energy);
        *peak = fmax(*peak, point.sigma);
        if (energy == PIC_HIGHEST_ENERGY)
            return PIC_OK;
    }
}

/* Appends the samples after `low`, up to and including `high`. */
static pic_status bisect(sampler *s, sample low, sample high, int depth_left, pic_error *err)
{
    sample middle = {.energy = 0.5 * (low.energy + high.energy)};
    if (s->samples.count > MAX_SAMPLES)
        return pic_fail(err, PIC_ERR_INPUT, "%s varies too fast to tabulate near E = %.9g eV",
                        s->opening, middle.energy);
    if (depth_left > 0 && low.energy < middle.energy && middle.energy < high.energy) {
        middle.sigma = value_at(s, middle.energy);
        PIC_TRY(check_value(s, middle, err));
        const double smallest = fmin(middle.sigma, fmin(low.sigma, high.sigma));
        if (fabs(0.5 * (low.sigma + high.sigma) - middle.sigma) >
            bisection_tolerance * reference_size(s, middle.energy, smallest)) {
            PIC_TRY(bisect(s, low, middle, depth_left - 1, err));
            return bisect(s, middle, high, depth_left - 1, err);
        }
        PIC_TRY(pic_energy_table_append(&s->samples, middle.energy, middle.sigma, err));
    }
    return pic_energy_table_append(&s->samples, high.energy, high.sigma, err);
}

static pic_status refine_seeds(sampler *s, pic_error *err)
{
    const double *energy = s->seeds.energy, *sigma = s->seeds.sigma;
    PIC_TRY(pic_energy_table_append(&s->samples, energy[0], sigma[0], err));
    for (int i = 1; i < s->seeds.count; i++)
        PIC_TRY(bisect(s, (sample){energy[i - 1], sigma[i - 1]}, (sample){energy[i], sigma[i]},
                       energy[i] < noisy_energy ? SHALLOW_DEPTH : MAX_DEPTH, err));
    return PIC_OK;
}

/* The last sample that a line from `start` reaches while passing close to all those between.
 * Each of them narrows the range of slopes; zeros stay exact. */
static int segment_end(const sampler *s, int start)
{
    const double *energy = s->samples.energy, *sigma = s->samples.sigma;
    double least_slope = -INFINITY, greatest_slope = INFINITY;
    for (int i = start + 1; i < s->samples.count; i++) {
        const double run = energy[i] - energy[start], rise = sigma[i] - sigma[start];
        if (rise / run < least_slope || rise / run > greatest_slope)
            return i - 1;
        const double slack =
            sigma[i] > 0 ? thinning_tolerance * reference_size(s, energy[i], sigma[i]) : 0;
        least_slope = fmax(least_slope, (rise - slack) / run);
        greatest_slope = fmin(greatest_slope, (rise + slack) / run);
    }
    return s->samples.count - 1;
}

static pic_status tabulate(sampler *s, double threshold, pic_energy_table *out, pic_error *err)
{
    PIC_TRY(take_seeds(s, threshold, err));
    PIC_TRY(refine_seeds(s, err));
    for (int i = 0;; i = segment_end(s, i)) {
        PIC_TRY(pic_energy_table_append(out, s->samples.energy[i], s->samples.sigma[i], err));
        if (i == s->samples.count - 1)
            return PIC_OK;
    }
}

pic_status pic_energy_table_tabulate(const pic_expression *formula, const char *subject,
                                     double threshold, double scale, pic_energy_table *out,
                                     pic_error *err)
{
    *out = (pic_energy_table){0};
    PIC_TRY(err->status);
    if (!(threshold >= 0 && threshold < PIC_HIGHEST_ENERGY))
        return pic_fail(err, PIC_ERR_INPUT,
                        "%s: the threshold must be from 0 to below %g eV, not %g",
                        pic_expression_origin(formula), PIC_HIGHEST_ENERGY, threshold);
    const char *opening = PIC_TEXT(PIC_MESSAGE_SIZE, "%s:%s%s", pic_expression_origin(formula),
                                   *subject ? " " : "", subject);
    sampler s = {.formula = formula, .opening = opening, .scale = scale};
    const pic_status status = tabulate(&s, threshold, out, err);
    pic_energy_table_free(&s.seeds);
    pic_energy_table_free(&s.samples);
    if (status != PIC_OK)
        pic_energy_table_free(out);
    return status;
}
