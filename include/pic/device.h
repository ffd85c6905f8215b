/* Lists the devices, and tests their atomic operations. These functions do not need MPI. */
#pragma once

#include "pic/base.h"

typedef enum {
    PIC_INT32 = 0,
    PIC_UINT32 = 1,
    PIC_INT64 = 2,
    PIC_UINT64 = 3,
    PIC_FLOAT = 4,
    PIC_DOUBLE = 5,
} pic_atomic_type;

typedef enum {
    PIC_ATOMIC_ADD = 0,
    PIC_ATOMIC_SUBTRACT = 1,
    PIC_ATOMIC_MULTIPLY = 2,
    PIC_ATOMIC_DIVIDE = 3,
    PIC_ATOMIC_MINIMUM = 4,
    PIC_ATOMIC_MAXIMUM = 5,
    PIC_ATOMIC_EXCHANGE = 6,
    PIC_ATOMIC_COMPARE_AND_SWAP = 7,
    PIC_ATOMIC_FETCH_ADD = 8, /* an add that returns the old value */
    PIC_ATOMIC_TEAM_ADD = 9,  /* the same, in the memory that a team of threads shares */
} pic_atomic_operation;

typedef struct {
    char name[128];
    bool is_host;
    uint64_t memory; /* bytes; 0 if the driver does not say */
} pic_device_info;

/** The number of devices that this build can use. They have OpenMP's device numbers, starting from
 *  0. The host's number is omp_get_initial_device(). */
PIC_API int pic_device_count(void);

/** Gives a device's name and the size of its memory. */
PIC_API pic_status pic_device_query(int device, pic_device_info *info, pic_error *err);

/** Runs an atomic operation from many threads on one address. If the result differs from a serial
 *  loop's, it returns PIC_ERR_DEVICE, with a message that names the type and the operation. */
PIC_API pic_status pic_device_try_atomic(int device, pic_atomic_type type,
                                         pic_atomic_operation operation, pic_error *err);
