/* What the heading of a column says that it holds, and in what unit. */
#pragma once

#include "input/tables/row.h"

typedef enum {
    PIC_HOLDS_UNKNOWN,
    PIC_HOLDS_ROW_NUMBERS,
    PIC_HOLDS_TIME,
    PIC_HOLDS_LENGTH,
    PIC_HOLDS_ENERGY,
    PIC_HOLDS_CROSS_SECTION, /* or a yield: a function of energy */
    PIC_HOLDS_SIGNAL,        /* volts or amperes */
    PIC_HOLDS_B,
    PIC_HOLDS_OTHER_FIELD, /* such as H, E, a vector potential or a gradient of B */
    PIC_QUANTITY_COUNT,
} pic_quantity;

/** Zeroed for a unit that is not known. */
typedef struct {
    pic_quantity quantity;
    double size; /* in SI units, or in eV for an energy */
} pic_unit;

/** Reads such as ms, Volt, GAUSS or 10^-16 cm^2. */
pic_unit pic_parse_unit(const char *text, int length);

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
