#include "fields/state.h"

#include <stdlib.h>
#include <string.h>

bool pic_register(pic_state *state, const char *group, const char *name, pic_state_value value,
                  pic_presence presence)
{
    if (value.kind == PIC_STATE_MULTIFAB && !value.fab->values)
        pic_fail(state->err, PIC_ERR_INPUT, "the state %s/%s is not allocated", group, name);
    if (state->err->status)
        return false;
    pic_state_item item = {.value = value, .presence = presence, .next = state->items};
    pic_format(item.group, sizeof item.group, "%s", group);
    pic_format(item.name, sizeof item.name, "%s", name);
    if (state->restore)
        return state->restore(state, &item);

    const size_t bytes = value.words * sizeof *item.copy;
    pic_state_item *kept = pic_alloc(1, sizeof item + bytes, state->err);
    if (!kept)
        return false;
    *kept = item;
    if (value.kind != PIC_STATE_MULTIFAB)
        kept->value.data = bytes ? memcpy(kept->copy, value.data, bytes) : NULL;
    state->items = kept;
    return true;
}

bool pic_register_setting(pic_state *state, const char *group, const char *name, int64_t setting)
{
    int64_t stored = setting;
    pic_register(state, group, name, PIC_AS_INTEGER(stored), PIC_REQUIRED);
    return stored == setting;
}

void pic_state_free(pic_state *state)
{
    for (pic_state_item *item; (item = state->items); free(item))
        state->items = item->next;
}

static bool restore_from_list(const pic_state *state, const pic_state_item *item)
{
    const pic_state_move *move = state->source;
    const pic_state_item *old = move->listed->items;
    while (old && (old->value.kind != item->value.kind || strcmp(old->name, item->name) != 0 ||
                   strcmp(old->group, item->group) != 0))
        old = old->next;
    if (!old || old->value.words != item->value.words) {
        if (old || item->presence == PIC_REQUIRED)
            pic_fail(state->err, PIC_ERR_INPUT, "%s: the state %s/%s is missing or of another size",
                     state->origin, item->group, item->name);
        return false;
    }
    if (item->value.kind == PIC_STATE_MULTIFAB) {
        const pic_multifab to = pic_multifab_component(item->value.fab, item->value.component),
                           from = pic_multifab_component(old->value.fab, old->value.component);
        pic_multifab_remap(move->plan, &to, &from);
        pic_multifab_fill_ghosts(&to);
    } else if (item->value.words) {
        memcpy(item->value.data, old->copy, item->value.words * sizeof *old->copy);
    }
    return true;
}

pic_state pic_state_from_list(pic_state_move *move, pic_error *err)
{
    return (pic_state){err, NULL, restore_from_list, move, "load balancing"};
}

void pic_relocate_multifabs(pic_state_move move, const pic_layout *layout, pic_error *err)
{
    for (const pic_state_item *item = move.listed->items; item; item = item->next) {
        pic_multifab *fab = item->value.fab, moved = {0};
        if (item->value.kind != PIC_STATE_MULTIFAB || fab->layout == layout)
            continue; /* the latter has moved with another of its components */
        if (!err->status) {
            moved = (fab->node_stride > 1 ? pic_multifab_vectors
                                          : pic_multifab_planar)(layout, fab->components, err);
            if (pic_agree(layout->comm, err) == PIC_OK)
                pic_multifab_remap(move.plan, &moved, fab);
        }
        pic_multifab_free(fab);
        *fab = moved;
    }
}
