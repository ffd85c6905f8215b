"""Runs pic as a user would, and reads what it writes.

PIC names the program (default: ./pic in the repository), PIC_WRAPPER a command to run it under,
and PIC_DATA the folder of reference data (default: ../shared/data). PIC_THREADS is the default
number of threads; libomp makes no team of the offload build larger than that.
"""

import csv
import json
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
PIC = Path(os.environ.get("PIC", ROOT / "pic")).resolve()
WRAPPER = shlex.split(os.environ.get("PIC_WRAPPER", ""))
THREADS = int(os.environ.get("PIC_THREADS", 1))
IS_SIMULATED = any("simulated-gpu" in word for word in WRAPPER)
DATA = Path(os.environ.get("PIC_DATA", ROOT.parent / "shared" / "data")).resolve()

Q_E, M_E, K_B = 1.602176634e-19, 9.1093837015e-31, 1.380649e-23
EPS0, AMU = 8.8541878128e-12, 1.66053906660e-27

MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}
ON_HOST = {"OMP_TARGET_OFFLOAD": "DISABLED"}

needs_simulated_gpu = [
    pytest.mark.device,
    pytest.mark.skipif(not IS_SIMULATED, reason="needs tests/simulated-gpu/run as PIC_WRAPPER"),
]
IN_FULL = "PIC_ALL_CASES" in os.environ
only_in_all = pytest.mark.skipif(not IN_FULL, reason="needs --all")


def lengthy(*values):
    """A test's parameters that take too long to simulate in every run."""
    return pytest.param(*values, marks=only_in_all)


def slow(*values):
    """A test's parameters, for the host build alone."""
    return pytest.param(*values, marks=pytest.mark.slow)


def reference_data(name):
    """A file of other people's data; the test is skipped without it."""
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not under PIC_DATA; docs/testing.md says where to get it")
    return DATA / name


def read_csv(path):
    """Columns by name."""
    with open(path, newline="") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, np.array(rows, dtype=float).reshape(-1, len(header)).T))


def read_datasets(group):
    """Every dataset below an HDF5 group, by its path."""
    found = {}

    def collect(name, item):
        if isinstance(item, h5py.Dataset):
            found[name] = item[()]

    group.visititems(collect)
    return found


def read_iterations(path, below):
    with h5py.File(path) as file:
        return [read_datasets(file["data"][k][below]) for k in sorted(file["data"], key=int)]


def read_meshes(path):
    return [{name: (mesh[0] if "E/r" in meshes else mesh).T for name, mesh in meshes.items()}
            for meshes in read_iterations(path, "meshes")]


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    dir: Path

    @property
    def history(self):
        return self.table("history")

    def table(self, name):
        return read_csv(self.dir / f"{name}.csv")

    @property
    def balance(self):
        return json.loads((self.dir / "balance.json").read_text())

    @property
    def summary(self):
        return json.loads((self.dir / "summary.json").read_text())

    def snapshot(self, step=None):
        """The file of a step; by default the last."""
        if step is None:
            return max((self.dir / "fields").glob("step_*.h5"))
        return self.dir / "fields" / f"step_{step:010d}.h5"

    def meshes(self, step=None):
        """"phi", "E/x", "rho", "density_S" and so on, indexed [x, y, z] or [r, z]."""
        (meshes,) = read_meshes(self.snapshot(step))
        return meshes

    def average(self):
        (meshes,) = read_meshes(self.dir / "average.h5")
        return meshes

    def phases(self):
        return read_meshes(self.dir / "phases.h5")

    def particles(self, species, step=None):
        """"position/x", "momentum/x", "weighting", "id" and so on, in the order of their ids."""
        (columns,) = read_iterations(self.snapshot(step), f"particles/{species}")
        order = np.argsort(columns["id"])
        return {name: column[order] for name, column in columns.items()}


def start_pic(folder, deck, *arguments, out="out", ranks=1, threads=THREADS, env=None,
              wrapper=WRAPPER):
    """Starts a deck, given as a Path or as text, in `folder` and in a session of its own."""
    if not isinstance(deck, Path):
        (folder / "deck.in").write_text(deck)
        deck = Path("deck.in")
    launcher = ["mpirun", "-np", str(ranks)] if ranks > 1 else []
    command = [*wrapper, *launcher, str(PIC), str(deck), *map(str, arguments), f"output.dir={out}"]
    environment = {**os.environ, **MPI_ENVIRONMENT, "OMP_NUM_THREADS": str(threads), **(env or {})}
    return subprocess.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.PIPE, text=True, start_new_session=True,
    )


def finish_pic(process, out, status=0, timeout=600):
    """Waits for it, and asserts the exit status."""
    try:
        stdout, stderr = process.communicate(timeout=timeout)
    finally:
        process.kill()
    assert process.returncode == status, f"{shlex.join(process.args)}\n{stdout}{stderr}"
    return Run(process.returncode, stdout, stderr, out)


def run_pic(folder, deck, *arguments, out="out", status=0, timeout=600, **options):
    process = start_pic(folder, deck, *arguments, out=out, **options)
    return finish_pic(process, folder / out, status, timeout)
