/* What the deck's source files share. */
#pragma once

#include "core/words.h"
#include "input/deck/deck.h"

/** Where a key was given. */
typedef struct {
    const char *label;  /* "FILE:LINE", "command line", or the deck's file for a default */
    const char *folder; /* absolute: input paths start here */
} pic_place;

typedef enum { PIC_ENTRY_ABSENT, PIC_ENTRY_GIVEN, PIC_ENTRY_DEFAULT } pic_entry_state;

typedef struct pic_entry {
    const char *key; /* spelled as in the table; first, because the search trees compare it */
    const pic_key *row;
    int slot; /* in the deck's entries */
    pic_entry_state state;
    bool was_read; /* for a constant: whether a formula uses it */
    const char *label;
    const char *value;  /* as it was written */
    const char **items; /* without quotes; paths are absolute */
    int item_count;
    pic_constant *constant; /* for const.NAME and table.NAME.file */
} pic_entry;

/** A growing array of pointers. */
typedef struct {
    void **at;
    int count;
} pic_pointers;

struct pic_deck {
    const pic_key *keys;
    pic_error *err;
    pic_place default_place;
    pic_pointers entries;
    void *entry_tree, *group_tree, *member_tree; /* for tsearch */
    pic_constant *constants;
    int constant_count;
    pic_pointers evaluated; /* the constants' entries, each after those that it uses */
    pic_pointers memory;    /* freed with the deck; a compiled formula is one allocation too */
};

/* deck.c. Memory lives as long as the deck; running out gives NULL or false, and an error. */
bool pic_deck_append(pic_deck *deck, pic_pointers *list, void *pointer);
void *pic_deck_keep(pic_deck *deck, void *allocation);
__attribute__((format(printf, 2, 3))) char *pic_deck_print(pic_deck *deck, const char *format, ...);

/** The entry of a key that has a value, given or default; otherwise NULL. */
pic_entry *pic_deck_entry(const pic_deck *deck, const char *key);

/** The place of `name` among those under `group`, or -1. */
int pic_deck_name_place(const pic_deck *deck, const char *group, const char *name);

/** Records `key = value`, as the user typed them. */
pic_status pic_deck_assign(pic_deck *deck, pic_place place, const char *key, const char *value);

/** Fails with "LABEL: KEY: cause". */
#define PIC_DECK_FAIL_AT(deck, label, key, ...)                                                    \
    pic_fail((deck)->err, PIC_ERR_INPUT, "%s: %.*s: %s", label, PIC_KEY_SIZE, key,                 \
             PIC_TEXT(PIC_MESSAGE_SIZE, __VA_ARGS__))

/* key_patterns.c */

/** The row that `key` matches, and the key as the table spells it; NULL if there is none. */
const pic_key *pic_deck_match(const pic_key *keys, const char *key, char spelled[PIC_KEY_SIZE]);

/** Fails on a key that matches no row, with the likeliest correction. */
pic_status pic_deck_refuse_key(pic_deck *deck, const char *label, const char *key);

/** The key that this one replaces; false if it has none. */
bool pic_deck_alternative(const pic_key *row, const char *key, char alternative[PIC_KEY_SIZE]);

/* files.c */

/** Finds the files that lie in data.dir. Their paths are then whole, so the data.* keys go. */
pic_status pic_deck_find_data(pic_deck *deck);

/* items.c */

/** Splits entry->value into its items. Paths start at `folder`. */
pic_status pic_deck_split(pic_deck *deck, pic_entry *entry, const char *folder);

/** Drops the double quotes round a text, in place; inside them, "" stands for one. */
char *pic_deck_unquote(char *text);

/** Fails unless the entry has from `least` to `most` items. */
pic_status pic_deck_check_count(pic_deck *deck, const pic_entry *entry, int least, int most);

/* constants.c */
pic_status pic_deck_evaluate_constants(pic_deck *deck);
void pic_deck_warn_of_unused_constants(const pic_deck *deck, pic_warnings *warnings);
bool pic_deck_is_constant(const pic_entry *entry);

/** Compiles one of the entry's items; NULL on failure. The deck owns the result. */
const pic_expression *pic_deck_compile(pic_deck *deck, const pic_entry *entry, int item,
                                       unsigned variables);
