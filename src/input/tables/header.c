/* What the lines above a table's rows say: the columns' headings, a time step, and units. */
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "input/tables/table_file.h"

enum { LINES_SEARCHED = 3 }; /* for headings, upward from the first row */

/* The separator that stands for a tab, or for two blanks or more. */
enum { WIDE_GAP = 1 };

static const char *skip_comment_mark(const char *text)
{
    const char *mark = pic_skip_blanks(text);
    const size_t length = strspn(mark, "#%!");
    return length ? pic_skip_blanks(mark + length) : text;
}

static bool ends_cell(const char *start, const char *at, char separator)
{
    if (separator != ' ' && separator != WIDE_GAP)
        return *at == separator;
    if (separator == WIDE_GAP)
        return *at == '\t' || (*at == ' ' && (at[1] == ' ' || at[1] == '\t'));
    if (at > start && at[-1] == ' ') /* in a gap that has not ended the cell */
        return false;
    const char *next = pic_skip_blanks(at);
    return next > at && (!*next || !strchr("([", *next) || strchr("([", *start));
}

/* Brackets and quotes hold together, and a unit in brackets stays with its name. Returns the count
 * without trailing empty cells. */
static int split_headings(const char *text, char separator, pic_cell *cells)
{
    int count = 0, filled = 0;
    while (count < PIC_MOST_COLUMNS) {
        const bool are_blanks = separator == ' ' || separator == WIDE_GAP;
        const char *start = are_blanks ? pic_skip_blanks(text) : text;
        int depth = 0;
        bool quoted = false;
        for (text = start; *text && (quoted || depth > 0 || !ends_cell(start, text, separator));
             text++) {
            quoted ^= *text == '"';
            depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        }
        cells[count] = pic_make_cell(start, text);
        filled = cells[count++].length ? count : filled;
        if (!*text++)
            break;
    }
    for (int k = count; k < PIC_MOST_COLUMNS; k++)
        cells[k] = (pic_cell){.text = ""};
    return filled;
}

static int first_numeric_column(const pic_table_file *file)
{
    int column = 1;
    while (column < file->width && !file->columns[column].is_numeric)
        column++;
    return column;
}

static int last_numeric_column(const pic_table_file *file)
{
    int column = file->width;
    while (column > 1 && !file->columns[column].is_numeric)
        column--;
    return column;
}

/* As in: X, Y, Z, Vector data "B". */
static bool heads_a_vector(const pic_table_file *file, const pic_cell *cells, int count)
{
    return count > 1 && count + 2 == file->width &&
           pic_parse_heading(cells[count - 2], (pic_cell){0}).quantity == PIC_HOLDS_LENGTH &&
           memchr(cells[count - 1].text, 'B', (size_t)cells[count - 1].length) &&
           !pic_parse_heading(cells[count - 1], (pic_cell){0}).axis;
}

/* Between single blanks, the words of a title such as "rise time" could be mistaken for headings.
 */
static bool may_be_title(const pic_table_file *file, const char *text, char separator)
{
    return separator == ' ' && !strpbrk(text, "([") && !pic_starts_units(file->cells[0]) &&
           !pic_parse_heading(file->cells[0], (pic_cell){0}).quantity;
}

/* Splits a line into the file's cells, in the first way that gives each column one. Returns their
 * count, or 0. With the rows' own comma, semicolon or tab, settings may follow the headings. */
static int fit_headings(const pic_table_file *file, const char *line, bool *is_doubtful)
{
    const char *text = skip_comment_mark(line);
    for (int k = 0; k < file->indent && *text == '\t'; k++)
        text++;
    const char own = (char)(file->separator == ' ' && file->has_tabs ? '\t' : file->separator);
    for (const char *way =
             (char[]){(char)(own == ' ' ? '\t' : own), '\t', ';', ',', WIDE_GAP, ' ', 0};
         *way; way++) {
        const int count = split_headings(text, *way, file->cells);
        if (count == file->width || count == last_numeric_column(file) ||
            (*way == own && own != ' ' && count > file->width) ||
            heads_a_vector(file, file->cells, count)) {
            *is_doubtful = may_be_title(file, text, *way);
            return count;
        }
    }
    return 0;
}

static bool has_numbers_as_headings(const pic_table_file *file)
{
    for (int k = 1; k <= file->width; k++)
        if (file->columns[k].is_numeric && file->cells[k - 1].is_number)
            return true;
    return false;
}

static void take_headings(pic_table_file *file, int count)
{
    const bool is_vector = heads_a_vector(file, file->cells, count);
    for (int k = 1; k <= file->width; k++) {
        pic_heading *heading = &file->columns[k].heading;
        *heading = pic_parse_heading(file->cells[is_vector && k > count ? count - 1 : k - 1],
                                     (pic_cell){0});
        if (is_vector && k >= count) {
            heading->quantity = PIC_HOLDS_B;
            heading->axis = "xyz"[k - count];
        }
    }
}

