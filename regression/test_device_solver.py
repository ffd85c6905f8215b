"""The direct solver's device kernels against the host's, on grids that take each of their paths."""

import numpy as np
import pytest

from harness import ON_HOST, needs_simulated_gpu
from physics import AXES, domain, electrons, keys

pytestmark = needs_simulated_gpu

# For each axis, its cells and its ends: Dirichlet, Neumann or periodic. The longest axis is solved
# by columns, and the others are transformed.
GRIDS = {
    "a line of five segments": [(150, "DN")],
    "a line of three blocks": [(2100, "ND")],
    "a cyclic line": [(1100, "PP")],
    "a line without a reference": [(130, "NN")],
    "fours": [(64, "PP"), (70, "DD")],
    "fours, a two and a three": [(96, "DD"), (97, "PP")],
    "fives, and mixed ends": [(200, "ND"), (201, "DN")],
    "no reference": [(64, "NN"), (66, "PP")],
    "a period too long for a team": [(270, "DN"), (271, "DD")],
    "a prime length, by a matrix": [(37, "DD"), (40, "NN")],
    "an FFT along the middle axis": [(3, "DN"), (32, "PP"), (33, "DD")],
}


@pytest.mark.parametrize("name", GRIDS)
def test_the_potential_is_the_hosts(pic, name):
    cells, ends = zip(*GRIDS[name])
    periodic = "".join(axis for axis, kind in zip(AXES, ends) if kind == "PP")
    deck = (domain(cells, tuple(1e-3 * n for n in cells), 1e-12, 0, periodic)
            + keys("solver", type="direct")
            + electrons(density=1e12, temperature_eV=0, particles_per_cell=1, loading="random"))
    for axis, kinds in zip(AXES, ends):
        for side, kind in zip(("lo", "hi"), kinds):
            deck += {"D": f"boundary.{axis}_{side}.potential = 3\n", "P": "",
                     "N": f"boundary.{axis}_{side}.normal_field = 0\n"}[kind]
    phi, expected = pic(deck).meshes()["phi"], pic(deck, out="host", env=ON_HOST).meshes()["phi"]
    # Round-off, times a condition number of at most the cells squared.
    assert np.abs(phi - expected).max() < 1e-15 * max(cells)**2 * np.ptp(expected)


SHAPES = {
    "a line": ((700,), "", "x > 0.93"),
    "a floating disc, on a periodic axis": ((60, 44), "y", "(x - 0.3)^2 + (y - 0.1)^2 < 0.03"),
    "no reference": ((36, 40), "xy", None),
}


@pytest.mark.parametrize("name", SHAPES)
def test_with_solids_too_the_potential_is_the_hosts(pic, name):
    """Each grid has several subtrees, and levels above them."""
    cells, periodic, electrode = SHAPES[name]
    deck = (domain(cells, (1,) * len(cells), 1e-12, 0, periodic)
            + keys("dielectric.glass", inside="abs(x - 0.6) < 0.1", permittivity=5)
            + electrons(density=1e9, temperature_eV=0, particles_per_cell=1, loading="random"))
    if electrode:
        deck += keys("electrode.metal", inside=electrode, floating="true", initial_charge=1e-10)
    run, expected = pic(deck), pic(deck, out="host", env=ON_HOST).meshes()["phi"]
    assert "nested dissection" in run.stdout
    assert np.abs(run.meshes()["phi"] - expected).max() < 1e-15 * max(cells)**2 * np.ptp(expected)
