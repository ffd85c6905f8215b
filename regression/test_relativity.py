"""The relativistic push, loading and collisions, from 1e-6 eV to 10 MeV."""

import numpy as np
import pytest

from chamber import ARGON, DT, HEAVY, assert_isotropic, beam, chamber, events
from harness import M_E, Q_E
from physics import (assert_close, assert_count, assert_mean, domain, electrons, ions, keys,
                     process, vectors)

C = 299792458.0
REST = M_E * C**2 / Q_E  # eV
ON = keys("particles", relativistic="true") + keys("output", particles_every=100000)
HEADING = np.array([2, -3, 6]) / 7


def speed_at(energy, mass=M_E):
    k = energy * Q_E / (mass * C**2)
    return C * np.sqrt(k * (2 + k)) / (1 + k)


def momenta(run, species, step=None):
    return vectors(run.particles(species, step), "momentum")


def kinetic(p, mass=M_E):
    """In eV."""
    u2 = (p**2).sum(axis=-1) / mass**2
    return mass * u2 / (1 + np.sqrt(1 + u2 / C**2)) / Q_E


def vacuum(cells, size, dt, steps, periodic="xyz"):
    return domain(cells, size, dt, steps, periodic) + ON


@pytest.mark.parametrize("relativistic, energies", [(True, (1e-6, 1, 1e6, 1e7)),
                                                    (False, (1e-6, 1, 1e6))])
def test_kinetic_energy_is_right_at_any_size(pic, relativistic, energies):
    deck = chamber(0) + ON * relativistic
    expected = {}
    for k, energy in enumerate(energies):
        for name, mass in ((f"i{k}", ARGON), (f"e{k}", M_E))[:1 + relativistic]:
            speed = speed_at(energy, mass) if relativistic else np.sqrt(2 * energy * Q_E / mass)
            deck += ions(name, mass=mass, **beam(8, *speed * HEADING))
            expected[name] = energy, speed
    history = pic(deck).history
    for name, (energy, speed) in expected.items():
        # A speed's last bit is worth gamma^2 = 400 of the energy's.
        assert_close(history[f"{name}.energy"] / history[f"{name}.number"] / Q_E, energy, 1e-12)
        assert_close(history[f"{name}.vz"], speed * HEADING[2], 1e-12)


@pytest.mark.parametrize("push", ["external.E = -1e7, 0, 0\nsolver.type = none",
                                  "boundary.x_hi.potential = 2e7"], ids=["external", "solved"])
def test_falling_through_ten_megavolts(pic, push):
    """Hyperbolic motion. The midpoint rule misses the path by a dt^2/24, or 2e-7 m."""
    steps, dt = 2000, 1.75e-12
    deck = vacuum((2000,), (2.0,), dt, steps, "") + push + "\n"
    history = pic(deck + electrons(density="1e4*(abs(x - 0.5) < 1e-4)", weight=1)).history
    gamma = np.hypot(1, Q_E * 1e7 * history["time"] / (M_E * C))
    assert (gamma[-1] - 1) * REST > 1e7 * 0.999
    assert_close(history["e.energy"] / history["e.number"] / Q_E, (gamma - 1) * REST, 1e-9)
    assert_close(history["e.x"] - history["e.x"][0], (gamma - 1) * REST / 1e7, 5e-7)


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_gyration_is_slower_by_gamma(pic, dims):
    steps, dt, b, gamma = 200, 1e-11, 0.5, 1 + 1e7 / REST
    deck = vacuum((4,) * dims, (1.0,) * dims, dt, steps) + "solver.type = none\n"
    run = pic(deck + keys("external", B=(0, 0, b)) + electrons(**beam(5, speed_at(1e7))))
    p = momenta(run, "e")
    angle = steps * 2 * np.arctan(Q_E * b * dt / (2 * gamma * M_E))  # Boris's
    assert_close(p / np.linalg.norm(p[0]), np.tile([np.cos(angle), np.sin(angle), 0], (len(p), 1)),
                 1e-9)
    assert_close(kinetic(p), 1e7, 1e-11)


@pytest.mark.parametrize("theta, beta", [(1e-5, 0), (0.3, 0.8), (5, 0)])
def test_loading_is_maxwell_juttner(pic, theta, beta):
    """In the moving frame, <p_i v_i> = kT, and the mean velocity is the drift."""
    deck = chamber(0) + ON + electrons(temperature_eV=theta * REST, **beam(100000, beta * C))
    u = momenta(pic(deck), "e") / (M_E * C)
    gamma, boost = np.sqrt(1 + (u**2).sum(axis=1, keepdims=True)), 1 / np.sqrt(1 - beta**2)
    assert_mean(u / gamma, [beta, 0, 0])
    assert_mean(u[:, 1:]**2 / gamma, theta / boost)
    at_rest = np.linspace(0, 60, 200001)[1:] * theta
    density = (1 + at_rest) * np.sqrt(at_rest * (2 + at_rest)) * np.exp(-at_rest / theta)
    enthalpy = 1 + np.average(at_rest, weights=density) + theta
    assert_mean(gamma, boost * enthalpy - theta / boost)


