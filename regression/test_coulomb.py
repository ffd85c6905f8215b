"""Coulomb collisions against kinetic theory. The rates are those of the NRL Plasma Formulary."""

import numpy as np
import pytest

from harness import AMU, EPS0, M_E, Q_E
from physics import assert_close, assert_count, assert_mean, domain, keys, process, vectors
from results import DISCHARGE, assert_same, differences, error_of, final_state, keys_of

C, HBAR = 299792458.0, 1.054571817e-34
N, LOG = 1e20, 10


def box(cells, dt, steps, speed):
    """Periodic and without a field. Particles at `speed` cross half a cell in a step."""
    return (domain(cells, tuple(2 * speed * dt * n for n in cells), dt, steps)
            + keys("solver", type="none") + keys("output", particles_every=steps))


def species(name, mass, per_cell, density=N, charge=1, **values):
    return keys(f"species.{name}", mass=mass, charge_e=charge, density=density,
                particles_per_cell=per_cell, **values)


def coulomb(one, other, log=LOG, **values):
    values |= {"coulomb_log": log} if log else {}
    return keys(f"process.{one}_{other}", type="coulomb", species=one, partner=other, **values)


def strength(density=N, log=LOG):
    """Of unit charges. Over mu^2 g^3, it is the rate at which a relative velocity decays."""
    return density * Q_E**4 * log / (4 * np.pi * EPS0**2)


def thermal_speed(ev, mass):
    return np.sqrt(ev * Q_E / mass)


def thermal_time(ev, mass, mu, density=N):
    """The step at which s = 1 for a pair at the thermal speed."""
    return mu**2 * thermal_speed(ev, mass)**3 / strength(density)


def temperature(history, name, mass):
    drift = sum(history[f"{name}.v{a}"]**2 for a in "xyz")
    return (2 * history[f"{name}.energy"] / history[f"{name}.number"] - mass * drift) / (3 * Q_E)


def integrated(rate, time):
    return np.sum((rate[1:] + rate[:-1]) / 2 * np.diff(time))


def velocities(run, name, mass, step=None):
    """Proper ones, and the weights."""
    particles = run.particles(name, step)
    return vectors(particles, "momentum") / mass, particles["weighting"]


def spitzer_ratio(pic, per_cell, densities, cells, steps=100, s=0.02):
    """The decay of ln(Tb - Ta) over Spitzer's. Strong collisions within each species keep it
    Maxwellian. `s` is that of a pair at the thermal speed of their relative motion."""
    ma, mb, (na, nb) = AMU, 4 * AMU, densities
    dt = s * thermal_time(10 + 30 / 4, ma, 0.8 * ma, max(densities))
    deck = box((cells,), dt, steps, thermal_speed(30, mb)) + keys("output", history_every=10)
    deck += species("a", ma, per_cell[0], na, temperature_eV=10)
    deck += species("b", mb, per_cell[1], nb, temperature_eV=30) + coulomb("a", "b")
    deck += coulomb("a", "a", 1e4 * N / na, every=2) + coulomb("b", "b", 1e4 * N / nb, every=2)
    history = pic(deck, "output.particles_every=0").history
    ta, tb = temperature(history, "a", ma), temperature(history, "b", mb)
    rate = 4 / (3 * np.sqrt(2 * np.pi)) * strength(na + nb) / (ma * mb)
    rate /= (Q_E * (ta / ma + tb / mb))**1.5
    return -np.log((tb - ta)[-1] / (tb - ta)[0]) / integrated(rate, history["time"])


# Each tolerance is three standard deviations or more of the ratio, as found over ten seeds.
@pytest.mark.slow
@pytest.mark.parametrize("per_cell, densities, cells, tolerance", [
    pytest.param((100, 100), (N, N), 300, 0.045, id="equal weights"),
    pytest.param((4000, 50), (0.8 * N, N), 12, 0.12, id="b weighs 100"),
    pytest.param((50, 4000), (N, 0.8 * N), 12, 0.12, id="a weighs 100"),
    pytest.param((4, 4), (N / 100, N), 7000, 0.045, id="b weighs 100, few in a cell"),
    pytest.param((100, 100), (N, N / 100), 300, 0.045, id="a weighs 100, b is a trace"),
])
def test_two_temperatures_relax_at_spitzers_rate(pic, per_cell, densities, cells, tolerance):
    # A pair's deflection saturates as 1 - exp(-s). Over a Maxwellian of relative speeds, that takes
    # Gamma(-5/3)/3 s^(2/3) = 5.9% off the exchange at s = 0.02, and the next term gives 0.6% back.
    assert spitzer_ratio(pic, per_cell, densities, cells) == pytest.approx(0.947, abs=tolerance)


