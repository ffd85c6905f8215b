"""One seed gives one answer, however the work is divided."""

import numpy as np
import pytest

from results import AVALANCHE, DISCHARGE, HYPRE, assert_same

# HYPRE's iterates depend on its boxes. Its residual is below 1e-12, the problem's condition number
# below 1e3, and 40 steps amplify a difference by less than 1e2.
HYPRE_TOLERANCE = 1e-7

# Thousands of particles for each thread, on boxes with more than a node for every 8 of them, so
# that a thread's window is only a part of its box. Electrons stray from it between sorts.
LARGE = {
    1: ["grid.cells=9000", "grid.size=9000*dx", "const.per_cell=1"],
    2: ["grid.cells=40,150", "grid.size=40*dx,150*dx", "const.per_cell=1.5"],
    3: ["grid.cells=9,8,100", "grid.size=9*dx,8*dx,100*dx", "const.per_cell=1.4"],
}
SHORT = ["time.steps=20"]


@pytest.mark.parametrize("dims, ranks, max_box", [
    (1, 2, None), (1, 3, 7), (1, 4, None),
    (2, 2, "20,3"), (2, 3, None), (2, 4, None),
    (3, 2, None), (3, 3, 4), (3, 4, None),
])
def test_ranks_change_no_bit(pic, dims, ranks, max_box):
    boxes = [f"grid.max_box={max_box}"] if max_box else []
    run = pic(DISCHARGE[dims], *boxes, ranks=ranks)
    assert run.summary["ranks"] == ranks and run.summary["solver"] == "direct"
    assert_same(run, pic(DISCHARGE[dims], out="serial"))


@pytest.mark.parametrize("dims, ranks, max_box", [(1, 3, 9), (2, 4, 100), (3, 2, 4)])
def test_ranks_agree_with_hypre(pic, dims, ranks, max_box):
    run = pic(DISCHARGE[dims], *HYPRE, f"grid.max_box={max_box}", ranks=ranks)
    assert run.summary["solver"] == "hypre"
    assert_same(run, pic(DISCHARGE[dims], *HYPRE, out="serial"), HYPRE_TOLERANCE)
    assert_same(run, pic(DISCHARGE[dims], out="direct"), HYPRE_TOLERANCE)


@pytest.mark.parametrize("dims, max_box", [
    (1, 7), (2, 7), (3, 5),
    *(pytest.param(dims, 1, marks=pytest.mark.slow) for dims in DISCHARGE),
])
def test_boxes_change_no_bit(pic, dims, max_box):
    held = ["particles.gather=energy", "solver.every=2", "species.ions.push_every=4", *SHORT]
    whole = pic(DISCHARGE[dims], *held, out="whole")
    assert_same(pic(DISCHARGE[dims], *held, f"grid.max_box={max_box}"), whole)


@pytest.mark.parametrize("dims", DISCHARGE)
def test_threads_tiles_sorts_and_deposits_change_no_bit(pic, dims):
    case = [DISCHARGE[dims], *LARGE[dims], *SHORT]
    plain = pic(*case, out="plain")
    assert plain.history["electrons.macroparticles"].min() > 3 * 2048
    for threads, keys in [
        (2, ["particles.deposit=tile64"]),
        (3, ["particles.tile_cells=1", "particles.sort_every=1000", "particles.deposit=direct"]),
        (3, ["particles.tile_cells=4", "particles.sort_every=3", "particles.team_size=2"]),
        (2, [f"grid.max_box={2000 if dims == 1 else 35}", "particles.tile_cells=2"]),
    ]:
        run = pic(*case, *keys, threads=threads)
        assert run.summary["threads"] == threads
        assert_same(run, plain)


def test_ranks_with_threads_change_no_bit(pic):
    case = [DISCHARGE[2], *LARGE[2], *SHORT, "particles.tile_cells=4"]
    assert_same(pic(*case, ranks=2, threads=2), pic(*case, out="plain"))


@pytest.mark.parametrize("solver, tolerance", [((), 0), (HYPRE, HYPRE_TOLERANCE)])
def test_more_ranks_than_cells(pic, solver, tolerance):
    case = [DISCHARGE[1], *solver, "grid.cells=3", "grid.size=30*dx", "checkpoint.every=40"]
    assert_same(pic(*case, ranks=4), pic(*case, out="serial"), tolerance)


def test_ranks_without_particles(pic):
    corner = [f"species.{name}.density=1e15*(x < 4*dx)" for name in ("electrons", "ions")]
    case = [DISCHARGE[1], *corner, "time.steps=20", "checkpoint.every=20"]
    run = pic(*case, ranks=4)
    assert 0 < run.particles("ions")["position/x"].max() < 12 * 2e-4
    assert_same(run, pic(*case, out="serial"))


BULLET = """
grid.cells = 16
grid.size  = 1
time.step  = 1e-3
time.steps = 3
solver.type = none
species.bullet.mass     = 1
species.bullet.charge_e = 0
species.bullet.density  = 16*(x < 0.01)
species.bullet.drift    = 2500, 0, 0
species.bullet.loading  = lattice
species.bullet.particles_per_cell = 1/16
output.history_every   = 1
output.particles_every = 1
"""


@pytest.mark.parametrize("walls, places, speeds", [
    (["boundary.x=periodic"], [1, 17, 1, 17], [1, 1, 1, 1]),
    (["boundary.x_lo.particles=reflect", "boundary.x_hi.particles=reflect"],
     [1, 17, 31, 15], [1, 1, -1, -1]),
])
def test_a_particle_crosses_two_and_a_half_grids_in_a_step(pic, walls, places, speeds):
    run = pic(BULLET, *walls, ranks=4)
    assert list(run.history["bullet.macroparticles"]) == [1] * 4
    np.testing.assert_allclose(run.history["bullet.x"], np.array(places) / 32, rtol=1e-12)
    np.testing.assert_allclose(run.history["bullet.vx"], np.array(speeds) * 2500, rtol=1e-12)
    density, cell = run.meshes()["density_bullet"], places[-1] // 2
    assert list(np.flatnonzero(density)) == [cell, cell + 1]


@pytest.mark.parametrize("high_wall, absorber", [("absorb", "x_hi"), ("reflect", "x_lo")])
def test_such_a_particle_is_absorbed_once(pic, high_wall, absorber):
    history = pic(BULLET, f"boundary.x_hi.particles={high_wall}", ranks=4).history
    assert list(history["bullet.macroparticles"]) == [1, 0, 0, 0]
    for wall in ("x_lo", "x_hi"):
        expected = history["bullet.number"][0] * (wall == absorber)
        assert list(history[f"bullet.absorbed.{wall}"]) == [0, expected, expected, expected]


def test_an_avalanche_outgrows_buffers_arrays_and_deposit_scales(pic):
    serial = pic(AVALANCHE, out="serial")
    history = serial.history
    count = history["electrons.macroparticles"]
    assert count[0] < 4096 and count[-2] > 65536 and np.diff(count).max() > 10 * 1024
    assert np.array_equal(history["ions.macroparticles"], count - count[0])
    np.testing.assert_allclose(history["process.ionize.events"], history["ions.number"], rtol=1e-9)
    for species in ("electrons", "ions"):
        mean = serial.meshes()[f"density_{species}"][:-1, :-1].mean()
        assert mean * 6e-6 == pytest.approx(history[f"{species}.number"][-1], rel=1e-9)
        assert np.diff(serial.particles(species)["id"]).all()
    assert_same(pic(AVALANCHE, "grid.max_box=5", threads=3), serial)
    assert_same(pic(AVALANCHE, ranks=3), serial)
