#!/usr/bin/env bash
# Runs a deck to its end, over as many jobs as that takes. Copy it, and fit the sizes to your site.
#   usage, from the repository: sbatch tools/job.slurm DECK [key=value ...]
#SBATCH --job-name=pic
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --time=24:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
# Slurm warns the ranks ten minutes ahead of the limit. That must cover writing a checkpoint.
#SBATCH --signal=USR1@600

# On scancel or preemption, wait for the checkpoint, and leave any requeueing to Slurm.
is_cancelled=false
trap 'is_cancelled=true' TERM

# A job that has lost its GPUs should fail, and not crawl on the host.
export OMP_TARGET_OFFLOAD=${OMP_TARGET_OFFLOAD:-MANDATORY}

if [[ " $* " == *" --restart "* ]]; then
    echo "error: leave --restart out, or each job would go back to the same checkpoint" >&2
    exit 2
fi

# With no checkpoint yet, --restart starts from step 0, and it leaves a finished run as it is.
# The first rank to exit with 75 must not get the others killed.
srun --kill-on-bad-exit=0 --wait=60 "${PIC:-build/nvidia/pic}" "$@" --restart
status=$?

if ((status == 75)) && ! $is_cancelled; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
