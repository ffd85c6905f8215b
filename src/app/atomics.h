/* What the devices can do, and what a run makes of that. */
#pragma once

#include "input/case.h"

/** Refuses a device that lacks an atomic operation which the case needs. Not collective. */
pic_status pic_check_atomics(const pic_case *c, const pic_device *device);

/** The answer to --device-info. */
void pic_print_devices(FILE *file);
