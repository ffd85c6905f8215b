/* Large moves of particles to the ranks that now own them. Both are collective. */
#pragma once

#include "particles/ensemble.h"

/** Stores records from host memory, which may belong to any rank. */
pic_status pic_take_in(pic_ensemble *ensemble, const pic_particle *records, int64_t count,
                       pic_error *err);

/** Moves all the particles of `from` to `to`, which has other boxes, and frees their arrays. If the
 *  two are the same, it moves those that belong elsewhere, with their deposits. */
pic_status pic_hand_over(pic_ensemble *from, pic_ensemble *to, pic_error *err);