def isotropization_ratio(pic, per_cell, density, cells):
    """The decay of ln(T_par - T_perp) over the formulary's. The drift along z is close to the
    inverse of a normal distribution in x, and the first step mixes the whole box."""
    speed, steps = thermal_speed(1, M_E), 30
    dt = 0.1 * thermal_time(1, M_E, M_E / 2)
    size = speed * dt / 2
    deck = domain((cells, cells), (size, size), dt, steps) + keys("solver", type="none")
    deck += keys("const", L=size) + keys("output", particles_every=steps) + coulomb("e", "e")
    share = "(0.001 + 0.998*x/L)"
    deck += species("e", M_E, per_cell, density, -1, temperature_eV=1, loading="lattice",
                    drift=(0, 0, f"{1.5 * speed}*4.91*({share}^0.14 - (1 - {share})^0.14)"))
    run = pic(deck)
    gaps, rates = [], []
    for step in (0, steps):
        u, w = velocities(run, "e", M_E, step)
        squares = np.average(u**2, axis=0, weights=w)
        across, along = squares[:2].mean(), squares[2]
        root = np.sqrt(1 - across / along)
        shape = (-3 + (3 - root**2) * np.arctanh(root) / root) / root**4
        gaps.append(along - across)
        rates.append(3 * strength(w.sum() / size**2) / (2 * np.sqrt(np.pi) * M_E**2 * along**1.5)
                     * shape)
    return -np.log(gaps[1] / gaps[0]) / (np.mean(rates) * steps * dt)


SLOPE = f"{4.65 * N}*exp(-4.6*y/L)"  # weights from 1 to 100, and a mean density of N


@pytest.mark.slow
@pytest.mark.parametrize("per_cell, density, cells", [
    pytest.param(36, N, 64, id="equal weights"),
    pytest.param(2, N, 256, id="one to three in a cell"),
    pytest.param(100, SLOPE, 36, id="mixed weights"),
    pytest.param(4, SLOPE, 180, id="mixed weights, few in a cell"),
])
def test_temperatures_become_isotropic(pic, per_cell, density, cells):
    # The finite step takes 2% off the rate, and up to 5% where heavy particles raise s. Over seeds
    # the ratio has a standard deviation of 0.02, or 0.037 with mixed weights; this allows three.
    ratio = isotropization_ratio(pic, per_cell, density, cells)
    assert ratio == pytest.approx(0.97, abs=0.11 if density == SLOPE else 0.06)


def gamma_of(u):
    return np.sqrt(1 + (u / C)**2)


def drag(u, mass, u_target, target_mass, c=np.inf):
    """dp/dt of a beam in cold targets, along one line: Bethe's loss of energy and the loss by
    deflection in the targets' frame, and then a Lorentz transformation."""
    v, v_target = (each / np.sqrt(1 + (each / c)**2) for each in (u, u_target))
    seen = (v - v_target) / (1 - v * v_target / c**2)
    own = strength() * np.sqrt(1 - (v_target / c)**2)
    power = -own / (target_mass * seen)
    force = power / seen - own * np.sqrt(1 - (seen / c)**2) / (mass * seen**2)
    return (force + v_target * power / c**2) / (1 + v_target * seen / c**2)


