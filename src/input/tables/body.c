/* Where a table's header ends and its rows start. The longest run of similar lines shows what a
 * row looks like. A line that may be a damaged row is left for rows.c to refuse. */
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "input/tables/table_file.h"

/* More lines of numbers than this are another table, not a header. */
enum { MOST_NUMERIC_HEADER_LINES = 3 };

typedef struct {
    pic_line first, last;
    int count;
    pic_row form; /* of the last line, without its cells */
} run;

static pic_row split(const pic_table_file *file, const char *text, char separator)
{
    return pic_split_row(text, INT_MAX, separator, file->cells);
}

/* A line that starts with text takes the separator that finds the most numbers in it. */
static pic_row split_any_line(const pic_table_file *file, const char *text,
                              bool *starts_with_number)
{
    const pic_row own = split(file, text, 0);
    *starts_with_number = own.leading_numbers > 0;
    if (*starts_with_number || !own.filled_width)
        return own;
    char best = ' ';
    int most = -1;
    for (const char *separator = ";\t, "; *separator; separator++) {
        const int numbers = strchr(text, *separator) ? split(file, text, *separator).numbers : -1;
        if (numbers > most) {
            most = numbers;
            best = *separator;
        }
    }
    return split(file, text, best);
}

static bool lacks_values(const pic_row *r)
{
    return r->filled_width == 1 && r->width > 1;
}

static void extend(run *current, run *longest, pic_line line, const pic_row *r, bool continues)
{
    if (!current->count || !continues)
        *current = (run){.first = line};
    current->count++;
    current->last = line;
    current->form = *r;
    if ((double)current->count * r->numbers > (double)longest->count * longest->form.numbers)
        *longest = *current;
}

/* Whether tabs alone separate a row from the settings that the line above has in its first columns.
 */
static bool is_beside_text(const pic_table_file *file, pic_line above, int indent)
{
    if (indent < 2 || !above.text)
        return false;
    const pic_row r = split(file, above.text, '\t');
    return pic_is_word(pic_cell_at(&r, 1)) && pic_cell_at(&r, indent + 1).is_number &&
           pic_cell_at(&r, indent + 2).is_number;
}

/* Numbers with only separators after them are the rows, unless the file has fuller ones. Settings
 * such as "Scale,5" stand above them. */
static bool is_single_column(const run *single, const run *labelled, int numeric_lines)
{
    return single->count >= 2 && numeric_lines <= 1 &&
           (single->count > labelled->count || single->first.number > labelled->last.number);
}

static run find_longest_run(pic_table_file *file, pic_line *last_line)
{
    run numeric = {0}, labelled = {0}, longest_numeric = {0}, longest_labelled = {0};
    run single = {0}, longest_single = {0};
    int numeric_lines = 0;
    bool is_tabbed = false;
    pic_line line = {0}, above = {0};
    for (; numeric_lines <= 2 * PIC_MAX_TABLE_ROWS && pic_text_next(&file->text, &line);
         above = line) {
        bool is_numeric;
        pic_row r = split_any_line(file, line.text, &is_numeric);
        is_tabbed |= is_numeric && !numeric_lines && is_beside_text(file, above, r.indent);
        if (is_tabbed) {
            r = split(file, line.text, '\t');
            is_numeric = false;
        }
        if (!r.filled_width)
            continue;
        if (is_numeric && lacks_values(&r)) {
            extend(&single, &longest_single, line, &r, true);
            continue;
        }
        single.count = 0;
        numeric_lines += is_numeric;
        if (is_numeric) {
            extend(&numeric, &longest_numeric, line, &r,
                   r.leading_numbers == numeric.form.leading_numbers);
            labelled = longest_labelled = (run){0};
        } else {
            extend(&labelled, &longest_labelled, line, &r,
                   r.last_number == labelled.form.last_number);
            numeric.count = 0;
        }
    }
    *last_line = line;
    if (is_single_column(&longest_single, &longest_labelled, numeric_lines))
        return longest_single;
    /* One line that starts with a number may be a count above such rows. */
    file->has_leading_text =
        longest_labelled.count >= 2 &&
        (!numeric_lines || (numeric_lines == 1 && longest_labelled.form.numbers > 1));
    return file->has_leading_text ? longest_labelled : longest_numeric;
}

/* Rows with text or nothing in their first column. */

typedef enum { EMPTY, DIGITS_FIRST, OTHER_TEXT } cell_kind;

static cell_kind kind_of(pic_cell c)
{
    return !c.length ? EMPTY : isdigit((unsigned char)*c.text) ? DIGITS_FIRST : OTHER_TEXT;
}

static bool has_number_in_place(const pic_table_file *file, const pic_row *r)
{
    for (int k = 1; k <= file->width && k <= r->width; k++)
        if (file->columns[k].is_numeric && r->cells[k - 1].is_number)
            return true;
    return false;
}

/* Where two columns or more stand empty, the first rows may have settings in them. */
static void find_start_after_text(pic_table_file *file, cell_kind kind)
{
    const bool has_room = kind == EMPTY && !pic_column_at(file, 2)->is_numeric;
    for (pic_line line = {0}; pic_text_next(&file->text, &line);) {
        const pic_row r = split(file, line.text, file->separator);
        if (!r.filled_width)
            continue;
        const bool is_typical = kind_of(pic_cell_at(&r, 1)) == kind;
        if (!has_number_in_place(file, &r) || !(is_typical || has_room)) {
            file->doubtful_line = file->first_line ? file->first_line : file->doubtful_line;
            file->first_line = 0;
            continue;
        }
        file->first_line = file->first_line ? file->first_line : line.number;
        if (is_typical)
            break;
    }
    file->header_end = file->first_line - 1;
}

