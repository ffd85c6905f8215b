/* A deck's store of keys and names, and its memory. */
#include "input/deck/store.h"

#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *key; /* "species" */
    pic_pointers names;
} name_group;

typedef struct {
    const char *key; /* "species.ions" */
    int place;
} group_member;

static void *out_of_memory(pic_deck *deck)
{
    pic_fail(deck->err, PIC_ERR_MEMORY, "out of host memory while reading the deck");
    return NULL;
}

bool pic_deck_append(pic_deck *deck, pic_pointers *list, void *pointer)
{
    void **grown = pic_grow(list->at, list->count, sizeof *grown, deck->err);
    if (!grown)
        return false;
    list->at = grown;
    list->at[list->count++] = pointer;
    return true;
}

void *pic_deck_keep(pic_deck *deck, void *allocation)
{
    if (allocation && pic_deck_append(deck, &deck->memory, allocation))
        return allocation;
    free(allocation);
    return out_of_memory(deck);
}

char *pic_deck_print(pic_deck *deck, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    const int length = vasprintf(&text, format, args);
    va_end(args);
    return pic_deck_keep(deck, length < 0 ? NULL : text);
}

/* Every record in a search tree starts with its key. */
static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void *find_record(void *const *tree, const char *key)
{
    void **node = tfind(&key, tree, compare_keys);
    return node ? *node : NULL;
}

static void *add_record(pic_deck *deck, void **tree, const char *key, size_t size)
{
    const char **record = calloc(1, size);
    if (record && (*record = pic_deck_keep(deck, strdup(key))) &&
        tsearch(record, tree, compare_keys))
        return record;
    free(record);
    return out_of_memory(deck);
}

pic_entry *pic_deck_entry(const pic_deck *deck, const char *key)
{
    pic_entry *entry = find_record(&deck->entry_tree, key);
    return entry && entry->state != PIC_ENTRY_ABSENT ? entry : NULL;
}

bool pic_deck_has(const pic_deck *deck, const char *key)
{
    const pic_entry *entry = pic_deck_entry(deck, key);
    return entry && entry->state == PIC_ENTRY_GIVEN;
}

const char *pic_deck_name(const pic_deck *deck, const char *group, int index)
{
    const name_group *found = find_record(&deck->group_tree, group);
    return found && index >= 0 && index < found->names.count ? found->names.at[index] : NULL;
}

int pic_deck_name_place(const pic_deck *deck, const char *group, const char *name)
{
    const group_member *member = find_record(&deck->member_tree, PIC_KEY("%s.%s", group, name));
    return member ? member->place : -1;
}

static pic_status add_name(pic_deck *deck, const char *group_key, const char *name)
{
    if (pic_deck_name_place(deck, group_key, name) >= 0)
        return PIC_OK;
    name_group *group = find_record(&deck->group_tree, group_key);
    if (!group && !(group = add_record(deck, &deck->group_tree, group_key, sizeof *group)))
        return deck->err->status;
    group_member *member =
        add_record(deck, &deck->member_tree, PIC_KEY("%s.%s", group_key, name), sizeof *member);
    if (member) {
        member->place = group->names.count;
        pic_deck_append(deck, &group->names, strrchr(member->key, '.') + 1);
    }
    return deck->err->status;
}

static pic_status add_names(pic_deck *deck, const pic_entry *entry)
{
    const char *key_dot = strchr(entry->key, '.');
    for (const char *dot = strchr(entry->row->pattern, '.'); dot; dot = strchr(dot + 1, '.')) {
        const char *word = key_dot + 1;
        if (strncmp(dot, ".NAME", strlen(".NAME")) == 0)
            PIC_TRY(add_name(deck, PIC_KEY("%.*s", (int)(key_dot - entry->key), entry->key),
                             PIC_KEY("%.*s", (int)strcspn(word, "."), word)));
        key_dot = strchr(word, '.');
    }
    return PIC_OK;
}

static pic_entry *set_value(pic_deck *deck, pic_place place, const char *typed_key,
                            const char *value, pic_entry_state state)
{
    char key[PIC_KEY_SIZE];
    const pic_key *row = pic_deck_match(deck->keys, typed_key, key);
    if (!row) {
        pic_deck_refuse_key(deck, place.label, typed_key);
        return NULL;
    }
    pic_entry *entry = find_record(&deck->entry_tree, key);
    if (!entry) {
        entry = add_record(deck, &deck->entry_tree, key, sizeof *entry);
        if (!entry || !pic_deck_append(deck, &deck->entries, entry))
            return NULL;
        entry->row = row;
        entry->slot = deck->entries.count - 1;
    }
    entry->state = state;
    entry->label = place.label;
    entry->value = pic_deck_keep(deck, strdup(value));
    return entry->value && pic_deck_split(deck, entry, place.folder) == PIC_OK ? entry : NULL;
}

