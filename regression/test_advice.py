"""Warnings about a plasma that outgrows its resolution, and the verdict on its steady state."""

import h5py
import pytest

from chamber import beam, chamber, steady
from harness import EPS0, Q_E
from messages import assert_each_warning_names_a_key
from physics import domain, electrons, ions, keys, near, plasma_frequency, process
from results import AVALANCHE, DISCHARGE, warnings_of


def filling(dt, cells, rate):
    """Pairs fill an empty periodic box, at 1 eV, for 400 steps."""
    deck = domain((cells,), (0.01,), dt, 400) + electrons(weight=rate * dt * 0.01 / 20)
    return deck + ions(mass_amu=40, weight=rate * dt * 0.01 / 20) + keys(
        "source.s", species=("e", "i"), rate=rate, temperature_eV=(1, 0.03))


def test_the_resolution_is_that_of_the_plasma_at_the_end(pic):
    run = pic(filling(1e-11, 50, 1e15 / 4e-9))
    found = run.summary["resolution"]
    assert found["omega_p_dt"] == near(plasma_frequency(1e15) * 1e-11, 0.03)
    assert found["cell_over_debye_length"] == near(2e-4 / (EPS0 / (1e15 * Q_E))**0.5, 0.05)
    assert found["particles_per_cell"] == near(8000 / 50, 0.03)
    assert not run.summary["warnings"]


ACCELERATED = chamber(400, density=0) + electrons(**beam(100, 0)) + "external.E = 1e4, 0, 0\n"
CASES = {
    "Debye lengths wide": filling(1e-12, 50, 4e16 / 4e-10),
    "omega_p dt": filling(1e-10, 400, 1.5e16 / 4e-8).replace("(1, 0.03)", "0.01"),
    "cells in a push": ACCELERATED.replace("solver.type = none\n", ""),
    "collision probability": chamber(400) + electrons(**beam(100, 1e6))
    + process("p", "elastic", cross_section=steady(0.4)),
    "particles per cell": chamber(400, cells=(40,)).replace("solver.type = none\n", "")
    + electrons(**beam(2000, 1e5)) + keys("species.a", mass_amu=40, charge_e=-1)
    + process("p", "attachment", products="a", cross_section=steady(0.01)),
}


@pytest.mark.parametrize("symptom", CASES)
def test_a_warning_comes_once_while_the_run_goes_on(pic, symptom):
    run = pic(CASES[symptom], ranks=2)
    (warning,) = [each for each in run.summary["warnings"] if symptom in each]
    assert warning.startswith("by step ") and run.stderr.count(warning) == 1
    assert warning in (run.dir / "warnings.txt").read_text()
    assert_each_warning_names_a_key(run)


@pytest.mark.parametrize("steps, every, reached", [(400, 10, False), (8000, 100, True),
                                                   (400, 100, None)])
def test_a_beam_is_steady_once_it_has_crossed_the_gap(pic, steps, every, reached):
    deck = domain((10,), (1,), 1e-9, steps, periodic="") + "solver.type = none\n"
    deck += electrons(weight=1) + f"output.history_every = {every}\n"
    run = pic(deck + keys("source.s", species="e", surface="x_lo", flux=1e9, drift=(1e6, 0, 0)))
    verdict = run.summary["steady_state"]
    assert verdict["reached"] is reached and verdict["verdict"] in run.stdout
    if reached is False:  # the mean steps of the two quarters' rows
        assert verdict["changes"]["e.number"] == near(355 / 255 - 1, 0.02)


def test_a_runaway_is_not_put_down_to_noise(pic):
    run = pic(AVALANCHE, "species.electrons.target_per_cell=20", "species.ions.target_per_cell=20",
              "solver.type=none", "time.steps=64", "output.history_every=4")
    assert run.summary["steady_state"]["reached"] is False


def test_a_cold_load_is_judged_once_it_has_collided(pic):
    run = pic(DISCHARGE[1], "species.electrons.temperature_eV=0", "species.electrons.drift=0,0,0",
              "const.dx=3e-3", "time.steps=200", "output.particles_every=0")
    assert "Debye lengths wide" in warnings_of(run)


def test_a_restart_keeps_the_advice(pic):
    deck = CASES["particles per cell"] + "checkpoint.every = 1000\n"
    pic(deck, "time.steps=150")
    for steps in (400, 450):
        warnings = warnings_of(pic(deck, "--restart", f"time.steps={steps}"))
        assert warnings.count("per cell are left") == warnings.count("by step 400, only") == 1


def advice_of(run):
    return sorted(each for each in run.summary["warnings"] if each.startswith("by step "))


@pytest.mark.parametrize("symptom", CASES)
def test_the_advice_is_in_the_checkpoint(pic, symptom):
    first = pic(CASES[symptom], "checkpoint.every=1000")
    assert any(symptom in each for each in advice_of(first))
    (first.dir / "warnings.txt").unlink()
    advice = advice_of(first)
    for steps in (401, 402):
        run = pic(CASES[symptom], "checkpoint.every=1000", f"time.steps={steps}", "--restart")
        assert advice_of(run) == advice


def test_a_checkpoint_without_advice_is_judged_anew(pic):
    deck = CASES["particles per cell"] + "checkpoint.every = 1000\n"
    (path,) = (pic(deck, "time.steps=410").dir / "checkpoints").iterdir()
    with h5py.File(path, "r+") as file:
        assert file["advice/per_cell/e"].attrs["step"] == 400
        del file["advice"]
    (warning,) = advice_of(pic(deck, "time.steps=420", "--restart"))
    assert warning.startswith("by step 410, only")


def test_too_few_samples_are_pointed_out(pic):
    warnings = warnings_of(pic(DISCHARGE[1], "output.meshes=power"))
    assert "sampled only 1 times" in warnings and "power balance closes only" in warnings