/* Rows with a number in their first column. */

static bool has_form_of(const pic_row *r, const pic_row *typical)
{
    return lacks_values(r) || r->width == typical->width ||
           r->filled_width == typical->filled_width || r->last_number == typical->last_number ||
           r->leading_numbers == typical->leading_numbers;
}

/* Such as "4 BX [GAUSS]" or "1000 points". */
static bool is_numbered_text(const pic_row *r, const pic_row *typical)
{
    const pic_cell second = pic_cell_at(r, 2);
    return r->numbers == 1 && r->leading_numbers == 1 && typical->leading_numbers > 1 &&
           r->cells[0].value == floor(r->cells[0].value) &&
           (pic_is_word(second) || (second.length && strchr("([", *second.text)));
}

static bool is_all_whole(const pic_row *r)
{
    for (int k = 1; k <= r->filled_width; k++)
        if (!pic_is_whole(pic_cell_at(r, k)))
            return false;
    return true;
}

/* Whether a line gives the count of rows, as one number or as one for each axis. */
static bool gives_count(const pic_row *r, int count)
{
    double product = 1;
    for (int k = 1; r->numbers == r->filled_width && pic_is_whole(pic_cell_at(r, k)); k++)
        if ((product *= r->cells[k - 1].value) == count)
            return true;
    return false;
}

static bool heads_an_argument(const pic_row *r)
{
    const pic_quantity quantity = pic_parse_heading(pic_cell_at(r, 1), (pic_cell){0}).quantity;
    return !r->numbers && (quantity == PIC_HOLDS_TIME || quantity == PIC_HOLDS_LENGTH ||
                           quantity == PIC_HOLDS_ENERGY);
}

static void find_start_of_numbers(pic_table_file *file, const run *body)
{
    const pic_row *typical = &body->form;
    int numeric_lines = 0, numbered = 0;
    bool is_headed = false;
    for (pic_line line = {0}; pic_text_next(&file->text, &line) && line.text < body->first.text;) {
        bool is_numeric;
        const pic_row r = split_any_line(file, line.text, &is_numeric);
        if (!r.filled_width)
            continue;
        const pic_cell first = r.cells[0];
        const bool has_number = is_numeric && is_numbered_text(&r, typical);
        const bool may_skip = body->count > 1 && numeric_lines <= MOST_NUMERIC_HEADER_LINES;
        numbered = has_number && first.value == numbered + 1 ? numbered + 1 : 0;

        /* What stands above the first headings is header, even if it looks like a row. */
        const bool heads =
            numbered > 1 || (line.number <= PIC_SEARCHED_HEADER_LINES && heads_an_argument(&r));
        if (heads && !is_headed && may_skip && (numbered || numeric_lines <= 1)) {
            file->doubtful_line = numbered ? 0 : file->first_line;
            file->first_line = 0;
        }
        is_headed |= heads;
        numeric_lines += is_numeric && r.numbers > 1;
        if (file->first_line)
            continue;

        const bool is_text = is_numeric ? has_number && (numbered > 1 || r.cells[1].length > 3 ||
                                                         r.width != typical->width)
                                        : !r.numbers || (pic_is_label(first) && first.length > 3);
        if (is_numeric && !is_text && has_form_of(&r, typical)) {
            file->first_line = line.number;
        } else if (may_skip && (is_text || gives_count(&r, body->count))) {
            file->header_end = line.number;
            file->doubtful_line = heads ? file->doubtful_line : 0;
        } else if (may_skip && is_all_whole(&r)) {
            file->header_end = line.number;
            file->doubtful_line = r.numbers > 1 ? line.number : file->doubtful_line;
        }
    }
    file->first_line = file->first_line ? file->first_line : body->first.number;
}

pic_status pic_find_body(pic_table_file *file, pic_error *err)
{
    pic_line last_line;
    const run body = find_longest_run(file, &last_line);
    if (!body.count)
        return PIC_FAIL_AT(err, file->text.path, last_line.number ? last_line.number : 1,
                           "the file ends with no rows of numbers");
    const pic_row typical = split(file, body.last.text, body.form.separator);
    file->separator = typical.separator;
    file->indent = typical.indent;
    file->has_tabs = strchr(pic_skip_blanks(body.last.text), '\t');
    file->width = typical.filled_width < PIC_MOST_COLUMNS ? typical.filled_width : PIC_MOST_COLUMNS;
    if (!(file->columns = pic_alloc(file->width + 1, sizeof *file->columns, err)))
        return err->status;
    for (int k = 1; k <= file->width; k++) {
        file->columns[k].is_numeric = typical.cells[k - 1].is_number;
        file->columns[k].is_empty = !typical.cells[k - 1].length;
    }
    if (file->has_leading_text)
        find_start_after_text(file, kind_of(typical.cells[0]));
    else
        find_start_of_numbers(file, &body);
    return PIC_OK;
}
