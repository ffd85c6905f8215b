/* The library only returns errors. The examples use check() to print the message and stop. */
#pragma once

#include <pic/pic.h>
#include <stdio.h>

static pic_error err;

static inline void check(pic_status status)
{
    if (status != PIC_OK) {
        fprintf(stderr, "error: %s\n", err.message);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}
