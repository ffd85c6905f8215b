"""Tracers against the solutions of their equation, and the same bits however they are run."""

import numpy as np
import pytest

from harness import Q_E, slow
from results import (CORNER, DISCHARGE, PROMPT_EXIT, WORTH_REBALANCING, assert_same, differences,
                     error_of, everything, keys_of)

EMPTY = "solver.type = none\ntime.step = 1e-6\ntime.steps = 100\n"
STILL = EMPTY + """
grid.cells = 40
grid.size = 0.1
species.atoms.mass_amu = 40
species.atoms.charge_e = 0
species.atoms.density = 1e15
species.atoms.loading = lattice
species.atoms.particles_per_cell = 4
tracer.t.species = atoms
tracer.t.release = 300
"""
BOTH = keys_of("tracer.t", species="electrons", release="1e7*sqrt(E)", process="excite, ionize",
               lifetime=1e-9, diffusion=700, density="1e13*(1 + sin(2e3*x))")


def test_release_and_decay_follow_the_rate_equation(pic):
    run = pic(STILL, "tracer.t.lifetime=2e-5", "output.history_every=10")
    expected = 300 * 1e15 * 2e-5 * -np.expm1(-run.history["time"] / 2e-5)
    np.testing.assert_allclose(run.history["tracer.t.amount"], 0.1 * expected, rtol=1e-12)
    np.testing.assert_allclose(run.meshes()["tracer_t"], expected[-1], rtol=1e-12)


def test_a_release_depends_on_each_particles_energy(pic):
    run = pic(STILL, "species.atoms.temperature=1e4", "boundary.x=periodic",
              "tracer.t.release=5*E", "tracer.t.every=4")
    expected = 5 * run.history["atoms.energy"][-1] / Q_E * 1e-4
    assert run.history["tracer.t.amount"][-1] == pytest.approx(expected, rel=1e-6)


def test_a_steady_source_between_absorbing_walls_gives_a_cosh(pic):
    run = pic(STILL, "tracer.t.lifetime=5e-6", "tracer.t.diffusion=100", "time.step=5e-8",
              "time.steps=1200")
    x, length = np.linspace(-0.05, 0.05, 41), np.sqrt(100 * 5e-6)
    expected = 300 * 1e15 * 5e-6 * (1 - np.cosh(x / length) / np.cosh(0.05 / length))
    # Second differences are off by (h/length)^2/12 = 0.1%.
    np.testing.assert_allclose(run.meshes()["tracer_t"], expected, rtol=2e-3, atol=1)


# A mode, and its k^2. 2.4048 is the first zero of J0, whose series this is.
BESSEL = " + ".join(f"({(-2.404826**2 / 4)**k / np.prod(np.arange(1., k + 1))**2!r})*r^{2 * k}"
                    for k in range(10))
MODES = {
    "1D": (["grid.cells=32", "grid.size=1", "tracer.t.reflected_by=x_lo"], "cos(pi*x/2)",
           np.pi**2 / 4),
    "r-z": (["grid.cells=32 24", "grid.size=1 2", "grid.geometry=cylindrical"],
            f"max(0, {BESSEL})*sin(pi*z/2)", 2.404826**2 + np.pi**2 / 4),
    "3D": (["grid.cells=24 24 3", "grid.size=1 2 1", "boundary.z=periodic"],
           "sin(pi*x)*sin(pi*y/2)", 1.25 * np.pi**2),
    "solid": (["grid.cells=48", "grid.size=1.5", "dielectric.d.inside=x > 1", "solver.type=auto",
               "dielectric.d.permittivity=2"], "abs(sin(pi*x))", np.pi**2),
}


@pytest.mark.parametrize("name", MODES)
def test_a_mode_decays_at_its_own_rate(pic, name):
    keys, mode, k2 = MODES[name]
    run = pic(EMPTY, *keys, f"tracer.t.density=1e10*{mode}", "tracer.t.diffusion=1000")
    first, *_, last = run.history["tracer.t.amount"]
    # Second differences are off by (k h)^2/12, which is at most 0.15% here.
    assert np.log(first / last) == pytest.approx(1000 * k2 * 1e-4, rel=2e-3)


def test_reflecting_walls_keep_it_all(pic):
    run = pic(EMPTY, "grid.cells=9 7", "grid.size=1 1", "grid.geometry=cylindrical",
              "tracer.t.density=r < 0.3 && z > 0.5", "tracer.t.diffusion=5e4",
              "tracer.t.reflected_by=r_hi z_lo z_hi")
    number = run.history["tracer.t.amount"]
    np.testing.assert_allclose(number, number[0], rtol=1e-13)
    np.testing.assert_allclose(run.meshes()["tracer_t"], number[0] / np.pi, rtol=1e-9)


