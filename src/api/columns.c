#include <inttypes.h>

#include "api/objects.h"
#include "fields/column_operations.h"

static pic_column_options options_of(const pic_field *field, int component, const pic_sweep *sweep,
                                     pic_error *err)
{
    pic_is_among(component, field->fab.components, "the component", err);
    pic_check_summed(field, err);
    if (!pic_is_given(sweep, "sweep", err))
        return (pic_column_options){0};
    pic_is_among(sweep->axis, field->fab.layout->shape.boxes.grid.dims, "the axis", err);
    pic_is_among(sweep->operation, PIC_ALONG_MAXIMUM + 1, "the operation", err);
    pic_is_among(sweep->transform, PIC_LOGARITHM + 1, "the transform", err);
    if (sweep->has_initial && sweep->operation == PIC_ALONG_MEAN)
        pic_fail(err, PIC_ERR_INPUT, "a mean takes no initial value");
    if (!sweep->has_initial && sweep->initial != 0)
        pic_fail(err, PIC_ERR_INPUT, "an initial value needs has_initial");
    if (sweep->mask)
        pic_check_array(field->domain, sweep->mask, "the mask", err);
    return (pic_column_options){.axis = sweep->axis,
                                .operation = sweep->operation,
                                .is_reversed = sweep->is_reversed,
                                .is_centred = field->centring == PIC_ON_CELLS,
                                .has_initial = sweep->has_initial,
                                .initial = sweep->initial,
                                .scale = sweep->scale == 0 ? 1 : sweep->scale,
                                .transform = sweep->transform,
                                .mask = sweep->mask};
}

static pic_status accumulate(pic_field *to, int to_component, const pic_field *from,
                             int from_component, const pic_sweep *sweep, pic_error *err)
{
    const pic_column_options options = options_of(from, from_component, sweep, err);
    pic_check_writable(to, err);
    pic_check_summed(to, err);
    pic_is_among(to_component, to->fab.components, "the component", err);
    if (to->domain != from->domain || to->centring != from->centring)
        pic_fail(err, PIC_ERR_INPUT, "the two fields differ in their domain or their centring");
    if (!err->status && to->centring == PIC_ON_NODES &&
        pic_is_periodic(&to->fab.layout->shape.boxes.grid, options.axis))
        pic_fail(err, PIC_ERR_INPUT,
                 "the two ends of a periodic axis are one node, which cannot hold both the first "
                 "and the last result; use a field on cells");
    PIC_TRY(pic_agree(from->domain->comm, err));
    pic_await_sum(to, false);
    const pic_multifab out = pic_multifab_component(&to->fab, to_component);
    const pic_multifab in = pic_multifab_component(&from->fab, from_component);
    PIC_TRY(pic_accumulate_columns(&out, &in, &options, err));
    pic_multifab_fill_ghosts(&out);
    return PIC_OK;
}

pic_status pic_field_accumulate(pic_field *to, int to_component, const pic_field *from,
                                int from_component, const pic_sweep *sweep, pic_error *err)
{
    pic_error own = {0};
    if (pic_is_usable(to, "to", &own) && pic_is_usable(from, "from", &own))
        accumulate(to, to_component, from, from_component, sweep, &own);
    return pic_hand_back(&own, err);
}

static pic_status reduce(const pic_field *field, int component, const pic_sweep *sweep,
                         double *plane, int64_t count, pic_error *err)
{
    const pic_column_options options = options_of(field, component, sweep, err);
    const int64_t size =
        pic_column_count(&field->fab.layout->shape.boxes.grid, options.axis, options.is_centred);
    if (count != size)
        pic_fail(err, PIC_ERR_INPUT, "count is %" PRId64 ", but there are %" PRId64 " columns",
                 count, size);
    pic_check_array(field->domain, plane, "the plane", err);
    PIC_TRY(pic_agree(field->domain->comm, err));
    const pic_multifab in = pic_multifab_component(&field->fab, component);
    return pic_reduce_columns(plane, &in, &options, err);
}

pic_status pic_field_reduce(const pic_field *field, int component, const pic_sweep *sweep,
                            double *plane, int64_t count, pic_error *err)
{
    pic_error own = {0};
    if (pic_is_usable(field, "field", &own))
        reduce(field, component, sweep, plane, count, &own);
    return pic_hand_back(&own, err);
}
