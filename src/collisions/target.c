#include "collisions/target.h"

#include <math.h>
#include <stdlib.h>

static const double BEYOND_ANY_ENERGY = 1e100; /* eV */

/* In a warm gas, only 2 in a million partners are slower than this many thermal speeds. */
static const double RAREST_RELATIVE_SPEED = 0.02;

double pic_bin_start(int bin)
{
    const int per_octave = 1 << PIC_BIN_BITS;
    return bin == 0 ? 0
                    : ldexp(1 + (double)(bin % per_octave) / per_octave,
                            bin / per_octave + PIC_LOWEST_OCTAVE);
}

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double sigma_of(const pic_process *process, double energy, bool from_above)
{
    if (energy < process->threshold || (energy == process->threshold && !from_above))
        return 0;
    return pic_cross_section_at(&process->cross_section, energy, from_above);
}

/* Every energy at which some channel has a point or a threshold, sorted. */
static double *list_energies(const pic_target *target, const pic_process *processes, size_t *count,
                             pic_error *err)
{
    size_t most = 2;
    for (int c = 0; c < target->channel_count; c++)
        most += processes[target->channels[c].process].cross_section.count + 1;
    double *energies = pic_alloc(most, sizeof *energies, err);
    if (!energies)
        return NULL;
    size_t listed = 1;
    energies[listed++] = BEYOND_ANY_ENERGY;
    for (int c = 0; c < target->channel_count; c++) {
        const pic_process *process = &processes[target->channels[c].process];
        energies[listed++] = process->threshold;
        for (int k = 0; k < process->cross_section.count; k++)
            energies[listed++] = process->cross_section.energy[k];
    }
    qsort(energies, listed, sizeof *energies, ascending);
    *count = 1;
    for (size_t k = 1; k < listed; k++)
        if (energies[k] > energies[*count - 1])
            energies[(*count)++] = energies[k];
    return energies;
}

/* Each channel is linear between the merged energies, so merging loses nothing. */
static pic_status merge_tables(pic_target *target, const pic_process *processes, pic_error *err)
{
    size_t count = 0;
    const int channels = target->channel_count;
    double *distinct = list_energies(target, processes, &count, err);
    double *energy = pic_alloc(2 * count, sizeof *energy, err);
    double *row = pic_alloc(2 * count, channels * sizeof *row, err);
    target->energy = energy;
    target->cumulative = row;
    for (size_t k = 0; k < count && energy && row; k++) {
        for (int from_above = k == 0; from_above < 2; from_above++) {
            bool is_new = !from_above || k == 0;
            for (int c = 0; c < channels; c++) {
                row[c] = (c ? row[c - 1] : 0) +
                         sigma_of(&processes[target->channels[c].process], distinct[k], from_above);
                is_new = is_new || row[c] != row[c - channels];
            }
            if (is_new) {
                energy[target->points++] = distinct[k];
                row += channels;
            }
        }
    }
    free(distinct);
    return err->status;
}

static pic_status build_guide(pic_target *target, pic_error *err)
{
    int32_t *guide = pic_alloc(PIC_BINS + 1, sizeof *guide, err);
    target->guide = guide;
    for (int bin = 0, point = 0; guide && bin <= PIC_BINS; bin++) {
        const double start = bin < PIC_BINS ? pic_bin_start(bin) : BEYOND_ANY_ENERGY / 2;
        while (target->energy[point + 1] <= start)
            point++;
        guide[bin] = point;
    }
    return err->status;
}

/* An electron leaves the molecule's velocity as it was. After a heavier projectile the ion recoils,
 * and the two together have the half of the energy that the freed electron does not. */
static void share_after_ionizing(pic_channel *channel, double mass, double ejected_mass,
                                 double gas_mass)
{
    channel->recoil = mass > 2 * ejected_mass ? mass / gas_mass : 0;
    channel->ejected_speed_ratio = sqrt(mass * (1 + channel->recoil) / ejected_mass);
}

pic_status pic_target_build(pic_target *target, const pic_chemistry *chemistry,
                            const pic_species *all_species, int species, int gas, double dt,
                            pic_error *err)
{
    const pic_gas *molecule = &chemistry->gases[gas];
    const double mass = all_species[species].mass;
    pic_channel *channels = pic_alloc(chemistry->process_count, sizeof *channels, err);
    *target = (pic_target){.exposure = molecule->density * dt,
                           .thermal_speed = sqrt(PIC_K_B * molecule->temperature / molecule->mass),
                           .gas_share = molecule->mass / (mass + molecule->mass),
                           .channels = channels};
    target->energy_per_g2 = 0.5 * mass * target->gas_share / PIC_Q_E;
    target->least_g2 = fmax(PIC_LOWEST_ENERGY / target->energy_per_g2,
                            pow(RAREST_RELATIVE_SPEED * target->thermal_speed, 2));
    for (int p = 0; channels && molecule->density > 0 && p < chemistry->process_count; p++) {
        const pic_process *process = &chemistry->processes[p];
        if (process->species != species || process->gas != gas)
            continue;
        pic_channel *channel = &channels[target->channel_count++];
        *channel = (pic_channel){.type = process->type,
                                 .process = p,
                                 .threshold = process->threshold,
                                 .ejected = process->ejected,
                                 .formed = process->formed};
        if (process->ejected != PIC_NO_PRODUCT)
            share_after_ionizing(channel, mass, all_species[process->ejected].mass, molecule->mass);
    }
    if (target->channel_count == 0)
        return err->status;
    PIC_TRY(merge_tables(target, chemistry->processes, err));
    return build_guide(target, err);
}

void pic_target_free(const pic_target *target)
{
    free((void *)target->energy);
    free((void *)target->cumulative);
    free((void *)target->guide);
    free((void *)target->channels);
}

double pic_target_peak(const pic_target *target, double slowest, double fastest)
{
    const double from = target->energy_per_g2 * fmax(slowest * slowest, target->least_g2);
    const double to = target->energy_per_g2 * fmax(fastest * fastest, target->least_g2);
    const double *energy = target->energy;
    const int64_t row = target->channel_count;
    const double *total = target->cumulative + row - 1;
    double peak = 0;
    for (int k = target->guide[pic_bin_of(from)]; energy[k] <= to; k++) {
        if (energy[k + 1] <= from || energy[k + 1] == energy[k])
            continue;
        /* sigma sqrt(E) is largest at an end of a segment, or where sigma = -2 E slope. */
        const double slope = (total[(k + 1) * row] - total[k * row]) / (energy[k + 1] - energy[k]);
        const double low = fmax(energy[k], from), high = fmin(energy[k + 1], to);
        const double turning = slope < 0 ? (energy[k] - total[k * row] / slope) / 3 : high;
        const double best = fmin(fmax(turning, low), high);
        peak = fmax(peak, (total[k * row] + slope * (best - energy[k])) * sqrt(best));
    }
    return target->exposure * peak / sqrt(target->energy_per_g2);
}
