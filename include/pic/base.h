/* What every header of libpic needs: error codes, and the macro that exports a function.
 *
 * In these headers, the device is the GPU if there is one, and otherwise the host. A function that
 * is marked "Collective" must be called by all MPI ranks together. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define PIC_API extern "C" __attribute__((visibility("default")))
#else
#define PIC_API __attribute__((visibility("default")))
#endif

typedef enum {
    PIC_OK = 0,
    PIC_ERR_INPUT = 1, /* a bad argument, deck or checkpoint */
    PIC_ERR_MEMORY = 2,
    PIC_ERR_IO = 3,
    PIC_ERR_NUMERICS = 4, /* a value that is not finite, or a solve that does not converge */
    PIC_ERR_OUTSIDE = 5,  /* particles that are in none of this rank's boxes */
    PIC_ERR_DEVICE = 6,   /* a pointer to the wrong memory, or an operation that a device lacks */
} pic_status;

enum { PIC_MESSAGE_SIZE = 1024 };

/** A function that returns a status also stores it here, with a message that gives the cause. You
 *  may pass NULL in place of a pic_error. */
typedef struct {
    pic_status status;
    char message[PIC_MESSAGE_SIZE];
} pic_error;

/** The library's version, such as "0.1.0". */
PIC_API const char *pic_version(void);
