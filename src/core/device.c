#include "core/device.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#if PIC_OFFLOAD
/* libomptarget exports these, but omp.h does not declare them. */
void *llvm_omp_target_alloc_host(size_t size, int device);
void llvm_omp_target_free_host(void *memory, int device);
#endif

enum { CACHE_LINE = 64, PAGE = 4096, HUGE_PAGE = 2 << 20 };

/* Under OMP_TARGET_OFFLOAD=DISABLED, LLVM still counts the devices, but runs nothing on them. */
static bool runs_kernels(int id)
{
    bool is_host = true;
#if PIC_OFFLOAD
#pragma omp target device(id) map(from : is_host)
    is_host = omp_is_initial_device();
#endif
    (void)id;
    return !is_host;
}

pic_device pic_host_as_device(void)
{
    return (pic_device){.id = omp_get_initial_device(), .is_host = true, .mpi_reaches = true};
}

pic_device pic_device_open(int rank_on_node)
{
    const int count = omp_get_num_devices();
    const int id = count ? (omp_get_default_device() + rank_on_node) % count : 0;
    if (count == 0 || !runs_kernels(id))
        return pic_host_as_device();
    return (pic_device){.id = id};
}

void pic_device_describe(const pic_device *device, char *text, size_t size)
{
    if (device->is_host)
        snprintf(text, size, "host");
    else
        snprintf(text, size, "%s device %d of %d", PIC_DEVICE, device->id, omp_get_num_devices());
}

/* The host's omp_target_alloc is plain malloc, whose blocks would split every vector load. Huge
 * pages, where the system grants them, save page faults and TLB misses. */
static void *host_alloc(size_t bytes)
{
    char *memory = aligned_alloc(CACHE_LINE, bytes);
    if (memory && bytes >= HUGE_PAGE)
        madvise(memory + (-(uintptr_t)memory & (PAGE - 1)), bytes - PAGE, MADV_HUGEPAGE);
    return memory;
}

static void *spill(const pic_device *device, size_t bytes)
{
    pic_spill *spilt = device->spill;
    void **blocks =
        spilt && spilt->is_allowed && !device->is_host
            ? (void **)realloc((void *)spilt->blocks, (spilt->count + 1) * sizeof *blocks)
            : NULL;
    if (!blocks)
        return NULL;
    spilt->blocks = blocks;
    spilt->has_happened = true;
    blocks[spilt->count] = pic_pinned_alloc(device, bytes, 1, &(pic_error){0});
    return blocks[spilt->count] ? blocks[spilt->count++] : NULL;
}

/* False if the memory is the device's own. */
static bool free_spilt(const pic_device *device, const void *memory)
{
    pic_spill *spilt = device->spill;
    for (int k = 0; spilt && k < spilt->count; k++) {
        if (spilt->blocks[k] == memory) {
            pic_pinned_free(device, spilt->blocks[k]);
            spilt->blocks[k] = spilt->blocks[--spilt->count];
            return true;
        }
    }
    return false;
}

void *pic_device_alloc(const pic_device *device, size_t count, size_t size, pic_error *err)
{
    const size_t bytes = (count * size / CACHE_LINE + 1) * CACHE_LINE;
#if PIC_OFFLOAD
    void *memory = device->is_host ? host_alloc(bytes) : omp_target_alloc(bytes, device->id);
#else
    void *memory = host_alloc(bytes);
#endif
    memory = memory ? memory : spill(device, bytes);
    if (!memory)
        pic_fail(err, PIC_ERR_MEMORY, "out of %s memory: cannot allocate another %.3g MB",
                 device->is_host ? "host" : "device", 1e-6 * (double)bytes);
    return memory;
}

void *pic_device_zeros(const pic_device *device, size_t count, size_t size, pic_error *err)
{
    void *memory = pic_device_alloc(device, count, size, err);
    if (memory)
        pic_device_clear(device, memory, count * size);
    return memory;
}

void *pic_device_clone(const pic_device *device, const void *host, size_t count, size_t size,
                       pic_error *err)
{
    void *memory = pic_device_alloc(device, count, size, err);
    if (memory)
        pic_upload(device, memory, host, count * size);
    return memory;
}

