"""Collision rates and kinematics, against kinetic theory. Every macroparticle has weight 1."""

import numpy as np
import pytest

from chamber import (ARGON, DT, HEAVY, SIGMA, assert_isotropic, beam, chamber, collide_once, events,
                     relative_speed, steady, velocities)
from harness import AMU, K_B, M_E, Q_E
from physics import (assert_close, assert_count, assert_mean, domain, electrons, ions, keys,
                     process, speed_of, vectors)

both_samplings = pytest.mark.parametrize("sampling", ["linear", "exponential"])


def rows(points):
    return "".join(f"{energy} {sigma}\n" for energy, sigma in points)


def lxcat_block(kind, threshold, points):
    """`kind` is an electron's keyword, or an ion's Backscat or Isotropic."""
    head = {"ELASTIC": f"G\n{M_E / ARGON}", "EFFECTIVE": f"G\n{M_E / ARGON}", "ATTACHMENT": "G",
            "EXCITATION": f"G -> G*\n{threshold}", "IONIZATION": f"G -> G^+\n{threshold}"}
    top = (f"{kind}\n{head[kind]}" if kind in head
           else f"SPECIES: G^+ / G\nPROCESS: G+ + G -> , {kind}")
    return f"{top}\n----------\n{rows(points)}----------\n\n"


# Species, type, LXCat's word, threshold and size. Each rises to 200 eV and is flat from there.
CHANNELS = [("e", "elastic", "ELASTIC", 0, 4e-20), ("e", "excitation", "EXCITATION", 10, 5e-20),
            ("e", "ionization", "IONIZATION", 15, 3e-20),
            ("e", "attachment", "ATTACHMENT", 0, 3.5e-20),
            ("i", "backscatter", "Backscat", 0, 2e-17), ("i", "elastic", "Isotropic", 0, 1e-17)]


@both_samplings
@pytest.mark.parametrize("source", ["formula", "table", "lxcat"])
def test_rate_of_each_type(pic, tmp_path, source, sampling):
    count, energy, masses = 200000, 30, {"e": M_E, "i": ARGON}
    deck = chamber(1) + keys("collisions", sampling=sampling)
    deck += electrons(**beam(count, relative_speed(energy, M_E)))
    deck += keys("species.i", ion_of="G", **beam(count, 0, relative_speed(energy, ARGON)))
    for species, kind, word, threshold, size in CHANNELS:
        points = [(e, size * (1 + e / 50)) for e in (threshold, 17, 90, 200)]
        options = {"threshold_eV": threshold} if threshold else {}
        if source == "lxcat":
            with open(tmp_path / "gas.txt", "a") as file:
                file.write(lxcat_block(word, threshold, points))
        elif source == "table":
            (tmp_path / word).write_text(rows((e, f"7 {sigma / 1e-20}") for e, sigma in points))
            deck += process(word, kind, species, table=word, column=3, scale=1e-20, **options)
        else:
            deck += process(word, kind, species, cross_section=f"{size}*(1 + min(E, 200)/50)",
                            **options)
    run = pic(deck + "gas.G.lxcat = gas.txt\n" * (source == "lxcat"))

    for species, kind, word, _, size in CHANNELS:
        exposure = 1e20 * DT * relative_speed(1, masses[species])
        chance = exposure * np.sqrt(energy) * size * (1 + energy / 50)
        if sampling == "exponential":
            total = sum(channel[-1] for channel in CHANNELS if channel[0] == species)
            most = exposure * np.sqrt(1000 if source == "formula" else 200) * 5 * total
            chance *= -np.expm1(-most) / most
        name = f"{species}.G.{kind}1" if source == "lxcat" else word
        assert_count(events(run, name), count * chance, name)


@both_samplings
def test_rate_from_rare_to_several_collisions_in_a_step(pic, sampling):
    steps, counts = 30, {0.01: 60000, 0.09: 10000, 0.35: 4000, 1: 2000, 3: 1000}
    deck = chamber(steps, temperature=300) + keys("collisions", sampling=sampling)
    for k, (per_step, count) in enumerate(counts.items()):
        deck += electrons(f"e{k}", temperature_eV=2, **beam(count, 0))
        deck += process(f"p{k}", "elastic", f"e{k}", cross_section=steady(per_step))
    run = pic(deck)
    for k, (per_step, count) in enumerate(counts.items()):
        chance = per_step if sampling == "linear" else -np.expm1(-per_step)
        assert_count(events(run, f"p{k}"), steps * count * chance, per_step)


