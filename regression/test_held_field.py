"""With `solver.every` the field is held between solves, and the scheme stays centred in time."""

import numpy as np
import pytest

from harness import AMU, EPS0, M_E, Q_E
from physics import (assert_close, domain, electrons, frequency_of, ions, keys, leapfrog_frequency,
                     plasma_frequency, rings)
from results import DISCHARGE

DENSITY, LENGTH = 1e15, 0.01
OMEGA = plasma_frequency(DENSITY)
DT = 0.05 / OMEGA
COLD = dict(density=DENSITY, loading="lattice", particles_per_cell=4)


def total_energy(history):
    return history["field_energy"] + sum(
        values for name, values in history.items() if name.endswith(".energy"))


def wave(steps, periodic="x"):
    return (domain((32,), (LENGTH,), DT, steps, periodic) + keys("output", history_every=8)
            + electrons(drift=(f"100*sin(2*pi*x/{LENGTH})", 0, 0), **COLD)
            + ions(mass_amu=1, frozen="true", **COLD) + keys("particles", gather="energy"))


@pytest.mark.parametrize("every", [2, 4, 8])
def test_an_oscillation_is_that_of_leapfrog_with_the_longer_step(pic, every):
    """A field that lagged would multiply the energy by 150 or more."""
    history = pic(wave(4000), f"solver.every={every}").history
    assert frequency_of(history["field_energy"], 8 * DT) / 2 == pytest.approx(
        leapfrog_frequency(OMEGA, every * DT), rel=2e-4)
    energy = total_energy(history)
    # Leapfrog's energy swings by (omega dt)^2/4, and does not drift.
    assert np.ptp(energy) / energy[0] < 1.1 * (every * 0.05)**2 / 4 + 1e-3


WALLS = keys("boundary.x_lo", particles="reflect") + keys("boundary.x_hi", particles="reflect")
RING = (rings((16, 4), (LENGTH, LENGTH), DT, 2000) + keys("output", history_every=8)
        + electrons(drift=(f"100*sin(pi*r/{LENGTH})", 0, 0), **COLD)
        + ions(mass_amu=1, frozen="true", **COLD) + keys("solver", tolerance=1e-10))


@pytest.mark.parametrize("deck", [
    wave(2000, "") + WALLS,
    wave(2000, "") + WALLS + "boundary.x_hi.floating = true\n",
    wave(2000) + keys("external", B=(0, 0, 0.5 * OMEGA * M_E / Q_E)),
    RING], ids=["walls", "floating", "magnetized", "r-z"])
def test_energy_is_kept(pic, deck):
    held, plain = (total_energy(pic(deck, f"solver.every={n}", out=f"o{n}").history)
                   for n in (4, 1))
    assert np.ptp(held) / held[0] < np.ptp(plain) / plain[0] + 0.015  # the swing is 0.01


@pytest.mark.parametrize("push_every", [1, 2, 3, 4, 6, 8])
def test_a_subcycled_species_neither_gains_nor_loses(pic, push_every):
    """A lag of half a step would change the energy by a factor of 3.5."""
    deck = wave(2400) + keys("time", step=DT * 0.65) + keys("species.e", push_every=push_every)
    energy = total_energy(pic(deck, "solver.every=4", "output.history_every=24").history)
    assert energy[-30:].mean() / energy[:30].mean() == pytest.approx(1, abs=0.15)


def test_a_free_particle_takes_no_power_from_an_rf_field(pic):
    """Its velocity is a quarter of a period behind the field. A lag would show as power."""
    period, volts = 200, 1e-3
    omega = 2 * np.pi / (period * 1e-8)
    deck = (domain((8,), (1.0,), 1e-8, 10 * period, "") + keys("solver", every=5)
            + keys("boundary.x_lo", potential=f"{volts}*cos({omega}*t)")
            + ions(mass_amu=1, density="1e-3*(x == 0.5)", particles_per_cell=1)
            + keys("output", history_every=5, average_from=5, meshes="power", sample_every=3))
    run = pic(deck)
    history, speed = run.history, Q_E * volts / (AMU * omega)
    assert_close(history["i.vx"], speed * np.sin(omega * history["time"]), 0.003)
    swing = history["i.number"][0] * Q_E * volts * speed / 2
    assert abs(run.balance["power"]["terms"].get("field.i", 0)) < 0.003 * swing


def test_a_circuit_damps_an_oscillation_at_the_same_rate(pic):
    """A slab of electrons rings between the plates, and drives a current through the resistor."""
    slab = dict(COLD, density=f"{DENSITY}*(abs(x/{LENGTH} - 0.5) < 0.26)")
    deck = (domain((32,), (LENGTH,), DT, 800, "") + keys("particles", gather="energy")
            + electrons(drift=(100, 0, 0), **slab) + ions(mass_amu=1, frozen="true", **slab)
            + keys("grid", transverse_size=1) + keys("output", history_every=8)
            + keys("boundary.x_lo", potential=0, resistance=0.05 * LENGTH / (EPS0 * OMEGA)))
    held, plain = (total_energy(pic(deck, f"solver.every={n}", out=f"o{n}").history)
                   for n in (4, 1))
    assert plain[-1] < 0.6 * plain[0]
    assert_close(held, plain, 0.02)


@pytest.mark.parametrize("before, after", [(1, 4), (4, 1), (3, 5), (5, 2)])
def test_the_interval_may_change_at_a_restart(pic, before, after):
    case = [DISCHARGE[1], "output.meshes=all", "output.period=20*4e-11", "output.phase_bins=4",
            "output.average_from=2", "output.sample_every=1", "output.history_every=1"]
    pic(*case, f"solver.every={before}", "time.steps=22", "checkpoint.every=22")
    run = pic(*case, f"solver.every={after}", "time.steps=60", "--restart")
    assert run.summary["first_step"] == 22
    for table in run.history, run.table("waveforms"), run.table("average"):
        assert all(np.isfinite(column).all() for column in table.values())
    assert np.isfinite(list(run.balance["delivered"].values())).all()


def test_the_impulse_at_a_restart_is_that_of_the_steps_for_which_the_field_was_held(pic):
    """In a field that rises steadily, the trapezoidal rule is exact."""
    deck = (domain((8,), (1.0,), 1e-8, 40, "") + keys("boundary.x_lo", potential="1e5*t")
            + ions(mass_amu=1, density="1e-3*(x == 0.5)", particles_per_cell=1))
    pic(deck, "solver.every=7", "time.steps=18", "checkpoint.every=18")
    history = pic(deck, "solver.every=4", "--restart").history
    assert history["i.vx"][-1] == pytest.approx(Q_E / AMU * 1e5 * (40e-8)**2 / 2, rel=1e-9)
