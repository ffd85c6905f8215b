#include "fluids/tracers.h"

void pic_register_tracers(pic_state *state, pic_tracers *tracers)
{
    for (int k = 0; k < tracers->count; k++)
        pic_register(state, "/tracers", tracers->options[k].name,
                     PIC_AS_MULTIFAB(tracers->density, k), PIC_OPTIONAL);
}
