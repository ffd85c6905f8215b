#include "core/scan.h"

/* In two levels: each thread of one team takes a run of the values. */
void pic_scan(const pic_device *device, uint32_t *values, int count, uint32_t *scratch)
{
    const int run = count / PIC_SCAN_SCRATCH + 1, runs = (count + run - 1) / run;
    uint32_t *run_total = scratch;
    (void)device;
#if PIC_OFFLOAD
#pragma omp target parallel device(device->id) is_device_ptr(values, run_total)
#endif
    {
#pragma omp for
        for (int r = 0; r < runs; r++) {
            run_total[r] = 0;
            for (int k = r * run; k < pic_min((int64_t)(r + 1) * run, count); k++)
                run_total[r] += values[k];
        }
#pragma omp for
        for (int r = 0; r < runs; r++) {
            uint32_t sum = 0;
            for (int before = 0; before < r; before++)
                sum += run_total[before];
            for (int k = r * run; k < pic_min((int64_t)(r + 1) * run, count); k++) {
                sum += values[k];
                values[k] = sum - values[k];
            }
        }
    }
}
