#include "memory.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "counts.h"
#include "cuda_status.h"
#include "process.h"
#include "report.h"

enum { PAGE = 4096 };
enum { STACK_LIMIT, PRINTF_LIMIT, HEAP_LIMIT, LIMITS };

typedef struct {
    u64 address, bytes;
    memory_kind kind;
} allocation;

static allocation *allocations; /* in the order of their addresses, which are never used again */
static size_t allocation_count;
static u64 in_use[MEMORY_KINDS], peak, capacity, limits[LIMITS] = {1024, 1 << 20, 8 << 20};

static u8 *shadow(u64 address)
{
    return (u8 *)SHADOW + (address - ARENA) / 16;
}

void gpu_poison(u64 address, u64 bytes)
{
    u64 *words = BACKING_OF(address);
    for (u64 k = 0; k < (bytes + 7) / 8; k++)
        words[k] = POISON;
}

static void mark_usable(u64 address, u64 bytes)
{
    memset(shadow(address), 16, bytes / 16);
    shadow(address)[bytes / 16] = bytes % 16;
}

/* The last allocation that starts at or before an address. */
static allocation *nearest(u64 address)
{
    size_t low = 0, high = allocation_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (allocations[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address - ARENA < ARENA_SIZE ? &allocations[low - 1] : NULL;
}

const char *describe_address(u64 address)
{
    static char text[128];
    const char *kinds[] = {"freed", "device", "pinned", "heap", "a variable's"};
    const allocation *a = nearest(address);
    if (address - ARENA >= ARENA_SIZE)
        return address < 1 << 20 ? "near NULL" : "not the device's: pageable host memory, or none";
    if (a)
        snprintf(text, sizeof text, "at byte %lu of %lu bytes of %s memory", address - a->address,
                 a->bytes, kinds[a->kind]);
    else if (address >= STACKS)
        snprintf(text, sizeof text, "at byte %lu of thread %lu's stack",
                 (address - STACKS) % STACK_SIZE, (address - STACKS) / STACK_SIZE % 1024);
    else
        snprintf(text, sizeof text, "at byte %lu of shared memory", address % SHARED_SIZE);
    return text;
}

u64 allocate(u64 bytes, memory_kind kind)
{
    static u64 unused[2] = {ALLOCATIONS, PINNED_PAGES};
    LOCKED;
    u64 *next = &unused[kind == PINNED];
    const u64 unit = kind == PINNED || bytes >= 16 * PAGE ? PAGE : 256;
    const u64 address = (*next + unit - 1) & -unit, extent = (bytes + unit) & -unit;
    if (bytes > (kind == HEAP ? limits[HEAP_LIMIT] : capacity) - in_use[kind] && kind != PINNED)
        return 0;
    if (bytes > ARENA_SIZE ||
        address + extent > (kind == PINNED ? ARENA + ARENA_SIZE : PINNED_PAGES))
        return 0;
    *next = address + extent + 256;
    in_use[kind] += bytes;
    peak = in_use[DEVICE] > peak ? in_use[DEVICE] : peak;
    if (allocation_count % 1024 == 0)
        allocations = resized(allocations, allocation_count * sizeof *allocations,
                              (allocation_count + 1024) * sizeof *allocations);
    size_t place = allocation_count++;
    for (; place && allocations[place - 1].address > address; place--)
        allocations[place] = allocations[place - 1];
    allocations[place] = (allocation){address, bytes, kind};
    if (kind != VARIABLE)
        gpu_poison(address, bytes);
    mark_usable(address, bytes);
    if (kind == PINNED)
        mprotect((void *)address, extent, PROT_READ | PROT_WRITE);
    return address;
}

static int release(u64 address, memory_kind kind)
{
    LOCKED;
    allocation *a = nearest(address);
    if (!address)
        return OK;
    if (!a || a->address != address || a->kind != kind)
        gpu_fault(0, "a wrong free of %#lx, which is %s", address, describe_address(address));
    memset(shadow(address), 0, a->bytes / 16 + 1);
    if (kind == PINNED)
        mprotect((void *)address, a->bytes + 1, PROT_NONE);
    if (address % PAGE == 0)
        madvise(BACKING_OF(address), a->bytes & -PAGE, MADV_REMOVE);
    in_use[kind] -= a->bytes;
    a->kind = FREED;
    return OK;
}

u64 gpu_malloc(u64 bytes)
{
    gpu.counts.mallocs++;
    return allocate(bytes, HEAP);
}
void gpu_free(u64 address)
{
    release(address, HEAP);
}

static void *whole_range(u64 address, size_t bytes)
{
    LOCKED;
    const allocation *a = nearest(address);
    if (!a || a->kind == FREED || address + bytes > a->address + a->bytes)
        gpu_fault(0, "a copy of %zu bytes at %#lx, which is %s", bytes, address,
                  describe_address(address));
    return BACKING_OF(address);
}

static void on_segmentation_fault(int number, siginfo_t *info, void *context)
{
    const u64 address = (u64)info->si_addr;
    if (address - ARENA < ARENA_SIZE)
        gpu_fault(0, "the host touched %#lx, which is %s", address, describe_address(address));
    signal(number, SIG_DFL);
}

void open_memory(void)
{
    LOCKED;
    if (capacity)
        return;
    capacity = setting("MIB", 81000) << 20;
    const int file = memfd_create("simulated-gpu", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, ARENA_SIZE))
        gpu_fault(0, "cannot make the device's memory: %s", strerror(errno));
    reserve(ARENA, ARENA_SIZE, setting("HOST_ACCESS", 0) ? PROT_READ | PROT_WRITE : PROT_NONE,
            file);
    reserve(BACKING, ARENA_SIZE, PROT_READ | PROT_WRITE, file);
    reserve(SHADOW, ARENA_SIZE / 16, PROT_READ | PROT_WRITE, -1);
    close(file);
    const struct sigaction action = {.sa_sigaction = on_segmentation_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
}

__attribute__((destructor)) static void close_memory(void)
{
    if (capacity)
        write_counts(peak, in_use[DEVICE] + in_use[PINNED] + in_use[HEAP]);
    fail_on_findings();
}

void open_shared_memory(const image *owner, u64 base)
{
    for (const variable *v = owner->variables; v < owner->variables + owner->variable_count; v++) {
        if (!v->is_shared)
            continue;
        if (v->offset + v->size >= SHARED_SIZE)
            gpu_fault(0, "the image has too many shared variables");
        mark_usable(base + v->offset, v->size);
        gpu_poison(base + v->offset, v->size);
    }
}

void close_shared_memory(const image *owner, u64 base)
{
    for (const variable *v = owner->variables; v < owner->variables + owner->variable_count; v++)
        if (v->is_shared)
            memset(shadow(base + v->offset), 0, v->size / 16 + 1);
}

u32 requested_stack_bytes(void)
{
    return limits[STACK_LIMIT];
}

int cuMemAlloc_v2(u64 *address, size_t bytes)
{
    count_call(ALLOCATE, bytes);
    if (!bytes)
        return INVALID_VALUE;
    return (*address = allocate(bytes, DEVICE)) ? OK : OUT_OF_MEMORY;
}

int cuMemAllocHost_v2(u64 *address, size_t bytes)
{
    count_call(ALLOCATE_PINNED, bytes);
    return (*address = allocate(bytes, PINNED)) ? OK : OUT_OF_MEMORY;
}

int cuMemFree_v2(u64 address)
{
    return release(address, DEVICE);
}
int cuMemFreeHost(u64 address)
{
    return release(address, PINNED);
}

int cuMemcpyHtoD_v2(u64 to, const void *from, size_t bytes)
{
    memcpy(whole_range(to, bytes), from, bytes);
    count_call(TO_DEVICE, bytes);
    return OK;
}

int cuMemcpyDtoH_v2(void *to, u64 from, size_t bytes)
{
    memcpy(to, whole_range(from, bytes), bytes);
    count_call(TO_HOST, bytes);
    return OK;
}

int cuMemcpyDtoDAsync_v2(u64 to, u64 from, size_t bytes)
{
    if (to != from && to < from + bytes && from < to + bytes)
        gpu_fault(0, "a copy of %zu bytes within the device overlaps itself", bytes);
    memmove(whole_range(to, bytes), whole_range(from, bytes), bytes);
    count_call(WITHIN_DEVICE, bytes);
    return OK;
}

int cuMemcpyHtoDAsync_v2(u64 to, const void *from, size_t bytes)
    __attribute__((alias("cuMemcpyHtoD_v2")));
int cuMemcpyDtoHAsync_v2(void *to, u64 from, size_t bytes)
    __attribute__((alias("cuMemcpyDtoH_v2")));

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    *bytes = capacity;
    return OK;
}

int cuMemGetInfo_v2(size_t *left, size_t *all)
{
    *left = capacity - in_use[DEVICE];
    *all = capacity;
    return OK;
}

int cuCtxGetLimit(size_t *value, u32 limit)
{
    if (limit >= LIMITS)
        return NOT_SUPPORTED;
    *value = limits[limit];
    return OK;
}

int cuCtxSetLimit(u32 limit, size_t value)
{
    if (limit >= LIMITS)
        return NOT_SUPPORTED;
    limits[limit] = value;
    return OK;
}
