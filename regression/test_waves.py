"""Plasma oscillations, the two-stream instability and Landau damping, against linear theory."""

import numpy as np
import pytest

from harness import M_E
from physics import (AXES, INPUTS, domain, electrons, frequency_of, ions, keys, leapfrog_frequency,
                     plasma_frequency)

DENSITY = 1e14  # also that of the two decks
OMEGA_P = plasma_frequency(DENSITY)


def grid_factor(gather, k, h):
    """omega/omega_p of a cold plasma with one particle at the centre of each cell. The deposit and
    the gather each average along the other axes; `momentum` also along the field's own."""
    cosines, differences = np.cos(k * h / 2), np.sin(k * h / 2) / h
    if gather == "momentum":
        return np.prod(cosines)
    return np.prod(cosines) * np.linalg.norm(differences / cosines) / np.linalg.norm(differences)


@pytest.mark.parametrize("gather", ["momentum", "energy"])
@pytest.mark.parametrize("cells, solver, ranks", [
    ((32,), "direct", 1), ((32,), "hypre", 1), ((24, 16), "direct", 1), ((24, 16), "hypre", 2),
    ((16, 12, 10), "direct", 1)], ids=str)
def test_plasma_frequency(pic, gather, cells, solver, ranks):
    dims, dt = len(cells), 0.2 / OMEGA_P
    size = (0.01, 0.013, 0.008)[:dims]
    k = 2 * np.pi / np.array(size)
    phase = " + ".join(f"{k_a}*{a}" for k_a, a in zip(k, AXES))
    drift = tuple(f"{k_a / k[0]}*sin({phase})" for k_a in k) + (0,) * (3 - dims)
    cold = dict(density=DENSITY, loading="lattice", particles_per_cell=1)
    deck = domain(cells, size, dt, 60) + electrons(drift=drift, **cold) + ions(mass=4 * M_E, **cold)
    deck += keys("solver", type=solver) + keys("particles", gather=gather) + keys("grid", max_box=9)
    energy = pic(deck, "output.history_every=1", ranks=ranks).history["field_energy"]

    omega = OMEGA_P * np.sqrt(1 + 1 / 4) * grid_factor(gather, k, np.divide(size, cells))
    found = frequency_of(energy, dt) / 2
    # The theory includes the grid and the step, and particles move only 1e-6 of a cell.
    assert found == pytest.approx(leapfrog_frequency(omega, dt), rel=2e-5)


def test_two_stream_growth(pic):
    history = pic(INPUTS / "two_stream.in", "output.particles_every=0").history
    t, energy = history["time"] * OMEGA_P, history["field_energy"]
    linear = (t > 18) & (t < 28)
    rate = np.polyfit(t[linear], np.log(energy[linear]), 1)[0] / 2
    # By then the three other roots are below 1% of the growing one; the grid costs 0.03%.
    assert rate == pytest.approx(np.sqrt(1 / 8), rel=0.01)
    # Trapping stops the growth when the field has a good part of the beams' energy.
    assert 0.05 < energy.max() / (2 * history["right.energy"][0]) < 0.5


def fit_damped_wave(t, signal):
    """The frequency and the damping rate of least squares, by a search."""
    def misfit(trial):
        wave = np.exp((1j * trial[0] - trial[1]) * t)
        basis = np.stack([wave.real, wave.imag], 1)
        return np.linalg.norm(basis @ np.linalg.lstsq(basis, signal, rcond=None)[0] - signal)

    best = np.array([1.0, 0.0])
    for reach in 0.3 ** np.arange(8):
        offsets = np.linspace(-reach, reach, 11)
        best = min((best + (a, b) for a in offsets for b in offsets), key=misfit)
    return best


def landau_fit(pic, *overrides):
    """Two runs with opposite ripples have the same noise, so their difference is the wave alone."""
    steps = np.arange(30, 121, 3)  # the faster-damped roots are gone by omega_p t = 3
    modes = []
    for ripple in (0.01, -0.01):
        run = pic(INPUTS / "landau.in", f"const.ripple={ripple}", "output.fields_every=3",
                  "species.electrons.particles_per_cell=8000", "output.history_every=120",
                  *overrides, out=f"out{ripple}")
        modes.append([np.fft.rfft(run.meshes(step)["phi"][:64])[1].real for step in steps])
    return fit_damped_wave(0.1 * steps, np.subtract(*modes))


@pytest.mark.slow
def test_landau_damping(pic):
    omega, rate = landau_fit(pic)
    # Between seeds, their standard deviations are 0.003 and 0.004.
    assert omega == pytest.approx(1.4157, abs=0.012)
    assert rate == pytest.approx(0.1534, abs=0.016)
