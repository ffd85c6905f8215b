"""Single particles in given fields and at walls, each against its exact orbit."""

import h5py
import numpy as np
import pytest

from harness import AMU, M_E, Q_E
from physics import (AXES, absorbed, assert_close, assert_count, domain, electrons, ions, keys,
                     leapfrog_frequency, process, speed_of, vectors)

NO_FIELD = "solver.type = none\n"
FIRST_AND_LAST = "output.particles_every = 1000000\n"
B0 = 0.01
OMEGA_C = Q_E * B0 / M_E
SIZE = (1.0, 0.8, 1.3)


def state(run, step=None, species="e", mass=M_E):
    particles = run.particles(species, step)
    return vectors(particles, "position"), vectors(particles, "momentum") / mass


def middle(dims):
    """A thin density that keeps clear of the walls."""
    return "*".join(f"(abs({a}/{length} - 0.5) < 0.2)" for a, length in zip(AXES[:dims], SIZE))


def cloud(dims, dt, steps, periodic=AXES, **values):
    return (domain((8,) * dims, SIZE[:dims], dt, steps, periodic) + FIRST_AND_LAST
            + keys("grid", max_box=4)
            + electrons(density=f"1e-3*{middle(dims)}", particles_per_cell=8 / dims**2, **values))


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_gyration(pic, dims):
    b, dt, steps = np.array([2, -3, 6]) / 7, 0.1 / OMEGA_C, 200
    run = pic(cloud(dims, dt, steps, temperature_eV=3) + NO_FIELD
              + keys("external", B=tuple(B0 * b)))
    (x0, v0), (x, v) = state(run, 0), state(run)
    angle = steps * 2 * np.arctan(OMEGA_C * dt / 2)  # Boris's; electrons turn right-handed about B
    along = np.outer(v0 @ b, b)
    assert_close(v, along + (v0 - along) * np.cos(angle) + np.cross(b, v0) * np.sin(angle), 1e-10)
    # The centre of gyration moves only along B. The step widens the circle by (omega dt)^2/8.
    moved = along * steps * dt - np.cross(b, v - v0) / OMEGA_C
    assert np.abs(x - x0 - moved[:, :dims]).max() < 2e-3 * np.abs(v - v0).max() / OMEGA_C


@pytest.mark.parametrize("source", ["external", "walls", "both"])
def test_e_cross_b_drift(pic, source):
    """Electrons and positrons start at rest, and after whole turns have drifted by E x B/B^2 t."""
    dt, steps = 2 * np.tan(np.pi / 50) / OMEGA_C, 150
    from_walls = {"external": 0, "walls": 300, "both": 100}[source]
    e, b = np.array([300, 0, 0]), B0 * np.array([0, 0.6, 0.8])
    deck = cloud(3, dt, steps, "yz") + keys("boundary.x_lo", potential=from_walls * SIZE[0])
    deck += ions(mass=M_E, density=f"1e-3*{middle(3)}", particles_per_cell=1)
    run = pic(deck + keys("external", E=(e[0] - from_walls, 0, 0), B=tuple(b)))
    for species in "ei":
        moved = state(run, species=species)[0] - state(run, 0, species)[0]
        assert_close(moved / (steps * dt) - np.cross(e, b) / B0**2 + 3e4, 3e4, 1e-7)


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_harmonic_trap(pic, dims):
    """An external E that depends on position, on a grid whose corner is not the origin."""
    omega, dt, steps = np.array([1e8, 1.7e8, 2.3e8])[:dims], 1e-9, 100
    field = tuple(f"m_e/q_e*{w**2}*{a}" for w, a in zip(omega, AXES)) + (0,) * (3 - dims)
    deck = cloud(dims, dt, steps, "") + NO_FIELD + keys("external", E=field)
    deck += keys("grid", origin=tuple(-length / 2 for length in SIZE[:dims]))
    run = pic(deck + keys("species.e", density=1))
    x0, x = state(run, 0)[0], state(run)[0]
    assert_close(x, x0 * np.cos(leapfrog_frequency(omega, dt) * steps * dt), 1e-10)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_grad_b_drift(pic, axis):
    """B grows along one axis and points along the next; the drift is along the third."""
    speed, dt, steps = 1e6, 0.05 / OMEGA_C, 1000
    field, start = (tuple(np.roll(v, axis)) for v in (["0", f"{B0}*(0.5 + {AXES[axis]})", "0"],
                                                      [speed, 0, 0]))
    run = pic(cloud(3, dt, steps, drift=start) + NO_FIELD + keys("external", B=field))

    def centre(step):
        x, v = state(run, step)
        b = np.outer(B0 * (0.5 + x[:, axis]), np.roll([0, 1, 0], axis))
        # The leapfrog polygon's corners lie outside the true circle.
        widening = np.sqrt(1 + (Q_E / M_E * b.sum(1, keepdims=True) * dt / 2)**2)
        return x - M_E / Q_E * np.cross(v, b) / (b**2).sum(1, keepdims=True) * widening

    before, after = centre(0), centre(steps)
    drift = (after - before)[:, (axis + 2) % 3] / (steps * dt)
    expected = M_E * speed**2 / (2 * Q_E * B0 * (0.5 + before[:, axis])**2)
    # The first-order centre wobbles by rho^2/2L, 1/(omega t) of the distance drifted: up to 3%.
    # That averages out over the particles, whose phases differ.
    assert np.allclose(drift, expected, rtol=0.04, atol=0)
    assert np.mean(drift / expected) == pytest.approx(1, abs=0.005)


