#include "input/deck/files.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

static pic_status find_in(pic_deck *deck, const char *folder, const char *source, pic_entry *entry)
{
    for (int k = 0; k < entry->item_count; k++) {
        const char *name = strrchr(entry->items[k], '/');
        if (!name || strstr(entry->value, name) || access(entry->items[k], F_OK) == 0)
            continue; /* it was given with a folder, or is at hand */
        const char *path = pic_deck_print(deck, "%s%s", folder, name);
        PIC_TRY(deck->err->status);
        if (access(path, F_OK) != 0)
            return pic_deck_fail(
                deck, entry->key,
                "cannot find %.100s in %.300s. Set data.dir to the folder that holds it%s%.300s",
                name + 1, folder, *source ? ". It comes from " : "", source);
        entry->items[k] = path;
    }
    return PIC_OK;
}

pic_status pic_deck_find_data(pic_deck *deck)
{
    const pic_entry *folder = pic_deck_entry(deck, "data.dir");
    if (!folder)
        return PIC_OK;
    PIC_TRY(pic_deck_check_count(deck, folder, 1, 1));
    const char *source =
        pic_deck_has(deck, "data.source") ? pic_deck_text(deck, "data.source") : "";
    for (int i = 0; i < deck->entries.count; i++) {
        pic_entry *entry = deck->entries.at[i];
        if (entry != folder && entry->state == PIC_ENTRY_GIVEN &&
            entry->row->type == PIC_KEY_INPUT_PATH)
            PIC_TRY(find_in(deck, folder->items[0], source, entry));
    }
    pic_deck_drop(deck, "data.");
    return deck->err->status;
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
