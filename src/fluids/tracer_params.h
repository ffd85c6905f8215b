/* What the kernels of one tracer read. It lives on the device. */
#pragma once

#include "fluids/tracers.h"

struct pic_tracer_rules {
    const pic_field_nodes *nodes;
    pic_operator laplacian; /* as in pic_tracers */
    double *density;
    double kept;    /* of the density, through a substep's decay */
    double arrives; /* in a substep, of what the whole step made */
    double spread;  /* m^2: the diffusion coefficient times a substep */
    bool diffuses;
    unsigned absorbers;
    const uint8_t *on_solid;
    int process_count;
    const double *events[PIC_MOST_TRACER_PROCESSES];
    double yields[PIC_MOST_TRACER_PROCESSES];
};

/** Whether a node is owned, and not held at 0. */
PIC_INLINE bool pic_holds_tracer(const pic_tracer_rules *rules, int64_t index)
{
    const unsigned flags = rules->nodes->flags[index];
    if (!(flags & PIC_NODE_OWNED) || pic_open_volume_at(rules->nodes, index) == 0)
        return false;
    return !rules->diffuses ||
           !(flags & rules->absorbers || (rules->on_solid && rules->on_solid[index]));
}