def test_substeps_see_each_earlier_collision(pic):
    deck = chamber(1, mass=HEAVY) + "output.particles_every = 1\n"
    deck += electrons(**beam(1000, speed_of(35))) + electrons("lost", **beam(50000, 1e6))
    deck += process("excite", "excitation", threshold_eV=10, cross_section=steady(30))
    run = pic(deck + process("attach", "attachment", "lost", cross_section=steady(2)))
    assert events(run, "excite") == 3000
    assert_close(np.linalg.norm(velocities(run, "e", M_E), axis=1), speed_of(5), 1e-9)
    # Twenty substeps of 0.1, which is what the linear form promises.
    assert_count(run.history["lost.number"][-1], 50000 * 0.9**20)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_rate_beyond_the_table_and_the_usual_energies(pic, tmp_path, axis):
    """Backscatter from a heavy gas keeps the speed, and keeps it along the axis."""
    (tmp_path / "table").write_text(rows([(0, 0), (100, SIGMA)]))
    count, steps, energies = 4000, 40, (500, 1500, 2900, 3300, 10000, 60000)
    deck = chamber(steps, density=2e19, mass=HEAVY)
    for energy in energies:
        deck += electrons(f"e{energy}", **beam(count, *np.roll([-speed_of(energy), 0, 0], axis)))
        deck += process(f"p{energy}", "backscatter", f"e{energy}", table="table")
    run = pic(deck)
    for energy in energies:
        assert_count(events(run, f"p{energy}"),
                     count * steps * 2e19 * SIGMA * speed_of(energy) * DT, energy)


@pytest.mark.parametrize("push", ["external.E = 2e8, 0, 0", "external.E = 0, 0, -2e8",
                                  "boundary.x_lo.potential = 2e8"], ids=["x", "z", "solved"])
def test_rate_while_accelerating_past_the_usual_energies(pic, push):
    """From rest to 200 keV, in a gas so light that collisions do not slow the ions."""
    count, steps, mass = 4000, 10, 100 * AMU
    deck = domain((8,), (1.0,), DT / 4, 4 * steps, "") + push + "\n"
    deck += keys("gas.G", density=2e21, mass=1e-6 * mass, temperature=0)
    deck += ions(mass=mass, density=f"{8 * count}*(x == 0.5)", weight=1)
    run = pic(deck + process("p", "elastic", "i", cross_section=SIGMA))
    path = Q_E * 2e8 / mass * (steps * DT)**2 / 2
    assert_count(events(run, "p"), count * 2e21 * SIGMA * path)


def test_narrow_resonance_in_an_uneven_table(pic, tmp_path):
    points = [(0, 1e-20), (0.3, 2e-20), (4.999, 2e-20), (5, 5e-19), (5.002, 3e-20), (800, 1e-20)]
    (tmp_path / "table").write_text(rows(points))
    count, energies = 100000, (4.99, 4.9995, 5, 5.001, 5.01)
    deck = chamber(1)
    for k, energy in enumerate(energies):
        deck += electrons(f"e{k}", **beam(count, relative_speed(energy, M_E)))
        deck += process(f"p{k}", "elastic", f"e{k}", table="table")
    run = pic(deck)
    for k, energy in enumerate(energies):
        rate = 1e20 * np.interp(energy, *zip(*points)) * relative_speed(energy, M_E)
        assert_count(events(run, f"p{k}"), count * rate * DT, energy)


@pytest.mark.parametrize("kind", ["excitation", "ionization"])
@pytest.mark.parametrize("temperature", [0, 300])
def test_beams_at_the_threshold(pic, kind, temperature):
    count, threshold = 10000, 12
    beams = {f"{name}_{side}": (mass, relative_speed(threshold * factor, mass))
             for name, mass in (("light", M_E), ("heavy", ARGON))
             for side, factor in (("below", 1 - 1e-9), ("above", 1 + 1e-9))}
    deck = chamber(1, temperature=temperature) + electrons("freed") * (kind == "ionization")
    products = {"products": "freed"} if kind == "ionization" else {}
    for name, (mass, speed) in beams.items():
        deck += keys(f"species.{name}", mass=mass, charge_e=-1, **beam(count, speed))
        deck += process(name, kind, name, threshold_eV=threshold, **products,
                        cross_section=0.08 / (1e20 * speed * DT))
    run = pic(deck)
    assert all(np.isfinite(column).all() for column in run.history.values())
    for name in beams:
        share = 0.5 if temperature else name.endswith("above")  # half the molecules approach
        assert_count(events(run, name), count * 0.08 * share, name)
        assert 0 < run.history[f"{name}.energy"][-1] < run.history[f"{name}.energy"][0] * (1 + 1e-9)


