#include "core/device_memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/text.h"

double pic_host_memory(void)
{
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

/* OpenMP tells neither a GPU's name nor its memory. The two drivers' calls have the same forms, and
 * number the devices as OpenMP does. */
#define IS_CUDA (PIC_DEVICE[0] == 'n')

static void *open_driver(void)
{
    return dlopen(IS_CUDA ? "libcuda.so.1" : "libamdhip64.so", RTLD_LAZY | RTLD_NODELETE);
}

static void ask_driver(int id, pic_device_info *info)
{
    void *driver = open_driver();
    if (!driver)
        return;
    int (*find)(int *, int) = dlsym(driver, IS_CUDA ? "cuDeviceGet" : "hipDeviceGet");
    int (*name)(char *, int, int) = dlsym(driver, IS_CUDA ? "cuDeviceGetName" : "hipDeviceGetName");
    int (*size)(size_t *, int) =
        dlsym(driver, IS_CUDA ? "cuDeviceTotalMem_v2" : "hipDeviceTotalMem");
    int handle;
    size_t bytes;
    if (find && name && size && find(&handle, id) == 0 && size(&bytes, handle) == 0) {
        name(info->name, sizeof info->name, handle);
        info->memory = bytes;
    }
    dlclose(driver);
}

/* CUDA answers for the device that this thread last used, and HIP for the one that it is told. */
double pic_device_room(const pic_device *device)
{
    if (!PIC_IS_GPU || device->is_host)
        return pic_host_memory();
    void *driver = open_driver();
    if (!driver)
        return 0;
    int (*choose)(int) = dlsym(driver, "hipSetDevice");
    int (*ask)(size_t *, size_t *) = dlsym(driver, IS_CUDA ? "cuMemGetInfo_v2" : "hipMemGetInfo");
    size_t left, all;
    const bool is_known =
        (IS_CUDA || (choose && choose(device->id) == 0)) && ask && ask(&left, &all) == 0;
    dlclose(driver);
    return is_known ? (double)left : 0;
}

/* LLVM's runtime asks NVIDIA's driver to sleep; its own waits for AMD spin already. */
void pic_device_set_wait(const pic_device *device, bool spins)
{
    enum { CU_CTX_SCHED_SPIN = 1, CU_CTX_SCHED_BLOCKING_SYNC = 4 };
    void *driver = IS_CUDA && !device->is_host ? open_driver() : NULL;
    if (!driver)
        return;
    int (*find)(int *, int) = dlsym(driver, "cuDeviceGet");
    int (*set_flags)(int, unsigned) = dlsym(driver, "cuDevicePrimaryCtxSetFlags_v2");
    int handle;
    if (find && set_flags && find(&handle, device->id) == 0)
        set_flags(handle, spins ? CU_CTX_SCHED_SPIN : CU_CTX_SCHED_BLOCKING_SYNC);
    dlclose(driver);
}

pic_device_info pic_device_survey(const pic_device *device)
{
    pic_device_info info = {.is_host = device->is_host};
    snprintf(info.name, sizeof info.name, "%s", PIC_DEVICE);
    if (device->is_host)
        strcpy(info.name, "host");
    if (PIC_IS_GPU && !device->is_host)
        ask_driver(device->id, &info);
    else
        info.memory = (uint64_t)pic_host_memory();
    return info;
}

/* The system tries the read, so a failure is no crash. */
static bool host_cannot_read(const void *pointer)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return false;
    const bool is_barred = write(ends[1], pointer, 1) < 0 && errno == EFAULT;
    close(ends[0]);
    close(ends[1]);
    return is_barred;
}

pic_status pic_check_host_pointer(const void *pointer, const char *what, pic_error *err)
{
    if (host_cannot_read(pointer))
        pic_fail(err, PIC_ERR_DEVICE, "%s must be in the host's memory, but is not", what);
    return err->status;
}

pic_status pic_check_pointer(const pic_device *device, const void *own, const void *pointer,
                             const char *what, pic_error *err)
{
    if (device->is_host)
        return pic_check_host_pointer(
            pointer, PIC_TEXT(128, "the library runs on the host here, so %s", what), err);
    if (host_cannot_read(pointer))
        return err->status;
#if PIC_OFFLOAD
    if (omp_target_is_present(pointer, device->id))
        return pic_fail(err, PIC_ERR_DEVICE,
                        "%s is a host pointer; pass that of its mapped copy, by use_device_ptr",
                        what);
#endif
    if (host_cannot_read(own))
        pic_fail(err, PIC_ERR_DEVICE,
                 "%s is a host pointer, but must point to the memory of device %d, as from "
                 "omp_target_alloc",
                 what, device->id);
    return err->status;
}
