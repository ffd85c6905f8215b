"""Fluxes, currents, temperatures, powers and rates: as snapshots, averages and over phases."""

import itertools

import numpy as np
import pytest

from chamber import DT, beam, chamber, steady
from harness import AMU, K_B, M_E, Q_E
from physics import (assert_close, assert_count, domain, electrons, integral, keys, near, process,
                     rings, vectors)
from results import DISCHARGE, differences, keys_of

GRIDS = {1: ([0], [50], ""), 2: ([-3, 5], [20, 16], "x"), 3: ([0, 0, 0], [9, 7, 12], "y")}
C = 299792458


def deposit(particles, amounts, shape, dims):
    """Linear weighting on the grid of a small discharge, for each m^3."""
    origin, size, periodic = GRIDS[dims]
    spacing = 2e-4 * np.array(size) / (np.array(shape) - 1)
    x = (vectors(particles, "position") - 2e-4 * np.array(origin)) / spacing
    cell, mesh = np.floor(x).astype(int), np.zeros(shape)
    for corner in itertools.product((0, 1), repeat=dims):
        share = np.where(corner, x - cell, 1 - x + cell).prod(axis=1)
        np.add.at(mesh, tuple((cell + corner).T), share * amounts * particles["weighting"])
    for axis in range(dims):
        ends = np.moveaxis(mesh, axis, 0)
        ends[[0, -1]] = ends[0] + ends[-1] if "xyz"[axis] in periodic else 2 * ends[[0, -1]]
    return mesh / spacing.prod()


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_moments_are_those_of_the_particles(pic, dims):
    run = pic(DISCHARGE[dims], "output.meshes=all", "grid.max_box=7")
    meshes = run.meshes()
    for name, mass, charge in (("electrons", M_E, -Q_E), ("ions", 4 * AMU, Q_E)):
        particles = run.particles(name)
        v = vectors(particles, "momentum") / mass
        n, vv, *flux = (deposit(particles, amounts, meshes["phi"].shape, dims)
                        for amounts in (1, (v**2).sum(axis=1), *v.T))
        for axis, expected in zip("xyz", flux):
            assert_close(meshes[f"flux_{name}/{axis}"], expected, 1e-7)  # of the fixed point
            assert_close(meshes[f"current_{name}/{axis}"], charge * expected, 1e-7)
        spread = vv - sum(f**2 for f in flux) / np.maximum(n, 1)
        assert_close(meshes[f"temperature_{name}"] * n, mass * spread / (3 * K_B), 1e-6)


def test_a_drifting_maxwellian_in_a_cylinder(pic):
    deck = rings((4, 2), (1, 1), dt=1e-15) + "solver.type = none\noutput.meshes = all\n"
    deck += electrons(density=1e10, temperature_eV=2, drift=(0, 0, 3e6), particles_per_cell=50000)
    meshes = pic(deck).meshes()
    # The node on the axis has the fewest particles, about 8,000, so 1% of noise.
    assert_close(meshes["temperature_e"], np.full((5, 3), 2 * Q_E / K_B), 0.04)
    assert_close(meshes["flux_e/z"], 3e6 * meshes["density_e"], 0.01)
    assert np.abs(meshes["flux_e/r"]).max() < 0.01 * 3e6 * 1e10


def test_a_relativistic_beam_is_cold_and_slower_than_light(pic):
    deck = chamber(0) + "particles.relativistic = true\noutput.meshes = all\n"
    meshes = pic(deck + electrons(**beam(1000, 0.9 * C))).meshes()
    assert_close(meshes["flux_e/x"], 0.9 * C * meshes["density_e"], 1e-9)
    assert meshes["temperature_e"].max() < 1e-8 * M_E * C**2 / K_B


