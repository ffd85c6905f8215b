/* Compares the run's last quarter with the one before. It reads history.csv, which goes back past
 * any restart. */
#include "app/steadiness.h"

#include <math.h>

static const double TOLERANCE = 0.02;      /* of a total, from one quarter to the next */
static const double MOST_NOISE = 0.1;      /* a larger change is never put down to noise */
static const double TURNOVER_SHARE = 0.25; /* of what the surfaces took meanwhile */
enum { LEAST_ROWS = 4 };                   /* in a quarter */

/* Of one column in one quarter. Values are taken relative to the first, to keep their digits. */
typedef struct {
    double rows, first, sum, squares;
} series;

typedef struct {
    char *header;
    int width;
    series (*columns)[2];
} quarters;

static quarters read_quarters(FILE *file, int64_t steps)
{
    quarters q = {.width = 1};
    char *line = NULL;
    size_t size = 0;
    if (getline(&q.header, &(size_t){0}, file) <= 0)
        return q;
    for (const char *letter = q.header; *letter; letter++)
        q.width += *letter == ',';
    q.columns = calloc(q.width, sizeof *q.columns);
    while (q.columns && getline(&line, &size, file) > 0) {
        const double step = strtod(line, NULL);
        char *cursor = line;
        for (int k = 0; k < q.width && cursor && 2 * step > (double)steps; k++) {
            series *s = &q.columns[k][4 * step > 3 * (double)steps];
            const double value = strtod(strsep(&cursor, ","), NULL);
            s->first = s->rows++ ? s->first : value;
            s->sum += value - s->first;
            s->squares += (value - s->first) * (value - s->first);
        }
    }
    free(line);
    return q;
}

static double mean_of(const series *s)
{
    return s->first + s->sum / s->rows;
}

/* Of the mean, if the rows were independent. */
static double variance_of(const series *s)
{
    return fmax(s->squares - s->sum * s->sum / s->rows, 0) / (s->rows * (s->rows - 1));
}

/* The sum of the columns whose names start with `name`, which ends in a comma for just one. */
typedef struct {
    double before, change, noise;
} trend;

static trend trend_of(const quarters *q, const char *name)
{
    trend t = {0};
    const char *label = q->header;
    for (int k = 0; k < q->width; k++, label += strcspn(label, ",") + 1) {
        if (strncmp(label, name, strlen(name)) != 0)
            continue;
        t.before += mean_of(&q->columns[k][0]);
        t.change += mean_of(&q->columns[k][1]) - mean_of(&q->columns[k][0]);
        t.noise =
            hypot(t.noise, sqrt(variance_of(&q->columns[k][0]) + variance_of(&q->columns[k][1])));
    }
    return t;
}

/* A linear drift gives at least 2.2 times its own `noise`, but a runaway gives less. A number
 * that hardly changes because the run is short shows in how little the surfaces have taken. */
static bool has_settled(trend t, double turnover)
{
    const double allowed =
        fmin(TOLERANCE * t.before, turnover > 0 ? TURNOVER_SHARE * turnover : INFINITY);
    return fabs(t.change) <= fmax(allowed, fmin(2 * t.noise, MOST_NOISE * t.before));
}

void pic_judge_steadiness(const pic_run *run, json_t *summary)
{
    const pic_model *model = &run->input.model;
    FILE *file =
        model->species_count ? fopen(PIC_PATH("%s/history.csv", run->input.output.dir), "r") : NULL;
    if (!file)
        return;
    const quarters q = read_quarters(file, model->steps);
    fclose(file);
    json_t *verdict = pic_json_add_object(summary, "steady_state");
    json_t *changes = pic_json_add_object(verdict, "changes");
    const bool can_judge =
        q.columns && fmin(q.columns[0][0].rows, q.columns[0][1].rows) >= LEAST_ROWS;
    char worst[PIC_KEY_SIZE] = "";
    double largest = 0;
    for (int k = 0; k < 2 * model->species_count && can_judge; k++) {
        const char *species = model->species[k / 2].name;
        const char *name = PIC_KEY("%s.%s", species, k % 2 ? "energy" : "number");
        const trend t = trend_of(&q, PIC_KEY("%s,", name));
        const double share = t.change == 0 ? 0 : t.change / (t.before > 0 ? t.before : t.change);
        pic_json_add_number(changes, name, share);
        if (!has_settled(t, k % 2 ? 0 : trend_of(&q, PIC_KEY("%s.absorbed.", species)).change) &&
            fabs(share) > fabs(largest)) {
            largest = share;
            snprintf(worst, sizeof worst, "%s", name);
        }
    }
    const char *text =
        !can_judge ? "The history has too few rows to tell whether the run is steady."
        : worst[0] ? PIC_PATH("Not in a steady state: %s changed by %+.2g%% from the run's third "
                              "quarter to its last.",
                              worst, 100 * largest)
                   : "In a steady state: each species' number and energy have settled.";
    json_object_set_new(verdict, "reached", can_judge ? json_boolean(!worst[0]) : json_null());
    pic_json_add_text(verdict, "verdict", text);
    fprintf(run->log, "%s\n", text);
    free(q.header);
    free(q.columns);
}
