"""A species with `push_every` behaves as it does when pushed on every step."""

import numpy as np
import pytest

from harness import AMU, M_E, Q_E
from physics import (assert_charge_is_conserved, assert_close, assert_count, discharge, domain,
                     electrons, frequency_of, ions, keys, leapfrog_frequency, plasma_frequency,
                     process)

DT = 1e-8
ACCELERATION = Q_E * 100 / AMU


def gap(steps, potential, cells=(16,), **values):
    """Two thin clouds of protons in a gap of 1 m: `each` step, and every `tenth`."""
    cloud = dict(mass_amu=1, density="1e-3*(x == 0.5)", particles_per_cell=1, **values)
    return (domain(cells, (1.0,) * len(cells), DT, steps, "yz") + keys("grid", max_box=5)
            + keys("boundary.x_lo", potential=potential) + keys("output", history_every=10)
            + ions("each", **cloud) + ions("tenth", push_every=10, **cloud))


@pytest.mark.parametrize("cells", [(16,), (16, 2), (16, 2, 2)], ids=str)
def test_same_transit_time(pic, cells):
    run = pic(gap(1200, 100, cells), "output.particles_every=1200")
    history = run.history
    fallen = ACCELERATION * history["time"]**2 / 2
    for name in ("each", "tenth"):
        start = run.particles(name, 0)
        arrived = (start["position/x"] + fallen[:, None] >= 1) @ start["weighting"]
        assert_close(history[f"{name}.absorbed.x_hi"], arrived, 1e-12)
        flying = arrived == 0
        assert_close(history[f"{name}.x"][flying], history[f"{name}.x"][0] + fallen[flying], 1e-9)
        assert_close(history[f"{name}.vx"][flying], ACCELERATION * history["time"][flying], 1e-9)
        assert history[f"{name}.macroparticles"][-1] == 0


def test_field_is_averaged_and_not_sampled(pic):
    """A wave with the period of the pushes would look like a steady field to a sample."""
    history = pic(gap(500, f"100 + 300*sin(2*pi*t/{10 * DT})")).history
    assert_close(history["tenth.x"] - history["tenth.x"][0], ACCELERATION * history["time"]**2 / 2,
                 1e-9)


def test_gyration_takes_the_whole_interval(pic):
    b = 0.1 * AMU / (Q_E * 10 * DT)
    history = pic(gap(300, 0, drift=(0, 1e3, 0)) + keys("external", B=(b, 0, 0))).history
    turned = 1e3 * np.exp(-2j * np.arctan(0.05) * history["step"] / 10)
    assert_close(history["tenth.vy"] + 1j * history["tenth.vz"], turned, 1e-9)


def test_ion_plasma_frequency(pic):
    """Ions keep their density between pushes, so this is leapfrog with the longer step."""
    omega = plasma_frequency(1e14, AMU)
    cold = dict(density=1e14, loading="lattice", particles_per_cell=1)
    deck = domain((16,), (1.0,), 0.05 / omega, 300) + electrons(frozen="true", **cold)
    deck += ions(mass_amu=1, push_every=7, drift=("sin(2*pi*x)", 0, 0), **cold)
    run = pic(deck, "particles.gather=energy", "output.history_every=7")
    found = frequency_of(run.history["field_energy"][:-1], 0.35 / omega) / 2
    assert found == pytest.approx(leapfrog_frequency(omega, 0.35 / omega), rel=2e-5)


def test_collisions_take_the_whole_interval(pic):
    count, steps, speed = 10000, 200, 1e4
    deck = domain((4,), (1.0,), DT, steps) + "solver.type = none\n"
    deck += keys("gas.G", density=1e20, mass=1e12 * M_E, temperature=0)
    deck += ions(mass_amu=1, density=count, weight=1, drift=(speed, 0, 0), push_every=10)
    run = pic(deck + process("p", "elastic", "i", cross_section=5e-19))
    assert_count(run.history["process.p.events"][-1], count * 1e20 * 5e-19 * speed * steps * DT)


@pytest.mark.parametrize("cells, per_cell, ranks", [((32,), 120, 1), ((12, 10), 32, 2)], ids=str)
def test_newborn_count_at_once(pic, cells, per_cell, ranks):
    deck, size = discharge(cells, 45, per_cell)
    deck += keys("species.electrons", temperature_eV=20) + keys("species.ions", push_every=10)
    run = pic(deck + keys("output", history_every=1, fields_every=3) + keys("grid", max_box=7),
              ranks=ranks)
    assert np.all(np.diff(run.history["process.ionization.events"]) > 0)
    assert_charge_is_conserved(run, size, {"electrons": -1, "ions": 1}, range(0, 46, 3))


def discharge_measures(pic, push_every):
    """Light ions, so that most of the first ones have left by the end. Their cross sections are cut
    to keep nu dt, over a whole push, well below 0.1."""
    deck, _ = discharge((40,), 6400, 150)
    deck += keys("species.ions", mass_amu=1, push_every=push_every)
    deck += keys("process.isotropic", scale=1e-21) + keys("process.backward", scale=1e-21)
    run = pic(deck, "output.average_from=3201", out=f"out{push_every}")
    history, average = run.history, run.average()
    return np.array([average["density_ions"].mean(), average["phi"][20],
                     history["ions.absorbed.x_lo"][-1], history["process.ionization.events"][-1],
                     history["process.backward.events"][-1]])


@pytest.mark.slow
def test_same_discharge(pic):
    ratios = discharge_measures(pic, 10) / discharge_measures(pic, 1)
    # Between seeds the ratios spread by up to 0.9%. The error of the ions' long push is up to 2%:
    # see "Subcycling" in docs/physics.md.
    assert np.all(np.abs(ratios - 1) < 0.06), ratios
