"""Runs the programs of a build, within a limit on the time for all of them."""

import csv
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

ROOT = Path(__file__).resolve().parent.parent.parent
LONGEST_RUN = 120  # s; none should take a fifth of that

# Two ranks may share one core, and a container's user may be root.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}


class Failure(Exception):
    """A program failed, or gave a wrong answer."""


class OutOfTime(Exception):
    """The limit on the time for all runs has passed."""


@dataclass
class Result:
    folder: Path
    summary: dict[str, Any]
    columns: dict[str, list[float]]  # of every table, as "history step"


def read_columns(folder: Path) -> dict[str, list[float]]:
    columns = {}
    for path in folder.glob("*.csv"):
        with open(path, newline="") as file:
            names, *rows = csv.reader(file)
        for name, column in zip(names, zip(*rows)):
            columns[f"{path.stem} {name}"] = [float(value) for value in column]
    return columns


@dataclass
class Runner:
    build: Path
    scratch: Path
    deadline: float  # by time.monotonic

    def output_of(self, command: Sequence[object], on_host: bool = False) -> str:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise OutOfTime
        settings = {**MPI_SETTINGS, **os.environ, "OMP_NUM_THREADS": "1",
                    "OMP_TARGET_OFFLOAD": "DISABLED" if on_host else "MANDATORY"}
        try:
            done = subprocess.run([str(word) for word in command], env=settings, text=True,
                                  errors="replace", stdin=subprocess.DEVNULL, capture_output=True,
                                  timeout=min(left, LONGEST_RUN))
        except subprocess.TimeoutExpired:
            if left < LONGEST_RUN:
                raise OutOfTime from None
            raise Failure(f"it had not ended after {LONGEST_RUN} s") from None
        except OSError as error:
            raise Failure(str(error)) from None
        if done.returncode:
            lines = [line for line in done.stderr.splitlines() if not line.startswith("warning")]
            raise Failure(f"exit status {done.returncode}: {' '.join(lines)[:400]}")
        return done.stdout

    def pic(self, case: Sequence[str], on_host: bool = False, ranks: int = 1,
            folder: Optional[Path] = None) -> Result:
        """`case` is a deck's path in the repository, and then pic's other arguments."""
        folder = folder or Path(tempfile.mkdtemp(dir=self.scratch))
        launcher = ["mpirun", "-np", ranks] if ranks > 1 else []
        self.output_of([*launcher, self.build / "pic", ROOT / case[0], *case[1:],
                        f'output.dir="{folder}"'], on_host)
        summary = json.loads((folder / "summary.json").read_text())
        if (summary["device"] == "host") != on_host:
            raise Failure(f"it ran on the {summary['device']}")
        return Result(folder, summary, read_columns(folder))
