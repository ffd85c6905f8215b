#include "collisions/pairing.h"

/* A host's threads take a box in about this many runs of cells, and add up a tally for each. */
enum { HOST_RUNS = 4096 };

pic_status pic_list_pairs(pic_pair_work *work, const pic_pair_process *process, pic_error *err)
{
    uint64_t salt[2];
    for (int k = 0; k < 2; k++) {
        const pic_words words = pic_random(work->ensemble->params.seed, process->number, work->step,
                                           PIC_RANDOM_SHUFFLE, k);
        salt[k] = pic_join(words.v[0], words.v[1]);
    }
    return pic_list_by_cell(&work->list, work->ensemble->particles, process->species,
                            work->first_patch, work->boxes, salt, err);
}

int64_t pic_cells_in_run(const pic_pair_work *work)
{
    return work->ensemble->particles->layout->device.is_host
               ? work->list.host->box_cells / HOST_RUNS + 1
               : 1;
}
