#include "input/deck/files.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "input/deck/store.h"

bool pic_is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool is_from(const pic_entry *entry, const char *path)
{
    const char *colon = entry->state == PIC_ENTRY_GIVEN ? strrchr(entry->label, ':') : NULL;
    return colon &&
           pic_is_same_file(PIC_TEXT(PATH_MAX, "%.*s", (int)(colon - entry->label), entry->label),
                            path);
}

bool pic_deck_takes_from(const pic_deck *deck, const char *key, const char *path)
{
    const pic_entry *entry = pic_deck_entry(deck, key);
    return entry && is_from(entry, path);
}

bool pic_deck_reads(const pic_deck *deck, const char *path)
{
    for (int i = 0; i < deck->entries.count; i++) {
        const pic_entry *entry = deck->entries.at[i];
        if (is_from(entry, path))
            return true;
        for (int k = 0; entry->row->type == PIC_KEY_INPUT_PATH && k < entry->item_count; k++)
            if (pic_is_same_file(entry->items[k], path))
                return true;
    }
    return pic_is_same_file(deck->default_place.label, path);
}

const char *pic_quote_path(const char *path, char *quoted)
{
    char *end = stpcpy(quoted, "\"");
    for (; *path; *end++ = *path++)
        if (*path == '"')
            *end++ = '"';
    strcpy(end, "\"");
    return quoted;
}
