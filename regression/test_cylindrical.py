"""The r-z geometry."""

import h5py
import numpy as np
import pytest

from harness import EPS0, M_E, Q_E
from physics import (assert_close, assert_count, electrons, fixed_ions, frequency_of, ions, keys,
                     leapfrog_frequency, near, plasma_frequency, rings, vectors)
from results import error_of, warnings_of

TIGHT = "solver.tolerance = 1e-11\n"
ROD = keys("electrode.rod", inside="r < 1e-3", potential=-50)


@pytest.mark.parametrize("ranks, per_cell", [(1, 1), (3, 9)])
def test_a_uniform_cylinder(pic, ranks, per_cell):
    deck = rings((12, 3), (0.012, 0.003)) + TIGHT + fixed_ions(1e12, per_cell)
    run = pic(deck, ranks=ranks)
    meshes, r = run.meshes(), np.arange(13)[:, None] * 1e-3
    assert_close(meshes["density_i"], 1e12, 1e-12)
    np.testing.assert_allclose(meshes["E/r"], np.tile(Q_E * 1e12 * r / (2 * EPS0), 4), rtol=1e-8)
    assert run.history["i.number"][0] == near(1e12 * np.pi * 0.012**2 * 0.003, 1e-12)


def test_an_annulus_holds_its_particles(pic):
    deck = rings((5, 4), (0.01, 0.02), inner=0.003)
    deck += electrons(density=1e12, particles_per_cell=2000)
    run = pic(deck, "output.particles_every=1")
    number = 1e12 * np.pi * (0.013**2 - 0.003**2) * 0.02
    assert run.history["e.number"][0] == near(number, 3e-4)  # each cell rounds its count
    r = run.particles("e")["position/x"]
    assert_count(np.sum(r < 0.004), len(r) * (0.004**2 - 0.003**2) / (0.013**2 - 0.003**2))
    assert_close(run.meshes()["density_e"].mean(axis=1), 1e12, 0.05)


@pytest.mark.parametrize("cells, inner", [(400, 0), (333, 0), (380, 1e-3)])
def test_a_rod_in_a_tube(pic, cells, inner):
    """As an electrode on a node or between two, or as a wall. Errors are of order (dr/r)^2."""
    deck = rings((cells, 4), (0.02 - inner, 2e-4), 1e-13, 1, inner=inner) + TIGHT
    deck += "boundary.r_lo.potential = -50\n" if inner else ROD
    deck += ions(mass=M_E, density=1, particles_per_cell=200) + "output.particles_every = 1\n"
    run, r = pic(deck), np.linspace(inner, 0.02, cells + 1)
    outside = r > 1e-3 * (1 - 1e-9)
    np.testing.assert_allclose(run.meshes()["E/r"][outside, 0], -50 / (r[outside] * np.log(20)),
                               rtol=3e-3)
    assert not run.meshes()["E/r"][~outside].any()
    particles = run.particles("i")
    r = particles["position/x"]
    assert 1e-3 <= r.min() < 1.02e-3
    np.testing.assert_allclose(particles["momentum/x"] / (Q_E * 1e-13), -50 / (r * np.log(20)),
                               rtol=4e-3)


