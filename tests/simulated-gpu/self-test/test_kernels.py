"""What the simulated GPU says of each case of kernels.c, whose program KERNELS names."""

import csv
import os
import re
import subprocess
from pathlib import Path

import pytest

RUN = Path(__file__).resolve().parent.parent / "run"
FAULT = 99


def run(case: str, **settings: object) -> subprocess.CompletedProcess[str]:
    added = {f"SIMULATED_GPU_{name.upper()}": str(value) for name, value in settings.items()}
    return subprocess.run([RUN, os.environ["KERNELS"], case], env={**os.environ, **added},
                          capture_output=True, text=True, timeout=120)


def counts(case: str, folder: Path) -> dict[str, dict[str, str]]:
    """The rows by name. The case's one kernel is called "kernel"."""
    assert run(case, seed=0, counts=folder / case).returncode == 0
    with open(folder / case) as file:
        return {row["name"] if row["name"][0] == "(" else "kernel": row
                for row in csv.DictReader(file)}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("case", [
    "reduction", "team", "hints", "stages", "stages-in-one-team", "stages-in-few-teams",
    "stages-in-many-teams"])
def test_a_sound_kernel_gives_its_answer(case: str, seed: int) -> None:
    done = run(case, races=1, seed=seed)
    assert (done.returncode, done.stdout, done.stderr) == (0, "right\n", "")


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("case, message", [
    ("host-pointer", "store of 8 bytes .* pageable host memory"),
    ("host-touch", "the host touched"),
    ("out-of-bounds", "at byte 8000 of 8000 bytes of device memory"),
    ("after-free", "store of 8 bytes .* of freed memory"),
    ("barrier", "deadlock"),
    ("uninitialised", "uninitialised memory is used"),
    ("race-in-team", "race in .* by another thread"),
    ("race-of-teams", "race in .* by another block"),
    ("overlap", "race in .*: a store, and a store .* by another block"),
    ("no-wait", "race in .* by another block"),
    ("no-acquire", "race in .* by another block"),
    ("no-release", "race in .* by another block"),
    ("no-barrier", "race in .* by another block"),
    ("endless", "polls a value that no resident block changes"),
])
def test_a_fault_is_named(case: str, message: str, seed: int) -> None:
    done = run(case, races=1, seed=seed)
    assert done.returncode == FAULT and re.search(message, done.stderr), done.stderr


def test_teams_share_the_tickets_and_wait_for_earlier_stages(tmp_path: Path) -> None:
    """There are 3 stages of 12 tasks. With 16 teams, none need take more than one of each stage."""
    alone, shared = (counts(case, tmp_path)["kernel"] for case in ("stages-in-one-team", "stages"))
    assert int(shared["longest_thread"]) < int(alone["longest_thread"]) / 6
    assert 1 / 14 < int(shared["longest_block"]) / int(alone["longest_block"]) < 1 / 6


def test_memory_and_traffic_are_counted(tmp_path: Path) -> None:
    freed, leaked = (counts(case, tmp_path) for case in ("fill", "leak"))
    assert [rows["(leaked memory)"]["global_stored"] for rows in (freed, leaked)] == ["0", "8000"]
    assert int(freed["(peak memory)"]["global_stored"]) >= 8000
    assert (freed["kernel"]["calls"], freed["kernel"]["global_stored"]) == ("1", "8000")
