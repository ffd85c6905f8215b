#include "app/scan_results.h"

#include <math.h>
#include <stdlib.h>

enum { TIME_COLUMN = 1, MANY_CYCLES = 100 };

static bool is_running_total(const char *column)
{
    return pic_matches(column,
                       "@(process.*.events|source.*.made|surface.*.@(collected|supplied))") ||
           (pic_matches(column, "*.@(absorbed|emitted|energy_to|energy_from).*") &&
            !pic_matches(column, "@(probe|surface|tracer|sensitivity).*"));
}

typedef struct {
    int64_t count, *steps;
} row_steps;

/* Leaves the file where it was. */
static row_steps read_steps(FILE *file, pic_error *err)
{
    const off_t start = ftello(file);
    row_steps rows = {0};
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, file) > 0)
        rows.count++;
    rows.steps = pic_alloc(rows.count, sizeof *rows.steps, err);
    fseeko(file, start, SEEK_SET);
    for (int64_t k = 0; rows.steps && k < rows.count && getline(&line, &size, file) > 0; k++)
        rows.steps[k] = strtoll(line, NULL, 10);
    fseeko(file, start, SEEK_SET);
    free(line);
    return rows;
}

typedef struct {
    int64_t first, last;
} row_pair;

/* The rows between which rates are taken: from the first averaged one to the last. A subcycled
 * species' totals rise in steps, so the two should be whole cycles apart, or else many. */
static row_pair choose_rows(row_steps rows, const pic_member *member)
{
    const int64_t *step = rows.steps, end = rows.count - 1;
    int64_t first = end;
    while (first > 0 && step[first - 1] >= member->average_from)
        first--;
    while (first > 0 && step[end] - step[first] < step[1] - step[0])
        first--;
    for (;; first--) {
        const int64_t span = step[end] - step[first];
        for (int64_t last = end; last > first && 2 * (step[last] - step[first]) >= span; last--)
            if ((step[last] - step[first]) % member->cycle == 0)
                return (row_pair){first, last};
        if (first == 0 || span / MANY_CYCLES >= member->cycle)
            return (row_pair){first, end};
    }
}

bool pic_reduce_history(FILE *file, const char *header, int width, const pic_member *member,
                        double *result, pic_error *err)
{
    const row_steps rows = read_steps(file, err);
    double *rise = pic_alloc(width, sizeof *rise, err), taken = 0;
    const row_pair pair = rows.count && !err->status ? choose_rows(rows, member) : (row_pair){0};
    char *line = NULL;
    size_t size = 0;
    for (int64_t row = 0; row < rows.count && !err->status && getline(&line, &size, file) > 0;
         row++) {
        const bool is_averaged = rows.steps[row] >= member->average_from;
        const int sign = (row == pair.last) - (row == pair.first);
        char *cursor = line;
        taken += is_averaged;
        for (int k = 0; k < width && (is_averaged || sign); k++) {
            const double value = cursor ? strtod(strsep(&cursor, ","), NULL) : NAN;
            result[k] += is_averaged ? (value - result[k]) / taken : 0;
            rise[k] += sign ? sign * value : 0;
        }
    }
    for (int k = 0; k < width && taken > 0; k++, header += strcspn(header, ",\n") + 1)
        if (is_running_total(PIC_PATH("%.*s", (int)strcspn(header, ",\n"), header)))
            result[k] = rise[k] / rise[TIME_COLUMN];
    free(line);
    free(rise);
    free(rows.steps);
    return taken > 0;
}
