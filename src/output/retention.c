#include "output/retention.h"

#include <stdlib.h>
#include <unistd.h>

#include "output/files.h"
#include "output/h5.h"

pic_status pic_sync_earlier_output(const char *dir, int64_t since, pic_error *err)
{
    const pic_step_files snapshots = pic_list_step_files(dir, "fields", err);
    for (int k = 0; k < snapshots.count; k++)
        if (snapshots.steps[k] >= since)
            pic_sync(PIC_PATH("%s/fields/" PIC_STEP_FILE, dir, snapshots.steps[k]), err);
    if (snapshots.count)
        pic_sync(PIC_PATH("%s/fields", dir), err);
    free(snapshots.steps);
    pic_sync(PIC_PATH("%s/history.csv", dir), err);
    return pic_sync(dir, err);
}

/* Format 1 was written on the understanding that every checkpoint stays. */
static bool is_disposable(const char *path)
{
    pic_h5 h5;
    pic_error unreadable = {0};
    if (pic_h5_open(&h5, MPI_COMM_SELF, path, &unreadable) != PIC_OK)
        return false;
    const int64_t format = pic_h5_get_integer(&h5, "/", "format_version");
    return pic_h5_close(&h5, &unreadable) == PIC_OK && format > 1;
}

pic_status pic_prune_checkpoints(const char *dir, int64_t keep, pic_error *err)
{
    const pic_step_files files = pic_list_step_files(dir, "checkpoints", err);
    for (int k = 0; keep && k < files.count - keep; k++) {
        const char *path = PIC_PATH("%s/checkpoints/" PIC_STEP_FILE, dir, files.steps[k]);
        if (is_disposable(path))
            unlink(path);
    }
    free(files.steps);
    return err->status;
}
