/* Prefix sums on the device. */
#pragma once

#include "core/device.h"

enum { PIC_PREFIX_SUM_SCRATCH = 512 };

/** Replaces each of `count` values by the sum of those before it. `scratch` is device memory for
 *  PIC_PREFIX_SUM_SCRATCH values. */
void pic_prefix_sum(const pic_device *device, uint32_t *values, int count, uint32_t *scratch);

/** The same into another array. */
void pic_prefix_sum_into(const pic_device *device, uint32_t *sums, const uint32_t *values,
                         int count, uint32_t *scratch);
