#include "app/history_means.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Values are taken relative to the first, to keep their digits. */
typedef struct {
    double rows, first, sum, squares, largest;
} series;

typedef struct {
    series quarter[2], block[PIC_BLOCKS];
    double peak;
} windowed;

typedef struct {
    const char *name;
    windowed plain, squared;
} column;

struct pic_history_sums {
    char *header;
    int width;
    column *columns;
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

static bool read_header(pic_history_sums *sums, FILE *file)
{
    if (getline(&sums->header, &(size_t){0}, file) <= 0)
        return false;
    sums->width = 1;
    for (const char *letter = sums->header; *letter; letter++)
        sums->width += *letter == ',';
    sums->columns = calloc(sums->width, sizeof *sums->columns);
    char *cursor = sums->header;
    for (int k = 0; sums->columns && k < sums->width; k++)
        sums->columns[k].name = strsep(&cursor, ",\n");
    return sums->columns;
}

pic_history_sums *pic_history_sums_read(FILE *file, pic_history_windows windows, int least_rows)
{
    pic_history_sums *sums = calloc(1, sizeof *sums);
    if (sums && read_header(sums, file)) {
        char *line = NULL;
        for (size_t size = 0; getline(&line, &size, file) > 0;)
            add_row(sums, windows, line);
        free(line);
        const series *quarter = sums->columns[0].plain.quarter;
        if (fmin(quarter[0].rows, quarter[1].rows) >= least_rows)
            return sums;
    }
    pic_history_sums_free(sums);
    return NULL;
}

void pic_history_sums_free(pic_history_sums *sums)
{
    if (!sums)
        return;
    free(sums->header);
    free(sums->columns);
    free(sums);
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
    for (const column *c = sums->columns; c < sums->columns + sums->width; c++) {
        if (fnmatch(pattern, c->name, 0))
            continue;
        const windowed *w = squared ? &c->squared : &c->plain;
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
