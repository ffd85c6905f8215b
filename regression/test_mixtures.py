"""Several gases, gases that vary in space, three-body collisions, and many channels."""

import numpy as np
import pytest

from chamber import (ARGON, DT, HEAVY, SIGMA, beam, chamber, events, relative_speed, steady,
                     velocities)
from harness import AMU, K_B, M_E, Q_E
from physics import (assert_close, assert_count, assert_mean, electrons, keys, process, speed_of,
                     vectors)
from results import differences, final_state


def places_of(run, species):
    return vectors(run.particles(species), "position")


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_collisions_follow_the_density(pic, dims):
    """Slow electrons attach where they are. The third body falls as the gas rises, along x."""
    count, last = 100000, "xyz"[dims - 1]
    deck = chamber(1, density=f"2e20*{last}", cells=(4, 3, 5)[:dims])
    deck += "output.particles_every = 1\n"
    deck += keys("gas.M", density="3e20*(1 - x)", mass_amu=4) + electrons(**beam(count, 1e3))
    deck += keys("species.two", anion_of="G") + keys("species.three", mass=ARGON, charge_e=-1)
    deck += process("two", "attachment", cross_section=steady(0.02))
    deck += process("three", "attachment", third_body="M", products="three",
                    cross_section=steady(0.007), scale=1e-20)
    run = pic(deck)
    assert_count(events(run, "two"), 0.02 * count)
    assert_count(events(run, "three"), 0.007 * count * (1 if dims == 1 else 1.5))
    assert_mean(places_of(run, "two"), [1 / 2] * (dims - 1) + [2 / 3])
    assert_mean(places_of(run, "three")[:, 0], 1 / 2 if dims == 1 else 1 / 3)


def test_pressure_and_temperature_that_vary(pic):
    """Each new ion has a molecule's velocity, and there are p/kT molecules."""
    count, pressure = 200000, 1e20 * K_B * 300
    deck = chamber(1, temperature="300*(1 + 3*x)", cells=(64,)) + "output.particles_every = 1\n"
    deck += keys("gas.G", pressure=pressure) + keys("species.i", ion_of="G")
    deck += electrons(**beam(count, 0, speed_of(50)))
    run = pic(deck + process("p", "ionization", threshold_eV=15, cross_section=steady(0.09)))
    assert_count(events(run, "p"), 0.09 * count * np.log(4) / 3)
    temperature = 300 * (1 + 3 * places_of(run, "i"))
    scaled = ARGON * velocities(run, "i", ARGON)**2 / (K_B * temperature)
    for half in (temperature[:, 0] < 600, temperature[:, 0] > 600):
        assert_mean(scaled[half], 1)


def test_a_beam_decays_along_a_ramp_of_gas(pic):
    """It crosses boxes and the periodic end. Each step looks the gas up where its move starts."""
    count, steps, start = 40000, 60, 0.75
    deck = chamber(steps, density="1e20*x", cells=(100,)) + "grid.max_box = 7\n"
    deck += electrons(density=f"{100 * count}*(abs(x - {start}) < 1e-3)", weight=1,
                      drift=(1e7, 0, 0))
    run = pic(deck + process("p", "attachment", cross_section=steady(0.05)))
    offsets = np.linspace(-1, 1, 400)
    x = (start + 0.01 * (np.arange(steps)[:, None] + offsets)) % 1
    share = np.average(np.prod(1 - 0.05 * x, axis=0), weights=1 - abs(offsets))
    assert_count(run.history["e.number"][-1], count * share)


def test_varying_gases_give_the_same_bits_on_any_boxes_and_across_a_restart(pic):
    deck = chamber(30, "1e20*(1 + sin(9*x)*y)", temperature="300 + 900*x*y", cells=(9, 7))
    deck += electrons(temperature_eV=400, **beam(3000, 0)) + keys("species.i", ion_of="G")
    deck += process("bounce", "elastic", cross_section=SIGMA, scattering="screened_coulomb")
    deck += process("grow", "ionization", threshold_eV=15, cross_section=SIGMA / 10)
    deck += keys("output", particles_every=30) + keys("collisions", sharing="opal")
    whole = pic(deck, out="whole")
    pic(deck, "time.steps=13", "checkpoint.every=13", "grid.max_box=2")
    assert not differences(final_state(pic(deck, "--restart", ranks=3)), final_state(whole))


def test_three_body_attachment_goes_as_the_square_of_the_density(pic):
    """At one E/N and one N dt, two-body collisions are as many in a step, so twice as frequent."""
    def frequencies(density):
        deck = chamber(600, density, mass=AMU / 100) + keys("time", step=DT * 1e20 / density)
        deck += keys("external", E=(1e-17 * density, 0, 0)) + keys("output", swarm_every=10)
        deck += electrons(temperature_eV=1, **beam(10000, 0))
        deck += process("elastic", "elastic", cross_section=steady(0.08))
        deck += process("two", "attachment", cross_section=steady(4e-4))
        deck += process("three", "attachment", third_body="G", cross_section=steady(4e-4),
                        scale=1e-20)
        return {name: rates["frequency"]
                for name, rates in pic(deck).summary["swarm"]["e"]["processes"].items()}

    thin, dense = frequencies(1e20), frequencies(2e20)
    for name, ratio in (("elastic", 2), ("two", 2), ("three", 4)):
        error = np.hypot(dense[name]["error"], ratio * thin[name]["error"])
        assert abs(dense[name]["value"] - ratio * thin[name]["value"]) < 4 * error, name
        assert error < 0.11 * dense[name]["value"]


