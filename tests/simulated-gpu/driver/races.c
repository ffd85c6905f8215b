/* A clock ticks at each barrier, fence and change of block, and each address keeps the tick of its
 * last access of each kind. Order between threads is kept as sets of fences, which atomics carry.
 */
#include "races.h"

#include <stdio.h>
#include <sys/mman.h>

#include "fence_set.h"
#include "h100.h"
#include "report.h"

enum {
    ACCESS_KINDS = ATOMIC_READ + 1,
    /* Only so many atomics after a fence carry it, or a deposit would make a signal of each node.
     */
    SIGNALS_PER_FENCE = 8,
    SIGNAL_SLOTS = 1 << 20,
    MOST_TICKS = INT32_MAX,
    RECENT_FENCES = 8,
    ALL_FENCES = INT32_MAX,
};

typedef struct {
    u64 tick : 31, thread : 10, line : 23;
} access_record;

typedef struct {
    u32 tick, barrier_tick, thread;
    u32 previous; /* of the same block; fences count from 1 */
} fence;

/* An address that was written atomically after a fence. */
typedef struct {
    u64 address;
    u32 launch_tick; /* the slot is free if this is old */
    fence_set carried;
    access_record last_reader; /* its atomic saw every atomic write so far */
} signal_slot;

typedef struct {
    fence_set seen;     /* carried by what it read atomically */
    fence_set acquired; /* seen before a fence, and so ordered before it */
    fence_set released; /* for its atomic writes to carry */
    u32 signals_left;
} knowledge;

struct block_order {
    u32 number, barrier_tick;
    bool has_news; /* some thread knows more than `common` */
    knowledge common, threads[MOST_THREADS];
};

static access_record (*history)[ACCESS_KINDS]; /* for each word, and then for each byte */
static u32 tick, launch_tick;
static u32 *block_at_tick; /* from launch_tick on */
static u32 *last_fence_of; /* by block */
static fence *fences;
static signal_slot *signals;
static u32 fence_count, signal_count;
static block_order *running;

static void *sparse_array(u64 count, size_t size)
{
    return reserve(0, count * size, PROT_READ | PROT_WRITE, -1);
}

block_order *races_create_block(void)
{
    return gpu.finds_races ? sparse_array(1, sizeof(block_order)) : NULL;
}

void races_start_launch(void)
{
    if (gpu.finds_races && !history) {
        history = sparse_array(ARENA_SIZE / 4 + ARENA_SIZE, sizeof *history);
        block_at_tick = sparse_array(MOST_TICKS, sizeof *block_at_tick);
        last_fence_of = sparse_array(INT32_MAX, sizeof *last_fence_of);
        fences = sparse_array(MOST_TICKS, sizeof *fences);
        signals = sparse_array(SIGNAL_SLOTS, sizeof *signals);
    }
    launch_tick = tick + 1;
    fence_count = signal_count = 0;
}

static u32 next_tick(void)
{
    if (++tick == MOST_TICKS)
        gpu_fault(0, "the run is too long for the race detector");
    block_at_tick[tick - launch_tick] = running->number;
    return tick;
}

static void forget(knowledge *k)
{
    set_clear(&k->seen);
    set_clear(&k->acquired);
    set_clear(&k->released);
    k->signals_left = 0;
}

void races_start_block(block_order *block, u32 number)
{
    if (!gpu.finds_races)
        return;
    forget(&block->common);
    for (u32 id = 0; id < MOST_THREADS && block->has_news; id++)
        forget(&block->threads[id]);
    block->has_news = false;
    block->number = number;
    block->barrier_tick = tick + 1;
    last_fence_of[number] = 0;
}

void races_enter_block(block_order *block)
{
    running = block;
    if (gpu.finds_races)
        next_tick();
}

void races_barrier(void)
{
    if (!gpu.finds_races)
        return;
    running->barrier_tick = next_tick();
    knowledge *common = &running->common;
    for (u32 id = 0; id < gpu.threads && running->has_news; id++) {
        knowledge *own = &running->threads[id];
        set_merge(&common->seen, &own->seen);
        set_merge(&common->acquired, &own->acquired);
        set_merge(&common->released, &own->released);
        if (own->released.count)
            common->signals_left = SIGNALS_PER_FENCE;
        forget(own);
    }
    running->has_news = false;
}

void races_fence(int effects)
{
    if (!gpu.finds_races)
        return;
    knowledge *own = &running->threads[gpu.self->id];
    running->has_news = true;
    if (effects & ACQUIRES) {
        set_merge(&own->acquired, &own->seen);
        set_merge(&own->acquired, &running->common.seen);
    }
    if (effects & RELEASES) {
        u32 *last = &last_fence_of[running->number];
        fences[++fence_count] = (fence){next_tick(), running->barrier_tick, gpu.self->id, *last};
        *last = fence_count;
        set_add(&own->released, fence_count);
        set_merge(&own->released, &own->acquired);
        set_merge(&own->released, &running->common.acquired);
        own->signals_left = SIGNALS_PER_FENCE;
    }
}

