/* What the libFuzzer targets share. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/energy_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/** libFuzzer takes the abort as a finding, and saves the input. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s does not hold\n", __FILE__, __LINE__, #condition);          \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

/* scratch.c */

/** A temporary folder, made on the first call and removed at exit. The path is absolute. */
const char *scratch_folder(void);

/** Writes a file in that folder. The path returned holds until the next call. */
const char *write_scratch_file(const char *name, const void *bytes, size_t size);

/** The status is that of `err`, and a failure is bad input, with a message of one line. */
void check_outcome(pic_status status, const pic_error *err);

/** It has points, all finite and not negative, in order of energy. */
void check_table(const pic_energy_table *table);

/* deck_input.c */

enum { MOST_OVERRIDES = 16 };

typedef struct {
    const char *path;
    char *overrides[MOST_OVERRIDES];
    int override_count;
    char *text;
} deck_input;

/** Form feeds split the input into a deck, a file other.in, and overrides, one on each line. The
 *  project's sample files lie beside the deck, and no path can lead out of their folder. */
deck_input open_deck_input(const uint8_t *data, size_t size);
void close_deck_input(deck_input *input);
