#include "solvers/multigrid_schedule.h"

#include <stdlib.h>

static void add(pic_mg_schedule *schedule, pic_mg_step step, pic_error *err)
{
    pic_mg_step *steps = pic_grow(schedule->steps, schedule->count, sizeof step, err);
    if (!steps)
        return;
    schedule->steps = steps;
    steps[schedule->count++] = step;
}

static void add_exchange(pic_mg_schedule *schedule, int depth, pic_mg_array which, pic_error *err)
{
    const pic_mg_halo *halo = &schedule->system->levels[depth].halo;
    if (halo->total)
        add(schedule, (pic_mg_step){PIC_MG_PACK, depth, which, 1, halo->total}, err);
    if (halo->total > halo->local) {
        add(schedule, (pic_mg_step){PIC_MG_TRADE, .depth = depth}, err);
        add(schedule, (pic_mg_step){PIC_MG_UNPACK, depth, which, 1, halo->total - halo->local},
            err);
    }
}

/* Red, black and red again, which is symmetric, as conjugate gradients need. It takes a third fewer
 * iterations than red and black alone. */
static void add_smoothing(pic_mg_schedule *schedule, int depth, pic_mg_loop first, pic_error *err)
{
    const pic_mg_level *level = &schedule->system->levels[depth];
    for (int sweep = 0; sweep < 3 && level->smooths; sweep++) {
        add(schedule,
            (pic_mg_step){sweep ? PIC_MG_SWEEP : first, depth, sweep % 2, 1, level->count}, err);
        add_exchange(schedule, depth, PIC_MG_OF_X, err);
    }
}

static pic_mg_step transfer(pic_mg_loop loop, int depth, const pic_mg_box *box, int spacing)
{
    return (pic_mg_step){loop, depth, .rows = spacing * pic_mg_width(box, 1) * pic_mg_width(box, 2),
                         .width = (pic_mg_width(box, 0) + spacing - 1) / spacing};
}

static void add_cycle(pic_mg_schedule *schedule, int depth, pic_error *err)
{
    const pic_mg_system *system = schedule->system;
    const pic_mg_level *level = &system->levels[depth], *coarse = level + 1;
    if (depth == system->arrays.level_count - 1) {
        add(schedule, (pic_mg_step){PIC_MG_BOTTOM, depth, 0, 1, system->arrays.bottom_count}, err);
        add_exchange(schedule, depth, PIC_MG_OF_X, err);
        return;
    }
    add_smoothing(schedule, depth, PIC_MG_FIRST_SWEEP, err);
    if (level->smooths) /* the last sweep leaves the red nodes no residual, except at a seam */
        add(schedule,
            (pic_mg_step){PIC_MG_LEVEL_RESIDUAL, depth, PIC_BLACK, 1 + level->has_seam,
                          level->count},
            err);
    add_exchange(schedule, depth, PIC_MG_OF_RESIDUAL, err);
    if (coarse->is_combined)
        add(schedule, (pic_mg_step){PIC_MG_CLEAR, depth + 1, 0, 1, 2 * coarse->half}, err);
    add(schedule, transfer(PIC_MG_RESTRICT, depth + 1, &coarse->share, 2), err);
    if (coarse->is_combined)
        add(schedule, (pic_mg_step){PIC_MG_COMBINE, .depth = depth + 1}, err);
    add_cycle(schedule, depth + 1, err);
    add(schedule, transfer(PIC_MG_INTERPOLATE, depth, &level->box, level->axis ? 2 : 4), err);
    add_exchange(schedule, depth, PIC_MG_OF_X, err);
    add_smoothing(schedule, depth, PIC_MG_SWEEP, err);
}

