/* Operations along the lines of a field that are parallel to one axis. The bits do not depend on
 * the boxes or the ranks. */
#pragma once

#include "pic/field.h"

/** A plane is a device array with a value for each column of the whole grid. It runs over the other
 *  axes, the lower one fastest, with N + 1 nodes or N cells on each. */
typedef struct {
    int axis;
    pic_column_operation operation;
    bool is_reversed; /* from the high end */
    bool has_initial; /* not for a mean */
    double initial;
    double scale; /* each result is transform(scale * value); 0 stands for 1 */
    pic_column_transform transform;
    const uint8_t *mask; /* a plane in which 0 leaves a column's results as they are; or NULL */
} pic_sweep;

/** Gives each node or cell of `to` the result up to there, itself included. The fields may be the
 *  same. Collective. */
PIC_API pic_status pic_field_accumulate(pic_field *to, int to_component, const pic_field *from,
                                        int from_component, const pic_sweep *sweep, pic_error *err);

/** Gives every rank the results of whole columns, as a plane of `count` values. Collective. */
PIC_API pic_status pic_field_reduce(const pic_field *field, int component, const pic_sweep *sweep,
                                    double *plane, int64_t count, pic_error *err);
