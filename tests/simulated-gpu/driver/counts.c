#include "counts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "process.h"

typedef struct {
    const kernel *kernel;
    counts counts;
} kernel_counts;

static const char *const call_names[CALLS] = {"(to device)", "(to host)",         "(within device)",
                                              "(allocate)",  "(allocate pinned)", "(wait)"};
static counts calls[CALLS];
static kernel_counts *kernels;
static size_t kernel_count;
static u64 launches;

/* NULL if the environment names no file. Several ranks may append to one. */
static FILE *open_table(const char *setting_name)
{
    const char *path = getenv(setting_name);
    if (!path || !*path)
        return NULL;
    FILE *file = fopen(path, "ae");
    if (!file)
        gpu_fault(0, "cannot write %s: %s", path, strerror(errno));
    setlinebuf(file);
    flock(fileno(file), LOCK_EX);
    if (lseek(fileno(file), 0, SEEK_END) == 0)
        fputs("name,calls,blocks,threads,instructions,longest_thread,longest_block,global_loaded,"
              "global_stored,shared_bytes,local_bytes,global_atomics,shared_atomics,hottest_atomic,"
              "pinned_accesses,barriers,mallocs,registers,stack,shared,process\n",
              file);
    flock(fileno(file), LOCK_UN);
    return file;
}

static void print_row(FILE *file, const kernel *k, const counts *c)
{
    fprintf(file,
            "%s,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%lu,%u,%d,%u,%d\n",
            k->name, c->launches, c->blocks, c->threads, c->instructions, c->longest_thread,
            c->longest_block, c->bytes[GLOBAL][READ], c->bytes[GLOBAL][WRITE],
            c->bytes[IN_SHARED][READ] + c->bytes[IN_SHARED][WRITE],
            c->bytes[LOCAL][READ] + c->bytes[LOCAL][WRITE], c->atomics[GLOBAL],
            c->atomics[IN_SHARED], c->hottest_atomic, c->pinned_accesses, c->barriers, c->mallocs,
            k->registers, k->stack_bytes, k->shared_bytes, getpid());
}

static void add(counts *sum, const counts *more, const kernel *k)
{
    static FILE *trace;
    for (size_t n = 0; n < sizeof *sum / sizeof(u64); n++)
        ((u64 *)sum)[n] += ((const u64 *)more)[n];
    if (trace || (trace = open_table("SIMULATED_GPU_TRACE")))
        print_row(trace, k, more);
}

static counts of_bytes(u64 bytes)
{
    return (counts){.launches = 1, .bytes[GLOBAL][WRITE] = bytes};
}

void count_call(call which, u64 bytes)
{
    LOCKED;
    const counts one = of_bytes(bytes);
    add(&calls[which], &one, &(kernel){.name = call_names[which]});
}

void count_launch(const kernel *launched)
{
    size_t k = 0;
    while (k < kernel_count && kernels[k].kernel != launched)
        k++;
    if (k == kernel_count) {
        kernels = resized(kernels, k * sizeof *kernels, ++kernel_count * sizeof *kernels);
        kernels[k].kernel = launched;
    }
    add(&kernels[k].counts, &gpu.counts, launched);
    launches++;
}

void write_counts(u64 peak_bytes, u64 leaked_bytes)
{
    FILE *file = open_table("SIMULATED_GPU_COUNTS");
    if (!file)
        return;
    for (size_t k = 0; k < kernel_count; k++)
        print_row(file, kernels[k].kernel, &kernels[k].counts);
    for (int k = 0; k < CALLS; k++)
        print_row(file, &(kernel){.name = call_names[k]}, &calls[k]);
    const counts peak = of_bytes(peak_bytes), leaked = of_bytes(leaked_bytes);
    print_row(file, &(kernel){.name = "(peak memory)"}, &peak);
    print_row(file, &(kernel){.name = "(leaked memory)"}, &leaked);
    fclose(file);
}

/* Atomics on one address take turns. Where two share a slot, the more frequent one keeps it. */
void gpu_count_atomic(u64 address)
{
    static struct tally {
        u64 address, launch, count;
    } slots[1 << 16];
    struct tally *slot = &slots[address * 0x9e3779b97f4a7c15 >> 48];
    if (slot->launch != launches || slot->count == 0)
        *slot = (struct tally){address, launches, 0};
    slot->count += slot->address == address ? 1 : -1;
    if (slot->count > gpu.counts.hottest_atomic)
        gpu.counts.hottest_atomic = slot->count;
}