@pytest.mark.parametrize("channels", [8, 9, 57, 130])
def test_each_of_many_channels_has_its_own_rate(pic, tmp_path, channels):
    """All have their own points and thresholds, and the elastic one is in the middle."""
    count, energy = 300000, 20
    random = np.random.default_rng(channels)
    deck, expected = chamber(1) + electrons(**beam(count, relative_speed(energy, M_E))), []
    for k in range(channels):
        threshold = 0 if k == channels // 2 else random.uniform(0.1, 24)
        table = np.c_[np.sort(random.uniform(0, 50, 6)), random.uniform(0, 6e-19 / channels, 6)]
        np.savetxt(tmp_path / f"{k}.dat", table)
        options = {"threshold_eV": threshold} if threshold else {}
        deck += process(f"p{k}", "excitation" if threshold else "elastic", table=f"{k}.dat",
                        **options)
        expected.append(np.interp(energy, *table.T) * (threshold < energy))
    run = pic(deck)
    for k, sigma in enumerate(expected):
        assert_count(events(run, f"p{k}"), count * 1e20 * sigma * relative_speed(energy, M_E) * DT,
                     k)


@pytest.mark.parametrize("threshold", [0, 4])
def test_charge_exchange_between_species(pic, threshold):
    """Both fly straight on, so without a threshold the new ion keeps the molecule's velocity."""
    count, mass, speed = 50000, ARGON / 10, relative_speed(10, ARGON / 10)
    deck = chamber(1, temperature=0 if threshold else 500) + "output.particles_every = 1\n"
    deck += keys("species.light", mass=mass, charge_e=1, **beam(count, speed))
    deck += keys("species.heavy", ion_of="G")
    run = pic(deck + process("p", "charge_exchange", "light", threshold_eV=threshold,
                             cross_section=steady(0.09, mass)))
    made, v = events(run, "p"), velocities(run, "heavy", ARGON)
    assert_count(made, 0.09 * count)
    assert made == len(v) == count - run.history["light.number"][-1]
    if not threshold:
        assert_mean(v, 0)
        assert_mean(ARGON * v**2 / (K_B * 500), 1)
        return
    neutral = speed - ARGON / mass * v[:, 0]
    assert not v[:, 1:].any() and (neutral > v[:, 0]).all()
    assert_close((mass * (speed**2 - neutral**2) - ARGON * v[:, 0]**2) / 2 / Q_E, threshold, 1e-9)


def test_charge_exchange_with_the_parent_gas_keeps_the_particle(pic):
    deck = chamber(1) + keys("species.i", ion_of="G", **beam(20000, 1e4))
    run = pic(deck + process("p", "charge_exchange", "i", cross_section=steady(0.09, ARGON)))
    assert run.history["i.number"][-1] == 20000
    assert_close(run.history["i.vx"][-1], 1e4 * (1 - events(run, "p") / 20000), 1e-12)
    assert_count(events(run, "p"), 0.09 * 20000)


def test_a_lower_null_rate_keeps_the_rates(pic):
    """The cross section is huge at 1 keV, so the null rate is fitted to the beams from step 100.
    The fastest is then a candidate on every step."""
    beams = {1: 6000, 3: 300, 9: 30}
    deck = chamber(300, mass=HEAVY)
    deck += keys("species.e", type="electron", weight=1, temperature=0, drift=(
        0, f"x < 0.3 ? {speed_of(1)} : x < 0.7 ? {speed_of(3)} : {speed_of(9)}", 0),
        density="+".join(f"{64 * n}*(abs(x - {at}) < 1e-3)"
                         for n, at in zip(beams.values(), (0.125, 0.5, 0.875))))
    deck += keys("grid", cells=64)
    for low, high, name in ((0, 2, "p1"), (2, 5, "p3"), (5, 1e9, "p9")):
        deck += process(name, "backscatter",
                        cross_section=f"({low} <= E and E < {high})*E*{steady(0.01)}")
    run = pic(deck, "checkpoint.every=150", out="whole")
    for energy, count in beams.items():
        assert_count(events(run, f"p{energy}"), 300 * count * 0.01 * energy, energy)
    again = pic(deck, "--restart", run.dir / "checkpoints" / "step_0000000150.h5")
    assert all(events(again, f"p{energy}") == events(run, f"p{energy}") for energy in beams)


@pytest.mark.parametrize("lines, message", [
    ("gas.G.density = 1e20*(x - 0.5)", "must not be negative"),
    ("gas.G.density = -1", "negative"),
    ("gas.G.pressure = 1\ngas.G.temperature = 300*x", "needs a temperature above 0"),
    ("gas.G.density = 1e20*y", "gas.G.density"),
    ("process.p.third_body = H", "third_body"),
    ("process.p.partner = e", "collision with a gas"),
    ("process.p.type = charge_exchange", "no species has anion_of = G"),
    ("process.p.type = attachment\nspecies.a.anion_of = G\nspecies.b.anion_of = G",
     "either a or b"),
    ("process.p.type = backscatter\nprocess.p.scattering = isotropic", "its own angles"),
    ("species.e.anion_of = G", "anion_of"),
    ("collisions.sharing = opal", "does not apply"),
    ("gas.G.screening_eV = 3", "does not apply"),
])
def test_bad_input(pic, lines, message):
    deck = chamber(1) + electrons(**beam(10, 1e6)) + process("p", "elastic", cross_section=SIGMA)
    assert message in pic(deck + lines, status=2).stderr
