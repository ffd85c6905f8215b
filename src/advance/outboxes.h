/* After the pass: moves the outboxes' particles to their groups, or to `travellers`. */
#pragma once

#include "advance/advance.h"

/** Empties the outboxes and adds the tallies to `totals`, then settles deferred events and repeats
 *  until there are none. In an ordinary step that is one launch and no copy. Not collective. */
pic_status pic_empty_outboxes(pic_advance *advance, int64_t step, pic_error *err);
