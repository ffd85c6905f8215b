/* What the driver shares with translated PTX. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

/* A kernel's addresses all lie in one arena: each block's shared memory, each thread's stack, and
 * then the allocations. The host can touch only its pinned pages. Kernels go through a second
 * mapping at BACKING, after a look at SHADOW, which says how many of each 16 bytes are in use. */
#define ARENA 0x200000000000UL
#define BACKING 0x210000000000UL
#define SHADOW 0x220000000000UL
#define ARENA_SIZE (320UL << 30)
#define SHARED (ARENA + (1UL << 20))
#define SHARED_SIZE (1UL << 20)
#define STACKS (ARENA + (1UL << 30))
#define STACK_SIZE ((512UL << 10) + 320) /* staggered, for the host's caches */
#define ALLOCATIONS (ARENA + (72UL << 30))
#define PINNED_PAGES (ARENA + (288UL << 30))

enum { GLOBAL, IN_SHARED, LOCAL, GENERIC }; /* state spaces */
enum { READ, WRITE, ATOMIC, ATOMIC_READ, ATOMIC_WRITE };
enum { ACQUIRES = 1, RELEASES = 2 }; /* what a fence does */

/* New memory holds this: not a number as a double or a float, and huge as an integer. */
#define POISON 0x7ff7a5a57ff7a5a5UL

typedef struct {
    const char *name;
    u32 size, is_shared;
    u32 offset; /* in shared memory */
} variable;

typedef struct {
    const char *name;
    u32 parameter_count, parameter_offsets[129]; /* the last is their size */
    u32 most_threads, registers, shared_bytes;
    int stack_bytes; /* negative if the linker could not bound it */
} kernel;

typedef struct {
    u32 variable_count, kernel_count;
    const variable *variables;
    const kernel *kernels;
    void (*initialise)(void);
} image;

typedef struct {
    u64 instructions;
    u64 stack, stack_top; /* the arena's addresses of its PTX locals */
    u32 id;
    u32 frames; /* its stack's size by ptxas, spills included */
} thread;

typedef struct {
    u64 launches, blocks, threads, instructions, longest_thread, longest_block;
    u64 bytes[3][2], atomics[3]; /* by state space, and then READ or WRITE */
    u64 hottest_atomic, pinned_accesses, barriers, mallocs;
} counts;

typedef struct {
    thread *self;
    u64 shared; /* the address of the running block's shared memory */
    u32 block, blocks, threads, stack_limit;
    u64 most_instructions;
    bool finds_races;
    const u64 *addresses; /* of the image's variables */
    counts counts;
} gpu_state;

extern gpu_state gpu;

/** Where the host holds an address of the arena. */
#define BACKING_OF(address) ((void *)((address) + (BACKING - ARENA)))

/* report.c. `line` is always that of the image's PTX. */
_Noreturn void gpu_fault(u32 line, const char *format, ...) __attribute__((format(printf, 2, 3)));
_Noreturn void gpu_bad_access(u64 address, u32 size, int space, int kind, u32 line);
void gpu_note_uninitialised(u32 line) __attribute__((cold));
void gpu_suspect_uninitialised(u32 line) __attribute__((cold));

/* memory.c */
void gpu_poison(u64 address, u64 bytes);
u64 gpu_malloc(u64 bytes);
void gpu_free(u64 address);

/* counts.c */
void gpu_count_atomic(u64 address);

/* races.c */
void gpu_note_access(u64 address, u32 size, int kind, u32 line);

/* threads.c */
_Noreturn void gpu_exit(void);
/** May let another thread of the block run. */
void gpu_pause(void);
/** A fence of the device's scope, or wider. Another block may run. */
void gpu_fence(int effects);
/** Follows an atomic that only read. A thread that repeats it sleeps until the value changes. */
void gpu_note_poll(const void *place, u32 size, u32 line);
void gpu_barrier(u32 id, u32 count, bool is_aligned, u32 line);
/** Returns what each lane of the warp gave. */
const u32 *gpu_exchange(u32 mask, u32 value, u32 line);
u32 gpu_active_lanes(u32 line);
