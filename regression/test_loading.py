"""The initial particles, against the density, temperature and drift that were asked for."""

import numpy as np
import pytest

from harness import AMU, K_B, M_E, Q_E
from physics import (AXES, assert_close, assert_count, assert_mean, domain, electrons, integral,
                     ions, keys, nodes, speed_of, vectors)

CELLS, SIZE = (5, 4, 3), (0.5, 0.2, 0.9)
each_dimension = pytest.mark.parametrize("dims", [1, 2, 3])


def load(pic, dims, species, *overrides, cells=CELLS, **options):
    deck = domain(cells[:dims], SIZE[:dims], 1e-20, 0, "") + species + keys("grid", max_box=3)
    return pic(deck, "output.particles_every=1", *overrides, **options)


@pytest.mark.parametrize("dims, ranks", [(1, 1), (2, 1), (3, 1), (3, 3)])
def test_uniform_density_on_faces_edges_and_corners(pic, dims, ranks):
    n0, per_cell = 3e14, 2000
    species = electrons("even", density=n0, loading="lattice", particles_per_cell=12)
    run = load(pic, dims, species + electrons("random", density=n0, particles_per_cell=per_cell),
               ranks=ranks)
    meshes = run.meshes()
    assert_close(meshes["density_even"], n0, 1e-12)
    # A corner sees one cell, and each axis gives its share a relative mean square of 4/3.
    assert_close(meshes["density_random"], n0, 4 * np.sqrt(((4 / 3)**dims - 1) / per_cell))
    assert_close(meshes["rho"], -Q_E * (meshes["density_even"] + meshes["density_random"]), 1e-12)
    for name in ("even", "random"):
        number = run.particles(name)["weighting"].sum()
        assert_close(integral(meshes[f"density_{name}"], SIZE[:dims]), number, 1e-12)
        assert_close([run.history[f"{name}.number"][0], n0 * np.prod(SIZE[:dims])], number, 1e-12)


@each_dimension
def test_random_positions_follow_the_density(pic, dims):
    """Two cells to an axis, so that most of the slope is inside the cells."""
    density = "*".join(f"({a}/{length})" for a, length in zip(AXES[:dims], SIZE))
    species = electrons(density=density, particles_per_cell=40000 / 2**dims)
    particles = load(pic, dims, species, cells=(2, 2, 2)).particles("e")
    assert abs(len(particles["id"]) - 40000) <= 2**dims  # each cell rounds its count
    assert np.ptp(particles["weighting"]) == 0
    assert_close(particles["weighting"].sum(), np.prod(SIZE[:dims]) / 2**dims, 2**dims / 40000)
    uniform = (vectors(particles, "position") / SIZE[:dims])**2
    for power in (1, 2, 3):
        assert_mean(uniform**power, 1 / (power + 1))
    assert_mean(uniform.prod(axis=1), 0.5**dims)


@each_dimension
def test_lattice_is_regular_and_its_weights_follow_the_density(pic, dims):
    density = " + ".join(f"{k + 1}*{a}" for k, a in enumerate(AXES[:dims]))
    run = load(pic, dims, electrons(density=density, loading="lattice", particles_per_cell=3**dims))
    particles = run.particles("e")
    x, spacing = vectors(particles, "position"), np.divide(SIZE, CELLS)[:dims] / 3
    assert_close(x / spacing % 1, 0.5, 1e-12)
    assert len(np.unique(x // spacing, axis=0)) == len(x) == np.prod(CELLS[:dims]) * 3**dims
    slopes = np.arange(1, dims + 1)
    assert_close(particles["weighting"], x @ slopes * spacing.prod(), 1e-12)
    mesh, inner = run.meshes()["density_e"], (slice(1, -1),) * dims
    assert_close(mesh[inner], (np.stack(nodes(mesh, CELLS, SIZE), -1) @ slopes)[inner], 1e-12)


def test_weight_sets_the_count_even_below_one_to_a_cell(pic):
    cells, volume = (100, 100), SIZE[0] * SIZE[1]
    species = electrons(density=1e12, weight=1e12 * volume / 3000)
    particles = load(pic, 2, species, "grid.max_box=50", cells=cells).particles("e")
    assert_close(particles["weighting"], 1e12 * volume / 3000, 1e-15)
    assert_count(len(particles["id"]), 3000)


def test_velocities_are_a_drifting_maxwellian(pic):
    drift, common = (1e5, -2e5, 3e5), dict(density=1, particles_per_cell=10000)
    run = load(pic, 1, electrons(temperature_eV=2, drift=drift, **common)
               + ions(mass_amu=40, temperature=500, **common))
    for name, mass, kt, mean in (("e", M_E, 2 * Q_E, drift), ("i", 40 * AMU, 500 * K_B, 0)):
        particles = run.particles(name)
        v = vectors(particles, "momentum") / mass
        normal = (v - mean) / np.sqrt(kt / mass)
        for power, moment in ((1, 0), (2, 1), (3, 0), (4, 3), (6, 15)):
            assert_mean(normal**power, moment)
        assert_mean(normal * np.roll(normal, 1, axis=1), 0)
        assert_mean(normal * vectors(particles, "position"), 0)
        assert_close([run.history[f"{name}.v{a}"][0] for a in AXES], v.mean(axis=0), 1e-10)
        assert_close(run.history[f"{name}.energy"][0],
                     mass / 2 * particles["weighting"] @ (v**2).sum(axis=1), 1e-12)


def test_temperature_and_drift_follow_position(pic):
    species = electrons("warm", density=1, temperature_eV="1 + 20*x + 40*y", particles_per_cell=900)
    species += electrons("cold", density=1, drift=("1e5*y", "-2e5*z", "3e5*x"), weight=1e-4)
    run = load(pic, 3, species)
    cold, warm = run.particles("cold"), run.particles("warm")
    assert_close(vectors(cold, "momentum") / M_E,
                 np.roll(vectors(cold, "position"), -1, axis=1) * (1e5, -2e5, 3e5), 1e-12)
    kt = Q_E * (1 + 20 * warm["position/x"] + 40 * warm["position/y"])
    assert_mean(vectors(warm, "momentum")**2 / (M_E * kt[:, None]), 1)


def test_kinetic_energy_from_a_microvolt_to_a_megavolt(pic):
    energies = {"slow": 1e-6, "usual": 1, "fast": 1e6}
    species = "".join(ions(name, mass_amu=131, density=1e6, particles_per_cell=3,
                           drift=(0, speed_of(energy, 131 * AMU), 0))
                      for name, energy in energies.items())
    history = load(pic, 1, species).history
    for name, energy in energies.items():
        assert_close(history[f"{name}.energy"] / history[f"{name}.number"], energy * Q_E, 1e-9)


def test_seeds_and_species_are_independent(pic):
    same = dict(density=1, temperature_eV=1, particles_per_cell=100)
    species = electrons("a", **same) + electrons("b", **same)
    runs = [load(pic, 1, species, f"seed={seed}", out=f"out{seed}") for seed in (1, 2)]
    for record in ("id", "position/x", "momentum/z"):
        values = np.concatenate([run.particles(name)[record] for run in runs for name in "ab"])
        assert len(np.unique(values)) == len(values) == 2000
