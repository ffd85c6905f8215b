"""Floating conductors and circuits, against their formulas."""

import numpy as np
import pytest

from harness import AMU, EPS0, M_E, Q_E, slow
from physics import (INPUTS, assert_charge_balances, assert_close, domain, electrons, ions, keys,
                     near, rings)
from results import error_of

AREA, GAP = 0.02, 0.01
PLATES = EPS0 * AREA / GAP  # F


def capacitor(dt, steps, **circuit):
    deck = domain((16,), (GAP,), dt, steps, "") + keys("grid", transverse_size=AREA)
    return deck + keys("boundary.x_hi", **circuit) + "output.history_every = 1\n"


@pytest.mark.parametrize("blocking", [1e-11, 1e3])
def test_rlc_rings_down(pic, blocking):
    inductance, resistance, total = 1e-6, 40, 1 / (1 / PLATES + 1 / blocking)
    decay = resistance / (2 * inductance)
    omega = np.sqrt(1 / (inductance * total) - decay**2)
    errors = []
    for steps in (300, 1200):
        history = pic(capacitor(20 / omega / steps, steps, potential=10, inductance=inductance,
                                resistance=resistance, capacitance=blocking)).history
        t = history["time"]
        charge = 10 * total * (1 - np.exp(-decay * t) * (np.cos(omega * t)
                                                         + decay / omega * np.sin(omega * t)))
        errors.append(np.abs(history["surface.x_hi.potential"] - charge / PLATES).max())
    assert errors[1] < 1e-3 * 10 * total / PLATES and errors[0] / errors[1] > 14
    assert_close(history["surface.x_hi.current"],
                 10 / (omega * inductance) * np.exp(-decay * t) * np.sin(omega * t), 2e-3)
    assert_close(history["surface.x_hi.supplied"], charge / AREA, 1e-3)


@pytest.mark.parametrize("blocking", [1e-25, 1e-11, 1e5])
@pytest.mark.parametrize("resistance", [0, 1e-6])
def test_any_capacitance_is_stable(pic, blocking, resistance):
    history = pic(capacitor(1e-9, 100, potential="10*sin(3e8*t)", capacitance=blocking,
                            resistance=resistance)).history
    assert_close(history["surface.x_hi.potential"],
                 10 * np.sin(3e8 * history["time"]) * blocking / (blocking + PLATES), 1e-7)


@pytest.mark.parametrize("every", [1, 4])
def test_a_current_drive(pic, every):
    history = pic(capacitor(1e-10, 200, current="0.1*cos(3e8*t)"), f"solver.every={every}").history
    assert_close(history["surface.x_hi.potential"][::every],
                 0.1 * np.sin(3e8 * history["time"][::every]) / (3e8 * PLATES), 1e-7)


def drifting_slab(pic, speed, every, push_every, **circuit):
    """Ions, too heavy to be deflected, start in the middle of the gap. Glass with a permittivity of
    4 fills its first quarter. Returns the history of steps that push and solve, and the charge."""
    deck = capacitor(1e-9, 480, **circuit) + keys("solver", every=every)
    deck += keys("dielectric.glass", inside=f"x < {GAP / 4}", permittivity=4)
    deck += ions(mass_amu=1e12, density=f"1e12*(abs(x - {GAP / 2}) < {GAP / 10})",
                 loading="lattice", particles_per_cell=4, drift=(speed, 0, 0),
                 push_every=push_every)
    history = pic(deck, f"output.history_every={np.lcm(every, push_every)}").history
    return history, Q_E * history["i.number"][0] * AREA


STEPS_APART = pytest.mark.parametrize("every, push_every", [(1, 1), (4, 4), (1, 4), (4, 2), (2, 3)])


