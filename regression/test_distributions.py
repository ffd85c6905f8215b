"""Distributions of energy in a region, and of energy and angle at a surface."""

import numpy as np
import pytest

from harness import M_E, Q_E
from physics import domain, electrons, keys, near, speed_of, vectors
from results import DISCHARGE, keys_of, warnings_of


def assert_histogram(counts, expected):
    """Within 4.5 sigma of Poisson's in each of a few dozen bins."""
    assert np.all(np.abs(counts - expected) <= 4.5 * np.sqrt(expected + 1))


def test_a_maxwellian_has_a_straight_eepf(pic):
    deck = domain((4,), (1,), 1e-12, 0) + "solver.type = none\noutput.average_from = 0\n"
    deck += electrons(density=400000, weight=1, temperature_eV=2)
    table = pic(deck + keys("distribution.d", species="e", max_eV=20, bins=80)).table(
        "distribution.d")
    energy = table["energy_eV"]
    eepf = 2 / np.sqrt(np.pi) * 2**-1.5 * np.exp(-energy / 2)
    assert_histogram(table["number"][1:], (400000 * eepf * np.sqrt(energy) * 0.25)[1:])
    assert table["eepf"][:16] == near(eepf[:16], 0.04)  # of at least 7,000 particles each
    assert table["distribution"].sum() * 0.25 == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_region_holds_the_particles_in_its_cells(pic, ranks):
    run = pic(DISCHARGE[2], "output.average_from=40", *keys_of(
        "distribution.d", species="electrons", inside="x > 4*dx", max_eV=10, bins=8), ranks=ranks)
    particles = run.particles("electrons")
    energy = (vectors(particles, "momentum")**2).sum(axis=1) / (2 * M_E * Q_E)
    weight = particles["weighting"] * (particles["position/x"] > 4 * 2e-4)
    expected = np.histogram(energy, 8, (0, 10), weights=weight)[0]
    table = run.table("distribution.d")
    assert table["number"] == near(expected, 1e-9)
    assert table["distribution"] == near(expected / weight.sum() / 1.25, 1e-9)
    above = 100 * (1 - expected.sum() / weight.sum())
    assert f"{above:.3g}% of distribution.d lies above its max_eV of 10" in warnings_of(run)


def test_effusion_follows_the_cosine_law(pic):
    deck = domain((4,), (1,), 2e-8, 5, periodic="") + "solver.type = none\n"
    deck += electrons(density=1500000, weight=1, temperature_eV=2) + "output.average_from = 0\n"
    run = pic(deck + keys("distribution.d", species="e", surface="x_hi", max_eV=30, bins=30,
                          angle_bins=18))
    total, duration = run.history["e.absorbed.x_hi"][-1], 1e-7
    by_energy, by_angle, joint = (run.table(f"distribution.d{ending}")
                                  for ending in ("", ".angles", ".joint"))
    of_energy = -np.diff((1 + np.arange(31) / 2) * np.exp(-np.arange(31) / 2))
    of_angle = np.diff(np.sin(np.radians(np.arange(0, 91, 5)))**2)
    assert by_angle["rate"].sum() * duration == near(total, 1e-12)
    assert_histogram(by_energy["rate"] * duration, total * of_energy)
    assert_histogram(by_angle["rate"] * duration, total * of_angle)
    assert joint["rate"].reshape(30, 18).sum(axis=1) == near(by_energy["rate"], 1e-12)
    assert joint["distribution"].sum() * 5 == pytest.approx(1, abs=1e-4)


def test_a_beam_meets_a_slanted_electrode_at_its_angle(pic):
    deck = domain((20, 20), (1, 1), 1e-8, 50, periodic="") + "solver.type = none\n"
    deck += "electrode.wedge.inside = x > 0.4 + y*tan(33*pi/180)\noutput.average_from = 0\n"
    deck += electrons(density="1e5*(x < 0.2)*(abs(y - 0.5) < 0.2)", weight=1,
                      drift=(speed_of(12.3), 0, 0))
    run = pic(deck + keys("distribution.d", species="e", surface="wedge"))
    joint = run.table("distribution.d.joint")
    (hit,) = np.flatnonzero(joint["rate"])
    assert (joint["energy_eV"][hit], joint["angle_deg"][hit]) == (12.25, 33)
