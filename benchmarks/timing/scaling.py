"""How the time of a step changes with the threads, the ranks and the size of a workload."""

import json
import math
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from timing.runs import (Figures, Rivals, Workload, command_for, launcher, medians, output_of,
                         run_pic)

REFINED = ("gec", "probe3d")


def side_by_side(work: Workload, copies: int) -> Figures:
    """The time per step that independent one-thread runs amount to together."""
    with ThreadPoolExecutor(copies) as pool:
        runs = list(pool.map(lambda _: run_pic(work, threads=1), range(copies)))
    return {"ms": 1 / sum(1 / run["ms"] for run in runs)}


def thread_efficiency(work: Workload, threads: int) -> None:
    results = medians(
        work.repeats,
        {
            "team": partial(run_pic, work, threads=threads),
            "apart": partial(side_by_side, work, threads),
        },
    )
    team, apart = results["team"]["ms"], results["apart"]["ms"]
    print(f"  {threads} threads: {team:.4g} ms per step, {apart / team:.0%} of independent runs")


def rank_efficiency(work: Workload, ranks: int) -> None:
    settings = ["parallel.share=boxes", "parallel.share=particles"]
    if work.name == "corner":
        settings.append("parallel.balance_every=0")
    rivals: Rivals = {
        key: partial(run_pic, work, key, ranks=ranks) for key in settings
    }
    results = medians(work.repeats, {**rivals, "apart": partial(side_by_side, work, ranks)})
    apart = results.pop("apart")["ms"]
    for key, ours in results.items():
        print(
            f"  {ranks} ranks, {key}: {ours['ms']:.4g} ms per step, {apart / ours['ms']:.0%} of "
            f"independent runs; the busiest has {ours['imbalance']:.3f} of the mean"
        )


def count_messages(work: Workload, ranks: int) -> None:
    """Set-up and output are the same in two runs of different length."""
    preload = ["-x", f"LD_PRELOAD={work.build / 'libpic-count-messages.so'}"]
    totals = []
    for steps in (5, 10):
        with tempfile.TemporaryDirectory() as folder:
            command = [*launcher(ranks, *preload), *command_for(work, folder)]
            lines = re.findall(r"sent by (.*)", output_of([*command, f"time.steps={steps}"], 1))
            iterations = json.loads(Path(folder, "summary.json").read_text())["solver_iterations"]
        totals.append(sorted([*map(int, re.findall(r"\d+", line)), iterations] for line in lines))
    for column, name in enumerate(("messages", "bytes", "reductions", "iterations"), 1):
        most = max(long[column] - short[column] for short, long in zip(*totals))
        print(f"  {most / 5:.6g} {name} in a step, on the rank with most")


def scale_up(work: Workload) -> None:
    """The cells grow along x, at the same density, so their particles grow with them."""
    (per_cell,) = work.setting("const.per_cell")
    wider = [10 * work.cells[0], *work.cells[1:]]
    results = medians(
        work.repeats,
        {
            "as it is": partial(run_pic, work),
            "particles": partial(run_pic, work, f"const.per_cell={10 * per_cell}"),
            "cells": partial(
                run_pic,
                work,
                "grid.cells=" + ",".join(map(str, wider)),
                "grid.size=" + ",".join(f"{cells}*dx" for cells in wider),
            ),
        },
    )
    base = results.pop("as it is")
    for name, large in results.items():
        print(
            f"  10 times the {name}: {large['ms'] / base['ms']:.1f} times the time "
            f"({large['ns'] / base['ns']:.2f} per particle-step), "
            f"{large['resident'] / base['resident']:.1f} times the resident memory"
        )


def refine(work: Workload) -> None:
    """The same device on about ten times the cells. Few particles keep these runs short."""
    finer = [4 * math.ceil(cells * 10 ** (1 / len(work.cells)) / 4) for cells in work.cells]
    short = [f"species.{name}.particles_per_cell=1" for name in ("electrons", "ions")]
    short.append(f"time.steps={min(work.setting('time.steps')[0], 12)}")
    results = medians(
        work.repeats,
        {
            "base": partial(run_pic, work, *short),
            "large": partial(run_pic, work, *short, "grid.cells=" + ",".join(map(str, finer))),
        },
    )
    base, large = results["base"], results["large"]
    growth, ratio = math.prod(finer) / math.prod(work.cells), large["field"] / base["field"]
    limit = 1.5 * growth
    print(f"  field: {base['field']:.4g} ms per step, and {large['field']:.4g} on the finer grid")
    print(
        f"  {growth:.1f} times the cells: {ratio:.1f} times the field's time, "
        f"{large['resident'] / base['resident']:.1f} times the resident memory; "
        f"the target of at most {limit:.1f} times the time is "
        + ("met" if ratio <= limit else "MISSED")
    )