@STEPS_APART
def test_a_moving_charge_drives_the_current_of_shockley_and_ramo(pic, every, push_every):
    """The current Q v / gap charges the plates and flows through a resistor."""
    gap, speed, lifetime = GAP * (3 / 4 + 1 / 16), 5e3, 2e-7
    capacitance = EPS0 * AREA / gap
    history, charge = drifting_slab(pic, speed, every, push_every, potential=0,
                                    resistance=lifetime / capacitance)
    first, last = (charge * x / (EPS0 * AREA) for x in (GAP * (1 / 4 + 1 / 16), speed * lifetime))
    # The first step is Euler's. A solve between pushes sees the charge up to a push late.
    tolerance = (every * 1e-9 / lifetime)**2
    tolerance += (every % push_every > 0) * push_every * 1e-9 / lifetime * last / first
    assert_close(history["surface.x_hi.potential"],
                 last + (first - last) * np.exp(-history["time"] / lifetime), tolerance)


@STEPS_APART
def test_a_floating_plate_follows_a_charge_onto_a_dielectric(pic, every, push_every):
    """No field reaches the plate, so it has the potential of the charge's centre."""
    history, charge = drifting_slab(pic, -1e4, every, push_every, floating="true")
    assert history["i.number"][-1] == 0
    potential, per_metre = history["surface.x_hi.potential"], charge / (EPS0 * AREA)
    in_flight = history["i.absorbed.glass"] == 0
    assert_close(potential[in_flight],
                 per_metre * (GAP * (1 / 4 + 1 / 16) - 1e4 * history["time"][in_flight]), 1e-8)
    assert potential[-1] == near(per_metre * GAP / 16, 1e-8)


@pytest.mark.parametrize("ranks", [1, 3])
def test_floating_tubes_divide_the_voltage(pic, ranks):
    """Three capacitors in series between a rod and a can, one of them filled with glass."""
    deck = rings((200, 4), (0.02, 0.001)) + keys("solver", tolerance=1e-10)
    deck += keys("electrode.rod", inside="r < 0.002", potential=100, capacitance=2e-14)
    deck += keys("electrode.tube", inside="abs(r - 0.00853) < 0.001", floating="true")
    deck += keys("dielectric.glass", inside="r > 0.009", permittivity=3)
    history = pic(deck, ranks=ranks).history
    per_farad = np.log([0.00753 / 0.002, 0.02 / 0.00953]) / [1, 3] / (2 * np.pi * EPS0 * 0.001)
    charge = 100 / (per_farad.sum() + 1 / 2e-14)
    assert history["surface.rod.charge"][0] == near(charge, 2e-4)  # (dr/r)^2/12
    assert history["surface.tube.potential"][0] == near(charge * per_farad[1], 2e-4)
    assert abs(history["surface.tube.charge"][0]) < 1e-12 * charge


def test_an_initial_charge(pic):
    history = pic(capacitor(1e-9, 0, floating="true", initial_charge=1e-8)).history
    assert history["surface.x_hi.potential"][0] == near(1e-8 * GAP / EPS0, 1e-12)


@pytest.mark.parametrize("cylindrical", [False, True])
def test_a_wall_holds_the_mean_potential_of_a_plane(pic, cylindrical):
    deck = (rings((6, 20), (1, 1), periodic=False) + "boundary.r_hi.normal_field = 0\n"
            if cylindrical else domain((6, 20), (1, 1), 1e-12, 0, "x"))
    wall, x = ("z_hi", "r") if cylindrical else ("y_hi", "x")
    deck += keys(f"boundary.{wall}", potential=3, potential_at=0.81)
    deck += keys("solver", tolerance=1e-11)
    phi = pic(deck + electrons(density=f"1e10*{x}", particles_per_cell=10)).meshes()["phi"]
    areas = np.diff(np.clip(np.arange(8) - 0.5, 0, 6)**(1 + cylindrical))
    assert np.average(0.8 * phi[:, 16] + 0.2 * phi[:, 17], weights=areas) == near(3, 1e-9)
    assert np.ptp(phi[:, 16]) > 0.1


def weak_beam(steps):
    """10 eV, and 1% of the space-charge limit."""
    deck = domain((20,), (GAP,), 2e-10, steps, "") + keys("grid", transverse_size=AREA)
    return deck + electrons() + keys("source.gun", species="e", surface="x_lo", energy_eV=10,
                                     current_density=7e-3, weight=2e7)


