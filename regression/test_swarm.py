"""Swarm coefficients, against formulas and published model gases.

PIC_FULL=1 runs the model gases in full: all rows, with no allowance for noise.
"""

import csv
import os

import numpy as np
import pytest

from chamber import ARGON, DT, beam, chamber, steady
from harness import K_B, M_E, Q_E, reference_data
from physics import INPUTS, electrons, ions, keys, process

FULL = bool(os.environ.get("PIC_FULL"))
only_in_full = pytest.mark.skipif(not FULL, reason="a long run; set PIC_FULL=1")
# No deviation above these passes, however noisy the run.
ENERGY_AND_DRIFT, DIFFUSION_AND_RATES = (0.015, 0.04) if FULL else (0.02, 0.1)


def agrees(estimate, expected):
    """Within four of the estimate's own errors."""
    return abs(estimate["value"] - expected) <= 4 * estimate["error"]


def published(table, **case):
    """A function of a column and its unit, which gives the median of the sources and the farthest
    that any is from it, as a share. A lone source is given the 0.5% that is usual among several."""
    with open(reference_data(f"swarm/{table}.csv"), newline="") as file:
        rows = [row for row in csv.DictReader(file)
                if all(float(row[key]) == value for key, value in case.items())]
    assert rows, case

    def reference(column, unit=1):
        values = unit * np.array([float(row[column]) for row in rows])
        median = np.nanmedian(values)
        return median, np.nanmax(np.abs(values / median - 1)) if len(rows) > 1 else 0.005
    return reference


def compare(found, ceiling, bias):
    """`found` has pairs of an estimate and a reference. A short run may be off by four of its own
    errors, the sources' spread and the step's bias together, but never by more than the ceiling."""
    failed = []
    for name, (estimate, (expected, spread)) in found.items():
        deviation, error = estimate["value"] / expected - 1, abs(estimate["error"] / expected)
        allowed = ceiling if FULL else min(4 * error + spread + bias, ceiling)
        print(f"{name}: {deviation:+.2%} +- {error:.2%}, of {allowed:.2%} allowed")
        if not (abs(deviation) <= allowed and error <= ceiling):
            failed.append(name)
    assert not failed


def model_gas(pic, deck, short, full, **constants):
    overrides = [f"const.{name}={value}" for name, value in constants.items()]
    run = pic(INPUTS / deck, *overrides, *(full if FULL else short), timeout=3600)
    return run.summary["swarm"]["electrons"]


def lasting(step, steps, settling, per_cell):
    return [f"time.step={step}/N", f"time.steps={steps}", f"output.average_from={settling}",
            f"species.electrons.particles_per_cell={per_cell}"]


@pytest.mark.slow
@pytest.mark.parametrize("field", [pytest.param(1, marks=only_in_full), 12,
                                   pytest.param(24, marks=only_in_full)])
def test_reid_ramp(pic, field):
    reference = published("reid_ramp", EN_Td=field)
    full = lasting(8e11, 120000, 40000, 800) if field == 1 else lasting(4e11, 20000, 5000, 1000)
    swarm = model_gas(pic, "reid_ramp.in", lasting(5e11, 14000, 3000, 200), full, Td=field)
    assert swarm["reduced_field_Td"] == pytest.approx(field)
    means, spreading = {"energy": (swarm["mean_energy_eV"], reference("mean_energy_eV"))}, {}
    for kind in ("flux", "bulk"):
        drift, diffusion = swarm[kind]["drift_velocity"], swarm[kind]["diffusion"]
        means[f"{kind} W"] = drift["longitudinal"], reference("W_1e4_m_s", 1e4)
        for name, column in (("longitudinal", "NDL"), ("transverse", "NDT")):
            spreading[f"{kind} {column}"] = (diffusion[name],
                                             reference(f"{column}_1e24_per_m_s", 1e3))
    bias = swarm["collisions_per_push"] / 2
    compare(means, ENERGY_AND_DRIFT, bias)
    compare(spreading, DIFFUSION_AND_RATES, bias)


@pytest.mark.slow
@pytest.mark.parametrize("magnetic", [pytest.param(50, marks=only_in_full), 200,
                                      pytest.param(500, marks=only_in_full)])
def test_reid_ramp_in_crossed_fields(pic, magnetic):
    """The force is along x and B along z, so E x B is along y."""
    reference = published("reid_ramp_ExB_12Td", BN_Hx=magnetic)
    swarm = model_gas(pic, "reid_ramp.in", lasting(6e11, 16000, 4000, 240),
                      lasting(5e11, 40000, 15000, 1200), Hx=magnetic)
    drift, diffusion = swarm["bulk"]["drift_velocity"], swarm["bulk"]["diffusion"]
    bias = swarm["collisions_per_push"] / 2
    compare({"energy": (swarm["mean_energy_eV"], reference("mean_energy_eV")),
             "W_E": (drift["x"], reference("W_E_1e4_m_s", 1e4)),
             "W_ExB": (drift["y"], reference("W_ExB_1e4_m_s", 1e4))}, ENERGY_AND_DRIFT, bias)
    compare({column: (diffusion[name], reference(f"{column}_1e24", 1e3))
             for name, column in (("xx", "ND_E"), ("yy", "ND_ExB"), ("zz", "ND_B"))},
            DIFFUSION_AND_RATES, bias)


