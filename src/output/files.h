/* The output folder: its layout, and what an earlier run left in it. Only rank 0 calls these. */
#pragma once

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#include "core/error.h"
#include "core/text.h"

#define PIC_PATH(...) PIC_TEXT(PATH_MAX, __VA_ARGS__)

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

/** Opens PATH.tmp, so that what is at PATH stays whole until pic_put_in_place. */
FILE *pic_open_draft(const char *path, const char *mode, pic_error *err);

/** Renames PATH.tmp to PATH, or after a failure deletes it. A durable file is on the disk first,
 *  and its new name before this returns. */
pic_status pic_put_in_place(const char *path, bool is_durable, pic_error *err);

/** Closes a draft, which may be NULL, and puts it in place. */
pic_status pic_finish_draft(FILE *file, const char *path, pic_error *err);

/** Flushes a file or a folder to the disk. */
pic_status pic_sync(const char *path, pic_error *err);

/** Renames a file, if it is there, to PATH.ENDING, or to PATH.ENDING.2 and so on if that is taken.
 *  Returns `aside`, the new name. */
const char *pic_set_aside(const char *path, const char *ending, char aside[PATH_MAX],
                          pic_error *err);

/** Deletes the chosen files of a folder, or sets them aside if `keep` gives an ending. */
typedef bool pic_file_choice(const char *file, const void *context);
void pic_clear_chosen(const char *dir, pic_file_choice *chooses, const void *context,
                      const char *keep, pic_error *err);

/** Makes the folder, and takes it until *lock is closed, unless that is open already. Refuses, with
 *  PIC_ERR_INPUT, one that is in use. */
pic_status pic_lock_folder(const char *dir, int *lock, pic_error *err);

/** How a run comes to its folder. */
typedef struct {
    const char *checkpoint; /* the file that it continues from, or NULL */
    bool was_named;         /* the user chose that file */
    bool has_same_deck;     /* as the run that wrote there last */
    bool resets_averages;
    int *lock;
    int64_t step;
    bool may_overwrite;
} pic_arrival;

/** Locks the folder, and clears it of whatever would be mistaken for this run's output. Refuses,
 *  with PIC_ERR_INPUT, one that holds another run's checkpoints. *continues says whether the output
 *  there is this run's own. */
pic_status pic_claim_folder(const char *dir, pic_arrival arrival, bool *continues,
                            pic_warnings *warnings, pic_error *err);
