#include <math.h>
#include <stdlib.h>

#include "collisions/target.h"

/* Particles with more energy than this in one component are rare enough to test on every turn. */
static const double USUAL_ENERGY = 1000; /* eV */

/* Keeps the longest wait, 23/probability turns, within a 32-bit clock. */
static const double LEAST_PROBABILITY = 1e-6;

/* Interpolation lifts a constant frequency by about 1e-4, which must not add a substep. */
static const double SUBSTEP_SLACK = 1.001;

/* The textbook null-collision method picks a candidate with probability 1 - exp(-nu_max dt), and
 * accepts it with nu/nu_max. That is the linear form with every rate scaled by one factor. */
static double exponential_factor(const pic_collider *collider, const pic_process *processes)
{
    double most = 0;
    for (int bin = 0; bin < PIC_BINS; bin++) {
        double sum = 0;
        for (int t = 0; t < collider->target_count; t++) {
            const pic_target *target = &collider->targets[t];
            double range = 0;
            for (int c = 0; c < target->channel_count; c++)
                range = fmax(range, processes[target->channels[c].process].range);
            const double top = range / target->energy_per_g2;
            if (pic_bin_start(bin) <= top)
                sum += pic_target_peak(target, sqrt(pic_bin_start(bin)),
                                       sqrt(fmin(pic_bin_start(bin + 1), top)));
        }
        most = fmax(most, sum);
    }
    return most > 0 ? -expm1(-most) / most : 1;
}

static void fill_bounds(const pic_collider *collider, double *bound)
{
    for (int t = 0; t < collider->target_count; t++) {
        const pic_target *target = &collider->targets[t];
        const double reach = PIC_LONGEST_NORMAL * target->thermal_speed;
        for (int bin = 0; bin < PIC_BINS; bin++)
            bound[bin] += pic_target_peak(target, fmax(sqrt(pic_bin_start(bin)) - reach, 0),
                                          sqrt(pic_bin_start(bin + 1)) + reach);
    }
}

static pic_clock set_clock(const pic_collider *collider, double mass)
{
    /* Three components at the limit have three times its energy. */
    const double usual_speed = sqrt(3 * 2 * USUAL_ENERGY * PIC_Q_E / mass);
    const double probability = fmax(pic_collider_peak(collider, 0, usual_speed), LEAST_PROBABILITY);
    int end = 0;
    while (end < PIC_BINS - 1 && collider->bound[end] <= probability)
        end++;
    return (pic_clock){.probability = fmin(probability, 1),
                       .per_log_miss = probability < 1 ? 1 / log1p(-probability) : 0,
                       .fast_speed = sqrt(pic_bin_start(end) / 3) * (1 - 1e-12)};
}

pic_status pic_collider_build(pic_collider *collider, const pic_chemistry *chemistry,
                              const pic_species *all_species, int species, double dt,
                              pic_error *err)
{
    const bool exponential = chemistry->sampling == PIC_SAMPLING_EXPONENTIAL;
    pic_target *targets = pic_alloc(chemistry->gas_count, sizeof *targets, err);
    double *bound = pic_alloc(PIC_BINS, sizeof *bound, err);
    *collider = (pic_collider){.clock = {.fast_speed = INFINITY},
                               .substep_above = exponential ? 1 : 0.1 * SUBSTEP_SLACK,
                               .bound = bound,
                               .targets = targets};
    for (int gas = 0; gas < chemistry->gas_count && !err->status; gas++) {
        pic_target *target = &targets[collider->target_count];
        pic_target_build(target, chemistry, all_species, species, gas, dt, err);
        if (target->channel_count)
            collider->target_count++;
        else
            pic_target_free(target);
    }
    if (err->status || collider->target_count == 0)
        return err->status;

    const double factor = exponential ? exponential_factor(collider, chemistry->processes) : 1;
    for (int t = 0; t < collider->target_count; t++)
        targets[t].exposure *= factor;
    fill_bounds(collider, bound);
    collider->clock = set_clock(collider, all_species[species].mass);
    return PIC_OK;
}

void pic_collider_free(pic_collider *collider)
{
    for (int t = 0; t < collider->target_count; t++)
        pic_target_free(&collider->targets[t]);
    free((void *)collider->targets);
    free((void *)collider->bound);
    *collider = (pic_collider){0};
}

double pic_collider_peak(const pic_collider *collider, double slowest, double fastest)
{
    double peak = 0;
    for (int bin = pic_bin_of(slowest * slowest); bin <= pic_bin_of(fastest * fastest); bin++)
        peak = fmax(peak, collider->bound[bin]);
    return peak;
}

pic_collider pic_collider_upload(const pic_collider *collider, const pic_device *device,
                                 pic_error *err)
{
    const int count = collider->target_count;
    pic_collider uploaded = {.clock = collider->clock, .substep_above = collider->substep_above};
    if (count == 0)
        return uploaded;
    pic_target *targets = pic_device_alloc(device, count, sizeof *targets, err);
    uploaded.targets = targets;
    uploaded.bound = pic_device_clone(device, collider->bound, PIC_BINS, sizeof(double), err);
    for (; targets && uploaded.target_count < count; uploaded.target_count++) {
        pic_target t = collider->targets[uploaded.target_count];
        t.energy = pic_device_clone(device, t.energy, t.points, sizeof *t.energy, err);
        t.cumulative = pic_device_clone(device, t.cumulative, t.points,
                                        t.channel_count * sizeof *t.cumulative, err);
        t.guide = pic_device_clone(device, t.guide, PIC_BINS + 1, sizeof *t.guide, err);
        t.channels = pic_device_clone(device, t.channels, t.channel_count, sizeof *t.channels, err);
        pic_upload(device, &targets[uploaded.target_count], &t, sizeof t);
    }
    return uploaded;
}

void pic_collider_release(pic_collider *uploaded, const pic_device *device)
{
    for (int t = 0; t < uploaded->target_count; t++) {
        pic_target target;
        pic_download(device, &target, &uploaded->targets[t], sizeof target);
        pic_device_free(device, target.energy);
        pic_device_free(device, target.cumulative);
        pic_device_free(device, target.guide);
        pic_device_free(device, target.channels);
    }
    pic_device_free(device, uploaded->targets);
    pic_device_free(device, uploaded->bound);
    *uploaded = (pic_collider){0};
}
