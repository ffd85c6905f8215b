#include "io/retention.h"

#include <stdlib.h>
#include <unistd.h>

#include "io/checkpoint.h"
#include "io/files.h"

pic_retention pic_survey_checkpoints(const char *dir, int64_t keep, pic_error *err)
{
    const pic_step_files files = pic_list_step_files(dir, "checkpoints", err);
    pic_retention retention = {.expiring = pic_alloc(files.count, sizeof *retention.expiring, err),
                               .newest = files.count ? files.steps[files.count - 1] : -1};
    for (int k = 0; keep && retention.expiring && k < files.count; k++) {
        const int64_t own =
            pic_read_provenance(PIC_CHECKPOINT_PATH(dir, files.steps[k]), false).keep;
        if (own > 0)
            retention.expiring[retention.count++] = (pic_expiring_checkpoint){
                files.steps[k], pic_max(own, keep) - (files.count - 1 - k)};
    }
    free(files.steps);
    return retention;
}

pic_status pic_prune_checkpoints(pic_retention *retention, const char *dir, int64_t step,
                                 int64_t keep, pic_error *err)
{
    if (!keep || step == retention->newest)
        return PIC_OK;
    pic_expiring_checkpoint *staying = pic_alloc(retention->count + 1, sizeof *staying, err);
    if (!staying)
        return err->status;
    int64_t count = 0;
    for (int64_t k = 0; k < retention->count; k++) {
        pic_expiring_checkpoint *old = &retention->expiring[k];
        if (--old->newer_needed > 0)
            staying[count++] = *old;
        else
            unlink(PIC_CHECKPOINT_PATH(dir, old->step));
    }
    staying[count++] = (pic_expiring_checkpoint){step, keep};
    free(retention->expiring);
    *retention = (pic_retention){count, staying, step};
    return PIC_OK;
}
