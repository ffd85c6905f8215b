/* Sums, integrals and other operations along the columns of a field. A column is a line of values
 * parallel to one axis. The results are the same, bit for bit, for any boxes and ranks.
 *
 * A plane is a device array with one value for each column of the whole grid. It runs over the
 * other axes, the lower axis fastest, with N + 1 nodes or N cells on each. */
#pragma once

#include "pic/field.h"

/** The operation to apply to each column. */
typedef struct {
    int axis;
    pic_column_operation operation;
    bool is_reversed; /* start from the high end of the axis */
    bool has_initial; /* start from `initial`; not allowed for a mean */
    double initial;
    double scale; /* each result is transform(scale * value); a scale of 0 means 1 */
    pic_column_transform transform;
    const uint8_t *mask; /* NULL, or a plane; where it is 0, the column's output is not written */
} pic_sweep;

/** Sets each node or cell of `to` to the running result along its column, up to and including that
 *  node or cell. `to` and `from` may be the same field. Collective. */
PIC_API pic_status pic_field_accumulate(pic_field *to, int to_component, const pic_field *from,
                                        int from_component, const pic_sweep *sweep, pic_error *err);

/** Writes the result for each whole column to `plane`, which has `count` values. Every rank gets
 *  the whole plane. Collective. */
PIC_API pic_status pic_field_reduce(const pic_field *field, int component, const pic_sweep *sweep,
                                    double *plane, int64_t count, pic_error *err);
