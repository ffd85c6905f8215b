"""Whole runs with the multigrid solver: against HYPRE and theory, on any ranks, and on a device."""

import re
import shutil

import h5py
import numpy as np
import pytest

from counts import count_step, report
from harness import EPS0, PIC, ROOT, needs_simulated_gpu, slow
from physics import assert_close, domain, electrons, fixed_ions, keys, near
from results import DECKS, DISCHARGE, HYPRE, assert_same, error_of, keys_of
from test_offsets import CASES, assert_only_phi_is_raised, raised_by

MULTIGRID = "solver.type=multigrid"
PROBE = ROOT / "benchmarks" / "decks" / "probe3d.in"
# A floating ball, a dielectric, and a wall behind a capacitor.
REACTOR = [DISCHARGE[3], "species.electrons.drift=3e6,-4e6,5e6", "boundary.z_hi.capacitance=1e-13",
           *keys_of("electrode.ball", inside="(x - 4*dx)^2 + (y - dx)^2 + (z - 5*dx)^2 < (2*dx)^2",
                    floating="true"),
           *keys_of("dielectric.slab", inside="z > 10*dx and x < 5*dx", permittivity=3),
           "time.steps=12", "output.average_from=2"]


def small_probe(cells):
    return [PROBE, f"grid.cells={cells},{cells},{cells}",
            *(f"species.{name}.particles_per_cell=1" for name in ("electrons", "ions"))]


@pytest.mark.parametrize("case", [REACTOR, slow([DECKS / "device.in"]), slow([DISCHARGE[1]])],
                         ids=["3D", "r-z", "1D"])
def test_a_discharge_agrees_with_hypre(pic, case):
    """The bound is that of HYPRE's own runs on different ranks."""
    run = pic(*case, MULTIGRID, "solver.tolerance=1e-12")
    assert run.summary["solver"] == "multigrid"
    assert_same(run, pic(*case, *HYPRE, out="hypre"), 1e-7)


@pytest.mark.parametrize("permittivity", [1e4, 1e8])
def test_a_slow_solve_still_meets_its_tolerance(pic, permittivity):
    """Slanted plates make conjugate gradients pause, with small changes but a large error."""
    deck = domain((128, 128), (1, 1), 1e-12, 0, "") + "boundary.y_hi.potential = 1\n"
    deck += keys("dielectric.plates", permittivity=permittivity,
                 inside="sin(40*(x + y)) > 0.5 and abs(x - 0.5) < 0.4 and abs(y - 0.5) < 0.4")
    exact = pic(deck, "solver.type=direct", out="direct").meshes()["phi"]
    assert_close(pic(deck, MULTIGRID, "solver.tolerance=1e-6").meshes()["phi"], exact, 1e-6)


@pytest.mark.parametrize("cells", [2, 3])
def test_a_tiny_singular_problem_that_is_solved_at_once(pic, cells):
    deck = domain((cells,), (1e-3 * cells,), 2e-10, 200) + fixed_ions(1e14)
    deck += electrons(density=1e14, temperature_eV=5, particles_per_cell=2)
    deck += keys("dielectric.slab", inside="x < 1e-3", permittivity=1, surface_charge=1e-8)
    exact = pic(deck, "solver.type=direct", out="direct").meshes()["phi"]
    assert_close(pic(deck, MULTIGRID).meshes()["phi"], exact, 1e-6)


@pytest.mark.parametrize("before, after, more", [
    (3, 2, ["parallel.balance_every=3"]),
    slow(2, 4, ["solver.every=2", "grid.cells=9,7,11"]),
    slow(1, 3, ["parallel.share=particles"])], ids=["boxes", "held", "particles"])
def test_ranks_boxes_and_restarts_change_no_bit(pic, before, after, more):
    whole = pic(*REACTOR, *more, out="whole")
    assert whole.summary["solver"] == "multigrid"
    pic(*REACTOR, *more, "time.steps=5", "checkpoint.every=5", "grid.max_box=4", ranks=before)
    assert_same(pic(*REACTOR, *more, "--restart", ranks=after), whole)


