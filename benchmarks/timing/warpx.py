"""Runs WarpX: on the slabs through the user's script, and on the decks in benchmarks/warpx."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from timing.runs import HELIUM_ELECTRONS, HELIUM_IONS, ROOT, Figures, Workload, output_of

SCRIPT = Path(os.environ.get("PIC_WARPX_RUN", ROOT.parent / "shared" / "peers" / "warpx" / "run"))
PROGRAM = Path(os.environ.get("WARPX_BIN", "/opt/warpx/bin")).resolve() / "warpx.rz"
DECKS = ROOT / "benchmarks" / "warpx"
# WarpX's set-up searches 5 keV for the highest rate, in steps of a table's finest spacing.
FINEST_SPACING_EV = 1e-3


def has_deck(work: Workload) -> bool:
    return (DECKS / f"{work.name}.in").exists()


def starts(work: Workload) -> bool:
    if has_deck(work):
        found = PROGRAM.exists()
    else:
        no_steps = [str(SCRIPT), "slab1d", "max_step=0"]
        found = SCRIPT.exists() and subprocess.run(no_steps, capture_output=True).returncode == 0
    if not found:
        print("  WarpX did not start, so it is left out; docs/performance.md says how to add it")
    return found


def rows_of(text: str) -> list[list[float]]:
    lines = re.findall(r"^ *\d.*", text, re.M)
    return [[float(word) for word in line.split()] for line in lines]


def write_cross_sections(folder: Path) -> None:
    """Turner's, as columns of eV and m^2."""
    blocks = re.findall(r"^-{5,}\s*(\d[^A-DF-Z]*?)^-{5,}", HELIUM_ELECTRONS.read_text(), re.M)
    names = "elastic", "excitation1", "excitation2", "ionization"
    tables = dict(zip(names, map(rows_of, blocks), strict=True))
    ions = rows_of(HELIUM_IONS.read_text())
    for column, name in enumerate(("isotropic", "backward"), 1):
        tables[name] = [[row[0], 1e-20 * row[column]] for row in ions]
    for name, rows in tables.items():
        kept = rows[:1]
        for row in rows:
            if row[0] - kept[-1][0] >= FINEST_SPACING_EV:
                kept.append(row)
        (folder / f"{name}.dat").write_text("".join(f"{e} {sigma}\n" for e, sigma in kept))


def last_row(path: Path) -> Figures:
    """Of a reduced diagnostic, whose headings are like [3]electrons(J)."""
    text = path.read_text()
    return dict(zip(re.findall(r"\](\w+)\(", text), rows_of(text)[-1]))


def times(ms: float, log: str) -> Figures:
    """The time per step, and the part of that outside the field solve, by WarpX's own profile."""
    # Its 1D solve is too short to be listed.
    solve = re.search(r"^computePhi +(\d+) +(\S+)", log.partition("Incl. Avg")[2], re.M)
    return {"ms": ms, "particles": ms - (1e3 * float(solve[2]) / int(solve[1]) if solve else 0)}


def run_deck(work: Workload) -> Figures:
    """Also returns the totals at the last step, by the names in pic's history."""
    (steps,) = work.setting("time.steps")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_cross_sections(folder)
        deck = shutil.copy(DECKS / f"{work.name}.in", folder)
        command = [PROGRAM, deck, f"max_step={steps}", f"reduced_diags.intervals={steps}"]
        log = output_of(command, work.threads, folder)
        number = last_row(folder / "diags/reducedfiles/number.txt")
        energy = last_row(folder / "diags/reducedfiles/energy.txt")
    # The first step is left out, as pic's is. So is the last, which writes the totals.
    ends = [float(seconds) for seconds in re.findall(r"^Evolve time = (\S+)", log, re.M)][:-1]
    found = times(1e3 * (ends[-1] - ends[0]) / (len(ends) - 1), log)
    for species in "electrons", "ions":
        found[f"{species}.macroparticles"] = number[f"{species}_macroparticles"]
        found[f"{species}.number"] = number[f"{species}_weight"]
        found[f"{species}.energy"] = energy[species]
    return found


def run(work: Workload) -> Figures:
    if has_deck(work):
        return run_deck(work)
    with tempfile.NamedTemporaryFile("r") as log:
        printed = output_of([SCRIPT, work.name], work.threads, WARPX_LOG=log.name)
        return times(float(printed.split()[0]), log.read())
