/* Reading values back by type. */
#include "input/deck/store.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* The key's entry, or its default's, with a fitting count of items. NULL after any failure, and
 * for a list that may be left out, and was. */
static const pic_entry *read_entry(pic_deck *deck, const char *key, int least, int most)
{
    if (deck->err->status != PIC_OK)
        return NULL;
    if (!pic_deck_entry(deck, key)) {
        char other[PIC_KEY_SIZE];
        const pic_key *row = pic_deck_match(deck->keys, key, other);
        if (!row)
            pic_deck_refuse_key(deck, deck->default_place.label, key);
        else if (row->fallback)
            pic_deck_default(deck, key, row->fallback);
        else if (least > 0 && pic_deck_alternative(row, key, other))
            pic_deck_fail(deck, key, "is required (or give %s)", other);
        else if (least > 0)
            pic_deck_fail(deck, key, "is required");
    }
    pic_entry *entry = pic_deck_entry(deck, key);
    if (!entry || deck->err->status != PIC_OK)
        return NULL;
    entry->was_read = true;
    return pic_deck_check_count(deck, entry, least ? least : 1, most) == PIC_OK ? entry : NULL;
}

static void check_sign(pic_deck *deck, const pic_entry *entry, double value)
{
    if (entry->row->sign == PIC_POSITIVE && value <= 0)
        pic_deck_fail(deck, entry->key, "must be positive, but is %.15g", value);
    if (entry->row->sign == PIC_NOT_NEGATIVE && value < 0)
        pic_deck_fail(deck, entry->key, "must not be negative, but is %.15g", value);
}

static double whole_number(pic_deck *deck, const char *key, double value)
{
    const double whole = round(value);
    if (fabs(whole) > 0x1p53)
        pic_deck_fail(deck, key, "must be at most 2^53 in size, but is %.15g", whole);
    /* Room for the round-off in 1e-6/1e-9; the cap keeps large numbers from shedding a fraction. */
    if (fabs(value - whole) > fmin(1e-12 * fabs(whole), 0.05))
        pic_deck_fail(deck, key, "must be a whole number, but is %.15g", value);
    return deck->err->status ? 0 : whole;
}

int pic_deck_numbers(pic_deck *deck, const char *key, int least, int most, double *values)
{
    const pic_entry *entry = read_entry(deck, key, least, most);
    for (int i = 0; entry && i < entry->item_count && !deck->err->status; i++) {
        const pic_expression *expression = pic_deck_compile(deck, entry, i, 0);
        values[i] = expression ? pic_expression_at(expression, (pic_point){0}) : 0;
        if (entry->row->type == PIC_KEY_INTEGER)
            values[i] = whole_number(deck, key, values[i]);
        check_sign(deck, entry, values[i]);
    }
    for (int i = 0; deck->err->status != PIC_OK && i < most; i++)
        values[i] = 0;
    return entry && !deck->err->status ? entry->item_count : 0;
}

double pic_deck_number(pic_deck *deck, const char *key)
{
    double value = 0;
    pic_deck_numbers(deck, key, 1, 1, &value);
    return value;
}

double pic_deck_number_or(pic_deck *deck, const char *key, double otherwise)
{
    return pic_deck_has(deck, key) ? pic_deck_number(deck, key) : otherwise;
}

int64_t pic_deck_integer(pic_deck *deck, const char *key)
{
    return (int64_t)whole_number(deck, key, pic_deck_number(deck, key));
}

int pic_deck_formulas(pic_deck *deck, const char *key, int least, int most, unsigned variables,
                      const pic_expression **values)
{
    const pic_entry *entry = read_entry(deck, key, least, most);
    for (int i = 0; entry && i < entry->item_count && !deck->err->status; i++) {
        values[i] = pic_deck_compile(deck, entry, i, variables);
        if (values[i] && !pic_expression_variables(values[i]))
            check_sign(deck, entry, pic_expression_at(values[i], (pic_point){0}));
    }
    for (int i = 0; deck->err->status != PIC_OK && i < most; i++)
        values[i] = NULL;
    return entry && !deck->err->status ? entry->item_count : 0;
}

const pic_expression *pic_deck_formula(pic_deck *deck, const char *key, unsigned variables)
{
    const pic_expression *formula = NULL;
    pic_deck_formulas(deck, key, 1, 1, variables, &formula);
    return formula;
}

const pic_expression *pic_deck_optional_formula(pic_deck *deck, const char *key, unsigned variables)
{
    return pic_deck_has(deck, key) ? pic_deck_formula(deck, key, variables) : NULL;
}

int pic_deck_texts(pic_deck *deck, const char *key, int least, int most, const char **values)
{
    const pic_entry *entry = read_entry(deck, key, least, most);
    for (int i = 0; entry && i < entry->item_count && !deck->err->status; i++) {
        values[i] = entry->items[i];
        if (entry->row->type == PIC_KEY_NAME && !pic_is_name(values[i]))
            pic_deck_fail(deck, key, "\"%.100s\" is not a name: use 1 to %d letters, digits and _",
                          values[i], PIC_NAME_SIZE - 1);
        if (entry->row->type == PIC_KEY_INPUT_PATH && access(values[i], R_OK) != 0)
            pic_deck_fail(deck, key, "cannot open %.600s: %s", values[i], strerror(errno));
    }
    for (int i = 0; deck->err->status != PIC_OK && i < most; i++)
        values[i] = "";
    return entry && !deck->err->status ? entry->item_count : 0;
}

const char *pic_deck_text(pic_deck *deck, const char *key)
{
    const char *text = "";
    pic_deck_texts(deck, key, 1, 1, &text);
    return text;
}

bool pic_deck_flag(pic_deck *deck, const char *key)
{
    const pic_entry *entry = read_entry(deck, key, 1, 1);
    if (!entry || pic_word_place("false f 0 no off", entry->items[0]) >= 0)
        return false;
    if (pic_word_place("true t 1 yes on", entry->items[0]) >= 0)
        return true;
    pic_deck_fail(deck, key, "must be true or false, but is \"%.100s\"", entry->items[0]);
    return false;
}

int pic_deck_choice(pic_deck *deck, const char *key)
{
    const pic_entry *entry = read_entry(deck, key, 1, 1);
    if (!entry)
        return 0;
    pic_suggestion suggestion = {.typed = entry->items[0]};
    char choices[PIC_MESSAGE_SIZE / 2] = "";
    pic_choice choice;
    for (int k = 0; (choice = pic_key_choice(entry->row, k)).word; k++) {
        if (strcasecmp(choice.word, entry->items[0]) == 0)
            return choice.value;
        pic_append_item(choices, sizeof choices, ", ", choice.word);
        pic_suggest(&suggestion, choice.word);
    }
    pic_deck_fail(deck, key, "\"%.100s\" is not one of %s%s", entry->items[0], choices,
                  suggestion.hint);
    return 0;
}
