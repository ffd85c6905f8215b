/* Reads a deck and every key in it. One that is sound must read the same after it is written. */
#include <math.h>
#include <string.h>

#include "fuzz.h"
#include "input/deck/store.h"
#include "input/keys.h"

enum { MOST_ITEMS = 8, ALL_VARIABLES = PIC_VAR_POSITION | PIC_VAR_TIME | PIC_VAR_ENERGY };

static void print_numbers(pic_deck *deck, const char *key, const pic_key *row, int most, FILE *out)
{
    double values[MOST_ITEMS];
    const int count = pic_deck_numbers(deck, key, 1, most, values);
    for (int i = 0; i < count; i++) {
        REQUIRE(isfinite(values[i]));
        REQUIRE(row->sign != PIC_POSITIVE || values[i] > 0);
        REQUIRE(row->sign != PIC_NOT_NEGATIVE || values[i] >= 0);
        REQUIRE(row->type != PIC_KEY_INTEGER || values[i] == (double)(int64_t)values[i]);
        fprintf(out, "%a\n", values[i]);
    }
}

static void print_formulas(pic_deck *deck, const char *key, int most, FILE *out)
{
    const pic_expression *formulas[MOST_ITEMS];
    const int count = pic_deck_formulas(deck, key, 1, most, ALL_VARIABLES, formulas);
    for (int i = 0; i < count; i++)
        fprintf(out, "%a %a\n", pic_expression_at(formulas[i], (pic_point){0}),
                pic_expression_at(formulas[i], (pic_point){{0.3, -2, 7}, 1e-9, 15}));
}

static void print_texts(pic_deck *deck, const char *key, const pic_key *row, int most, FILE *out)
{
    const char *texts[MOST_ITEMS];
    const int count = pic_deck_texts(deck, key, 1, most, texts);
    for (int i = 0; i < count; i++) {
        REQUIRE(texts[i][0]);
        REQUIRE(row->type != PIC_KEY_INPUT_PATH || strstr(texts[i], scratch_folder()) == texts[i]);
        fprintf(out, "%s\n", texts[i]);
    }
}

static void print_key(pic_deck *deck, const char *key, const pic_key *row, FILE *out)
{
    const int most = row->is_list ? MOST_ITEMS : 1;
    fprintf(out, "%s\n", key);
    switch (row->type) {
    case PIC_KEY_NUMBER:
    case PIC_KEY_INTEGER:
        print_numbers(deck, key, row, most, out);
        break;
    case PIC_KEY_FORMULA:
        print_formulas(deck, key, most, out);
        break;
    case PIC_KEY_FLAG:
        fprintf(out, "%d\n", pic_deck_flag(deck, key));
        break;
    case PIC_KEY_CHOICE:
        fprintf(out, "%d\n", pic_deck_choice(deck, key));
        break;
    default:
        print_texts(deck, key, row, most, out);
    }
}

/* Every value, and the order of the species, as text to free(). */
static char *describe(pic_deck *deck)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out);
    for (int i = 0; i < deck->constant_count; i++)
        fprintf(out, "%s %a\n", deck->constants[i].name, deck->constants[i].value);
    for (int i = 0; i < deck->entries.count; i++) {
        const pic_entry *entry = deck->entries.at[i];
        if (entry->state == PIC_ENTRY_GIVEN && !pic_deck_is_constant(entry))
            print_key(deck, entry->key, entry->row, out);
    }
    for (int i = 0; pic_deck_name(deck, "species", i); i++)
        fprintf(out, "%s\n", pic_deck_name(deck, "species", i));
    fclose(out);
    return text;
}

static void check_round_trip(const pic_deck *deck, const char *description)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out);
    pic_deck_write(deck, out);
    fclose(out);
    const char *path = write_scratch_file("written.in", text, size);
    free(text);

    pic_error err = {0};
    pic_deck *again;
    REQUIRE(pic_deck_read(path, NULL, 0, pic_keys, &again, &err) == PIC_OK);
    char *description_again = describe(again);
    REQUIRE(err.status == PIC_OK && strcmp(description, description_again) == 0);
    free(description_again);
    pic_deck_destroy(&again);
    remove(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static pic_warnings warnings;
    warnings.count = 0;
    deck_input input = open_deck_input(data, size);
    pic_error err = {0};
    pic_deck *deck;
    pic_status status =
        pic_deck_read(input.path, input.overrides, input.override_count, pic_keys, &deck, &err);
    REQUIRE((status == PIC_OK) == (deck != NULL));
    if (deck) {
        char *description = describe(deck);
        status = pic_deck_finish(deck, &warnings);
        if (status == PIC_OK)
            check_round_trip(deck, description);
        free(description);
    }
    check_outcome(status, &err);
    pic_deck_destroy(&deck);
    close_deck_input(&input);
    return 0;
}
