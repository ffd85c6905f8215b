/* Cross sections from columns of text, as programs and spreadsheets save them. */
#include "collisions/cross_section_private.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "collisions/cross_section_row.h"

/* Line numbers are those of the first such row, or 0 if there is none. */
typedef struct {
    const char *path;
    int column;
    double scale;
    bool is_plain; /* any numbers, in any order */
    pic_row first;
    int first_line, text_line, rise_line, fall_line;
    int point_line, comma_line, decimal_comma_line, unsplit_line;
    int lone_number_line, other_separator_line;
    int unnamed_column_line; /* of a header whose first cell is empty */
} table_reader;

static const char *first_column(const table_reader *reader)
{
    return reader->is_plain ? "argument" : "energy";
}

/* A damaged row of numbers must not pass for a title or a footer. */
static bool is_text(const table_reader *reader, const pic_row *r, const char *text)
{
    if (r->energy.is_number) { /* a title such as "2004 compilation by ..." */
        const char *after_word = pic_is_word(r->second) ? r->second.text + r->second.length : "";
        return !reader->first_line && *after_word == ' ' && !strchr(text, '\t') &&
               isalpha((unsigned char)after_word[1]);
    }
    if (pic_starts_as_number(r->energy.text) && reader->first_line)
        return false;
    return !r->sigma.is_number || (!reader->first_line && pic_is_label(r->energy));
}

static pic_status check_cell(const table_reader *reader, int line, pic_cell c, int column,
                             pic_error *err)
{
    const char *meaning = reader->is_plain ? "number" : column == 1 ? "energy" : "cross section";
    if (c.length == 0)
        return pic_fail_at(err, reader->path, line,
                           "column %d is empty (each tab, comma or semicolon starts a column)",
                           column);
    const int shown = c.length < 60 ? c.length : 60;
    if (!c.is_number)
        return pic_fail_at(err, reader->path, line, "'%.*s' in column %d is not a number", shown,
                           c.text, column);
    if (!isfinite(c.value * (column == 1 ? 1 : reader->scale)))
        return pic_fail_at(err, reader->path, line, "the %s '%.*s' is not finite", meaning, shown,
                           c.text);
    if (c.value < 0 && !reader->is_plain)
        return pic_fail_at(err, reader->path, line, "the %s %.*s is negative", meaning, shown,
                           c.text);
    return PIC_OK;
}

static void note_first(int *first_line, bool happens, int line)
{
    if (happens && !*first_line)
        *first_line = line;
}

static pic_status take_row(table_reader *reader, const pic_row *r, int line,
                           pic_cross_section *table, pic_error *err)
{
    if (reader->text_line)
        return pic_fail_at(err, reader->path, reader->text_line,
                           "text in the midst of the numbers; start a comment with #");
    if (table->count == PIC_MAX_TABLE_ROWS)
        return pic_fail_at(err, reader->path, line, "more than the limit of %d rows",
                           PIC_MAX_TABLE_ROWS);
    PIC_TRY(check_cell(reader, line, r->energy, 1, err));
    if (r->width < reader->column)
        return pic_fail_at(err, reader->path, line, "column %d is needed, but the row has only %d",
                           reader->column, r->width);
    PIC_TRY(check_cell(reader, line, r->sigma, reader->column, err));
    if (r->has_loose_exponent)
        return pic_fail_at(err, reader->path, line,
                           "a power of ten stands apart from the %s; write 2.5e-20",
                           reader->is_plain ? "number" : "cross section");

    if (table->count == 0) {
        reader->first = *r;
        reader->first_line = line;
    } else {
        const pic_row *first = &reader->first;
        if (r->indent != first->indent)
            return pic_fail_at(err, reader->path, line,
                               "the row has %d leading tabs, but line %d has %d; a missing %s "
                               "would shift the columns",
                               r->indent, reader->first_line, first->indent, first_column(reader));
        if (r->width != first->width && r->filled_width != first->filled_width)
            return pic_fail_at(err, reader->path, line,
                               "the row has %d columns, but line %d has %d; a missing cell or a "
                               "decimal comma would shift them",
                               r->width, reader->first_line, first->width);
        const double previous = table->energy[table->count - 1];
        note_first(&reader->rise_line, r->energy.value > previous, line);
        note_first(&reader->fall_line, r->energy.value < previous, line);
    }
    note_first(&reader->point_line, r->has_point, line);
    note_first(&reader->comma_line, r->has_comma, line);
    note_first(&reader->decimal_comma_line, r->has_decimal_comma, line);
    note_first(&reader->unsplit_line, !r->may_split_numbers, line);
    note_first(&reader->lone_number_line, r->may_be_one_number, line);
    note_first(&reader->other_separator_line, r->separator != ',', line);
    return pic_cross_section_append(table, r->energy.value, r->sigma.value * reader->scale, err);
}

/* The line above the table, or the first text after it, may be a row that has lost its energy. A
 * label with a count, as in "points 101", is not; nor is a word with a number that cannot be one of
 * the table's own cross sections in m^2, as in "mass 39.9". */
static pic_status check_neighbour(const table_reader *reader, pic_line line, pic_error *err)
{
    const pic_row r = pic_split_row(line.text, reader->column, reader->first.separator);
    if (!r.sigma.is_number || (pic_is_label(r.energy) && r.sigma.value > 0 &&
                               (int)strspn(r.sigma.text, "0123456789") == r.sigma.length))
        return PIC_OK;
    const bool is_in_m2 = r.sigma.value < 1e-15 && reader->first.sigma.value < 1e-15;
    if (pic_is_word(r.energy) && pic_is_label(r.energy) && r.energy.length > 3 && !is_in_m2)
        return PIC_OK;
    return pic_fail_at(err, reader->path, line.number,
                       "'%.*s' in column 1 is not %s; start a title or a remark with #",
                       r.energy.length < 60 ? r.energy.length : 60, r.energy.text,
                       reader->is_plain ? "a number" : "an energy");
}

