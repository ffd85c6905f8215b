#include "particles/cell_work.h"

void pic_report_tallies(const pic_pair_work *work)
{
    uint64_t *tallies = (uint64_t *)work->tallies, *reported = (uint64_t *)work->reported;
    const int64_t words = work->boxes * (int64_t)(sizeof(pic_pair_tally) / sizeof *tallies);
    PIC_KERNEL(&work->ensemble->particles->layout->device, 0, tallies, reported)
    for (int64_t k = 0; k < words; k++) {
        reported[k] = tallies[k];
        tallies[k] = 0;
    }
}
