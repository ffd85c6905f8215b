/* Errors come from the spread among batches of consecutive samples. */
#include "diagnostics/swarm_estimates.h"

#include <math.h>

enum { MOST_BATCHES = 32 };

typedef enum { ENERGY, GROWTH, FREQUENCY, DRIFT, DIFFUSION } quantity;

typedef struct {
    quantity what;
    pic_transport kind;
    int process;
    const double *factor;
} question;

static double change_of(const double *before, const double *after, const double *factor, int count)
{
    double change = 0;
    for (int k = 0; k < count; k++)
        change += factor[k] * (after[k] - before[k]);
    return change;
}

static double mean_between(pic_swarm_stretch stretch, question q, int first, int last)
{
    const pic_swarm_row *a = pic_swarm_row_at(stretch.swarm, first),
                        *b = pic_swarm_row_at(stretch.swarm, last);
    const double time = (b->step - a->step) * stretch.dt;
    const double samples = (b->step - a->step) / (double)stretch.swarm->every;
    switch (q.what) {
    case ENERGY:
        return (b->energy_sum - a->energy_sum) / samples;
    case GROWTH:
        return log(b->cloud.number / a->cloud.number) / time;
    case FREQUENCY:
        return (b->events[q.process] - a->events[q.process]) / (b->exposure - a->exposure);
    case DRIFT:
        return q.kind == PIC_FLUX
                   ? change_of(a->velocity_sum, b->velocity_sum, q.factor, 3) / samples
                   : change_of(a->cloud.centre, b->cloud.centre, q.factor, 3) / time;
    default:
        return q.kind == PIC_FLUX
                   ? change_of(a->spreading_sum, b->spreading_sum, q.factor, PIC_TENSOR) / samples
                   : change_of(a->cloud.spread, b->cloud.spread, q.factor, PIC_TENSOR) / (2 * time);
    }
}

/* Neighbouring batches may still be correlated, by r. As in a first-order autoregression, that
 * widens the variance by (1 + r)/(1 - r). A short series reads r too low, by (1 + 3 r)/batches. */
static pic_estimate by_batches(pic_swarm_stretch stretch, question q, int most)
{
    const int intervals = stretch.last - stretch.first, batches = (int)pic_min(intervals, most);
    double value[MOST_BATCHES], share[MOST_BATCHES], mean = 0;
    for (int b = 0; b < batches; b++) {
        const int from = intervals * b / batches, to = intervals * (b + 1) / batches;
        value[b] = mean_between(stretch, q, stretch.first + from, stretch.first + to);
        share[b] = (double)(to - from) / intervals;
        mean += share[b] * value[b];
    }
    double variance = 0, covariance = 0, before = 0;
    for (int b = 0; b < batches; b++) {
        const double deviation = share[b] * (value[b] - mean);
        variance += deviation * deviation;
        covariance += deviation * before;
        before = deviation;
    }
    double r = variance > 0 ? covariance / variance : 0;
    r = fmin(fmax(r + (1 + 3 * r) / batches, 0), (batches - 1.0) / (batches + 1));
    return (pic_estimate){mean, sqrt(variance * batches / (batches - 1) * (1 + r) / (1 - r))};
}

/* Many batches give a steady error, and few see slow correlations. */
static pic_estimate estimate(pic_swarm_stretch stretch, question q)
{
    const pic_estimate fine = by_batches(stretch, q, MOST_BATCHES);
    return (pic_estimate){fine.value,
                          fmax(fine.error, by_batches(stretch, q, PIC_LEAST_BATCHES).error)};
}

pic_estimate pic_estimate_energy(pic_swarm_stretch stretch)
{
    return estimate(stretch, (question){.what = ENERGY});
}

pic_estimate pic_estimate_growth(pic_swarm_stretch stretch)
{
    return estimate(stretch, (question){.what = GROWTH});
}

/* A process that never happened has the error of one macroparticle's event. */
pic_estimate pic_estimate_frequency(pic_swarm_stretch stretch, int process)
{
    const pic_swarm_row *a = pic_swarm_row_at(stretch.swarm, stretch.first),
                        *b = pic_swarm_row_at(stretch.swarm, stretch.last);
    pic_estimate frequency = estimate(stretch, (question){.what = FREQUENCY, .process = process});
    if (frequency.value == 0)
        frequency.error =
            2 / ((a->macroparticles + b->macroparticles) * (b->step - a->step) * stretch.dt);
    return frequency;
}

pic_estimate pic_estimate_drift(pic_swarm_stretch stretch, pic_transport kind,
                                const double along[3])
{
    return estimate(stretch, (question){.what = DRIFT, .kind = kind, .factor = along});
}

pic_estimate pic_estimate_diffusion(pic_swarm_stretch stretch, pic_transport kind,
                                    const double factor[PIC_TENSOR])
{
    return estimate(stretch, (question){.what = DIFFUSION, .kind = kind, .factor = factor});
}

/* A difference counts if it is over 0.5%, and over three times its noise. A trend inflates the
 * error of the second half, but no mean is noisier than one sample, whose energies spread by about
 * their mean. */
bool pic_is_steady(pic_swarm_stretch stretch)
{
    const int intervals = stretch.last - stretch.first;
    const double early = mean_between(stretch, (question){.what = ENERGY}, stretch.first,
                                      stretch.first + intervals / 4);
    stretch.first += intervals / 2;
    const pic_estimate late = pic_estimate_energy(stretch);
    const double count = pic_swarm_row_at(stretch.swarm, stretch.first)->macroparticles;
    const double noise = fmin(sqrt(3) * late.error, late.value / sqrt(count));
    return fabs(early - late.value) <= fmax(0.005 * late.value, 3 * noise);
}
