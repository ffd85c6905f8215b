/* What the readers of tables' keys share. */
#pragma once

#include "input/case.h"
#include "input/tables/curve.h"

/** Reads the file that `file_key` names, by the keys that start with `prefix`. Zeroed after a
 *  failure. */
pic_curve pic_read_curve(pic_case *c, const char *prefix, const char *file_key,
                         bool is_cross_section);
