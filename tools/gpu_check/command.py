"""Checks a GPU's answers against the host's, times it, and recommends settings.

It writes one report, and its exit status is 1 if anything failed. docs/gpus.md explains it.
"""

import argparse
import itertools
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from gpu_check import answers, helium, timings
from gpu_check.runs import ROOT, Failure, OutOfTime, Result, Runner


class Report:
    """Markdown, which goes to the terminal and to a file as it comes."""

    def __init__(self, file: TextIO) -> None:
        self.file = file
        self.failures = 0

    def say(self, text: str) -> None:
        for stream in sys.stdout, self.file:
            print(text, file=stream, flush=True)

    def row(self, *cells: str) -> None:
        self.say("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")

    def table(self, title: str, *headings: str) -> None:
        self.say(f"\n## {title}\n")
        self.row(*headings)
        self.row(*["---"] * len(headings))

    @contextmanager
    def trying(self, name: str) -> Iterator[None]:
        """A failure becomes a row, and the rest goes on."""
        try:
            yield
        except Failure as failure:
            self.failures += 1
            self.row(name, f"**FAILED:** {failure}")


def report_answers(report: Report, runner: Runner, keys: list[str], is_small: bool) -> None:
    report.table("Answers", "Run", "Agreement of its tables")
    for name, check in answers.checks(runner, keys, is_small):
        with report.trying(name):
            report.row(name, check())


def report_fixed_costs(report: Report, runner: Runner, is_small: bool) -> None:
    report.table("Fixed costs, in µs", "Wait", "A launch", "One in a `nowait` chain",
                 "One of 8 stages in a launch", "A small copy")
    for wait in "spin", "sleep":
        with report.trying(wait):
            costs = timings.fixed_costs(runner, wait, is_small)
            report.row(wait, *(f"{costs[k]:.3g}" for k in ("launch", "nowait", "stage", "copy")))


def report_speed(report: Report, runner: Runner,
                 workloads: list[timings.Workload]) -> dict[str, Result]:
    report.table("Speed", "Workload", "ms per step", "ns per particle-step",
                 "Times as long as streaming", "Target on an H100", "ms in each phase")
    found = {}
    for work in workloads:
        with report.trying(work.name):
            result = runner.pic(work.case)
            ms, ns = result.summary["ms_per_step"], result.summary["ns_per_particle_step"]
            found[work.name] = result
            floor = work.streamed_dims and timings.streaming_ns(runner, work.streamed_dims, result)
            phases = result.summary["phase_ms_per_step"].items()
            report.row(work.name, f"{ms:.3g}", f"{ns:.3g}", f"{ns / floor:.2g}" if floor else "",
                       work.target, ", ".join(f"{name} {t:.2g}" for name, t in phases if t))
    return found


def report_settings(report: Report, runner: Runner, workloads: list[timings.Workload],
                    defaults: dict[str, Result]) -> None:
    report.table("Settings, one at a time", "Workload and setting", "Time, over the defaults'")
    default_ms = {name: result.summary["ms_per_step"] for name, result in defaults.items()}
    tried: dict[str, dict[str, float]] = {}
    try:
        for work in (work for work in workloads if work.name in default_ms):
            for setting in (f"{key}={v}" for key, values in work.choices.items() for v in values):
                with report.trying(name := f"{work.name}, {setting}"):
                    result = runner.pic([*work.case, setting])
                    answers.compare(result, defaults[work.name], 0)
                    ms = result.summary["ms_per_step"]
                    tried.setdefault(work.name, {})[setting] = ms
                    report.row(name, f"{ms / default_ms[work.name]:.2f}")
    finally:
        report.table("Recommended", "For runs like", "Settings")
        for name, times in tried.items():
            best = timings.best_settings(default_ms[name], times)
            report.row(name, f"`{' '.join(best)}`" if best else "the defaults")


def check(report: Report, runner: Runner, is_small: bool) -> None:
    keys = helium.helium_keys(runner.scratch)
    workloads = timings.workloads(keys, is_small)
    if is_small:
        report.say("\nThis is the small form. Its times and recommendations mean nothing.")
    if not helium.has_turner_data():
        report.say("\nTurner's cross sections are not under PIC_DATA, so the timed workloads use "
                   "rough stand-ins.")
    report_answers(report, runner, keys, is_small)
    report_fixed_costs(report, runner, is_small)
    report_settings(report, runner, workloads, report_speed(report, runner, workloads))


def unused_report_path() -> Path:
    names = (f"gpu-check{f'-{k}' if k > 1 else ''}.md" for k in itertools.count(1))
    return next(path for name in names if not (path := Path("output", name)).exists())


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/gpu-check", description=__doc__)
    parser.add_argument("--build", type=Path, help="by default, build/nvidia or build/amd")
    parser.add_argument("--report", type=Path, help="a new file; by default, in output/")
    parser.add_argument("--minutes", type=float, default=9, help="when to stop (default: 9)")
    parser.add_argument("--small", action="store_true", help="tiny runs, for the simulated GPU")
    options = parser.parse_args()
    builds = [options.build] if options.build else [ROOT / "build/nvidia", ROOT / "build/amd"]
    programs = "pic", "pic-stream", "pic-launch"
    built = [each for each in builds if all((each / name).exists() for name in programs)]
    if not built:
        parser.error(f"{builds[0]} lacks one of {', '.join(programs)}; "
                     "run tools/setup nvidia, or tools/setup amd")
    options.build = built[0].resolve()
    options.report = options.report or unused_report_path()
    if options.report.exists():
        parser.error(f"{options.report} exists already; name another with --report")
    if not options.minutes > 0:
        parser.error("--minutes must be above 0")
    return options


def describe_gpus(runner: Runner) -> str:
    """Ends the program if there is none."""
    try:
        text = runner.output_of([runner.build / "pic", "--device-info"])
    except (Failure, OutOfTime) as failure:
        sys.exit(f"error: {runner.build / 'pic'} cannot use a GPU here: {failure}")
    if re.search(r"devices found 0\b", text):
        sys.exit(f"error: {runner.build / 'pic'} finds no GPU:\n{text}")
    return text


def main() -> int:
    options, began = parse(), time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(options.build, Path(scratch), began + 60 * options.minutes)
        gpus = describe_gpus(runner)
        try:
            options.report.parent.mkdir(parents=True, exist_ok=True)
            file = open(options.report, "x", encoding="utf-8")
        except OSError as error:
            sys.exit(f"error: cannot write the report: {error}")
        with file:
            report = Report(file)
            report.say("# pic on this GPU\n\n" + "\n".join(f"    {s}" for s in gpus.splitlines()))
            try:
                check(report, runner, options.small)
            except OutOfTime:
                report.failures += 1
                report.say("\n**The time ran out here.** Allow more with --minutes.")
            verdict = f"Failures: {report.failures}" if report.failures else "Everything passed"
            report.say(f"\n{verdict}, in {time.monotonic() - began:.0f} s.")
    print(f"The report is in {options.report}")
    return 1 if report.failures else 0
