#!/usr/bin/python3
"""Prints what a step of a deck costs on the simulated GPU, kernel by kernel.

It runs the deck twice on one rank, for SHORT and for LONG steps, and divides the difference by the
steps between. So set-up and the last output are left out. docs/simulated-gpu.md has the columns.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PIC = HERE.parent.parent / "build" / "simulated-gpu" / "pic"
COPIES = ("(to device)", "(to host)", "(within device)")
FROM_LINKER = ("registers", "stack", "shared")
BYTES = ("global_loaded", "global_stored", "local_bytes")

Rows = Mapping[str, Mapping[str, float]]  # by the name of a kernel or call, and then by column


def read_counts(path: Path) -> list[Rows]:
    """The rows of a SIMULATED_GPU_COUNTS file, for each process."""
    processes: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    with open(path, newline="") as file:
        for row in csv.DictReader(file):
            name = re.sub(r"^__omp_offloading_[0-9a-f]+_[0-9a-f]+_", "", row.pop("name"))
            sums = processes[row.pop("process")][name]  # files may share a header's kernel
            for column, value in row.items():
                sums[column] = int(value) + (0 if column in FROM_LINKER else sums[column])
    return list(processes.values())


@dataclass(repr=False)
class Step:
    """The mean step."""

    rows: Rows
    particles: float  # that it pushes

    @property
    def kernels(self) -> Rows:
        return {name: row for name, row in self.rows.items() if name[0] != "(" and row["calls"]}

    def total(self, *columns: str) -> float:
        return sum(row[column] for row in self.kernels.values() for column in columns)

    @property
    def launches(self) -> float:
        return self.total("calls")

    @property
    def copies(self) -> float:
        return sum(self.rows[name]["calls"] for name in COPIES)

    def bytes_copied(self, name: str) -> float:
        return self.rows[name]["global_stored"]

    @property
    def instructions_per_particle(self) -> float:
        return self.total("instructions") / self.particles

    @property
    def bytes_per_particle(self) -> float:
        return self.total(*BYTES) / self.particles


def count_run(pic: Path, case: Sequence[object], steps: int) -> tuple[Rows, int]:
    """Also returns the particle-steps."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [HERE / "run", pic, *case, f"time.steps={steps}", f"output.dir={folder}/out"]
        settings = {"SIMULATED_GPU_COUNTS": f"{folder}/counts.csv", "SIMULATED_GPU_SEED": "0",
                    "SIMULATED_GPU_RACES": "0"}
        done = subprocess.run(list(map(str, command)), env={**os.environ, **settings}, text=True,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        if done.returncode:
            raise RuntimeError(f"the run ended with status {done.returncode}\n{done.stderr}")
        (rows,) = read_counts(folder / "counts.csv")
        return rows, json.loads((folder / "out" / "summary.json").read_text())["particle_steps"]


def count_step(pic: Path, case: Sequence[object], short: int, long: int) -> Step:
    """`case` is a deck and its overrides."""
    (before, fewer), (after, more) = (count_run(pic, case, steps) for steps in (short, long))
    rows = {name: {column: value if column in FROM_LINKER else
                   (value - before.get(name, {}).get(column, 0)) / (long - short)
                   for column, value in row.items()} for name, row in after.items()}
    return Step(rows, (more - fewer) / (long - short))


def report(step: Step) -> str:
    def line(name: str, *cells: object) -> str:
        return f"{name:<36}" + "".join(f"{cell:>13}" for cell in cells)

    particles = step.particles or 1
    lines = [line("In one step", "launches", "instructions", "bytes", "longest", "longest",
                  "global", "registers", "stack"),
             line("", "", "a particle", "a particle", "thread", "block", "atomics")]
    for name, row in sorted(step.kernels.items(), key=lambda item: -item[1]["instructions"]):
        lines.append(line(
            name, f"{row['calls']:.2f}", f"{row['instructions'] / particles:.1f}",
            f"{sum(row[column] for column in BYTES) / particles:.1f}",
            *(round(row[column] / row["calls"])
              for column in ("longest_thread", "longest_block", "global_atomics")),
            row["registers"], row["stack"]))
    lines.append(line(f"All, for {step.particles:.0f} particles", f"{step.launches:.2f}",
                      f"{step.total('instructions') / particles:.1f}",
                      f"{step.total(*BYTES) / particles:.1f}"))
    lines += ["", line("", "calls", "bytes")]
    for name in (*COPIES, "(allocate)", "(allocate pinned)", "(wait)"):
        lines.append(line(name, f"{step.rows[name]['calls']:.2f}", round(step.bytes_copied(name))))
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("deck")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--steps", nargs=2, type=int, default=[4, 14], metavar=("SHORT", "LONG"),
                        help="by default, 4 and 14")
    parser.add_argument("--pic", type=Path, default=PIC, help="by default, build/simulated-gpu/pic")
    given = parser.parse_intermixed_args()
    if not 0 <= given.steps[0] < given.steps[1]:
        parser.error("LONG must be more than SHORT")
    try:
        print(report(count_step(given.pic, [given.deck, *given.overrides], *given.steps)))
    except RuntimeError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