/* Where the headings taken are a line of units, the names are in the line above. */
static void add_names(pic_table_file *file, pic_line above)
{
    bool is_doubtful;
    if (!above.text || !fit_headings(file, above.text, &is_doubtful))
        return;
    for (int k = 1; k <= file->width; k++) {
        pic_heading *heading = &file->columns[k].heading;
        const pic_cell unit = pic_make_cell(heading->text, heading->text + strlen(heading->text));
        *heading = pic_parse_heading(file->cells[k - 1], unit);
    }
    file->heading_line = above.number;
}

/* `above` has the nearest line first. */
static void find_headings(pic_table_file *file, const pic_line above[LINES_SEARCHED + 1])
{
    for (int k = 0; k < LINES_SEARCHED && above[k].text; k++) {
        bool is_doubtful;
        const int count = fit_headings(file, above[k].text, &is_doubtful);
        if (!count || has_numbers_as_headings(file))
            continue;
        const bool are_units = pic_starts_units(file->cells[first_numeric_column(file) - 1]);
        take_headings(file, count);
        file->may_be_title = is_doubtful;
        file->heading_line = above[k].number;
        file->has_heading_for_each =
            count == file->width && strchr(above[k].text, ',') && file->columns[1].heading.quantity;
        if (are_units)
            add_names(file, above[k + 1]);
        return;
    }
}

/* The number in "4 BX [GAUSS]" or "Column 4: Bx, T", and the rest; 0 for any other line. */
static long read_numbered_heading(const char *line, pic_cell *heading)
{
    const char *text = pic_skip_blanks(skip_comment_mark(line));
    if (strncasecmp(text, "col", 3) == 0)
        text += strspn(text, "COLUMNcolumn. ");
    if (!isdigit((unsigned char)*text))
        return 0;
    char *end;
    const long number = strtol(text, &end, 10);
    text = end + strspn(end, ":.)= \t");
    *heading = pic_make_cell(text, text + strlen(text));
    return text > end && (isalpha((unsigned char)*text) || *text == '|') ? number : 0;
}

/* A list with a line for each column. */
static void find_numbered_headings(pic_table_file *file)
{
    int count = 0, from = 0;
    const int needed = last_numeric_column(file);
    for (pic_line line = {0};
         count < needed && pic_text_next(&file->text, &line) && line.number < file->first_line;) {
        pic_cell heading;
        const long number = read_numbered_heading(line.text, &heading);
        count = number == count + 1 ? count + 1 : number == 1;
        from = count == 1 ? line.number : from;
        if (count)
            file->cells[count - 1] = heading;
    }
    if (count < needed || count < 2)
        return;
    for (int k = 1; k <= count; k++)
        file->columns[k].heading = pic_parse_heading(file->cells[k - 1], (pic_cell){0});
    file->heading_line = from;
}

/* In "r z radial axial", the second word for each direction heads a component. */
static void find_components_by_direction(pic_table_file *file)
{
    bool has_coordinate[UCHAR_MAX + 1] = {false};
    for (int k = 1; k <= file->width; k++) {
        pic_heading *heading = &file->columns[k].heading;
        if (heading->quantity != PIC_HOLDS_LENGTH || !heading->axis)
            continue;
        if (has_coordinate[(unsigned char)heading->axis] && !heading->unit &&
            pic_word_place("radial axial", heading->name) >= 0)
            heading->quantity = PIC_HOLDS_B;
        has_coordinate[(unsigned char)heading->axis] = true;
    }
}

/* Settings: "tInc = 1e-9", "Sample Interval,1e-9", or "Increment" with its value underneath. */

static pic_cell next_setting(const char **cursor, char separator)
{
    const char *start = *cursor, *stop = start + strcspn(start, ",;\t=:");
    /* A decimal comma, where something else separates. */
    if (*stop == ',' && separator != ',' && isdigit((unsigned char)stop[1]))
        stop += strcspn(stop, ";\t=:");
    *cursor = *stop ? stop + 1 : NULL;
    return pic_make_cell(start, stop);
}

/* Returns whether the cell starts with a number. `rest` is what follows that. */
static bool read_amount(pic_cell cell, double *amount, pic_cell *rest)
{
    if (!pic_starts_as_number(cell.text) || cell.length > 60)
        return false;
    const int digits = (int)strspn(cell.text, "0123456789+-.,eE");
    const int length = digits < cell.length ? digits : cell.length;
    const pic_cell number = pic_make_cell(cell.text, cell.text + length);
    *amount = number.value;
    *rest = pic_make_cell(cell.text + length, cell.text + cell.length);
    return number.is_number;
}

static bool read_time(pic_cell cell, double *seconds)
{
    pic_cell rest;
    if (!read_amount(cell, seconds, &rest))
        return false;
    const pic_unit unit = pic_parse_unit(rest.text, rest.length);
    *seconds *= unit.size ? unit.size : 1;
    return isfinite(*seconds) && (!rest.length || unit.quantity == PIC_HOLDS_TIME);
}

