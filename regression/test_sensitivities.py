"""Derivatives against central differences and formulas, and the decks that must be refused."""

import re
import subprocess
import sys

import numpy as np
import pytest

from harness import EPS0, M_E, PIC, Q_E, ROOT, slow
from results import DISCHARGE, assert_same, differences, error_of, everything, warnings_of

TWO_STREAM = ROOT / "inputs" / "two_stream.in"
FIXED = ["grid.size=0.018", "const.k=2*pi/0.018", "time.step=9e-11"]
LENS = ROOT / "examples" / "lens.in"

OSCILLATION = """
const.n = 1e15
const.amplitude = 2e4
const.L = 0.01
grid.cells = 64
grid.size = L
boundary.x = periodic
time.step = 4e-11
time.steps = 120
species.e.type = electron
species.e.density = n
species.e.drift = amplitude*sin(2*pi*x/L), 1e3, 0
species.e.loading = lattice
species.e.particles_per_cell = 8
output.history_every = 10
"""
MEAN_SQUARE = (2 + np.cos(2 * np.pi / 64)) / 6  # of its sine, interpolated between the nodes

# A warm cloud in a box, with all that a plain grid can carry. No particle reaches a wall.
CLOUD = """
const.n = 1e14
const.V = 3
const.freq = 2e8
const.T = 0.02
const.mass = 20
const.Z = 1.5
const.B = 2e-3
const.L = 0.01
const.dt = 3e-11
grid.cells = 12 10 8
grid.size = L, L, 0.8*L
grid.origin = -L/2, -L/2, 0
time.step = dt
time.steps = 24
boundary.x_lo.potential = V*sin(2*pi*freq*t)*(1 + y/0.02)
boundary.x_hi.normal_field = 20*V
boundary.y_lo.potential = 0
boundary.y_hi.potential = V
boundary.z = periodic
external.E = 0, 10*V, 0
external.B = B*x/L, 0, B
species.e.type = electron
species.e.density = n*max(0, 0.05 - (x/L)^2 - (y/L)^2)*(1 + 0.1*V*cos(2.5*pi*z/L))
species.e.temperature_eV = T*(1 + x/L)
species.e.drift = 1e4*V, 0, 1e5
species.e.loading = lattice
species.e.particles_per_cell = 2
species.i.mass = mass*m_e
species.i.charge_e = Z
species.i.density = n*max(0, 0.05 - (x/L)^2 - (y/L)^2)
species.i.temperature_eV = T
species.i.loading = lattice
species.i.particles_per_cell = 1
species.i.push_every = 4
output.history_every = 6
output.average_from = 8
"""

# A ring, or a patch, of electrons passes an aperture behind a charged dielectric.
APERTURE = """
const.V = -300
const.speed = 1.5e7
const.sigma = 1e-7
const.n = 1e14
time.step = 2e-11
time.steps = 30
solver.tolerance = 1e-12
boundary.z_lo.potential = 0
boundary.z_hi.potential = 0
electrode.lens.potential = V
dielectric.rim.inside = z > 0.014
dielectric.rim.permittivity = 3
dielectric.rim.surface_charge = sigma
species.e.type = electron
species.e.loading = lattice
species.e.particles_per_cell = 0.5
species.e.drift = 0, 1e5, speed
output.history_every = 10
"""
ROUND = APERTURE + """
grid.geometry = cylindrical
grid.cells = 12 32
grid.size = 0.006 0.016
boundary.r_hi.normal_field = 0
electrode.lens.inside = r > 0.0031 and abs(z - 0.007) < 0.0011
species.e.density = n*(r < 0.0014 and abs(z - 0.002) < 0.0006)*exp(r*speed/1e5)
probe.p.position = 0.001, 0.005
"""
SQUARE = APERTURE + """
grid.cells = 12 12 16
grid.size = 0.012 0.012 0.016
grid.origin = -0.006 -0.006 0
boundary.x = periodic
boundary.y = periodic
electrode.lens.inside = x^2 + y^2 > 0.0031^2 and abs(z - 0.007) < 0.0011
species.e.density = n*(abs(x - 0.001) < 5e-4 and abs(y + 0.001) < 5e-4 and abs(z - 0.002) < 5e-4)
"""
MIRRORS = OSCILLATION.replace("boundary.x = periodic", """
boundary.x_lo.normal_field = 0
boundary.x_hi.normal_field = 0
boundary.x_lo.particles = reflect
boundary.x_hi.particles = reflect
const.T = 1""").replace("lattice", "random") + "species.e.temperature_eV = T\ntime.steps = 40\n"


