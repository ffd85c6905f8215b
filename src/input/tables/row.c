#include "input/tables/row.h"

#include <ctype.h>
#include <string.h>

#include "input/tables/text_file.h"

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

pic_cell pic_make_cell(const char *text, const char *end)
{
    while (text < end && (is_blank(*text) || *text == '"'))
        text++;
    while (end > text && (is_blank(end[-1]) || end[-1] == '"'))
        end--;
    pic_cell made = {.text = text, .length = (int)(end - text)};
    char number[128];
    if (made.length < (int)sizeof number) {
        for (int i = 0; i < made.length; i++)
            number[i] = (char)(text[i] == ',' ? '.' : text[i]);
        made.is_number = pic_parse_number(number, (size_t)made.length, &made.value);
    }
    return made;
}

/* Commas separate only where nothing else does. */
static char find_separator(const char *text, const char *end)
{
    bool quoted = false, comma = false, gap = false, is_first_blank = true;
    for (const char *c = text; c < end; c++) {
        quoted ^= *c == '"';
        if (quoted)
            continue;
        if (*c == ';')
            return ';';
        if (!strchr(PIC_NUMERALS "+-.eEdD,\" \t", *c))
            break;
        comma |= *c == ',';
        if (c > text && is_blank(*c) && !is_blank(c[-1]) && c[-1] != ',') {
            const char *next = pic_skip_blanks(c);
            gap |= pic_starts_as_number(next + (*next == '"'));
            /* In "0,5 low 2,5" the comma is inside the energy. */
            gap |= is_first_blank && comma && next < end && *next != ',' &&
                   pic_make_cell(text, c).is_number;
            is_first_blank = false;
        }
    }
    if (comma && !gap)
        return ',';
    if (!gap && memchr(text, ';', (size_t)(end - text)))
        return ';';
    return ' ';
}

/* Takes the cell at *cursor and moves past its separator; *cursor is NULL after the last. Spaces
 * run together, but each tab starts a cell, as in a spreadsheet. */
static pic_cell next_cell(const char **cursor, const char *end, char separator)
{
    const char *start = *cursor + strspn(*cursor, " "), *stop = start;
    for (bool quoted = false; stop < end; stop++) {
        quoted ^= *stop == '"';
        if (!quoted && (separator == ' ' ? is_blank(*stop) : *stop == separator))
            break;
    }
    const char *after = stop + strspn(stop, " ");
    *cursor = after >= end ? NULL : after + (separator != ' ' || *after == '\t');
    return pic_make_cell(start, stop);
}

bool pic_is_word(pic_cell c)
{
    return c.length > 0 && !c.is_number && isalpha((unsigned char)c.text[0]);
}

bool pic_is_label(pic_cell c)
{
    double value;
    if (pic_is_word(c))
        return c.length <= 2 || !(pic_parse_number(c.text + 1, c.length - 1, &value) ||
                                  (c.text[1] == ',' && isdigit((unsigned char)c.text[2])));
    for (int i = 0; i < c.length; i++)
        if (isdigit((unsigned char)c.text[i]))
            return false;
    return c.length > 0;
}

static void note_decimal_marks(pic_cell number, pic_row *r)
{
    r->has_point |= memchr(number.text, '.', (size_t)number.length) != NULL;
    const char *comma = memchr(number.text, ',', (size_t)number.length);
    if (!comma)
        return;
    const bool may_group = number.text + number.length == comma + 4 && comma - number.text <= 3 &&
                           strspn(comma + 1, PIC_NUMERALS) == 3 && number.value >= 1;
    r->has_comma = true;
    r->has_decimal_comma |= !may_group;
}

/* Whether `text` starts with a power of ten that a blank has separated from its number. */
static bool starts_with_exponent(const char *text)
{
    static const char *const times[] = {"x", "X", "*", "\u00D7", "\u00B7"};
    text = pic_skip_blanks(text);
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        if (strncmp(text, times[i], strlen(times[i])) == 0)
            return strncmp(pic_skip_blanks(text + strlen(times[i])), "10", 2) == 0;
    if (!*text || !strchr("eEdD(", *text))
        return false;
    text = pic_skip_blanks(text + 1);
    return (*text == '-' || *text == '+') && isdigit((unsigned char)text[1]);
}

/* Where the comment starts. A spreadsheet's error in the first cell is not one. */
static const char *find_end(const char *text)
{
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"};
    for (size_t i = 0; *text == '#' && i < sizeof errors / sizeof *errors; i++)
        if (strncmp(text, errors[i], strlen(errors[i])) == 0 &&
            strspn(text + strlen(errors[i]), "\t,;"))
            text += strlen(errors[i]);
    return text + strcspn(text, "#%!");
}

static void add_cell(pic_row *r, pic_cell c, pic_cell *cells)
{
    if (r->width < PIC_MOST_COLUMNS)
        cells[r->width] = c;
    r->width++;
    if (c.length > 0)
        r->filled_width = r->width;
    if (!c.is_number)
        return;
    r->numbers++;
    r->last_number = r->width;
    r->leading_numbers += r->numbers == r->width;
    note_decimal_marks(c, r);
    const char *after_digits = c.text + strspn(c.text, PIC_NUMERALS);
    r->may_split_numbers |= r->separator == ',' && r->width > 1 &&
                            after_digits == c.text + c.length && after_digits[0] == ',' &&
                            isdigit((unsigned char)after_digits[1]);
}

pic_row pic_split_row(const char *text, int last_needed, char separator, pic_cell *cells)
{
    const char *end = find_end(text);
    pic_row r = {.cells = cells};
    /* Text before the numbers may hold such things as 50% or #1. */
    if (separator && separator != ' ' && isalpha((unsigned char)text[*text == '"']))
        while (*end && !(is_blank(end[-1]) && end[1] == ' '))
            end += 1 + strcspn(end + 1, "#%!");
    for (; separator != '\t' && is_blank(*text); text++)
        r.indent += *text == '\t';
    r.separator = (char)(separator ? separator : find_separator(text, end));
    r.may_be_one_number = r.separator == ',' && pic_make_cell(text, end).is_number;
    for (bool in_remark = false; text;) {
        const pic_cell c = next_cell(&text, end, r.separator);
        in_remark |= r.width >= last_needed && pic_is_word(c);
        if (in_remark && r.separator == ' ')
            break;
        add_cell(&r, c, cells);
        if (!in_remark)
            r.width_before_remark = r.filled_width;
        if (r.width == last_needed)
            r.has_loose_exponent = r.separator == ' ' && starts_with_exponent(c.text + c.length);
    }
    return r;
}

pic_cell pic_cell_at(const pic_row *r, int column)
{
    const bool is_there = column >= 1 && column <= r->width && column <= PIC_MOST_COLUMNS;
    return is_there ? r->cells[column - 1] : (pic_cell){.text = ""};
}

bool pic_is_whole(pic_cell c)
{
    return c.length > 0 && (int)strspn(c.text, PIC_NUMERALS) >= c.length;
}
