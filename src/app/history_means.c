#include "app/history_means.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/tables.h"

/* Values are taken relative to the first, to keep their digits. */
typedef struct {
    double rows, first, sum, squares, largest;
} series;

typedef struct {
    series quarter[2], block[PIC_BLOCKS];
    double peak;
} windowed;

struct pic_history_column {
    windowed plain, squared;
};

static void add(series *s, double value)
{
    s->first = s->rows++ ? s->first : value;
    s->sum += value - s->first;
    s->squares += (value - s->first) * (value - s->first);
    s->largest = fmax(s->largest, fabs(value));
}

static void add_to_windows(windowed *w, int64_t quarter, int64_t block, double value)
{
    w->peak = fmax(w->peak, fabs(value));
    if (quarter >= 0)
        add(&w->quarter[quarter], value);
    if (block >= 0)
        add(&w->block[block], value);
}

static void add_row(pic_history_sums *sums, pic_history_windows windows, char *line)
{
    const int64_t step = strtoll(line, NULL, 10), age = windows.last_step - step;
    if (age < 0 || step % windows.row_interval)
        return;
    const int64_t quarter = 1 - age / windows.quarter, block = PIC_BLOCKS - 1 - age / windows.block;
    for (int k = 0; k < sums->width && line; k++) {
        const double value = strtod(strsep(&line, ","), NULL);
        add_to_windows(&sums->columns[k].plain, quarter, block, value);
        add_to_windows(&sums->columns[k].squared, quarter, block, value * value);
    }
}

bool pic_history_sums_read(pic_history_sums *sums, FILE *file, pic_history_windows windows,
                           int least_rows)
{
    char *line = NULL;
    size_t size = 0;
    if (getline(&line, &size, file) > 0)
        sums->names = pic_column_names(line, &sums->width, &(pic_error){0});
    sums->columns = sums->names ? calloc(sums->width, sizeof *sums->columns) : NULL;
    while (sums->columns && getline(&line, &size, file) > 0)
        add_row(sums, windows, line);
    free(line);
    const series *quarter = sums->columns ? sums->columns[0].plain.quarter : NULL;
    return quarter && fmin(quarter[0].rows, quarter[1].rows) >= least_rows;
}

void pic_history_sums_free(pic_history_sums *sums)
{
    free((void *)sums->names);
    free(sums->columns);
}

static double mean_of(const series *s)
{
    return s->rows ? s->first + s->sum / s->rows : NAN;
}

/* Of the mean, if the rows were independent. */
static double variance_of(const series *s)
{
    return fmax(s->squares - s->sum * s->sum / s->rows, 0) / (s->rows * (s->rows - 1));
}

pic_means pic_history_means(const pic_history_sums *sums, const char *pattern, bool squared)
{
    pic_means means = {0};
    for (int c = 0; c < sums->width; c++) {
        if (fnmatch(pattern, sums->names[c], 0))
            continue;
        const windowed *w = squared ? &sums->columns[c].squared : &sums->columns[c].plain;
        means.peak = fmax(means.peak, w->peak);
        for (int k = 0; k < 2; k++) {
            means.quarter[k] += mean_of(&w->quarter[k]);
            means.noise = hypot(means.noise, sqrt(variance_of(&w->quarter[k])));
            means.largest = fmax(means.largest, w->quarter[k].largest);
        }
        for (int k = 0; k < PIC_BLOCKS; k++)
            means.block[k] += mean_of(&w->block[k]);
    }
    return means;
}
