/* One line of a table, split into cells. Columns are counted from 1. */
#pragma once

#include <stdbool.h>

enum { PIC_MOST_COLUMNS = 4096 };

typedef struct {
    const char *text; /* without blanks or quotes around it */
    int length;
    bool is_number;
    double value;
} pic_cell;

typedef struct {
    const pic_cell *cells;
    char separator;          /* ';', ',', a tab, or ' ', which stands for tabs too */
    int indent;              /* leading tabs, unless tabs alone separate */
    int width;               /* cells; between blanks, only those before a remark in words */
    int filled_width;        /* the same without trailing empty ones */
    int width_before_remark; /* the same with any separator */
    int numbers;             /* cells that hold one */
    int leading_numbers;     /* those before the first cell that does not */
    int last_number;         /* its column */
    bool has_point;          /* in a number */
    bool has_comma;          /* in a number */
    bool has_decimal_comma;  /* one that cannot be grouping thousands */
    bool may_be_one_number;  /* as 10,5 may */
    bool has_loose_exponent; /* after the last needed column, as in 2.5 E-20 or 2.5 x 10^-20 */
    bool may_split_numbers;  /* a separating comma could also be a decimal one */
} pic_row;

/** A word after the column `last_needed` starts a remark. With a separator of 0, the line's own is
 *  found. `cells` has room for PIC_MOST_COLUMNS, which then point into `text`. */
pic_row pic_split_row(const char *text, int last_needed, char separator, pic_cell *cells);

/** Empty where the row has no such column. */
pic_cell pic_cell_at(const pic_row *r, int column);

pic_cell pic_make_cell(const char *text, const char *end);

/** Digits alone. */
bool pic_is_whole(pic_cell c);

bool pic_is_word(pic_cell c);

/** A name, such as Pressure or N2, as against a number with a wrong character, such as O.5. */
bool pic_is_label(pic_cell c);