def test_every_event_feeds_it(pic):
    run = pic(DISCHARGE[2], "tracer.a.process=excite, ionize", "tracer.a.yield=2, 0.5",
              "tracer.b.process=pair", "output.average_from=0", "output.meshes=rates",
              *keys_of("process.pair", type="recombination", species="electrons", partner="ions",
                       rate_coefficient=1e-8))
    h, rates = run.history, run.average()
    # Events are counted with 21 bits of their weights.
    np.testing.assert_allclose(h["tracer.a.amount"], 2 * h["process.excite.events"]
                               + 0.5 * h["process.ionize.events"], rtol=1e-6)
    np.testing.assert_allclose(h["tracer.b.amount"], h["process.pair.events"], rtol=1e-6)
    np.testing.assert_allclose(run.meshes()["tracer_b"], rates["rate_pair"] * h["time"][-1])
    assert h["tracer.b.amount"][-1] > 0


@pytest.mark.parametrize("deck", [DISCHARGE[1], DISCHARGE[2], slow(DISCHARGE[3])])
def test_methods_ranks_and_restarts_give_the_same_bits(pic, deck):
    whole = pic(deck, *BOTH, "tracer.t.method=direct", out="whole")
    assert_same(pic(deck, *BOTH, "tracer.t.method=tiles", threads=3, out="tiles"), whole)
    pic(deck, *BOTH, "time.steps=20", "checkpoint.every=20", "parallel.share=particles", ranks=3)
    assert_same(pic(deck, *BOTH, "--restart", "tracer.t.method=inverted", "grid.max_box=5",
                    ranks=3), whole)
    plain = everything(pic(deck, out="plain"))
    assert {"tracer" in name for name in differences(everything(whole), plain)} == {True}


def test_it_moves_with_the_boxes(pic):
    keys = [*BOTH, *WORTH_REBALANCING, "parallel.balance_every=5", "parallel.share=boxes"]
    moved = pic(CORNER, *keys, ranks=3)
    assert moved.summary["rebalances"] > 0
    assert_same(moved, pic(CORNER, *keys, out="alone"))


def test_a_restart_may_add_one(pic):
    pic(DISCHARGE[1], "time.steps=20", "checkpoint.every=20")
    new = ["--restart", "tracer.t.process=excite"]
    assert "set output.average_from to step 21" in error_of(pic(DISCHARGE[1], *new, status=2))
    h = pic(DISCHARGE[1], *new, "output.average_from=21").history
    events = h["process.excite.events"]
    np.testing.assert_allclose(h["tracer.t.amount"], events - events[0], rtol=1e-6)


@pytest.mark.parametrize("keys, cause", [
    (["process=exite"], "no process named exite"),
    (["process=excite, excite"], "twice"),
    (["process=excite", "yield=1 2"], "one for each process"),
    (["species=ions"], "tracer.t.release: is required"),
    (["species=ions", "release=1 - E"], "negative"),
    (["release=1"], "names no species"),
    (["density=-x"], "is negative"),
    (["diffusion=1e9"], "the limit is 1000"),
    (["diffusion=1", "reflected_by=y_lo"], "y_lo is not a wall"),
    (["reflected_by=x_lo"], "does not diffuse"),
])
def test_bad_tracers_are_refused(pic, keys, cause):
    run = pic(DISCHARGE[1], "--check", *(f"tracer.t.{key}" for key in keys), status=2)
    assert cause in error_of(run)


def test_a_missing_atomic_is_named_or_avoided(pic):
    run = pic(DISCHARGE[1], status=2, ranks=2,
              env={"PIC_WITHOUT_ATOMICS": "uint64.add", **PROMPT_EXIT})
    assert "the atomic add does not work for uint64" in error_of(run)
    lacking = {"PIC_WITHOUT_ATOMICS": "uint64.team_add"}
    avoided = pic(DISCHARGE[1], *BOTH, env=lacking)
    assert_same(avoided, pic(DISCHARGE[1], *BOTH, out="with"))
    if avoided.summary["device"] != "host":
        run = pic(DISCHARGE[1], *BOTH, "tracer.t.method=tiles", env=lacking, status=2)
        assert "team_add does not work for uint64" in error_of(run)