@pytest.mark.parametrize("blocks, elastic", [
    ({"EFFECTIVE": 1e-19}, 7e-20), ({"EFFECTIVE": 1e-19, "ELASTIC": 7e-20}, 7e-20),
    ({"EFFECTIVE": 2e-20}, 0)], ids=["effective", "both", "negative"])
def test_effective_cross_section(pic, tmp_path, blocks, elastic):
    (tmp_path / "gas.txt").write_text("".join(
        lxcat_block(word, 0.5, [(0.5, sigma), (100, sigma)])
        for word, sigma in {**blocks, "EXCITATION": 3e-20}.items()))
    count, speed = 100000, 5e6
    run = pic(chamber(1) + electrons(**beam(count, speed)) + "gas.G.lxcat = gas.txt\n")
    found = sum(column[-1] for name, column in run.history.items() if ".elastic" in name)
    assert_count(found, count * 1e20 * elastic * speed * DT)
    assert_count(events(run, "e.G.excitation1"), count * 1e20 * 3e-20 * speed * DT)
    assert ("from 0.5 eV up" in " ".join(run.summary["warnings"])) == (elastic == 0)


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_avalanche_in_two_gases(pic, ranks):
    count, steps, nu = 20000, 200, {"one": 0.008, "two": 0.004, "minus": 0.005}
    deck = chamber(steps) + keys("gas.H", density=4e20, mass=ARGON / 10, temperature=0)
    deck += electrons(**beam(count, speed_of(1000)))
    deck += keys("species.minus", mass=ARGON, charge_e=-1)
    deck += keys("species.one", ion_of="G") + keys("species.two", ion_of="H")
    in_h = dict(gas="H", scale=1 / 4)
    deck += process("one", "ionization", threshold_eV=1e-9, cross_section=steady(nu["one"]))
    deck += process("two", "ionization", threshold_eV=1e-9, **in_h,
                    cross_section=steady(nu["two"], gas_mass=ARGON / 10))
    deck += process("minus", "attachment", products="minus", **in_h,
                    cross_section=steady(nu["minus"], gas_mass=ARGON / 10))
    run = pic(deck, ranks=ranks)
    number = {name: run.history[f"{name}.number"][-1] for name in ("e", *nu)}

    growth = nu["one"] + nu["two"] - nu["minus"]
    # A birth-death process spreads by sqrt((births + deaths)/(births - deaths)/count) at most;
    # steps of finite length lower the result by growth^2 steps/2, which is 0.5%.
    assert number["e"] == pytest.approx(count * np.exp(growth * steps),
                                        rel=4 * np.sqrt(sum(nu.values()) / growth / count))
    made = sum(number[name] for name in nu)
    for name in nu:
        assert number[name] == events(run, name)
        assert_count(number[name], made * nu[name] / sum(nu.values()), name)
    assert number["e"] + number["minus"] - number["one"] - number["two"] == count


def test_ions_at_rest_are_hit_by_a_warm_gas(pic):
    """The rate is n sigma <u>, and an ion that backscatters takes the molecule's velocity: faster
    ones hit more often, so their mean energy is 2 kT."""
    count, mean_speed = 200000, np.sqrt(8 * K_B * 300 / (np.pi * ARGON))
    deck = chamber(1, density=0.02 / (SIGMA * mean_speed * DT), temperature=300)
    deck += ions(mass=ARGON, **beam(count, 0))
    run = pic(deck + process("p", "backscatter", "i", cross_section=SIGMA))
    assert_count(events(run, "p"), count * 0.02)
    # Their energies have a standard deviation of sqrt(2) kT.
    assert run.history["i.energy"][-1] / events(run, "p") / (K_B * 300) == pytest.approx(
        2, abs=4 * np.sqrt(2 / (count * 0.02)))


@pytest.mark.parametrize("kind, mass, start", [("elastic", ARGON, 0), ("elastic", 3 * ARGON, 3000),
                                               ("backscatter", ARGON, 3000)])