@pytest.mark.slow
@pytest.mark.parametrize("f, a, p", [
    (1, 0, 0), (0, 5e-4, 0.5),
    *(pytest.param(*row, marks=only_in_full)
      for row in [(0, 0, 0), (0.5, 0, 0), (0, 2e-3, -0.5), (0, 8e-3, -1)])])
def test_lucas_saelee(pic, f, a, p):
    reference = published("lucas_saelee_10Td", F=f, a=a, p=p)
    short = [*lasting(1.6e12, 17000, 5000, 440 if a else 280), "output.swarm_every=40"]
    swarm = model_gas(pic, "lucas_saelee.in", short,
                      lasting(5e11, 80000, 25000, 2400 if a else 1200), F=f, a=a, p=p)
    means, others = {"energy": (swarm["mean_energy_eV"], reference("mean_energy_eV"))}, {}
    if f or a:
        rate, spread = reference("nu_eff_1e3_per_s", 1e3)
        others["growth"] = swarm["growth_rate"], (rate, spread)
        others["k"] = (swarm["processes"]["ionize" if f else "attach"]["rate_coefficient"],
                       (abs(rate) / 1e20, spread))
    for kind in ("flux", "bulk"):
        drift, diffusion = swarm[kind]["drift_velocity"], swarm[kind]["diffusion"]
        means[f"{kind} W"] = drift["x"], reference(f"W_{kind}_1e4_m_s", 1e4)
        for name, column in (("longitudinal", "NDL"), ("transverse", "NDT")):
            others[f"{kind} {column}"] = diffusion[name], reference(f"{column}_{kind}_1e25", 1e5)
    # The energy relaxes slowly here, so a short run needs a long step, and the ceiling is what
    # bounds the energy and the drift. That step lowers diffusion and ionization by about 3%.
    compare(means, ENERGY_AND_DRIFT, swarm["collisions_per_push"] / 2)
    compare(others, DIFFUSION_AND_RATES, swarm["collisions_per_push"])


PER_STEP, WARM = 0.09, 1000


def maxwell_gas(count, steps, field=(0, 0, 0), **more):
    """Ions in their own gas, whose charge they exchange at one frequency. Each collision leaves a
    thermal velocity, so the coefficients of the discrete steps are known exactly."""
    deck = chamber(steps, temperature=WARM) + keys("external", E=field)
    deck += ions(mass=ARGON, temperature=WARM, **beam(count, 0), **more)
    deck += process("swap", "backscatter", "i", cross_section=steady(PER_STEP, ARGON))
    return deck + keys("output", swarm_every=4, average_from=100)


def maxwell_coefficients(field):
    """The time since the last collision is geometric, with the mean 1/p steps."""
    p, kick, thermal = PER_STEP, Q_E * field / ARGON * DT, K_B * WARM / ARGON
    across = thermal * DT * (1 / p - 1 / 2)
    along = across + kick**2 * (1 - p) / p**2 * DT * (1 / p - 1 / 2)
    energy = ARGON / 2 / Q_E * (3 * thermal + kick**2 * (2 - p) / p**2)
    return energy, kick / p, along, across


def test_coefficients_in_an_oblique_field(pic):
    heading, field = np.array([2, -3, 6]) / 7, 2e4
    swarm = pic(maxwell_gas(3000, 1300, tuple(field * heading))).summary["swarm"]["i"]
    energy, drift, along, across = maxwell_coefficients(field)
    assert along > 1.5 * across
    assert agrees(swarm["mean_energy_eV"], energy)
    assert agrees(swarm["processes"]["swap"]["rate_coefficient"], PER_STEP / DT / 1e20)
    assert swarm["collisions_per_push"] == pytest.approx(PER_STEP, rel=0.02)
    tensor = across * np.eye(3) + (along - across) * np.outer(heading, heading)
    for kind in ("flux", "bulk"):
        velocity, diffusion = swarm[kind]["drift_velocity"], swarm[kind]["diffusion"]
        assert agrees(velocity["longitudinal"], drift)
        assert agrees(diffusion["longitudinal"], along) and agrees(diffusion["transverse"], across)
        assert diffusion["longitudinal"]["error"] < 0.06 * along
        for k, axis in enumerate("xyz"):
            assert agrees(velocity[axis], drift * heading[k])
        for name in ("xx", "yy", "zz", "xy", "yz", "zx"):
            assert agrees(diffusion[name], tensor["xyz".index(name[0]), "xyz".index(name[1])])


