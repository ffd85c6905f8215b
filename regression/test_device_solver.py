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
