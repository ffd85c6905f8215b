#include "fields/workload.h"

#include <math.h>
#include <stdlib.h>

enum {
    USUAL_BINS = 1 << 16,
    LEAST_BINS_PER_RANK = 64,
    MOST_BOXES_PER_RANK = 256,
    MOST_EVEN_SHARES = 8, /* of the grid on one rank, however empty it is */
};

/* In pushes: a stored node, and a box's own loops or launches. A particle in a box that is w cells
 * wide costs CROSSING_COST/w more, for crossing its faces: 5 was measured at 0.4 cells a step. */
static const double NODE_COST = 0.2, CROSSING_COST = 2, HOST_BOX_COST = 20, GPU_BOX_COST = 1e4;

/* Moving is worth it for a step that takes this share of the time, or less. */
static const double CLEAR_GAIN = 0.95;

static pic_boxes halved(pic_boxes boxes, int axis, int times)
{
    boxes.pieces[axis] <<= times;
    boxes.count <<= times;
    return boxes;
}

static int width_of(const pic_boxes *boxes, int axis)
{
    return boxes->grid.cells[axis] / boxes->pieces[axis];
}

pic_workload pic_workload_create(const pic_boxes *coarsest, pic_error *err)
{
    pic_boxes bins = *coarsest;
    while (bins.count < pic_max(USUAL_BINS, (int64_t)LEAST_BINS_PER_RANK * bins.ranks)) {
        int widest = 2;
        for (int axis = 1; axis >= 0; axis--)
            if (width_of(&bins, axis) > width_of(&bins, widest))
                widest = axis;
        if (width_of(&bins, widest) < 2)
            break;
        bins = halved(bins, widest, 1);
    }
    return (pic_workload){*coarsest, bins, pic_alloc(bins.count, sizeof(double), err)};
}

/* Unlike MPI_Allreduce, this is sure to round alike for all. */
void pic_workload_total(const pic_workload *workload, MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    MPI_Reduce(rank ? workload->pushes : MPI_IN_PLACE, workload->pushes, workload->bins.count,
               MPI_DOUBLE, MPI_SUM, 0, comm);
    MPI_Bcast(workload->pushes, workload->bins.count, MPI_DOUBLE, 0, comm);
}

static void estimate_costs(const pic_workload *workload, const pic_boxes *boxes, double *cost)
{
    const int *fine = workload->bins.pieces, *coarse = boxes->pieces;
    double nodes = 1, per_push = 1;
    int shift[3];
    for (int axis = 0; axis < 3; axis++) {
        shift[axis] = __builtin_ctz(fine[axis] / coarse[axis]);
        nodes *= axis < boxes->grid.dims ? width_of(boxes, axis) + 3 : 1;
        per_push += coarse[axis] > 1 ? CROSSING_COST / width_of(boxes, axis) : 0;
    }
    for (int box = 0; box < boxes->count; box++)
        cost[box] = NODE_COST * nodes + (PIC_IS_GPU ? GPU_BOX_COST : HOST_BOX_COST);
    const double *pushes = workload->pushes;
    for (int k = 0; k < fine[2]; k++)
        for (int j = 0; j < fine[1]; j++)
            for (int i = 0; i < fine[0]; i++)
                cost[((k >> shift[2]) * coarse[1] + (j >> shift[1])) * coarse[0] +
                     (i >> shift[0])] += per_push * *pushes++;
}

/* The slowest rank's time. The costs are rough, so ranks that would idle weigh heavily. */
static double penalty_of(const pic_partition *partition, const double *cost)
{
    double longest = 0, mean = 0;
    for (int rank = 0; rank < partition->boxes.ranks; rank++) {
        double time = 0;
        for (uint32_t box = partition->first[rank]; box < partition->first[rank + 1]; box++)
            time += cost[box];
        longest = fmax(longest, time);
        mean += time / partition->boxes.ranks;
    }
    return longest * pow(fmax(1, longest / (1.05 * mean)), 2);
}

/* Gives each rank in turn all the boxes that it can do in `limit`. False if some are left. */
static bool fill(const pic_partition *partition, const double *cost, double limit, int64_t most)
{
    int box = 0;
    for (int rank = 0; rank < partition->boxes.ranks; rank++) {
        const int64_t end = pic_min(box + most, partition->boxes.count);
        for (double time = 0; box < end && time + cost[box] <= limit;)
            time += cost[box++];
        partition->first[rank + 1] = box;
    }
    return box == partition->boxes.count;
}

/* Bisects for the least time in which all can finish, with at most `most` boxes each. */
static void cut(const pic_partition *partition, const double *cost, int64_t most)
{
    double enough = 1, too_little = 0;
    for (int box = 0; box < partition->boxes.count; box++)
        enough += 2 * cost[box];
    for (int halving = 0; halving < 32; halving++) {
        const double limit = (too_little + enough) / 2;
        *(fill(partition, cost, limit, most) ? &enough : &too_little) = limit;
    }
    fill(partition, cost, enough, most);
}

pic_partition pic_partition_by_load(const pic_workload *workload, const pic_partition *current,
                                    pic_error *err)
{
    const pic_boxes *coarsest = &workload->coarsest;
    const int64_t ranks = coarsest->ranks,
                  most = pic_max(MOST_BOXES_PER_RANK * ranks, coarsest->count);
    pic_partition best = pic_partition_copy(current, err), trial = pic_partition_copy(current, err);
    double *cost = pic_alloc(workload->bins.count, sizeof *cost, err);
    if (best.first && trial.first && cost) {
        estimate_costs(workload, &current->boxes, cost);
        double to_beat = CLEAR_GAIN * penalty_of(current, cost);
        int choices[3]; /* of how often to halve each axis */
        for (int axis = 0; axis < 3; axis++)
            choices[axis] = 1 + __builtin_ctz(workload->bins.pieces[axis] / coarsest->pieces[axis]);
        for (int choice = 0; choice < choices[0] * choices[1] * choices[2]; choice++) {
            trial.boxes = *coarsest;
            for (int axis = 0, rest = choice; axis < 3; rest /= choices[axis++])
                trial.boxes = halved(trial.boxes, axis, rest % choices[axis]);
            if (trial.boxes.count > most)
                continue;
            estimate_costs(workload, &trial.boxes, cost);
            cut(&trial, cost, MOST_EVEN_SHARES * ((trial.boxes.count - 1) / ranks + 1));
            const double time = penalty_of(&trial, cost);
            if (time < to_beat) {
                const pic_partition beaten = best;
                best = trial;
                trial = beaten;
                to_beat = time;
            }
        }
    }
    free(cost);
    pic_partition_free(&trial);
    return best;
}

pic_partition pic_balance_bins(const pic_workload *workload, pic_error *err)
{
    const pic_partition partition = pic_partition_evenly(&workload->bins, err);
    if (partition.first)
        cut(&partition, workload->pushes, workload->bins.count);
    return partition;
}