def results(run):
    """The history's columns, the last meshes and their averages."""
    found = run.history | {f"mesh {name}": mesh for name, mesh in run.meshes().items()}
    if (run.dir / "average.h5").exists():
        found |= {f"mean {name}": mesh for name, mesh in run.average().items()}
    return found


def derivatives(run, name):
    """By the names of the results that they belong to."""
    return {match.expand(form): values for key, values in results(run).items()
            for pattern, form in ((rf"d\((.*)\)/d\({name}\)", r"\1"),
                                  (rf"(\w+ )d_(.*)_d_{name}(/.|)", r"\1\2\3"))
            if (match := re.fullmatch(pattern, key))}


def assert_match_differences(pic, deck, values, *keys, step=1e-6):
    """To 0.1% of each result's largest derivative. The floor is the round-off of the difference."""
    run = pic(deck, *keys, f"sensitivity.parameters={' '.join(values)}")
    for name, value in values.items():
        up, down = (results(pic(deck, *keys, f"const.{name}={value * (1 + s)!r}", out="moved"))
                    for s in (step, -step))
        found, compared = derivatives(run, name), 0
        assert {"field_energy", "mesh phi", "mesh rho"} < found.keys()
        for key, slope in found.items():
            expected = (up[key] - down[key]) / (2 * step * value)
            family = max(np.abs(up[k]).max() for k in found
                         if k.rstrip("xyzr") == key.rstrip("xyzr"))
            floor = 1e-14 * family / abs(step * value)
            gap = np.abs(slope - expected).max()
            assert gap <= 1e-3 * np.abs(expected).max() + floor, (name, key)
            compared += np.abs(expected).max() > 1e3 * floor
        assert compared >= 3
    return run


def test_a_plasma_oscillation_matches_differences_and_the_formula(pic):
    run = assert_match_differences(pic, OSCILLATION, {"n": 1e15, "amplitude": 2e4, "L": 0.01})
    h = run.history
    # The wave's kinetic energy goes as n cos^2(omega t). On the grid the frequency is
    # omega_p cos(k dx/2), and the leapfrog makes it (2/dt) asin of that times dt/2.
    s = np.sqrt(1e15 * Q_E**2 / (EPS0 * M_E)) * np.cos(np.pi / 64) * 4e-11 / 2
    phase, phase_slope = 2 * np.arcsin(s) * h["step"], s / np.sqrt(1 - s**2) * h["step"]
    swing = np.cos(phase)**2 - np.sin(2 * phase) * phase_slope
    expected = 0.5 * M_E * 0.01 * (1e3**2 + 2e4**2 * MEAN_SQUARE * swing)
    assert np.abs(h["d(e.energy)/d(n)"] - expected).max() < 1e-3 * np.abs(expected).max()
    assert h["sensitivity.n.valid"].all()


@pytest.mark.parametrize("keys, values", [
    (["time.steps=500"], {"ripple": 1e-6}),
    (["time.steps=400", "const.ripple=1e-3", *FIXED], {"speed": 1e6, "density": 1e14})])
def test_the_linear_two_stream_instability_matches_differences(pic, keys, values):
    # A small step, since a whole plane of a drifting lattice crosses a cell's face at once.
    run = assert_match_differences(pic, TWO_STREAM, values, *keys, "output.particles_every=0",
                                   step=1e-4 if "ripple" in values else 1e-9)
    assert run.history["field_energy"][-1] > 1e4 * run.history["field_energy"][0]
    assert "run away" not in warnings_of(run)


def test_all_that_a_plain_box_carries_matches_differences(pic):
    assert_match_differences(pic, CLOUD, {"n": 1e14, "V": 3, "freq": 2e8, "T": 0.02, "mass": 20,
                                          "Z": 1.5, "B": 2e-3, "L": 0.01})


def test_the_time_step_and_relativity_match_differences(pic):
    assert_match_differences(pic, CLOUD, {"dt": 3e-11, "B": 2e-3}, "particles.relativistic=true",
                             "species.e.drift=0, 0, 1.5e8", "solver.every=2")


