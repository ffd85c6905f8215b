/* Work in several stages within one launch, since a launch costs more than a small stage.
 *
 * The stages' tasks are numbered in one sequence. A team draws the next number, and waits until
 * all tasks of earlier stages are done. Those are in the hands of teams that are running already,
 * so this cannot deadlock, however few teams the device holds at once.
 *
 * All threads of a team must make the calls here together. */
#pragma once

#include <sched.h>

#include "core/team.h"

/** Device memory, zero between launches. Each counter has a cache line to itself. */
typedef struct pic_stage_counters {
    uint32_t drawn, unused[31];
    uint32_t finished, also_unused[31];
    uint32_t teams_done;
} pic_stage_counters;

/** Orders a team's earlier writes before the count, and its later reads after it. */
PIC_INLINE uint32_t pic_count_up(uint32_t *counter)
{
#pragma omp flush
    return pic_atomic_fetch_add32(counter, 1);
}

/** True in the team that comes here last, which then sees what all teams have written.
 *  `answer` is team-local. */
PIC_INLINE bool pic_is_last_team(pic_stage_counters *counters, uint32_t *answer)
{
#pragma omp barrier
    if (omp_get_thread_num() == 0) {
        *answer = pic_count_up(&counters->teams_done) == (uint32_t)omp_get_num_teams() - 1;
        if (*answer) {
#pragma omp flush
            counters->drawn = counters->finished = counters->teams_done = 0;
        }
    }
#pragma omp barrier
    return *answer;
}

/** Each thread has a copy. All zero stands for one team that does every task itself. */
typedef struct {
    pic_stage_counters *counters;
    uint32_t *drawn;     /* team-local */
    uint32_t task;       /* that this team holds */
    uint32_t first, end; /* the current stage's tasks */
} pic_stages;

PIC_INLINE pic_stages pic_open_stages(pic_stage_counters *counters, uint32_t *drawn)
{
    if (omp_get_num_teams() == 1)
        return (pic_stages){0};
    if (omp_get_thread_num() == 0)
        *drawn = pic_atomic_fetch_add32(&counters->drawn, 1);
#pragma omp barrier
    return (pic_stages){.counters = counters, .drawn = drawn, .task = *drawn};
}

PIC_INLINE void pic_close_stages(const pic_stages *stages)
{
    if (stages->counters)
        pic_is_last_team(stages->counters, stages->drawn);
}

PIC_INLINE void pic_await_tasks(const pic_stage_counters *counters, uint32_t count)
{
    for (uint32_t finished = 0; omp_get_thread_num() == 0 && finished < count;) {
#pragma omp atomic read
        finished = counters->finished;
        if (finished >= count) {
#pragma omp flush
        }
#if !PIC_IS_GPU
        sched_yield(); /* teams share the cores */
#endif
    }
#pragma omp barrier
}

/** Starts the next stage. Returns this team's first task of it, or `tasks` if it has none. */
PIC_INLINE int pic_first_task(pic_stages *stages, int tasks)
{
    stages->first = stages->end;
    stages->end += tasks;
    if (stages->task >= stages->end)
        return tasks;
    if (stages->counters)
        pic_await_tasks(stages->counters, stages->first);
    return (int)(stages->task - stages->first);
}

PIC_INLINE int pic_next_task(pic_stages *stages)
{
#pragma omp barrier
    if (!stages->counters)
        return (int)(++stages->task - stages->first);
    if (omp_get_thread_num() == 0) {
        pic_count_up(&stages->counters->finished);
        *stages->drawn = pic_atomic_fetch_add32(&stages->counters->drawn, 1);
    }
#pragma omp barrier
    stages->task = *stages->drawn;
    return (int)(stages->task - stages->first);
}

/** A stage of `tasks` tasks, each of which a whole team does. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `task` */
#define PIC_EACH_TASK(stages, task, tasks)                                                         \
    for (int task = pic_first_task(stages, tasks); task < (tasks); task = pic_next_task(stages))
/* NOLINTEND(bugprone-macro-parentheses) */

/** How many tasks a stage makes of items that each take one thread. */
PIC_INLINE int pic_tasks_for(const pic_stages *stages, int64_t items)
{
    if (!stages->counters)
        return items > 0;
    const int threads = omp_get_num_threads(), teams = omp_get_num_teams();
    return items < (int64_t)teams * threads ? ((int)items + threads - 1) / threads : teams;
}

/** Enough teams for stages of this many items, but no more than a large GPU holds at once. */
static inline int pic_stage_teams(int64_t items)
{
    return pic_team_count(pic_min(items / 256, 512));
}
