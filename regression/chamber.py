"""What the tests of collisions with a gas share. Every macroparticle has weight 1."""

import numpy as np

from harness import AMU, M_E
from physics import assert_mean, domain, keys, process, speed_of, vectors

DT, ARGON, HEAVY = 1e-9, 40 * AMU, 1e12 * M_E
SIGMA = 1e-19


def chamber(steps, density=1e20, mass=ARGON, temperature=0, cells=(4,)):
    """A periodic box of size 1 without a field, and the gas G."""
    return (domain(cells, (1.0,) * len(cells), DT, steps) + "solver.type = none\n"
            + keys("gas.G", density=density, mass=mass, temperature=temperature))


def beam(count, *velocity):
    return dict(density=count, weight=1, drift=(*velocity, 0, 0)[:3])


def relative_speed(energy_ev, mass, gas_mass=ARGON):
    """At this centre-of-mass energy."""
    return speed_of(energy_ev, mass * gas_mass / (mass + gas_mass))


def steady(per_step, mass=M_E, gas_mass=ARGON):
    """A cross section with one frequency at all speeds, in a gas of 1e20 m^-3."""
    return f"{per_step / (1e20 * DT * relative_speed(1, mass, gas_mass))}/sqrt(E)"


def events(run, name):
    return run.history[f"process.{name}.events"][-1]


def velocities(run, species, mass, step=None):
    return vectors(run.particles(species, step), "momentum") / mass


def assert_isotropic(v):
    direction = v / np.linalg.norm(v, axis=1, keepdims=True)
    for power, moment in ((1, 0), (2, 1 / 3), (4, 1 / 5)):
        assert_mean(direction**power, moment)
    assert_mean(direction * np.roll(direction, 1, axis=1), 0)


def collide_once(pic, kind, mass, gas_mass, velocity, extra="", **options):
    """One step of a beam in a cold gas. Returns the run, and which particles were hit."""
    deck = chamber(1, mass=gas_mass) + "output.particles_every = 1\n" + extra
    deck += keys("species.e", mass=mass, charge_e=-1, **beam(100000, *velocity))
    run = pic(deck + process("p", kind, cross_section=steady(0.09, mass, gas_mass), **options))
    before, after = run.particles("e", 0), run.particles("e", 1)
    if len(before["id"]) != len(after["id"]):
        return run, ~np.isin(before["id"], after["id"])
    return run, before["momentum/x"] != after["momentum/x"]
