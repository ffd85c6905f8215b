"""Short runs whose tables must agree: with the host's, and with each other."""

import math
import shutil
from collections.abc import Callable, Iterator
from functools import partial

from gpu_check.runs import ROOT, Failure, Result, Runner

# A GPU rounds libm's functions and the transforms in its own way, which at times changes the last
# bit of a deposit. One collision that differed would give over 1e-4.
TOLERANCE = 1e-7

SHORT = ["time.steps=20", "output.history_every=5", "output.average_from=9"]
SOLVED = [*SHORT, "solver.tolerance=1e-12"]
MAIN_JOB = ["inputs/plasma.in", *SOLVED]
SMALL_JOB = ["regression/decks/discharge2d.in", *SOLVED]
DIAGNOSED = [*SOLVED, f'FILE="{ROOT}/regression/decks/diagnostics.in"', "output.average_from=2",
             "column.line.axis=x", "column.up.axis=x"]
OTHERS = [
    ["regression/decks/discharge1d.in", *DIAGNOSED, "distribution.wall.surface=x_lo"],
    ["regression/decks/discharge2d.in", *DIAGNOSED, "distribution.wall.surface=y_lo"],
    ["regression/decks/discharge3d.in", *SOLVED, "solver.type=direct"],
    ["regression/decks/device.in", *SOLVED],
    *([f"inputs/{name}.in", *SOLVED] for name in (
        "argon1d", "argon3d", "avalanche", "barrier", "diode", "landau", "reactor", "sheath",
        "two_stream")),
    *([f"inputs/{name}.in", *SHORT] for name in ("lucas_saelee", "reid_ramp")),
]
# It has more teams than a GPU holds at once.
LARGE = ["benchmarks/decks/slab2d.in", "const.per_cell=96", "time.steps=10"]
SPEED_ONLY = [
    ["particles.deposit=tile64", "particles.team_size=128", "particles.sort_every=3"],
    ["particles.deposit=direct", "particles.tile_cells=8", "parallel.gpu_wait=sleep"],
]


def lengths(result: Result) -> dict[str, int]:
    return {name: len(column) for name, column in result.columns.items()}


def difference(one: Result, other: Result) -> float:
    """The largest in any column, over that column's largest value."""
    if lengths(one) != lengths(other):
        return math.inf
    worst = 0.0
    for name, column in one.columns.items():
        pairs = [(a, b) for a, b in zip(column, other.columns[name])
                 if not (math.isnan(a) and math.isnan(b))]
        if any(not math.isfinite(a - b) for a, b in pairs):
            return math.inf
        size = max((max(abs(a), abs(b)) for a, b in pairs), default=0)
        if name.startswith("history") and name.endswith(".current"):  # it may be only round-off
            charges = one.columns[name.removesuffix("current") + "charge"]
            size = max(size, max(abs(q) for q in charges) / one.columns["history time"][-1])
        if size:
            worst = max(worst, max(abs(a - b) for a, b in pairs) / size)
    return worst


def compare(one: Result, other: Result, tolerance: float) -> str:
    found = difference(one, other)
    if found > tolerance:
        raise Failure(f"the tables differ by {found:.2g}, and may by {tolerance:g}")
    return f"within {found:.1g}" if found else "the same bits"


def against_host(runner: Runner, case: list[str], ranks: int = 1) -> str:
    return compare(runner.pic(case, ranks=ranks), runner.pic(case, on_host=True), TOLERANCE)


def across_restart(runner: Runner, case: list[str]) -> str:
    first = runner.pic([*case, "time.steps=10", "checkpoint.every=10"])
    restarted = runner.pic([*case, "--restart"], folder=first.folder)
    if restarted.summary["first_step"] != 10:
        raise Failure("it did not start from the checkpoint")
    return compare(restarted, runner.pic(case), 0)


def with_settings(runner: Runner, case: list[str], settings: list[str]) -> str:
    return compare(runner.pic([*case, *settings]), runner.pic(case), 0)


def checks(runner: Runner, helium: list[str],
           is_small: bool) -> Iterator[tuple[str, Callable[[], str]]]:
    """Each has a name, and returns how well it agreed or raises a Failure."""
    job = SMALL_JOB if is_small else MAIN_JOB
    for solver in ["direct"] if is_small else ["direct", "hypre"]:
        case, name = [*job, f"solver.type={solver}"], f"{job[0]}, {solver}"
        yield f"{name}, against the host", partial(against_host, runner, case)
        if shutil.which("mpirun"):
            yield f"{name}, on two ranks", partial(against_host, runner, case, 2)
        yield f"{name}, across a restart", partial(across_restart, runner, case)
    for settings in SPEED_ONLY:
        yield (f"{job[0]}, {' '.join(settings)}",
               partial(with_settings, runner, [*job, "solver.type=direct"], settings))
    for case in OTHERS[:1] if is_small else OTHERS:
        yield f"{case[0]}, against the host", partial(against_host, runner, case)
    if not is_small:
        yield "3 million particles, against the host", partial(against_host, runner, LARGE + helium)
