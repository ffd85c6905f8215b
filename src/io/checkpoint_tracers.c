#include "io/checkpoint_tracers.h"

#include <inttypes.h>

void pic_write_tracers(pic_h5 *h5, const pic_simulation *sim)
{
    const pic_tracers *tracers = &sim->tracers;
    if (!tracers->count)
        return;
    pic_h5_group(h5, "/tracers");
    pic_multifab_fill_ghosts(&tracers->density);
    for (int k = 0; k < tracers->count; k++)
        pic_h5_write_mesh(h5, PIC_H5_PATH("/tracers/%s", tracers->options[k].name),
                          &tracers->density, k);
}

void pic_read_stored_tracers(pic_h5 *h5, const pic_simulation *sim, bool continues_average)
{
    const pic_tracers *tracers = &sim->tracers;
    for (int k = 0; k < tracers->count; k++) {
        const char *name = tracers->options[k].name;
        if (pic_h5_has(h5, "/tracers", name))
            pic_h5_read_mesh(h5, PIC_H5_PATH("/tracers/%s", name), &tracers->density, k);
        else if (continues_average)
            pic_fail(&h5->error, PIC_ERR_INPUT,
                     "%s: its average has no tracer %s; set output.average_from to step %" PRId64
                     " or later",
                     h5->path, name, sim->step + 1);
    }
}
