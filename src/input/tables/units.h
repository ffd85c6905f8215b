/* The units that the headings of data files name. */
#pragma once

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
} pic_quantity;

/** Zeroed for a unit that is not known. */
typedef struct {
    pic_quantity quantity;
    double size; /* in SI units, or in eV for an energy */
} pic_unit;

/** Reads such as ms, Volt, GAUSS or 10^-16 cm^2. */
pic_unit pic_parse_unit(const char *text, int length);
