#include "diagnostics/bursts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/ascending.h"

static bool has_burst(const pic_current_series *s, int64_t k)
{
    const int64_t every = s->model->field.every, end = s->last_step - (s->count - 1 - k) * every;
    for (int species = 0; species < s->model->species_count; species++) {
        const int64_t push_every = s->model->species[species].push_every;
        if (push_every && every % push_every && end / push_every != (end - every) / push_every)
            return true;
    }
    return false;
}

/* The two nearest quiet steps on one side of a burst. They are the same if there is only one. */
typedef struct {
    int64_t nearer, further; /* -1 if there is none */
} neighbours;

static neighbours neighbours_of(const pic_current_series *s, int64_t k, int side)
{
    neighbours n = {-1, -1};
    for (int64_t j = k + side; j >= 0 && j < s->count && n.nearer == n.further; j += side) {
        if (has_burst(s, j))
            continue;
        n.nearer = n.nearer < 0 ? j : n.nearer;
        n.further = j;
    }
    return n;
}

/* The line through them, at k. */
static double continued(const double *currents, neighbours n, int64_t k)
{
    const double rise = currents[n.nearer] - currents[n.further];
    return currents[n.nearer] +
           (n.nearer == n.further ? 0
                                  : rise * (double)(k - n.nearer) / (double)(n.nearer - n.further));
}

static double distance_from(const pic_current_series *s, neighbours n, int64_t k)
{
    double sum = n.nearer < 0 ? INFINITY : 0;
    for (int c = 0; c < s->conductors && n.nearer >= 0; c++)
        sum += fabs(s->currents[c * s->count + k] - continued(&s->currents[c * s->count], n, k));
    return sum;
}

/* The series without its bursts, in the scratch room; NULL if every solve has one. A burst is
 * measured from the side that it is nearer to, so that an edge beside it is not taken for one. */
static double *without_bursts(const pic_current_series *s)
{
    double *quiet = s->currents + s->conductors * s->count;
    memcpy(quiet, s->currents, s->conductors * s->count * sizeof *quiet);
    for (int64_t k = 0; k < s->count; k++) {
        if (!has_burst(s, k))
            continue;
        const neighbours before = neighbours_of(s, k, -1), after = neighbours_of(s, k, 1);
        if (before.nearer < 0 && after.nearer < 0)
            return NULL;
        const neighbours n =
            before.nearer < 0 || distance_from(s, after, k) < distance_from(s, before, k) ? after
                                                                                          : before;
        for (int c = 0; c < s->conductors; c++)
            quiet[c * s->count + k] = continued(&s->currents[c * s->count], n, k);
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

void pic_middle_currents(pic_current_series s, int64_t place, double *currents)
{
    const double *quiet = without_bursts(&s);
    for (int c = 0; c < s.conductors; c++) {
        const int64_t first = c * s.count;
        currents[c] = mean_of(&s.currents[first], s.count) +
                      (quiet ? quiet[first + place] - mean_of(&quiet[first], s.count) : 0);
    }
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

/* The median distance of a current from the mean of its neighbours: 0.8 sigma of a white noise. */
static double noise_of(const pic_current_series *s, const double *quiet)
{
    double *distance = s->currents + 2 * s->count * s->conductors;
    const int64_t count = s->count - 2;
    for (int64_t k = 0; k < count; k++)
        distance[k] = fabs(quiet[k + 1] - (quiet[k] + quiet[k + 2]) / 2);
    if (count < 1)
        return 0;
    qsort(distance, count, sizeof *distance, pic_ascending);
    return distance[count / 2];
}

/* The size of the current that has flowed one way through all the cycles. */
static double steady_part(const pic_current_series *s, const double *values)
{
    double low = INFINITY, high = -INFINITY;
    for (int64_t end = s->count; end >= s->per_cycle; end -= s->per_cycle) {
        const double mean = mean_of(&values[end - s->per_cycle], s->per_cycle);
        low = fmin(low, mean);
        high = fmax(high, mean);
    }
    return s->count < PIC_CYCLES_READ * s->per_cycle ? 0 : fmax(0, fmax(low, -high));
}

/* The current of a floating conductor is only the solver's error, and must decide nothing. */
static double least_resolved(const pic_current_series *s)
{
    double largest = 0;
    for (int64_t k = 0; k < s->conductors * s->count; k++)
        largest = fmax(largest, fabs(s->currents[k]));
    return 1e-4 * largest;
}

/* Electrons respond to each burst, so even the quiet currents depend on their place in the cycle,
 * which only the trend is free of. What the trend misses is therefore added only where it is larger
 * than that response, or noise, could be. In a dense glow, the response is a third of the whole
 * current. */
void pic_latest_currents(pic_current_series s, double *currents)
{
    const double *quiet = without_bursts(&s), least = least_resolved(&s);
    double missed[PIC_MOST_READINGS] = {0};
    bool is_fast = false;
    for (int c = 0; c < s.conductors && quiet; c++) {
        const double *own = &quiet[c * s.count];
        const double of_bursts = mean_of(&s.currents[c * s.count], s.count) - mean_of(own, s.count);
        missed[c] = own[s.count - 1] - trend_of(&s, own);
        is_fast |= fabs(missed[c]) >
                   3 * fabs(of_bursts) + 0.7 * steady_part(&s, own) + 5 * noise_of(&s, own) + least;
    }
    for (int c = 0; c < s.conductors; c++)
        currents[c] = trend_of(&s, &s.currents[c * s.count]) + (is_fast ? missed[c] : 0);
}
