#include "io/files.h"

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

pic_step_files pic_list_step_files(const char *dir, const char *folder, pic_error *err)
{
    struct dirent **entries;
    const int count = scandir(PIC_PATH("%s/%s", dir, folder), &entries, is_step_file, versionsort);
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

bool pic_matches(const char *name, const char *pattern)
{
    return !fnmatch(pattern, name, FNM_EXTMATCH);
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

char *pic_read_text(const char *path, size_t most)
{
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return NULL;
    const size_t size = (size_t)status.st_size < most ? (size_t)status.st_size : most;
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    char *text = malloc(size + 1);
    if (text)
        text[fread(text, 1, size, file)] = '\0';
    fclose(file);
    return text;
}

const char *pic_unused_name(const char *path, const char *ending, char name[PATH_MAX])
{
    snprintf(name, PATH_MAX, "%s.%s", path, ending);
    for (int copy = 2; !lstat(name, &(struct stat){0}); copy++)
        snprintf(name, PATH_MAX, "%s.%s.%d", path, ending, copy);
    return name;
}

void pic_set_aside(const char *path, const char *ending, pic_error *err)
{
    if (rename(path, pic_unused_name(path, ending, (char[PATH_MAX]){0})) && errno != ENOENT)
        pic_fail(err, PIC_ERR_IO, "%s: cannot be renamed: %s", path, strerror(errno));
}

void pic_delete_file(const char *path, pic_error *err)
{
    if (unlink(path) && errno != ENOENT)
        pic_fail(err, PIC_ERR_IO, "%s: cannot be deleted: %s", path, strerror(errno));
}

static void delete_drafts_in(const char *dir, const char *folder)
{
    DIR *entries = opendir(PIC_PATH("%s/%s", dir, folder));
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (entry->d_type != DT_LNK && pic_matches(entry->d_name, PIC_STEP_PATTERN ".tmp"))
            unlink(PIC_PATH("%s/%s/%s", dir, folder, entry->d_name));
    closedir(entries);
}

void pic_delete_drafts(const char *dir)
{
    delete_drafts_in(dir, "checkpoints");
    delete_drafts_in(dir, "fields");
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
