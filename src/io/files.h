/* The output folder: its layout, and safe ways to write there. Only rank 0 calls these. */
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
#define PIC_STEP_PATTERN "step_[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]+([0-9]).h5"
#define PIC_SNAPSHOT_PATH(dir, step) PIC_PATH("%s/fields/" PIC_STEP_FILE, dir, step)
#define PIC_CHECKPOINT_PATH(dir, step) PIC_PATH("%s/checkpoints/" PIC_STEP_FILE, dir, step)

/** The steps that have a file in DIR/FOLDER, oldest first. Free `steps`. */
typedef struct {
    int count;
    int64_t *steps;
} pic_step_files;
pic_step_files pic_list_step_files(const char *dir, const char *folder, pic_error *err);

/** Whether a name fits a shell pattern, which may have extensions such as @(a|b). */
bool pic_matches(const char *name, const char *pattern);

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

/** The first `most` bytes of an ordinary file, for free(); NULL if they cannot be had. */
char *pic_read_text(const char *path, size_t most);

/** PATH.ENDING, or PATH.ENDING.2 and so on if that is taken. Returns `name`. */
const char *pic_unused_name(const char *path, const char *ending, char name[PATH_MAX]);

/** Gives a file, if it is there, such a name. */
void pic_set_aside(const char *path, const char *ending, pic_error *err);

/** A missing file is no failure. */
void pic_delete_file(const char *path, pic_error *err);

/** Deletes the snapshots and checkpoints that a run was writing when it was killed. */
void pic_delete_drafts(const char *dir);

typedef bool pic_file_choice(const char *name, const void *context);

/** Makes the folder, and takes it until *lock is closed, unless that is open already. Refuses, with
 *  PIC_ERR_INPUT, one that is in use. */
pic_status pic_lock_folder(const char *dir, int *lock, pic_error *err);
