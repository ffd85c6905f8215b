/* Cross sections from columns of text, as programs and spreadsheets save them. */
#include "collisions/cross_section_private.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

typedef struct {
    const char *text; /* without blanks or quotes around it */
    int length;
    bool is_number;
    double value;
} cell;

typedef struct {
    cell energy, second, sigma; /* columns 1, 2 and the chosen one; empty where there is none */
    int indent;                 /* leading tabs */
    int width;                  /* cells, up to a remark in words */
    int filled_width;           /* the same without trailing empty ones */
    bool has_point;             /* in a number */
    bool has_comma;             /* in a number */
    bool has_decimal_comma;     /* one that cannot be grouping thousands */
    bool may_split_numbers;     /* a separating comma could also be a decimal one */
} row;

/* Line numbers are those of the first such row, or 0 if there is none. */
typedef struct {
    const char *path;
    int column;
    double scale;
    row first;
    int first_line, text_line, rise_line, fall_line;
    int point_line, comma_line, decimal_comma_line, unsplit_line;
} table_reader;

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* ';', ',' or ' ', which stands for tabs too. Commas separate only where nothing else does. */
static char find_separator(const char *text, const char *end)
{
    bool quoted = false, comma = false, gap = false;
    for (const char *c = text; c < end; c++) {
        quoted ^= *c == '"';
        if (quoted)
            continue;
        if (*c == ';')
            return ';';
        if (!strchr(DIGITS "+-.eEdD,\" \t", *c))
            break;
        comma |= *c == ',';
        if (c > text && is_blank(*c) && !is_blank(c[-1]) && c[-1] != ',') {
            const char *next = pic_skip_blanks(c);
            gap |= pic_starts_as_number(next + (*next == '"'));
        }
    }
    if (comma && !gap)
        return ',';
    if (!gap && memchr(text, ';', (size_t)(end - text)))
        return ';';
    return ' ';
}

static cell make_cell(const char *text, const char *end)
{
    while (text < end && (is_blank(*text) || *text == '"'))
        text++;
    while (end > text && (is_blank(end[-1]) || end[-1] == '"'))
        end--;
    cell made = {.text = text, .length = (int)(end - text)};
    char number[128];
    if (made.length < (int)sizeof number) {
        for (int i = 0; i < made.length; i++)
            number[i] = (char)(text[i] == ',' ? '.' : text[i]);
        made.is_number = pic_parse_number(number, (size_t)made.length, &made.value);
    }
    return made;
}

/* Takes the cell at *cursor and moves past its separator; *cursor is NULL after the last. Spaces
 * run together, but each tab starts a cell, as in a spreadsheet. */
static cell next_cell(const char **cursor, const char *end, char separator)
{
    const char *start = *cursor + strspn(*cursor, " "), *stop = start;
    for (bool quoted = false; stop < end; stop++) {
        quoted ^= *stop == '"';
        if (!quoted && (separator == ' ' ? is_blank(*stop) : *stop == separator))
            break;
    }
    const char *after = stop + strspn(stop, " ");
    *cursor = after >= end ? NULL : after + (separator != ' ' || *after == '\t');
    return make_cell(start, stop);
}

static bool is_word(cell c)
{
    return c.length > 0 && !c.is_number && isalpha((unsigned char)c.text[0]);
}

static void note_decimal_marks(cell number, row *r)
{
    r->has_point |= memchr(number.text, '.', (size_t)number.length) != NULL;
    const char *comma = memchr(number.text, ',', (size_t)number.length);
    if (!comma)
        return;
    const bool may_group = number.text + number.length == comma + 4 && comma - number.text <= 3 &&
                           strspn(comma + 1, DIGITS) == 3 && number.value >= 1;
    r->has_comma = true;
    r->has_decimal_comma |= !may_group;
}

