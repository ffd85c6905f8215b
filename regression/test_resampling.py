"""Merging and splitting: what a round keeps, and what many rounds do to an avalanche."""

import math

import h5py
import numpy as np
import pytest

from harness import M_E, Q_E, read_datasets
from physics import (absorbed, assert_close, assert_count, assert_mean, domain, electrons,
                     integral, keys, process, speed_of, vectors)
from results import DISCHARGE, assert_same, error_of, keys_of, warnings_of

C = 299792458
GRIDS = {1: (24,), 2: (6, 4), 3: (4, 3, 2)}  # 24 cells, each 1 m wide

# Lattice loading puts the density into the weights.
POPULATIONS = {
    "equal": dict(density=1e9 / 7, temperature_eV=3),
    "unequal": dict(density="1e9*exp(7*sin(40*x))", temperature_eV=3, loading="lattice"),
    "cold": dict(density=1e9),
    "beams": dict(density=1e9, drift=("sin(pi*x) > 0 ? 1e6 : -1e6", 0, 0)),
}


def still_box(cells, steps=1):
    """No particle moves by a bit of its position, so only resampling changes anything."""
    return (domain(cells, cells, 1e-40, steps) + "solver.type = none\n"
            + keys("output", particles_every=1, fields_every=1, history_every=1))


def resampled(name="e", target=32, **values):
    return electrons(name, target_per_cell=target, resample_every=1, **values)


def by_cell(run, name, step, cells):
    """For each cell, its particles' weights and velocities."""
    particles = run.particles(name, step)
    cell = np.ravel_multi_index(vectors(particles, "position").astype(int).T, cells)
    w, v = particles["weighting"], vectors(particles, "momentum") / M_E
    return [(w[cell == k], v[cell == k]) for k in range(math.prod(cells))]


def moments(w, u, per_c2=0):
    u2 = (u**2).sum(axis=1)
    return w @ u, w @ (u2 / (1 + np.sqrt(1 + per_c2 * u2)))


def assert_round_conserves(run, name, cells, per_c2=0):
    """Returns the cells' counts before and after."""
    before, after = (by_cell(run, name, step, cells) for step in (0, 1))
    for old, new in zip(before, after):
        assert math.fsum([*old[0], *-new[0]]) == 0
        (momentum, energy), expected = moments(*new, per_c2), moments(*old, per_c2)
        assert np.abs(momentum - expected[0]).max() <= 1e-14 * (old[0] @ np.abs(old[1])).max()
        assert_close(energy, expected[1], 1e-14)
    # Each deposit is rounded to 2^-45 of the heaviest weight, or finer.
    assert_close(*(run.meshes(step)[f"density_{name}"] for step in (1, 0)), 1e-12)
    return [np.array([len(w) for w, _ in each]) for each in (before, after)]


@pytest.mark.parametrize("dims", GRIDS)
def test_merging_conserves_and_reaches_the_target(pic, dims):
    deck = still_box(GRIDS[dims])
    for name, values in POPULATIONS.items():
        deck += resampled(name, particles_per_cell=125, **values)
    deck += resampled("frozen", frozen="true", density=1e9, particles_per_cell=125)
    deck += resampled("waiting", push_every=3, particles_per_cell=125, **POPULATIONS["equal"])
    run = pic(deck)
    for name in (*POPULATIONS, "frozen", "waiting"):
        _, counts = assert_round_conserves(run, name, GRIDS[dims])
        assert np.median(counts) == 32 and np.abs(counts - 32).max() <= 4, name
        assert run.history[f"{name}.macroparticles"][-1] == counts.sum()
        old, new = run.particles(name, 0), run.particles(name, 1)
        for record in new.keys() - {"weighting"}:
            assert np.array_equal(new[record], old[record][np.isin(old["id"], new["id"])])


def test_merging_conserves_relativistic_energy(pic):
    run = pic(still_box(GRIDS[1]) + "particles.relativistic = true\n"
              + resampled(density=1e9, particles_per_cell=100, temperature_eV=1e6))
    assert assert_round_conserves(run, "e", GRIDS[1], 1 / C**2)[1].max() < 36


def test_cells_near_the_target_are_left_alone(pic):
    deck = still_box(GRIDS[1])
    after = {15: 30, 16: 16, 48: 48, 49: 32}
    for count in after:
        deck += resampled(f"e{count}", particles_per_cell=count, **POPULATIONS["equal"])
    history = pic(deck).history
    for count, expected in after.items():
        assert round(history[f"e{count}.macroparticles"][-1] / 24) == expected


