/* For tests that write files: a group's setup and teardown, and text that grows. */
#pragma once

#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

static char scratch_folder[] = "/tmp/pic_test_XXXXXX";

static inline int enter_scratch_folder(void **state)
{
    (void)state;
    return !mkdtemp(scratch_folder) || chdir(scratch_folder) != 0;
}

static inline int remove_one(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static inline int leave_scratch_folder(void **state)
{
    (void)state;
    return chdir("/") != 0 || nftw(scratch_folder, remove_one, 8, FTW_DEPTH | FTW_PHYS) != 0;
}

typedef struct {
    size_t length;
    char bytes[1 << 15];
} draft;

__attribute__((format(printf, 2, 3))) static inline void add(draft *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const size_t room = sizeof text->bytes - text->length;
    const int length = vsnprintf(text->bytes + text->length, room, format, args);
    va_end(args);
    if (length < 0 || (size_t)length >= room)
        abort();
    text->length += length;
}

static inline void save(const char *path, const draft *text)
{
    remove(path); /* some file systems flush a file that is overwritten, which is slow */
    FILE *file = fopen(path, "wb");
    if (!file)
        abort(); /* no test can go on without its folder */
    fputs(text->bytes, file);
    assert_int_equal(fclose(file), 0);
}

static inline bool one_in(uint64_t *seed, int count)
{
    return draw_below(seed, count) == 0;
}

/** One of the strings that follow. */
#define PICK(seed, ...)                                                                            \
    ((const char *[]){__VA_ARGS__})[draw_below(seed, COUNT(((const char *[]){__VA_ARGS__})))]
