#include "core/error.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

pic_status pic_fail(pic_error *err, pic_status status, const char *format, ...)
{
    if (err->status == PIC_OK) {
        va_list args;
        va_start(args, format);
        vsnprintf(err->message, sizeof err->message, format, args);
        va_end(args);
        err->status = status;
    }
    return err->status;
}

pic_status pic_agree(MPI_Comm comm, pic_error *err)
{
    if (comm == MPI_COMM_SELF)
        return err->status;
    int first = INT_MAX;
    if (err->status != PIC_OK)
        MPI_Comm_rank(comm, &first);
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm);
    if (first != INT_MAX)
        MPI_Bcast(err, sizeof *err, MPI_BYTE, first, comm);
    return err->status;
}

void *pic_alloc(size_t count, size_t size, pic_error *err)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        pic_fail(err, PIC_ERR_MEMORY, "out of host memory: cannot allocate %.3g MB",
                 1e-6 * (double)count * (double)size);
    return memory;
}

void *pic_grow(void *array, size_t count, size_t size, pic_error *err)
{
    if (count & (count - 1)) /* the capacity is the next power of two */
        return array;
    void *grown = reallocarray(array, count ? 2 * count : 1, size);
    if (!grown)
        pic_fail(err, PIC_ERR_MEMORY, "out of host memory for a list of %zu items", count);
    return grown;
}

void pic_warn(pic_warnings *warnings, const char *format, ...)
{
    if (warnings->count == PIC_MAX_WARNINGS) {
        snprintf(warnings->text[PIC_MAX_WARNINGS - 1], PIC_MESSAGE_SIZE,
                 "further warnings were left out");
        return;
    }
    va_list args;
    va_start(args, format);
    vsnprintf(warnings->text[warnings->count++], PIC_MESSAGE_SIZE, format, args);
    va_end(args);
}