def test_merging_biases_neither_the_tail_nor_two_beams(pic):
    cells = (300,)
    run = pic(still_box(cells)
              + resampled("hot", 12, particles_per_cell=100, **POPULATIONS["equal"])
              + resampled("beams", 12, particles_per_cell=100, density=1e9, temperature_eV=0.1,
                          drift=("cos(pi*x) > 0 ? 2e6 : -2e6", 0, 0)))

    def shares(name, step, measure, edges):
        return np.array([np.histogram(measure(v), edges, weights=w)[0] / w.sum()
                         for w, v in by_cell(run, name, step, cells)])

    for case in (("hot", lambda v: M_E * (v**2).sum(axis=1) / (6 * Q_E), [0, 1, 2, 4, 6, 99]),
                 ("beams", lambda v: v[:, 0], [-9e6, -1.5e6, -5e5, 5e5, 1.5e6, 9e6])):
        assert_mean(shares(case[0], 1, *case[1:]) - shares(case[0], 0, *case[1:]), 0)


@pytest.mark.parametrize("dims", GRIDS)
def test_splitting_conserves_and_parts_the_twins(pic, dims):
    warm = dict(particles_per_cell=5, **POPULATIONS["equal"])
    run = pic(still_box(GRIDS[dims], 4) + resampled(**warm)
              + resampled("unequal", particles_per_cell=8, **POPULATIONS["unequal"])
              + resampled("limited", density=40, particles_per_cell=5, least_weight=4)
              + resampled("frozen", density=1e9, particles_per_cell=5, frozen="true"))
    for name, counts in {"e": [5, 10, 20, 20, 20], "limited": [5, 10, 10, 10, 10],
                         "frozen": [5] * 5}.items():
        assert list(run.history[f"{name}.macroparticles"] / 24) == counts
        assert_round_conserves(run, name, GRIDS[dims])
    before, after = assert_round_conserves(run, "unequal", GRIDS[dims])
    heavy = [(w >= w.max() / 3).sum() for w, _ in by_cell(run, "unequal", 0, GRIDS[dims])]
    assert list(after - before) == heavy and (dims == 3 or sum(heavy) < sum(before))
    last = run.particles("e")
    assert len(set(last["id"])) == len(np.unique(vectors(last, "position"), axis=0)) == 24 * 20


def test_splitting_stops_far_below_the_heaviest_weight(pic):
    run = pic(still_box(GRIDS[1]) + resampled(density="1e20*2^(-2*x)", particles_per_cell=1,
                                              loading="lattice"))
    counts = [len(w) for w, _ in by_cell(run, "e", 1, GRIDS[1])]
    assert counts[:11] == [2] * 11 and counts[13:] == [1] * 11


def test_twins_collide_on_their_own(pic):
    """After the split each is attached with probability 1/2, so half of the pairs lose just one."""
    count, steps, dt, speed = 4000, 28, 1e-9, 1e6
    # One frequency at all speeds, so that nearly every candidate collides.
    sigma = f"{(1 - 0.5 ** (1 / 13)) / (1e20 * dt * speed_of(1))}/sqrt(E)"
    run = pic(domain((4,), (1.0,), dt, steps) + "solver.type = none\n"
              + keys("gas.G", density=1e20, mass_amu=40) + "output.particles_every = 15\n"
              + electrons(density=2 * count, weight=2, drift=(0, speed, 0), target_per_cell=10**5,
                          resample_every=15)
              + process("attach", "attachment", cross_section=sigma))
    pairs = len(run.particles("e", 15)["id"]) / 2
    _, together = np.unique(run.particles("e")["position/x"], return_counts=True)
    assert_count((together == 1).sum(), pairs / 2)
    assert_count((together == 2).sum(), pairs / 4)


def test_twins_inherit_the_path_from_which_a_swarm_finds_its_diffusion(pic):
    deck = avalanche(4, 10).replace("temperature_eV = 8", "drift = 0, 1e6, 0") + merged(64)
    run = pic(deck, "gas.G.density=1", "species.e.resample_every=2", "checkpoint.every=4")
    with h5py.File(max((run.dir / "checkpoints").glob("*.h5"))) as file:
        (paths,) = (v for name, v in read_datasets(file).items() if name.endswith("e/path_y"))
    assert_close(paths, [4 * 5e-12 * 1e6] * 40, 1e-14)


def avalanche(steps, electron_count):
    """500 Td in a model gas, where the electrons multiply by e in about 120 steps."""
    return (domain((8,), (1e-3,), 5e-12, steps) + "solver.type = none\nexternal.E = 5e4, 0, 0\n"
            + keys("gas.G", density=1e23, mass_amu=4)
            + electrons(density=1e3 * electron_count, weight=1, temperature_eV=8)
            + keys("species.i", ion_of="G", frozen="true")
            + process("bounce", "elastic", cross_section=3e-20)
            + process("ionize", "ionization", threshold_eV=15, cross_section=4e-20)
            + keys("output", history_every=100, particles_every=100))


def merged(electron_target):
    return (keys("species.e", target_per_cell=electron_target, least_weight=1e-3)
            + keys("species.i", target_per_cell=8))


