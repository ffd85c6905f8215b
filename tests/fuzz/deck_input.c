/* From libFuzzer's bytes to a deck, a file for it to include, and overrides. */
#include <ctype.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "fuzz.h"

static int starting_folder = -1;

static void copy_samples(const char *pattern)
{
    static char bytes[1 << 16];
    glob_t found;
    REQUIRE(glob(pattern, 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "rb");
        REQUIRE(file);
        const size_t size = fread(bytes, 1, sizeof bytes, file);
        fclose(file);
        write_scratch_file(strrchr(found.gl_pathv[i], '/') + 1, bytes, size);
    }
    globfree(&found);
}

/* A path starts after a blank, a comma, a quote or an =, so it is relative if every / follows a
 * letter, a digit or a ). With no "..", it then stays in its folder. Formulas keep their a/b. */
static void confine_paths(char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        const unsigned char before = i ? text[i - 1] : ' ';
        if (text[i] == '/' && !isalnum(before) && before != ')')
            text[i] = '*';
        if (text[i] == '.' && before == '.')
            text[i] = '_';
    }
}

/* Writes what comes before the next form feed, and returns the rest. */
static char *write_part(const char *name, char *text, char *end)
{
    char *form_feed = memchr(text, '\f', end - text);
    write_scratch_file(name, text, (form_feed ? form_feed : end) - text);
    return form_feed ? form_feed + 1 : end;
}

deck_input open_deck_input(const uint8_t *data, size_t size)
{
    if (starting_folder < 0) {
        starting_folder = open(".", O_RDONLY | O_DIRECTORY);
        REQUIRE(starting_folder >= 0);
        copy_samples(PIC_SOURCE_DIR "/inputs/*.in");
        copy_samples(PIC_SOURCE_DIR "/regression/decks/*.*");
    }
    deck_input input = {.path = "fuzzed.in", .text = calloc(size + 1, 1)};
    REQUIRE(input.text);
    memcpy(input.text, data, size);
    confine_paths(input.text, size);

    char *end = input.text + size;
    char *rest = write_part("other.in", write_part(input.path, input.text, end), end);
    while (rest && *rest && input.override_count < MOST_OVERRIDES)
        input.overrides[input.override_count++] = strsep(&rest, "\n");
    REQUIRE(chdir(scratch_folder()) == 0); /* where the paths in overrides start */
    return input;
}

void close_deck_input(deck_input *input)
{
    REQUIRE(fchdir(starting_folder) == 0);
    free(input->text);
}
