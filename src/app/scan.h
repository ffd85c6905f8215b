/* One deck, run for each combination of some constants' values and for several seeds. */
#pragma once

#include "app/run.h"

/** For a job whose deck has been read, and has a scan. Collective. */
pic_status pic_run_scan(pic_run *job);
