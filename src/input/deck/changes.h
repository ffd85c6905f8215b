/* How two decks differ. Each is the text that pic_deck_write gave. */
#pragma once

#include "core/error.h"

typedef struct {
    const char *key;
    const char *before, *now; /* NULL where it is not given */
    bool is_in_file;          /* the key is the same, but a file that it names has changed */
} pic_deck_change;

/** Starts zeroed. */
typedef struct {
    int count;
    pic_deck_change *each; /* in the order of their keys */
    char *texts[2];        /* which hold the strings */
} pic_deck_changes;

/** Leaves out the keys that match a shell pattern of `ignored`, which ends with NULL, and defaults
 *  that only one deck has. Free the result even after a failure. */
pic_deck_changes pic_compare_decks(const char *before, const char *now, const char *const *ignored,
                                   pic_error *err);
void pic_deck_changes_free(pic_deck_changes *changes);

/** How many of the keys match one of the patterns. */
int pic_count_changes(const pic_deck_changes *changes, const char *const *patterns);

/** Lists them all, in as many warnings as that takes. `other` names the earlier deck. */
void pic_warn_of_changes(const pic_deck_changes *changes, const char *other,
                         pic_warnings *warnings);