/* Gives the time between samples, from such as 1e6, 250 kHz or 2.5GSa/s. */
static bool read_rate(pic_cell cell, double *seconds)
{
    static const char prefixes[] = "kMG";
    pic_cell rest;
    double rate;
    if (!read_amount(cell, &rate, &rest))
        return false;
    const char *prefix =
        rest.length ? strchr(prefixes, *rest.text == 'K' ? 'k' : *rest.text) : NULL;
    if (prefix) {
        rate *= pow(1e3, (double)(prefix - prefixes + 1));
        rest = pic_make_cell(rest.text + 1, rest.text + rest.length);
    }
    *seconds = 1 / rate;
    const char *unit = pic_simplify_name(rest, (char[PIC_HEADING_SIZE]){0});
    return isfinite(*seconds) &&
           (!rest.length || pic_word_place("hz ss sas sps sampless", unit) >= 0);
}

static void read_setting(const pic_table_file *file, pic_line line, const char *labels,
                         bool (*read_value)(pic_cell, double *), pic_header_value *setting)
{
    const char *cursor = skip_comment_mark(line.text);
    pic_line below = line;
    const char *under = pic_text_next(&file->text, &below) && below.number < file->first_line
                            ? skip_comment_mark(below.text)
                            : NULL;
    for (int k = 0; cursor && !setting->line && k < PIC_MOST_COLUMNS; k++) {
        const pic_cell label = next_setting(&cursor, file->separator), none = {.text = ""};
        const pic_cell underneath = under ? next_setting(&under, file->separator) : none;
        if (pic_word_place(labels, pic_simplify_name(label, (char[PIC_HEADING_SIZE]){0})) < 0)
            continue;
        const char *after = cursor ? cursor + strspn(cursor, ",;\t ") : NULL;
        double value;
        if (read_value(after ? next_setting(&after, file->separator) : none, &value))
            *setting = (pic_header_value){value, line.number, false};
        else if (read_value(underneath, &value))
            *setting = (pic_header_value){value, line.number, true};
    }
}

static bool is_label_of_units(const char *word, size_t length)
{
    length -= length && tolower((unsigned char)word[length - 1]) == 's';
    return length >= 4 && strncasecmp(word + length - 4, "unit", 4) == 0;
}

/* As in "Length unit: cm" and "Units: cm, gauss", or less plainly in "B in gauss". */
static void read_units(pic_table_file *file, const char *text)
{
    static const char gaps[] = ":=,; \t\"";
    bool declares = false, follows_label = false, follows_in = false, has_label = false;
    while (*(text += strspn(text, gaps))) {
        const size_t length = strcspn(text, gaps);
        const bool is_in = length == 2 && strncasecmp(text, "in", 2) == 0;
        const bool may_be_unit = follows_label || follows_in || (has_label && length > 1 && !is_in);
        const pic_unit unit = pic_parse_unit(text, may_be_unit && length < 60 ? (int)length : 0);
        const bool is_named = unit.quantity == PIC_HOLDS_LENGTH || unit.quantity == PIC_HOLDS_B;
        pic_header_unit *named = &file->units[unit.quantity];
        if (is_named)
            *(declares ? &named->declared : &named->mentioned) = unit.size;
        const bool is_label = is_label_of_units(text, length);
        text += length;
        follows_label = is_label && strcspn(text, ":=,;") < strspn(text, gaps);
        declares = follows_label || (declares && is_named);
        follows_in = is_in;
        has_label |= is_label;
    }
}

static bool has_words(const char *text)
{
    for (; *text; text++)
        if (isalpha((unsigned char)*text) || (unsigned char)*text > 127)
            return true;
    return false;
}

void pic_read_header(pic_table_file *file)
{
    pic_line above[LINES_SEARCHED + 1] = {0};
    pic_header_value step_from_rate = {0};
    for (pic_line line = {0};
         pic_text_next(&file->text, &line) && line.number < file->first_line;) {
        if (!has_words(line.text))
            continue;
        memmove(above + 1, above, LINES_SEARCHED * sizeof *above);
        above[0] = line;
        if (line.number > PIC_SEARCHED_HEADER_LINES)
            continue;
        read_setting(file, line,
                     "increment tinc xinc xincrement dt deltat hresolution sampleinterval "
                     "samplinginterval sampleperiod samplingperiod timeinterval timestep",
                     read_time, &file->step);
        read_setting(
            file, line,
            "samplerate sampleratehz samplingrate samplingratehz samplefrequency samplingfrequency",
            read_rate, &step_from_rate);
        read_setting(file, line, "start t0 xorg xorigin xstart", read_time, &file->start);
        read_units(file, line.text);
    }
    if (!file->step.line)
        file->step = step_from_rate;
    if (!(file->step.value > 0))
        file->step = (pic_header_value){0};
    find_numbered_headings(file);
    if (!file->heading_line)
        find_headings(file, above);
    find_components_by_direction(file);
}
