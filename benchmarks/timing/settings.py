"""What a deck's settings cost: diagnostics, derivatives, and the choices for tuning."""

import itertools
import re
from collections.abc import Sequence
from functools import partial

from timing.runs import DECKS, Workload, medians, run_pic


def price_diagnostics(work: Workload) -> None:
    """The output phase holds all but the counting of events, and is steadier than a difference."""
    steps = f"time.steps={max(work.setting('time.steps')[0], 400)}"
    lines = re.findall(r"^(\S+) *= *(.*)", (DECKS / "diagnostics.in").read_text(), re.M)
    every = [f"{key}={value}" for key, value in lines]
    every.append(f"distribution.wall.surface={'xyz'[len(work.cells) - 1]}_lo")
    every.append("probe.middle.position=" + ",".join(f"{cells / 2}*dx" for cells in work.cells))
    choices: dict[str, list[str]] = {
        "none": [],
        "the default ones": ["output.history_every=100"],
        "all": every,
    }
    results = medians(
        work.repeats, {name: partial(run_pic, work, steps, *keys) for name, keys in choices.items()}
    )
    for name, ours in results.items():
        print(
            f"  {name}: {ours['ms']:.4g} ms per step, {ours['ms'] / results['none']['ms'] - 1:+.1%}"
            f"; the output phase adds {ours['output'] / (ours['ms'] - ours['output']):.1%}"
        )


def sweep(work: Workload, on_device: bool) -> None:
    widest = (2048, 32, 8)[len(work.cells) - 1]
    choices: dict[str, Sequence[object]] = {"tile_cells": (widest, widest // 2, widest // 4)}
    if on_device:
        choices.update(deposit=("tile32", "tile64", "direct"), team_size=(128, 256, 512))
    settings = [
        [f"particles.{key}={value}" for key, value in zip(choices, values)]
        for values in itertools.product(*choices.values())
    ]
    results = medians(work.repeats, {" ".join(s): partial(run_pic, work, *s) for s in settings})
    for name, figures in sorted(results.items(), key=lambda item: item[1]["ns"]):
        print(f"  {figures['ns']:8.3g} ns per particle-step  {name}")


def cost_of_derivatives(work: Workload) -> None:
    keys: dict[str, list[str]] = {"none": [], "one": ["sensitivity.parameters=density"]}
    found = medians(work.repeats, {k: partial(run_pic, work, *own) for k, own in keys.items()})
    none, one = found["none"], found["one"]
    print(f"  plain           {none['ms']:.3g} ms per step")
    print(f"  one parameter   {one['ms']:.3g} ms per step, {one['ms'] / none['ms']:.2f} times that")
