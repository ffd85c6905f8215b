/* Tables of values: functions for formulas, and maps of the magnetic field. */
#include <math.h>
#include <stdlib.h>

#include "app/case.h"

#define TABLE_KEY(word) PIC_KEY("table.%s." word, name)

enum { MOST_COLUMNS = 6 };

static pic_table *function_of(pic_case *c, const char *name, const pic_cross_section *rows)
{
    const double per_argument = pic_deck_number(c->deck, TABLE_KEY("argument_scale"));
    const double per_value = pic_deck_number(c->deck, TABLE_KEY("scale"));
    const bool falls = rows->energy[0] > rows->energy[rows->count - 1];
    pic_table *table = pic_table_create(1, (int[3]){rows->count}, c->err);
    for (int k = 0; table && k < rows->count; k++) {
        const int row = falls ? rows->count - 1 - k : k;
        table->axis[0][k] = rows->energy[row] * per_argument;
        table->values[k] = rows->sigma[row] * per_value;
        if (k && table->axis[0][k] < table->axis[0][k - 1])
            pic_deck_fail(c->deck, TABLE_KEY("file"), "its first column is out of order at %g",
                          rows->energy[row]);
    }
    if (table && pic_deck_has(c->deck, TABLE_KEY("period"))) {
        const double span = table->axis[0][rows->count - 1] - table->axis[0][0];
        table->period = pic_deck_number(c->deck, TABLE_KEY("period"));
        if (span > 1.001 * table->period || span < 1e-3 * table->period)
            pic_warn(c->warnings, "table.%s spans %g, but its period is %g; check its units", name,
                     span, table->period);
    }
    return table;
}

void pic_read_tables(pic_case *c)
{
    const char *name;
    for (int k = 0; !c->err->status && (name = pic_deck_name(c->deck, "table", k)); k++) {
        const char *path = pic_deck_text(c->deck, TABLE_KEY("file"));
        const int64_t column = pic_deck_integer(c->deck, TABLE_KEY("column"));
        pic_cross_section rows;
        if (column < 2 || column > 1000)
            pic_deck_fail(c->deck, TABLE_KEY("column"), "must be from 2 to 1000");
        if (c->err->status ||
            pic_columns_read(path, (int)column, &rows, &(int){0}, c->err) != PIC_OK)
            return;
        pic_table *table = function_of(c, name, &rows);
        if (table)
            pic_deck_define_table(c->deck, name, table);
        pic_cross_section_free(&rows);
    }
}

/* A file with a row for each point of a rectilinear grid. */
typedef struct {
    const char *key;
    int rows, width;
    pic_cross_section read[MOST_COLUMNS];
    double *column[MOST_COLUMNS];
    int count[3];
    double *points[3]; /* the distinct coordinates, in the file's units */
} field_map;

