"""The verdict on the steady state, for state that is slower than the particles."""

import pytest

from physics import domain, electrons, keys

# Electrons at 1e6 m/s cross it in 100 steps, and are too few to change the field.
BEAM = (domain((10,), (1,), 1e-8, 4000, "") + electrons(weight=0.5) + "output.history_every = 10\n"
        + "grid.transverse_size = 1\nboundary.x_lo.potential = 0\n"
        + keys("source.s", species="e", surface="x_lo", flux=1e8, drift=(1e6, 0, 0)))
GROUNDED = BEAM + "boundary.x_hi.potential = 0\n"
TRACER = GROUNDED + keys("tracer.m", species="e", release=1e6)


def verdict_of(run):
    verdict = run.summary["steady_state"]
    assert verdict["verdict"] in run.stdout
    return verdict["reached"], verdict["verdict"]


@pytest.mark.parametrize("deck, culprit", [
    (GROUNDED + "boundary.x_hi.capacitance = 1\n", "surface.x_hi.collected"),
    (BEAM + "boundary.x_hi.floating = true\n", "surface.x_hi.collected"),
    (GROUNDED + keys("dielectric.d", inside="x > 0.8", permittivity=4), "surface.d.collected"),
    (TRACER, "tracer.m.amount"),
    (TRACER + "tracer.m.lifetime = 2e-5\n", "tracer.m.amount"),
    (TRACER + "tracer.m.density = 1e6\n", "keeps drifting"),
    (GROUNDED + "source.s.modulation = 1 + 1e3*t\nspecies.e.weight = 0.05\n", "keeps drifting"),
    (GROUNDED, None),
    (GROUNDED + "boundary.x_hi.resistance = 50\n", None),
    (TRACER + "tracer.m.lifetime = 4e-6\n", None),
], ids=["capacitor", "floating", "dielectric", "tracer", "long-lived tracer", "slow tracer",
        "slow source", "grounded", "resistor", "short-lived tracer"])
def test_a_steady_beam_does_not_hide_slower_state(pic, deck, culprit):
    reached, text = verdict_of(pic(deck))
    assert reached is (culprit is None) and (culprit or "In a steady state") in text


def circuit(potential, every=10, **elements):
    """A capacitor of 1 nF, for 4 microseconds."""
    deck = domain((4,), (1,), 1e-9, 4000, "") + "grid.transverse_size = 1e-9/eps0\n"
    deck += f"boundary.x_hi.potential = 0\noutput.history_every = {every}\n"
    return deck + keys("boundary.x_lo", potential=potential, **elements)


RESONANT = "sin(2*pi*t/100e-9)"
COIL = "(100e-9/(2*pi))^2/1e-9"


@pytest.mark.parametrize("deck, reached", [
    (circuit(10, resistance=200), True), (circuit(10, resistance=5e3), False),
    (circuit(10, resistance=1e5), False), (circuit(10, resistance=1e11), False),
    (circuit(0, resistance=300).replace("x_hi.potential = 0", "x_hi.potential = 10"), True),
    (circuit(RESONANT, inductance=COIL, resistance=2), True),
    (circuit(RESONANT, inductance=COIL, resistance=0.05), False),
], ids=["charged", "charging", "slowly charging", "barely charging", "discharged", "rung up",
        "ringing up"])
def test_a_circuit_alone(pic, deck, reached):
    assert verdict_of(pic(deck))[0] is reached


@pytest.mark.parametrize("period, every", [(100, 100), (100, 7), (100, 99), (147.49, 10),
                                           (700, 10), (101, 100), (100.05, 100)])
def test_rows_that_sample_a_waveform_are_no_drift(pic, period, every):
    run = pic(circuit(f"100*sin(2*pi*t/{period}e-9)", every, resistance=20), "time.steps=4013")
    slips_slowly = period > every and period - every <= 1 and (period, every) != (100, 100)
    assert verdict_of(run)[0] is (None if slips_slowly else True)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_noisy_floating_wall_is_steady(pic, seed):
    deck = BEAM.replace("drift = 1000000.0, 0, 0", "temperature_eV = 2")
    deck += keys("species.p", mass=9.11e-31, charge_e=1, weight=0.5)
    deck += keys("source.p", species="p", surface="x_lo", flux=1e8, drift=(1e6, 0, 0))
    run = pic(deck + "boundary.x_hi.floating = true\n", f"seed={seed}", "time.steps=16000")
    assert verdict_of(run)[0] is True
