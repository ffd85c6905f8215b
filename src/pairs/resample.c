#include "pairs/pairs.h"

pic_status pic_resample(pic_pair_work *work, int species, const pic_resampling *options,
                        pic_error *err)
{
    (void)work, (void)species, (void)options;
    return pic_fail(err, PIC_ERR_INPUT, "merging is not available");
}
