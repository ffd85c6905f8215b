/* Multigrid's loops on a device, as the stages of one launch. */
#include "core/stages.h"
#include "core/team_sums.h"
#include "solvers/multigrid_schedule.h"

#if PIC_OFFLOAD
typedef struct {
    uint32_t sums[PIC_TEAM_SUMS_SIZE(PIC_MG_SUMS)];
    double folded[PIC_FOLD_SIZE];
    uint32_t task;
} team_memory;

PIC_INLINE void plain_stage(pic_stages *stages, const pic_mg_arrays *a, const pic_mg_step *step,
                            const pic_mg_arguments *given)
{
    const int items = step->rows * step->width, threads = omp_get_num_threads();
    const int tasks = pic_tasks_for(stages, items);
    PIC_EACH_TASK(stages, task, tasks)
    for (int k = task * threads + omp_get_thread_num(); k < items; k += tasks * threads) {
        const int row = step->rows > 1 ? k / step->width : 0;
        pic_mg_run(a, step->loop, step, given, row, k - row * step->width, 1, a->dims);
    }
}

/* Leaves this team's tally in `own`. */
PIC_INLINE void stage_with_terms(pic_stages *stages, team_memory *team, const pic_mg_arrays *a,
                                 const pic_mg_step *step, const pic_mg_arguments *given,
                                 pic_mg_tally *own)
{
    const int items = 2 * step->width, threads = omp_get_num_threads();
    const int tasks = pic_tasks_for(stages, items);
    double largest[PIC_MG_SIZES] = {0};
    pic_team_sums_clear(team->sums, PIC_MG_SUMS);
    PIC_EACH_TASK(stages, task, tasks)
    for (int k = task * threads + omp_get_thread_num(); k < items; k += tasks * threads) {
        const int colour = k >= step->width, item = k - colour * step->width;
        double sums[PIC_MG_SUMS] = {0}, sizes[PIC_MG_SIZES] = {0};
#define AS(LOOP) pic_mg_vector_run(a, LOOP, given, colour, item, 1, a->dims, sums, sizes, 1)
        PIC_MG_FOR_VECTOR_LOOP(step->loop, AS);
#undef AS
        pic_team_sums_add(team->sums, sums, 1, PIC_MG_SUMS);
        for (int j = 0; j < PIC_MG_SIZES; j++)
            largest[j] = pic_larger(largest[j], sizes[j]);
    }
    pic_team_sums_store(team->sums, PIC_MG_SUMS, own->sum);
#pragma unroll
    for (int j = 0; j < PIC_MG_SIZES; j++)
        if (j < pic_mg_size_count(step->loop))
            pic_team_fold(team->folded, largest[j], PIC_FOLD_LARGEST, &own->largest[j]);
}

/* The last team to come gives the total to the host, and clears it for the next launch. */
PIC_INLINE void report(pic_stage_counters *counters, team_memory *team, pic_mg_loop loop,
                       pic_mg_tally *tallies, pic_mg_tally *result)
{
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    pic_mg_tally *total = &tallies[PIC_MG_MOST_TEAMS];
    for (int k = thread; k < pic_mg_sum_count(loop); k += threads)
        pic_exact_merge(&total->sum[k], &tallies[omp_get_team_num()].sum[k]);
    if (!pic_is_last_team(counters, &team->task))
        return;
    for (int k = thread; k < pic_mg_sum_count(loop); k += threads) {
        result->sum[k] = total->sum[k];
        total->sum[k] = (pic_exact_sum){0};
    }
    for (int j = 0; j < pic_mg_size_count(loop); j++) {
        double largest = 0;
        for (int k = thread; k < omp_get_num_teams(); k += threads)
            largest = pic_larger(largest, tallies[k].largest[j]);
        pic_team_fold(team->folded, largest, PIC_FOLD_LARGEST, &result->largest[j]);
    }
}

void pic_mg_run_on_device(const pic_mg_schedule *schedule, int first, int end,
                          const pic_mg_arguments *given)
{
    const pic_layout *layout = schedule->system->layouts.inner;
    const pic_mg_arrays *a = schedule->system->on_device;
    const pic_mg_step *steps = schedule->device_steps;
    pic_stage_counters *counters = layout->stage_counters;
    pic_mg_tally *tallies = schedule->team_tallies, *result = schedule->tally;
    double *values = given->values;
    const double scale = given->scale, factor = given->factor, offset = given->offset;
    const double shift = given->shift, trend_shift = given->trend_shift, of_z = given->of_z;
    int64_t items = 0;
    for (int k = first; k < end; k++)
        items = pic_max(items, (int64_t)schedule->steps[k].rows * schedule->steps[k].width);
    const int teams = (int)pic_min(pic_stage_teams(items), PIC_MG_MOST_TEAMS);
    const int team_size = pic_part_threads();
    PIC_TEAMS(&layout->device, teams, team_size, a, steps, counters, tallies, result, values)
    {
        team_memory team;
        PIC_TEAM_LOCAL(team)
        PIC_THREADS(a, steps, counters, tallies, result, values, first, end, scale, factor, offset,
                    shift, trend_shift, of_z)
        {
            const pic_mg_arguments own = {values, scale, factor, offset, shift, trend_shift, of_z};
            const pic_mg_step *last = &steps[end - 1];
            const bool has_terms = pic_mg_has_terms(last->loop);
            pic_stages stages = pic_open_stages(counters, &team.task);
            for (int k = first; k < end - has_terms; k++)
                plain_stage(&stages, a, &steps[k], &own);
            if (has_terms) {
                stage_with_terms(&stages, &team, a, last, &own, &tallies[omp_get_team_num()]);
                report(counters, &team, last->loop, tallies, result);
            } else {
                pic_close_stages(&stages);
            }
        }
    }
}
#endif
