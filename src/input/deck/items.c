/* Splitting a value into the items of a list. */
#include "input/deck/store.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ITEM_LIMIT = 1000 };

/* The length of the quoted text that starts `text`, with its quotes; 0 if there is none. */
static size_t quoted_length(const char *text)
{
    size_t length = 0;
    for (const char *close; text[length] == '"' && (close = strchr(text + length + 1, '"'));)
        length = (size_t)(close + 1 - text);
    return length;
}

char *pic_deck_unquote(char *text)
{
    const size_t length = quoted_length(text);
    if (length == 0 || text[length])
        return text;
    char *end = text;
    for (size_t i = 1; i + 1 < length; i += 1 + (text[i] == '"'))
        *end++ = text[i];
    *end = '\0';
    return text;
}

/* The distance to the first separator outside quotes and, if they nest, parentheses. */
static size_t item_length(const char *text, const char *separators, bool parentheses_nest)
{
    int depth = 0;
    bool quoted = false;
    size_t i = 0;
    for (; text[i] && (quoted || depth > 0 || !strchr(separators, text[i])); i++) {
        quoted ^= text[i] == '"';
        if (parentheses_nest && !quoted)
            depth += (text[i] == '(') - (text[i] == ')');
    }
    return i;
}

static bool is_plain(const char *item, size_t length)
{
    if ((length == 3 && strncmp(item, "and", 3) == 0) ||
        (length == 2 && strncmp(item, "or", 2) == 0))
        return false;
    const size_t sign = *item == '-' || *item == '+';
    return length > sign &&
           (quoted_length(item) == length || sign + pic_number_length(item + sign) == length ||
            sign + strspn(item + sign, PIC_NAME_CHARACTERS) == length);
}

static bool all_items_are_plain(const char *text)
{
    while (*text) {
        const size_t length = item_length(text, PIC_BLANKS, true);
        if (!is_plain(text, length))
            return false;
        text += length + strspn(text + length, PIC_BLANKS);
    }
    return true;
}

static bool names_a_file(const char *folder, const char *name)
{
    char path[PATH_MAX];
    const int length = snprintf(path, sizeof path, "%s/%s", *name == '/' ? "" : folder, name);
    return length < PATH_MAX && access(path, F_OK) == 0;
}

static const char *separators_of(const pic_key *row, const char *text, const char *folder)
{
    const bool is_path = row->type == PIC_KEY_INPUT_PATH;
    if (row->type == PIC_KEY_TEXT)
        return row->is_list ? "," : "";
    if (is_path && names_a_file(folder, text))
        return "";
    if (text[item_length(text, ",", !is_path)])
        return ",";
    return is_path || all_items_are_plain(text) ? PIC_BLANKS : "";
}

/* Counts the items; given room for them, also cuts the text into them. */
static int cut_items(char *text, const char *separators, bool parentheses_nest, const char **items)
{
    for (int count = 1;; count++) {
        text += strspn(text, PIC_BLANKS);
        char *end = text + item_length(text, separators, parentheses_nest);
        const bool is_last = !*end;
        if (items) {
            *end = '\0';
            items[count - 1] = pic_deck_unquote(pic_trim(text));
        }
        if (is_last)
            return count;
        text = end + 1;
    }
}

static pic_status make_absolute(pic_deck *deck, const pic_entry *entry, const char *folder,
                                const char **path)
{
    if (**path != '/' && !(*path = pic_deck_print(deck, "%s/%s", folder, *path)))
        return deck->err->status;
    /* A missing file is refused when the key is read, since a later key may yet replace it. */
    char *resolved = realpath(*path, NULL);
    if (resolved && !(*path = pic_deck_keep(deck, resolved)))
        return deck->err->status;
    if (strpbrk(*path, "\r\n"))
        return pic_deck_fail(deck, entry->key, "a path cannot hold a line break");
    return PIC_OK;
}

static bool quotes_are_paired(const char *text)
{
    bool paired = true;
    for (; *text; text++)
        paired ^= *text == '"';
    return paired;
}

pic_status pic_deck_split(pic_deck *deck, pic_entry *entry, const char *folder)
{
    const pic_key_type type = entry->row->type;
    const bool is_path = type == PIC_KEY_INPUT_PATH;
    entry->item_count = 0;
    char *text = pic_deck_keep(deck, strdup(entry->value));
    if (!text)
        return deck->err->status;
    /* A default may be made from a file's name, which can hold anything. */
    if (type == PIC_KEY_TEXT && strpbrk(text, "\r\n"))
        return pic_deck_fail(deck, entry->key, "a value cannot hold a line break");
    if (entry->state == PIC_ENTRY_GIVEN && !quotes_are_paired(text))
        return pic_deck_fail(deck, entry->key, "a double quote is never closed");
    if (!is_path && type != PIC_KEY_TEXT)
        text = pic_trim(pic_deck_unquote(text));

    const char *separators = separators_of(entry->row, text, folder);
    const int count = cut_items(text, separators, !is_path, NULL);
    if (count > ITEM_LIMIT)
        return pic_deck_fail(deck, entry->key, "the list has more than the limit of %d items",
                             ITEM_LIMIT);
    entry->items = pic_deck_keep(deck, calloc((size_t)count, sizeof *entry->items));
    if (!entry->items)
        return deck->err->status;
    entry->item_count = cut_items(text, separators, !is_path, entry->items);
    for (int i = 0; i < count; i++) {
        if (!*entry->items[i])
            return count == 1
                       ? pic_deck_fail(deck, entry->key, "has no value")
                       : pic_deck_fail(deck, entry->key, "item %d of the list is empty", i + 1);
        if (is_path)
            PIC_TRY(make_absolute(deck, entry, folder, &entry->items[i]));
    }
    return PIC_OK;
}

static const char *advice_on_count(const pic_entry *entry, int least)
{
    const pic_key_type type = entry->row->type;
    const bool is_numeric =
        type == PIC_KEY_NUMBER || type == PIC_KEY_INTEGER || type == PIC_KEY_FORMULA;
    if (entry->item_count < least)
        return entry->item_count == 1 && strpbrk(entry->items[0], PIC_BLANKS)
                   ? "; separate them with commas"
                   : "";
    if (type == PIC_KEY_INPUT_PATH)
        return "; put double quotes round a path with spaces or commas";
    if (!is_numeric)
        return "";
    for (const char *comma = strchr(entry->value, ','); comma; comma = strchr(comma + 1, ','))
        if (comma[1] && strchr(PIC_NUMERALS, comma[1]))
            return "; a decimal comma should be a point";
    if (entry->row->is_list || strchr(entry->value, ','))
        return "";
    return strchr("+-", entry->items[1][0]) ? "; put spaces on both sides of + and -, or on neither"
                                            : "; leave out units, and multiply with *";
}

pic_status pic_deck_check_count(pic_deck *deck, const pic_entry *entry, int least, int most)
{
    if (entry->item_count >= least && entry->item_count <= most)
        return PIC_OK;
    return pic_deck_fail(deck, entry->key, "expected %s value%s, got %d%s",
                         least == most ? PIC_KEY("%d", most) : PIC_KEY("%d to %d", least, most),
                         most == 1 ? "" : "s", entry->item_count,
                         entry->item_count > 1 || least > 1 ? advice_on_count(entry, least) : "");
}
