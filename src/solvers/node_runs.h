/* The stages of a plain grid on a run of nodes, and the parts that the general stages share. */
#pragma once

#include "solvers/electrostatics_stages.h"

/** Holds the deposits, and adds each node's charge to `charge`, in C. */
PIC_INLINE void pic_hold_run(const pic_field_nodes *restrict f, const pic_field_update *update,
                             int64_t first, int count, double *restrict charge)
{
    for (int s = 0; s < f->species; s++) {
        const pic_charge_source source = f->sources[s];
        const bool afresh =
            update->stages & PIC_ALL_AFRESH || pic_was_pushed(source.push_every, update->step);
        uint64_t *restrict incoming = f->incoming + s * f->shape.nodes + first;
        uint64_t *restrict held = f->held + s * f->shape.nodes + first;
        for (int k = 0; k < count; k++) {
            pic_hold_deposit(&incoming[k], &held[k], afresh);
            charge[k] += pic_charge_of(&source, held[k]);
        }
    }
}

/** `charge` has room for `count` values. */
PIC_INLINE void pic_charge_run(const pic_field_nodes *restrict f, const pic_field_update *update,
                               int64_t first, int count, double *restrict charge)
{
    for (int k = 0; k < count; k++)
        charge[k] = 0;
    pic_hold_run(f, update, first, count, charge);
    for (int k = 0; update->stages & PIC_STAGE_SOURCE && k < count; k++)
        pic_set_source(f, first + k, charge[k]);
}

PIC_INLINE void pic_field_sums_run(const pic_field_nodes *restrict f,
                                   const pic_field_update *update, int64_t first, int64_t end,
                                   int dims)
{
    const int64_t width = pic_vector_width(dims);
    const bool is_wanted = update->stages & (PIC_STAGE_FIELD_SUMS | PIC_WITH_FIELD_SUMS);
    for (int s = 0; is_wanted && s < f->species; s++) {
        const pic_charge_source source = f->sources[s];
        const bool afresh = pic_was_pushed(source.push_every, update->step);
        for (int64_t k = first * width; source.field_sum && k < end * width; k++)
            pic_sum_field(&source.field_sum[k], f->field[k], afresh);
    }
}

PIC_INLINE void pic_gradient_run(const pic_field_nodes *restrict f, const pic_field_update *update,
                                 int64_t first, int count, int dims)
{
    const int64_t end = first + count;
    for (int64_t index = first; update->stages & PIC_STAGE_GRADIENT && index < end; index++)
        pic_set_field(f, index, dims);
    pic_field_sums_run(f, update, first, end, dims);
}