def test_ions_relax_to_the_gas_temperature(pic, kind, mass, start):
    deck = chamber(100, temperature=400) + "output.particles_every = 1000\n"
    deck += ions(mass=mass, temperature=start, **beam(8000, start / 10))
    run = pic(deck + process("p", kind, "i", cross_section=0.3 / (1e20 * 600 * DT)))
    normal = velocities(run, "i", mass) / np.sqrt(K_B * 400 / mass)
    for power, moment in ((1, 0), (2, 1), (4, 3)):
        assert_mean(normal.ravel()**power, moment)


@pytest.mark.parametrize("kind, mass, threshold", [
    ("elastic", M_E, 0), ("elastic", ARGON, 0), ("elastic", 3 * ARGON, 0),
    ("excitation", M_E, 11), ("excitation", ARGON / 2, 11), ("backscatter", ARGON / 2, 0)])
def test_two_body_kinematics(pic, kind, mass, threshold):
    start = relative_speed(30, mass) * np.array([2, -3, 6]) / 7
    options = {"threshold_eV": threshold} if threshold else {}
    run, hit = collide_once(pic, kind, mass, ARGON, start, **options)
    assert hit.sum() == events(run, "p")
    v, share = velocities(run, "e", mass)[hit], ARGON / (mass + ARGON)
    about_centre = v - (1 - share) * start
    assert_close(np.linalg.norm(about_centre, axis=1),
                 share * relative_speed(30 - threshold, mass), 1e-9)
    if kind == "backscatter":
        assert_close(about_centre + share * start + 1, 1, 1e-8)
        return
    assert_isotropic(about_centre)
    if kind == "elastic":
        loss = 1 - (v**2).sum(axis=1) / (start @ start)
        assert_mean(loss, 2 * mass * ARGON / (mass + ARGON)**2)


def test_ionization_shares_the_energy_equally(pic):
    extra = keys("species.i", ion_of="G") + electrons("freed") + keys("gas.G", temperature=500)
    run, hit = collide_once(pic, "ionization", M_E, HEAVY, (speed_of(50),), extra,
                            threshold_eV=16, products=("i", "freed"))
    scattered, freed = velocities(run, "e", M_E)[hit], velocities(run, "freed", M_E)
    for v in (scattered, freed):
        assert_close(np.linalg.norm(v, axis=1), speed_of((50 - 16) / 2), 1e-6)
        assert_isotropic(v)
    assert_mean(velocities(run, "i", HEAVY)**2 * HEAVY / (K_B * 500), 1)
    places = np.sort(run.particles("e")["position/x"][hit])
    for name in ("i", "freed"):
        assert np.array_equal(np.sort(run.particles(name)["position/x"]), places)


@pytest.mark.parametrize("mass", [ARGON, ARGON / 10])
def test_ionization_by_an_ion_conserves_energy_and_momentum(pic, mass):
    speed = relative_speed(50, mass)
    deck = chamber(1) + keys("species.i", ion_of="G") + electrons()
    deck += ions("beam", mass=mass, **beam(20000, speed))
    deck += process("p", "ionization", "beam", threshold_eV=15,
                    cross_section=steady(0.09, mass))
    run = pic(deck)
    history, count = run.history, events(run, "p")
    assert_count(count, 0.09 * 20000)
    energy = sum(history[f"{name}.energy"] for name in ("beam", "i", "e"))
    # The freed electron's momentum is not taken from the others. That adds 0.2 eV at random to an
    # event's energy, or 0.005 eV to the mean.
    assert_close((energy[0] - energy[-1]) / count / Q_E, 15, 2e-3)
    momentum = sum(m * history[f"{name}.number"] * history[f"{name}.vx"]
                   for name, m in (("beam", mass), ("i", ARGON)))
    assert_close(momentum[-1], momentum[0], 1e-12)


def test_attachment_hands_its_momentum_to_the_ion(pic):
    extra = keys("species.minus", mass=ARGON + M_E, charge_e=-1)
    run, hit = collide_once(pic, "attachment", M_E, ARGON, (1e6, 2e6), extra, products="minus")
    momenta = vectors(run.particles("minus"), "momentum")
    assert len(momenta) == hit.sum() == events(run, "p")
    assert_close(momenta, np.tile([1e6 * M_E, 2e6 * M_E, 0], (hit.sum(), 1)), 1e-9)
