"""Sources, reflection, secondary emission, and the surfaces' tallies."""

import numpy as np
import pytest

from harness import AMU, K_B, M_E, Q_E, slow
from physics import (INPUTS, assert_charge_balances, assert_close, assert_count, assert_mean,
                     domain, electrons, ions, keys, near, rings, slope, speed_of, vectors)
from results import error_of

FREE = "solver.type = none\noutput.particles_every = 1000000\n"


def cathode(surface="x_lo", **values):
    return keys("source.s", species="e", surface=surface, **values)


@pytest.mark.parametrize("cells, ranks", [((8,), 1), ((8, 6), 2)], ids=str)
def test_a_hundredth_of_a_particle_in_a_step(pic, cells, ranks):
    deck = domain(cells, (1,) * len(cells), 1e-9, 2000, "y") + FREE + electrons()
    history = pic(deck + cathode(current_density=3, weight=3e-9 / Q_E / 0.01), ranks=ranks).history
    # Each emitting cell is within one particle of its share.
    assert abs(history["e.macroparticles"][-1] - 20) < np.prod(cells[1:]) / 2 + 0.5
    assert history["e.emitted.x_lo"][-1] == near(history["e.number"][-1], 1e-12)


@pytest.mark.parametrize("mach", [0, 0.7, 5])
def test_thermal_emission_is_the_flux_of_a_maxwellian(pic, mach):
    thermal = np.sqrt(Q_E / M_E)
    deck = domain((8,), (1,), 1e-9, 10, "") + FREE + electrons()
    run = pic(deck + cathode("x_hi", flux=4e12, weight=1, temperature_eV=1,
                             drift=(-mach * thermal, 0, 2 * thermal * (mach > 0))))
    particles = run.particles("e")
    v = vectors(particles, "momentum") / (M_E * thermal)
    w = np.linspace(0, 15, 15001)
    flux = w * np.exp(-(w - mach)**2 / 2)
    assert len(v) == pytest.approx(40000, abs=1)
    assert_mean(v, [-np.average(w, weights=flux), 0, 2 * (mach > 0)])
    assert_mean(v**2, [np.average(w * w, weights=flux), 1, 1 + 4 * (mach > 0)])
    assert_mean((1 - particles["position/x"]) / (-v[:, 0] * thermal), 5e-9)  # births fill the steps
    energy = run.history["e.energy_from.x_hi"][-1]
    assert energy == near(run.history["e.energy"][-1], 1e-12)
    assert mach or energy / (40000 * Q_E) == near(2, 0.015)  # 2 kT, to 4 sigma


@pytest.mark.parametrize("setting, square, area", [
    (domain((32, 32), (1, 1), 1e-9, 1), "(x - 0.5)^2 + (y - 0.5)^2", 2 * np.pi * 0.3),
    (rings((16, 32), (0.5, 1), 1e-9, 1), "r^2 + (z - 0.5)^2", 4 * np.pi * 0.3**2),
    slow(domain((32, 32, 32), (1, 1, 1), 1e-9, 1), "(x - 0.5)^2 + (y - 0.5)^2 + (z - 0.5)^2",
         4 * np.pi * 0.3**2),
], ids=["2D", "r-z", "3D"])
def test_a_ball_emits_over_its_true_area_along_its_normal(pic, setting, square, area):
    deck = setting + FREE + electrons() + keys("electrode.ball", inside=f"{square} < 0.3^2")
    run = pic(deck + cathode("ball", flux=1e14, weight=1, energy_eV=10))
    assert run.history["e.number"][-1] == near(1e5 * area, 0.005)  # (dx/r)^2/2
    assert not run.history["e.absorbed.ball"].any()
    particles = run.particles("e")
    axes = [a for a in "xyz" if f"position/{a}" in particles]
    out = vectors(particles, "position") - [0.5 * (a != "x" or "r^2" not in square) for a in axes]
    v = np.stack([particles[f"momentum/{a}"] for a in axes], 1) / (M_E * speed_of(10))
    assert np.mean(np.sum(v * out, axis=1) / np.linalg.norm(out, axis=1)) > 0.998
    assert np.mean(v[:, -1]**2) == near(0.5 if axes == ["x", "y"] else 1 / 3, 0.01)


def test_a_disc_emits_evenly_or_as_told(pic):
    deck = rings((10, 4), (1, 1), 1e-9, 10, periodic=False) + FREE + electrons()
    r = pic(deck + cathode("z_lo", flux=1e12, weight=1)).particles("e")["position/x"]
    assert_count(np.sum(r < 0.05), 1e4 * np.pi * 0.05**2)
    history = pic(deck + cathode("z_lo", flux="1e12*(r < 0.5)", weight=1,
                                 modulation="t < 4e-9 ? 2 : 0")).history
    assert history["e.number"][-1] == pytest.approx(8e3 * np.pi * 0.5**2, abs=5)


