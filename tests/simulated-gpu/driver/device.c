/* The calls about devices, contexts, streams and events that LLVM 19's offload runtime makes of
 * libcuda.so.1. Every call finishes before it returns, so streams and events hold nothing. */
#include <stdio.h>
#include <stdlib.h>

#include "counts.h"
#include "cuda_status.h"
#include "h100.h"
#include "memory.h"
#include "process.h"

int cuInit(unsigned flags)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible && *visible != '0')
        return NO_DEVICE;
    gpu.finds_races = setting("RACES", 0);
    gpu.most_instructions = setting("MOST_INSTRUCTIONS", 10000000000);
    open_memory();
    return OK;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    /* clang-format off */
    static const int values[128] = {
        [1] = MOST_THREADS,
        [2] = 1024, [3] = 1024, [4] = 64,          /* a block's extents */
        [5] = INT32_MAX, [6] = 65535, [7] = 65535, /* a grid's */
        [8] = MOST_SHARED_BYTES,
        [9] = 65536,                               /* constant memory */
        [10] = WARP,
        [12] = REGISTERS,
        [16] = MULTIPROCESSORS,
        [39] = 2048,                               /* threads on a multiprocessor */
        [41] = 1,                                  /* unified addressing */
        [75] = 9, [76] = 0,                        /* compute capability */
    };
    /* clang-format on */
    *value = attribute < 128 ? values[attribute] : 0;
    return OK;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, size, "Simulated H100");
    return OK;
}

int cuDeviceGetCount(int *count)
{
    *count = (int)setting("DEVICES", 1);
    return OK;
}

int cuDeviceGet(int *device, int number)
{
    *device = number;
    return (u64)number < setting("DEVICES", 1) ? OK : INVALID_VALUE;
}

int cuCtxGetDevice(int *device)
{
    *device = 0;
    return OK;
}

int cuDriverGetVersion(int *version)
{
    *version = 12060;
    return OK;
}

int cuDevicePrimaryCtxGetState(int device, u32 *flags, int *is_active)
{
    *flags = 0;
    *is_active = 0;
    return OK;
}

int cuStreamSynchronize(void *stream)
{
    count_call(WAIT, 0);
    return OK;
}

int cuGetErrorString(int error, const char **text)
{
    *text = error == OUT_OF_MEMORY ? "out of memory" : error == NOT_FOUND ? "not found" : "refused";
    return OK;
}

static int make_handle(void **handle)
{
    static uintptr_t handles;
    LOCKED;
    *handle = (void *)(16 * ++handles);
    return OK;
}

static int succeed(void)
{
    return OK;
}

#define MAKES_A_HANDLE(name) int name(void **handle) __attribute__((alias("make_handle")))
#define SUCCEEDS(name) int name(void) __attribute__((alias("succeed")))
/* The runtime insists on finding these. */
#define ABSENT(name)                                                                               \
    int name(void)                                                                                 \
    {                                                                                              \
        gpu_fault(0, #name " is not simulated");                                                   \
    }

MAKES_A_HANDLE(cuDevicePrimaryCtxRetain);
MAKES_A_HANDLE(cuStreamCreate);
MAKES_A_HANDLE(cuEventCreate);

SUCCEEDS(cuCtxSetCurrent);
SUCCEEDS(cuDevicePrimaryCtxRelease_v2);
SUCCEEDS(cuDevicePrimaryCtxSetFlags_v2);
SUCCEEDS(cuModuleUnload);
SUCCEEDS(cuStreamDestroy_v2);
SUCCEEDS(cuStreamQuery);
SUCCEEDS(cuStreamWaitEvent);
SUCCEEDS(cuEventRecord);
SUCCEEDS(cuEventSynchronize);
SUCCEEDS(cuEventDestroy);

ABSENT(cuMemAllocManaged)
ABSENT(cuMemAllocAsync)
ABSENT(cuMemFreeAsync)
ABSENT(cuMemcpyPeerAsync)
ABSENT(cuDeviceCanAccessPeer)
ABSENT(cuCtxEnablePeerAccess)
ABSENT(cuMemUnmap)
ABSENT(cuMemRelease)
ABSENT(cuMemAddressFree)
ABSENT(cuMemAddressReserve)
ABSENT(cuMemMap)
ABSENT(cuMemCreate)
ABSENT(cuMemSetAccess)
ABSENT(cuMemGetAllocationGranularity)
ABSENT(cuMemGetInfo)
