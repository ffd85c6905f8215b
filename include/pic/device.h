/* What each device can do. None of this needs MPI. */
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
    PIC_ATOMIC_TEAM_ADD = 9,  /* the same in a team's own memory */
} pic_atomic_operation;

typedef struct {
    char name[128];
    bool is_host;
    uint64_t memory; /* bytes; 0 if the driver does not say */
} pic_device_info;

/** The devices that this build can use have OpenMP's numbers, from 0 to this less one. The host is
 *  omp_get_initial_device(). */
PIC_API int pic_device_count(void);

PIC_API pic_status pic_device_query(int device, pic_device_info *info, pic_error *err);

/** Tries an operation from many threads on one address. PIC_ERR_DEVICE, with the names of the type
 *  and the operation, unless that gives the serial result. */
PIC_API pic_status pic_device_try_atomic(int device, pic_atomic_type type,
                                         pic_atomic_operation operation, pic_error *err);