static void add_routine(pic_mg_schedule *schedule, pic_mg_loop loop, pic_error *err)
{
    const pic_mg_system *system = schedule->system;
    schedule->first[loop] = schedule->count;
    if (loop == PIC_MG_RESIDUAL) {
        add_exchange(schedule, 0, PIC_MG_OF_SOLUTION, err);
        add_exchange(schedule, 0, PIC_MG_OF_X, err);
    } else if (loop == PIC_MG_OVERLAP) {
        add_cycle(schedule, 0, err);
    } else if (loop == PIC_MG_PRODUCT) { /* on the ghosts too, which saves an exchange */
        add(schedule, (pic_mg_step){PIC_MG_DIRECTION, 0, 0, 1, 2 * system->levels->half}, err);
    }
    add(schedule,
        pic_mg_has_terms(loop) ? (pic_mg_step){loop, 0, 0, 2, system->levels->count}
                               : (pic_mg_step){loop, 0, 0, 1, (int)system->arrays.nodes},
        err);
    schedule->end[loop] = schedule->count;
}

void pic_mg_schedule_create(pic_mg_schedule *schedule, const pic_mg_system *system, pic_error *err)
{
    const pic_device *device = &system->layouts.inner->device;
    *schedule = (pic_mg_schedule){.system = system};
    for (pic_mg_loop loop = 0; loop < PIC_MG_TRADE; loop++)
        if (loop <= PIC_MG_STORE || pic_mg_has_terms(loop))
            add_routine(schedule, loop, err);
    schedule->tally = pic_pinned_alloc(device, 1, sizeof *schedule->tally, err);
    if (device->is_host || err->status)
        return;
    schedule->device_steps =
        pic_device_clone(device, schedule->steps, schedule->count, sizeof *schedule->steps, err);
    schedule->team_tallies =
        pic_device_zeros(device, PIC_MG_MOST_TEAMS + 1, sizeof *schedule->team_tallies, err);
    for (int depth = 0; depth < system->arrays.level_count; depth++)
        if (system->levels[depth].is_combined && !device->mpi_reaches)
            schedule->staging =
                pic_pinned_alloc(device, system->levels[depth].half, 2 * sizeof(float), err);
}

void pic_mg_schedule_destroy(pic_mg_schedule *schedule)
{
    if (!schedule->system)
        return;
    const pic_device *device = &schedule->system->layouts.inner->device;
    free(schedule->steps);
    pic_device_free(device, schedule->device_steps);
    pic_device_free(device, schedule->team_tallies);
    pic_pinned_free(device, schedule->tally);
    pic_pinned_free(device, schedule->staging);
}

/* Each value of a combined level comes from one rank, so adding the ranks' bits is exact. */
static void communicate(const pic_mg_schedule *schedule, const pic_mg_step *step)
{
    const pic_mg_system *system = schedule->system;
    const pic_layout *layout = system->layouts.inner;
    const pic_mg_level *level = &system->levels[step->depth];
    if (step->loop == PIC_MG_TRADE)
        pic_mg_trade(&level->halo, layout->comm, system->arrays.sent, system->arrays.received);
    else
        pic_combine_words(layout, level->b, schedule->staging, level->half, MPI_UINT64_T);
}

pic_mg_result pic_mg_perform(const pic_mg_schedule *schedule, pic_mg_loop loop,
                             pic_mg_arguments given)
{
    const pic_layout *layout = schedule->system->layouts.inner;
    for (int first = schedule->first[loop], end; first < schedule->end[loop]; first = end + 1) {
        for (end = first; end < schedule->end[loop] && schedule->steps[end].loop < PIC_MG_TRADE;)
            end++;
        if (layout->device.is_host)
            pic_mg_run_on_host(schedule, first, end, &given);
#if PIC_OFFLOAD
        else
            pic_mg_run_on_device(schedule, first, end, &given);
#endif
        if (end < schedule->end[loop])
            communicate(schedule, &schedule->steps[end]);
    }
    pic_mg_result result = {0};
    if (!pic_mg_has_terms(loop))
        return result;
    pic_mg_tally tally = *schedule->tally;
    if (pic_mg_sum_count(loop))
        pic_exact_totals(layout->comm, tally.sum, pic_mg_sum_count(loop), result.sum);
    if (pic_mg_size_count(loop))
        MPI_Allreduce(tally.largest, result.largest, pic_mg_size_count(loop), MPI_DOUBLE, MPI_MAX,
                      layout->comm);
    return result;
}
