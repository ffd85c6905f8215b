"""No collision process makes or loses charge in silence."""

import numpy as np
import pytest

from chamber import beam, chamber, events, steady
from harness import AMU
from messages import warnings_with
from physics import electrons, keys, process
from results import error_of

DECLARED = keys("species.a", anion_of="G", mass_amu=16, **beam(1000, 1e5))
SPELLED_OUT = keys("species.a", charge_e=-1, mass_amu=16, **beam(1000, 1e5))
ION = keys("species.i", ion_of="G")


def anion_impact(threshold, **options):
    return electrons() + process("p", "ionization", "a", threshold_eV=threshold,
                                 cross_section=steady(0.05, 16 * AMU), **options)


@pytest.mark.parametrize("deck", [
    DECLARED + anion_impact(1.46, products="e"),
    DECLARED + anion_impact(1.46),
    DECLARED + anion_impact(12, products="e"),
    SPELLED_OUT + anion_impact(1.46, products="e"),
    DECLARED + electrons(**beam(10, 1e7))
    + process("p", "ionization", threshold_eV=4, products="a", cross_section=1e-20),
], ids=["detachment", "no products", "high threshold", "no anion_of", "attachment"])
def test_a_process_that_would_create_charge_is_refused(pic, deck):
    assert "p would create charge" in error_of(pic(chamber(5) + deck, "--check", status=2))


@pytest.mark.parametrize("threshold", [1.46, 12])
def test_an_anion_may_ionize_the_gas(pic, threshold):
    run = pic(chamber(5) + DECLARED + ION + anion_impact(threshold))
    history = run.history
    assert events(run, "p") > 100
    assert np.ptp(history["i.number"] - history["e.number"] - history["a.number"]) == 0
    assert bool(warnings_with(run, "low enough for detachment")) == (threshold < 3)


def test_a_swarm_may_leave_the_ions_untracked(pic):
    deck = chamber(5) + electrons(**beam(1000, 1e7))
    deck += process("bounce", "elastic", cross_section=steady(0.01))
    deck += process("gain", "ionization", threshold_eV=12, cross_section=steady(0.02))
    run = pic(deck + process("loss", "attachment", cross_section=steady(0.02)))
    assert events(run, "gain") > 0 and events(run, "loss") > 0 and not warnings_with(run, "process")


def test_untracked_ions_of_a_heavy_projectile_get_a_warning(pic):
    assert warnings_with(pic(chamber(1) + SPELLED_OUT + anion_impact(12)), "are not tracked")


def test_a_positive_ion_that_attaches_is_asked_for_its_product(pic):
    deck = chamber(1).replace("solver.type = none\n", "")
    deck += keys("species.i", ion_of="G", **beam(10, 1e3))
    run = pic(deck + process("p", "attachment", "i", cross_section=1e-20))
    assert warnings_with(run, "disappears; name the ion in process.p.products")
