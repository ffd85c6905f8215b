/* The targets' temporary folder, and the checks that they have in common. */
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "fuzz.h"

static char folder[PATH_MAX];

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void)
{
    if (!folder[0]) {
        char pattern[] = "/tmp/pic_fuzz_XXXXXX";
        REQUIRE(mkdtemp(pattern) && realpath(pattern, folder));
        atexit(remove_folder);
    }
    return folder;
}

const char *write_scratch_file(const char *name, const void *bytes, size_t size)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", scratch_folder(), name);
    remove(path); /* some file systems flush a file that is overwritten, which is slow */
    FILE *file = fopen(path, "wb");
    REQUIRE(file);
    const size_t written = fwrite(bytes, 1, size, file);
    REQUIRE(fclose(file) == 0 && written == size);
    return path;
}

void check_outcome(pic_status status, const pic_error *err)
{
    REQUIRE(status == err->status);
    REQUIRE(status == PIC_OK || status == PIC_ERR_INPUT);
    REQUIRE((status == PIC_OK) == (err->message[0] == '\0'));
    REQUIRE(!strpbrk(err->message, "\r\n"));
}

void check_table(const pic_energy_table *table)
{
    REQUIRE(table->count > 0);
    for (int i = 0; i < table->count; i++) {
        REQUIRE(isfinite(table->energy[i]) && table->energy[i] >= (i ? table->energy[i - 1] : 0));
        REQUIRE(isfinite(table->sigma[i]) && table->sigma[i] >= 0);
    }
}
