/* From a member's history to its one row of results. */
#pragma once

#include "app/scan_members.h"

/** Reads the rows after the header, which has `width` columns. Each column of `result`, which
 * starts zeroed, gets its mean from the member's `average_from` on, but a total since step 0 gets
 * its rate for each second. False if there is no such row. */
bool pic_reduce_history(FILE *file, const char *header, int width, const pic_member *member,
                        double *result, pic_error *err);