def test_a_can_with_a_live_lid_is_second_order(pic):
    """In the middle, phi is the sum of 1/(k J1(k) cosh(k/2)) over the zeros k of J0."""
    errors = []
    for cells in (16, 32, 64):
        run = pic(rings((cells, cells), (1, 1), periodic=False), "boundary.z_hi.potential=1")
        errors.append(run.meshes()["phi"][0, cells // 2] - 0.383913)
    assert run.summary["solver"] == "direct" and abs(errors[-1]) < 1 / 64**2
    assert np.divide(errors[:-1], errors[1:]) == near(4, 0.05)


def test_a_rod_in_a_sleeve(pic):
    """Two coaxial capacitors in series. The error is below (dr/r)^2/12 at the rod."""
    deck = rings((400, 4), (0.02, 0.001)) + keys("electrode.rod", inside="r < 1e-3", potential=100)
    run = pic(deck + keys("dielectric.sleeve", inside="r < 5e-3", permittivity=4))
    assert run.summary["solver"] == "direct"
    assert run.meshes()["phi"][100] == near(77.505, 2e-4)
    assert 2 * run.history["field_energy"][0] / 100**2 == near(31.103e-12 * 0.001, 2e-4)


def free_gas(steps, **options):
    deck = rings((10, 4), (0.01, 0.004), 1e-9, steps, **options) + "solver.type = none\n"
    return deck + "output.particles_every = 1000\n" + electrons(
        density=1e10, temperature_eV=3, particles_per_cell=500)


def test_free_particles_fly_straight_past_the_axis(pic):
    run = pic(free_gas(5))
    before, after = run.particles("e", 0), run.particles("e", 5)
    kept = np.isin(before["id"], after["id"])
    r, v = before["position/x"][kept], vectors(before, "momentum")[kept] / M_E
    assert_close(after["position/x"], np.hypot(r + 5e-9 * v[:, 0], 5e-9 * v[:, 1]), 1e-12)
    assert_close(after["position/x"] * after["momentum/y"], M_E * r * v[:, 1], 1e-12)
    assert_close(after["position/z"], (before["position/z"][kept] + 5e-9 * v[:, 2]) % 0.004, 1e-11)


def test_a_particle_goes_through_the_axis(pic):
    history = pic(free_gas(6), "species.e.temperature=0", "species.e.drift=-1e6,0,0",
                  "species.e.density=1e10*(r < 1.5e-3)").history
    assert history["e.vx"][-1] == near(1e6, 1e-12)
    assert history["e.x"][-1] == near(6e-3 - history["e.x"][0], 1e-12)


@pytest.mark.parametrize("inner, solid", [(0, ""), (2e-3, ""),
                                          (0, keys("electrode.rod", inside="r < 2.5e-3",
                                                   particles="reflect"))])
def test_a_gas_between_mirrors_stays_uniform(pic, inner, solid):
    deck = free_gas(40, inner=inner) + solid + "boundary.r_hi.particles = reflect\n"
    run = pic(deck + "boundary.r_lo.particles = reflect\n" * (inner > 0))
    before, after = run.particles("e", 0), run.particles("e", 40)
    assert run.history["e.energy"][-1] == near(run.history["e.energy"][0], 1e-12)
    a, b, r = 2.5e-3 if solid else inner, inner + 0.01, after["position/x"]
    assert a <= r.min() and len(r) == len(before["id"])
    for low, high in ((a, a + 1e-3), (b - 1e-3, b)):
        assert_count(np.sum((low < r) & (r < high)), len(r) * (high**2 - low**2) / (b**2 - a**2))
    assert_close(r * after["momentum/y"], before["position/x"] * before["momentum/y"], 1e-8)


@pytest.mark.parametrize("solid", [
    keys("electrode.s", inside="r > 0.00837"), keys("electrode.s", inside="r > 0.008 - z/2"),
    keys("electrode.s", inside="r^2 + (z - 0.002)^2 < 0.0017^2"),
    keys("dielectric.s", inside="r > 0.008", permittivity=2),
], ids=["tube", "cone", "ball", "glass"])
def test_mirrors_of_revolution_keep_the_angular_momentum(pic, solid):
    """At two cells a step, where a path is far from straight in r and z."""
    deck = free_gas(40, periodic=False) + solid
    deck += solid.split(".inside")[0] + ".particles = reflect\n"
    run = pic(deck, "time.step=3e-9", "species.e.particles_per_cell=50",
              *(f"boundary.{wall}.particles=reflect" for wall in ("r_hi", "z_lo", "z_hi")))
    before, after = (run.particles("e", step) for step in (0, 40))
    assert_close(*(p["position/x"] * p["momentum/y"] for p in (before, after)), 1e-6)
    assert run.history["e.energy"][-1] == near(run.history["e.energy"][0], 1e-12)
    assert run.history["e.x"][-1] == near(run.history["e.x"][0], 0.05)  # 4 sigma


def test_merging_keeps_the_density_on_the_axis(pic):
    deck = rings((8, 4), (0.008, 0.004), 1e-30, 2) + "output.fields_every = 2\n"
    run = pic(deck + electrons(density=1e10, temperature_eV=1, particles_per_cell=1000,
                               target_per_cell=20, resample_every=1))
    assert run.history["e.macroparticles"][-1] < 1000
    assert_close(run.meshes(2)["density_e"], run.meshes(0)["density_e"], 1e-10)


def test_a_rod_catches_those_that_graze_it_within_a_step(pic):
    """Each crosses the tube in two steps, so few of them end a step inside the rod."""
    deck = free_gas(1) + keys("electrode.rod", inside="r < 1.5e-3")
    run = pic(deck, "time.step=5e-9", "boundary.r_hi.particles=absorb")
    start = run.particles("e", 0)
    r, v = start["position/x"], vectors(start, "momentum") / M_E
    time = np.clip(-r * v[:, 0] / (v[:, 0]**2 + v[:, 1]**2), 0, 5e-9)
    hits = np.sum(np.hypot(r + time * v[:, 0], time * v[:, 1]) < 1.5e-3)
    assert hits > 300
    assert run.history["e.absorbed.rod"][-1] == near(hits * start["weighting"][0], 1e-9)


@pytest.mark.parametrize("e, b, axis, drift", [((0, 0, 1e3), (0, 0.1, 0), "x", -1e4),
                                               ((1e3, 0, 0), (0, 0, 0.1), "y", -1e4),
                                               ((1e3, 0, 0), (0, 0.1, 0), "z", 1e4)])
def test_vectors_are_right_handed(pic, e, b, axis, drift):
    """E x B, far from the axis, for particles that start with that drift."""
    deck = rings((4, 4), (0.1, 0.1), 1e-11, 30, inner=10) + keys("external", E=e, B=b)
    deck += electrons(density="abs(r - 10.05) < 1e-3", particles_per_cell=1,
                      drift=tuple(drift * (a == axis) for a in "xyz"))
    history = pic(deck, "solver.type=none", "output.history_every=1").history
    assert_close(history[f"e.v{axis}"], drift, 0.01)


def test_a_column_oscillates_at_the_plasma_frequency(pic):
    omega = plasma_frequency(1e14)
    deck = rings((32, 2), (0.01, 0.001), 0.2 / omega, 64) + TIGHT + fixed_ions(1e14, 16)
    deck += electrons(density=1e14, loading="lattice", particles_per_cell=16,
                      drift=("10*sin(pi*r/0.01)", 0, 0))
    history = pic(deck, "output.history_every=1", "boundary.r_hi.particles=reflect").history
    assert frequency_of(history["e.vx"], 0.2 / omega) == near(
        leapfrog_frequency(omega, 0.2 / omega), 3e-3)  # (k dr)^2/8 is 1e-3


def test_pairs_see_the_volume_of_each_ring(pic):
    deck = rings((8, 4), (0.008, 0.004), 1e-9, 50) + "solver.type = none\n"
    deck += electrons(density=1e14, particles_per_cell=1000)
    deck += ions(mass_amu=1, density=1e14, particles_per_cell=1000)
    deck += keys("process.lose", type="recombination", species="e", partner="i",
                 rate_coefficient=1 / (1e14 * 50e-9))
    density = pic(deck).meshes()["density_e"].mean(axis=1)
    assert_close(density[1:], 0.5e14, 0.08)  # 4 sigma at the first node off the axis


def test_without_a_conductor_a_background_fills_the_cylinder(pic):
    deck = rings((16, 4), (0.016, 0.004)) + TIGHT + fixed_ions(1e12, 10000)
    assert np.abs(pic(deck, "boundary.r_hi.normal_field=0").meshes()["E/r"]).max() < 1e-3
    field = Q_E * 1e12 * 0.016 / (2 * EPS0)
    assert_close(pic(deck, f"boundary.r_hi.normal_field={field}").meshes()["E/r"][:, 0],
                 np.linspace(0, field, 17), 1e-4)


def test_the_file_is_in_theta_mode(pic):
    with h5py.File(pic(free_gas(0)).snapshot()) as file:
        meshes = file["data/0/meshes"]
        assert meshes["phi"].shape == (1, 5, 11) and set(meshes["E"]) == set("rtz")
        assert meshes["phi"].attrs["geometry"] == b"thetaMode"
        assert list(meshes["E"].attrs["axisLabels"]) == [b"z", b"r"]


@pytest.mark.parametrize("override, cause", [
    ("boundary.r_lo.potential=1", "r = 0 is the axis"),
    ("boundary.x_hi.potential=1", "the axes are r and z"),
    ("boundary.r=periodic", "a radius cannot be periodic"),
    ("species.e.density=x", "x is not allowed here (allowed: r, z)"),
    ("grid.origin=-1,0", "a radius cannot be negative"),
    ("const.r=1", "r is the radius"),
])
def test_what_does_not_fit_a_cylinder_is_refused(pic, override, cause):
    assert cause in error_of(pic(free_gas(0), override, status=2))


@pytest.mark.parametrize("how", ["random", "lattice", "source"])
def test_a_column_that_is_one_cell_wide_holds_its_particles(pic, how):
    """The nodes leave an error of 2.3%. Without the density on the axis it would be 19%."""
    shape, number = "exp(-(r/1e-3)^2)", 1e10 * np.pi * 1e-6 * 4e-3
    deck = rings((8, 4), (8e-3, 4e-3), 1e-9, 1) + "solver.type = none\n"
    if how == "source":
        deck += electrons(weight=number / 2e4) + keys("source.s", species="e", rate=f"1e19*{shape}")
    else:
        deck += electrons(density=f"1e10*{shape}", particles_per_cell=625, loading=how)
    run = pic(deck, "output.particles_every=1")
    assert run.history["e.number"][-1] == near(number, 0.03)
    # In the first cell the density runs from the mean of its nodes' values to the outer one's.
    particles, outer = run.particles("e"), np.exp(-1)
    r = particles["position/x"]
    within = 2 * np.pi * 1e10 * 4e-9 * ((1 + outer) / 2 / 12 + outer / 24)
    assert particles["weighting"][r < 0.5e-3].sum() == near(within, 0.1)


@pytest.mark.parametrize("weight, warns", [(1e4, False), (3e5, True)])
def test_rings_that_drive_themselves_off_the_axis_get_a_warning(pic, weight, warns):
    deck = (rings((16, 4), (4.8e-3, 1.2e-3), 1e-10, 2) + "boundary.r_hi.potential = 0\n"
            + electrons(density=1e15, temperature_eV=2, weight=weight) + fixed_ions(1e15))
    assert ("off the axis" in warnings_of(pic(deck))) == warns
