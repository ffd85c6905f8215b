#include "input/tables/heading.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "core/words.h"

#define CHANNELS "ch[0-9]* c[0-9] channel?*"

/* As in Bz, B_axial or "Magnetic flux density, z component". */
#define COMPONENT(axis)                                                                            \
    "b" axis " b" axis "re b" axis "comp* *fluxdensity" axis "comp* magneticfield" axis "comp* "

/* Shell patterns for simplified names. The first that matches holds. */
static const struct {
    const char *patterns;
    pic_quantity quantity;
    char axis;
} names[] = {
    {"index idx n no nr number sequence row* point points sample samples samplen*",
     PIC_HOLDS_ROW_NUMBERS, 0},
    {"time* zeit", PIC_HOLDS_TIME, 0},
    {"sigma* \u03C3* *crosssection* xs xsec* *yield", PIC_HOLDS_CROSS_SECTION, 0},
    {"e ecm elab energ* *energy", PIC_HOLDS_ENERGY, 0},
    {CHANNELS " channel volt* ampl* u v", PIC_HOLDS_SIGNAL, 0},
    {"x xcoord* xpos*", PIC_HOLDS_LENGTH, 'x'},
    {"y ycoord* ypos*", PIC_HOLDS_LENGTH, 'y'},
    {"z zcoord* zpos* axial axialcoord* axialpos* axialdist*", PIC_HOLDS_LENGTH, 'z'},
    {"r rcoord* rpos* radius rho radial radialcoord* radialpos* radialdist*", PIC_HOLDS_LENGTH,
     'r'},
    {COMPONENT("x"), PIC_HOLDS_B, 'x'},
    {COMPONENT("y"), PIC_HOLDS_B, 'y'},
    {COMPONENT("z") "bax baxial axialb axialfield", PIC_HOLDS_B, 'z'},
    {COMPONENT("r") "brho brad bradial radialb radialfield", PIC_HOLDS_B, 'r'},
    {COMPONENT("phi") "bt btheta bazimuthal b\u03B8 b\u03C6", PIC_HOLDS_B, 't'},
    {"b |b| normb bnorm modb bmod magb bmag* absb babs btot* *magnitude* norm *densitynorm",
     PIC_HOLDS_B, '|'},
    {"[aehj][xyzr] [aehj][xyzr]re [aehj]phi |[eh]| norm[eh] db*", PIC_HOLDS_OTHER_FIELD, 0},
};

const char *pic_simplify_name(pic_cell cell, char simple[PIC_HEADING_SIZE])
{
    int length = 0;
    for (int i = 0; i < cell.length && length < PIC_HEADING_SIZE - 1; i++) {
        const unsigned char letter = cell.text[i];
        if (letter == '.' && i + 1 < cell.length && isalpha((unsigned char)cell.text[i + 1]))
            length = 0; /* a prefix, as in mf.Bz */
        else if (isalnum(letter) || letter == '|' || letter > 127)
            simple[length++] = (char)tolower(letter);
    }
    simple[length] = '\0';
    return simple;
}

static void classify(pic_cell name, pic_heading *heading)
{
    char simple[PIC_HEADING_SIZE];
    pic_simplify_name(name, simple);
    if (name.length == 1 && *name.text == 't') /* T is a temperature */
        heading->quantity = PIC_HOLDS_TIME;
    for (size_t k = 0; !heading->quantity && k < sizeof names / sizeof *names; k++) {
        if (pic_word_matches(names[k].patterns, simple)) {
            heading->quantity = names[k].quantity;
            heading->axis = names[k].axis;
        }
    }
    heading->is_channel = pic_word_matches(CHANNELS, simple);
}

/* Alone, a letter such as V or T is a name, and "in" is a word. */
static bool is_unit(pic_cell cell)
{
    if (cell.length == 1)
        return *cell.text == 's';
    return cell.length > 1 && !(cell.length == 2 && strncasecmp(cell.text, "in", 2) == 0) &&
           pic_parse_unit(cell.text, cell.length).size;
}

/* Cuts the unit off t (ms), t [ms], t in ms, t/ms, t_ms or "t, ms". */
static pic_unit cut_unit(pic_cell *name)
{
    const char *text = name->text, *end = text + name->length;
    for (const char *at = text; at < end; at++) {
        const char *from = at + 1, *to = end;
        const bool is_bracket = *at == '(' || *at == '[';
        if (is_bracket && !(to = memrchr(at, *at == '(' ? ')' : ']', (size_t)(end - at))))
            break;
        if (end - at > 3 && strncmp(at, "in ", 3) == 0 && (at == text || at[-1] == ' '))
            from = at + 3;
        else if (!is_bracket && (!strchr("/_,", *at) || (at == text + 1 && *text == 'B')))
            continue; /* B_T is a component */
        const pic_unit unit = pic_parse_unit(from, (int)(to - from));
        const bool is_of_b = is_bracket && *from == 'B'; /* as in abs(B) */
        if (unit.size || (is_bracket && !is_of_b && !memchr(from, *at, (size_t)(to - from)))) {
            *name = pic_make_cell(text, at);
            return unit;
        }
    }
    return name->length > 1 && is_unit(*name) ? pic_parse_unit(text, name->length) : (pic_unit){0};
}

static bool names_row_numbers(pic_cell cell)
{
    pic_heading heading = {0};
    classify(cell, &heading);
    return cell.length > 2 && heading.quantity == PIC_HOLDS_ROW_NUMBERS;
}

bool pic_starts_units(pic_cell cell)
{
    return cell.length > 0 && (strchr("([", *cell.text) || is_unit(cell) ||
                               (cell.length == 8 && strncasecmp(cell.text, "sequence", 8) == 0));
}

pic_heading pic_parse_heading(pic_cell cell, pic_cell below)
{
    pic_heading heading = {0};
    if (cell.length >= PIC_HEADING_SIZE)
        cell.length = PIC_HEADING_SIZE - 1;
    snprintf(heading.text, sizeof heading.text, "%.*s%s%.*s", cell.length, cell.text,
             cell.length && below.length ? " " : "", below.length, below.length ? below.text : "");
    pic_unit unit = cut_unit(&cell);
    if (!unit.size)
        unit = pic_parse_unit(below.text, below.length);
    snprintf(heading.name, sizeof heading.name, "%.*s", cell.length, cell.text);
    classify(names_row_numbers(below) ? below : cell, &heading);
    /* The unit overrules the name: x [T] is a component of B. */
    if (unit.size)
        heading.quantity = unit.quantity;
    heading.unit = unit.size;
    return heading;
}
