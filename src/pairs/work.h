/* What the operations on the particles of a cell share. Each takes one box, gives each of its cells
 * to one thread, and orders the cell by what its particles are, never by where they are stored. */
#pragma once

#include "advance/advance.h"
#include "pairs/cells.h"

/** Of one operation on one box. All of it is 64-bit words, which threads change atomically. */
typedef struct {
    uint64_t buried[2];      /* of the species, and of its partner */
    uint64_t heaviest;       /* the bits of the largest weight, after merging */
    uint64_t twins;          /* that splitting will add */
    uint64_t saturated;      /* pairs for which the step was too long */
    uint64_t pairs;          /* all that were tried, where any can be saturated */
    pic_weight_tally events; /* in the species' counts */
    pic_exact_sum loss;      /* for the watch, as in pic_surface_tally */
} pic_pair_tally;

typedef struct {
    pic_advance *advance;
    int64_t step; /* that has just been pushed */
    int patch;
    pic_cell_list lists[2];
    pic_pair_tally *tally; /* device; zero at the start of each operation */
} pic_pair_work;

/** The group of a species in the current box. */
static inline int pic_group_of(const pic_pair_work *work, int species)
{
    return species * work->advance->pass.shape.patches + work->patch;
}

/** Gives a live particle another weight, and keeps its deposit in step. A weight of 0 buries it;
 *  count that in the tally. */
PIC_INLINE void pic_reweigh(const pic_pass *pass, int species, const pic_group *group, int64_t i,
                            double weight)
{
    pic_change_deposit(pass, species, group, i, false);
    group->weight[i] = weight;
    if (weight > 0)
        pic_change_deposit(pass, species, group, i, true);
    else
        pic_put_tombstone(group, i, pass->shape.boxes.grid.dims);
}
