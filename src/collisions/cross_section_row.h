/* One line of a table, split into cells. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *text; /* without blanks or quotes around it */
    int length;
    bool is_number;
    double value;
} pic_cell;

typedef struct {
    pic_cell energy, second, sigma; /* columns 1, 2 and the chosen one; empty where there is none */
    char separator;                 /* ';', ',' or ' ', which stands for tabs too */
    int indent;                     /* leading tabs */
    int width;                      /* cells, up to a remark in words */
    int filled_width;               /* the same without trailing empty ones */
    bool has_point;                 /* in a number */
    bool has_comma;                 /* in a number */
    bool has_decimal_comma;         /* one that cannot be grouping thousands */
    bool may_be_one_number;         /* as 10,5 may */
    bool has_loose_exponent;        /* after the chosen column, as in 2.5 E-20 or 2.5 x 10^-20 */
    bool may_split_numbers;         /* a separating comma could also be a decimal one */
} pic_row;

/** `column`, counted from 1, is that of the cross section. With a separator of 0, the line's own
 *  is found. The cells point into `text`. */
pic_row pic_split_row(const char *text, int column, char separator);

bool pic_is_word(pic_cell c);

/** A name, such as Pressure or N2, as against a number with a wrong character, such as O.5. */
bool pic_is_label(pic_cell c);
