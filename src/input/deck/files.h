/* The files that a deck was read from, and those that it names. */
#pragma once

#include "input/deck/deck.h"

/** Whether two paths lead to one file. */
bool pic_is_same_file(const char *one, const char *other);

/** Whether a key's value comes from a line of this file. */
bool pic_deck_takes_from(const pic_deck *deck, const char *key, const char *path);

/** Whether this is the deck, a file that it takes a key from, or a data file that it names. */
bool pic_deck_reads(const pic_deck *deck, const char *path);

/** Puts a path in double quotes, as a deck gives it. `quoted` needs twice its length, plus 3. */
const char *pic_quote_path(const char *path, char *quoted);
