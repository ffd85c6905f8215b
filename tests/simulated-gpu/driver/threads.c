#include "threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "process.h"

enum {
    FIBER_STACK = (1 << 20) + 320,
    LONGEST_POLL = 200, /* instructions in one turn of the loop */
    FIRST_PATIENCE = 2, /* unchanged reads before a thread sleeps */
    MOST_PATIENCE = 1 << 22,
};

static block *running;
static kernel_code *running_code;
static u8 *running_parameters;
static void *scheduler;

/* Saves the registers that a callee must keep, and goes on with another stack. */
void switch_stacks(void **save, void *resume) __attribute__((visibility("hidden")));
__asm__(".text\nswitch_stacks:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n");

static fiber *self(void)
{
    return (fiber *)gpu.self;
}

static u64 larger(u64 a, u64 b)
{
    return a > b ? a : b;
}

static u64 time_of(const block *b, const fiber *f)
{
    return b->path + f->thread.instructions - f->counted;
}

static void make_ready(block *b, fiber *f)
{
    f->state = READY;
    b->ready[b->ready_count++] = f->thread.id;
}

static void wait_as(thread_state state, u32 line)
{
    fiber *f = self();
    f->state = state;
    f->line = line;
    switch_stacks(&f->resume, scheduler);
}

void gpu_pause(void)
{
    static u32 calls;
    if (is_shuffled() ? random_below(4) == 0 : ++calls % 256 == 0)
        wait_as(READY, 0);
}

static void yield_block(void)
{
    running->should_yield = true;
    running->time = larger(running->time, time_of(running, self()));
    wait_as(READY, 0);
}

void gpu_fence(int effects)
{
    races_fence(effects);
    yield_block();
}

void gpu_exit(void)
{
    running->live--;
    wait_as(DONE, 0);
    abort();
}

/* ---- Polling ---- */

static u64 value_at(const void *place, u32 size)
{
    u64 value = 0;
    memcpy(&value, place, size < sizeof value ? size : sizeof value);
    return value;
}

void gpu_note_poll(const void *place, u32 size, u32 line)
{
    fiber *f = self();
    poll *p = &f->poll;
    const u64 value = value_at(place, size);
    if (p->place != place || f->thread.instructions - p->instructions > LONGEST_POLL) {
        *p = (poll){place, value, f->thread.instructions, size, .patience = FIRST_PATIENCE};
        /* A loop may wait in a way that is not recognised here. */
        static u32 reads;
        if (++reads % 1024 == 0)
            yield_block();
        return;
    }
    /* How often a waiting thread looks is an accident of the schedule, and is not counted. */
    if (p->has_slept && p->instructions >= f->counted)
        f->thread.instructions = p->instructions;
    p->instructions = f->thread.instructions;
    p->repeats = p->value == value ? p->repeats + 1 : 0;
    p->value = value;
    if (p->repeats < p->patience)
        return;
    if (p->patience > MOST_PATIENCE)
        gpu_fault(line, "deadlock: a thread polls a value that no resident block changes");
    f->next_poller = running->pollers;
    running->pollers = f;
    wait_as(POLLING, line);
}

void wake_answered_pollers(block *b, u64 now)
{
    for (fiber **link = &b->pollers; *link;) {
        fiber *f = *link;
        if (value_at(f->poll.place, f->poll.size) == f->poll.value) {
            link = &f->next_poller;
            continue;
        }
        *link = f->next_poller;
        f->poll.has_slept = true;
        b->time = larger(now, time_of(b, f));
        b->path += b->time - time_of(b, f);
        make_ready(b, f);
    }
}

void wake_all_pollers(block *b)
{
    for (; b->pollers; b->pollers = b->pollers->next_poller) {
        b->pollers->poll.patience *= 2;
        make_ready(b, b->pollers);
    }
}

/* ---- Barriers ---- */

static void add_phase_to_path(block *b)
{
    u64 longest = 0;
    for (fiber *f = b->fibers; f < b->fibers + gpu.threads; f++) {
        longest = larger(longest, f->thread.instructions - f->counted);
        f->counted = f->thread.instructions;
    }
    b->path += longest;
}

/* As on the hardware, threads that have ended no longer count. */
static void open_if_full(block *b, u32 id)
{
    const u32 arrived = b->barriers[id].arrived, expected = b->barriers[id].expected;
    if (arrived == 0 || arrived < (expected && expected < b->live ? expected : b->live))
        return;
    for (fiber *f = b->fibers; f < b->fibers + gpu.threads; f++)
        if (f->state == AT_BARRIER && f->barrier == id)
            make_ready(b, f);
    b->barriers[id] = (barrier){0};
    gpu.counts.barriers++;
    add_phase_to_path(b);
    races_barrier();
}

void gpu_barrier(u32 id, u32 count, bool is_aligned, u32 line)
{
    if (id >= BARRIERS || count % WARP)
        gpu_fault(line, "barrier %u for %u threads is not allowed", id, count);
    barrier *at = &running->barriers[id];
    if (is_aligned && at->aligned_line && at->aligned_line != line)
        gpu_fault(line,
                  "deadlock: all threads must meet at one barrier, but others wait at line %u",
                  at->aligned_line);
    at->aligned_line = is_aligned ? line : at->aligned_line;
    at->expected = count;
    at->arrived++;
    self()->barrier = id;
    wait_as(AT_BARRIER, line);
}

/* ---- Warps ---- */

