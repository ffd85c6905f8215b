/* The order of multigrid's loops, and how a host or a device runs them. A device runs all loops up
 * to the next sum or message in one launch, and returns the sums through pinned memory. */
#pragma once

#include "core/exact_sum.h"
#include "solvers/multigrid_vectors.h"

/** Over all ranks. A size is infinite if a term is not finite. */
typedef struct {
    double sum[PIC_MG_SUMS], largest[PIC_MG_SIZES];
} pic_mg_result;

/** The same over some items. */
typedef struct {
    pic_exact_sum sum[PIC_MG_SUMS];
    double largest[PIC_MG_SIZES];
} pic_mg_tally;

typedef struct {
    const pic_mg_system *system;
    int count;
    pic_mg_step *steps;
    int first[PIC_MG_TRADE], end[PIC_MG_TRADE]; /* of the steps that lead up to each loop */
    const pic_mg_step *device_steps;
    pic_mg_tally *team_tallies; /* device; one for each team, and then their total */
    pic_mg_tally *tally;        /* pinned */
    void *staging;              /* pinned, for a level that is combined through the host */
} pic_mg_schedule;

/** Keeps `system`. Not collective. Destroy it even after a failure. */
void pic_mg_schedule_create(pic_mg_schedule *schedule, const pic_mg_system *system, pic_error *err);
void pic_mg_schedule_destroy(pic_mg_schedule *schedule);

/** Runs a loop that loads, stores or has terms. Before RESIDUAL it fills the ghosts of x and z,
 *  before OVERLAP it sets z by a V-cycle from the last residual, and before PRODUCT it runs
 *  DIRECTION. Collective. */
pic_mg_result pic_mg_perform(const pic_mg_schedule *schedule, pic_mg_loop loop,
                             pic_mg_arguments given);

/* The two back ends. Both run the steps from `first` to just before `end`, of which only the last
 * may have terms, and leave its tally in the schedule's. */
void pic_mg_run_on_host(const pic_mg_schedule *schedule, int first, int end,
                        const pic_mg_arguments *given);
void pic_mg_run_on_device(const pic_mg_schedule *schedule, int first, int end,
                          const pic_mg_arguments *given);

PIC_INLINE bool pic_mg_has_terms(pic_mg_loop loop)
{
    return loop >= PIC_MG_WEIGH && loop < PIC_MG_TRADE;
}

enum { PIC_MG_MOST_TEAMS = 512 };
