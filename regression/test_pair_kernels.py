"""Ceilings on the simulated GPU's counts, for the kernels of pairs and sources."""

import re

import pytest

from counts import read_counts
from harness import ON_HOST, ROOT, needs_simulated_gpu
from physics import domain, electrons, ions, keys
from results import assert_same

pytestmark = needs_simulated_gpu


@pytest.fixture
def counted(pic, tmp_path):
    """Runs a case, checks it against the host, and returns the rows of its counts."""
    def run(*case, out="device"):
        counts = tmp_path / f"{out}.csv"
        device = pic(*case, "output.particles_every=1", out=out, env={
            "SIMULATED_GPU_COUNTS": str(counts), "SIMULATED_GPU_RACES": "1",
            "SIMULATED_GPU_SEED": "3"})
        assert_same(device, pic(*case, "output.particles_every=1", out=f"{out}_host", env=ON_HOST))
        return read_counts(counts)[0]
    return run


def total(rows, column, names):
    found = [row[column] for name, row in rows.items() if re.search(names, name)]
    assert found
    return sum(found)


def box(cells):
    return domain(cells, (1e-3,) * len(cells), 1e-11, 1) + keys("solver", type="none")


def warm(per_cell, **values):
    return electrons(density=1e20, temperature_eV=3, particles_per_cell=per_cell, **values)


def resampled(per_cell, target):
    return warm(per_cell, target_per_cell=target, resample_every=1)


PARTNERS = (ions(mass_amu=1, density=1e20, temperature_eV=1, particles_per_cell=200)
            + keys("process.c", type="coulomb", species="e", partner="i")
            + keys("process.r", type="recombination", species="e", partner="i",
                   rate_coefficient=1e-10))


@pytest.mark.parametrize("deck, names, ceiling", [
    pytest.param(box((2, 2, 2)) + resampled(400, 32), "merge", 450_000, id="merge3d"),
    pytest.param(box((4,)) + resampled(400, 32), "merge", 280_000, id="merge1d"),
    pytest.param(box((4,)) + resampled(100, 400), "merge|split", 5_000, id="split"),
    pytest.param(box((4,)) + warm(512) + PARTNERS, "coulomb|collide", 120_000, id="coulomb"),
    pytest.param(box((4,)) + warm(512) + PARTNERS, "recombine", 12_000, id="recombine"),
])
def test_a_cell_of_many_particles_is_shared(counted, deck, names, ceiling):
    assert total(counted(deck), "longest_thread", names) < ceiling


def test_a_thread_emits_one_particle_and_two_sources_take_one_launch(counted):
    rows = counted(ROOT / "inputs/sheath.in", "time.steps=2", "grid.cells=60")
    assert total(rows, "calls", "emit") == 2
    assert total(rows, "longest_thread", "emit") < 2 * 6_000


def test_the_launches_do_not_depend_on_the_boxes(counted):
    deck = box((8,)) + resampled(60, 16) + PARTNERS
    names = "list_on_device|coulomb|collide|recombine|merge|split|report_tallies"
    one, eight = counted(deck, out="one"), counted(deck, "grid.max_box=1", out="eight")
    assert total(one, "calls", names) == total(eight, "calls", names) <= 18
