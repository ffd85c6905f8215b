/* Which atomic operations work on a device, found by trying them. */
#pragma once

#include "core/device.h"
#include "pic/device.h"

enum { PIC_ATOMIC_TYPES = PIC_DOUBLE + 1, PIC_ATOMIC_OPERATIONS = PIC_ATOMIC_TEAM_ADD + 1 };

extern const char *const pic_atomic_type_names[PIC_ATOMIC_TYPES];
extern const char *const pic_atomic_operation_names[PIC_ATOMIC_OPERATIONS];

/** False also for those that the variable PIC_WITHOUT_ATOMICS lists, as TYPE.OPERATION. */
bool pic_atomic_works(const pic_device *device, pic_atomic_type type,
                      pic_atomic_operation operation, pic_error *err);

/** Fails unless it works. `user` is what needs it, or NULL. */
pic_status pic_require_atomic(const pic_device *device, pic_atomic_type type,
                              pic_atomic_operation operation, const char *user, pic_error *err);
