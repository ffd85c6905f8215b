"""A potential that is added to every conductor changes no result but phi, by itself."""

import numpy as np
import pytest

from physics import domain, electrons, fixed_ions, keys
from results import assert_same, differences, everything

DT, STEPS = 5e-11, 8
# `raised` is 100 kV, or swings by as much from one step to the next.
OFFSETS = {"steady": (1e5, 0), "swinging": (3e4, 1e5)}
RAISED = f"steady + swing*sin(t/{DT})"


def walls(*names, potential=RAISED):
    return "".join(keys(f"boundary.{name}", potential=potential) for name in names)


def insulators(*names):
    return "".join(keys(f"boundary.{name}", normal_field=0) for name in names)


def plasma(*cells, periodic=""):
    return (keys("const", steady=0, swing=0, n=1e13)
            + domain(cells, tuple(n / 4000 for n in cells), DT, STEPS, periodic)
            + keys("solver", type="hypre") + keys("output", history_every=1)
            + electrons(density="n", temperature_eV=0.1, particles_per_cell=4) + fixed_ions(1e13))


BOX = plasma(24, 20) + walls("x_lo", "x_hi", "y_lo", "y_hi")
ROD = keys("electrode.rod", inside="(x - 2e-3)^2 + (y - 2e-3)^2 < 7e-4^2")
CASES = {
    "line": plasma(64) + walls("x_lo") + walls("x_hi", potential=f"{RAISED} + 0.1"),
    "box": BOX,
    "algebraic": plasma(31, 16, periodic="x") + walls("y_lo", potential=f"{RAISED} + 10*x")
    + keys("boundary.y_hi", normal_field=20),
    "cube": plasma(8, 8, 8, periodic="y") + walls("x_lo", "z_hi") + insulators("x_hi", "z_lo"),
    "cylinder": plasma(16, 16) + keys("grid", geometry="cylindrical")
    + walls("r_hi", "z_lo", "z_hi"),
    "solids": BOX + ROD + keys("electrode.rod", potential=f"{RAISED} - 0.1")
    + keys("dielectric.glass", inside="y > 4e-3", permittivity=6, surface_charge=1e-10),
    "no_wall": plasma(24, 20, periodic="x") + insulators("y_lo", "y_hi") + ROD
    + keys("electrode.rod", potential=RAISED),
    "floating": BOX + ROD + keys("electrode.rod", floating="true"),
    "circuits": plasma(24, 20, periodic="y") + keys("grid", transverse_size=1) + ROD
    + keys("electrode.rod", potential=RAISED) + keys("boundary.x_lo", floating="true")
    + keys("boundary.x_hi", potential=f"{RAISED} + 0.1", resistance=50, capacitance=1e-11),
}


def raised_by(offset):
    steady, swing = OFFSETS[offset]
    return f"const.steady={steady}", f"const.swing={swing}"


def assert_only_phi_is_raised(run, grounded, offset):
    steady, swing = OFFSETS[offset]
    found, expected = everything(run), everything(grounded)
    raised = steady + swing * np.sin(run.history["step"])
    # The last digit of 100 kV is 1e-11 V, and the plasma's potential is 3e-3 V.
    for name in "mesh phi", *(name for name in found if name.endswith(".potential")):
        difference = found.pop(name) - expected.pop(name)
        assert np.abs(difference - (raised[-1] if name == "mesh phi" else raised)).max() < 1e-9
    for name in [name for name in found if name.endswith(".current")]:  # a step's small change
        assert not differences({name: found.pop(name)}, {name: expected.pop(name)}, 2e-4)
    assert not differences(found, expected, 1e-6)
    assert run.summary["solver_iterations"] <= grounded.summary["solver_iterations"] + 2


@pytest.mark.parametrize("offset", OFFSETS)
@pytest.mark.parametrize("case", CASES)
def test_an_offset_changes_only_phi(pic, case, offset):
    deck = CASES[case]
    assert_only_phi_is_raised(pic(deck, *raised_by(offset)), pic(deck, out="0"), offset)


@pytest.mark.parametrize("case, ranks, share",
                         [("solids", 3, "boxes"), ("circuits", 2, "particles")])
def test_nor_does_it_on_several_ranks(pic, case, ranks, share):
    deck = CASES[case] + keys("parallel", share=share)
    assert_only_phi_is_raised(pic(deck, *raised_by("swinging"), ranks=ranks),
                              pic(deck, out="0", ranks=ranks), "swinging")


@pytest.mark.parametrize("case, every", [("box", 1), ("circuits", 1), ("circuits", 2)])
def test_a_restart_keeps_its_bits(pic, case, every):
    arguments = CASES[case], *raised_by("swinging"), f"solver.every={every}"
    pic(*arguments, "time.steps=5", "checkpoint.every=5")
    assert_same(pic(*arguments, "--restart"), pic(*arguments, out="whole"))


def test_an_empty_box_has_no_field(pic):
    deck = (domain((24, 20), (1, 1), DT, 2, "") + keys("solver", type="hypre")
            + walls("x_lo", "x_hi", "y_lo", "y_hi", potential=1e5))
    assert np.abs(pic(deck).meshes()["phi"] - 1e5).max() < 1e-10  # a few last digits


def test_nor_does_a_derivative_depend_on_the_offsets_own(pic):
    deck = (plasma(24, 20, periodic="y") + keys("sensitivity", parameters="n")
            + walls("x_lo", "x_hi", potential="steady*n/1e13")
            + keys("species.e", temperature_eV=0))
    found, expected = (pic(deck, f"const.steady={volts}", out=volts).history["d(field_energy)/d(n)"]
                       for volts in ("1e5", "0"))
    np.testing.assert_allclose(found, expected, rtol=1e-6)
