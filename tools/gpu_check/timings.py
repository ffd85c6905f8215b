"""The timed workloads, and the settings to try on them."""

from dataclasses import dataclass, field

from gpu_check.runs import Result, Runner

# A setting is recommended only if it saves more than runs differ by chance.
LEAST_GAIN = 0.05


@dataclass
class Workload:
    name: str
    case: list[str]
    target: str = ""  # on an H100
    streamed_dims: int = 0  # for a comparison with streaming
    choices: dict[str, list[str]] = field(default_factory=dict)  # besides the defaults


def workloads(helium: list[str], is_small: bool) -> list[Workload]:
    def slab(dims: int, small: list[str]) -> list[str]:
        return [f"benchmarks/decks/slab{dims}d-large.in", *helium, *(small if is_small else [])]

    def grid(*cells: int) -> list[str]:
        return [f"grid.cells={','.join(map(str, cells))}", "const.per_cell=2", "time.steps=3",
                f"grid.size={','.join(f'{n}*dx' for n in cells)}"]

    teams = {"particles.team_size": ["128", "512"]}
    turner = Workload(
        "Turner's case 1", ["inputs/turner1.in", *helium, "time.steps=40000"], "0.05 ms",
        choices={"parallel.gpu_wait": ["sleep"], **teams})
    plane = Workload(
        "slab2d-large", slab(2, grid(16, 32)), "0.05 ns", 2,
        {"particles.tile_cells": ["16"], "particles.deposit": ["tile64", "direct"], **teams,
         "particles.sort_every": ["20", "60"]})
    solid = Workload(
        "slab3d-large", slab(3, grid(8, 8, 8)), "0.08 ns", 3,
        {"particles.tile_cells": ["4"], "particles.deposit": ["tile64"], **teams,
         "particles.sort_every": ["8", "24"]})
    if is_small:
        turner.case += ["time.steps=10", "const.per_cell=4"]
        turner.choices = {"parallel.gpu_wait": ["sleep"]}
        plane.choices, solid.choices = {"particles.tile_cells": ["16"]}, {}
        return [turner, plane, solid]
    return [turner, plane, solid,
            Workload("plasma.in", ["inputs/plasma.in", "time.steps=4000"]),
            Workload("gec", ["benchmarks/decks/gec.in"], "0.6 ms"),
            Workload("probe3d", ["benchmarks/decks/probe3d.in"])]


def streaming_ns(runner: Runner, dims: int, timed: Result) -> float:
    """For as many particles as the run had at its start."""
    count = sum(column[0] for name, column in timed.columns.items()
                if name.endswith(".macroparticles"))
    return float(runner.output_of([runner.build / "pic-stream", dims, int(count)]))


def fixed_costs(runner: Runner, wait: str, is_small: bool) -> dict[str, float]:
    """Microseconds, by the names that pic-launch prints."""
    lines = runner.output_of([runner.build / "pic-launch", wait, 1 if is_small else 500])
    return {name: float(cost) for name, cost in map(str.split, lines.splitlines())}


def best_settings(default_ms: float, tried: dict[str, float]) -> list[str]:
    """Of the settings "key=value" that were tried one at a time, each key's best, if it pays."""
    best: dict[str, str] = {}
    for setting in sorted(tried, key=tried.__getitem__):
        if tried[setting] < (1 - LEAST_GAIN) * default_ms:
            best.setdefault(setting.partition("=")[0], setting)
    return list(best.values())
