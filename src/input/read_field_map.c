/* The magnetic field from a file with a row for each point of a rectilinear grid. */
#include <math.h>
#include <stdlib.h>

#include "core/ascending.h"
#include "input/case.h"
#include "input/tables/map_columns.h"

#define MAP_KEY "external.B_table"

typedef struct {
    const char *path;
    pic_column_choice choice;
    pic_rows rows;
    int count[3];
    double *points[3];  /* the distinct coordinates, in the file's units */
    int from[3], to[3]; /* the first and the last of them that are kept */
} field_map;

/* Plain numbers may have blanks between them, as in other lists. */
static void read_column_names(pic_case *c, pic_map_options *options)
{
    const char *items[PIC_MOST_CHOSEN];
    const int count = pic_deck_texts(c->deck, MAP_KEY "_columns", 0, PIC_MOST_CHOSEN, items);
    for (int k = 0; k < count; k++) {
        if (items[k][strspn(items[k], "0123456789 \t")]) {
            options->names[options->named++] = (pic_column_name){.text = items[k]};
            continue;
        }
        for (char *rest = (char *)items[k]; *(rest += strspn(rest, " \t"));) {
            const double number = strtod(rest, &rest);
            if (options->named >= PIC_MOST_CHOSEN - (count - 1 - k))
                pic_deck_fail(c->deck, MAP_KEY "_columns", "expected at most %d values",
                              PIC_MOST_CHOSEN);
            else
                options->names[options->named++] =
                    (pic_column_name){.is_number = true, .number = number};
        }
    }
}

static void read_rows(pic_case *c, field_map *map)
{
    pic_map_options options = {.dims = c->model.grid.dims,
                               .is_cylindrical = c->model.grid.is_cylindrical,
                               .report = {MAP_KEY, c->warnings, &c->tables}};
    options.length = pic_deck_number_or(c->deck, MAP_KEY "_length", NAN);
    options.field = pic_deck_number_or(c->deck, MAP_KEY "_field", NAN);
    read_column_names(c, &options);
    map->path = pic_deck_text(c->deck, MAP_KEY);
    if (c->err->status)
        return;
    pic_table_file file;
    pic_error reading = {0};
    if (pic_table_file_open(map->path, &file, &reading) != PIC_OK ||
        pic_choose_map_columns(&file, &options, &map->choice, &reading) != PIC_OK ||
        pic_read_rows(&file, &map->choice, &map->rows, &reading) != PIC_OK ||
        pic_report_table(&options.report, &file, &map->choice, &map->rows, &reading) != PIC_OK)
        pic_deck_fail(c->deck, MAP_KEY, "%s", reading.message);
    pic_table_file_close(&file);
}

/* Without a heading, only its numbers show that a fifth column is |B|. */
static void warn_of_magnitude(pic_case *c, const field_map *map)
{
    double *const *b = map->rows.numbers + 2;
    const int *column = map->choice.column + 2;
    if (c->model.grid.dims != 2 || column[0] != 3 || column[1] != 4 || column[2] != 5 ||
        pic_deck_has(c->deck, MAP_KEY "_columns"))
        return;
    bool is_zero = true;
    for (int row = 0; row < map->rows.count; row++) {
        if (fabs(hypot(b[0][row], b[1][row]) - b[2][row]) > 1e-3 * fabs(b[2][row]))
            return;
        is_zero &= !(b[2][row] > 0);
    }
    if (!is_zero)
        pic_warn(c->warnings,
                 "%s: column 5 is taken as B_z, but equals the magnitude of columns 3 and 4; set "
                 "%s_columns = 1, 2, 3, 4 if it is |B|, and to 1, 2, 3, 4, 5 if not",
                 MAP_KEY, MAP_KEY);
}

/* Exports differ in the last digits of what is meant as one coordinate. */
static void find_points(pic_case *c, field_map *map, int axis)
{
    const int rows = map->rows.count;
    double *points = map->points[axis] = pic_alloc(rows, sizeof *points, c->err);
    if (!points)
        return;
    qsort(memcpy(points, map->rows.numbers[axis], rows * sizeof *points), rows, sizeof *points,
          pic_ascending);
    const double noise = 1e-9 * (points[rows - 1] - points[0]);
    for (int row = 0; row < rows; row++)
        if (!row || points[row] - points[map->count[axis] - 1] > noise)
            points[map->count[axis]++] = points[row];
    map->to[axis] = map->count[axis] - 1;
}

static bool lacks_field(const field_map *map, int row)
{
    double *const *b = map->rows.numbers + map->choice.arguments;
    return isnan(b[0][row]) || isnan(b[1][row]) || isnan(b[2][row]);
}

static double points_kept(const field_map *map)
{
    double count = 1;
    for (int axis = 0; axis < map->choice.arguments; axis++)
        count *= map->to[axis] - map->from[axis] + 1;
    return count;
}

