/* On a device, each team takes one part of the values. A first launch totals the parts, and a
 * second sums within each, from the total of those before it. Few values make one part, and need
 * only the second. */
#include "core/prefix_sum.h"

#include "core/team_parts.h"

/* The two arrays may be the same. Returns the total. */
PIC_INLINE uint32_t sum_serially(uint32_t *sums, const uint32_t *values, int count)
{
    uint32_t sum = 0;
    for (int k = 0; k < count; k++) {
        const uint32_t value = values[k];
        sums[k] = sum;
        sum += value;
    }
    return sum;
}

#if PIC_OFFLOAD
enum {
    RUN = 9,  /* values for one thread; odd, so that threads use different banks */
    FAN = 16, /* runs in a set, and sets in a batch */
    RUNS = FAN * FAN,
    BATCH = RUN * RUNS,
    MOST_IN_ONE_LAUNCH = 4 * BATCH, /* beyond this, a second launch takes less time */
};

typedef struct {
    uint32_t values[BATCH], of_run[RUNS], of_set[FAN];
} sum_memory;

/* The sum of all threads' values, by way of a team-local word. */
PIC_INLINE uint32_t team_total(uint32_t *total, uint32_t value)
{
    if (omp_get_thread_num() == 0)
        *total = 0;
#pragma omp barrier
    if (value)
        pic_atomic_fetch_add32(total, value);
#pragma omp barrier
    value = *total;
#pragma omp barrier
    return value;
}

PIC_INLINE uint32_t thread_total(const uint32_t *values, int count)
{
    const int threads = omp_get_num_threads();
    uint32_t sum = 0;
#pragma unroll 4
    for (int k = omp_get_thread_num(); k < count; k += threads)
        sum += values[k];
    return sum;
}

/* The prefix sums of up to BATCH values, starting at `before`. Returns the sum after them. */
PIC_INLINE uint32_t sum_batch(sum_memory *team, uint32_t *sums, const uint32_t *values, int count,
                              uint32_t before)
{
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    for (int run = thread; run < RUNS; run += threads) {
        uint32_t loaded[RUN];
        for (int k = 0; k < RUN; k++)
            loaded[k] = run + k * RUNS < count ? values[run + k * RUNS] : 0;
        for (int k = 0; k < RUN; k++)
            team->values[run + k * RUNS] = loaded[k];
    }
#pragma omp barrier
    for (int run = thread; run < RUNS; run += threads)
        team->of_run[run] = sum_serially(&team->values[run * RUN], &team->values[run * RUN], RUN);
#pragma omp barrier
    for (int set = thread; set < FAN; set += threads)
        team->of_set[set] = sum_serially(&team->of_run[set * FAN], &team->of_run[set * FAN], FAN);
#pragma omp barrier
    uint32_t after = before;
    for (int set = 0; set < FAN; set++)
        after += team->of_set[set];
    for (int run = thread; run < RUNS; run += threads) {
        uint32_t offset = before;
        for (int set = 0; set < FAN; set++)
            offset += set < run / FAN ? team->of_set[set] : 0;
        team->of_run[run] += offset;
    }
#pragma omp barrier
    for (int k = thread; k < count; k += threads)
        sums[k] = team->of_run[k / RUN] + team->values[k];
#pragma omp barrier
    return after;
}

static void total_parts(const pic_device *device, uint32_t *totals, const uint32_t *values,
                        int parts, int length)
{
    PIC_PART_TEAMS(device, parts, totals, values)
    {
        uint32_t total;
        PIC_TEAM_LOCAL(total)
        PIC_THREADS(totals, values, parts, length)
        PIC_EACH_PART(part, parts)
        {
            const uint32_t sum =
                team_total(&total, thread_total(&values[(int64_t)part * length], length));
            if (omp_get_thread_num() == 0)
                totals[part] = sum;
        }
    }
}

static void sum_by_teams(const pic_device *device, uint32_t *sums, const uint32_t *values,
                         int count, uint32_t *totals)
{
    const int length = count <= MOST_IN_ONE_LAUNCH
                           ? count
                           : (count / (BATCH * PIC_PREFIX_SUM_SCRATCH) + 1) * BATCH;
    const int parts = (count - 1) / length + 1;
    if (parts > 1) /* no part needs the last one's total */
        total_parts(device, totals, values, parts - 1, length);
    PIC_PART_TEAMS(device, parts, sums, values, totals)
    {
        sum_memory team;
        PIC_TEAM_LOCAL(team)
        PIC_THREADS(sums, values, totals, count, parts, length)
        PIC_EACH_PART(part, parts)
        {
            const int64_t begin = (int64_t)part * length, end = pic_min(begin + length, count);
            uint32_t sum = part ? team_total(team.of_set, thread_total(totals, part)) : 0;
            for (int64_t k = begin; k < end; k += BATCH)
                sum = sum_batch(&team, &sums[k], &values[k], (int)pic_min(end - k, BATCH), sum);
        }
    }
}
#endif

void pic_prefix_sum_into(const pic_device *device, uint32_t *sums, const uint32_t *values,
                         int count, uint32_t *scratch)
{
#if PIC_OFFLOAD
    if (!device->is_host && count > 0) {
        sum_by_teams(device, sums, values, count, scratch);
        return;
    }
#endif
    (void)device, (void)scratch;
    sum_serially(sums, values, count);
}

void pic_prefix_sum(const pic_device *device, uint32_t *values, int count, uint32_t *scratch)
{
    pic_prefix_sum_into(device, values, values, count, scratch);
}
