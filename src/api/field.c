#include <inttypes.h>
#include <stdlib.h>

#include "api/objects.h"
#include "core/reduce.h"

bool pic_is_usable(const pic_field *field, const char *what, pic_error *err)
{
    if (field && !field->fab.values)
        pic_fail(err, PIC_ERR_INPUT, "%s was borrowed before the last step; borrow it again", what);
    return pic_is_given(field, what, err) && field->fab.values;
}

pic_status pic_check_writable(const pic_field *field, pic_error *err)
{
    if (field->is_read_only)
        pic_fail(err, PIC_ERR_INPUT, "of a simulation's fields, only tracers may be changed");
    return err->status;
}

pic_status pic_check_summed(const pic_field *field, pic_error *err)
{
    if (field->awaits_sum && pic_largest(&field->fab.layout->device, field->fab.values,
                                         pic_multifab_size(&field->fab)) != 0)
        pic_fail(err, PIC_ERR_INPUT,
                 "the field's ghosts are not filled; call pic_field_sum_ghosts after adding to it, "
                 "or pic_field_fill_ghosts after writing to it");
    return err->status;
}

enum { REFUSES_ADDS, TAKES_ADDS, HAS_ADDS };

void pic_await_sum(pic_field *field, bool awaits)
{
    field->awaits_sum = awaits;
    if (field->adds)
        pic_upload(&field->fab.layout->device, field->adds,
                   &(int){awaits ? TAKES_ADDS : REFUSES_ADDS}, sizeof(int));
}

/* Collective. */
static pic_status check_no_adds(const pic_field *field, pic_error *err)
{
    int state = REFUSES_ADDS;
    if (field->adds && field->awaits_sum)
        pic_download(&field->fab.layout->device, &state, field->adds, sizeof state);
    if (state == HAS_ADDS)
        pic_fail(err, PIC_ERR_INPUT,
                 "that would lose the adds in the ghosts; call pic_field_sum_ghosts");
    return pic_agree(field->domain->comm, err);
}

void pic_field_finish_sums(pic_field *field)
{
    pic_multifab_fill_ghosts(&field->fab);
    pic_await_sum(field, false);
}

static pic_field *create(pic_domain *domain, pic_centring centring, int components, pic_error *err)
{
    pic_field *field = pic_alloc(1, sizeof *field, err);
    if (components < 1 || components > PIC_MOST_COMPONENTS)
        pic_fail(err, PIC_ERR_INPUT, "components is %d, but must be from 1 to %d", components,
                 PIC_MOST_COMPONENTS);
    if (centring == PIC_ON_CELLS && domain->open_volume)
        pic_fail(err, PIC_ERR_INPUT, "a field on cells needs a Cartesian grid without solids");
    if (field && pic_is_among(centring, PIC_ON_CELLS + 1, "the centring", err) && !err->status)
        *field = (pic_field){.domain = domain,
                             .fab = pic_multifab_planar(domain->layout, components, err),
                             .centring = centring,
                             .awaits_sum = true};
    if (pic_agree(domain->comm, err) == PIC_OK) {
        domain->holders++;
        return field;
    }
    if (field)
        pic_multifab_free(&field->fab);
    free(field);
    return NULL;
}

pic_status pic_field_create(pic_domain *domain, pic_centring centring, int components,
                            pic_field **field, pic_error *err)
{
    pic_error own = {0};
    if (pic_is_given(field, "field", &own))
        *field = pic_is_given(domain, "domain", &own) ? create(domain, centring, components, &own)
                                                      : NULL;
    return pic_hand_back(&own, err);
}

void pic_field_destroy(pic_field **field)
{
    if (field && *field && !(*field)->is_lent) {
        pic_device_free(&(*field)->fab.layout->device, (*field)->adds);
        pic_multifab_free(&(*field)->fab);
        pic_let_go((*field)->domain);
        free(*field);
    }
    if (field)
        *field = NULL;
}

static bool may_change(const pic_field *field, pic_error *err)
{
    return pic_is_usable(field, "field", err) && pic_check_writable(field, err) == PIC_OK;
}

pic_status pic_field_set(pic_field *field, double value, pic_error *err)
{
    pic_error own = {0};
    if (may_change(field, &own)) {
        const int64_t size = pic_multifab_size(&field->fab);
        double *values = field->fab.values;
        PIC_KERNEL(&field->fab.layout->device, size, values)
        for (int64_t k = 0; k < size; k++)
            values[k] = value;
        pic_await_sum(field, value == 0);
    }
    return pic_hand_back(&own, err);
}

pic_status pic_field_fill_ghosts(pic_field *field, pic_error *err)
{
    pic_error own = {0};
    if (pic_is_usable(field, "field", &own) && check_no_adds(field, &own) == PIC_OK)
        pic_field_finish_sums(field);
    return pic_hand_back(&own, err);
}

/* On a replicated grid, all that the ranks after the first hold counts as ghosts. */
pic_status pic_field_clear_ghosts(pic_field *field, pic_error *err)
{
    pic_error own = {0};
    if (may_change(field, &own) && check_no_adds(field, &own) == PIC_OK) {
        const pic_layout *layout = field->fab.layout;
        const int64_t size = pic_multifab_size(&field->fab), nodes = layout->shape.nodes;
        const bool is_copy = layout->rank != layout->grid_rank;
        const uint8_t *flags = layout->flags;
        double *values = field->fab.values;
        PIC_KERNEL(&layout->device, size, values, flags)
        for (int64_t k = 0; k < size; k++)
            if (is_copy || !(flags[k % nodes] & PIC_NODE_OWNED))
                values[k] = 0;
        pic_await_sum(field, true);
    }
    return pic_hand_back(&own, err);
}

