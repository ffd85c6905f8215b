/* Where the particles are, and the partition that shares them out best. No result depends on it. */
#pragma once

#include "fields/partition.h"

/** The work in each of many small bins, which are the deck's boxes halved again and again. */
typedef struct {
    pic_boxes coarsest, bins;
    double *pushes; /* in a step, for each bin */
} pic_workload;

/** With no work yet. Free `pushes`, which is NULL after a failure. */
pic_workload pic_workload_create(const pic_boxes *coarsest, pic_error *err);

/** What a particle counts for, in pushes per step. One that seldom moves still takes memory. */
static inline double pic_work_of_particle(int push_every)
{
    return push_every > 0 && push_every < 32 ? 1.0 / push_every : 1.0 / 32;
}

/** Gives every rank the sum of what all have entered. Collective. */
void pic_workload_total(const pic_workload *workload, MPI_Comm comm);

/** Chooses how finely to cut the boxes, and who owns them, for the quickest step. Gives a copy of
 *  `current`, whose boxes are unions of bins, unless another is clearly quicker. */
pic_partition pic_partition_by_load(const pic_workload *workload, const pic_partition *current,
                                    pic_error *err);

/** Shares out the bins themselves, for ranks that each hold the whole grid. */
pic_partition pic_balance_bins(const pic_workload *workload, pic_error *err);
