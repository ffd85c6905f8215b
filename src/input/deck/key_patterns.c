/* Matching keys against the table's patterns, and correcting those that match none. */
#include "input/deck/store.h"

#include <string.h>

enum { MOST_WORDS = 8 };

typedef struct {
    int count;                    /* 0 if the key is too long to be one */
    const char *word[MOST_WORDS]; /* in `text` */
    char text[PIC_KEY_SIZE];
} key_words;

static void split_key(const char *key, key_words *words)
{
    char *rest = strlen(key) < PIC_KEY_SIZE ? strcpy(words->text, key) : NULL;
    for (words->count = 0; rest && words->count < MOST_WORDS; words->count++)
        words->word[words->count] = strsep(&rest, ".");
    if (rest)
        words->count = 0;
}

static bool stands_for_name(const char *pattern_word)
{
    return strcmp(pattern_word, "NAME") == 0;
}

static const char *spellings_of(const char *pattern_word)
{
    if (strcmp(pattern_word, "AXIS") == 0)
        return "x y z r";
    if (strcmp(pattern_word, "WALL") == 0)
        return "x_lo x_hi y_lo y_hi z_lo z_hi r_lo r_hi";
    return pattern_word;
}

/* Appends the spelling nearest to `typed`, and returns its distance. */
static int correct_fixed_word(const char *pattern_word, const char *typed, char *candidate)
{
    char spelling[PIC_NAME_SIZE], nearest[PIC_NAME_SIZE] = "";
    int least = PIC_UNLIKE;
    for (const char *list = spellings_of(pattern_word); pic_next_word(&list, spelling);) {
        const int distance = pic_spelling_distance(typed, spelling);
        if (distance < least) {
            least = distance;
            strcpy(nearest, spelling);
        }
    }
    pic_append_item(candidate, PIC_KEY_SIZE, ".", nearest);
    return least;
}

/* Takes any word for a name, and points *bad_name at one that cannot be. */
static bool match_pattern(const char *pattern_text, const key_words *typed, char *spelled,
                          const char **bad_name)
{
    key_words pattern;
    split_key(pattern_text, &pattern);
    if (pattern.count != typed->count)
        return false;
    spelled[0] = '\0';
    *bad_name = NULL;
    for (int i = 0; i < pattern.count; i++) {
        if (stands_for_name(pattern.word[i])) {
            pic_append_item(spelled, PIC_KEY_SIZE, ".", typed->word[i]);
            if (!pic_is_name(typed->word[i]))
                *bad_name = typed->word[i];
        } else if (pic_word_place(spellings_of(pattern.word[i]), typed->word[i]) >= 0) {
            correct_fixed_word(pattern.word[i], typed->word[i], spelled); /* only its case */
        } else {
            return false;
        }
    }
    return true;
}

const pic_key *pic_deck_match(const pic_key *keys, const char *key, char spelled[PIC_KEY_SIZE])
{
    key_words typed;
    split_key(key, &typed);
    const char *bad_name;
    for (const pic_key *row = keys; row->pattern; row++)
        if (match_pattern(row->pattern, &typed, spelled, &bad_name) && !bad_name)
            return row;
    return NULL;
}

bool pic_deck_alternative(const pic_key *row, const char *key, char alternative[PIC_KEY_SIZE])
{
    if (!row->alternative)
        return false;
    const char *dot = strrchr(key, '.');
    snprintf(alternative, PIC_KEY_SIZE, "%.*s%s", dot ? (int)(dot + 1 - key) : 0, key,
             row->alternative);
    return true;
}

/* Whether the deck has this name under `group`. A name that ends a key, as in scan.const.NAME or
 * boundary.WALL.yield.NAME, is that of a constant or a species. */
static bool is_known_name(const pic_deck *deck, const char *group, const char *name)
{
    const char *owner = !strchr(group, '.') ? group : strstr(group, ".const") ? "const" : "species";
    return pic_deck_name_place(deck, owner, name) >= 0;
}

/* Compares word by word, supposing that the user left out the pattern's word at `gap`, if the key
 * is a word short. That is already one slip, so the rest must then be good evidence: any word would
 * fit a new name, and most short words are near some key's. */
static void suggest_by_words(const pic_deck *deck, const key_words *pattern, const key_words *typed,
                             int gap, pic_suggestion *suggestion)
{
    enum { LONG_WORD = 6 };
    const bool is_short = typed->count < pattern->count;
    char candidate[PIC_KEY_SIZE] = "";
    int distance = 2 * is_short;
    bool recognised = !is_short;
    for (int i = 0, next = 0; i < pattern->count; i++) {
        if (is_short && i == gap) {
            pic_append_item(candidate, PIC_KEY_SIZE, ".", pattern->word[i]);
            continue;
        }
        const char *word = typed->word[next++];
        if (stands_for_name(pattern->word[i])) {
            const bool is_known = is_known_name(deck, candidate, word);
            distance += is_known ? 0 : is_short || !pic_is_name(word) ? PIC_UNLIKE : 1;
            recognised |= is_known;
            pic_append_item(candidate, PIC_KEY_SIZE, ".", word);
        } else {
            const int edits = correct_fixed_word(pattern->word[i], word, candidate);
            distance += 2 * edits;
            recognised |= edits == 0 || strlen(word) >= LONG_WORD;
        }
    }
    if (recognised)
        pic_suggest_at(suggestion, candidate, distance);
}

pic_status pic_deck_refuse_key(pic_deck *deck, const char *label, const char *key)
{
    key_words typed, pattern;
    split_key(key, &typed);
    pic_suggestion suggestion = {.typed = key};
    for (const pic_key *row = deck->keys; row->pattern; row++) {
        const char *bad_name;
        if (match_pattern(row->pattern, &typed, (char[PIC_KEY_SIZE]){0}, &bad_name))
            return PIC_DECK_FAIL_AT(deck, label, key,
                                    "\"%s\" is not a name: use 1 to %d letters, digits and _",
                                    bad_name, PIC_NAME_SIZE - 1);
        split_key(row->pattern, &pattern);
        if (typed.count == pattern.count || typed.count + 1 == pattern.count)
            for (int gap = 0; gap < typed.count; gap++)
                suggest_by_words(deck, &pattern, &typed, gap, &suggestion);
        /* A dot too many or too few, as in grid_cells. */
        if (typed.count != pattern.count && pic_spelling_distance(key, row->pattern) == 1)
            pic_suggest_at(&suggestion, row->pattern, 2);
    }
    return PIC_DECK_FAIL_AT(deck, label, key, "unknown key%s", suggestion.hint);
}
