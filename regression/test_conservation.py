"""Charge, momentum and energy, where the scheme should conserve them."""

import numpy as np
import pytest

from harness import EPS0, M_E, Q_E
from physics import (AXES, absorbed, assert_charge_is_conserved, discharge, domain, electrons,
                     fixed_ions, ions, keys, plasma_frequency, process)

DENSITY = 1e14
OMEGA_P = plasma_frequency(DENSITY)
DEBYE = np.sqrt(EPS0 / (DENSITY * Q_E))  # at 1 eV


@pytest.mark.parametrize("cells, per_cell, ranks", [((32,), 100, 1), ((10, 8, 6), 8, 1),
                                                    ((16, 12), 16, 2)], ids=str)
def test_charge_in_a_discharge_with_unequal_weights(pic, cells, per_cell, ranks):
    deck, size = discharge(cells, 200, per_cell, weight_ratio=2.7)
    deck += keys("species.electrons", density="5e14*(0.5 + x/0.02)", loading="lattice",
                 temperature_eV=15)
    deck += keys("species.ions", drift=(2e4, 0, 0)) + keys("grid", max_box=5)
    deck += keys("species.minus", mass_amu=0.1, charge_e=-1)
    deck += "boundary.x_hi.particles.minus = reflect\n"
    deck += process("attach", "attachment", "electrons", "Ar", products="minus",
                    cross_section=2e-21)
    run = pic(deck + keys("output", history_every=10, fields_every=50), ranks=ranks)
    history = run.history
    for column in (history["process.ionization.events"], history["process.attach.events"],
                   absorbed(history, "electrons"), absorbed(history, "ions")):
        assert column[-1] > 0.01 * history["electrons.number"][0]
    assert_charge_is_conserved(run, size, {"electrons": -1, "ions": 1, "minus": -1},
                               range(0, 201, 50))


def warm_plasma(cells, cell_width, phase, steps, per_cell, periodic=AXES):
    """Electrons at 1 eV. The cells' width is in Debye lengths, and `phase` is omega_p dt."""
    size = tuple(n * cell_width * DEBYE * stretch for n, stretch in zip(cells, (1, 0.8, 1.1)))
    return (domain(cells, size, phase / OMEGA_P, steps, periodic)
            + electrons(density=DENSITY, temperature_eV=1, particles_per_cell=per_cell))


def total_energy(history):
    return history["field_energy"] + history["e.energy"] + history["i.energy"]


@pytest.mark.parametrize("cells", [(32,), (12, 10), (6, 5, 7)], ids=str)
def test_momentum_in_a_periodic_plasma(pic, cells):
    deck = warm_plasma(cells, 1, 0.2, 100, 8) + keys("species.e", drift=(4e5, -3e5, 2e5))
    deck += ions(mass=5 * M_E, density=DENSITY, particles_per_cell=3) + keys("grid", max_box=4)
    history = pic(deck, "output.history_every=10").history
    for axis in AXES[:len(cells)]:
        of_electrons, of_ions = (history[f"{s}.number"] * history[f"{s}.v{axis}"] for s in "ei")
        assert np.ptp(of_electrons + 5 * of_ions) < 1e-10 * np.ptp(of_electrons)


@pytest.mark.parametrize("cells, periodic", [((32,), "x"), ((32,), ""), ((12, 10), "y"),
                                             ((6, 5, 7), "xyz")], ids=str)
def test_energy_gather_conserves_energy_as_the_step_shrinks(pic, cells, periodic):
    """With few particles, so that much energy passes through the field. Walls reflect."""
    errors = []
    for steps in (100, 1600):
        deck = warm_plasma(cells, 2, 10 / steps, steps, 8, periodic)
        deck += ions(mass=5 * M_E, density=DENSITY, particles_per_cell=8)
        deck += keys("particles", gather="energy") + keys("external", B=(1e-3, 2e-3, -1e-3))
        for axis in sorted(set(AXES[:len(cells)]) - set(periodic)):
            deck += "".join(f"boundary.{axis}_{end}.particles = reflect\n" for end in ("lo", "hi"))
        history = pic(deck, f"output.history_every={steps // 50}", out=f"out{steps}").history
        errors.append(np.ptp(total_energy(history)) / np.ptp(history["field_energy"]))
    # The force jumps at cell faces, so the error is of first order: it should fall about 16-fold.
    assert errors[1] < errors[0] / 4
    assert errors[1] < 0.02


def test_energy_of_a_resolved_plasma(pic):
    deck = warm_plasma((64,), 0.5, 0.1, 1000, 100) + fixed_ions(DENSITY)
    deck += keys("species.e", drift=(f"4e5*sin(2*pi*x/{32 * DEBYE})", 0, 0))
    history = pic(deck, "output.history_every=5").history
    error = np.ptp(total_energy(history)) / np.ptp(history["field_energy"])
    # The wave's energy is exchanged with errors of (k dx)^2/4 and (omega dt)^2/4: 0.25% each.
    assert error < 0.01


@pytest.mark.parametrize("cells, per_cell", [((64,), 50), ((16, 16), 16)], ids=str)
def test_energy_gather_does_not_heat_cells_of_ten_debye_lengths(pic, cells, per_cell):
    gain = {}
    for gather in ("momentum", "energy"):
        deck = warm_plasma(cells, 10, 0.2, 1500, per_cell) + fixed_ions(DENSITY)
        energy = total_energy(pic(deck, f"particles.gather={gather}", out=gather).history)
        gain[gather] = energy[-1] / energy[0] - 1
    assert gain["momentum"] > 0.5
    assert abs(gain["energy"]) < 0.01


@pytest.mark.slow
def test_nothing_leaks_in_a_million_steps(pic):
    """Neither particles nor memory, with collisions and diagnostics."""
    deck = warm_plasma((8,), 1, 0.2, 0, 2) + fixed_ions(DENSITY)
    deck += keys("gas.G", density=1e20, mass_amu=40) + process("p", "elastic", cross_section=1e-19)
    deck += keys("output", history_every=1000, average_from=0, particles_every=10000)
    launcher_ballast = np.ones(20_000_000)
    short, long = (pic(deck, f"time.steps={steps}", out=f"out{steps}") for steps in (20000, 10**6))
    assert np.ptp(long.history["e.number"]) == 0
    assert short.summary["peak_host_bytes"] < launcher_ballast.nbytes, "not the run's own peak"
    # One byte in each step would show.
    assert long.summary["peak_host_bytes"] - short.summary["peak_host_bytes"] < 0.9e6