@pytest.mark.slow
def test_errors_are_the_scatter_among_seeds(pic):
    deviations = []
    for seed in range(30):
        swarm = pic(maxwell_gas(300, 1200, (2e4, 0, 0)), f"seed={seed}").summary["swarm"]["i"]
        energy, drift, along, across = maxwell_coefficients(2e4)
        pairs = [(swarm["mean_energy_eV"], energy),
                 (swarm["processes"]["swap"]["frequency"], PER_STEP / DT)]
        for kind in ("flux", "bulk"):
            pairs += [(swarm[kind]["drift_velocity"]["x"], drift),
                      (swarm[kind]["diffusion"]["longitudinal"], along),
                      (swarm[kind]["diffusion"]["transverse"], across)]
        deviations.append([(e["value"] - expected) / e["error"] for e, expected in pairs])
    # The root mean square of 30 normal deviates has a sigma of 0.13.
    assert np.sqrt(np.mean(np.square(deviations), axis=0)) == pytest.approx(1, abs=0.45)


def test_rates_of_a_growing_swarm_and_of_a_process_that_never_happens(pic):
    deck = chamber(160) + electrons(**beam(2000, 2e7)) + keys("output", swarm_every=10)
    deck += process("grow", "ionization", threshold_eV=1e-9, cross_section=steady(0.02))
    deck += process("never", "excitation", threshold_eV=1e4, cross_section=1e-20)
    swarm = pic(deck).summary["swarm"]["e"]
    assert (swarm["from_step"], swarm["to_step"]) == (80, 160)
    assert agrees(swarm["processes"]["grow"]["frequency"], 0.02 / DT)
    assert agrees(swarm["growth_rate"], np.log(1.02) / DT)
    assert swarm["growth_rate"]["error"] < 0.02 * 0.02 / DT
    never = swarm["processes"]["never"]["frequency"]
    assert never["value"] == 0 < never["error"] < 1e-4 / DT
    # Each ionization halves the energy.
    assert any("not settled" in note for note in swarm["notes"])


@pytest.mark.parametrize("push_every", [1, 3])
def test_record_is_the_same_across_ranks_and_a_restart(pic, push_every):
    """1300 samples thin the record's rows several times."""
    deck = maxwell_gas(200, 1400 * push_every, (2e4, 1e4, 0), push_every=push_every)
    deck += keys("output", swarm_every=1) + keys("grid", size=1e-3)
    deck += keys("species.i", density=2e5)
    whole = pic(deck, out="whole").summary["swarm"]
    pic(deck, "time.steps=777", "checkpoint.every=777", "grid.max_box=1")
    assert pic(deck, "--restart", ranks=2).summary["swarm"] == whole
    assert whole["i"]["from_step"] == 100 + 2 * (push_every == 3)


def test_notes_say_what_is_wrong(pic):
    def notes(*overrides, deck=maxwell_gas(300, 300)):
        run = pic(deck, *overrides)
        return " ".join(run.summary["swarm"]["i"]["notes"] + run.summary["warnings"])

    assert "walls absorbed" in notes("boundary.x=walls", "grid.size=1e-3", "species.i.density=1e6")
    assert "too few samples" in notes("time.steps=110")
    assert "not to be trusted" in notes("process.swap.scale=5")
    assert "swarm" not in pic(maxwell_gas(10, 200), "output.swarm_every=0").summary


def test_a_species_born_of_another_has_no_diffusion(pic):
    deck = maxwell_gas(300, 300) + electrons(**beam(100, (2 * 100 * Q_E / M_E)**0.5))
    deck += process("make", "ionization", threshold_eV=1, products="i", cross_section=steady(1e-3))
    swarms = pic(deck).summary["swarm"]
    assert "bulk" in swarms["e"] and "bulk" not in swarms["i"]
    assert "diffusion" not in swarms["i"]["flux"]


@pytest.mark.parametrize("change", ["external.E=3e4,0,0", "external.B=0,0,0.1*x",
                                    "gas.G.density=2e20", "process.swap.scale=1.1"])
def test_record_starts_anew_under_other_conditions(pic, change):
    deck = maxwell_gas(50, 600, (2e4, 0, 0))
    pic(deck, "time.steps=300", "checkpoint.every=300")
    assert pic(deck, "--restart", change).summary["swarm"]["i"]["from_step"] >= 300


def test_splitting_carries_a_swarm_through_any_decay(pic):
    deck = chamber(1500) + electrons(**beam(400, 1e6)) + keys("output", swarm_every=10)
    deck += process("lose", "attachment", cross_section=steady(0.02))
    assert "no particle of e is left" in pic(deck).stdout
    run = pic(deck, "species.e.target_per_cell=400", "species.e.resample_every=5")
    assert 0 < run.history["e.number"][-1] < 1e-12 * run.history["e.number"][0]
    assert run.history["e.macroparticles"].min() > 100
    assert agrees(run.summary["swarm"]["e"]["growth_rate"], np.log(0.98) / DT)


def test_weights_cannot_overflow(pic):
    deck = chamber(3000) + electrons(density=1e198, particles_per_cell=8, drift=(2e7, 0, 0))
    deck += process("grow", "ionization", threshold_eV=1e-30, cross_section=steady(0.02))
    assert "would overflow" in pic(deck, "species.e.target_per_cell=8", status=1).stderr
