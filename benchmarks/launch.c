/* The fixed costs of a device, which decide a small run's speed.
 * usage: pic-launch spin|sleep REPEATS. Prints a name and microseconds on each line. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/device_memory.h"
#include "core/stages.h"

enum { TEAMS = 64, IN_A_ROW = 8 };

typedef struct {
    pic_device device;
    uint32_t *marks; /* one for each team */
    pic_stage_counters *counters;
} bench;

#if PIC_OFFLOAD
static void launches(const bench *b)
{
    uint32_t *marks = b->marks;
    for (int k = 0; k < IN_A_ROW; k++) {
        PIC_KERNEL(&b->device, TEAMS, marks)
        for (int team = 0; team < TEAMS; team++)
            marks[team]++;
    }
}

static void nowait_chain(const bench *b)
{
    uint32_t *marks = b->marks;
    for (int k = 0; k < IN_A_ROW; k++) {
#pragma omp target teams distribute parallel for device(b->device.id) is_device_ptr(marks) nowait  \
depend(inout : b[0])
        for (int team = 0; team < TEAMS; team++)
            marks[team]++;
    }
#pragma omp taskwait
}

static void stages(const bench *b)
{
    uint32_t *marks = b->marks;
    pic_stage_counters *counters = b->counters;
    const int teams = pic_team_count(TEAMS), team_size = pic_default_team_size();
    PIC_TEAMS(&b->device, teams, team_size, marks, counters)
    {
        uint32_t drawn;
        PIC_TEAM_LOCAL(drawn)
        PIC_THREADS(marks, counters)
        {
            pic_stages all = pic_open_stages(counters, &drawn);
            for (int k = 0; k < IN_A_ROW; k++) {
                PIC_EACH_TASK(&all, task, TEAMS)
                if (omp_get_thread_num() == 0)
                    marks[task]++;
            }
            pic_close_stages(&all);
        }
    }
}

static void copies(const bench *b)
{
    uint32_t marks[TEAMS];
    for (int k = 0; k < IN_A_ROW; k++)
        pic_download(&b->device, marks, b->marks, sizeof marks);
}

static void report(const char *name, void (*work)(const bench *), const bench *b, long repeats)
{
    work(b);
    const double start = omp_get_wtime();
    for (long repeat = 0; repeat < repeats; repeat++)
        work(b);
    printf("%s %.3g\n", name, 1e6 * (omp_get_wtime() - start) / (double)repeats / IN_A_ROW);
}
#endif

int main(int argc, char **argv)
{
    const long repeats = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    const bool spins = repeats > 0 && !strcmp(argv[1], "spin");
    if (repeats < 1 || (!spins && strcmp(argv[1], "sleep") != 0)) {
        fputs("usage: pic-launch spin|sleep REPEATS\n", stderr);
        return EXIT_FAILURE;
    }
    pic_error err = {0};
    bench b = {.device = pic_device_open(0)};
    if (b.device.is_host)
        pic_fail(&err, PIC_ERR_DEVICE, "there is no device");
    b.marks = pic_device_zeros(&b.device, TEAMS, sizeof *b.marks, &err);
    b.counters = pic_device_zeros(&b.device, 1, sizeof *b.counters, &err);
    if (err.status)
        fprintf(stderr, "error: %s\n", err.message);
#if PIC_OFFLOAD
    if (!err.status) {
        pic_device_set_wait(&b.device, spins);
        report("launch", launches, &b, repeats);
        report("nowait", nowait_chain, &b, repeats);
        report("stage", stages, &b, repeats);
        report("copy", copies, &b, repeats);
    }
#endif
    pic_device_free(&b.device, b.marks);
    pic_device_free(&b.device, b.counters);
    return err.status ? EXIT_FAILURE : EXIT_SUCCESS;
}