static pic_status sum_ghosts(pic_field *field, pic_error *err)
{
    const pic_layout *layout = field->fab.layout;
    const int64_t size = pic_multifab_size(&field->fab);
    double *staging = pic_is_replicated(layout) && !layout->device.mpi_reaches
                          ? pic_pinned_alloc(&layout->device, size, sizeof *staging, err)
                          : NULL;
    if (!field->awaits_sum)
        pic_fail(err, PIC_ERR_INPUT,
                 "the ghosts hold copies, which a sum would count twice; call "
                 "pic_field_clear_ghosts before adding to them");
    if (pic_agree(layout->comm, err) == PIC_OK) {
        if (pic_is_replicated(layout))
            pic_combine_words(layout, field->fab.values, staging, size, MPI_DOUBLE);
        pic_multifab_sum_real_ghosts(&field->fab);
        pic_field_finish_sums(field);
    }
    pic_pinned_free(&layout->device, staging);
    return err->status;
}

pic_status pic_field_sum_ghosts(pic_field *field, pic_error *err)
{
    pic_error own = {0};
    if (may_change(field, &own))
        sum_ghosts(field, &own);
    return pic_hand_back(&own, err);
}

/* Nothing is stored behind a wall, where an add would be lost. */
static pic_view view_of(const pic_field *field, int patch)
{
    const pic_shape *shape = &field->fab.layout->shape;
    const pic_grid *grid = &shape->boxes.grid;
    const pic_box box = pic_patch_box(shape, patch);
    const int nodal = field->centring == PIC_ON_NODES;
    pic_view view = {.end = {1, 1, 1},
                     .own_end = {1, 1, 1},
                     .component_stride = field->fab.component_stride,
                     .components = field->fab.components,
                     .adds = field->adds};
    int64_t index = pic_patch_origin(shape, patch);
    for (int axis = 0; axis < grid->dims; axis++) {
        const int lo = box.lo[axis], end = lo + box.cells[axis] + nodal + 1;
        const bool wraps = pic_is_periodic(grid, axis);
        view.first[axis] = wraps || lo > 0 ? lo - 1 : 0;
        view.end[axis] = wraps ? end : (int)pic_min(end, grid->cells[axis] + nodal);
        view.own_first[axis] = lo;
        view.own_end[axis] = lo + (nodal ? pic_owned_nodes(grid, &box, axis) : box.cells[axis]);
        view.stride[axis] = shape->stride[axis];
        index += (int64_t)view.first[axis] * shape->stride[axis];
    }
    view.values = field->fab.values + index;
    return view;
}

pic_status pic_field_view(pic_field *field, int box, pic_view *view, pic_error *err)
{
    pic_error own = {0};
    if (pic_is_usable(field, "field", &own) && pic_is_given(view, "view", &own) &&
        pic_is_among(box, field->fab.layout->shape.patches, "the box's number", &own)) {
        if (!field->adds) {
            field->adds = pic_device_alloc(&field->fab.layout->device, 1, sizeof(int), &own);
            pic_await_sum(field, field->awaits_sum);
        }
        *view = view_of(field, box);
    }
    return pic_hand_back(&own, err);
}

/* Sets the places that this rank owns, and leaves the rest. */
static void spread(const pic_field *field, const double *stored, const int extent[3], double *whole)
{
    const pic_shape *shape = &field->fab.layout->shape;
    for (int64_t index = 0; index < shape->nodes; index++) {
        int node[3];
        pic_node_at(shape, index, node);
        const pic_box box = pic_patch_box(shape, (int)(index / shape->patch_nodes));
        bool is_own = true;
        for (int axis = 0; axis < 3; axis++) {
            const int end = box.lo[axis] + box.cells[axis];
            is_own &= node[axis] >= box.lo[axis] &&
                      node[axis] < (end == shape->boxes.grid.cells[axis] ? extent[axis] : end);
        }
        if (is_own)
            whole[node[0] + extent[0] * (node[1] + (int64_t)extent[1] * node[2])] = stored[index];
    }
}

static pic_status download(const pic_field *field, int component, double *whole, int64_t count,
                           pic_error *err)
{
    const pic_layout *layout = field->fab.layout;
    const pic_grid *grid = &layout->shape.boxes.grid;
    int extent[3];
    for (int axis = 0; axis < 3; axis++)
        extent[axis] = grid->cells[axis] + (axis < grid->dims && field->centring == PIC_ON_NODES);
    const int64_t size = (int64_t)extent[0] * extent[1] * extent[2];
    if (count != size || size > INT32_MAX)
        pic_fail(err, PIC_ERR_INPUT,
                 "count is %" PRId64 ", but the field has %" PRId64 " values (the limit is 2^31)",
                 count, size);
    if (pic_is_among(component, field->fab.components, "the component", err) &&
        pic_is_given(whole, "values", err))
        pic_check_host_pointer(whole, "values", err);
    pic_check_summed(field, err);
    double *stored = pic_alloc(layout->shape.nodes, sizeof *stored, err);
    if (pic_agree(layout->comm, err) == PIC_OK && whole && stored) {
        pic_download(&layout->device, stored, pic_multifab_component(&field->fab, component).values,
                     layout->shape.nodes * sizeof *stored);
        memset(whole, 0, size * sizeof *whole);
        spread(field, stored, extent, whole);
        MPI_Allreduce(MPI_IN_PLACE, whole, (int)size, MPI_UINT64_T, MPI_BOR, layout->grid_comm);
    }
    free(stored);
    return err->status;
}

pic_status pic_field_download(const pic_field *field, int component, double *values, int64_t count,
                              pic_error *err)
{
    pic_error own = {0};
    if (pic_is_usable(field, "field", &own))
        download(field, component, values, count, &own);
    return pic_hand_back(&own, err);
}
