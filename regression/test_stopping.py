"""Signals, limits and failures end a run well, and a kill at any moment loses nothing.

PIC_KILLS sets the number of kills.
"""

import fcntl
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import pytest

from harness import ROOT, WRAPPER, finish_pic, slow, start_pic
from results import (CORNER, DISCHARGE, PROMPT_EXIT, REFERENCES, assert_same, error_of, files_under,
                     keys_of)

ENDLESS = [DISCHARGE[1], "time.steps=1e9", "gas.G.density=1e20", "output.history_every=3"]


def wait_until(condition, process):
    """False if the process ends first."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        if process.poll() is not None:
            return False
        time.sleep(2e-4)
    return True


def has_rows(folder, count):
    history = folder / "history.csv"
    return history.exists() and history.read_text().count("\n") > count


def members_of(process):
    """The living processes of its session: itself, and any ranks that it has started."""
    members = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, session = stat.read_text().rpartition(")")[2].split()[:4]
        except OSError:  # it has just ended
            continue
        if int(session) == process.pid and state != "Z":
            members.append(int(stat.parent.name))
    return sorted(members)


def steps_of_checkpoints(folder):
    return sorted(int(path.stem[5:]) for path in (folder / "checkpoints").glob("step_*.h5"))


def assert_continues(pic, stopped):
    (step,) = steps_of_checkpoints(stopped.dir)
    assert f"Stopped at step {step} " in stopped.stdout
    assert not (stopped.dir / "summary.json").exists()
    case = [*ENDLESS, f"time.steps={step + 20}"]
    assert_same(pic(*case, "--restart"), pic(*case, out="whole"))


@pytest.mark.parametrize("name, ranks, target", [
    ("SIGTERM", 1, "all"), ("SIGINT", 1, "all"), ("SIGUSR1", 1, "all"),
    ("SIGHUP", 1, "all"), ("SIGXCPU", 1, "all"), ("SIGUSR2", 1, "all"),
    ("SIGUSR1", 2, "all"), slow("SIGTERM", 3, "one rank"),
])
def test_a_signal_writes_a_checkpoint_and_exits_with_75(pic, tmp_path, name, ranks, target):
    process = start_pic(tmp_path, *ENDLESS, ranks=ranks, env=PROMPT_EXIT,
                        wrapper=["env", "--default-signal=HUP", *WRAPPER])
    assert wait_until(lambda: has_rows(tmp_path / "out", 8), process)
    os.kill(process.pid if target == "all" else members_of(process)[-1], getattr(signal, name))
    stopped = finish_pic(process, tmp_path / "out", status=75)
    assert stopped.stdout.count(f"by {name}") == 1
    assert_continues(pic, stopped)


def test_under_nohup_a_hangup_does_not_stop_it(tmp_path):
    process = start_pic(tmp_path, *ENDLESS, wrapper=["nohup", *WRAPPER])
    assert wait_until(lambda: has_rows(tmp_path / "out", 1), process)
    process.send_signal(signal.SIGHUP)
    rows = (tmp_path / "out/history.csv").read_text().count("\n")
    assert wait_until(lambda: has_rows(tmp_path / "out", rows + 10), process)
    process.terminate()
    assert "by SIGTERM" in finish_pic(process, tmp_path / "out", status=75).stdout


def test_a_closed_pipe_does_not_end_a_run(tmp_path):
    process = start_pic(tmp_path, DISCHARGE[1], "const.unused=1")
    process.stdout.close()
    process.stderr.close()
    assert process.wait(timeout=120) == 0 and (tmp_path / "out/summary.json").exists()


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_wall_limit_does_the_same(pic, ranks):
    began = time.monotonic()
    stopped = pic(*ENDLESS, "time.wall_limit=0.5", ranks=ranks, status=75, env=PROMPT_EXIT)
    assert time.monotonic() - began > 0.5 and "by time.wall_limit" in stopped.stdout
    assert_continues(pic, stopped)


def test_the_job_script_requeues_until_the_run_is_done(pic, tmp_path):
    """With stand-ins for srun and scontrol, and a limit that allows one step in each job."""
    for name, body in (("srun", 'shift 2; exec "$@"'),
                       ("scontrol", 'echo "$@" >> requests')):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    case = [DISCHARGE[1], "time.steps=3", "output.history_every=1"]
    whole = pic(*case, out="whole")
    env = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_JOB_ID": "7",
           "PIC": os.environ.get("PIC", ROOT / "pic"), "OMP_TARGET_OFFLOAD": "DEFAULT"}

    def submit(*keys):
        return subprocess.run(["bash", ROOT / "tools/job.slurm", *case, "output.dir=out", *keys],
                              cwd=tmp_path, env=env, capture_output=True).returncode

    assert [submit("time.wall_limit=1e-9") for _ in range(3)] == [75, 75, 0]
    finished = files_under(tmp_path / "out")
    assert submit("time.wall_limit=1e-9") == 0 and files_under(tmp_path / "out") == finished
    assert submit("no.such=1") == 2
    assert submit("--restart", min((tmp_path / "out/checkpoints").iterdir())) == 2
    assert (tmp_path / "requests").read_text() == "requeue 7\n" * 2
    assert (tmp_path / "out/history.csv").read_text() == (whole.dir / "history.csv").read_text()


@pytest.mark.parametrize("keys, kept", [([], [30, 35, 40]), (["checkpoint.keep=1"], [40]),
                                        (["checkpoint.keep=0"], list(range(5, 41, 5)))])
def test_the_newest_checkpoints_are_kept(pic, keys, kept):
    assert steps_of_checkpoints(pic(DISCHARGE[1], "checkpoint.every=5", *keys).dir) == kept


def test_damaged_checkpoints_do_not_count_among_those_kept(pic):
    case = [DISCHARGE[1], "checkpoint.keep=2"]
    newest = max((pic(*case, "checkpoint.every=20").dir / "checkpoints").iterdir())
    newest.write_text("damaged")
    run = pic(*case, "checkpoint.every=5", "time.steps=30", "--restart")
    assert steps_of_checkpoints(run.dir) == [25, 30]
    assert newest.with_suffix(".h5.damaged").read_text() == "damaged"


def test_a_checkpoint_that_is_in_use_is_not_taken_for_damaged(pic):
    case = [DISCHARGE[1], "checkpoint.every=20"]
    folder = pic(*case).dir
    before = files_under(folder)
    with open(max((folder / "checkpoints").iterdir())) as newest:
        fcntl.flock(newest, fcntl.LOCK_EX)
        assert "lock" in error_of(pic(*case, "--restart", status=2))
    assert files_under(folder) == before


def test_a_restart_reads_nothing_from_a_folder_in_use(pic):
    case = [DISCHARGE[1], "checkpoint.every=40"]
    folder = pic(*case).dir
    max((folder / "checkpoints").iterdir()).write_text("as if half written")
    other_run = os.open(folder, os.O_RDONLY)
    fcntl.flock(other_run, fcntl.LOCK_EX)
    assert "another run is writing" in error_of(pic(*case, "--restart", status=2))
    os.close(other_run)


def test_later_output_of_another_deck_is_set_aside(pic):
    case = [DISCHARGE[1], "checkpoint.every=20", "output.fields_every=10", "output.average_from=35"]
    max((pic(*case).dir / "checkpoints").iterdir()).write_text("damaged")
    run = pic(*case, "--restart", "time.steps=22", "const.voltage=5")
    assert run.snapshot() == run.snapshot(22) and not (run.dir / "average.h5").exists()
    assert len(list(run.dir.rglob("*.superseded"))) == 5


def test_format_1_checkpoints_are_never_deleted(pic, tmp_path):
    fixture = REFERENCES / "format1"
    (tmp_path / "out/checkpoints").mkdir(parents=True)
    shutil.copy(fixture / "checkpoint.h5", tmp_path / "out/checkpoints/step_0000000010.h5")
    run = pic(fixture / "deck.in", "--restart", "checkpoint.every=2", "checkpoint.keep=1")
    assert steps_of_checkpoints(run.dir) == [10, 20]


def test_warnings_are_remembered_across_a_restart(pic):
    case = [DISCHARGE[1], "checkpoint.every=10",
            *keys_of("process.pair", type="coulomb", species="electrons", partner="ions",
                     coulomb_log=1e9, every=10)]
    assert "too long" in pic(*case, "time.steps=10").stderr
    assert "too long" in pic(*case, "time.steps=11", "--restart").stderr


def assert_is_whole(folder):
    assert list(folder.rglob("*.h5")) and (folder / "history.csv").exists()
    for path in folder.rglob("*.h5"):
        with h5py.File(path) as file:
            assert len(file) > 0
            assert file.visititems(lambda _, item: None if not isinstance(item, h5py.Dataset)
                                   or item[()] is not None else "unreadable") is None
    for path in folder.glob("*.csv"):
        text = path.read_text()
        assert text.endswith("\n") and len({row.count(",") for row in text.splitlines()}) == 1
        assert "nan" not in text and "inf" not in text


@pytest.mark.parametrize("ranks", [1, slow(3)])
@pytest.mark.parametrize("keys, cause", [
    (["solver.max_iterations=1"], "HYPRE (PCG with PFMG) did not converge"),
    (["boundary.y_lo.potential=t < 1e-9 ? 0 : sqrt(20*dx - x)"], "boundary.y_lo.potential: is"),
    (["boundary.y_lo.potential=t < 1e-9 ? 0 : 1e30*x/dx"], "speed is not a number"),
    (["boundary.y_lo.potential=t < 1.18e-9 ? 0 : 1e306", "solver.type=direct",
      "output.history_every=0"], "field is not finite"),
])
def test_a_failure_ends_all_ranks_with_one_message(pic, ranks, keys, cause):
    case = [CORNER, "solver.type=hypre", "checkpoint.every=10", "checkpoint.keep=1"]
    pic(*case, "time.steps=20")
    run = pic(*case, *keys, "--restart", ranks=ranks, status=1, env=PROMPT_EXIT)
    assert cause in error_of(run)
    assert steps_of_checkpoints(run.dir) == [20]
    assert_is_whole(run.dir)


@pytest.mark.slow
def test_a_disk_that_fills_within_a_row_leaves_whole_rows(pic, tmp_path):
    case = [DISCHARGE[1], "const.per_cell=1", "time.steps=1000", "output.history_every=1",
            "output.fields_every=0", "output.particles_every=0", "checkpoint.every=50"]
    process = start_pic(tmp_path, *case, "time.steps=1e9")
    assert wait_until(lambda: has_rows(tmp_path / "out", 0), process)
    size = (tmp_path / "out/history.csv").stat().st_size + 200_000
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, size))
    run = finish_pic(process, tmp_path / "out", status=1)
    assert "history.csv: cannot write: File too large" in error_of(run)
    assert_is_whole(run.dir)
    case.append(f"time.steps={int(run.history['step'][-1]) + 10}")
    assert (pic(*case, "--restart").dir / "history.csv").read_text() == (
        pic(*case, out="whole").dir / "history.csv").read_text()


def kill(process):
    while members := members_of(process):
        for member in members:
            try:
                os.kill(member, signal.SIGKILL)
            except ProcessLookupError:
                pass
    process.communicate()


@pytest.mark.slow
def test_kills_at_random_moments_lose_nothing(pic, tmp_path):
    """Each life ends in set-up, at a random time after its first new row, or inside a write."""
    kills, draw = int(os.environ.get("PIC_KILLS", 20)), random.Random(5)
    case = [CORNER, "species.ions.push_every=3", "gas.G.density=1e21", "output.history_every=1",
            "boundary.y_lo.particles=reflect", "boundary.y_hi.particles=reflect",
            "output.particles_every=0", "output.fields_every=7", "checkpoint.every=4",
            "checkpoint.keep=2", "parallel.balance_every=5"]
    out, in_writes = tmp_path / "out", 0

    def newest():
        return max(steps_of_checkpoints(out), default=0)

    for life in range(kills):
        start, moment = newest(), draw.choice(["set-up", "run", "run", "checkpoints", "fields"])
        process = start_pic(tmp_path, *case, "time.steps=1e9", "--restart",
                            ranks=draw.randint(1, 3),
                            env={"OMPI_MCA_btl_vader_backing_directory": str(tmp_path),
                                 "OMPI_MCA_orte_tmpdir_base": str(tmp_path)})
        if moment != "set-up":
            assert wait_until(lambda: newest() > start, process), process.communicate()
        if moment in ("checkpoints", "fields"):
            assert wait_until(lambda: any((out / moment).glob("*.tmp")), process)
            os.killpg(process.pid, signal.SIGSTOP)
        else:
            time.sleep(draw.uniform(0, 0.3 if moment == "set-up" else 0.05))
        assert process.poll() is None, process.communicate()
        kill(process)
        in_writes += any(out.rglob("*.tmp"))

    end = f"time.steps={newest() + 60}"
    run, whole = pic(*case, end, "--restart"), pic(*case, end, out="whole")
    print(f"{kills} kills, {in_writes} of them inside a write, in {run.summary['steps']} steps")
    assert in_writes >= kills // 5 and run.history["electrons.macroparticles"][-1] > 100
    assert_same(run, whole)
    assert (run.dir / "history.csv").read_text() == (whole.dir / "history.csv").read_text()
    for step in range(0, run.summary["steps"], 7):
        assert (run.meshes(step)["phi"] == whole.meshes(step)["phi"]).all()
    assert len(files_under(out / "checkpoints")) == 2


@pytest.mark.slow
def test_memory_is_constant_over_a_million_steps(pic):
    case = [DISCHARGE[1], "grid.cells=4", "const.per_cell=4", "gas.G.density=0",
            "boundary.x_hi.potential=0", "species.electrons.density=1e10",
            "species.ions.density=1e10", "boundary.x_lo.particles=reflect",
            "boundary.x_hi.particles=reflect", "output.history_every=50", "output.average_from=0",
            "output.fields_every=5000", "output.particles_every=10000", "checkpoint.every=10000"]
    short, long = (pic(*case, f"time.steps={steps}", out=f"{steps}").summary
                   for steps in (50000, 1000000))
    assert long["particle_bytes"] == short["particle_bytes"]
    assert long["peak_host_bytes"] < short["peak_host_bytes"] + 1e6  # a byte in each step
