/* Operations along the columns of a multifab: the lines of nodes parallel to one axis.
 *
 * One thread takes a column through a box, and hands its running value to the next box. So each
 * column is taken in one order, and the result has the same bits for any boxes and ranks. */
#pragma once

#include "fields/multifab.h"

typedef struct {
    int axis;
    pic_column_operation operation;
    bool is_reversed; /* from the high end */
    bool is_centred;  /* the values are those of cells, each stored with its lowest corner */
    bool has_initial; /* not for a mean */
    double initial;
    double scale; /* each result is transform(scale * value) */
    pic_column_transform transform;
    const uint8_t *mask; /* device, as a plane: 0 skips a column. NULL takes them all. */
} pic_column_options;

/** A plane has a value for each column of the whole grid, the last nodes of periodic axes included.
 *  It runs over the other two axes, the lower one fastest. */
static inline int64_t pic_column_count(const pic_grid *grid, int axis, bool is_centred)
{
    int64_t size = 1;
    for (int other = 0; other < grid->dims; other++)
        size *= other == axis ? 1 : grid->cells[other] + !is_centred;
    return size;
}

static inline int64_t pic_plane_size(const pic_grid *grid, int axis)
{
    return pic_column_count(grid, axis, false);
}

/** The column at a place in a plane, as a position in cells; 0 along its own axis. */
static inline void pic_node_of_plane(const pic_grid *grid, int axis, int64_t place, double x[3])
{
    for (int other = 0; other < 3; other++) {
        const int nodes = other == axis || other >= grid->dims ? 1 : grid->cells[other] + 1;
        x[other] = (double)(place % nodes);
        place /= nodes;
    }
}

/* Both take one component, whose copies of shared nodes must be filled. They leave the results of
 * skipped columns as they are. Collective. */

/** Gives each node of each box the result up to there, itself included. `to` may be `from`. */
pic_status pic_accumulate_columns(const pic_multifab *to, const pic_multifab *from,
                                  const pic_column_options *options, pic_error *err);

/** Gives every rank the results of whole columns, as a plane in device memory. */
pic_status pic_reduce_columns(double *plane, const pic_multifab *from,
                              const pic_column_options *options, pic_error *err);