@pytest.mark.parametrize("cylindrical", [False, True])
def test_pairs_are_born_together_with_their_own_temperatures(pic, cylindrical):
    x = "r" if cylindrical else "x"
    deck = rings((50, 4), (1, 1), 1e-20, 4) if cylindrical else domain((50,), (1,), 1e-20, 4, "")
    deck += electrons() + ions(mass_amu=4) + "output.particles_every = 4\n"
    run = pic(deck + keys("source.s", species=("e", "i"), rate=f"1e24*{x}", weight=1,
                          temperature_eV=(10, 0.5)))
    history, number = run.history, 4e4 * (2 * np.pi / 3 if cylindrical else 0.5)
    assert history["source.s.made"][-1] == history["i.number"][-1] == history["e.number"][-1]
    assert history["e.number"][-1] == near(number, 5e-4)  # 200 cells round their shares
    assert_mean(run.particles("i")["position/x"], 3 / 4 if cylindrical else 2 / 3)
    for name, temperature in (("e", 10), ("i", 0.5)):
        assert history[f"{name}.energy"][-1] / (Q_E * number) == near(1.5 * temperature, 0.025)
    assert np.abs(run.meshes()["rho"]).max() < 1e-9 * Q_E * number


def test_a_cathode_gives_back_the_current_that_it_follows(pic):
    deck = domain((20, 4), (1, 0.2), 1e-8, 300, "y") + FREE + "output.history_every = 1\n"
    deck += electrons(density=1e6, drift=(-1e6, 0, 0), particles_per_cell=20)
    deck += ions(mass_amu=1, density=1e6, drift=(-2e5, 0, 0), particles_per_cell=20)
    deck += keys("source.s", species="e", rate="abs(x - 0.9) < 0.01", follows="x_lo",
                 drift=(-1e6, 0, 0))
    history = pic(deck).history
    owed = np.maximum.accumulate(-history["surface.x_lo.collected"][:-1] / Q_E)
    assert owed[-1] > 2e5
    assert np.abs(history["source.s.made"][1:] - owed).max() < 4 * 125  # 8 cells, of weight 125
    assert_charge_balances(history, {"e": -1, "i": 1}, {"s": -1})


def test_a_volume_that_an_electrode_cuts_makes_only_its_open_part_or_all_that_it_owes(pic):
    deck = domain((10,), (1,), 1e-8, 20, "") + FREE + keys("electrode.a", inside="x < 0.29")
    deck += electrons(density=1e5, drift=(1e6, 0, 0), weight=1) + "output.history_every = 1\n"
    history = pic(deck + keys("source.s", species="e", rate="1e12*(x < 0.45)")).history
    assert history["source.s.made"][-1] == near(2e5 * 0.16, 2e-3)  # 512 points in the cut cell
    history = pic(deck + keys("source.s", species="e", rate="x < 0.35", follows="x_hi")).history
    assert history["source.s.made"][-1] == pytest.approx(history["e.absorbed.x_hi"][-2], abs=2)


def test_a_beam_leaves_the_end_of_a_rod_and_not_its_side(pic):
    deck = rings((10, 10), (1, 1), 1e-9, 10, periodic=False) + FREE + electrons()
    deck += keys("electrode.rod", inside="r < 0.2 and z < 0.5")
    history = pic(deck + cathode("rod", flux=1e13, weight=1, drift=(0, 0, 1e6))).history
    assert history["e.number"][-1] == near(1e5 * np.pi * 0.2**2, 1e-3)


def beam_onto(surface, count, steps=12):
    """Ions of weight 1, at 100 eV, which all reach the surface."""
    deck = domain((10,), (1,), 1e-6, steps, "") + FREE
    deck += ions(mass_amu=1, density=f"{count}/0.2*(abs(x - 0.45) < 0.1)", weight=1,
                 drift=(speed_of(100, AMU), 0, 0))
    name = {"boundary": "x_hi"}.get(surface, "target")
    deck += keys(f"{surface}.{name}", inside="x > 0.83") * (surface != "boundary")
    return deck + "dielectric.target.permittivity = 2\n" * (surface == "dielectric"), name


@pytest.mark.parametrize("surface", ["boundary", "electrode", "dielectric"])
@pytest.mark.parametrize("count, formula, value", [slow(1e6, 0.1, 0.1), slow(1e6, 2.3, 2.3),
                                                   (2e4, "0.013*E", 1.3)])
def test_secondary_yields(pic, surface, count, formula, value):
    deck, name = beam_onto(surface, count)
    run = pic(deck + electrons() + keys(f"{surface}.{name}", **{"yield.i": formula}),
              "output.particles_every=0")
    last = {column: values[-1] for column, values in run.history.items()}
    came, left = last[f"i.absorbed.{name}"], last[f"e.emitted.{name}"]
    assert came == pytest.approx(count, abs=3)
    assert abs(left - value * came) < 4 * np.sqrt(count * (value % 1) * (1 - value % 1))
    assert last[f"surface.{name}.collected"] == near(Q_E * (came + left), 1e-12)
    assert last[f"e.energy_from.{name}"] / (Q_E * left) == near(4, 0.02)  # 2 kT
    if surface == "dielectric":
        assert run.meshes()["sigma"].sum() == near(Q_E * (came + left), 1e-12)
    assert_charge_balances(run.history, {"e": -1, "i": 1})


