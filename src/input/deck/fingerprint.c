/* A hash of what a deck says. */
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "core/hash.h"
#include "input/deck/store.h"

static void mix_file(uint64_t *hash, const char *path)
{
    struct stat status; /* a pipe cannot be read a second time */
    FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    for (int byte; file && (byte = getc_unlocked(file)) != EOF;)
        pic_mix(hash, byte);
    if (file)
        fclose(file);
}

/* Without its blanks, and with the values of the constants in it. */
static void mix_item(const pic_deck *deck, uint64_t *hash, const char *text)
{
    for (pic_token token; (token = pic_next_token(&text)).kind != PIC_TOKEN_END;) {
        const pic_entry *entry = pic_deck_entry(deck, PIC_KEY("const.%s", token.text));
        pic_mix_text(hash, token.text);
        if (entry && entry->constant)
            pic_mix_real(hash, entry->constant->value);
    }
}

bool pic_matches_any(const char *key, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, key, 0) != 0)
        patterns++;
    return *patterns;
}

uint64_t pic_deck_fingerprint(const pic_deck *deck, const char *const *left_out)
{
    uint64_t sum = 0;
    for (int i = 0; i < deck->entries.count; i++) {
        const pic_entry *entry = deck->entries.at[i];
        if (entry->state != PIC_ENTRY_GIVEN || pic_deck_is_constant(entry) ||
            pic_matches_any(entry->key, left_out))
            continue;
        uint64_t hash = PIC_EMPTY_HASH;
        pic_mix_text(&hash, entry->key);
        for (int item = 0; item < entry->item_count; item++) {
            if (entry->row->type == PIC_KEY_INPUT_PATH)
                mix_file(&hash, entry->items[item]);
            else
                mix_item(deck, &hash, entry->items[item]);
        }
        sum += hash;
    }
    return sum;
}

void pic_deck_write_checksums(const pic_deck *deck, FILE *file)
{
    for (int i = 0; i < deck->entries.count; i++) {
        const pic_entry *entry = deck->entries.at[i];
        if (entry->state != PIC_ENTRY_GIVEN || entry->row->type != PIC_KEY_INPUT_PATH)
            continue;
        uint64_t hash = PIC_EMPTY_HASH;
        for (int item = 0; item < entry->item_count; item++)
            mix_file(&hash, entry->items[item]);
        fprintf(file, PIC_FILE_CHECKSUM "%s = %016" PRIx64 "\n", entry->key, hash);
    }
}
