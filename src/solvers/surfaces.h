/* What the field's kernels need of the solids besides the operator, on the device. A plain grid
 * without circuits has none of it, and takes quicker kernels. */
#pragma once

#include "solvers/operator.h"

/** Bits of a node's stencil. Bit `wall` says that its field is taken from the edge toward there. */
enum {
    PIC_STENCIL_SUBMERGED = 64, /* in an electrode, where no field is to be reported */
    PIC_STENCIL_BORROWS = 128,  /* submerged, but a corner of an open cell */
};

/** Arrays over the layout's nodes, which hold for those in boxes. */
typedef struct {
    const uint64_t *stencil;   /* for ghosts too; NULL with the quicker kernels */
    const double *gap;         /* as in pic_materials */
    const double *open_volume; /* pic_node_volume */
    const double *area;        /* of the dielectrics' surfaces; NULL without any */
    double *surface_charge;    /* C on owned nodes; NULL without dielectrics */
    double *potentials;        /* pinned: V, for each electrode */
    double *nodal_field;       /* V/m, as vectors */
} pic_surfaces;

/** Leaves `surface_charge` and `nodal_field` to the caller. Collective. Destroy it even after a
 *  failure. */
pic_status pic_surfaces_create(pic_surfaces *surfaces, const pic_layout *layout,
                               const pic_materials *m, pic_error *err);
void pic_surfaces_destroy(pic_surfaces *surfaces, const pic_device *device);

/** Sets the owned nodes to the charge that the deck puts on the dielectrics. Not collective. */
pic_status pic_charge_dielectrics(const pic_multifab *charge, const pic_materials *m,
                                  pic_error *err);
