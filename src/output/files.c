#include "output/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static int64_t step_of(const char *name)
{
    const int64_t step = strtoll(name + strcspn(name, "0123456789"), NULL, 10);
    return strcmp(name, PIC_PATH(PIC_STEP_FILE, step)) == 0 ? step : -1;
}

static int is_step_file(const struct dirent *entry)
{
    return step_of(entry->d_name) >= 0;
}

static int by_step(const struct dirent **a, const struct dirent **b)
{
    return (step_of((*a)->d_name) > step_of((*b)->d_name)) -
           (step_of((*a)->d_name) < step_of((*b)->d_name));
}

pic_step_files pic_list_step_files(const char *dir, const char *folder, pic_error *err)
{
    struct dirent **entries;
    const int count = scandir(PIC_PATH("%s/%s", dir, folder), &entries, is_step_file, by_step);
    if (count < 0) {
        if (errno != ENOENT && errno != ENOTDIR)
            pic_fail(err, PIC_ERR_IO, "%s/%s: cannot be listed: %s", dir, folder, strerror(errno));
        return (pic_step_files){0};
    }
    pic_step_files files = {.steps = pic_alloc(count, sizeof *files.steps, err)};
    for (int k = 0; k < count; k++) {
        if (files.steps)
            files.steps[files.count++] = step_of(entries[k]->d_name);
        free(entries[k]);
    }
    free((void *)entries);
    return files;
}

pic_status pic_make_folder(const char *path, pic_error *err)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        if (mkdir(PIC_PATH("%.*s", (int)(end - path), path), 0777) && errno != EEXIST)
            return pic_fail(err, PIC_ERR_IO, "%s: cannot make this folder: %s", path,
                            strerror(errno));
    }
    return PIC_OK;
}

FILE *pic_open_file(const char *path, const char *mode, pic_error *err)
{
    FILE *file = fopen(path, mode);
    if (!file)
        pic_fail(err, PIC_ERR_IO, "%s: cannot open: %s", path, strerror(errno));
    return file;
}

pic_status pic_close_file(FILE *file, const char *path, pic_error *err)
{
    const bool failed = ferror(file);
    if (fclose(file) || failed)
        pic_fail(err, PIC_ERR_IO, "%s: cannot write: %s", path, strerror(errno));
    return err->status;
}

FILE *pic_open_draft(const char *path, const char *mode, pic_error *err)
{
    return pic_open_file(PIC_PATH("%s.tmp", path), mode, err);
}

pic_status pic_sync(const char *path, pic_error *err)
{
    const int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        return err->status;                   /* the user has moved it */
    if (fsync(descriptor) && errno != EINVAL) /* some file systems cannot sync a folder */
        pic_fail(err, PIC_ERR_IO, "%s: cannot write: %s", path, strerror(errno));
    close(descriptor);
    return err->status;
}

pic_status pic_put_in_place(const char *path, bool is_durable, pic_error *err)
{
    const char *draft = PIC_PATH("%s.tmp", path);
    if (is_durable)
        pic_sync(draft, err);
    if (!err->status && rename(draft, path))
        pic_fail(err, PIC_ERR_IO, "%s: cannot write: %s", path, strerror(errno));
    if (err->status)
        unlink(draft);
    else if (is_durable)
        pic_sync(dirname((char *)PIC_PATH("%s", path)), err);
    return err->status;
}