static row split_row(const char *text, int column)
{
    const char *end = text + strcspn(text, "#%!");
    row r = {0};
    for (; is_blank(*text); text++)
        r.indent += *text == '\t';
    const char separator = find_separator(text, end);
    while (text) {
        const cell c = next_cell(&text, end, separator);
        if (separator == ' ' && r.width >= column && is_word(c))
            break;
        r.width++;
        if (c.length > 0)
            r.filled_width = r.width;
        if (r.width == 1)
            r.energy = c;
        if (r.width == 2)
            r.second = c;
        if (r.width == column)
            r.sigma = c;
        if (!c.is_number)
            continue;
        note_decimal_marks(c, &r);
        const char *after_digits = c.text + strspn(c.text, DIGITS);
        r.may_split_numbers |= separator == ',' && r.width > 1 && after_digits[0] == ',' &&
                               isdigit((unsigned char)after_digits[1]);
    }
    return r;
}

/* A damaged row of numbers must not pass for a title or a footer. */
static bool is_text(const table_reader *reader, const row *r, const char *text)
{
    if (r->energy.is_number) { /* a title such as "2004 compilation by ..." */
        const char *after_word = is_word(r->second) ? r->second.text + r->second.length : "";
        return !reader->first_line && *after_word == ' ' && !strchr(text, '\t') &&
               isalpha((unsigned char)after_word[1]);
    }
    if (pic_starts_as_number(r->energy.text) && reader->first_line)
        return false;
    return !r->sigma.is_number ||
           (!reader->first_line && r->energy.length > 0 && !pic_starts_as_number(r->energy.text));
}

static pic_status check_cell(const table_reader *reader, int line, cell c, int column,
                             pic_error *err)
{
    const char *meaning = column == 1 ? "energy" : "cross section";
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
    if (c.value < 0)
        return pic_fail_at(err, reader->path, line, "the %s %.*s is negative", meaning, shown,
                           c.text);
    return PIC_OK;
}

static void note_first(int *first_line, bool happens, int line)
{
    if (happens && !*first_line)
        *first_line = line;
}

static pic_status take_row(table_reader *reader, const row *r, int line, pic_cross_section *table,
                           pic_error *err)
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

    if (table->count == 0) {
        reader->first = *r;
        reader->first_line = line;
    } else {
        const row *first = &reader->first;
        if (r->indent != first->indent ||
            (r->width != first->width && r->filled_width != first->filled_width))
            return pic_fail_at(err, reader->path, line,
                               "the row has %d columns, but line %d has %d; a missing cell or a "
                               "decimal comma would shift them",
                               r->indent + r->width, reader->first_line,
                               first->indent + first->width);
        const double previous = table->energy[table->count - 1];
        note_first(&reader->rise_line, r->energy.value > previous, line);
        note_first(&reader->fall_line, r->energy.value < previous, line);
    }
    note_first(&reader->point_line, r->has_point, line);
    note_first(&reader->comma_line, r->has_comma, line);
    note_first(&reader->decimal_comma_line, r->has_decimal_comma, line);
    note_first(&reader->unsplit_line, !r->may_split_numbers, line);
    return pic_cross_section_append(table, r->energy.value, r->sigma.value * reader->scale, err);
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
    if (!reader->unsplit_line && !reader->point_line)
        return pic_fail_at(err, reader->path, reader->first_line,
                           "cannot tell decimal commas from those between columns; write decimal "
                           "points, or separate the columns with semicolons");
    return PIC_OK;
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
    if (!reader->fall_line)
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
    pic_line line = {0};
    while (pic_text_next(file, &line)) {
        const row r = split_row(line.text, reader->column);
        if (r.filled_width == 0)
            continue;
        if (is_text(reader, &r, line.text))
            note_first(&reader->text_line, table->count > 0, line.number);
        else
            PIC_TRY(take_row(reader, &r, line.number, table, err));
    }
    if (table->count == 0)
        return pic_fail_at(err, reader->path, line.number ? line.number : 1,
                           "the file ends with no rows of numbers");
    PIC_TRY(check_commas(reader, err));
    return put_in_order(reader, table, err);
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
    pic_text file;
    PIC_TRY(pic_text_read(path, &file, err));
    table_reader reader = {.path = path, .column = column, .scale = scale};
    const pic_status status = read_rows(&reader, &file, out, err);
    free(file.bytes);
    if (status != PIC_OK)
        pic_cross_section_free(out);
    return status;
}
