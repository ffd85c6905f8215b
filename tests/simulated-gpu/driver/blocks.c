/* One block is resident on each multiprocessor. A block runs until it ends, comes to a fence, or
 * polls. Then the block that is earliest in simulated time goes on, so that blocks share tickets
 * and see each other's progress roughly as they would on a GPU. */
#include "blocks.h"

#include "memory.h"
#include "process.h"
#include "races.h"
#include "threads.h"

/* The hardware starts blocks roughly in order, and LLVM's reductions rely on that. */
enum { SHUFFLED_TOGETHER = 128 };

static block *resident[MULTIPROCESSORS];
static u32 resident_count;

static u32 number_of_next(u32 started)
{
    static u32 order[SHUFFLED_TOGETHER];
    if (started % SHUFFLED_TOGETHER == 0) {
        u32 count = 0;
        for (; count < SHUFFLED_TOGETHER && started + count < gpu.blocks; count++)
            order[count] = started + count;
        shuffle(order, count);
    }
    return order[started % SHUFFLED_TOGETHER];
}

/* Takes the place of the block that ended last, whose stacks are still in the host's caches. */
static u32 admit(u32 number, const image *owner, kernel_code *code, u8 *parameters)
{
    if (!resident[resident_count])
        resident[resident_count] = create_block(resident_count);
    open_shared_memory(owner, resident[resident_count]->shared);
    start_block(resident[resident_count], number, code, parameters);
    return resident_count++;
}

static void retire(u32 place, const image *owner)
{
    block *ended = resident[place];
    close_shared_memory(owner, ended->shared);
    resident[place] = resident[--resident_count];
    resident[resident_count] = ended;
}

static u32 earliest_runnable(void)
{
    for (;;) {
        u32 best = resident_count;
        for (u32 k = 0; k < resident_count; k++)
            if (resident[k]->ready_count &&
                (best == resident_count || resident[k]->time < resident[best]->time))
                best = k;
        if (best < resident_count)
            return best;
        for (u32 k = 0; k < resident_count; k++)
            wake_all_pollers(resident[k]);
    }
}

void run_blocks(const image *owner, kernel_code *code, u8 *parameters)
{
    races_start_launch();
    for (u32 started = 0; started < gpu.blocks || resident_count;) {
        const u32 place = started < gpu.blocks && resident_count < MULTIPROCESSORS
                              ? admit(number_of_next(started++), owner, code, parameters)
                              : earliest_runnable();
        /* What a block publishes directly follows the fence at which it stopped. */
        const u64 now = resident[place]->time;
        continue_block(resident[place]);
        if (!resident[place]->live)
            retire(place, owner);
        for (u32 k = 0; k < resident_count; k++)
            wake_answered_pollers(resident[k], now);
    }
}
