/* Preloaded by test_file_systems.py, to act as a cluster's file system. The environment sets it:
 *
 *   MOCK_FLOCK, MOCK_FALLOCATE   the errno with which every such call fails
 *   MOCK_READ                    the same for reading MOCK_FILE, from the byte MOCK_OFFSET on
 *   MOCK_LOG                     a file that gets a line for each write, listing and sync */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static int fail_with(const char *name)
{
    errno = (int)setting(name);
    return -1;
}

static const char *path_of(int descriptor, char path[PATH_MAX])
{
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    const ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return path;
}

static ssize_t logged(const char *call, const char *path, ssize_t result)
{
    const int kept = errno;
    const char *name = getenv("MOCK_LOG");
    FILE *log = name ? fopen(name, "a") : NULL;
    if (log) {
        fprintf(log, "%s %zd %s\n", call, result, path);
        fclose(log);
    }
    errno = kept;
    return result;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int flock(int descriptor, int operation)
{
    return setting("MOCK_FLOCK") ? fail_with("MOCK_FLOCK") : REAL(flock)(descriptor, operation);
}

int fallocate(int descriptor, int mode, off_t offset, off_t length)
{
    return setting("MOCK_FALLOCATE") ? fail_with("MOCK_FALLOCATE")
                                     : REAL(fallocate)(descriptor, mode, offset, length);
}

static int is_unreadable(int descriptor)
{
    const char *file = getenv("MOCK_FILE");
    return file && strstr(path_of(descriptor, (char[PATH_MAX]){0}), file);
}

ssize_t pread(int descriptor, void *bytes, size_t count, off_t offset)
{
    return is_unreadable(descriptor) && offset >= setting("MOCK_OFFSET")
               ? fail_with("MOCK_READ")
               : REAL(pread)(descriptor, bytes, count, offset);
}

ssize_t pread64(int descriptor, void *bytes, size_t count, off_t offset)
{
    return pread(descriptor, bytes, count, offset);
}

/* HDF5 2 looks for plugins after it fails to open a file, which overwrites errno like this. */
int close(int descriptor)
{
    const int overwrites = is_unreadable(descriptor), result = REAL(close)(descriptor);
    if (overwrites)
        errno = ENOENT;
    return result;
}

ssize_t pwrite(int descriptor, const void *bytes, size_t count, off_t offset)
{
    return logged("write", path_of(descriptor, (char[PATH_MAX]){0}),
                  REAL(pwrite)(descriptor, bytes, count, offset));
}

ssize_t pwritev(int descriptor, const struct iovec *pieces, int count, off_t offset)
{
    return logged("write", path_of(descriptor, (char[PATH_MAX]){0}),
                  REAL(pwritev)(descriptor, pieces, count, offset));
}

int fsync(int descriptor)
{
    return (int)logged("sync", path_of(descriptor, (char[PATH_MAX]){0}), REAL(fsync)(descriptor));
}

int scandir(const char *path, struct dirent ***entries, int (*chooses)(const struct dirent *),
            int (*compares)(const struct dirent **, const struct dirent **))
{
    return (int)logged("list", path, REAL(scandir)(path, entries, chooses, compares));
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