static int by_value(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Exports differ in the last digits of what is meant as one coordinate. */
static void find_points(pic_case *c, field_map *map, int axis)
{
    double *points = map->points[axis] = pic_alloc(map->rows, sizeof *points, c->err);
    if (!points)
        return;
    qsort(memcpy(points, map->column[axis], map->rows * sizeof *points), map->rows, sizeof *points,
          by_value);
    const double noise = 1e-9 * (points[map->rows - 1] - points[0]);
    for (int row = 0; row < map->rows; row++)
        if (!row || points[row] - points[map->count[axis] - 1] > noise)
            points[map->count[axis]++] = points[row];
}

static void check_map(pic_case *c, const field_map *map, double metres)
{
    const pic_grid *grid = &c->model.grid;
    double expected = 1;
    for (int axis = 0; axis < grid->dims; axis++) {
        const double low = map->points[axis][0] * metres;
        const double high = map->points[axis][map->count[axis] - 1] * metres;
        const double size = grid->cells[axis] * grid->spacing[axis], slack = 1e-4 * size;
        expected *= map->count[axis];
        if (low > grid->origin[axis] + slack || high < grid->origin[axis] + size - slack)
            pic_deck_fail(c->deck, map->key,
                          "covers %c from %g to %g m, but the grid runs from %g to %g m",
                          pic_axis_name(grid, axis), low, high, grid->origin[axis],
                          grid->origin[axis] + size);
        else if (high - low > 90 * size)
            pic_warn(c->warnings, "%s spans %g m along %c; if it is not in metres, set %s_length",
                     map->key, high - low, pic_axis_name(grid, axis), map->key);
    }
    if (expected != map->rows)
        pic_deck_fail(c->deck, map->key,
                      "has %d rows, but its coordinates make a grid of %.15g points; export the "
                      "field on a regular grid, with each point once",
                      map->rows, expected);
}

static const pic_expression *component_of(pic_case *c, const field_map *map, const double *values,
                                          double metres, double teslas)
{
    const int dims = c->model.grid.dims;
    pic_table *table = pic_table_create(dims, map->count, c->err);
    if (!table)
        return NULL;
    for (int row = 0; row < map->rows; row++)
        table->values[row] = NAN;
    for (int row = 0; row < map->rows; row++) {
        int place = 0;
        for (int axis = dims - 1; axis >= 0; axis--) {
            const double x = map->column[axis][row], *points = map->points[axis];
            const int count = map->count[axis];
            place = place * count +
                    (x >= points[count - 1] ? count - 1 : pic_interval_of(points, count, x));
        }
        if (!isnan(table->values[place]))
            pic_deck_fail(c->deck, map->key, "row %d of its numbers repeats a point", row + 1);
        table->values[place] = values ? values[row] * teslas : 0;
    }
    for (int axis = 0; axis < dims; axis++)
        for (int k = 0; k < map->count[axis]; k++)
            table->axis[axis][k] = map->points[axis][k] * metres;
    return pic_deck_adopt_table(c->deck, map->key, table);
}

static void read_map(pic_case *c, field_map *map)
{
    const int dims = c->model.grid.dims;
    const char *path = pic_deck_text(c->deck, map->key);
    if (c->err->status || pic_columns_read(path, 2, &map->read[1], &map->width, c->err) != PIC_OK)
        return;
    if (map->width != dims + 3 && !(dims == 2 && map->width == 4))
        pic_deck_fail(c->deck, map->key,
                      "has %d columns, but needs %d of coordinates, and then %s components",
                      map->width, dims, dims == 2 ? "2 or 3" : "3");
    map->rows = map->read[1].count;
    map->column[0] = map->read[1].energy;
    for (int k = 1; k < map->width && !c->err->status; k++) {
        if (k > 1 && pic_columns_read(path, k + 1, &map->read[k], &(int){0}, c->err) == PIC_OK &&
            map->read[k].count != map->rows)
            pic_deck_fail(c->deck, map->key, "its columns differ in length");
        map->column[k] = map->read[k].sigma;
    }
    for (int axis = 0; axis < dims && !c->err->status; axis++)
        find_points(c, map, axis);
}

void pic_read_field_map(pic_case *c)
{
    const pic_grid *grid = &c->model.grid;
    field_map map = {.key = "external.B_table"};
    const double metres = pic_deck_number(c->deck, "external.B_table_length");
    const double teslas = pic_deck_number(c->deck, "external.B_table_field");
    read_map(c, &map);
    if (!c->err->status)
        check_map(c, &map, metres);
    const bool is_in_plane = map.width == grid->dims + 2;
    for (int k = 0; k < 3 && !c->err->status; k++)
        c->model.external_b[is_in_plane ? k : pic_stored_axis(grid, k)] =
            component_of(c, &map, map.column[grid->dims + k], metres, teslas);
    for (int k = 0; k < MOST_COLUMNS; k++)
        pic_cross_section_free(&map.read[k]);
    for (int axis = 0; axis < 3; axis++)
        free(map.points[axis]);
}
