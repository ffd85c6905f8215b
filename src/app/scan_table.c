#include "app/scan_table.h"

#include <math.h>
#include <stdlib.h>

#include "app/scan_results.h"

/* Each finished member's result: a row with the columns of its history. */
typedef struct {
    const pic_run *job;
    const pic_member *members;
    char *header;
    int width;
    double *rows;
} results;

static void take_header(results *r, const char *line, const char *path, pic_error *err)
{
    const pic_scan_options *scan = &r->job->input.scan;
    if (r->header) {
        if (strcmp(line, r->header) != 0)
            pic_fail(err, PIC_ERR_INPUT, "%s: has other columns than the members before it", path);
        return;
    }
    r->width = 1;
    for (const char *letter = line; *letter; letter++)
        r->width += *letter == ',';
    r->header = pic_alloc(strlen(line) + 1, 1, err);
    r->rows = pic_alloc((size_t)scan->points * scan->seeds, r->width * sizeof *r->rows, err);
    if (r->header)
        strcpy(r->header, line);
}

static void read_member(results *r, int member, pic_error *err)
{
    const char *path = PIC_PATH("%s/history.csv", PIC_MEMBER_FOLDER(r->job, member));
    FILE *file = pic_open_file(path, "r", err);
    char *line = NULL;
    if (file && getline(&line, &(size_t){0}, file) > 0)
        take_header(r, line, path, err);
    if (!err->status &&
        (!r->rows || !pic_reduce_history(file, r->header, r->width, &r->members[member],
                                         &r->rows[(size_t)member * r->width], err)))
        pic_fail(err, PIC_ERR_IO, "%s: lacks its last rows", path);
    free(line);
    if (file)
        fclose(file);
}

/* A weighted sum of up to three points, taken for each seed on its own. */
typedef struct {
    int count, point[3];
    double weight[3];
} stencil;

/* The slope of the parabola through a point and its two neighbours; at an end, that of the line. */
static stencil derivative_at(const pic_scan_options *scan, int axis, int point)
{
    const int place = pic_place_on_axis(scan, axis, point), stride = pic_axis_stride(scan, axis);
    const double *x = &scan->axes[axis].values[place];
    if (place == 0)
        return (stencil){2, {point, point + stride}, {-1 / (x[1] - *x), 1 / (x[1] - *x)}};
    const double below = *x - x[-1];
    if (place == scan->axes[axis].count - 1)
        return (stencil){2, {point, point - stride}, {1 / below, -1 / below}};
    const double above = x[1] - *x, span = below + above;
    return (stencil){
        3,
        {point, point - stride, point + stride},
        {(above - below) / (below * above), -above / (below * span), below / (above * span)}};
}

/* The mean over the seeds that have finished at all the points, and its standard error. */
static void write_estimate(FILE *file, const results *r, stencil s, int column)
{
    const int seeds = r->job->input.scan.seeds;
    double count = 0, mean = 0, squares = 0;
    for (int seed = 0; seed < seeds; seed++) {
        const double own = r->rows[((size_t)s.point[0] * seeds + seed) * r->width + column];
        double value = s.count == 1 ? own : 0;
        bool is_whole = true;
        for (int k = 0; k < s.count; k++) {
            const size_t member = (size_t)s.point[k] * seeds + seed;
            is_whole &= r->members[member].state == PIC_FINISHED;
            value += s.weight[k] * (r->rows[member * r->width + column] - own);
        }
        if (!is_whole)
            continue;
        const double gap = value - mean;
        mean += gap / ++count;
        squares += gap * (value - mean);
    }
    fprintf(file, ",%.17g,%.17g", count > 0 ? mean : NAN,
            count > 1 ? sqrt(squares / (count * (count - 1))) : NAN);
}

/* A derivative that the members carry is not differentiated again, and replaces the estimate. */
static bool needs_derivative(const results *r, const char *column, int axis)
{
    const pic_scan_axis *own = &r->job->input.scan.axes[axis];
    return own->count > 1 && !strchr(column, '(') &&
           strncmp(column, "sensitivity.", strlen("sensitivity.")) != 0 &&
           !strstr(r->header, PIC_PATH(",d(%s)/d(%s),", column, own->name));
}

/* The header, for a point of -1. */
static void write_row(FILE *file, const results *r, int point)
{
    const pic_scan_options *scan = &r->job->input.scan;
    for (int axis = 0; axis < scan->axis_count; axis++)
        fprintf(file, "%s,",
                point < 0
                    ? PIC_KEY("const.%s", scan->axes[axis].name)
                    : PIC_NUMBER(scan->axes[axis].values[pic_place_on_axis(scan, axis, point)]));
    int finished = 0;
    for (int seed = 0; point >= 0 && seed < scan->seeds; seed++)
        finished += r->members[point * scan->seeds + seed].state == PIC_FINISHED;
    fputs(point < 0 ? "seeds" : PIC_NUMBER(finished), file);

    for (int axis = -1; axis < scan->axis_count; axis++) {
        const char *label = r->header;
        for (int column = 0; column < r->width; column++, label += strcspn(label, ",\n") + 1) {
            const char *own = PIC_PATH("%.*s", (int)strcspn(label, ",\n"), label);
            const char *name = axis < 0 ? own : PIC_PATH("d(%s)/d(%s)", own, scan->axes[axis].name);
            if (column == 0 || (axis >= 0 && !needs_derivative(r, own, axis)))
                continue;
            if (point < 0)
                fprintf(file, ",%s,%s.error", name, name);
            else
                write_estimate(file, r,
                               axis < 0 ? (stencil){1, {point}, {0}}
                                        : derivative_at(scan, axis, point),
                               column);
        }
    }
    fputc('\n', file);
}

pic_status pic_write_scan_table(const pic_run *job, const pic_member *members, pic_error *err)
{
    const pic_scan_options *scan = &job->input.scan;
    const char *path = PIC_PATH("%s/scan.csv", job->input.output.dir);
    results r = {.job = job, .members = members};
    for (int member = 0; member < scan->points * scan->seeds && !err->status; member++)
        if (members[member].state == PIC_FINISHED)
            read_member(&r, member, err);
    FILE *file = r.header && r.rows && !err->status ? pic_open_draft(path, "w", err) : NULL;
    for (int point = -1; file && point < scan->points; point++)
        write_row(file, &r, point);
    pic_finish_draft(file, path, err);
    free(r.header);
    free(r.rows);
    return err->status;
}