@pytest.mark.parametrize("deck, volts, keys", [
    (CLOUD, 3, ["external.B=B/3, -B/2, B"]),
    (CLOUD, 3, ["external.B=B/30, -B/20, B", "particles.relativistic=true",
                "species.e.drift=0, 0, 1.5e8"]),
    (ROUND, -300, ["const.B=2e-3", "external.B=0, 0, B", "external.E=0, 0, 10*V"])],
    ids=["3D", "relativistic", "r-z"])
def test_uniform_external_fields_match_differences(pic, deck, volts, keys):
    assert_match_differences(pic, deck, {"V": volts, "B": 2e-3}, *keys)


@pytest.mark.parametrize("deck", [ROUND, slow(SQUARE)], ids=["r-z", "3D"])
def test_a_lens_matches_differences(pic, deck):
    assert_match_differences(pic, deck, {"V": -300, "speed": 1.5e7, "sigma": 1e-7, "n": 1e14})


def test_a_random_loading_between_mirrors_matches_differences(pic):
    assert_match_differences(pic, MIRRORS, {"T": 1, "n": 1e15}, step=1e-8)


@pytest.mark.parametrize("deck, names", [(CLOUD, "V L mass"), (ROUND, "V sigma"), (MIRRORS, "T")],
                         ids=["3D", "r-z", "1D"])
def test_ranks_and_restarts_change_no_bit(pic, deck, names):
    keys = [f"sensitivity.parameters={names}", "output.particles_every=12", "time.steps=24"]
    whole = pic(deck, *keys, out="whole", threads=3)
    pic(deck, *keys, "time.steps=10", "checkpoint.every=10", "particles.sort_every=3", ranks=3)
    again = everything(pic(deck, *keys, "--restart", "grid.max_box=4", "particles.sort_every=2",
                           ranks=2))
    rows = np.isin(again["history step"], whole.history["step"])
    again = {k: v[rows] if k.startswith("history") else v for k, v in again.items()}
    assert not differences(again, everything(whole))
    changed = differences(everything(whole), everything(pic(deck, *keys[1:], out="plain")))
    assert set(changed.values()) == {"is in only one"}


def test_a_restart_may_drop_a_parameter_but_not_add_one(pic):
    pic(OSCILLATION, "sensitivity.parameters=n L", "time.steps=60", "checkpoint.every=60")
    run = pic(OSCILLATION, "--restart", "sensitivity.parameters=amplitude", status=2)
    assert "no derivatives with respect to amplitude" in error_of(run)
    run = pic(OSCILLATION, "--restart", "sensitivity.parameters=n", "const.n=2e15", status=2)
    assert "const.n, which is among" in error_of(run)
    fewer = pic(OSCILLATION, "--restart", "sensitivity.parameters=L")
    whole = pic(OSCILLATION, "sensitivity.parameters=L", out="whole")
    assert np.array_equal(fewer.meshes()["d_phi_d_L"], whole.meshes()["d_phi_d_L"])


@pytest.mark.slow
def test_chaos_is_detected_once_differences_part_from_the_derivative(pic):
    keys = [*FIXED, "time.steps=2400", "output.particles_every=0", "const.ripple=1e-3"]
    run = pic(TWO_STREAM, *keys, "sensitivity.parameters=speed")
    h, lost = run.history, run.summary["sensitivity"]["speed"]["meaningless_from_step"]
    assert f"mean nothing from step {lost} on" in warnings_of(run)
    assert np.array_equal(h["sensitivity.speed.valid"], h["step"] < lost)
    up, down = (pic(TWO_STREAM, *keys, f"const.speed={speed}", out="moved").history["field_energy"]
                for speed in (1.001e6, 0.999e6))
    slope = (up - down) / 2e3
    gap = np.abs(h["d(field_energy)/d(speed)"] - slope) / np.abs(slope[h["step"] < lost]).max()
    assert lost > h["step"][np.argmax(h["field_energy"] > 0.5 * h["field_energy"].max())]
    assert gap[h["step"] < lost].max() < 0.3 and gap[-50:].max() > 10

    pic(TWO_STREAM, *keys, "sensitivity.parameters=speed", f"time.steps={lost // 8 * 4}",
        "checkpoint.every=5000", out="parts")
    parts = pic(TWO_STREAM, *keys, "sensitivity.parameters=speed", "--restart", out="parts")
    assert_same(parts, run)