@pytest.mark.parametrize("per_cell, beam_density, v, v_target", [
    ((1, 1), N, 1e6, 0), ((30, 30), N / 100, 1e6, 0), ((2, 100), 2 * N, 1e6, 0),
    ((1, 100), N, 1e6, -3e6), ((10, 10), N / 100, 0.998 * C, 0), ((10, 10), N, 0.9 * C, -0.8 * C),
    ((10, 10), N, 0.99 * C, 0.9 * C), ((4, 1), 12 * N, 1e6, 0),
])
def test_a_beam_slows(pic, per_cell, beam_density, v, v_target):
    c = C if v > 1e7 else np.inf
    u, u_target = (each / np.sqrt(1 - (each / c)**2) for each in (v, v_target))
    force, steps = drag(u, M_E, u_target, 3 * M_E, c), 1 if per_cell[0] == 10 else 4
    dt = -1e-4 * M_E * u / force
    deck = box((min(20000 // per_cell[0], 3000),), dt, steps, C) + coulomb("beam", "target")
    deck += species("beam", M_E, per_cell[0], beam_density, drift=(0, v, 0), loading="lattice")
    deck += species("target", 3 * M_E, per_cell[1], drift=(0, v_target, 0), loading="lattice")
    run = pic(deck, f"particles.relativistic={str(c == C).lower()}")
    assert_mean(M_E * (velocities(run, "beam", M_E)[0][:, 1] - u), force * steps * dt)


@pytest.mark.parametrize("v, s, order", [(1e6, 0.1, 1), (1e6, 1.5, -1), (0.998 * C, 0.2, 1)])
def test_frozen_partners_only_turn_a_beam(pic, v, s, order):
    relativistic = v > 1e7
    gamma = 1 / np.sqrt(1 - (v / C)**2) if relativistic else 1
    dt = s / 3 * (gamma * M_E)**2 * v**3 / strength(2**2 * N)
    deck = box((100,), dt, 3, v) + coulomb(*("e", "i")[::order], every=3)
    deck += species("e", M_E, 200, N / 7, -1, drift=(0.6 * v, 0, -0.8 * v))
    deck += species("i", 5 * M_E, 3, N, 2, frozen="true", loading="lattice", temperature_eV=9)
    run = pic(deck, f"particles.relativistic={str(relativistic).lower()}")
    direction = velocities(run, "e", M_E)[0] / (gamma * v)
    assert_close(np.linalg.norm(direction, axis=1), 1, 1e-13)
    assert_mean(direction, np.exp(-s) * np.array([0.6, 0, -0.8]))
    assert not differences(run.particles("i", 0), run.particles("i"))


def mixture(per_cell, ev, steps=20):
    dt = 0.3 * thermal_time(ev, M_E, M_E)
    deck = box((12,), dt, steps, thermal_speed(ev, M_E))
    deck += species("a", M_E, per_cell[0], N, -1, temperature_eV=ev,
                    drift=(0, 0.3 * thermal_speed(ev, M_E), 0))
    deck += species("b", 9 * M_E, per_cell[1], N, temperature_eV=ev / 2)
    return deck + coulomb("a", "b") + coulomb("a", "a") + coulomb("b", "b")


@pytest.mark.parametrize("relativistic", ["false", "true"])
@pytest.mark.parametrize("per_cell, more", [
    ((2, 2), []), ((51, 51), []), ((50, 1000), []),
    ((150, 150), [f"species.a.density={N}*(0.1 + sin(x*1e9)^2)", "species.a.loading=lattice"]),
])
def test_momentum_and_energy_are_conserved(pic, per_cell, more, relativistic):
    run = pic(mixture(per_cell, 3e5), *more, f"particles.relativistic={relativistic}")
    totals = []
    for step in (0, 20):
        energy, momentum = {}, 0
        for name, mass in (("a", M_E), ("b", 9 * M_E)):
            u, w = velocities(run, name, mass, step)
            speed = np.linalg.norm(u, axis=1)
            gamma = gamma_of(speed) if relativistic == "true" else 1
            energy[name] = mass * w @ (speed**2 / (1 + gamma))
            momentum += mass * w @ u
        totals.append((energy["a"] + energy["b"], momentum, energy["a"]))
    for before, after in list(zip(*totals))[:2]:
        assert_close(after, before, 1e-12)
    assert abs(totals[1][2] / totals[0][2] - 1) > 1e-3


def test_slow_particles_lose_no_digits_to_relativity(pic):
    deck = mixture((30, 90), 1e-6, steps=2)
    for name in "ab":  # a relativistic temperature would load other velocities
        deck += keys(f"species.{name}", temperature_eV=0,
                     drift=(400, "600*sin(1e30*x)", "600*cos(3e30*x)"))
    one, other = pic(deck), pic(deck, "particles.relativistic=true", out="relativistic")
    assert "differs" in differences(one.particles("a", 0), one.particles("a"), 0.1)["momentum/y"]
    assert not differences(final_state(one), final_state(other), 1e-9)  # v^2/c^2 is 1e-11


@pytest.mark.parametrize("drift", [0, 1e5])
def test_particles_with_one_velocity_stay_as_they_are(pic, drift):
    deck = box((4,), 1e-9, 3, 1e5) + coulomb("a", "b", None) + coulomb("a", "a", None)
    deck += species("a", M_E, 40, drift=(drift, 0, 0)) + species("b", AMU, 25, drift=(drift, 0, 0))
    run = pic(deck)
    for name, mass in (("a", M_E), ("b", AMU)):
        assert np.array_equal(velocities(run, name, mass)[0], velocities(run, name, mass, 0)[0])


@pytest.mark.parametrize("partner, ev, density", [
    ("e", 1, 1e18), ("e", 1000, 1e18), ("i", 1, 1e18), ("frozen", 100, 1e22), ("i", 0.03, 1e22),
])
def test_the_automatic_coulomb_logarithm(pic, partner, ev, density):
    """With the same random numbers, a small kick goes as the root of the logarithm."""
    dt = 1e-7 * thermal_time(ev, M_E, M_E, density)
    deck = box((2,), dt, 1, thermal_speed(ev, M_E))
    deck += species("e", M_E, 4000, density, -1, temperature_eV=ev, loading="lattice",
                    drift=(0, 1e7 * (partner == "e"), 0))
    deck += species("i", 40 * AMU, 4000, density, frozen=str(partner == "frozen").lower())
    kicks = []
    for log in (None, 1):
        run = pic(deck + coulomb("e", "e" if partner == "e" else "i", log), out=f"log_{log}")
        kicks.append(np.linalg.norm(velocities(run, "e", M_E)[0] - velocities(run, "e", M_E, 0)[0],
                                    axis=1))
    mu = M_E / 2 if partner == "e" else M_E
    debye = np.sqrt(EPS0 * ev / (density * Q_E))
    closest = max(Q_E / (4 * np.pi * EPS0 * 3 * ev), HBAR / (2 * np.sqrt(3 * ev * Q_E * mu)))
    # A cell's temperature is within 1.3% of the deck's, which is 0.02 in the logarithm.
    assert np.median(kicks[0] / kicks[1])**2 == pytest.approx(max(np.log(debye / closest), 2),
                                                              abs=0.06)


@pytest.mark.parametrize("push_every", [1, 3])
def test_collisions_with_a_gas_keep_their_rate(pic, push_every):
    """These electrons turn at random in each step, and are too fast for the null-collision rate
    with the gas only when they move near an axis. The field is negligible, but with a solver the
    push is the plain one, which looks at x alone."""
    v, dt, steps, sigma = thermal_speed(2 * 2000, M_E), 1e-10, 60, 1e-20
    deck = box((10,), dt, steps, v) + coulomb("e", "i", 1e23) + keys("solver", type="direct")
    deck += species("e", M_E, 1000, 1e6, -1, drift=(v, 0, 0), push_every=push_every)
    deck += species("i", AMU, 1, 1e6, frozen="true", loading="lattice")
    deck += keys("gas.G", density=0.02 / (sigma * v * dt), mass_amu=1e4)
    history = pic(deck + process("hit", "elastic", cross_section=sigma)).history
    assert_count(history["process.hit.events"][-1] / history["e.number"][0] * 1e4,
                 1e4 * 0.02 * steps)


COLLIDING = [
    *keys_of("process.ei", type="coulomb", species="electrons", partner="ions", every=3),
    *keys_of("process.ee", type="coulomb", species="electrons", partner="electrons"),
    *keys_of("process.ia", type="coulomb", species="ions", partner="anions", coulomb_log=1e4),
    "species.electrons.loading=lattice", "species.ions.push_every=2", "checkpoint.every=10",
]


@pytest.mark.parametrize("dims, per_cell", [(1, 40), (3, 2)])
def test_one_seed_gives_one_answer(pic, dims, per_cell):
    case = [DISCHARGE[dims], *COLLIDING, f"const.per_cell={per_cell}", "time.steps=20"]
    whole = pic(*case, out="whole")
    assert_same(pic(*case, "grid.max_box=7", "particles.sort_every=1", threads=3), whole)
    pic(*case, "time.steps=10", out="parts", ranks=3)
    assert_same(pic(*case, "--restart", out="parts"), whole)


@pytest.mark.parametrize("overrides, message", [
    (["process.a_b.gas=G", "gas.G.density=1", "gas.G.mass_amu=1"], "a_b.gas: does not apply"),
    (["process.a_b.threshold_eV=1"], "a_b.threshold_eV: does not apply"),
    (["process.a_b.products=b"], "a_b.products: does not apply"),
    (["process.a_b.cross_section=1e-20"], "a_b.cross_section: does not apply"),
    (["process.a_b.rate_coefficient=1e-13"], "a_b.rate_coefficient: does not apply"),
    (["process.a_b.coulomb_log=0"], "a_b.coulomb_log"),
    (["process.a_b.partner=c"], "a_b.partner"),
    (["process.new.type=coulomb", "process.new.species=a"], "new.partner"),
    (["species.b.charge_e=0"], "a_b.partner: b has no charge"),
    (["process.b_b.partner=a"], "b_b.partner: process a_b already collides b with a"),
    (["species.b.frozen=true"], "b_b.partner: Coulomb collisions need a species that is not"),
])
def test_bad_input(pic, overrides, message):
    assert message in error_of(pic(mixture((2, 2), 1), *overrides, status=2))