def test_electrons_multiply_between_two_walls(pic):
    """Each impact above 50 eV frees two, which are too slow to do the same."""
    deck = domain((10,), (1,), 1e-8, 200, "") + FREE + keys(
        "boundary.x_hi", secondary_temperature_eV=0.1, **{"yield.e": "2*(E > 50)"})
    deck += electrons(density=1000, weight=1, drift=(speed_of(60), 0, 0))
    history = pic(deck, "boundary.x_lo.particles=reflect").history
    assert history["e.emitted.x_hi"][-1] == 2 * history["e.number"][0]


@pytest.mark.parametrize("surface", ["boundary", "electrode"])
def test_diffuse_reflection_follows_the_cosine_law(pic, surface):
    deck, name = beam_onto(surface, 2e4, 6)
    deck += keys(f"{surface}.{name}", particles="diffuse", **{"reflectivity.i": 0.7})
    run = pic(deck)
    v = vectors(run.particles("i"), "momentum") / (AMU * speed_of(100, AMU))
    assert abs(len(v) - 14000) < 4 * np.sqrt(2e4 * 0.7 * 0.3)
    assert_close(np.sum(v * v, axis=1), 1, 1e-12)
    assert_mean(v, [-2 / 3, 0, 0])

    history = pic(deck + keys(f"{surface}.{name}", temperature=500)).history
    assert history["i.energy"][-1] / history["i.number"][-1] == near(2 * K_B * 500, 0.025)
    assert history[f"i.energy_to.{name}"][-1] == near(history["i.energy"][0], 1e-12)
    assert history[f"i.energy_from.{name}"][-1] == near(history["i.energy"][-1], 1e-12)


@pytest.mark.parametrize("wall", ["", "boundary.x_lo.particles = diffuse\n"],
                         ids=["plain", "traced"])
def test_an_ion_falls_through_100_volts(pic, wall):
    """The mean error of many births, which would fall only fourfold if it were first order."""
    errors = []
    for steps in (8, 32):
        deck = domain((10,), (0.01,), 0.02 / speed_of(100, AMU) / steps, 4 * steps, "") + wall
        deck += ions(mass_amu=1)
        deck += keys("source.s", species="i", surface="x_lo", flux=1e3, weight=1e-7)
        history = pic(deck, "boundary.x_lo.potential=100").history
        energy = history["i.energy_to.x_hi"][-1] / history["i.absorbed.x_hi"][-1]
        errors.append(abs(energy / Q_E - 100))
    assert errors[0] < 0.5 and errors[0] / errors[1] > 14


@pytest.mark.parametrize("every", [1, 5])
def test_a_beam_has_its_density_from_the_first_node_on(pic, every):
    deck = domain((10,), (1,), 1e-8, 400, "") + FREE + "output.average_from = 201\n"
    deck += electrons(push_every=every) + cathode(flux=1e10, weight=1, drift=(1e6, 0, 0))
    assert_close(pic(deck).average()["density_e"], 1e4, 0.015)


@pytest.mark.slow
def test_child_langmuir_diode(pic):
    """Langmuir's correction for 300 K is 2.66 sqrt(kT/eV) = 4.3%, and the virtual cathode narrows
    the gap by 0.3%. It lies within the first cells, which leaves about 1% to the grid."""
    run = pic(INPUTS / "diode.in")
    assert -slope(run.history, "surface.x_hi.collected") == near(23.34 * 1.049, 0.015)
    cold = pic(INPUTS / "diode.in", "source.cathode.temperature=1", "time.end=2e-8")
    assert -slope(cold.history, "surface.x_hi.collected") == near(23.34, 0.02)
    assert_close(cold.average()["phi"], 100 * np.linspace(0, 1, 401)**(4 / 3), 0.01)


@pytest.mark.parametrize("overrides, cause", [
    (["source.s.surface=x_mid"], "no surface named x_mid; this case has x_lo, x_hi"),
    (["source.s.current_density=-5"], "give its magnitude"),
    (["source.s.current_density=x*t"], "move the part in t to source.s.modulation"),
    (["source.s.drift=-1e5,0,0"], "the drift points into it"),
    (["source.s.rate=1"], "give a current_density"),
    (["source.s.follows=x_lo"], "must be another surface"),
    (["source.u.species=e", "source.u.rate=1"], "source.u.weight: is required"),
    (["boundary.x_hi.yield.e=1 - E"], "boundary.x_hi.yield.e: is negative"),
    (["boundary.x_hi.yield.ions=1"], "no species named ions"),
    (["boundary.x_hi.reflectivity.e=0.2"], "set its particles to reflect or diffuse"),
])
def test_bad_sources_and_yields_are_refused(pic, overrides, cause):
    deck = domain((8,), (1,), 1e-9, 1, "") + electrons() + cathode(current_density=1, weight=1e9)
    assert cause in error_of(pic(deck, *overrides, status=2))
