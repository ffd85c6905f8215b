#include "app/run.h"

#include <signal.h>

/* Signals belong to the process, so this is the one global variable. */
static _Atomic int caught;

static void note_signal(int number)
{
    caught = number;
}

void pic_catch_signals(void)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    sigaction(SIGXCPU, &action, NULL);
    struct sigaction inherited;
    sigaction(SIGHUP, NULL, &inherited);
    if (inherited.sa_handler != SIG_IGN) /* as under nohup */
        sigaction(SIGHUP, &action, NULL);
    action.sa_flags |= SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* a file past its limit is then an error like a full disk */
    signal(SIGPIPE, SIG_IGN); /* a run outlives whatever reads its log */
}

bool pic_is_time_to_stop(const pic_run *run, double now)
{
    return caught || (run->input.wall_limit > 0 && now - run->began > run->input.wall_limit);
}

pic_status pic_explain_stop(pic_run *run)
{
    const char *checkpoint = PIC_CHECKPOINT_PATH(run->input.output.dir, run->sim->step);
    if (run->spill.has_happened)
        pic_fail(&run->err, PIC_ERR_MEMORY,
                 "out of device memory at step %" PRId64 ". The state is in %s; continue with "
                 "--restart on more devices, or with a target_per_cell for the species that grow",
                 run->sim->step, checkpoint);
    PIC_TRY(pic_agree(run->comm, &run->err));

    int number = caught;
    MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, MPI_MAX, run->comm);
    if (run->rank == 0) {
        pic_print_new_warnings(run);
        fprintf(run->log,
                "Stopped at step %" PRId64 " by %s. The state is in %s; continue with --restart.\n",
                run->sim->step, number ? PIC_KEY("SIG%s", sigabbrev_np(number)) : "time.wall_limit",
                checkpoint);
        fflush(run->log); /* a launcher may kill the ranks once one has exited */
    }
    MPI_Barrier(run->comm);
    return PIC_OK;
}
