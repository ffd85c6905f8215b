/* The words and tokens of decks and formulas, and corrections for misspelled ones. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/constants.h"

#define PIC_BLANKS " \t"
#define PIC_NUMERALS "0123456789"
#define PIC_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" PIC_NUMERALS

bool pic_is_name(const char *text);

/** The length of the unsigned decimal number that starts `text`; 0 if there is none. */
size_t pic_number_length(const char *text);

/** Cuts the blanks off both ends, in place. */
char *pic_trim(char *text);

/** Copies the next word of a list separated by spaces and moves *list past it; false at the end. */
bool pic_next_word(const char **list, char word[PIC_NAME_SIZE]);

/** The index of `word` in a list separated by spaces, ignoring case; -1 if it is not there. */
int pic_word_place(const char *list, const char *word);

/** Whether `word` matches one of a list of shell patterns separated by spaces. Case matters. */
bool pic_word_matches(const char *patterns, const char *word);

typedef enum { PIC_TOKEN_END, PIC_TOKEN_NUMBER, PIC_TOKEN_NAME, PIC_TOKEN_SYMBOL } pic_token_kind;

typedef struct {
    pic_token_kind kind;
    const char *start;
    size_t length;
    char text[PIC_NAME_SIZE + 1]; /* one longer than a name, so that one cut short matches none */
} pic_token;

/** Reads the next token of a formula and moves *cursor past it. */
pic_token pic_next_token(const char **cursor);

enum { PIC_UNLIKE = 1000 };

/** The edits between two words, ignoring case; PIC_UNLIKE if they are too many for a typo. */
int pic_spelling_distance(const char *a, const char *b);

/** The best correction of `typed` so far. Starts zeroed but for `typed`. */
typedef struct {
    const char *typed;
    int distance;
    char hint[320]; /* "; did you mean X?", or empty */
} pic_suggestion;

void pic_suggest(pic_suggestion *suggestion, const char *candidate);
void pic_suggest_at(pic_suggestion *suggestion, const char *candidate, int distance);