@pytest.mark.parametrize("extra", [[], ["external.B=0,3e-3,1e-2"]], ids=["E", "E and B"])
def test_power_is_the_rate_at_which_the_field_gives_energy(pic, extra):
    deck = domain((4, 4), (1, 1), 1e-10, 3) + "solver.type = none\nexternal.E = 30, -20, 10\n"
    deck += keys("output", meshes="power, current", fields_every=1)
    meshes = pic(deck + electrons(**beam(1000, 1e5, 3e4, -2e4)), *extra).meshes(2)
    expected = sum(meshes[f"current_e/{a}"] * field for a, field in zip("xyz", (30, -20, 10)))
    # With B, the velocity at the step is longer than the mean of its neighbours by angle^2/8.
    assert_close(meshes["power_e"], expected, 0.01 if extra else 1e-9)


def test_a_rate_is_the_density_times_the_frequency_where_the_gas_is(pic):
    deck = chamber(40, density="1e20*(x < 0.55)", cells=(10,)) + electrons(**beam(50000, 1e3))
    deck += process("p", "elastic", cross_section=steady(0.05))
    run = pic(deck + keys("output", meshes="rates", average_from=0, fields_every=30))
    for meshes, steps in ((run.average(), 40), (run.meshes(30), 30), (run.meshes(40), 10)):
        rate, volume = meshes["rate_p"], 0.4
        assert_count(rate[1:5].mean() * volume * steps * DT, 0.05 * 50000 * volume * steps)
        assert not rate[7:9].any()


@pytest.mark.parametrize("ranks", [1, 3])
def test_rates_add_up_to_the_events(pic, ranks):
    run = pic(DISCHARGE[3], "output.meshes=rates", "output.average_from=9",
              "output.history_every=1", "time.steps=39", ranks=ranks)
    for name in ("elastic", "ionize", "attach", "exchange"):
        events = run.history[f"process.{name}.events"]
        found = integral(run.average()[f"rate_{name}"], 2e-4 * np.array(GRIDS[3][1]))
        assert found * 30 * 4e-11 == near(events[39] - events[9], 1e-6)  # weights have 21 bits


def test_averages_and_phases_are_means_of_the_snapshots(pic):
    run = pic(DISCHARGE[1], "grid.max_box=20", *keys_of(
        "output", meshes="flux,power,temperature", fields_every=1, average_from=9, sample_every=1,
        period=8 * 4e-11))

    def check(found, steps):
        snapshots = [run.meshes(step) for step in steps]
        means = {name: np.mean([each[name] for each in snapshots], axis=0) for name in found}
        # A temperature is that of all the samples together, so it includes the flow's changes.
        n, v2 = means["density_electrons"], 0
        for each in snapshots:
            flux2 = sum(each[f"flux_electrons/{a}"]**2 for a in "xyz")
            v2 += (each["temperature_electrons"] * each["density_electrons"] * 3 * K_B / M_E
                   + flux2 / np.maximum(each["density_electrons"], 1)) / len(steps)
        spread = v2 - sum(means[f"flux_electrons/{a}"]**2 for a in "xyz") / np.maximum(n, 1)
        assert_close(found["temperature_electrons"] * n, spread * M_E / (3 * K_B), 1e-7)
        assert all("temperature" in name for name in differences(found, means, 1e-13))

    check(run.average(), range(9, 41))
    assert len(run.phases()) == 8
    for phase, meshes in enumerate(run.phases()):
        check(meshes, [step for step in range(9, 41) if step % 8 == phase])


def test_rates_over_the_phases_make_up_the_average(pic):
    run = pic(DISCHARGE[2], *keys_of("output", meshes="rates", average_from=8, sample_every=1,
                                     period=8 * 4e-11, phase_bins=4))
    rates = [meshes["rate_elastic"] for meshes in run.phases()]
    assert_close(np.mean(rates, axis=0), run.average()["rate_elastic"], 1e-13)
    assert np.abs(rates[0] - rates[1]).max() > 0


def test_a_rate_that_was_not_measured_is_not_zero(pic):
    run = pic(DISCHARGE[1], "species.ions.push_every=2",
              *keys_of("output", meshes="rates", sample_every=1, period=4 * 4e-11))
    assert [np.isnan(each["rate_exchange"]).all() for each in run.phases()] == [True, False] * 2
