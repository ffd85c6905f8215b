"""What the tests against theory share: pieces of decks, and measures of results."""

import numpy as np
import pytest

from harness import EPS0, M_E, Q_E, ROOT, reference_data

INPUTS = ROOT / "inputs"
AXES = "xyz"


def keys(prefix, **values):
    """Lines of a deck. A tuple becomes a list."""
    return "".join(
        f"{prefix}.{key} = {', '.join(map(str, value)) if isinstance(value, tuple) else value}\n"
        for key, value in values.items()
    )


def domain(cells, size, dt, steps, periodic=AXES):
    """A grid and a clock. The axes that are not periodic end in grounded walls."""
    deck = keys("grid", cells=cells, size=size) + keys("time", step=dt, steps=steps)
    return deck + "".join(f"boundary.{a} = periodic\n" for a in AXES[:len(cells)] if a in periodic)


def electrons(name="e", **values):
    return keys(f"species.{name}", type="electron", **values)


def ions(name="i", **values):
    return keys(f"species.{name}", charge_e=1, **values)


def fixed_ions(density, per_cell=1):
    return ions(mass_amu=1, frozen="true", density=density, loading="lattice",
                particles_per_cell=per_cell)


def process(name, kind, species="e", gas="G", **values):
    return keys(f"process.{name}", type=kind, species=species, gas=gas, **values)


def turner_data():
    """The overrides that give the helium benchmark its cross sections."""
    return [f'data.dir="{reference_data("turner2013")}"']


def plasma_frequency(density, mass=M_E):
    return np.sqrt(density * Q_E**2 / (EPS0 * mass))


def speed_of(energy_ev, mass=M_E):
    return np.sqrt(2 * energy_ev * Q_E / mass)


def leapfrog_frequency(omega, dt):
    """The frequency at which leapfrog steps a harmonic oscillator."""
    return 2 / dt * np.arcsin(omega * dt / 2)


def frequency_of(samples, dt):
    """Of a sinusoid plus a constant, from f[n+1] + f[n-1] = 2 cos(omega dt) f[n] + c."""
    f = samples - samples.mean()
    return np.arccos(np.polyfit(f[1:-1], f[2:] + f[:-2], 1)[0] / 2) / dt


def nodes(mesh, cells, size):
    """The coordinates of a mesh's nodes, one array for each axis."""
    lines = [np.arange(count) * length / n for count, n, length in zip(mesh.shape, cells, size)]
    return np.meshgrid(*lines, indexing="ij")


def integral(mesh, size):
    """Over a grid with walls all round, whose nodes there have half volumes."""
    for length in size:
        mesh = (mesh[1:] + mesh[:-1]).mean(axis=0) * length / 2
    return mesh


def vectors(particles, record):
    """A record of Run.particles, with one row for each particle."""
    return np.stack([particles[f"{record}/{a}"] for a in AXES if f"{record}/{a}" in particles], 1)


def absorbed(history, species):
    """By all walls together."""
    return sum(column for name, column in history.items()
               if name.startswith(f"{species}.absorbed."))


def near(expected, rel):
    """pytest.approx without its floor of 1e-12, under which most charges and energies lie."""
    return pytest.approx(expected, rel=rel, abs=0)


def assert_close(found, expected, tolerance):
    """Everywhere, to a share of the largest expected magnitude."""
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max(),
                               equal_nan=False)


def assert_count(found, expected, label=""):
    """Within 4 sigma of a Poisson count, which spreads no less than a binomial one."""
    assert abs(found - expected) <= 4 * np.sqrt(expected), f"{label} {found} against {expected}"


def assert_mean(samples, expected):
    """Within 4 standard errors, for each column."""
    error = np.std(samples, axis=0) / np.sqrt(len(samples))
    found = np.mean(samples, axis=0)
    assert np.all(np.abs(found - expected) <= 4 * error), f"{found} +- {error} against {expected}"


def discharge(cells, steps, per_cell, weight_ratio=1):
    """A small, quick argon discharge between grounded walls, driven at x_lo."""
    size = (0.02, 0.015, 0.01)[:len(cells)]
    deck = domain(cells, size, 2e-10, steps, "") + f"FILE = {INPUTS / 'argon_gas.in'}\n"
    deck += keys("boundary.x_lo", potential="100*sin(2*pi*t/(160*2e-10))")
    deck += keys("gas.Ar", pressure=10, mass_amu=40)
    deck += electrons("electrons", density=5e14, temperature_eV=4, particles_per_cell=per_cell)
    deck += keys("species.ions", ion_of="Ar", density=5e14, temperature=300,
                 particles_per_cell=per_cell / weight_ratio)
    return deck, size


def assert_charge_is_conserved(run, size, charges, steps):
    """What is in the volume plus what the walls took stays the same, and the meshes at these steps
    hold what is in the volume. `charges` has each species' charge in units of e."""
    history = run.history
    inside = sum(q * history[f"{name}.number"] for name, q in charges.items())
    taken = sum(q * absorbed(history, name) for name, q in charges.items())
    round_off = 1e-12 * history["electrons.number"].max()
    assert np.ptp(inside + taken) < round_off
    for step in steps:
        meshes, (row,) = run.meshes(step), np.flatnonzero(history["step"] == step)
        assert abs(integral(meshes["rho"], size) / Q_E - inside[row]) < round_off, step
        for name in charges:
            on_mesh = integral(meshes[f"density_{name}"], size)
            assert abs(on_mesh - history[f"{name}.number"][row]) < round_off, (name, step)


def rings(cells, size, dt=1e-12, steps=0, periodic=True, inner=0):
    """An r-z grid, periodic along z unless told otherwise."""
    deck = keys("grid", geometry="cylindrical", cells=cells, size=size, origin=(inner, 0))
    return deck + keys("time", step=dt, steps=steps) + "boundary.z = periodic\n" * periodic


def slope(history, column, since=0.5):
    """Its mean rate of change over the later part of a run."""
    first = int(since * len(history["time"]))
    return ((history[column][-1] - history[column][first])
            / (history["time"][-1] - history["time"][first]))


def assert_charge_balances(history, charges, pair_sources=()):
    """The charge in the volume and on all surfaces changes only by what volume sources make, and a
    conductor holds what particles and its circuit have brought. `charges` has each species' charge,
    and `pair_sources` each volume source's, in units of e."""
    in_volume = [q * Q_E * history[f"{name}.number"] for name, q in charges.items()]
    collected = [column for name, column in history.items() if name.endswith(".collected")]
    made = [-q * Q_E * history[f"source.{name}.made"] for name, q in dict(pair_sources).items()]
    terms = np.array(in_volume + collected + made)
    gross = max(column[-1] for name, column in history.items() if ".absorbed." in name)
    assert np.ptp(terms.sum(axis=0)) < 1e-12 * max(np.abs(terms).max(), Q_E * gross)
    for name in (name[:-9] for name in history if name.endswith(".supplied")):
        terms = np.array([history[f"{name}.collected"], history[f"{name}.supplied"],
                          -history[f"{name}.charge"]])
        assert np.ptp(terms.sum(axis=0)) <= 1e-11 * np.abs(terms).max(), name
