/* The table of the deck's keys. Validation, `pic --keys` and docs/keys.md all come from it. */
#pragma once

#include "input/deck/deck.h"

extern const pic_key pic_keys[];

/** As Markdown. */
void pic_print_keys(FILE *file);