def test_rate_has_the_true_speed_and_energy(pic):
    count, energies = 60000, (1e3, 3e5, 1e7)
    deck = chamber(1, mass=HEAVY, temperature=300) + ON
    for k, energy in enumerate(energies):
        deck += electrons(f"e{k}", **beam(count, *speed_at(energy) * HEADING))
        deck += process(f"p{k}", "elastic", f"e{k}", cross_section="1e-19*E^(-0.2)*0.7")
    run = pic(deck)
    for k, energy in enumerate(energies):
        assert_count(events(run, f"p{k}"), count * 7 * energy**-0.2 * speed_at(energy) * DT, energy)


def collide_at_ten_mev(pic, kind, gas_mass, extra="", **options):
    deck = chamber(1, mass=gas_mass) + ON + extra
    deck += electrons(**beam(50000, *speed_at(1e7) * HEADING))
    run = pic(deck + process("p", kind, cross_section=0.09 / (1e20 * C * DT), **options))
    before, after = momenta(run, "e", 0), momenta(run, "e", 1)
    return run, before[0], (before != after).any(axis=1) if len(before) == len(after) else None


@pytest.mark.parametrize("kind, gas_mass, loss", [("elastic", M_E, 0), ("elastic", ARGON, 0),
                                                  ("excitation", 1e6 * M_E, 2e6),
                                                  ("backscatter", 3 * M_E, 0)])
def test_two_body_kinematics(pic, kind, gas_mass, loss):
    """The molecule takes the momentum that is missing, and then the energies must add up. A loss is
    in the centre-of-mass frame, which for a heavy gas is the grid's to 2e-5."""
    options = {"threshold_eV": loss} if loss else {}
    run, start, hit = collide_at_ten_mev(pic, kind, gas_mass, **options)
    p = momenta(run, "e")[hit]
    assert_count(len(p), 0.09 * 50000 * speed_at(1e7) / C)
    assert_close(kinetic(p) + kinetic(start - p, gas_mass), 1e7 - loss, 1e-9)
    beta = np.linalg.norm(start) / ((M_E + gas_mass) * C + 1e7 * Q_E / C)
    along, energy = p @ HEADING, (kinetic(p) + REST) * Q_E / C
    about_centre = p + np.outer((along - beta * energy) / np.sqrt(1 - beta**2) - along, HEADING)
    if kind == "backscatter":
        assert_close(about_centre @ HEADING, -np.linalg.norm(about_centre, axis=1), 1e-9)
    else:
        assert_isotropic(about_centre)


def test_ionization_conserves_energy_and_momentum(pic):
    extra = electrons("freed") + keys("collisions", sharing="opal",
                                      inelastic_scattering="screened_coulomb")
    run, start, hit = collide_at_ten_mev(pic, "ionization", HEAVY, extra + "gas.G.opal_eV = 1e5\n",
                                         threshold_eV=16, products="freed")
    scattered, freed = (
        momenta(run, name)[which][np.argsort(run.particles(name)["position/x"][which])]
        for name, which in (("e", hit), ("freed", ...)))
    assert kinetic(freed).max() > 2e6
    assert_close(kinetic(scattered) + kinetic(freed), 1e7 - 16, 1e-9)
    assert_close(scattered + freed, np.tile(start, (len(freed), 1)), 2e-6)  # the ion takes 16 eV/c


def test_screening_goes_with_the_momentum(pic):
    """The median of 1 - cos is 2/(2 + s), with s = p^2/(2 m E_screening)."""
    deck = chamber(1, mass=HEAVY) + ON + electrons(**beam(100000, speed_at(5e6)))
    s = 5e6 * (1 + 5e6 / (2 * REST)) / 3.4014
    sigma = 0.09 * 2 * (np.log(s) - 1) / s / (1e20 * speed_at(5e6) * DT)
    run = pic(deck + process("p", "elastic", scattering="screened_coulomb", cross_section=sigma))
    p = momenta(run, "e")
    angles = np.arctan2(np.hypot(p[:, 1], p[:, 2]), p[:, 0])
    assert_count((angles > 0).sum(), 9000)
    assert_count((angles**2 / 2 > 2 / s).sum(), 4500)


def test_restart_keeps_the_bits_and_refuses_the_other_mechanics(pic):
    deck = vacuum((8, 8), (1.0, 1.0), 1e-10, 20) + keys("external", B=(0, "0.01*x", 0))
    deck += electrons(density=1e10, particles_per_cell=4, temperature_eV=1e6)
    whole = momenta(pic(deck, out="whole"), "e")
    pic(deck, "time.steps=7", "checkpoint.every=7")
    assert "particles.relativistic" in pic(deck, "--restart", "particles.relativistic=false",
                                           status=2).stderr
    assert np.array_equal(momenta(pic(deck, "--restart", ranks=2), "e"), whole)


def test_slips_are_named(pic, tmp_path):
    assert "below c" in pic(chamber(0) + ON + electrons(**beam(9, C)), status=2).stderr
    (tmp_path / "table").write_text("0 1e-20\n1000 1e-21\n")
    deck = chamber(0) + ON + electrons(**beam(9, 0)) + process("p", "elastic", table="table")
    assert "ends at 1000 eV" in pic(deck).stderr