static void replace(pic_deck *deck, pic_entry *replaced, pic_entry *entry)
{
    replaced->state = PIC_ENTRY_ABSENT;
    /* Taking the earlier slot makes a written deck mention its names in the same order. */
    if (replaced->slot < entry->slot) {
        const int slot = replaced->slot;
        replaced->slot = entry->slot;
        entry->slot = slot;
        deck->entries.at[replaced->slot] = replaced;
        deck->entries.at[entry->slot] = entry;
    }
}

pic_status pic_deck_assign(pic_deck *deck, pic_place place, const char *key, const char *value)
{
    pic_entry *entry = set_value(deck, place, key, value, PIC_ENTRY_GIVEN);
    if (!entry)
        return deck->err->status;
    char alternative[PIC_KEY_SIZE];
    if (pic_deck_alternative(entry->row, entry->key, alternative) &&
        pic_deck_has(deck, alternative))
        replace(deck, pic_deck_entry(deck, alternative), entry);
    return add_names(deck, entry);
}

void pic_deck_default(pic_deck *deck, const char *key, const char *value)
{
    if (deck->err->status == PIC_OK && !pic_deck_has(deck, key))
        set_value(deck, deck->default_place, key, value, PIC_ENTRY_DEFAULT);
}

void pic_deck_drop(pic_deck *deck, const char *prefix)
{
    for (int i = 0; i < deck->entries.count; i++) {
        pic_entry *entry = deck->entries.at[i];
        if (strncmp(entry->key, prefix, strlen(prefix)) == 0)
            entry->state = PIC_ENTRY_ABSENT;
    }
}

/* The key's own entry if it was given, or else the first that differs only in its last word. */
static const pic_entry *entry_to_blame(const pic_deck *deck, const char *key)
{
    if (pic_deck_has(deck, key))
        return pic_deck_entry(deck, key);
    const char *last_dot = strrchr(key, '.');
    for (int i = 0; last_dot && i < deck->entries.count; i++) {
        const pic_entry *entry = deck->entries.at[i];
        if (entry->state == PIC_ENTRY_GIVEN && !strncmp(entry->key, key, last_dot + 1 - key))
            return entry;
    }
    return NULL;
}

pic_status pic_deck_fail(pic_deck *deck, const char *key, const char *format, ...)
{
    const pic_entry *entry = entry_to_blame(deck, key);
    char cause[PIC_MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    return PIC_DECK_FAIL_AT(deck, entry ? entry->label : deck->default_place.label, key, "%s",
                            cause);
}

void pic_deck_forbid(pic_deck *deck, const char *key, const char *reason)
{
    if (pic_deck_has(deck, key))
        pic_deck_fail(deck, key, "does not apply, because %s", reason);
}

void pic_deck_forbid_all(pic_deck *deck, const char *prefix, const char *words, const char *reason)
{
    for (char word[PIC_NAME_SIZE]; pic_next_word(&words, word);)
        pic_deck_forbid(deck, PIC_KEY("%s.%s", prefix, word), reason);
}

int pic_deck_read_name(pic_deck *deck, const char *key, const char *group)
{
    return pic_deck_find_name(deck, key, group, pic_deck_text(deck, key));
}

int pic_deck_find_name(pic_deck *deck, const char *key, const char *group, const char *name)
{
    const int place = pic_deck_name_place(deck, group, name);
    if (place < 0 && deck->err->status == PIC_OK) {
        pic_suggestion suggestion = {.typed = name};
        for (int i = 0; pic_deck_name(deck, group, i); i++)
            pic_suggest(&suggestion, pic_deck_name(deck, group, i));
        pic_deck_fail(deck, key, "the deck has no %s named %s%s", group, name, suggestion.hint);
    }
    return place;
}

pic_status pic_deck_finish(pic_deck *deck, pic_warnings *warnings)
{
    PIC_TRY(deck->err->status);
    for (int i = 0; i < deck->entries.count; i++) {
        const pic_entry *entry = deck->entries.at[i];
        if (entry->state == PIC_ENTRY_GIVEN && !entry->was_read && !pic_deck_is_constant(entry))
            return pic_deck_fail(deck, entry->key, "does not apply to this case");
    }
    pic_deck_warn_of_unused_constants(deck, warnings);
    return PIC_OK;
}

static void free_group(void *group)
{
    free(((name_group *)group)->names.at);
    free(group);
}

void pic_deck_destroy(pic_deck **handle)
{
    if (!handle || !*handle)
        return;
    pic_deck *deck = *handle;
    tdestroy(deck->entry_tree, free);
    tdestroy(deck->group_tree, free_group);
    tdestroy(deck->member_tree, free);
    for (int i = 0; i < deck->memory.count; i++)
        free(deck->memory.at[i]);
    free(deck->evaluated.at);
    free(deck->memory.at);
    free(deck->entries.at);
    free(deck);
    *handle = NULL;
}
