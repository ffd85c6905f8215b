/* What a device's driver tells about it, and whose memory a pointer names. */
#pragma once

#include "core/device.h"
#include "pic/device.h"

/** The bytes of main memory on this machine. */
double pic_host_memory(void);

pic_device_info pic_device_survey(const pic_device *device);

/** The bytes that a GPU still has free, or 0 if its driver does not say. */
double pic_device_room(const pic_device *device);

/** Whether this process spins or sleeps while it waits for a launch or a copy. */
void pic_device_set_wait(const pic_device *device, bool spins);

/** Refuses a pointer that is plainly not to the device's memory. `own` is one that is. Where the
 *  host can read that too, only a mapped host pointer can be told apart. */
pic_status pic_check_pointer(const pic_device *device, const void *own, const void *pointer,
                             const char *what, pic_error *err);

pic_status pic_check_host_pointer(const void *pointer, const char *what, pic_error *err);
