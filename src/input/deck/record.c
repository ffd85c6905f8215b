#include "input/deck/record.h"

#include <stdlib.h>
#include <string.h>

#include "core/hash.h"
#include "io/files.h"

#define TITLE "# Every key as resolved by pic version "
#define CHECKSUM "# Checksum of the lines below: "

enum { LONGEST_RECORD = 32 << 20 }; /* bytes; twice a deck's limit */

static uint64_t checksum_of(const char *text)
{
    uint64_t hash = PIC_EMPTY_HASH;
    pic_mix_text(&hash, text);
    return hash;
}

char *pic_record_of(const pic_deck *deck, pic_error *err)
{
    char *keys = NULL, *record = NULL;
    size_t size;
    FILE *text = open_memstream(&keys, &size);
    if (text) {
        pic_deck_write(deck, text);
        pic_deck_write_checksums(deck, text);
    }
    if (!text || fclose(text) ||
        asprintf(&record, TITLE "%s. This deck reruns the case.\n" CHECKSUM "%016" PRIx64 "\n%s",
                 PIC_VERSION, checksum_of(keys), keys) < 0) {
        record = NULL;
        pic_fail(err, PIC_ERR_MEMORY, "out of host memory");
    }
    free(keys);
    return record;
}

static pic_record_state state_of(const char *text)
{
    if (!text || strncmp(text, TITLE, strlen(TITLE)) != 0)
        return PIC_NO_RECORD;
    const char *checksum = strstr(text, "\n" CHECKSUM);
    if (!checksum)
        return PIC_UNCHECKED_RECORD;
    char *end;
    const uint64_t stored = strtoull(checksum + strlen("\n" CHECKSUM), &end, 16);
    return checksum == strchr(text, '\n') && *end == '\n' && stored == checksum_of(end + 1)
               ? PIC_INTACT_RECORD
               : PIC_EDITED_RECORD;
}

pic_record_state pic_state_of_record(const char *path)
{
    char *text = pic_read_text(path, LONGEST_RECORD);
    const pic_record_state state = state_of(text);
    free(text);
    return state;
}

char *pic_read_record(const char *dir)
{
    const char *beside = PIC_PATH("%s/" PIC_RECORD_BESIDE_DECK, dir);
    char *text = pic_read_text(
        pic_state_of_record(beside) ? beside : PIC_PATH("%s/" PIC_RECORD, dir), LONGEST_RECORD);
    if (state_of(text) >= PIC_UNCHECKED_RECORD)
        return text;
    free(text);
    return NULL;
}
