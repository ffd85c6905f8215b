"""The bounds on the collision rate, by region and by energy. They must change only the cost."""

import h5py
import numpy as np
import pytest

from chamber import DT, HEAVY, SIGMA, beam, chamber, events, steady
from harness import M_E, slow
from physics import assert_count, domain, electrons, keys, process, speed_of
from results import assert_same

CELLS = 16
MEAN_PUFF = (1 + 5 * 3e-3) / CELLS  # the density is linear between the nodes


def puff(mass):
    return keys("gas.H", density="1e20*(x == 0.25) + 3e17*(x > 0.6 and x < 0.9)", mass=mass,
                temperature=0)


def null_rate(run):
    """The probability of being a candidate, and the speed up to which it holds."""
    with h5py.File(max((run.dir / "checkpoints").iterdir())) as file:
        return file["species/e"].attrs["clock"][:2]


def mixture(cells, steps, count, in_puff):
    """A uniform swarm in a thin gas, with a puff of another. It is too heavy to be deflected, so it
    stays uniform, at about 0.7 cells in a step."""
    mass = 1e6 * M_E
    deck = chamber(steps, mass=M_E, cells=cells) + puff(M_E)
    deck += keys("species.e", mass=mass, charge_e=-1, temperature_eV=1e10, **beam(count, 0))
    return (deck + process("thin", "elastic", cross_section=steady(0.004, mass, M_E))
            + process("puff", "elastic", gas="H", cross_section=steady(in_puff, mass, M_E)))


@pytest.mark.parametrize("cells, in_puff, more", [
    ((CELLS,), 0.05, []), ((CELLS,), 3, ["particles.precision=single"]),
    ((CELLS, 3), 0.7, ["species.e.push_every=3"]), ((CELLS, 2, 2), 0.3, ["grid.max_box=5"])],
    ids=["1D", "dense", "subcycled", "boxes"])
def test_each_gas_has_its_rate_around_a_puff(pic, cells, in_puff, more):
    steps, count = 60, 6400
    run = pic(mixture(cells, steps, count, in_puff), *more)
    assert_count(events(run, "thin"), steps * count * 0.004)
    # Besides the count's own spread, the number of particles in the puff varies: it has 2/3 of a
    # cell's, and on average they take under 10 steps to leave it.
    expected = steps * count * in_puff * MEAN_PUFF
    spread = np.sqrt(1 / expected + (2 / 3) * CELLS / count * 10 / steps)
    assert events(run, "puff") == pytest.approx(expected, rel=4 * spread)


@pytest.mark.parametrize("cells_in_a_step", [1 / 8, 1])
def test_a_beam_loses_what_the_puff_on_its_way_attaches(pic, cells_in_a_step):
    """Once around the box, from the middle of each cell."""
    count, peak, steps = 40000, 0.09, round(CELLS / cells_in_a_step)
    deck = chamber(steps, cells=(CELLS,)) + puff(HEAVY)
    deck += electrons(density=count, loading="lattice", particles_per_cell=count // CELLS,
                      drift=(cells_in_a_step / CELLS / DT, 0, 0))
    run = pic(deck + process("lost", "attachment", gas="H", cross_section=steady(peak, M_E, HEAVY)))
    at_nodes = np.zeros(CELLS + 1)
    at_nodes[4], at_nodes[10:15] = 1, 3e-3
    places = (np.linspace(0, 1, 200)[:, None] + cells_in_a_step * np.arange(steps)) % CELLS
    chances = peak * np.interp(places, np.arange(CELLS + 1), at_nodes)
    assert_count(events(run, "lost"), count * (1 - np.prod(1 - chances, axis=1).mean()))


@pytest.mark.parametrize("ranks", [1, slow(3)])
def test_a_restart_and_other_boxes_change_no_bit(pic, ranks):
    deck = mixture((CELLS, 4), 30, 2000, 0.5)
    deck += process("hot", "elastic", cross_section="2e-22*E/1e4")
    whole = pic(deck, out="whole")
    pic(deck, "time.steps=11", "checkpoint.every=11", "grid.max_box=3", ranks=ranks)
    assert_same(pic(deck, "--restart", threads=2), whole)


@pytest.mark.parametrize("density", ["1e20", "1e20*(1 + 0.1*sin(2*pi*x))"], ids=["even", "uneven"])
def test_a_resonance_that_no_particle_reaches_is_left_out_at_once(pic, tmp_path, density):
    (tmp_path / "table").write_text(f"0 {SIGMA}\n499 {SIGMA}\n500 {6 * SIGMA}\n501 {SIGMA}\n")
    count, steps, speed = 50000, 2, speed_of(1)
    deck = chamber(steps, density=density, mass=HEAVY) + electrons(**beam(count, speed))
    run = pic(deck + process("p", "elastic", table="table"), f"checkpoint.every={steps}")
    rate = 1e20 * SIGMA * speed * DT
    assert_count(events(run, "p"), count * steps * rate)
    probability, fast_speed = null_rate(run)
    assert probability < 4 * rate and speed < fast_speed < speed_of(10)


def test_the_bound_rises_to_a_beam_above_the_usual_energies(pic):
    """Each of its particles would otherwise be a candidate on every push."""
    count, steps, speed = 20000, 10, speed_of(5e4)
    deck = chamber(steps, density=5e17, mass=HEAVY) + electrons(**beam(count, speed))
    run = pic(deck + process("p", "elastic", cross_section=SIGMA), f"checkpoint.every={steps}")
    assert_count(events(run, "p"), count * steps * 5e17 * SIGMA * speed * DT)
    assert null_rate(run)[1] > speed


@pytest.mark.parametrize("density", ["1e17", "1e17*(1 + 1e-6*x)"], ids=["even", "uneven"])
def test_a_diffuse_wall_that_turns_a_fast_particle_adds_no_collision(pic, density):
    """One in a hundred is above the bound's speed along y or z, and so a candidate for certain."""
    count, steps, dt, mean_speed = 20000, 200, 1e-10, np.sqrt(4 / np.pi) * speed_of(240)
    deck = domain((16,), (0.01,), dt, steps, "") + "solver.type = none\n"
    deck += keys("gas.G", density=density, mass=HEAVY, temperature=0)
    deck += "boundary.x_lo.particles = diffuse\nboundary.x_hi.particles = diffuse\n"
    deck += electrons(density=100 * count, weight=1, temperature_eV=240)
    run = pic(deck + process("p", "elastic", cross_section=SIGMA))
    assert_count(events(run, "p"), count * 1e17 * SIGMA * mean_speed * steps * dt)
