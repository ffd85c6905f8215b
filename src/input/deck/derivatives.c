#include "input/deck/derivatives.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "input/deck/store.h"

struct pic_deck_slopes {
    pic_deck *deck;
    const char *name;
    pic_sloped_constant constants[]; /* as in the deck */
};

static pic_sloped_constant find(const void *context, const char *name)
{
    const pic_deck_slopes *slopes = context;
    const pic_entry *entry = pic_deck_entry(slopes->deck, PIC_KEY("const.%s", name));
    entry = entry ? entry : pic_deck_entry(slopes->deck, PIC_KEY("table.%s.file", name));
    if (!entry || !entry->constant)
        return (pic_sloped_constant){0};
    pic_sloped_constant found = slopes->constants[entry->constant - slopes->deck->constants];
    found.constant = entry->constant;
    return found;
}

static bool is_dependent(const pic_deck_slopes *slopes, const pic_entry *entry)
{
    const char *cursor = entry->value;
    for (char name[PIC_NAME_SIZE]; pic_expression_next_name(&cursor, name);)
        if (find(slopes, name).dependence)
            return true;
    return false;
}

static const pic_expression *differentiate(const pic_deck_slopes *slopes, const pic_expression *of,
                                           pic_frame_slope frame, double own_share,
                                           pic_dependence *dependence)
{
    pic_deck *deck = slopes->deck;
    *dependence = PIC_UNAFFECTED;
    if (!of || deck->err->status)
        return NULL;
    pic_expression *slope = pic_expression_slope(
        of, &(pic_slope_rules){find, slopes, frame, own_share}, dependence, deck->err);
    if (slope && !pic_deck_append(deck, &deck->expressions, slope))
        pic_expression_destroy(&slope);
    return slope;
}

pic_deck_slopes *pic_deck_differentiate(pic_deck *deck, const char *name)
{
    pic_deck_slopes *slopes = pic_deck_keep(
        deck, calloc(1, sizeof *slopes + deck->constant_count * sizeof *slopes->constants));
    if (!slopes)
        return NULL;
    *slopes = (pic_deck_slopes){deck, name};
    for (int k = 0; k < deck->evaluated.count; k++) {
        const pic_entry *entry = deck->evaluated.at[k];
        pic_sloped_constant *own = &slopes->constants[entry->constant - deck->constants];
        if (!strcmp(entry->constant->name, name)) {
            *own = (pic_sloped_constant){.dependence = PIC_SMOOTH, .slope = 1};
        } else if (is_dependent(slopes, entry)) {
            const pic_expression *slope = differentiate(slopes, pic_deck_compile(deck, entry, 0, 0),
                                                        (pic_frame_slope){0}, 0, &own->dependence);
            own->slope = slope ? pic_expression_at(slope, (pic_point){0}) : 0;
        }
    }
    return slopes;
}

const char *pic_next_dependent_key(const pic_deck_slopes *slopes, int *cursor, const pic_key **row)
{
    while (*cursor < slopes->deck->entries.count) {
        const pic_entry *entry = slopes->deck->entries.at[(*cursor)++];
        *row = entry->row;
        if (entry->state == PIC_ENTRY_GIVEN && entry->row->type <= PIC_KEY_FORMULA &&
            !pic_deck_is_constant(entry) && is_dependent(slopes, entry))
            return entry->key;
    }
    return NULL;
}

const pic_expression *pic_formula_slope(const pic_deck_slopes *slopes,
                                        const pic_expression *formula, const pic_frame_slope *frame,
                                        double own_share)
{
    pic_dependence dependence;
    const pic_expression *slope = differentiate(slopes, formula, *frame, own_share, &dependence);
    if (dependence == PIC_JUMPS)
        pic_fail(
            slopes->deck->err, PIC_ERR_INPUT,
            "%s: may jump as %s changes, through a comparison, a rounding or a table, and a "
            "derivative would miss that; smooth it with tanh, min or max, or use scan.const.%s",
            pic_expression_origin(formula), slopes->name, slopes->name);
    else if (slope && !pic_expression_variables(slope) &&
             !isfinite(pic_expression_at(slope, (pic_point){0})))
        pic_fail(slopes->deck->err, PIC_ERR_INPUT,
                 "%s: has no finite derivative with respect to %s", pic_expression_origin(formula),
                 slopes->name);
    return slopes->deck->err->status ? NULL : slope;
}

double pic_number_slope(const pic_deck_slopes *slopes, const char *key, int item)
{
    if (!pic_deck_has(slopes->deck, key))
        return 0;
    const pic_expression *slope = pic_formula_slope(
        slopes, pic_deck_compile(slopes->deck, pic_deck_entry(slopes->deck, key), item, 0),
        &(pic_frame_slope){0}, 0);
    return slope ? pic_expression_at(slope, (pic_point){0}) : 0;
}