@pytest.mark.slow
def test_a_long_regular_run_is_not_taken_for_chaos(pic):
    run = pic(OSCILLATION, "sensitivity.parameters=n amplitude", "time.steps=5000",
              "const.amplitude=100")
    ends = {k: each["meaningless_from_step"] for k, each in run.summary["sensitivity"].items()}
    assert ends == {"n": None, "amplitude": None}


@pytest.mark.parametrize("potential", ["10 + 100*(1 + tanh((t - t0)/1e-10))",
                                       "0.01 + 100*exp(-((t - t0)/2e-10)^2)"])
def test_a_pulse_is_not_taken_for_chaos(pic, potential):
    run = pic(OSCILLATION.replace("boundary.x = periodic", "boundary.x_lo.potential = 0"),
              f"boundary.x_hi.potential={potential}", "const.t0=2e-9", "time.step=1e-11",
              "time.steps=300", "species.e.density=1e11*(abs(x - L/2) < L/20)",
              "sensitivity.parameters=t0", "const.L=0.5")
    assert run.history["sensitivity.t0.valid"].all() and run.history["d(e.vx)/d(t0)"].any()


def test_absorption_ends_the_run(pic):
    run = pic(ROUND, "sensitivity.parameters=V", "time.steps=100", "output.history_every=1",
              status=1)
    step = int(re.search(r"step (\d+): a surface has absorbed", error_of(run))[1])
    assert "scan.const.V" in error_of(run) and run.history["step"][-1] == step - 1


@pytest.mark.parametrize("deck, keys, cause", [
    (DISCHARGE[1], ["voltage"], "effect of collisions; use scan.const.voltage"),
    (OSCILLATION, ["m"], "no const named m"),
    (OSCILLATION, ["n n"], "twice"),
    (OSCILLATION, ["a b c d e f g h i"], "8"),
    (OSCILLATION, ["q", "const.q=3", "time.steps=q"], "neither the particles nor the field"),
    (OSCILLATION, ["n", "particles.gather=energy"], "force jumps"),
    (OSCILLATION, ["n", "species.e.target_per_cell=8"], "merging"),
    (OSCILLATION, ["q", "const.q=0.004", "species.e.density=n*(x < q)"], "may jump as q changes"),
    (OSCILLATION, ["q", "const.q=2.5", "const.n=1e15*floor(q)"], "may jump as q changes"),
    (OSCILLATION, ["q", "const.q=0", "species.e.temperature=q"], "no finite derivative"),
    (OSCILLATION, ["q", "const.q=0", "species.e.density=q"], "no particle carries"),
    (OSCILLATION, ["q", "const.q=0", "species.e.density=q + n*(x < 0.004)"], "no particle to"),
    (OSCILLATION, ["q", "const.q=64", "grid.cells=q"], "grid.cells depends on q"),
    (MIRRORS, ["n", "boundary.x_hi.particles=absorb"], "is warm and touches x_hi"),
    (MIRRORS, ["n", "boundary.x_hi.potential=0"], "effect of reflection"),
    (MIRRORS, ["q", "const.q=0", "boundary.x_hi.normal_field=q"], "at a reflecting wall"),
    (ROUND, ["q", "const.q=0.005", "electrode.lens.inside=r > q"], "electrode.lens.inside depends"),
    (ROUND, ["V", "electrode.lens.capacitance=1e-9"], "circuits"),
    (ROUND, ["V", "electrode.lens.yield.e=0.1"], "emission"),
    (ROUND, ["q", "const.q=0.006", "grid.size=q, 0.016"], "all axes stretch alike"),
    (CLOUD, ["T", "particles.relativistic=true"], "relativistic loading"),
], ids=lambda value: value if isinstance(value, str) and "\n" not in value else "")
def test_a_deck_that_would_give_wrong_derivatives_is_refused(pic, deck, keys, cause):
    run = pic(deck, f"sensitivity.parameters={keys[0]}", *keys[1:], status=2)
    assert cause in error_of(run) and not run.dir.exists()


@pytest.mark.slow
def test_newtons_method_focuses_the_beam(tmp_path):
    done = subprocess.run([sys.executable, LENS.with_name("focus.py"), PIC], cwd=tmp_path,
                          capture_output=True, text=True, check=True)
    misses = np.abs(np.array(re.findall(r"miss = (\S+)", done.stdout), float))
    assert len(misses) <= 6 and misses[0] > 1e-4 and misses[-1] < 1e-9
