#include "step/thread_tiles.h"

#include <stdlib.h>

/* Zeroing a window and adding it up cost about one push for this many nodes. */
enum { NODES_PER_PUSH = 4 };

void pic_windows_free(pic_windows *windows)
{
    for (int k = 0; k < windows->capacity; k++)
        free(windows->slots[k].window.counts);
    free(windows->slots);
    *windows = (pic_windows){0};
}

static const pic_container *group_of(const pic_push_params *params, int species, int patch)
{
    return &params->containers[species * params->shape.patches + patch];
}

/* The planes of nodes `low` to `high` along the last axis. */
static pic_window planes(const pic_shape *shape, const pic_box *box, int low, int high)
{
    const int top = shape->boxes.grid.dims - 1;
    int end = high * shape->stride[top] + 1;
    for (int axis = 0; axis < top; axis++)
        end += box->cells[axis] * shape->stride[axis];
    return (pic_window){.begin = low * shape->stride[top], .end = end};
}

pic_window pic_shared_window(const pic_push_params *params, int species, int patch)
{
    const pic_container *container = group_of(params, species, patch);
    pic_window window = planes(&params->shape, &container->box, 0,
                               container->box.cells[params->shape.boxes.grid.dims - 1]);
    window.counts = pic_deposit_corner(&params->rules[species], container);
    return window;
}

/* The planes of the stretch's tiles, and a tile's width on either side; or the whole box, if that
 * is small beside its particles. */
static pic_window span_of(const pic_push_params *params, const pic_stretch *stretch)
{
    const pic_container *container = group_of(params, stretch->species, stretch->patch);
    const pic_tiling *tiling = &params->tiling;
    const int top = params->shape.boxes.grid.dims - 1, width = 1 << tiling->shift;
    int low = 0, high = container->box.cells[top];
    if (params->shape.patch_nodes > (stretch->last - stretch->first) / 8 &&
        tiling->across[top] > 1) {
        const int first = pic_run_holding(container->tile_start, tiling->count - 1, stretch->first);
        const int last =
            pic_run_holding(container->tile_start, tiling->count - 1, stretch->last - 1);
        const pic_box at_zero = {0};
        low = (int)pic_max(pic_tile_corner(tiling, &at_zero, first, top) - width, 0);
        low = (int)pic_min(low, high - 1);
        high = (int)pic_min(pic_tile_corner(tiling, &at_zero, last, top) + 2 * width, high);
    }
    return planes(&params->shape, &container->box, low, high);
}

static pic_window_slot *next_slot(pic_windows *windows, int nodes)
{
    if (windows->count == windows->capacity) {
        pic_window_slot *more = realloc(windows->slots, (windows->capacity + 1) * sizeof *more);
        if (!more)
            return NULL;
        windows->slots = more;
        more[windows->capacity++] = (pic_window_slot){0};
    }
    pic_window_slot *slot = &windows->slots[windows->count];
    if (nodes > slot->capacity) {
        free(slot->window.counts);
        slot->window.counts = pic_device_alloc(&(pic_device){.is_host = true}, nodes,
                                               sizeof(uint64_t), &(pic_error){0});
        slot->capacity = slot->window.counts ? nodes : 0;
    }
    return slot->window.counts ? slot : NULL;
}

bool pic_open_window(pic_windows *windows, const pic_push_params *params, pic_stretch *stretch,
                     bool only_if_cheap)
{
    pic_window span = span_of(params, stretch);
    for (int k = 0; only_if_cheap && k < windows->count; k++) {
        const pic_window_slot *slot = &windows->slots[k];
        if (slot->species == stretch->species && slot->patch == stretch->patch &&
            slot->window.begin <= span.begin && slot->window.end >= span.end) {
            stretch->window = slot->window;
            return true;
        }
    }
    const int nodes = span.end - span.begin;
    if (only_if_cheap && nodes / NODES_PER_PUSH > (stretch->last - stretch->first) / 2)
        return false;
    pic_window_slot *slot = next_slot(windows, nodes);
    if (!slot)
        return false;
    span.counts = memset(slot->window.counts, 0, nodes * sizeof *span.counts);
    *slot = (pic_window_slot){stretch->species, stretch->patch, span, slot->capacity};
    stretch->window = span;
    windows->count++;
    return true;
}

void pic_add_windows(const pic_windows *windows, const pic_push_params *params, int64_t from,
                     int64_t to)
{
    for (int k = 0; k < windows->count; k++) {
        const pic_window_slot *slot = &windows->slots[k];
        const pic_species_rules *rules = &params->rules[slot->species];
        const uint64_t *counts = slot->window.counts;
        uint64_t *target = pic_deposit_corner(rules, group_of(params, slot->species, slot->patch)) +
                           slot->window.begin;
        const int64_t start = target - rules->deposit;
        const int64_t end = pic_min(to - start, slot->window.end - slot->window.begin);
#pragma omp simd
        for (int64_t node = pic_max(from - start, 0); node < end; node++)
            target[node] += counts[node];
    }
}