def fly(x, v, time, ends, length):
    """One coordinate of free flight between two walls, bounce by bounce.
    Returns x, v, and the time of absorption at each end (infinite for none)."""
    lost = np.full((2, len(x)), np.inf)
    if ends == "periodic":
        return (x + v * time) % length, v, lost
    clock = np.zeros(len(x))
    while True:
        wait = (length * (v > 0) - x) / v
        hits = clock + wait < time
        if not hits.any():
            return x + v * (time - clock), v, lost
        for end in (0, 1):
            if ends[end] == "A":
                at = hits & ((v > 0) == end)
                lost[end, at] = np.minimum(lost[end, at], (clock + wait)[at])
        x, v, clock = (np.where(hits, new, old) for new, old in
                       ((length * (v > 0), x), (-v, v), (clock + wait, clock)))


def check_flight(run, species, walls, time):
    x, v = state(run, 0, species)
    lost = []
    for axis, ends in enumerate(walls):
        x[:, axis], v[:, axis], times = fly(x[:, axis], v[:, axis], time, ends, SIZE[axis])
        lost.extend(times)
    alive, first = np.isinf(lost).all(axis=0), np.argmin(lost, axis=0)
    start, history = run.particles(species, 0), run.history
    assert np.array_equal(run.particles(species)["id"], start["id"][alive])
    for found, expected in zip(state(run, species=species), (x, v)):
        assert_close(found, expected[alive], 1e-11)
    for wall in range(len(lost)):
        if walls[wall // 2] != "periodic":
            name = f"{species}.absorbed.{AXES[wall // 2]}_{('lo', 'hi')[wall % 2]}"
            expected = start["weighting"][~alive & (first == wall)].sum()
            assert history[name][-1] == pytest.approx(expected, rel=1e-9), name


@pytest.mark.parametrize("steps", [1, 40])
@pytest.mark.parametrize("of_a, of_b", [
    ("AR", "RR"), ("RA AA", "AA RR"), ("RR periodic AA", "AR periodic RA")])
def test_walls_absorb_and_reflect_each_species(pic, of_a, of_b, steps):
    """A absorbs and R reflects. In one step, the fastest cross the grid several times."""
    walls = {"a": of_a.split(), "b": of_b.split()}
    dims, time = len(walls["a"]), 1 / speed_of(0.5)
    periodic = [axis for axis, ends in zip(AXES, walls["a"]) if ends == "periodic"]
    deck = domain((6,) * dims, SIZE[:dims], time / steps, steps, periodic) + NO_FIELD
    for name, key in (("a", "particles"), ("b", "particles.b")):
        deck += electrons(name, density="1 + x", temperature_eV=1, loading="lattice",
                          particles_per_cell=(400, 64, 8)[dims - 1])
        for axis, ends in zip(AXES, walls[name]):
            for end, kind in zip(("lo", "hi"), ends if ends != "periodic" else ""):
                deck += f"boundary.{axis}_{end}.{key} = {'absorb' if kind == 'A' else 'reflect'}\n"
    run = pic(deck + FIRST_AND_LAST + keys("grid", max_box=4))
    for name in walls:
        check_flight(run, name, walls[name], time)


def test_two_and_a_half_box_lengths_in_a_step(pic):
    deck = domain((8, 8), SIZE[:2], 1e-6, 1, "x") + NO_FIELD + FIRST_AND_LAST
    for name, drift in (("around", (2.5e6, 0, 0)), ("out", (-2.5e6, 2.5e6 * SIZE[1], 0))):
        deck += electrons(name, density=1, drift=drift, particles_per_cell=2)
    run = pic(deck, ranks=4)
    assert_close(state(run, 1, "around")[0], (state(run, 0, "around")[0] + (2.5, 0)) % 1, 1e-12)
    history = run.history
    assert history["out.macroparticles"][-1] == 0
    for lost in (history["out.absorbed.y_hi"], absorbed(history, "out")):
        assert lost[-1] == pytest.approx(history["out.number"][0], rel=1e-12)


def test_ion_gains_the_energy_of_its_fall(pic):
    """From rest through a field that grows along the way, with an error of second order."""
    errors = []
    for steps in (20, 40):
        time = 1.4 * np.sqrt(AMU / (Q_E * 200))
        deck = domain((64,), (1.0,), time / steps, steps, "") + NO_FIELD + FIRST_AND_LAST
        deck += ions(mass_amu=1, density="abs(x - 0.4) < 0.02", particles_per_cell=1)
        run = pic(deck + keys("external", E=("200*x", 0, 0)), out=f"out{steps}")
        (x0, _), (x, v) = state(run, 0, "i", AMU), state(run, None, "i", AMU)
        gained = AMU * v[:, 0]**2 / (2 * Q_E)
        errors.append(np.abs(gained / (100 * (x**2 - x0**2)[:, 0]) - 1).max())
    assert errors[1] < 1e-3
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.02)


