"""Screened Coulomb angles, and Opal's sharing of energy."""

import numpy as np
import pytest

from chamber import (DT, HEAVY, assert_isotropic, beam, chamber, collide_once, events, velocities)
from harness import M_E, Q_E
from physics import assert_close, assert_count, assert_mean, electrons, keys, process, speed_of

HEADING = np.array([2, -3, 6]) / 7
HARTREE = 27.211  # eV


def assert_uniform(shares):
    """By the first four moments."""
    assert_mean(shares[:, None]**np.arange(1, 5), 1 / np.arange(2, 6))


def share_within(cosine, energy):
    """Of collisions, that scatter by less (Okhrimovskyy et al., Phys. Rev. E 65, 037402, 2002)."""
    s = 8 * energy / HARTREE
    return (1 - cosine) * (1 + s) / (2 + s * (1 - cosine))


def energies(v):
    return M_E * (v**2).sum(axis=1) / 2 / Q_E


@pytest.mark.parametrize("energy", [0.3, 20, 2000])
def test_screened_coulomb_keeps_the_momentum_transfer(pic, energy):
    count, s = 200000, 8 * energy / HARTREE
    transfer = 2 * ((1 + s) * np.log1p(s) - s) / s**2
    sigma = 0.09 * transfer / (1e20 * speed_of(energy) * DT)
    deck = chamber(1, mass=HEAVY) + "output.particles_every = 1\n"
    deck += electrons(**beam(count, *speed_of(energy) * HEADING))
    run = pic(deck + process("p", "elastic", cross_section=sigma),
              "collisions.scattering=screened_coulomb")
    v = velocities(run, "e", M_E) / speed_of(energy)
    hit = (v != velocities(run, "e", M_E, 0) / speed_of(energy)).any(axis=1)
    assert_close(np.linalg.norm(v, axis=1), 1, 1e-9)
    assert_count(hit.sum(), 0.09 * count)
    assert_mean(1 - v @ HEADING, 1e20 * sigma * speed_of(energy) * DT)
    assert_uniform(share_within(v[hit] @ HEADING, energy))
    across = np.cross(v[hit], HEADING)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    assert_mean(across, 0)
    assert_mean(across**2, (1 - HEADING**2) / 2)


def test_momentum_transfer_is_kept_within_a_coarse_table_and_past_its_end(pic, tmp_path):
    (tmp_path / "table").write_text("1 2e-20\n100 1e-20\n")
    deck = chamber(1, mass=HEAVY) + keys("collisions", scattering="screened_coulomb")
    deck += keys("gas.G", screening_eV=10) + "output.particles_every = 1\n"
    for energy in (30, 900):
        deck += electrons(f"e{energy}", **beam(100000, speed_of(energy)))
        deck += process(f"p{energy}", "elastic", f"e{energy}", table="table")
    run = pic(deck)
    for energy in (30, 900):
        loss = 1 - velocities(run, f"e{energy}", M_E)[:, 0] / speed_of(energy)
        transfer = np.interp(energy, (1, 100), (2e-20, 1e-20))
        assert_mean(loss, 1e20 * transfer * speed_of(energy) * DT)


@pytest.mark.parametrize("key, is_forward", [("collisions.scattering", False),
                                             ("collisions.inelastic_scattering", True),
                                             ("process.p.scattering", True)])
def test_excitation_keeps_its_rate(pic, key, is_forward):
    extra = f"{key} = screened_coulomb\n" + process("idle", "elastic", cross_section=0)
    run, hit = collide_once(pic, "excitation", M_E, HEAVY, speed_of(40) * HEADING, extra,
                            threshold_eV=10)
    assert_count(events(run, "p"), 0.09 * len(hit))
    v = velocities(run, "e", M_E)[hit]
    assert_close(energies(v), 30, 1e-9)
    if is_forward:
        assert_uniform(share_within(v @ HEADING / speed_of(30), 40))
    else:
        assert_isotropic(v)


def ionize_once(pic, extra):
    """The scattered and the freed electrons' velocities, paired by their places."""
    run, hit = collide_once(pic, "ionization", M_E, HEAVY, speed_of(216) * HEADING,
                            electrons("freed") + extra, threshold_eV=16, products="freed")
    return [velocities(run, name, M_E)[which][np.argsort(run.particles(name)["position/x"][which])]
            for name, which in (("e", hit), ("freed", ...))]


@pytest.mark.parametrize("extra, width", [("", 16), ("gas.G.opal_eV = 9\n", 9)])
def test_opal_sharing(pic, extra, width):
    scattered, freed = ionize_once(pic, "collisions.sharing = opal\n" + extra)
    assert_close(energies(scattered) + energies(freed), 200, 1e-9)
    assert_uniform(np.arctan(energies(freed) / width) / np.arctan(100 / width))
    assert_isotropic(freed)


def test_forward_ionization_shares_the_momentum_too(pic):
    scattered, freed = ionize_once(pic, keys("collisions", sharing="opal",
                                             inelastic_scattering="screened_coulomb"))
    assert_close(energies(scattered) + energies(freed), 200, 1e-9)
    assert_close(scattered + freed, np.tile(speed_of(200) * HEADING, (len(freed), 1)), 1e-9)
    assert_mean(np.cross(freed, HEADING), 0)