/* A map with gaps is cut down to the points in the domain and those next to it. */
static void fit_to_domain(pic_case *c, field_map *map)
{
    const pic_grid *grid = &c->model.grid;
    bool has_gaps = points_kept(map) != map->rows.count;
    for (int row = 0; row < map->rows.count; row++)
        has_gaps |= lacks_field(map, row);
    for (int axis = 0; axis < grid->dims; axis++) {
        const double *points = map->points[axis], metres = map->choice.factor[axis];
        const double low = points[0] * metres, high = points[map->count[axis] - 1] * metres;
        const double size = pic_axis_length(grid, axis), slack = 1e-4 * size;
        const double start = grid->origin[axis] + slack, end = grid->origin[axis] + size - slack;
        if (low > start || high < end)
            pic_deck_fail(c->deck, MAP_KEY,
                          "covers %c from %g to %g m, but the grid runs from %g to %g m",
                          pic_axis_name(grid, axis), low, high, grid->origin[axis],
                          grid->origin[axis] + size);
        else if (high - low > 90 * size)
            pic_warn(c->warnings, "%s spans %g m along %c; if it is not in metres, set %s_length",
                     MAP_KEY, high - low, pic_axis_name(grid, axis), MAP_KEY);
        int *from = &map->from[axis], *to = &map->to[axis];
        while (has_gaps && *from < *to && points[*from + 1] * metres <= start)
            ++*from;
        while (has_gaps && *from < *to && points[*to - 1] * metres >= end)
            --*to;
    }
}

/* Among the points kept, with the first axis fastest; -1 outside them. */
static int64_t place_of(const field_map *map, int row)
{
    int64_t place = 0;
    for (int axis = map->choice.arguments - 1; axis >= 0; axis--) {
        const double x = map->rows.numbers[axis][row], *points = map->points[axis];
        const int count = map->count[axis];
        const int k = x >= points[count - 1] ? count - 1 : pic_interval_of(points, count, x);
        if (k < map->from[axis] || k > map->to[axis])
            return -1;
        place = place * (map->to[axis] - map->from[axis] + 1) + k - map->from[axis];
    }
    return place;
}

static void check_points(pic_case *c, const field_map *map)
{
    int kept = 0;
    for (int row = 0; row < map->rows.count; row++) {
        if (place_of(map, row) < 0)
            continue;
        kept++;
        if (lacks_field(map, row))
            pic_deck_fail(c->deck, MAP_KEY,
                          "%s:%d: the number 'NaN' is not allowed, nor an empty cell, at a point "
                          "in the domain or next to it",
                          map->path, map->rows.line[row]);
    }
    if (kept != points_kept(map))
        pic_deck_fail(c->deck, MAP_KEY,
                      "has %d rows, but its coordinates make a grid of %.15g points in and next to "
                      "the domain; export the field on a regular grid, with each point once",
                      kept, points_kept(map));
}

static const pic_expression *component_of(pic_case *c, const field_map *map, int component)
{
    const int dims = c->model.grid.dims;
    int count[3] = {0};
    for (int axis = 0; axis < dims; axis++)
        count[axis] = map->to[axis] - map->from[axis] + 1;
    pic_table *table = pic_table_create(dims, count, c->err);
    if (!table)
        return NULL;
    for (int place = (int)points_kept(map) - 1; place >= 0; place--)
        table->values[place] = NAN;
    for (int row = 0; row < map->rows.count; row++) {
        const int64_t place = place_of(map, row);
        if (place < 0)
            continue;
        if (!isnan(table->values[place]))
            pic_deck_fail(c->deck, MAP_KEY, "%s:%d: the row repeats a point", map->path,
                          map->rows.line[row]);
        const int k = dims + component;
        table->values[place] =
            map->choice.column[k] ? map->rows.numbers[k][row] * map->choice.factor[k] : 0;
    }
    for (int axis = 0; axis < dims; axis++)
        for (int k = 0; k < count[axis]; k++)
            table->axis[axis][k] =
                map->points[axis][map->from[axis] + k] * map->choice.factor[axis];
    return pic_deck_adopt_table(c->deck, MAP_KEY, table);
}

void pic_read_field_map(pic_case *c)
{
    const pic_grid *grid = &c->model.grid;
    field_map map = {0};
    read_rows(c, &map);
    for (int axis = 0; axis < grid->dims && !c->err->status; axis++)
        find_points(c, &map, axis);
    if (!c->err->status) {
        warn_of_magnitude(c, &map);
        fit_to_domain(c, &map);
        check_points(c, &map);
    }
    for (int k = 0; k < 3 && !c->err->status; k++)
        c->model.external_b[pic_stored_axis(grid, k)] = component_of(c, &map, k);
    pic_rows_free(&map.rows);
    for (int axis = 0; axis < 3; axis++)
        free(map.points[axis]);
}