@pytest.mark.parametrize("limit", [2**31, 2**32])
def test_steps_and_ids_pass_32_bits(pic, tmp_path, limit):
    """A checkpoint is moved to just below the limit. `e` is collisionless, and `c` collides."""
    count, shift = 4000, limit - 20
    deck = cloud(1, 1e-8, 10, temperature_eV=1) + "checkpoint.every = 1000000000000\n"
    deck += electrons("c", density=1e-30, temperature_eV=1, particles_per_cell=count / 8)
    deck += keys("gas.G", density=0.05 / 1e-8, mass_amu=40)
    deck += process("hit", "elastic", "c", cross_section=f"1/({speed_of(1)}*sqrt(E))")
    deck += keys("species.e", density="1e6*(1 + x)") + keys("species.c", density=1e-9)
    plain = pic(deck, "time.steps=50", out="plain")
    (checkpoint,) = (pic(deck, out="start").dir / "checkpoints").glob("*.h5")
    moved = tmp_path / "moved.h5"
    with h5py.File(checkpoint) as source, h5py.File(moved, "w") as file:
        for name in source:
            source.copy(name, file)
        for name in source.attrs:
            file.attrs.create(name, source.attrs[name], dtype=source.attrs.get_id(name).dtype)
        file.attrs.modify("step", 10 + shift)
        ids, due = file["species/e/id"], file["species/c/due"]
        ids[...] = np.argsort(np.argsort(ids[()])) + limit - len(ids) // 2
        due[...] = (due[()].astype(np.int64) + shift) % 2**32
    late = pic(deck, f"time.steps={50 + shift}", "--restart", moved, out="late")

    assert late.history["step"][-1] == 50 + shift
    for found, expected in zip(state(late), state(plain)):
        assert_close(found, expected, 1e-9)
    ids = late.particles("e")["id"]
    assert np.array_equal(ids, np.arange(len(ids)) + limit - len(ids) // 2)
    assert_count(late.history["process.hit.events"][-1] / 1e-9 * count, 50 * 0.05 * count)
