#include "input/tables/table_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

pic_row pic_split_body_row(const pic_table_file *file, const char *text, int last_needed)
{
    return pic_split_row(text, last_needed, (char)(file->has_leading_text ? file->separator : 0),
                         file->cells);
}

static void note_number(pic_table_column *column, double value)
{
    if (column->count++ == 0) {
        column->low = column->high = column->first = column->last = value;
        return;
    }
    column->counts_rows = (column->count == 2 || column->counts_rows) && value == floor(value) &&
                          value == column->last + 1;
    column->counts_up = (column->count == 2 || column->counts_up) && value == floor(value) &&
                        column->last == floor(column->last) && value > column->last;
    column->rises |= value > column->last;
    column->falls |= value < column->last;
    column->low = fmin(column->low, value);
    column->high = fmax(column->high, value);
    column->last = value;
}

static void survey_columns(pic_table_file *file)
{
    int rows = 0;
    for (pic_line line = {0}; rows <= PIC_MAX_TABLE_ROWS && pic_text_next(&file->text, &line);) {
        file->most_rows += line.number > file->header_end && file->most_rows <= PIC_MAX_TABLE_ROWS;
        if (line.number < file->first_line)
            continue;
        const pic_row r = pic_split_body_row(file, line.text, file->width);
        if (file->has_leading_text ? !r.numbers : !r.leading_numbers)
            continue;
        rows++;
        for (int k = 1; k <= file->width && k <= r.width; k++)
            if (r.cells[k - 1].is_number && isfinite(r.cells[k - 1].value))
                note_number(&file->columns[k], r.cells[k - 1].value);
    }
}

pic_status pic_table_file_open(const char *path, pic_table_file *file, pic_error *err)
{
    *file = (pic_table_file){0};
    PIC_TRY(pic_text_read(path, &file->text, err));
    if (!(file->cells = pic_alloc(PIC_MOST_COLUMNS, sizeof *file->cells, err)))
        return err->status;
    PIC_TRY(pic_find_body(file, err));
    pic_read_header(file);
    survey_columns(file);
    return PIC_OK;
}

void pic_table_file_close(pic_table_file *file)
{
    free(file->text.bytes);
    free(file->cells);
    free(file->columns);
    *file = (pic_table_file){0};
}

const pic_table_column *pic_column_at(const pic_table_file *file, int column)
{
    return &file->columns[column <= file->width ? column : 0];
}

const char *pic_column_label(const pic_table_file *file, int column, char label[256])
{
    const char *heading = pic_column_at(file, column)->heading.text;
    return *heading ? pic_format(label, 256, "column %d (\"%s\")", column, heading)
                    : pic_format(label, 256, "column %d", column);
}

/* How well a heading matches, from 0 (not at all) to 4. B and b may head different columns. */
static int likeness(const pic_heading *heading, const char *text)
{
    const char *dot = strrchr(heading->name, '.');
    if (strcmp(heading->text, text) == 0)
        return 4;
    if (strcmp(heading->name, text) == 0)
        return 3;
    if (strcasecmp(heading->text, text) == 0 || strcasecmp(heading->name, text) == 0)
        return 2;
    const size_t length = strlen(heading->name);
    const char *second_line = pic_skip_blanks(heading->text + length);
    return (dot && strcasecmp(dot + 1, text) == 0) || strcasecmp(second_line, text) == 0;
}

static pic_status refuse_heading(const pic_table_file *file, const char *text, const char *key,
                                 pic_error *err)
{
    if (!file->heading_line)
        return PIC_FAIL_AT(err, file->text.path, file->first_line,
                           "no line above has a heading for each of the %d columns, so \"%.60s\" "
                           "is not found; give %s a column's number",
                           file->width, text, key);
    char list[PIC_MESSAGE_SIZE / 2] = "";
    for (int k = 1; k <= file->width; k++)
        if (*file->columns[k].heading.text)
            pic_append_item(list, sizeof list, ", ",
                            PIC_KEY("\"%s\"", file->columns[k].heading.text));
    return PIC_FAIL_AT(err, file->text.path, file->heading_line,
                       "no column is headed \"%.60s\"; give %s a column's number, or one of %s",
                       text, key, list);
}

pic_status pic_find_column(const pic_table_file *file, pic_column_name name, int least,
                           const char *key, int *column, pic_error *err)
{
    int best = 0, tied = 0;
    const bool may_be_heading = name.text && !(name.is_number && pic_starts_as_number(name.text));
    for (int k = 1; may_be_heading && k <= file->width; k++) {
        const int score = likeness(&file->columns[k].heading, name.text);
        if (score > best) {
            best = score;
            tied = 0;
            *column = k;
        } else if (score && score == best && !tied) {
            tied = k;
        }
    }
    if (tied)
        return PIC_FAIL_AT(err, file->text.path, file->heading_line,
                           "columns %d and %d are both headed \"%.60s\"; give %s a number", *column,
                           tied, name.text, key);
    if (best)
        return PIC_OK;
    if (!name.is_number)
        return refuse_heading(file, name.text, key, err);
    if (!(name.number >= least && name.number <= PIC_MOST_COLUMNS) ||
        fabs(name.number - round(name.number)) > 1e-9)
        return pic_fail(err, PIC_ERR_INPUT,
                        "%s: %s must be a heading or a whole number from %d to %d, not %.15g",
                        file->text.path, key, least, PIC_MOST_COLUMNS, name.number);
    *column = (int)round(name.number);
    return PIC_OK;
}
