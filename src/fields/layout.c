#include "fields/layout.h"

#include <stdlib.h>

#include "fields/halo.h"

pic_shape pic_shape_of_rank(const pic_boxes *boxes, int rank)
{
    pic_shape shape = {.boxes = *boxes, .first_box = pic_first_box(boxes, rank), .patch_nodes = 1};
    shape.patches = pic_first_box(boxes, rank + 1) - shape.first_box;
    for (int axis = 0; axis < 3; axis++) {
        const int widest = (boxes->grid.cells[axis] - 1) / boxes->pieces[axis] + 1;
        shape.extent[axis] = axis < boxes->grid.dims ? widest + 3 : 1;
        shape.stride[axis] = shape.patch_nodes;
        shape.patch_nodes *= shape.extent[axis];
    }
    shape.nodes = (int64_t)shape.patches * shape.patch_nodes;
    return shape;
}

uint8_t pic_node_flags(const pic_shape *shape, int64_t index)
{
    const pic_grid *grid = &shape->boxes.grid;
    const pic_box box = pic_patch_box(shape, (int)(index / shape->patch_nodes));
    int node[3];
    pic_node_at(shape, index, node);
    unsigned flags = PIC_NODE_OWNED | PIC_NODE_IN_BOX;
    for (int axis = 0; axis < grid->dims; axis++) {
        const int offset = node[axis] - box.lo[axis];
        if (offset < 0 || offset > box.cells[axis])
            flags &= PIC_NODE_WALLS;
        if (offset >= pic_owned_nodes(grid, &box, axis))
            flags &= ~(unsigned)PIC_NODE_OWNED;
        if (!pic_is_periodic(grid, axis) && (node[axis] == 0 || node[axis] == grid->cells[axis]))
            flags |= 1U << (2 * axis + (node[axis] != 0));
    }
    return pic_wrap_node(grid, node) ? (uint8_t)flags : 0;
}

pic_status pic_layout_create(pic_layout *layout, MPI_Comm comm, pic_device device,
                             const pic_boxes *boxes, pic_error *err)
{
    *layout = (pic_layout){.comm = comm, .device = device, .ranks = boxes->ranks};
    MPI_Comm_rank(comm, &layout->rank);
    layout->shape = pic_shape_of_rank(boxes, layout->rank);
    layout->device_shape = pic_device_clone(&device, &layout->shape, 1, sizeof(pic_shape), err);

    const int64_t nodes = layout->shape.nodes;
    uint8_t *flags = pic_alloc(nodes, sizeof *flags, err);
    if (flags) {
        for (int64_t index = 0; index < nodes; index++)
            flags[index] = pic_node_flags(&layout->shape, index);
        layout->flags = pic_device_clone(&device, flags, nodes, sizeof *flags, err);
    }
    if (pic_agree(comm, err) == PIC_OK)
        pic_halo_create(layout, flags, err);
    free(flags);
    return err->status;
}

void pic_layout_destroy(pic_layout *layout)
{
    pic_halo_destroy(layout);
    pic_device_free(&layout->device, layout->device_shape);
    pic_device_free(&layout->device, layout->flags);
    *layout = (pic_layout){0};
}
