/* Errors and warnings. Library code returns them; only main prints one and exits. */
#pragma once

#include <mpi.h>

#include "pic/base.h"

/* Inside the library a pic_error starts zeroed, and its first failure sticks, so that several calls
 * may share one check. */

/** Records a failure unless there is one already, and returns err->status. */
__attribute__((format(printf, 3, 4))) pic_status pic_fail(pic_error *err, pic_status status,
                                                          const char *format, ...);

/** Gives every rank the error of the lowest rank that has one. Collective. */
pic_status pic_agree(MPI_Comm comm, pic_error *err);

#define PIC_TRY(call)                                                                              \
    do {                                                                                           \
        const pic_status tried_ = (call);                                                          \
        if (tried_ != PIC_OK)                                                                      \
            return tried_;                                                                         \
    } while (0)

/** Zeroed host memory, for free(); a count of 0 is fine. On failure, NULL and an error. */
void *pic_alloc(size_t count, size_t size, pic_error *err);

/** Makes room for one more item in an array of `count` that has grown from NULL only through this
 *  call, and returns its new address. On failure, NULL and an error; `array` stays. */
void *pic_grow(void *array, size_t count, size_t size, pic_error *err);

enum { PIC_MAX_WARNINGS = 64 };

/** Starts zeroed. Warnings past the limit are dropped, and the last one says so. */
typedef struct {
    int count;
    char text[PIC_MAX_WARNINGS][PIC_MESSAGE_SIZE];
} pic_warnings;

__attribute__((format(printf, 2, 3))) void pic_warn(pic_warnings *warnings, const char *format,
                                                    ...);
