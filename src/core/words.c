#include "core/words.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

bool pic_is_name(const char *text)
{
    const size_t length = strspn(text, PIC_NAME_CHARACTERS);
    return length > 0 && length < PIC_NAME_SIZE && !text[length];
}

size_t pic_number_length(const char *text)
{
    size_t length = strspn(text, PIC_NUMERALS);
    if (text[length] == '.') {
        const size_t decimals = strspn(text + length + 1, PIC_NUMERALS);
        if (length + decimals > 0)
            length += 1 + decimals;
    }
    if (length > 0 && (text[length] == 'e' || text[length] == 'E')) {
        const size_t start = length + 1 + (text[length + 1] == '+' || text[length + 1] == '-');
        const size_t digits = strspn(text + start, PIC_NUMERALS);
        if (digits > 0)
            length = start + digits;
    }
    return length;
}

char *pic_trim(char *text)
{
    text += strspn(text, PIC_BLANKS);
    char *end = text + strlen(text);
    while (end > text && strchr(PIC_BLANKS, end[-1]))
        end--;
    *end = '\0';
    return text;
}

bool pic_next_word(const char **list, char word[PIC_NAME_SIZE])
{
    const char *start = *list + strspn(*list, " ");
    const size_t length = strcspn(start, " ");
    snprintf(word, PIC_NAME_SIZE, "%.*s", (int)length, start);
    *list = start + length;
    return length > 0;
}

int pic_word_place(const char *list, const char *word)
{
    char candidate[PIC_NAME_SIZE];
    for (int place = 0; pic_next_word(&list, candidate); place++)
        if (strcasecmp(candidate, word) == 0)
            return place;
    return -1;
}

bool pic_word_matches(const char *patterns, const char *word)
{
    for (char pattern[PIC_NAME_SIZE]; pic_next_word(&patterns, pattern);)
        if (fnmatch(pattern, word, 0) == 0)
            return true;
    return false;
}

pic_token pic_next_token(const char **cursor)
{
    const char *start = *cursor + strspn(*cursor, PIC_BLANKS);
    pic_token next = {.kind = *start ? PIC_TOKEN_SYMBOL : PIC_TOKEN_END, .start = start};
    if ((next.length = pic_number_length(start))) {
        next.kind = PIC_TOKEN_NUMBER;
    } else if ((next.length = strspn(start, PIC_NAME_CHARACTERS))) {
        next.kind = PIC_TOKEN_NAME;
    } else if (*start) {
        const char pair[] = {start[0], start[1], '\0'};
        next.length = start[1] && pic_word_place("** && || <= >= == !=", pair) >= 0 ? 2 : 1;
        while ((start[next.length] & 0xC0) == 0x80) /* the rest of a UTF-8 character */
            next.length++;
    }
    memcpy(next.text, start, next.length < PIC_NAME_SIZE ? next.length : PIC_NAME_SIZE);
    if (strcmp(next.text, "and") == 0 || strcmp(next.text, "or") == 0)
        next.kind = PIC_TOKEN_SYMBOL;
    *cursor = start + next.length;
    return next;
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

enum { LONGEST_COMPARED = 255 };

/* Insertions, deletions, replacements and swaps of neighbours each count as one edit. */
static int count_edits(const char *a, int a_length, const char *b, int b_length)
{
    int rows[3][LONGEST_COMPARED + 1];
    for (int j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (int i = 1; i <= a_length; i++) {
        int *row = rows[i % 3];
        const int *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (int j = 1; j <= b_length; j++) {
            row[j] =
                MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

int pic_spelling_distance(const char *a, const char *b)
{
    enum { MOST_EDITS = 3, SHORTEST_ABBREVIATION = 3 };
    const int a_length = (int)strlen(a), b_length = (int)strlen(b);
    const int shorter = MIN(a_length, b_length), longer = MAX(a_length, b_length);
    if (longer > LONGEST_COMPARED)
        return PIC_UNLIKE;
    const int edits = count_edits(a, a_length, b, b_length);
    if (edits <= MIN((longer + 1) / 3, MOST_EDITS))
        return edits;
    if (shorter >= SHORTEST_ABBREVIATION && strncasecmp(a, b, (size_t)shorter) == 0)
        return MOST_EDITS + 1;
    return PIC_UNLIKE;
}

void pic_suggest_at(pic_suggestion *suggestion, const char *candidate, int distance)
{
    if (distance >= (suggestion->hint[0] ? suggestion->distance : PIC_UNLIKE))
        return;
    suggestion->distance = distance;
    snprintf(suggestion->hint, sizeof suggestion->hint, "; did you mean %s?", candidate);
}

void pic_suggest(pic_suggestion *suggestion, const char *candidate)
{
    pic_suggest_at(suggestion, candidate, pic_spelling_distance(suggestion->typed, candidate));
}
