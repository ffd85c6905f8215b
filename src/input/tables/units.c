/* The units that the headings of data files name. */
#include "input/tables/heading.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/words.h"

static const struct {
    const char *symbols; /* whose case matters */
    const char *words;   /* whose case does not */
    pic_unit unit;
} units[] = {
    {"s S", "sec second seconds", {PIC_HOLDS_TIME, 1}},
    {"m M", "metre metres meter meters", {PIC_HOLDS_LENGTH, 1}},
    {"CM", "", {PIC_HOLDS_LENGTH, 1e-2}},
    {"MM", "", {PIC_HOLDS_LENGTH, 1e-3}},
    {"", "micron microns", {PIC_HOLDS_LENGTH, 1e-6}},
    {"", "in inch inches", {PIC_HOLDS_LENGTH, 0.0254}},
    {"", "ev", {PIC_HOLDS_ENERGY, 1}},
    {"m2 m\u00B2", "", {PIC_HOLDS_CROSS_SECTION, 1}},
    {"cm2 cm\u00B2", "", {PIC_HOLDS_CROSS_SECTION, 1e-4}},
    {"A2 \u00C52 \u00C5\u00B2", "angstrom2", {PIC_HOLDS_CROSS_SECTION, 1e-20}},
    {"a02", "bohr2", {PIC_HOLDS_CROSS_SECTION, 2.8002852e-21}},
    {"Mb", "", {PIC_HOLDS_CROSS_SECTION, 1e-22}},
    {"V A", "volt volts amp amps ampere amperes", {PIC_HOLDS_SIGNAL, 1}},
    {"T Vs/m2 V.s/m2 Wb/m2", "tesla", {PIC_HOLDS_B, 1}},
    {"G Gs", "gauss", {PIC_HOLDS_B, 1e-4}},
    {"A/m V/m", "oe", {PIC_HOLDS_OTHER_FIELD, 1}},
};

/* Micro is spelled with u, with either of Unicode's two letters, or with Latin-1's. */
static const struct {
    const char *symbols;
    double size;
} prefixes[] = {{"p pico", 1e-12}, {"n nano", 1e-9},  {"u micro \u00B5 \u03BC \xB5", 1e-6},
                {"m milli", 1e-3}, {"c centi", 1e-2}, {"k K kilo", 1e3},
                {"M", 1e6}};

static pic_unit plain_unit(const char *text)
{
    for (size_t k = 0; k < sizeof units / sizeof *units; k++)
        if (pic_word_place(units[k].words, text) >= 0 || pic_word_matches(units[k].symbols, text))
            return units[k].unit;
    return (pic_unit){0};
}

static pic_unit prefixed_unit(const char *text)
{
    pic_unit unit = plain_unit(text);
    char prefix[PIC_NAME_SIZE];
    for (size_t k = 0; !unit.size && k < sizeof prefixes / sizeof *prefixes; k++) {
        for (const char *list = prefixes[k].symbols; !unit.size && pic_next_word(&list, prefix);) {
            if (strncmp(text, prefix, strlen(prefix)) != 0)
                continue;
            unit = plain_unit(text + strlen(prefix));
            unit.size *= pow(prefixes[k].size, unit.quantity == PIC_HOLDS_CROSS_SECTION ? 2 : 1);
        }
    }
    return unit;
}

pic_unit pic_parse_unit(const char *text, int length)
{
    char bare[PIC_NAME_SIZE] = "", *rest = bare;
    if (length >= PIC_NAME_SIZE)
        return (pic_unit){0};
    for (int i = 0, kept = 0; i < length; i++)
        if (!strchr(" \t\"^*{}()[]", text[i]))
            bare[kept++] = text[i];
    rest += *rest == 'x' ? 1 : strncmp(rest, "\u00D7", 2) == 0 ? 2 : 0;
    double multiple = 1;
    if (strncmp(rest, "10-", 3) == 0)
        multiple = pow(10, (double)strtol(rest + 2, &rest, 10));
    else if (strncasecmp(rest, "1e", 2) == 0)
        multiple = strtod(rest, &rest);
    pic_unit unit = prefixed_unit(rest);
    unit.size *= multiple;
    return isnormal(unit.size) ? unit : (pic_unit){0};
}
