"""Times a workload beside its rivals: an earlier commit, WarpX, and a loop that only streams."""

import math
import sys
from dataclasses import dataclass
from functools import partial
from typing import Optional

from timing import warpx
from timing.commits import Commit
from timing.runs import PHASES, Figures, Rivals, Workload, medians, output_of, run_pic

SINGLE = "pic in single precision"

# How many times as fast the whole step should be, on one thread.
BASELINE = "d51e12c"
TARGETS = {
    (BASELINE, "pic"): {"gec": 4, "reactor": 3, "probe3d": 3, "fast": 5, "puff": 20, "air": 2},
    ("WarpX", "pic"): {"slab1d": 40, "slab2d": 30, "slab3d": 20},
    ("WarpX", SINGLE): {"slab1d": 55, "slab2d": 40, "slab3d": 30},
}

# The electrons' energy is the most sensitive. It varies by 0.5% between seeds, and falls by 4% in
# the last step alone, so this allows the codes to be about one step apart.
TOTALS = [f"{species}.{total}" for species in ("electrons", "ions")
          for total in ("macroparticles", "number", "energy")]
TOTALS_TOLERANCE = 0.05


@dataclass
class Choices:
    commit: Optional[Commit]
    warpx_repeats: int
    single: bool


def run_stream(work: Workload) -> Figures:
    count = 2 * work.setting("const.per_cell")[0] * math.prod(work.cells)
    command = [work.build / "pic-stream", len(work.cells), count]
    return {"ns": float(output_of(command, work.threads))}


def beside_target(work: Workload, name: str, rival: str, ratio: float) -> str:
    """The targets hold for the decks as they are."""
    target = TARGETS.get((rival, name), {}).get(work.name)
    if not target or work.overrides or work.threads > 1:
        return ""
    return f"; the target of {target} is {'met' if ratio >= target else 'MISSED'}"


def print_times(name: str, found: Figures) -> None:
    print(f"  {name}: {found['ms']:.4g} ms per step, {found['ns']:.3g} ns per particle-step")
    print("    ms in each phase: " + ", ".join(f"{p} {found[p]:.3g}" for p in PHASES))
    resident = found["resident"] / 1e6
    print(f"    {found['bytes']:.1f} bytes per particle; {resident:.0f} MB resident in all")


def check_totals(ours: Figures, theirs: Figures) -> None:
    """A ratio of times means nothing unless both codes simulated the same."""
    print("  at the last step, in pic and in WarpX:")
    differences = {name: ours[name] / theirs[name] - 1 for name in TOTALS}
    for name, difference in differences.items():
        print(f"    {name}: {ours[name]:.5g} and {theirs[name]:.5g}, {difference:+.1%}")
    if not all(abs(difference) <= TOTALS_TOLERANCE for difference in differences.values()):
        sys.exit(f"error: pic and WarpX differ by more than {TOTALS_TOLERANCE:.0%}")


def compare(work: Workload, choices: Choices) -> None:
    is_slab, commit = work.name.startswith("slab"), choices.commit
    own: Rivals = {"pic": partial(run_pic, work)}
    others: Rivals = {}
    if choices.single:
        own[SINGLE] = partial(run_pic, work, "particles.precision=single")
    if commit:
        others[commit.name] = partial(run_pic, commit.workload(work))
    elif is_slab:
        own["pic with HYPRE"] = partial(run_pic, work, "solver.type=hypre")
        others["stream"] = partial(run_stream, work)
    if choices.warpx_repeats and (is_slab or warpx.has_deck(work)) and warpx.starts(work):
        others["WarpX"] = partial(warpx.run, work)
    results = medians(work.repeats, {**own, **others}, {"WarpX": choices.warpx_repeats})

    if commit:
        print_times(commit.name, results[commit.name])
    for name in own:
        ours = results[name]
        print_times(name, ours)
        if "stream" in results:
            floor = results["stream"]["ns"]
            print(f"    {ours['ns'] / floor:.1f} times as long as streaming ({floor:.3g} ns)")
        if commit:
            ratio, particles, field = (
                results[commit.name][part] / ours[part] for part in ("ms", "particles", "field")
            )
            print(
                f"    {ratio:.2f} times as fast as {commit.name} (particles {particles:.2f}, "
                f"field {field:.2f}){beside_target(work, name, commit.name, ratio)}"
            )
        if theirs := results.get("WarpX"):
            ratio = theirs["ms"] / ours["ms"]
            on_particles = theirs["particles"] / (ours["ms"] - ours["field"])
            print(
                f"    {ratio:.1f} times as fast as WarpX ({theirs['ms']:.4g} ms); "
                f"{on_particles:.1f} times on the particle work"
                + beside_target(work, name, "WarpX", ratio)
            )
    if "WarpX" in results and warpx.has_deck(work):
        check_totals(results["pic"], results["WarpX"])
