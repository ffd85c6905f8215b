/* What the heading of a column says that it holds. */
#pragma once

#include "input/tables/row.h"
#include "input/tables/units.h"

enum { PIC_HEADING_SIZE = 128 };

/** Zeroed for a column without one. */
typedef struct {
    char text[PIC_HEADING_SIZE]; /* whole, with its second line */
    char name[PIC_HEADING_SIZE]; /* without its unit */
    pic_quantity quantity;
    /* Of a coordinate or a component of B: x, y, z, r, t for theta, or | for the magnitude. */
    char axis;
    bool is_channel; /* of an oscilloscope, such as CH1 */
    double unit;     /* as pic_unit's size; 0 if it names none that is known */
} pic_heading;

/** `below` is the cell under it in a line of units, and may be empty. */
pic_heading pic_parse_heading(pic_cell cell, pic_cell below);

/** Whether a cell may be the first of a line of units: (ms), Second or Sequence. */
bool pic_starts_units(pic_cell cell);

/** Lower case, and without blanks or punctuation. */
const char *pic_simplify_name(pic_cell cell, char simple[PIC_HEADING_SIZE]);