void pic_device_free(const pic_device *device, const void *memory)
{
    if (free_spilt(device, memory))
        return;
    if (device->is_host)
        free((void *)memory);
#if PIC_OFFLOAD
    else if (memory)
        omp_target_free((void *)memory, device->id);
#endif
}

void *pic_pinned_alloc(const pic_device *device, size_t count, size_t size, pic_error *err)
{
#if PIC_OFFLOAD
    if (!device->is_host) {
        void *memory = llvm_omp_target_alloc_host(count * size + 1, device->id);
        if (!memory)
            pic_fail(err, PIC_ERR_MEMORY, "out of pinned host memory: cannot allocate %.3g MB",
                     1e-6 * (double)(count * size));
        return memory ? memset(memory, 0, count * size) : NULL;
    }
#endif
    (void)device;
    return pic_alloc(count, size, err);
}

void pic_pinned_free(const pic_device *device, void *memory)
{
#if PIC_OFFLOAD
    if (memory && !device->is_host) {
        llvm_omp_target_free_host(memory, device->id);
        return;
    }
#endif
    (void)device;
    free(memory);
}

void *pic_message_alloc(const pic_device *device, size_t count, size_t size, pic_error *err)
{
    return (device->mpi_reaches ? pic_device_alloc : pic_pinned_alloc)(device, count, size, err);
}

void pic_message_free(const pic_device *device, void *memory)
{
    if (device->mpi_reaches)
        pic_device_free(device, memory);
    else
        pic_pinned_free(device, memory);
}

/* MPI has no standard way to ask. The variable is that of Cray's MPICH. */
bool pic_mpi_is_gpu_aware(void)
{
#ifdef OMPI_HAVE_MPI_EXT_CUDA
    if (!strcmp(PIC_DEVICE, "nvidia"))
        return MPIX_Query_cuda_support();
#endif
#ifdef OMPI_HAVE_MPI_EXT_ROCM
    if (!strcmp(PIC_DEVICE, "amd"))
        return MPIX_Query_rocm_support();
#endif
#ifdef CRAY_MPICH_VERSION
    const char *enabled = getenv("MPICH_GPU_SUPPORT_ENABLED");
    return enabled && !strcmp(enabled, "1");
#else
    return false;
#endif
}

static void copy(const pic_device *device, void *to, int to_id, const void *from, int from_id,
                 size_t bytes)
{
    if (bytes == 0)
        return;
    if (device->is_host)
        memcpy(to, from, bytes);
#if PIC_OFFLOAD
    else if (omp_target_memcpy(to, from, bytes, 0, 0, to_id, from_id) != 0)
        abort(); /* a lost device, on which the runtime also aborts any launch */
#endif
    (void)to_id, (void)from_id;
}

void pic_upload(const pic_device *device, void *to, const void *from, size_t bytes)
{
    copy(device, to, device->id, from, omp_get_initial_device(), bytes);
}

void pic_download(const pic_device *device, void *to, const void *from, size_t bytes)
{
    copy(device, to, omp_get_initial_device(), from, device->id, bytes);
}

void pic_device_copy(const pic_device *device, void *to, const void *from, size_t bytes)
{
    copy(device, to, device->id, from, device->id, bytes);
}

void pic_device_clear(const pic_device *device, void *memory, size_t bytes)
{
    if (device->is_host) {
        memset(memory, 0, bytes);
        return;
    }
    /* Whole words, and the odd bytes before and after them. */
    typedef uint64_t word __attribute__((may_alias));
    unsigned char *first = memory;
    const int64_t before = pic_min((int64_t)(-(uintptr_t)first % sizeof(word)), (int64_t)bytes);
    const int64_t words = (int64_t)((bytes - before) / sizeof(word));
    const int64_t after = (int64_t)((bytes - before) % sizeof(word));
    const int64_t count = pic_max(words, sizeof(word));
    PIC_KERNEL(device, count, first)
    for (int64_t i = 0; i < count; i++) {
        if (i < before)
            first[i] = 0;
        if (i < words)
            ((word *)(first + before))[i] = 0;
        if (i < after)
            first[bytes - 1 - i] = 0;
    }
}