/* The address's slot, or the free one that it would take. */
static signal_slot *slot_of(u64 address)
{
    u64 k = (address * 0x9e3779b97f4a7c15 >> 32) % SIGNAL_SLOTS;
    while (signals[k].launch_tick == launch_tick && signals[k].address != address)
        k = (k + 1) % SIGNAL_SLOTS;
    return &signals[k];
}

static void pass_signals(u64 address, int kind)
{
    knowledge *own = &running->threads[gpu.self->id];
    u32 *left = own->signals_left ? &own->signals_left : &running->common.signals_left;
    signal_slot *s = slot_of(address);
    const bool exists = s->launch_tick == launch_tick;
    s->last_reader =
        (access_record){.tick = kind == ATOMIC_WRITE ? 0 : tick, .thread = gpu.self->id};
    if (exists && kind != ATOMIC_WRITE) {
        set_merge(&own->seen, &s->carried);
        running->has_news = true;
    }
    /* A store ends what earlier writes carried. A read-modify-write adds to it. */
    if (exists && kind == ATOMIC_WRITE)
        set_clear(&s->carried);
    if (kind == ATOMIC_READ || *left == 0)
        return;
    if (!exists) {
        if (++signal_count > SIGNAL_SLOTS / 2)
            gpu_fault(0, "too many atomics follow fences for the race detector");
        s->address = address;
        s->launch_tick = launch_tick;
        set_clear(&s->carried);
    }
    --*left;
    set_merge(&s->carried, &own->released);
    set_merge(&s->carried, &running->common.released);
}

/* Whether the running thread has acquired a fence that follows an access of that block. */
static bool is_handed_over(access_record earlier, u32 block, u32 most_fences)
{
    const fence_set *own = &running->threads[gpu.self->id].acquired;
    for (u32 k = last_fence_of[block]; k && fences[k].tick > earlier.tick; k = fences[k].previous) {
        if (most_fences-- == 0)
            break;
        const bool covers =
            earlier.tick < fences[k].barrier_tick || earlier.thread == fences[k].thread;
        if (covers && (set_has(&running->common.acquired, k) || set_has(own, k)))
            return true;
    }
    return false;
}

static inline bool is_unordered(access_record earlier, u64 address, u32 most_fences)
{
    if (earlier.tick < launch_tick)
        return false;
    const u32 block = block_at_tick[earlier.tick - launch_tick];
    if (block != running->number && address < ALLOCATIONS)
        return false; /* the shared memory of a block that has ended */
    if (block == running->number &&
        (earlier.tick < running->barrier_tick || earlier.thread == gpu.self->id))
        return false;
    return !fence_count || !is_handed_over(earlier, block, most_fences);
}

/* The team that counts itself last may reset the counter by a plain store. */
static bool has_seen_atomics(u64 address)
{
    const signal_slot *s = slot_of(address);
    return s->launch_tick == launch_tick && s->last_reader.tick &&
           !is_unordered(s->last_reader, address, ALL_FENCES);
}

static void report_race(int kind, u32 line, int earlier_kind, access_record earlier)
{
    const char *kinds[] = {"a load", "a store", "an atomic", "an atomic load"};
    const bool is_in_block = block_at_tick[earlier.tick - launch_tick] == running->number;
    char remark[128];
    snprintf(remark, sizeof remark, ": %s, and %s at line %u by another %s", kinds[kind],
             kinds[earlier_kind], (u32)earlier.line, is_in_block ? "thread" : "block");
    report_finding("race", line, remark);
}

void gpu_note_access(u64 address, u32 size, int kind, u32 line)
{
    static const u8 conflicts[ACCESS_KINDS] = {
        [READ] = 1 << WRITE | 1 << ATOMIC,
        [WRITE] = 1 << READ | 1 << WRITE | 1 << ATOMIC | 1 << ATOMIC_READ,
        [ATOMIC] = 1 << READ | 1 << WRITE,
        [ATOMIC_READ] = 1 << WRITE,
    };
    if (kind >= ATOMIC && fence_count && address >= ALLOCATIONS)
        pass_signals(address, kind);
    kind = kind == ATOMIC_WRITE ? ATOMIC : kind;
    const u64 offset = address - ARENA;
    access_record *last = history[size < 4 ? ARENA_SIZE / 4 + offset : offset / 4];
    for (int other = 0; other < ACCESS_KINDS; other++)
        if (conflicts[kind] >> other & 1 && is_unordered(last[other], address, ALL_FENCES) &&
            !(other == ATOMIC && has_seen_atomics(address)))
            report_race(kind, line, other, last[other]);
    /* An unordered access is kept, since this thread's next one may race with it. Either choice
     * gives no false race, so a short search will do. */
    if (!is_unordered(last[kind], address, RECENT_FENCES))
        last[kind] = (access_record){tick, gpu.self->id, line};
}
