"""Output and restarts on a cluster's file systems, which file_system_mock.c stands in for."""

import errno
import os
import subprocess
from pathlib import Path

import h5py
import pytest

from results import DISCHARGE, PROMPT_EXIT, assert_same, error_of, files_under, warnings_of
from test_restart import SMALL, checkpoint

ENOTSUPP = 524  # the kernel's own code, which NFS and Lustre let through


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    """Gives the environment for the mock's settings."""
    library = tmp_path_factory.mktemp("mock") / "mock.so"
    subprocess.run([os.environ.get("CC", "cc"), "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", library,
                    Path(__file__).with_name("file_system_mock.c"), "-ldl"], check=True)
    return lambda **settings: {"LD_PRELOAD": str(library), **PROMPT_EXIT, **{
        f"MOCK_{name.upper()}": str(value) for name, value in settings.items()}}


def logged(log, call):
    """The result and the path of each such call."""
    lines = (line.split(" ", 2) for line in log.read_text().splitlines())
    return [(int(result), path) for name, result, path in lines if name == call]


@pytest.mark.parametrize("code, ranks", [(errno.ENOLCK, 1), (errno.ENOSYS, 1), (ENOTSUPP, 2)])
def test_a_run_needs_no_flock(pic, mock, code, ranks):
    case, env = [*SMALL, "checkpoint.keep=1"], mock(flock=code)
    pic(*case, "time.steps=20", env=env, ranks=ranks)
    run = pic(*case, "--restart", env=env, ranks=ranks)
    assert run.summary["first_step"] == 20 and "damaged" not in warnings_of(run)
    assert list((run.dir / "checkpoints").iterdir()) == [checkpoint(run.dir, 40)]
    assert_same(run, pic(*case, out="whole"))


def test_a_lock_that_the_user_insists_on_is_no_damage(pic, mock):
    before = files_under(pic(*SMALL, "time.steps=30").dir)
    env = mock(flock=errno.ENOLCK) | {"HDF5_USE_FILE_LOCKING": "TRUE"}
    run = pic(*SMALL, "--restart", env=env, status=2)
    assert "lock" in error_of(run) and "damaged" not in run.stderr
    assert files_under(run.dir) == before


@pytest.mark.parametrize("code, place, ranks", [
    (errno.EIO, "start", 1), (errno.ETIMEDOUT, "particles", 1), (errno.ESHUTDOWN, "particles", 2)])
def test_a_failed_read_is_no_damage(pic, mock, code, place, ranks):
    folder = pic(*SMALL, "time.steps=30").dir
    before, newest = files_under(folder), checkpoint(folder, 30)
    with h5py.File(newest) as file:
        offset = file["species/ions/vx"].id.get_chunk_info(0).byte_offset
    env = mock(read=code, file=newest.name, offset=offset if place == "particles" else 0)
    run = pic(*SMALL, "--restart", env=env, ranks=ranks, status=2)
    assert newest.name in error_of(run) and os.strerror(code) in error_of(run)
    assert files_under(folder) == before


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.EINVAL, ENOTSUPP])
def test_a_run_needs_no_fallocate(pic, mock, code):
    run = pic(*SMALL, "time.steps=16", env=mock(fallocate=code), ranks=2)
    assert_same(run, pic(*SMALL, "time.steps=16", out="whole"))


def test_a_quota_still_stops_the_run(pic, mock):
    run = pic(*SMALL, env=mock(fallocate=errno.EDQUOT), ranks=2, status=1)
    assert "cannot write: Disk quota exceeded" in error_of(run)


def test_many_boxes_write_no_more_bytes_than_few(pic, mock, tmp_path):
    case = [DISCHARGE[3], "grid.cells=32,32,32", "const.per_cell=0.01", "time.steps=0",
            "checkpoint.every=1", "output.average_from=0"]
    runs, written = [], []
    for width in 32, 4:
        log = tmp_path / f"{width}.log"
        runs.append(pic(*case, f"grid.max_box={width}", out=f"{width}", env=mock(log=log), ranks=2))
        written.append(sum(count for count, path in logged(log, "write") if "checkpoints" in path))
    assert runs[1].summary["boxes"] == 512 and written[0] > 33**3 * 8
    assert written[1] < 1.1 * written[0]
    assert_same(*runs)


def test_a_ranks_boxes_may_start_and_end_within_a_row(pic):
    """Of 5 x 4 x 7 boxes, the second rank has part of a row, rows, a layer, rows, and a part."""
    case = [DISCHARGE[3], "grid.cells=9,7,14", "const.per_cell=1", "output.average_from=0",
            "checkpoint.every=2", "parallel.balance_every=0"]
    pic(*case, "grid.max_box=2", "time.steps=2", ranks=3)
    run = pic(*case, "grid.max_box=2", "time.steps=4", "--restart", ranks=3)
    assert run.summary["boxes"] == 140
    assert_same(run, pic(*case, "time.steps=4", out="whole"))


def test_a_checkpoint_looks_only_at_the_snapshots_since_the_last(pic, mock, tmp_path):
    listings = []
    for steps in 6, 30:
        log = tmp_path / f"{steps}.log"
        run = pic(DISCHARGE[1], "output.fields_every=2", "output.particles_every=5",
                  "checkpoint.every=3", f"time.steps={steps}", out=f"{steps}", env=mock(log=log))
        listings.append(sum(path.startswith(f"{steps}/") for _, path in logged(log, "list")))
    assert listings[0] == listings[1]
    synced = [path for _, path in logged(log, "sync") if "/fields/" in path]
    assert set(synced) == set(map(str, run.dir.glob("fields/*")))
    assert max(map(synced.count, synced)) <= 2
