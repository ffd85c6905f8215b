#include "pairs/pairs.h"

pic_status pic_coulomb(pic_pair_work *work, const pic_process *process, pic_error *err)
{
    (void)work;
    return pic_fail(err, PIC_ERR_INPUT, "process %s: this type is not available", process->name);
}

pic_status pic_recombine(pic_pair_work *work, const pic_process *process,
                         const pic_cross_section *table, pic_error *err)
{
    (void)table;
    return pic_coulomb(work, process, err);
}