const u32 *gpu_exchange(u32 mask, u32 value, u32 line)
{
    if (!(mask >> gpu.self->id % WARP & 1))
        gpu_fault(line, "the thread is not in its own mask, %#x", mask);
    self()->value = value;
    self()->barrier = mask;
    running->waiting_in_warps++;
    wait_as(AT_WARP_SYNC, line);
    return running->exchanged[gpu.self->id];
}

/* The lanes that come here before their warp can go no further. */
u32 gpu_active_lanes(u32 line)
{
    running->waiting_in_warps++;
    wait_as(AT_ACTIVE_MASK, line);
    return self()->value;
}

static void release_lanes(block *b, const fiber *one)
{
    const u32 first = one->thread.id / WARP * WARP;
    const u32 lanes = gpu.threads - first < WARP ? gpu.threads - first : WARP;
    const thread_state state = one->state;
    fiber *warp = &b->fibers[first];
    u32 with = 0, live = 0;
    for (u32 k = 0; k < lanes; k++) {
        const bool is_alike =
            state == AT_WARP_SYNC ? warp[k].barrier == one->barrier : warp[k].line == one->line;
        with |= (u32)(warp[k].state == state && is_alike) << k;
        live |= (u32)(warp[k].state != DONE) << k;
    }
    if (state == AT_WARP_SYNC && with != (one->barrier & live))
        return;
    for (u32 k = 0; k < lanes; k++) {
        if (!(with >> k & 1))
            continue;
        make_ready(b, &warp[k]);
        b->waiting_in_warps--;
        if (state == AT_ACTIVE_MASK)
            warp[k].value = with;
        for (u32 from = 0; state == AT_WARP_SYNC && from < WARP; from++)
            b->exchanged[first + k][from] = with >> from & 1 ? warp[from].value : (u32)POISON;
    }
}

static void release_warps(block *b, thread_state state)
{
    for (u32 id = 0; id < gpu.threads && b->waiting_in_warps; id++)
        if (b->fibers[id].state == state)
            release_lanes(b, &b->fibers[id]);
}

/* ---- Blocks ---- */

static _Noreturn void report_deadlock(block *b)
{
    u32 line = 0;
    for (fiber *f = b->fibers; f < b->fibers + gpu.threads; f++) {
        if (f->state == DONE || f->line == line)
            continue;
        line = f->line;
        gpu.self = &f->thread;
        fprintf(stderr, "simulated-gpu: thread %u waits at line %u\n", f->thread.id, line);
    }
    gpu_fault(line, "deadlock: each of the %u live threads waits for another", b->live);
}

static void run_fiber(void)
{
    running_code(running_parameters);
    gpu_exit();
}

block *create_block(u32 multiprocessor)
{
    block *b = reserve(0, sizeof *b, PROT_READ | PROT_WRITE, -1);
    b->multiprocessor = multiprocessor;
    b->shared = SHARED + multiprocessor * SHARED_SIZE;
    b->order = races_create_block();
    return b;
}

void start_block(block *b, u32 number, kernel_code *code, u8 *parameters)
{
    static char *stacks;
    if (!stacks)
        stacks = reserve(0, (u64)MULTIPROCESSORS * MOST_THREADS * FIBER_STACK,
                         PROT_READ | PROT_WRITE, -1);
    running_code = code;
    running_parameters = parameters;
    b->number = number;
    b->path = b->time = 0;
    b->live = gpu.threads;
    for (u32 id = 0; id < gpu.threads; id++) {
        const u64 place = (u64)b->multiprocessor * MOST_THREADS + id;
        const u64 locals = STACKS + place * STACK_SIZE;
        /* switch_stacks pops six registers and then this address. */
        void **top = (void **)(stacks + (place + 1) * FIBER_STACK);
        top[-2] = (void *)run_fiber;
        b->fibers[id] =
            (fiber){.thread = {.id = id, .stack = locals, .stack_top = locals}, .resume = top - 8};
        make_ready(b, &b->fibers[id]);
    }
    races_start_block(b->order, number);
}

/* Gives one turn to each thread that is ready. */
static void run_round(block *b)
{
    u32 order[MOST_THREADS];
    const u32 count = b->ready_count;
    memcpy(order, b->ready, count * sizeof *order);
    shuffle(order, count);
    b->ready_count = 0;
    for (u32 k = 0; k < count; k++) {
        fiber *f = &b->fibers[order[k]];
        gpu.self = &f->thread;
        switch_stacks(&scheduler, f->resume);
        if (f->state == READY)
            make_ready(b, f);
        if (f->state == AT_BARRIER)
            open_if_full(b, f->barrier);
    }
    for (u32 id = 0; id < BARRIERS; id++)
        open_if_full(b, id);
    release_warps(b, AT_WARP_SYNC);
    if (!b->ready_count)
        release_warps(b, AT_ACTIVE_MASK);
}

static void count_block(block *b)
{
    counts *c = &gpu.counts;
    add_phase_to_path(b);
    c->longest_block = larger(c->longest_block, b->path);
    for (const fiber *f = b->fibers; f < b->fibers + gpu.threads; f++) {
        c->instructions += f->thread.instructions;
        c->longest_thread = larger(c->longest_thread, f->thread.instructions);
    }
}

void continue_block(block *b)
{
    running = b;
    gpu.block = b->number;
    gpu.shared = b->shared;
    races_enter_block(b->order);
    for (b->should_yield = false; b->ready_count && !b->should_yield;)
        run_round(b);
    if (!b->live)
        count_block(b);
    else if (!b->ready_count && !b->pollers)
        report_deadlock(b);
}
