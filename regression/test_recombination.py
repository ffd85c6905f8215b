"""Recombination against n(t) = n0/(1 + k n0 t), and what it must conserve."""

import numpy as np
import pytest

from harness import AMU, M_E, Q_E
from physics import (assert_charge_is_conserved, assert_count, discharge, domain, ions, keys,
                     speed_of, vectors)
from results import DISCHARGE, assert_same, error_of, keys_of

C, N, K = 299792458.0, 1e18, 1e-13


def plasma(cells, per_cell, dt, steps, negative=M_E, positive=40 * AMU, **values):
    """Periodic and without a field. At 1 eV the negative particles cross 20 cells in a step, so
    that those left in a cell are no likelier than any others to meet again."""
    deck = domain((cells,), (cells * speed_of(1, negative) * dt / 20,), dt, steps)
    deck += keys("solver", type="none") + keys("output", history_every=steps // 4 or 1)
    for name, mass, charge, count in zip("np", (negative, positive), (-1, 1), per_cell):
        deck += keys(f"species.{name}", mass=mass, charge_e=charge, density=N, temperature_eV=1,
                     particles_per_cell=count)
    return deck + keys("process.r", type="recombination", species="n", partner="p", **values)


@pytest.mark.parametrize("cells, per_cell, negative, more", [
    (100, (100, 100), M_E, []),
    (10, (2000, 20), M_E, []),
    (10, (20, 2000), 16 * AMU, []),
    (100, (70, 100), 16 * AMU, ["process.r.every=2", "species.p.push_every=3"]),
    (10000, (1, 1), M_E, ["species.p.frozen=true"]),
    (20000, (0.5, 0.5), 16 * AMU, []),
])
def test_the_density_falls_as_one_over_time(pic, cells, per_cell, negative, more):
    steps = 80
    deck = plasma(cells, per_cell, 1 / (K * N * steps), steps, negative, rate_coefficient=K)
    history = pic(deck, *more).history
    left, lighter = history["n.number"] / history["n.number"][0], cells * max(per_cell)
    # Four sigmas of a binomial count of the lighter particles, and 0.3% for the finite step.
    np.testing.assert_allclose(left, 1 / (1 + K * N * history["time"]),
                               atol=4 * 0.5 / np.sqrt(lighter) + 0.003)
    for name in "np":
        lost = history[f"{name}.number"][0] - history[f"{name}.number"]
        np.testing.assert_allclose(lost, history["process.r.events"], rtol=1e-11)


MU = 16 * 40 / 56 * AMU
MEAN_SPEED = np.sqrt(8 * Q_E / (np.pi * MU))  # at 1 eV


@pytest.mark.parametrize("law, mean_rate", [
    ({"cross_section": 1e-17}, 1e-17 * MEAN_SPEED),
    ({"cross_section": "1e-17/E"}, 1e-17 * MEAN_SPEED),
    ({"cross_section": "E > 2 ? 1 : 0", "scale": 1e-17}, 1e-17 * MEAN_SPEED * 3 * np.exp(-2)),
    ({"table": "rising.dat"}, 2e-17 * MEAN_SPEED),
    ({"rate_coefficient": "1e-13/sqrt(E)", "scale": 2}, 2e-13 * 2 / np.sqrt(np.pi)),
])
def test_a_maxwellian_recombines_at_the_mean_of_sigma_g(pic, tmp_path, law, mean_rate):
    (tmp_path / "rising.dat").write_text("0 0\n1 1e-17\n100 1e-15\n")
    history = pic(plasma(1000, (100, 100), 0.01 / (mean_rate * N), 4, 16 * AMU, **law)).history
    # Those likeliest to recombine go first, but that lowers the count by under one sigma.
    assert_count(1e5 - history["n.macroparticles"][-1], 1e5 * 0.04 / 1.04)


@pytest.mark.parametrize("v_positive", [0, -0.6])
def test_relativistic_beams(pic, v_positive):
    v, mass, sigma = 0.95, 3 * M_E, 1e-20
    gamma = (1 - v * v_positive) / np.sqrt((1 - v**2) * (1 - v_positive**2))
    ev = (np.sqrt(M_E**2 + mass**2 + 2 * M_E * mass * gamma) - M_E - mass) * C**2 / Q_E
    dt = 0.5 / (sigma * N * (v - v_positive) * C)
    deck = plasma(100, (100, 100), dt, 1, positive=mass, cross_section=f"{sigma}*(E/{ev})^2")
    history = pic(deck, "particles.relativistic=true",
                  *keys_of("species.n", drift=f"0,{v}*c,0", temperature_eV=0, loading="lattice"),
                  *keys_of("species.p", drift=f"0,{v_positive}*c,0", temperature_eV=0,
                           loading="lattice")).history
    assert_count(1e4 - history["n.macroparticles"][-1], 5000)


@pytest.mark.parametrize("ratio", [7, 30, 49, 100])
def test_weights_that_are_multiples_leave_no_slivers(pic, ratio):
    deck = plasma(7, (3 * ratio, 3), 1 / (K * N), 100, rate_coefficient=K)
    run = pic(deck, "output.particles_every=100")
    shares = run.particles("p")["weighting"] / run.particles("n", 0)["weighting"][0]
    assert 0 < len(shares) < 18 and np.all(shares > 0.999)
    np.testing.assert_allclose(shares, shares.round(), rtol=1e-9)


def test_the_survivors_are_untouched(pic):
    run = pic(plasma(7, (30, 17), 0.2 / (K * N), 8, rate_coefficient=K), "output.particles_every=8")
    for name in "np":
        before, after = run.particles(name, 0), run.particles(name)
        kept = np.isin(before["id"], after["id"])
        assert 0 < kept.mean() < 0.9
        assert np.array_equal(vectors(before, "momentum")[kept], vectors(after, "momentum"))


@pytest.mark.parametrize("cells, per_cell, more", [
    ((40,), 30, ["species.ions.push_every=4"]),
    ((10, 8), 7, ["process.r.species=dust", "grid.max_box=5"]),
    ((6, 5, 4), 7, ["process.r.every=3"]),
])
def test_charge_is_conserved_and_the_meshes_follow(pic, cells, per_cell, more):
    deck, size = discharge(cells, 30, per_cell, weight_ratio=2.3)
    deck += ions("dust", mass_amu=1e3, frozen="true", density=5e14, particles_per_cell=3)
    deck += keys("process.r", type="recombination", species="ions", partner="electrons",
                 rate_coefficient=4e-7)
    run = pic(deck, *more, "output.history_every=1", "output.fields_every=5")
    assert run.history["process.r.events"][-1] > 0.1 * run.history["ions.number"][0]
    assert_charge_is_conserved(run, size, {"electrons": -1, "ions": 1, "dust": 1},
                               range(0, 31, 5))


RECOMBINING = [
    *keys_of("process.ei", type="recombination", species="electrons", partner="ions", every=3,
             cross_section="1e-12/E"),
    *keys_of("process.ia", type="recombination", species="ions", partner="anions",
             rate_coefficient=2e-6),
    "species.electrons.loading=lattice", "species.ions.push_every=2", "checkpoint.every=10",
]


@pytest.mark.parametrize("dims, per_cell", [(1, 40), (2, 3)])
def test_one_seed_gives_one_answer(pic, dims, per_cell):
    case = [DISCHARGE[dims], *RECOMBINING, f"const.per_cell={per_cell}", "time.steps=20"]
    whole = pic(*case, out="whole")
    assert whole.history["process.ei.events"][-1] > 0 and whole.history["process.ia.events"][-1] > 0
    assert_same(pic(*case, "grid.max_box=7", "particles.sort_every=1", threads=3), whole)
    pic(*case, "time.steps=10", out="parts", ranks=3)
    assert_same(pic(*case, "--restart", out="parts"), whole)


@pytest.mark.parametrize("overrides, message", [
    ([], "r.rate_coefficient: is required (or give cross_section or table)"),
    (["process.r.rate_coefficient=1", "process.r.cross_section=1"], "r.cross_section: does not"),
    (["process.r.rate_coefficient=1 - E"], "r.rate_coefficient"),
    (["process.r.rate_coefficient=1", "process.r.coulomb_log=9"], "r.coulomb_log: does not apply"),
    (["process.r.rate_coefficient=1", "process.r.products=p"], "r.products: does not apply"),
    (["species.p.charge_e=2"], "r.partner: the charges of n and p (-1 e and 2 e) do not cancel"),
    (["process.r.partner=n"], "r.partner: the charges of n and n"),
    (["species.n.charge_e=0", "species.p.charge_e=0"], "r.species: n has no charge"),
])
def test_bad_input(pic, overrides, message):
    assert message in error_of(pic(plasma(4, (2, 2), 1e-9, 4), *overrides, status=2))