@pytest.mark.parametrize("solver", ["multigrid", "hypre"])
def test_a_checkpoint_without_the_earlier_potential_restarts(pic, solver):
    case = [*REACTOR, f"solver.type={solver}", "solver.tolerance=1e-12"]
    whole = pic(*case, "checkpoint.every=5", out="whole")
    older = whole.dir.parent / "older.h5"
    shutil.copy(whole.dir / "checkpoints" / f"step_{5:010d}.h5", older)
    with h5py.File(older, "r+") as file:
        del file["earlier_phi"]
    phi = pic(*case, "--restart", older).meshes()["phi"]
    assert np.abs(phi - whole.meshes()["phi"]).max() < 1e-9 * np.abs(phi).max()


@pytest.mark.parametrize("permittivity", [2, 1e4])
def test_a_coated_sphere_behind_a_capacitor(pic, permittivity):
    """An eighth of three concentric spheres. The coating's surface is a staircase, which lies
    within half a cell's diagonal of the sphere, and the capacitance grows with the coating."""
    inner, coated, outer, blocking = 0.3, 0.5, 0.95, 1e-11
    deck = domain((32, 32, 32), (1, 1, 1), 1e-9, 1, "")
    deck += "".join(keys(f"boundary.{axis}_{end}", normal_field=0)
                    for axis in "xyz" for end in ("lo", "hi"))
    deck += keys("electrode.ball", inside=f"x^2 + y^2 + z^2 < {inner}^2", potential=10,
                 capacitance=blocking)
    deck += keys("dielectric.coat", inside=f"x^2 + y^2 + z^2 < {coated}^2",
                 permittivity=permittivity)
    deck += keys("electrode.can", inside=f"x^2 + y^2 + z^2 > {outer}^2", potential=0)
    history = pic(deck).history
    least, most = (np.pi / 2 * EPS0 / ((1 / inner - 1 / r) / permittivity + 1 / r - 1 / outer)
                   for r in (coated - np.sqrt(3) / 64, coated + np.sqrt(3) / 64))
    volts = history["surface.ball.potential"][-1]
    assert least < blocking * (10 - volts) / volts < most


@pytest.mark.parametrize("case", ["cube", "solids", "no_wall", "circuits"])
def test_an_offset_changes_only_phi(pic, case):
    arguments = CASES[case], MULTIGRID
    assert_only_phi_is_raised(pic(*arguments, *raised_by("swinging")), pic(*arguments, out="0"),
                              "swinging")


def test_the_cost_of_a_probe_does_not_grow_with_the_contrast(pic):
    low, high = (pic(*small_probe(24), "time.steps=10", f"dielectric.glass.permittivity={value}",
                     out=value).summary["solver_iterations"] for value in ("1", "1e5"))
    assert low <= 5 * 11 and high <= 1.25 * low


def test_a_failure_to_converge_is_named(pic):
    run = pic(*REACTOR, "solver.max_iterations=1", status=1)
    assert "multigrid did not converge: after 1 iteration" in error_of(run)


def test_needle_shaped_cells_are_refused(pic):
    run = pic(domain((20, 20), (1, 1e6), 1e-9, 1, ""), MULTIGRID, status=2)
    assert "multigrid is accurate only up to" in error_of(run)


@pytest.mark.slow
def test_the_check_forecasts_its_memory(pic):
    """Set-up's own arrays are freed before the peak, which comes with the output."""
    deck = domain((80, 80, 80), (1, 1, 1), 1e-9, 1, "")
    forecast = re.search(r"(\S+) MB for the solver's", pic(deck, MULTIGRID, "--check").stdout)[1]
    multigrid, none = (pic(deck, f"solver.type={name}", out=name).summary["peak_host_bytes"]
                       for name in ("multigrid", "none"))
    assert multigrid - none == near(1e6 * float(forecast), 0.25)


class TestOnTheSimulatedGpu:
    pytestmark = needs_simulated_gpu

    def test_the_probe_copies_no_mesh(self):
        """A solve takes three launches for each iteration, and about a dozen more."""
        step = count_step(PIC, small_probe(16), 4, 7)  # after the first fits of the null rate
        print(report(step))
        assert step.launches <= 35
        assert step.bytes_copied("(to host)") + step.bytes_copied("(to device)") <= 1000
        (solver,) = (row for name, row in step.kernels.items() if "pic_mg_run" in name)
        assert 8 * solver["pinned_accesses"] < 2000 and solver["stack"] == 0  # only its sums
