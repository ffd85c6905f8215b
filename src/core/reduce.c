#include "core/reduce.h"

#include <math.h>

#include "core/team_sums.h"

#if PIC_OFFLOAD
static double largest_by_teams(const pic_device *device, const double *values, int64_t count)
{
    const int parts = pic_part_count(count, PIC_MOST_PARTS);
    double of_part[PIC_MOST_PARTS], *results = of_part;
    PIC_PART_TEAMS_INTO(device, parts, results, parts, values)
    {
        double folded[PIC_FOLD_SIZE];
        PIC_TEAM_LOCAL(folded)
        PIC_THREADS(results, values, count, parts)
        PIC_EACH_PART(part, parts)
        {
            const int64_t step = pic_part_step(parts);
            double largest = 0;
#pragma unroll 4
            for (int64_t i = pic_part_first(part); i < count; i += step)
                largest = pic_larger(largest, values[i]);
            pic_team_fold(folded, largest, PIC_FOLD_LARGEST, &results[part]);
        }
    }
    return pic_fold_values(of_part, parts, 1, PIC_FOLD_LARGEST);
}

static void add_by_teams(const pic_device *device, pic_exact_sum *sum, const double *values,
                         int64_t count, double scale)
{
    const int parts = pic_part_count(count, PIC_MOST_MAPPED_PARTS);
    pic_exact_sum of_part[PIC_MOST_MAPPED_PARTS], *results = of_part;
    PIC_PART_TEAMS_INTO(device, parts, results, parts, values)
    {
        uint32_t sums[PIC_TEAM_SUMS_SIZE(1)];
        PIC_TEAM_LOCAL(sums)
        PIC_THREADS(results, values, count, scale, parts)
        PIC_EACH_PART(part, parts)
        {
            pic_team_sums_clear(sums, 1);
            for (int64_t i = pic_part_first(part); i < count; i += pic_part_step(parts))
                pic_team_sums_add(sums, &values[i], scale, 1);
            pic_team_sums_store(sums, 1, &results[part]);
        }
    }
    pic_add_parts(sum, 1, of_part, parts);
}
#endif

double pic_largest(const pic_device *device, const double *values, int64_t count)
{
#if PIC_OFFLOAD
    if (!device->is_host)
        return largest_by_teams(device, values, count);
#endif
    (void)device;
    double largest = 0;
#pragma omp parallel for schedule(static) if (count > 4096) reduction(max : largest)
    for (int64_t i = 0; i < count; i++)
        largest = pic_larger(largest, values[i]);
    return largest;
}

static void add_values(const pic_device *device, pic_exact_sum *sum, const double *values,
                       int64_t count, double scale)
{
#if PIC_OFFLOAD
    if (!device->is_host) {
        add_by_teams(device, sum, values, count, scale);
        return;
    }
#endif
    (void)device;
    PIC_LANES(count)
    for (int64_t first = 0; first < count; first += PIC_LANE) {
        pic_exact_sum part = {0};
        for (int64_t i = first; i < pic_min(first + PIC_LANE, count); i++)
            pic_exact_add(&part, values[i] * scale);
        pic_exact_merge(sum, &part);
    }
}

double pic_total(const pic_device *device, MPI_Comm comm, const double *values, int64_t count,
                 pic_error *err)
{
    (void)err;
    double largest = pic_largest(device, values, count), total;
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, comm);
    if (!isfinite(largest))
        return NAN;
    const double scale = pic_exact_scale(largest);
    pic_exact_sum sum = {0};
    add_values(device, &sum, values, count, scale);
    pic_exact_totals(comm, &sum, 1, &total);
    return total / scale;
}
