"""particles.precision = single. test_turner.py runs the helium benchmark with it."""

import numpy as np
import pytest

from harness import M_E, Q_E, slow
from physics import (assert_charge_balances, assert_close, domain, electrons, fixed_ions, ions,
                     keys, plasma_frequency, rings, vectors)
from results import DECKS, DISCHARGE, assert_same, error_of

SINGLE = "particles.precision=single"
CHARGES = {"electrons": -1, "ions": 1, "anions": -1}
CASES = {"1D": DISCHARGE[1], "2D": DISCHARGE[2], "r-z": DECKS / "device.in", "3D": DISCHARGE[3]}


@pytest.mark.parametrize("case, ranks", [("1D", 1), ("r-z", 1), ("3D", 1), slow("2D", 3),
                                         slow("r-z", 2)])
def test_one_seed_gives_one_answer(pic, case, ranks):
    whole = pic(CASES[case], SINGLE, out="whole")
    assert_charge_balances(whole.history, CHARGES)
    pic(CASES[case], SINGLE, "time.steps=13", "checkpoint.every=13", "grid.max_box=3",
        "particles.sort_every=2", ranks=ranks)
    assert_same(pic(CASES[case], SINGLE, "--restart", threads=2), whole)


def oscillation(cells, steps):
    deck = domain(cells, (0.01,) * len(cells), 0.1 / plasma_frequency(1e14), steps)
    deck += electrons(density="1e14*(1 + 0.1*sin(2*pi*x/0.01))", loading="lattice",
                      particles_per_cell=2**len(cells))
    return deck + fixed_ions(1e14) + "output.history_every = 1\n"


@pytest.mark.parametrize("cells, more", [((32,), []), ((16, 4), ["external.B=0,0,1e-3"]),
                                         ((16, 3, 2), ["particles.relativistic=true"])], ids=str)
def test_an_oscillation_is_that_of_double_precision(pic, cells, more):
    """A float's 6e-8, over 100 steps. The memory falls too."""
    single = pic(oscillation(cells, 100), SINGLE, *more)
    double = pic(oscillation(cells, 100), *more, out="double")
    for column in "field_energy", "e.energy":
        assert_close(single.history[column], double.history[column], 6e-6)
        assert not np.array_equal(single.history[column], double.history[column])
    assert single.summary["particle_bytes"] < 0.85 * double.summary["particle_bytes"]


@pytest.mark.parametrize("first, then", [("single", "double"), ("double", "single")])
def test_a_restart_may_change_the_precision(pic, first, then):
    deck = oscillation((32,), 60)
    pic(deck, f"particles.precision={first}", "time.steps=30", "checkpoint.every=30")
    changed, double = pic(deck, f"particles.precision={then}", "--restart"), pic(deck, out="double")
    assert_close(changed.history["field_energy"], double.history["field_energy"], 6e-6)


@pytest.mark.parametrize("quanta", [0.03, -0.3, 1.4])
def test_a_particle_that_moves_less_than_a_quantum_keeps_its_speed(pic, quanta):
    """Rounding to the nearest would give 0, 0 and 1."""
    steps, quantum = 1000, 2.0**-31  # m, in a box of 1 m
    deck = domain((4,), (1,), 1, steps) + f"solver.type = none\noutput.particles_every = {steps}\n"
    deck += ions(mass=1, density=1, loading="lattice", particles_per_cell=1,
                 drift=(quanta * quantum, 0, 0))
    run = pic(deck, SINGLE)
    moved = run.particles("i", steps)["position/x"] - run.particles("i", 0)["position/x"]
    # N multiples of the golden ratio put their share into any interval, to within 3 ln N.
    assert np.abs(moved / quantum - steps * quanta).max() < 3 * np.log(steps)


@pytest.mark.parametrize("places", [0.4, 1.3])
def test_a_kick_below_the_last_place_of_the_velocity_counts(pic, places):
    """Rounding to the nearest would give 0 and 1."""
    steps, speed, last_place = 1000, 8500, 2.0**-10  # m/s
    deck = domain((4,), (1,), 1e-9, steps) + "solver.type = none\n"
    deck += ions(mass=Q_E * 1e-9, density=1, particles_per_cell=1, drift=(speed, 0, 0))
    gained = pic(deck, SINGLE, f"external.E={places * last_place},0,0").history["i.vx"][-1] - speed
    assert abs(gained / last_place - steps * places) < 3 * np.log(steps)


def test_a_slanted_surface_takes_back_none_of_the_slow_ions_that_it_emits(pic):
    """They move about a quantum in a step, and there is no field."""
    deck = domain((2048, 16), (0.2048, 0.0016), 1e-12, 40, "") + "solver.type = none\n"
    deck += keys("electrode.p", inside="x + 0.7*y < 0.00213", potential=0) + ions(mass_amu=131.3)
    deck += keys("source.s", species="i", surface="p", flux=1e20, temperature=300, weight=4000)
    history = pic(deck, SINGLE).history
    assert history["i.macroparticles"][-1] > 1000 and history["i.absorbed.p"][-1] == 0


@pytest.mark.parametrize("in_rz", [False, True], ids=["2D", "r-z"])
def test_no_particle_leaks_into_a_mirror(pic, in_rz):
    steps, across = 150, "r" if in_rz else "x"
    deck = rings((12, 12), (1, 1), 1e-7, steps) if in_rz else domain((12, 12), (1, 1), 1e-7, steps)
    deck += keys("boundary.r_hi", particles="reflect") * in_rz
    deck += keys("electrode.ball", inside=f"({across} - 0.5)^2 + ({'z' if in_rz else 'y'} - 0.5)^2"
                 " < 0.3^2", particles="reflect")
    deck += keys("species.e", mass=M_E, charge_e=-1e-12, density=1, temperature_eV=3,
                 particles_per_cell=20)
    run = pic(deck, SINGLE, f"output.particles_every={steps}")
    before, after = run.particles("e", 0), run.particles("e", steps)
    assert len(after["id"]) == len(before["id"])
    places = np.transpose([after[name] for name in sorted(after) if name.startswith("position/")])
    # The surface is made of chords, of at most a cell's diagonal.
    assert np.hypot(*(places - 0.5).T).min() > np.sqrt(0.3**2 - 0.5 / 12**2)
    speeds = [np.linalg.norm(vectors(p, "momentum"), axis=1) for p in (before, after)]
    assert_close(speeds[1], speeds[0], steps * 6e-8)


def test_what_it_cannot_do_is_refused(pic):
    assert "at most 131072 cells" in error_of(pic(oscillation((131073,), 1), SINGLE, status=2))
    assert "particles.precision = double" in error_of(pic(
        oscillation((8,), 1), SINGLE, "const.n=1e14", "species.i.density=n",
        "sensitivity.parameters=n", status=2))