def growth_per_step(run, first):
    steps, number = run.history["step"], run.history["e.number"]
    return np.log(number[-1] / number[steps == first][0]) / (steps[-1] - first)


def tail_shares(run, step, energies):
    particles = run.particles("e", step)
    energy = (vectors(particles, "momentum")**2).sum(axis=1) / (2 * M_E * Q_E)
    return np.average(energy[:, None] > energies, axis=0, weights=particles["weighting"])


@pytest.mark.slow
def test_avalanche_grows_a_hundred_millionfold_as_it_does_without_merging(pic):
    steps, energies = 2500, np.array([10, 20, 30, 40])
    run, plain = pic(avalanche(steps, 3) + merged(300)), pic(avalanche(600, 600), out="plain")
    history = run.history
    assert history["e.number"][-1] > 1e8 * history["e.number"][0]
    assert history["e.macroparticles"].max() <= 8 * 450 and history["i.macroparticles"].max() <= 96
    assert run.summary["particle_bytes"] < 1e6
    assert_close(history["e.number"] - history["i.number"], [3] * len(history["step"]), 1e-5)

    # Each run has over 40,000 ionizations of macroparticles, so 3% is 4 standard errors.
    assert_close(growth_per_step(run, 300), growth_per_step(plain, 200), 0.03)

    found = np.array([tail_shares(run, step, energies) for step in range(300, steps + 1, 100)])
    expected = tail_shares(plain, 600, energies)
    variance = found.var(axis=0, ddof=1) / len(found) + expected / plain.history["e.number"][-1]
    assert np.all(np.abs(found.mean(axis=0) - expected) < 4 * np.sqrt(variance))
    assert expected[-1] < 3e-3 and np.sqrt(variance[-1]) < 0.12 * expected[-1]


def test_the_mesh_holds_every_particle_while_weights_grow(pic):
    """Between walls, with ions that are pushed less often than they are merged."""
    deck = avalanche(900, 200).replace("boundary.x = periodic", "") + merged(16)
    run = pic(deck, "species.i.frozen=false", "species.i.push_every=7", "output.fields_every=100",
              "species.e.resample_every=3", "species.i.resample_every=5", "grid.size=8e-3")
    history = run.history
    assert run.particles("e")["weighting"].max() > 1000
    for name in "ei":
        for step, number in zip(history["step"], history[f"{name}.number"]):
            on_mesh = integral(run.meshes(int(step))[f"density_{name}"], [8e-3])
            assert_close(on_mesh, number, 1e-12)
    made = history["process.ionize.events"]
    assert_close(history["i.number"] + absorbed(history, "i"), made, 1e-12)
    assert_close(history["e.number"] + absorbed(history, "e"), made + history["e.number"][0], 1e-12)


@pytest.mark.parametrize("dims, ranks, threads", [(1, 1, 3), (2, 3, 1), (3, 1, 2)])
def test_no_result_depends_on_the_order_in_memory(pic, dims, ranks, threads):
    case = [DISCHARGE[dims], "const.per_cell=12", "time.steps=12", "output.particles_every=12",
            *keys_of("species.electrons", target_per_cell=6, resample_every=2),
            *keys_of("species.ions", target_per_cell=30, resample_every=3),
            *keys_of("species.anions", target_per_cell=6, resample_every=1)]
    whole = pic(*case, out="whole")
    pic(*case, "time.steps=7", "checkpoint.every=7", "particles.sort_every=1",
        "particles.tile_cells=2", "grid.max_box=5", threads=threads)
    continued = pic(*case, "--restart", "grid.max_box=7", ranks=ranks, threads=threads)
    assert_same(continued, whole)
    assert len(set(whole.particles("electrons")["weighting"])) > 20


@pytest.mark.parametrize("lines, key, cause", [
    (dict(target_per_cell=5), "target_per_cell", "at least 6"),
    (dict(target_per_cell=2**32 + 8), "target_per_cell", "at most"),
    (dict(resample_every=5), "resample_every", "no target_per_cell"),
    (dict(least_weight=5), "least_weight", "no target_per_cell"),
    (dict(target_per_cell=8, resample_every=0), "resample_every", "positive"),
    (dict(target_per_cell=8, least_weight=5, frozen="true"), "least_weight", "never split"),
])
def test_a_mistake_is_named(pic, lines, key, cause):
    deck = still_box((4,)) + electrons(density=1, particles_per_cell=1, **lines)
    message = error_of(pic(deck, status=2))
    assert f"species.e.{key}" in message and cause in message


def test_a_round_past_the_end_draws_a_warning(pic):
    run = pic(still_box((4,)) + electrons(density=1, particles_per_cell=1, target_per_cell=8))
    assert "species.e.resample_every is 20, past the end" in warnings_of(run)
