#include "fields/multifab.h"

static pic_multifab allocated(pic_multifab fab, pic_error *err)
{
    fab.values =
        pic_device_zeros(&fab.layout->device, pic_multifab_size(&fab), sizeof(double), err);
    return fab;
}

pic_multifab pic_multifab_planar(const pic_layout *layout, int components, pic_error *err)
{
    return allocated((pic_multifab){.layout = layout,
                                    .components = components,
                                    .component_stride = layout->shape.nodes,
                                    .node_stride = 1},
                     err);
}

pic_multifab pic_multifab_vectors(const pic_layout *layout, int components, pic_error *err)
{
    return allocated((pic_multifab){.layout = layout,
                                    .components = components,
                                    .component_stride = 1,
                                    .node_stride = pic_vector_width(components)},
                     err);
}

void pic_multifab_free(pic_multifab *fab)
{
    if (fab->layout)
        pic_device_free(&fab->layout->device, fab->values);
    *fab = (pic_multifab){0};
}

int64_t pic_multifab_size(const pic_multifab *fab)
{
    return fab->layout->shape.nodes * pic_max(fab->components, fab->node_stride);
}

pic_multifab pic_multifab_component(const pic_multifab *fab, int component)
{
    pic_multifab view = *fab;
    view.components = 1;
    view.values += component * fab->component_stride;
    return view;
}
