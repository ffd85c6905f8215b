#include "input/deck/derivatives.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "input/deck/store.h"

struct pic_deck_derivatives {
    pic_deck *deck;
    const char *name;
    pic_constant_derivative constants[]; /* as in the deck */
};

static pic_constant_derivative find(const void *context, const char *name)
{
    const pic_deck_derivatives *derivatives = context;
    const pic_entry *entry = pic_deck_entry(derivatives->deck, PIC_KEY("const.%s", name));
    return entry && entry->constant
               ? derivatives->constants[entry->constant - derivatives->deck->constants]
               : (pic_constant_derivative){0};
}

static bool is_dependent(const pic_deck_derivatives *derivatives, const pic_entry *entry)
{
    const char *cursor = entry->value;
    for (char name[PIC_NAME_SIZE]; pic_expression_next_name(&cursor, name);)
        if (find(derivatives, name).dependence)
            return true;
    return false;
}

static const pic_expression *differentiate(const pic_deck_derivatives *derivatives,
                                           const pic_expression *of, pic_frame_derivative frame,
                                           double own_share, pic_dependence *dependence)
{
    pic_deck *deck = derivatives->deck;
    *dependence = PIC_UNAFFECTED;
    if (!of || deck->err->status)
        return NULL;
    pic_expression *derivative = pic_expression_derivative(
        of, &(pic_derivative_rules){find, derivatives, frame, own_share}, dependence, deck->err);
    return derivative ? pic_deck_keep(deck, derivative) : NULL;
}

pic_deck_derivatives *pic_deck_differentiate(pic_deck *deck, const char *name)
{
    pic_deck_derivatives *derivatives =
        pic_deck_keep(deck, calloc(1, sizeof *derivatives +
                                          deck->constant_count * sizeof *derivatives->constants));
    if (!derivatives)
        return NULL;
    *derivatives = (pic_deck_derivatives){deck, name};
    for (int k = 0; k < deck->evaluated.count; k++) {
        const pic_entry *entry = deck->evaluated.at[k];
        pic_constant_derivative *own = &derivatives->constants[entry->constant - deck->constants];
        if (!strcmp(entry->constant->name, name)) {
            *own = (pic_constant_derivative){.dependence = PIC_SMOOTH, .derivative = 1};
        } else if (is_dependent(derivatives, entry)) {
            const pic_expression *derivative =
                differentiate(derivatives, pic_deck_compile(deck, entry, 0, 0),
                              (pic_frame_derivative){0}, 0, &own->dependence);
            own->derivative = derivative ? pic_expression_at(derivative, (pic_point){0}) : 0;
        }
    }
    return derivatives;
}

const char *pic_next_dependent_key(const pic_deck_derivatives *derivatives, int *cursor,
                                   const pic_key **row)
{
    while (*cursor < derivatives->deck->entries.count) {
        const pic_entry *entry = derivatives->deck->entries.at[(*cursor)++];
        *row = entry->row;
        if (entry->state == PIC_ENTRY_GIVEN && entry->row->type <= PIC_KEY_FORMULA &&
            !pic_deck_is_constant(entry) && is_dependent(derivatives, entry))
            return entry->key;
    }
    return NULL;
}

const pic_expression *pic_formula_derivative(const pic_deck_derivatives *derivatives,
                                             const pic_expression *formula,
                                             const pic_frame_derivative *frame, double own_share)
{
    pic_dependence dependence;
    const pic_expression *derivative =
        differentiate(derivatives, formula, *frame, own_share, &dependence);
    if (dependence == PIC_JUMPS)
        pic_fail(
            derivatives->deck->err, PIC_ERR_INPUT,
            "%s: may jump as %s changes, through a comparison, a rounding or a table, and a "
            "derivative would miss that; smooth it with tanh, min or max, or use scan.const.%s",
            pic_expression_origin(formula), derivatives->name, derivatives->name);
    else if (derivative && !pic_expression_variables(derivative) &&
             !isfinite(pic_expression_at(derivative, (pic_point){0})))
        pic_fail(derivatives->deck->err, PIC_ERR_INPUT,
                 "%s: has no finite derivative with respect to %s", pic_expression_origin(formula),
                 derivatives->name);
    return derivatives->deck->err->status ? NULL : derivative;
}

double pic_number_derivative(const pic_deck_derivatives *derivatives, const char *key, int item)
{
    if (!pic_deck_has(derivatives->deck, key))
        return 0;
    const pic_expression *derivative = pic_formula_derivative(
        derivatives,
        pic_deck_compile(derivatives->deck, pic_deck_entry(derivatives->deck, key), item, 0),
        &(pic_frame_derivative){0}, 0);
    return derivative ? pic_expression_at(derivative, (pic_point){0}) : 0;
}
