/* scan.csv: for each point, the means over its seeds, and their derivatives. */
#pragma once

#include "app/scan_members.h"

/** From the histories of the finished members. Only rank 0 calls it. */
pic_status pic_write_scan_table(const pic_run *job, const pic_member *members, pic_error *err);