pic_status pic_finish_draft(FILE *file, const char *path, pic_error *err)
{
    if (!file)
        return err->status;
    pic_close_file(file, path, err);
    return pic_put_in_place(path, false, err);
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

const char *pic_set_aside(const char *path, const char *ending, char aside[PATH_MAX],
                          pic_error *err)
{
    snprintf(aside, PATH_MAX, "%s.%s", path, ending);
    for (int copy = 2; !access(aside, F_OK); copy++)
        snprintf(aside, PATH_MAX, "%s.%s.%d", path, ending, copy);
    if (rename(path, aside) && errno != ENOENT)
        pic_fail(err, PIC_ERR_IO, "%s: cannot be renamed: %s", path, strerror(errno));
    return aside;
}

/* Deletes a file if it is there, or gives it an ending if it is to be kept. */
static void clear(const char *path, const char *keep, pic_error *err)
{
    if (keep)
        pic_set_aside(path, keep, (char[PATH_MAX]){0}, err);
    else if (unlink(path) && errno != ENOENT)
        pic_fail(err, PIC_ERR_IO, "%s: cannot be deleted: %s", path, strerror(errno));
}

void pic_clear_chosen(const char *dir, pic_file_choice *chooses, const void *context,
                      const char *keep, pic_error *err)
{
    struct dirent **entries = NULL;
    const int count = scandir(dir, &entries, NULL, NULL);
    for (int k = 0; k < count; k++) {
        if (chooses(entries[k]->d_name, context))
            clear(PIC_PATH("%s/%s", dir, entries[k]->d_name), keep, err);
        free(entries[k]);
    }
    free((void *)entries);
}

static bool matches(const char *file, const void *pattern)
{
    return !fnmatch(pattern, file, FNM_EXTMATCH);
}

static void clear_averages(const char *dir, const char *keep, pic_error *err)
{
    pic_clear_chosen(dir, matches,
                     "@(average.h5|average.csv|phases.h5|waveforms.csv|balance.json|"
                     "distribution.*.csv|column.*.csv)",
                     keep, err);
}

/* What a run was writing when it was killed. */
static void clear_drafts(const char *dir, const char *folder)
{
    DIR *entries = opendir(PIC_PATH("%s/%s", dir, folder));
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (entry->d_type != DT_LNK && !fnmatch("step_*.h5.tmp", entry->d_name, 0))
            unlink(PIC_PATH("%s/%s/%s", dir, folder, entry->d_name));
    closedir(entries);
}

/* Returns how many files were of steps after `step`. */
static int clear_after(const char *dir, const char *folder, int64_t step, const char *keep,
                       pic_error *err)
{
    const pic_step_files files = pic_list_step_files(dir, folder, err);
    int cleared = 0;
    for (int k = 0; k < files.count; k++) {
        const char *path = PIC_PATH("%s/%s/" PIC_STEP_FILE, dir, folder, files.steps[k]);
        if (files.steps[k] <= step)
            continue;
        clear(path, keep, err);
        cleared++;
    }
    free(files.steps);
    return cleared;
}

pic_status pic_lock_folder(const char *dir, int *lock, pic_error *err)
{
    pic_error made = {0};
    if (*lock >= 0)
        return PIC_OK;
    if (pic_make_folder(dir, &made) != PIC_OK)
        return pic_fail(err, PIC_ERR_INPUT, "output.dir: %s", made.message);
    *lock = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*lock < 0 || access(dir, W_OK))
        return pic_fail(err, PIC_ERR_INPUT, "output.dir: %s: %s", dir, strerror(errno));
    /* Some cluster file systems have no locks; only a lock that is taken stops the run. */
    if (flock(*lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        return pic_fail(err, PIC_ERR_INPUT,
                        "output.dir: another run is writing to %s; give this one its own folder",
                        dir);
    return PIC_OK;
}

/* Checkpoints that a run passed over are damaged, and must not count among those that are kept.
 * The same deck writes the same snapshots again, so only another's are set aside. */
static void set_later_output_aside(const char *dir, pic_arrival arrival, pic_warnings *warnings,
                                   pic_error *err)
{
    const int checkpoints = clear_after(dir, "checkpoints", arrival.step,
                                        arrival.was_named ? "superseded" : "damaged", err);
    if (!arrival.was_named && arrival.has_same_deck)
        return;
    const int moved = clear_after(dir, "fields", arrival.step, "superseded", err) +
                      (arrival.was_named ? checkpoints : 0);
    if (moved)
        pic_warn(warnings,
                 "%d files in %s are from after step %" PRId64 ", and now end in .superseded",
                 moved, dir, arrival.step);
    if (moved || checkpoints || arrival.resets_averages)
        clear_averages(dir, "superseded", err);
}

pic_status pic_claim_folder(const char *dir, pic_arrival arrival, bool *continues,
                            pic_warnings *warnings, pic_error *err)
{
    PIC_TRY(pic_lock_folder(dir, arrival.lock, err));
    if (!access(PIC_PATH("%s/members", dir), F_OK) && !access(PIC_PATH("%s/deck.in", dir), F_OK) &&
        access(PIC_PATH("%s/history.csv", dir), F_OK))
        return pic_fail(err, PIC_ERR_INPUT, "output.dir: %s holds a scan; choose another", dir);
    *continues = arrival.checkpoint &&
                 (!arrival.was_named ||
                  is_same_file(arrival.checkpoint,
                               PIC_PATH("%s/checkpoints/" PIC_STEP_FILE, dir, arrival.step)));
    if (*continues) {
        set_later_output_aside(dir, arrival, warnings, err);
    } else {
        const pic_step_files others = pic_list_step_files(dir, "checkpoints", err);
        free(others.steps);
        if (others.count && !arrival.may_overwrite)
            pic_fail(
                err, PIC_ERR_INPUT,
                "output.dir: %s holds the checkpoints of another run. Continue that run with "
                "--restart, choose another output.dir, or delete them with output.overwrite=true",
                dir);
        PIC_TRY(err->status);
        if (clear_after(dir, "checkpoints", -1, NULL, err))
            pic_warn(warnings, "deleted the checkpoints of an earlier run in %s", dir);
        clear_after(dir, "fields", -1, NULL, err);
        clear_averages(dir, NULL, err);
    }
    clear_drafts(dir, "checkpoints");
    clear_drafts(dir, "fields");
    unlink(PIC_PATH("%s/summary.json", dir));
    unlink(PIC_PATH("%s/warnings.txt", dir));
    return err->status;
}