@pytest.mark.parametrize("target, name", [
    (keys("boundary.x_hi", floating="true"), "x_hi"),
    slow(keys("electrode.plate", inside="x > 0.00837", floating="true"), "plate"),
])
def test_a_floating_plate_under_a_beam_settles_at_its_energy(pic, target, name):
    history = pic(weak_beam(9000) + target).history
    # What is in flight when it gets there, 0.08 V, still arrives, and its image charge too.
    assert history[f"surface.{name}.potential"][-1] == pytest.approx(-10, abs=0.16)
    assert np.ptp(history[f"surface.{name}.collected"][-5:]) == 0
    assert_charge_balances(history, {"e": -1})


@pytest.mark.slow
def test_a_blocking_capacitor_stops_the_mean_current(pic):
    deck = weak_beam(60000) + keys("boundary.x_hi", potential="5*sin(2*pi*t/2e-7)",
                                   capacitance=2e-11)
    history = pic(deck, "output.history_every=1000").history
    in_period = np.diff(history["surface.x_hi.collected"])
    assert in_period[0] < 0 and abs(in_period[-5:].mean()) < 0.01 * abs(in_period[0])
    assert abs(np.diff(history["surface.x_hi.supplied"])[-5:].mean()) < 0.01 * abs(in_period[0])
    assert_charge_balances(history, {"e": -1})


@pytest.mark.slow
def test_the_floating_sheath(pic):
    """The mean of 250 samples, each of which scatters by 2%."""
    history = pic(INPUTS / "sheath.in").history
    drop = 2 * np.log(1.00728 * AMU / (2 * np.pi * M_E)) / 2
    assert history["surface.x_hi.potential"][-250:].mean() == near(-drop, 0.015)
    assert_charge_balances(history, {"electrons": -1, "ions": 1})


@pytest.mark.slow
def test_two_harmonics_give_a_self_bias(pic):
    """Between equal plates it is -(V_max + V_min)/2 if the sheaths are alike: negative for peaks,
    the opposite for valleys, and none for a sawtooth (Heil et al., J. Phys. D 41, 165202, 2008).
    The sheaths never quite collapse and are not quite alike, so its size is only near that."""
    def bias(phase):
        history = pic(INPUTS / "argon1d.in", "grid.transverse_size=0.01", "time.steps=50*period",
                      "boundary.x_lo.capacitance=5e-11", "output.history_every=20",
                      f"boundary.x_lo.potential=100*(cos(2*pi*freq*t+{phase}) + cos(4*pi*freq*t))",
                      *(f"species.{name}.particles_per_cell=40" for name in ("electrons", "ions")),
                      out=f"{phase}").history
        wave = history["surface.x_lo.potential"][-400:].reshape(10, 40).mean(axis=0)
        return wave.mean(), wave.mean() - (wave.max() + wave.min()) / 2

    (peaks, ideal), (sawtooth, _), (valleys, _) = bias(0), bias("pi/4"), bias("pi/2")
    assert ideal < -25 and peaks == near(ideal, 0.2)
    assert valleys == near(-peaks, 0.1) and abs(sawtooth) < 0.2 * valleys


@pytest.mark.parametrize("overrides, cause", [
    (["boundary.x_lo.floating=true", "boundary.x_hi.floating=true"], "nothing is ground"),
    (["boundary.x_hi.resistance=50"], "grid.transverse_size: is required by the circuit of"),
    (["boundary.x_hi.floating=true", "boundary.x_hi.potential=1"], "because it floats"),
    (["boundary.x_hi.potential=x", "boundary.x_hi.capacitance=1"], "x is not allowed here"),
    (["boundary.x_hi.normal_field=0", "boundary.x_hi.capacitance=1"], "normal_field is given"),
    (["boundary.x_hi.floating=true", "solver.type=none"], "solver.type is none"),
    (["boundary.x_hi.potential_at=2"], "must lie inside the grid"),
    (["boundary.x_hi.floating=true", "electrode.lid.inside=x > 0.5"],
     "nothing determines the potential of x_hi"),
])
def test_bad_circuits_are_refused(pic, overrides, cause):
    assert cause in error_of(pic(domain((8,), (1,), 1e-9, 1, ""), *overrides, status=2))
