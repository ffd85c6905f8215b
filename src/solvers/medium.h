/* What the field's kernels need of the materials, on the device. A plain Cartesian grid without
 * circuits has no medium, and takes quicker kernels. */
#pragma once

#include "fields/multifab.h"
#include "geometry/materials.h"

/** Bits of a node's stencil. Bit `wall` says that its field is taken from the edge toward there. */
enum {
    PIC_STENCIL_SUBMERGED = 64, /* in an electrode, where no field is to be reported */
    PIC_STENCIL_BORROWS = 128,  /* submerged, but a corner of an open cell */
    PIC_STENCIL_ELECTRODE = 256 /* times 1 + the electrode's number */
};

/** Arrays over the layout's nodes, which hold for those in boxes. */
typedef struct {
    const uint64_t *stencil;            /* for ghosts too; NULL without a medium */
    const double *gap;                  /* as in pic_materials */
    const double *coupling;             /* [2 dims index + wall]: pic_coupling */
    const double *volume, *open_volume; /* pic_node_volume */
    const double *area;                 /* of the dielectrics' surfaces; NULL without any */
    double *surface_charge;             /* C on owned nodes; NULL without dielectrics */
    double *potentials;                 /* pinned: V, for each electrode */
    double *nodal_field;                /* V/m, as vectors */
} pic_medium;

/** Leaves `surface_charge` and `nodal_field` to the caller. Collective. Destroy it even after a
 *  failure. */
pic_status pic_medium_create(pic_medium *medium, const pic_layout *layout, const pic_materials *m,
                             pic_error *err);
void pic_medium_destroy(pic_medium *medium, const pic_device *device);

/** Sets the owned nodes to the charge that the deck puts on the dielectrics. Not collective. */
pic_status pic_charge_dielectrics(const pic_multifab *charge, const pic_materials *m,
                                  pic_error *err);

/** -1 for a free node. */
PIC_INLINE int pic_electrode_at(const pic_medium *medium, int64_t index)
{
    return (int)(medium->stencil[index] / PIC_STENCIL_ELECTRODE) - 1;
}
