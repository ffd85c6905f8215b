#include "diagnostics/bursts.h"

#include <math.h>
#include <stdlib.h>

static bool has_burst(const pic_current_series *s, int64_t k)
{
    const int64_t every = s->model->field.every, end = s->last_step - (s->count - 1 - k) * every;
    for (int species = 0; species < s->model->species_count; species++) {
        const int64_t turn = s->model->species[species].push_every;
        if (turn && every % turn && end / turn != (end - every) / turn)
            return true;
    }
    return false;
}

/* The line through the two nearest quiet currents on one side, at k. NaN if there is none. */
static double continued(const pic_current_series *s, int64_t k, int side)
{
    int64_t found[2];
    int count = 0;
    for (int64_t j = k + side; j >= 0 && j < s->count && count < 2; j += side)
        if (!has_burst(s, j))
            found[count++] = j;
    if (count < 2)
        return count ? s->currents[found[0]] : NAN;
    const double nearer = s->currents[found[0]], further = s->currents[found[1]];
    return nearer + (nearer - further) * (double)(k - found[0]) / (double)(found[0] - found[1]);
}

/* The series without its bursts, in the scratch room; NULL if every solve has one. A current that
 * continues either side is no burst, but lies beside an edge. */
static double *without_bursts(const pic_current_series *s)
{
    double *quiet = s->currents + s->count;
    for (int64_t k = 0; k < s->count; k++) {
        quiet[k] = s->currents[k];
        if (!has_burst(s, k))
            continue;
        const double before = continued(s, k, -1), after = continued(s, k, 1);
        if (isnan(before) && isnan(after))
            return NULL;
        quiet[k] = fmin(fmax(quiet[k], fmin(before, after)), fmax(before, after));
    }
    return quiet;
}

static double mean_of(const double *values, int64_t count)
{
    double sum = 0;
    for (int64_t k = 0; k < count; k++)
        sum += values[k];
    return sum / (double)count;
}

double pic_middle_current(pic_current_series s, int64_t place)
{
    const double *quiet = without_bursts(&s);
    return mean_of(s.currents, s.count) + (quiet ? quiet[place] - mean_of(quiet, s.count) : 0);
}

/* A cycle's mean is the current of half a cycle ago, and in an RF discharge that lag would show as
 * power. So this is the slope, in the last interval, of the polynomial through the charges that had
 * passed at the ends of the cycles: Newton's backward differences, as far as they go. */
static double trend_of(const pic_current_series *s, const double *values)
{
    const int64_t cycles = s->count / s->per_cycle;
    if (cycles == 0)
        return mean_of(values, s->count);
    double mean[PIC_CYCLES_READ] = {0};
    for (int64_t k = 0; k < cycles; k++)
        mean[k] = mean_of(&values[s->count - (k + 1) * s->per_cycle], s->per_cycle);
    const double t = -0.5 / (double)s->per_cycle; /* in cycles */
    return mean[0] + (cycles > 1 ? (t + 0.5) * (mean[0] - mean[1]) : 0) +
           (cycles > 2 ? (t * t / 2 + t + 1.0 / 3) * (mean[0] - 2 * mean[1] + mean[2]) : 0);
}

static int by_size(const void *a, const void *b)
{
    const double one = *(const double *)a, other = *(const double *)b;
    return (one > other) - (one < other);
}

/* The median distance of a current from the mean of its neighbours: 0.8 sigma of a white noise. */
static double noise_of(const pic_current_series *s, const double *quiet)
{
    double *distance = s->currents + 2 * s->count;
    const int64_t count = s->count - 2;
    for (int64_t k = 0; k < count; k++)
        distance[k] = fabs(quiet[k + 1] - (quiet[k] + quiet[k + 2]) / 2);
    if (count < 1)
        return 0;
    qsort(distance, count, sizeof *distance, by_size);
    return distance[count / 2];
}

/* Electrons answer each burst, so even the quiet currents depend on their place in the cycle, which
 * only the trend is free of. What the trend misses is therefore added only where it is larger than
 * that answer, or noise, could be. */
double pic_latest_current(pic_current_series s)
{
    const double trend = trend_of(&s, s.currents), *quiet = without_bursts(&s);
    if (!quiet)
        return trend;
    const double missed = quiet[s.count - 1] - trend_of(&s, quiet);
    const double of_bursts = mean_of(s.currents, s.count) - mean_of(quiet, s.count);
    return fabs(missed) > 3 * fabs(of_bursts) + 5 * noise_of(&s, quiet) ? trend + missed : trend;
}