/* What a comma means shows only in the file as a whole. */
static pic_status check_commas(const table_reader *reader, pic_error *err)
{
    if (reader->comma_line && reader->point_line)
        return pic_fail_at(err, reader->path, reader->comma_line,
                           "a number holds a comma, but line %d has a decimal point; use either "
                           "decimal commas or points, and do not group thousands",
                           reader->point_line);
    if (reader->comma_line && !reader->decimal_comma_line)
        return pic_fail_at(err, reader->path, reader->comma_line,
                           "cannot tell a decimal comma from one that groups thousands; write "
                           "decimal points");
    if (reader->lone_number_line && reader->other_separator_line)
        return pic_fail_at(err, reader->path, reader->lone_number_line,
                           "the row may be one number with a decimal comma, since commas do not "
                           "separate the columns of line %d",
                           reader->other_separator_line);
    if (!reader->unsplit_line && !reader->point_line)
        return pic_fail_at(err, reader->path, reader->first_line,
                           "cannot tell decimal commas from those between columns; write decimal "
                           "points, or separate the columns with semicolons");
    return PIC_OK;
}

/* pandas and R write a column of row numbers first, and give it no name. */
static pic_status check_for_index(const table_reader *reader, const pic_cross_section *table,
                                  pic_error *err)
{
    if (!reader->unnamed_column_line || reader->first.indent > 0 ||
        reader->first.filled_width < 3 || table->energy[0] > 1)
        return PIC_OK;
    for (int i = 0; i < table->count; i++)
        if (table->energy[i] != floor(table->energy[0]) + i)
            return PIC_OK;
    return pic_fail_at(err, reader->path, reader->unnamed_column_line,
                       "column 1 has no name and counts the rows, but it must hold the %s; "
                       "save the table without its index",
                       first_column(reader));
}

static void reverse(double *values, int count)
{
    for (int low = 0, high = count - 1; low < high; low++, high--) {
        const double kept = values[low];
        values[low] = values[high];
        values[high] = kept;
    }
}

static pic_status put_in_order(const table_reader *reader, pic_cross_section *table, pic_error *err)
{
    if (!reader->fall_line || reader->is_plain)
        return PIC_OK;
    if (reader->rise_line) {
        if (reader->fall_line < reader->rise_line &&
            table->energy[table->count - 1] < table->energy[0])
            return pic_fail_at(err, reader->path, reader->rise_line,
                               "the energy rises in a table whose energies fall");
        return pic_fail_at(err, reader->path, reader->fall_line,
                           "the energy falls below that of the row before");
    }
    reverse(table->energy, table->count);
    reverse(table->sigma, table->count);
    return PIC_OK;
}

static pic_status read_rows(table_reader *reader, const pic_text *file, pic_cross_section *table,
                            pic_error *err)
{
    pic_line line = {0}, title = {0}, footer = {0};
    while (pic_text_next(file, &line)) {
        const pic_row r = pic_split_row(line.text, reader->column, 0);
        if (r.filled_width == 0)
            continue;
        if (!is_text(reader, &r, line.text)) {
            PIC_TRY(take_row(reader, &r, line.number, table, err));
        } else if (table->count == 0) {
            title = line;
            reader->unnamed_column_line = r.energy.length == 0 || r.indent > 0 ? line.number : 0;
        } else if (!footer.text) {
            footer = line;
            reader->text_line = line.number;
        }
    }
    if (table->count == 0)
        return pic_fail_at(err, reader->path, line.number ? line.number : 1,
                           "the file ends with no rows of numbers");
    if (title.text && title.number == reader->first_line - 1)
        PIC_TRY(check_neighbour(reader, title, err));
    if (footer.text)
        PIC_TRY(check_neighbour(reader, footer, err));
    PIC_TRY(check_commas(reader, err));
    PIC_TRY(check_for_index(reader, table, err));
    return put_in_order(reader, table, err);
}

static pic_status read_file(table_reader *reader, pic_cross_section *out, pic_error *err)
{
    pic_text file;
    PIC_TRY(pic_text_read(reader->path, &file, err));
    const pic_status status = read_rows(reader, &file, out, err);
    free(file.bytes);
    if (status != PIC_OK)
        pic_cross_section_free(out);
    return status;
}

pic_status pic_columns_read(const char *path, int column, pic_cross_section *out, int *width,
                            pic_error *err)
{
    *out = (pic_cross_section){0};
    table_reader reader = {.path = path, .column = column, .scale = 1, .is_plain = true};
    PIC_TRY(read_file(&reader, out, err));
    *width = reader.first.filled_width;
    return PIC_OK;
}

pic_status pic_cross_section_read(const char *path, int column, double scale,
                                  pic_cross_section *out, pic_error *err)
{
    *out = (pic_cross_section){0};
    if (column < 2)
        return pic_fail(err, PIC_ERR_INPUT,
                        "%s: the column must be 2 or more, not %d: the first holds the energies",
                        path, column);
    if (!isfinite(scale) || scale < 0)
        return pic_fail(err, PIC_ERR_INPUT, "%s: the scale must be finite and not negative, not %g",
                        path, scale);
    return read_file(&(table_reader){.path = path, .column = column, .scale = scale}, out, err);
}
