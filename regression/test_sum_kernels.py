"""Ceilings on what the sort, the history's sums and the moments cost on the simulated GPU."""

import csv

import pytest

from harness import ROOT, needs_simulated_gpu

pytestmark = needs_simulated_gpu

DECKS = ROOT / "benchmarks" / "decks"
STEPS, SPECIES = 4, 2
SLABS = {  # the particles of a species, and the deck
    1: (128 * 128, DECKS / "slab1d.in", "const.per_cell=128"),
    2: (64 * 32 * 16, DECKS / "slab2d.in", "grid.cells=64 32", "grid.size=64*dx, 32*dx",
        "const.per_cell=16"),
    3: (16 * 16 * 8 * 16, DECKS / "slab3d.in", "grid.cells=16 16 8",
        "grid.size=16*dx, 16*dx, 8*dx", "const.per_cell=16"),
}
MOST_MOMENT_ATOMICS = {1: 1, 2: 11, 3: 12}  # for a particle; without windows, 14, 28 and 56


@pytest.mark.parametrize("dims", SLABS)
def test_no_sum_has_a_long_thread_or_a_hot_atomic(pic, tmp_path, dims):
    particles, *deck = SLABS[dims]
    path = tmp_path / "counts.csv"
    pic(*deck, f"time.steps={STEPS}", "particles.sort_every=2", "output.history_every=2",
        "output.meshes=all", "output.average_from=0", "output.sample_every=2",
        env={"SIMULATED_GPU_COUNTS": str(path)})
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))

    def per_call(kernel, column):
        """The most of any kernel of that name, of which there must be one."""
        return max(int(row[column]) / int(row["calls"]) for row in rows if kernel in row["name"])

    for kernel in ("count_tiles", "move_batches"):
        assert per_call(kernel, "global_atomics") < particles / 100
    assert not [row for row in rows if "_move_attribute_l" in row["name"]]  # one by one
    for kernel in ("count_tiles", "sum_by_teams", "move_batches", "add_by_teams",
                   "largest_by_teams", "bound_by_teams", "collect_by_teams"):
        assert per_call(kernel, "longest_thread") < 3000, kernel
        assert per_call(kernel, "local_bytes") == 0, kernel
    assert per_call("add_by_teams", "global_atomics") == 0
    assert (per_call("deposit_moments_by_teams", "global_atomics")
            < MOST_MOMENT_ATOMICS[dims] * SPECIES * particles)
