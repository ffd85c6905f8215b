/* The output folder: its layout, and what an earlier run left in it. Only rank 0 calls these. */
#pragma once

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#include "core/error.h"

/** Formats a file's path into a temporary that lives to the end of the enclosing block. */
#define PIC_PATH(...) pic_format_path((char[PATH_MAX]){0}, __VA_ARGS__)
__attribute__((format(printf, 2, 3))) const char *pic_format_path(char *path, const char *format,
                                                                  ...);

/** Snapshots and checkpoints have this name, in their own folders. */
#define PIC_STEP_FILE "step_%010" PRId64 ".h5"

/** The steps that have a file in DIR/FOLDER, oldest first. Free `steps`. */
typedef struct {
    int count;
    int64_t *steps;
} pic_step_files;
pic_step_files pic_list_step_files(const char *dir, const char *folder, pic_error *err);

/** Makes a folder and any missing parents. */
pic_status pic_make_folder(const char *path, pic_error *err);

/** fopen and fclose, with errors that name the file. Closing reports any failed write. */
FILE *pic_open_file(const char *path, const char *mode, pic_error *err);
pic_status pic_close_file(FILE *file, const char *path, pic_error *err);

/** How a run comes to its folder. */
typedef struct {
    const char *checkpoint; /* the file that it continues from, or NULL */
    bool was_named;         /* the user chose that file */
    int64_t step;
    bool may_overwrite;
} pic_arrival;

/** Makes the folder, and clears it of whatever would be mistaken for this run's output. Refuses,
 *  with PIC_ERR_INPUT, one that is in use or holds another run's checkpoints. The run owns it until
 *  *lock is closed. *continues says whether the output there is this run's own. */
pic_status pic_claim_folder(const char *dir, pic_arrival arrival, int *lock, bool *continues,
                            pic_warnings *warnings, pic_error *err);
