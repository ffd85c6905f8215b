/* How far each cell is from the solids of its own box.
 *
 * The distance is in cells, along the axis where it is largest, to the nearest cut or filled cell.
 * A straight move that stays in its box can meet a solid only if it goes that many cells along some
 * axis. One that leaves its box is traced in any case. */
#pragma once

#include "geometry/materials.h"

enum { PIC_FAR_FROM_SOLIDS = UINT8_MAX - 1, PIC_FILLED_CELL = UINT8_MAX };

/** In device memory, stored with each cell's lowest corner. It is at most PIC_FAR_FROM_SOLIDS,
 *  except in filled cells. Cut cells and ghosts have 0. */
const uint8_t *pic_upload_wall_distance(const pic_materials *m, const pic_device *device,
                                        pic_error *err);
