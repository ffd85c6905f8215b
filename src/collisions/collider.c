#include "collisions/collider.h"

#include <math.h>
#include <stdlib.h>

/* Particles with more energy than this in one component are rare enough to test on every push. */
static const double USUAL_ENERGY = 1000; /* eV */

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
            const double top = pic_g2_of_energy(target, range / target->energy_per_g2);
            if (pic_bin_start(bin) <= top)
                sum += pic_target_peak(target, sqrt(pic_bin_start(bin)),
                                       sqrt(fmin(pic_bin_start(bin + 1), top)));
        }
        most = fmax(most, sum);
    }
    return most > 0 ? -expm1(-most) / most : 1;
}

static void fill_bounds(pic_target *target, double *total, pic_error *err)
{
    const double fastest_molecule = PIC_LONGEST_NORMAL * target->thermal_speed;
    /* A boost to the molecule's frame changes gamma by less than this factor. */
    const double doppler = 1 + 2 * fastest_molecule * sqrt(target->per_c2);
    double *bound = pic_alloc(PIC_BINS, sizeof *bound, err);
    target->bound = bound;
    for (int bin = 0; bound && bin < PIC_BINS; bin++) {
        const double low = pic_bin_start(bin), high = pic_bin_start(bin + 1);
        const double margin = fastest_molecule * pic_gamma(high, target->per_c2) * doppler;
        bound[bin] =
            doppler * pic_target_peak(target, fmax(sqrt(low) - margin, 0), sqrt(high) + margin);
        total[bin] += bound[bin];
    }
}

double pic_fast_speed_below(int bin)
{
    return sqrt(pic_bin_start(bin) / 3) * (1 - 1e-12);
}

pic_null_rate pic_collider_null_rate(const pic_collider *collider, double probability)
{
    probability = fmax(probability, PIC_LEAST_PROBABILITY);
    int end = 0;
    while (end < PIC_BINS - 1 && collider->bound[end] <= probability)
        end++;
    return (pic_null_rate){.probability = fmin(probability, 1),
                           .per_log_miss = probability < 1 ? 1 / log1p(-probability) : 0,
                           .fast_speed = pic_fast_speed_below(end)};
}

static bool has_process(const pic_process *processes, int count, int species, int gas,
                        int third_body)
{
    for (int p = 0; p < count; p++)
        if (processes[p].species == species && processes[p].gas == gas &&
            processes[p].third_body == third_body)
            return true;
    return false;
}

/* Two-body collisions come first, gas by gas, as they are the usual answer. */
static pic_status build_targets(pic_collider *collider, const pic_chemistry *chemistry,
                                const pic_species *all_species, int species, double dt,
                                pic_error *err)
{
    const int gases = chemistry->gas_count, processes = chemistry->process_count;
    pic_target *targets = pic_alloc(gases + processes, sizeof *targets, err);
    collider->targets = targets;
    for (int k = 0; k < gases + processes && !err->status; k++) {
        const pic_process *process = k < gases ? NULL : &chemistry->processes[k - gases];
        if (process && (process->species != species || process->third_body == PIC_NO_GAS ||
                        has_process(chemistry->processes, k - gases, species, process->gas,
                                    process->third_body)))
            continue;
        pic_target *target = &targets[collider->target_count];
        pic_target_build(target, chemistry, all_species, species, process ? process->gas : k,
                         process ? process->third_body : PIC_NO_GAS, dt, err);
        if (target->channel_count)
            collider->target_count++;
        else
            pic_target_free(target);
    }
    return err->status;
}

pic_status pic_collider_build(pic_collider *collider, const pic_chemistry *chemistry,
                              const pic_species *all_species, int species, double dt,
                              pic_error *err)
{
    const bool exponential = chemistry->sampling == PIC_SAMPLING_EXPONENTIAL;
    double *bound = pic_alloc(PIC_BINS, sizeof *bound, err);
    *collider = (pic_collider){.null_rate = {.fast_speed = INFINITY},
                               .substep_above = exponential ? 1 : 0.1 * SUBSTEP_SLACK,
                               .bound = bound};
    build_targets(collider, chemistry, all_species, species, dt, err);
    if (err->status || collider->target_count == 0)
        return err->status;

    const double factor = exponential ? exponential_factor(collider, chemistry->processes) : 1;
    for (int t = 0; t < collider->target_count; t++) {
        pic_target *target = (pic_target *)&collider->targets[t];
        target->exposure *= factor;
        fill_bounds(target, bound, err);
    }
    /* Three components at the limit have three times its energy. */
    const double usual_speed = sqrt(3 * 2 * USUAL_ENERGY * PIC_Q_E / all_species[species].mass);
    collider->null_rate =
        pic_collider_null_rate(collider, pic_collider_peak(collider, 0, usual_speed));
    return err->status;
}

void pic_collider_free(pic_collider *collider)
{
    for (int t = 0; t < collider->target_count; t++)
        pic_target_free((pic_target *)&collider->targets[t]);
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

pic_collider pic_collider_upload(const pic_collider *collider, const double *const *profiles,
                                 const pic_device *device, pic_error *err)
{
    const int count = collider->target_count;
    pic_collider uploaded = {.null_rate = collider->null_rate,
                             .substep_above = collider->substep_above};
    if (count == 0)
        return uploaded;
    pic_target *targets = pic_device_alloc(device, count, sizeof *targets, err);
    uploaded.targets = targets;
    uploaded.bound = pic_device_clone(device, collider->bound, PIC_BINS, sizeof(double), err);
    for (; targets && uploaded.target_count < count; uploaded.target_count++) {
        pic_target t = collider->targets[uploaded.target_count];
        t.profile = profiles[t.gas];
        t.third_profile = t.third_body == PIC_NO_GAS ? NULL : profiles[t.third_body];
        uploaded.has_profiles |= t.profile || t.third_profile;
        t.bound = pic_device_clone(device, t.bound, PIC_BINS, sizeof *t.bound, err);
        t.tree = pic_channel_tree_upload(&t.tree, device, err);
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
        pic_channel_tree_release(&target.tree, device);
        pic_device_free(device, target.channels);
        pic_device_free(device, target.bound);
    }
    pic_device_free(device, uploaded->targets);
    pic_device_free(device, uploaded->bound);
    *uploaded = (pic_collider){0};
}
