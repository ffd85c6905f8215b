#include "process.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

gpu_state gpu;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static u64 random_state;

u64 setting(const char *name, u64 otherwise)
{
    char full_name[64];
    snprintf(full_name, sizeof full_name, "SIMULATED_GPU_%s", name);
    const char *text = getenv(full_name);
    if (!text || !*text)
        return otherwise;
    char *end;
    const u64 value = strtoull(text, &end, 10);
    if (*end)
        gpu_fault(0, "%s must be a whole number, but is %s", full_name, text);
    return value;
}

int lock_driver(void)
{
    return pthread_mutex_lock(&lock);
}

void unlock_driver(const int *locked)
{
    pthread_mutex_unlock(&lock);
}

void *resized(void *memory, size_t old_bytes, size_t bytes)
{
    char *larger = realloc(memory, bytes);
    if (!larger)
        gpu_fault(0, "the host is out of memory");
    memset(larger + old_bytes, 0, bytes - old_bytes);
    return larger;
}

void *reserve(u64 address, u64 bytes, int protection, int file)
{
    const int flags = (address ? MAP_FIXED_NOREPLACE : 0) | MAP_NORESERVE |
                      (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
    void *memory = mmap((void *)address, bytes, protection, flags, file, 0);
    if (memory == MAP_FAILED)
        gpu_fault(0, "cannot reserve addresses: %s", strerror(errno));
    madvise(memory, bytes, MADV_DONTDUMP);
    madvise(memory, bytes, MADV_NOHUGEPAGE); /* they are touched sparsely */
    return memory;
}

__attribute__((constructor)) static void read_seed(void)
{
    random_state = setting("SEED", 0);
}

bool is_shuffled(void)
{
    return random_state != 0;
}

u32 random_below(u32 limit)
{
    random_state = random_state * 6364136223846793005UL + 1442695040888963407UL;
    return (random_state >> 32) * limit >> 32;
}

void shuffle(u32 *items, u32 count)
{
    for (u32 k = 1; k < count && is_shuffled(); k++) {
        const u32 other = random_below(k + 1), item = items[k];
        items[k] = items[other];
        items[other] = item;
    }
}
