#include "core/reduce.h"

#include <math.h>

#include "core/exact_sum.h"

double pic_largest(const pic_device *device, const double *values, int64_t count)
{
    double largest = 0;
    PIC_REDUCTION(device, count, reduction(max : largest), values)
    for (int64_t i = 0; i < count; i++)
        largest = pic_larger(largest, values[i]);
    return largest;
}

double pic_total(const pic_device *device, MPI_Comm comm, const double *values, int64_t count,
                 pic_error *err)
{
    pic_exact_sum sum = {0}, *shared = pic_device_clone(device, &sum, 1, sizeof sum, err);
    double largest = shared ? pic_largest(device, values, count) : INFINITY, total = NAN;
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, comm);
    if (shared && isfinite(largest)) {
        const double scale = pic_exact_scale(largest);
        const pic_lanes lanes = pic_lanes_for(device, count);
        PIC_KERNEL(device, count, values, shared)
        for (int64_t lane = 0; lane < lanes.count; lane++) {
            pic_exact_sum part = {0};
            for (int64_t i = lane * lanes.apart; i < pic_lane_end(lanes, lane); i += lanes.step)
                pic_exact_add(&part, values[i] * scale);
            pic_exact_merge(shared, &part);
        }
        pic_download(device, &sum, shared, sizeof sum);
        pic_exact_totals(comm, &sum, 1, &total);
        total /= scale;
    }
    pic_device_free(device, shared);
    return total;
}
