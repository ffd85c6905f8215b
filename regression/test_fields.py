"""The potential and the field, against exact solutions of Poisson's equation."""

import numpy as np
import pytest

from harness import EPS0, M_E, Q_E
from physics import AXES, assert_close, domain, electrons, fixed_ions, integral, keys, nodes

both_solvers = pytest.mark.parametrize("solver", ["direct", "hypre"])
SIZE = (1.0, 0.8, 1.3)


def manufactured(walls):
    """Formulas for phi, its gradient and rho/eps0: a harmonic part that grows in time, and a part
    that a positive charge makes. `walls` has a word for each axis, such as DN or periodic."""
    k = {a: 2 * np.pi / length if ends == "periodic" else 1.5
         for a, length, ends in zip("yz", SIZE[1:], walls[1:])}
    k2 = sum(value**2 for value in k.values())

    def across(derived=None):
        return "".join(f"*(-{k[a]}*sin({k[a]}*{a} + 0.3))" if a == derived
                       else f"*cos({k[a]}*{a} + 0.3)" for a in k)

    decay = f"exp(-{np.sqrt(k2)}*x)" if k else "(1 - x)"
    slope = f"(-{np.sqrt(k2)}*{decay})" if k else "(-1)"
    along, level = f"((1 + t)*{decay} + cos(2*x + 1))", 5 + k2
    gradient = [f"((1 + t)*{slope} - 2*sin(2*x + 1)){across()} - {level}*x"]
    return (f"{along}{across()} - {level}*x*x/2", gradient + [along + across(a) for a in k],
            f"{level} + {4 + k2}*cos(2*x + 1){across()}")


def solution_errors(pic, solver, walls, n):
    """The largest errors of phi and of each component of E, at t = 2."""
    dims = len(walls)
    cells, size = (n, n + n // 4, n - n // 4)[:dims], SIZE[:dims]
    phi, gradient, source = manufactured(walls)
    periodic = [a for a, ends in zip(AXES, walls) if ends == "periodic"]
    deck = domain(cells, size, 1, 2, periodic) + fixed_ions(f"eps0/q_e*({source})")
    for axis, ends, slope in zip(AXES, walls, gradient):
        for end, kind, sign in zip(("lo", "hi"), ends, "+-"):
            if kind == "D":
                deck += keys(f"boundary.{axis}_{end}", potential=phi)
            elif kind == "N":
                deck += keys(f"boundary.{axis}_{end}", normal_field=f"0 {sign} ({slope})")
    deck += keys("solver", type=solver, tolerance=1e-10) + keys("grid", max_box=n // 2 + 1)
    meshes = pic(deck, out=f"out{n}").meshes()

    names = dict(zip(AXES, nodes(meshes["phi"], cells, size)), t=2, cos=np.cos, sin=np.sin,
                 exp=np.exp)
    errors = [meshes["phi"] - eval(phi, names)]
    errors += [meshes[f"E/{a}"] + eval(slope, names) for a, slope in zip(AXES, gradient)]
    return np.array([np.abs(error).max() for error in errors])


@both_solvers
@pytest.mark.parametrize("walls", ["DD", "ND", "DN ND", "DD NN", "NN DD", "ND periodic",
                                   "DN ND DN", "DD periodic ND"])
def test_second_order_convergence(pic, solver, walls):
    coarse, fine = (solution_errors(pic, solver, walls.split(), n) for n in (16, 32))
    order = np.log2(coarse / fine)
    # The next term of the error is smaller by k dx. Where two walls meet, the error of E goes as
    # dx^2 log(dx), which between these grids looks like an order of 1.68.
    assert order[0] == pytest.approx(2, abs=0.1)
    assert np.all((order[1:] > 1.68) & (order[1:] < 2.1)), order


@both_solvers
@pytest.mark.parametrize("imbalance", [None, 0, 1e-12], ids=["vacuum", "neutral", "nearly_neutral"])
def test_200_volts_give_a_linear_potential(pic, solver, imbalance):
    cells, size = (32, 12), (0.02, 0.01)
    deck = domain(cells, size, 1e-15, 2, "y") + keys("boundary.x_hi", potential=200)
    if imbalance is not None:
        deck += fixed_ions(1e15 * (1 + imbalance), 4)
        deck += electrons(density=1e15, frozen="true", loading="lattice", particles_per_cell=4)
    run = pic(deck, f"solver.type={solver}")
    meshes = run.meshes()
    # The default residual of 1e-6, times a condition number of some tens.
    assert_close(meshes["phi"], 1e4 * nodes(meshes["phi"], cells, size)[0], 2e-5)
    assert_close(meshes["E/x"], -1e4, 2e-4)
    assert_close(run.history["field_energy"], EPS0 / 2 * 1e8 * np.prod(size), 2e-5)


def cosine_potential(density, k, cells, size):
    """The amplitude of phi on the grid, for ions of one cosine mode and one to a cell: averaging
    to the centres and back gives cos^2 for each axis, and the Laplacian is the discrete one."""
    h = np.divide(size, cells)
    half = np.multiply(k, h) / 2
    return Q_E * density / EPS0 * np.prod(np.cos(half)**2) / np.sum((2 * np.sin(half) / h)**2)


@both_solvers
@pytest.mark.parametrize("periodic", ["xy", "y", ""])
def test_net_charge_without_a_dirichlet_wall_is_neutralized(pic, solver, periodic):
    cells, size, k = (24, 16), (1.0, 0.5), (2 * np.pi, 4 * np.pi)
    deck = domain(cells, size, 1, 1, periodic)
    deck += fixed_ions(f"1e9*(3 + cos({k[0]}*x)*cos({k[1]}*y))")
    for axis in sorted(set("xy") - set(periodic)):
        deck += keys("boundary", **{f"{axis}_{end}.normal_field": 0 for end in ("lo", "hi")})
    run = pic(deck, f"solver.type={solver}")
    assert "neutralizing background" in " ".join(run.summary["warnings"])
    phi = run.meshes()["phi"]
    x, y = nodes(phi, cells, size)
    exact = cosine_potential(1e9, k, cells, size) * np.cos(k[0] * x) * np.cos(k[1] * y)
    assert_close(phi - phi[0, 0], exact - exact[0, 0], 2e-5)


@both_solvers
@pytest.mark.parametrize("cells, aspect", [((16, 250), 1), ((16, 255), 1), ((31, 127), 1),
                                           ((32, 32), 20), ((32, 32), 1 / 20)], ids=str)
def test_awkward_grids_converge(pic, solver, cells, aspect):
    size = (cells[0] * 1e-3, cells[1] * 1e-3 * aspect)
    k = (np.pi / size[0], 2 * np.pi / size[1])
    deck = domain(cells, size, 1, 1, "y")
    run = pic(deck + fixed_ions(f"1e12*sin({k[0]}*x)*(1 + cos({k[1]}*y))"), f"solver.type={solver}")
    phi = run.meshes()["phi"]
    x, y = nodes(phi, cells, size)
    exact = np.sin(k[0] * x) * (cosine_potential(1e12, (k[0], 0), cells, size)
                                + cosine_potential(1e12, k, cells, size) * np.cos(k[1] * y))
    assert_close(phi, exact, 2e-5)
    # Multigrid needs about 10 iterations; unaided conjugate gradients would need hundreds.
    assert run.summary.get("solver_iterations", 0) <= 40


@pytest.mark.slow
def test_charge_where_ranks_meet_a_wall(pic):
    size = (1.0, 1.0)
    deck = domain((12, 12), size, 1, 1, "") + keys("boundary.y_lo", normal_field=0)
    deck += fixed_ions("1e9*(y < 0.01)*(abs(x - 0.5) < 0.2) + 2e9*(x < 0.01)", 4)
    deck += keys("solver", type="hypre", tolerance=1e-12)
    one, *others = (pic(deck, ranks=ranks, out=f"out{ranks}") for ranks in (1, 2, 3, 4))
    for run in others:
        assert np.array_equal(run.meshes()["rho"], one.meshes()["rho"])
        assert_close(run.meshes()["phi"], one.meshes()["phi"], 1e-10)
        assert_close(integral(run.meshes()["density_i"], size), run.history["i.number"][-1], 1e-12)


@both_solvers
def test_field_is_held_between_solves(pic, solver):
    dt, steps, every = 1e-10, 7, 3
    deck = domain((8, 4), (1.0, 1.0), dt, steps, "y")
    deck += keys("boundary.x_hi", potential=f"1 + t/{dt}") + keys("output", fields_every=1)
    deck += electrons(density="1e-3*(abs(x - 0.5) < 0.2)", loading="lattice", particles_per_cell=1)
    run = pic(deck + keys("solver", type=solver, every=every, tolerance=1e-10))
    held = 1 + np.arange(steps + 1) // every * every
    for step, voltage in enumerate(held):
        assert_close(run.meshes(step)["E/x"], -voltage, 1e-8)
    kicks = (1 + 7) / 2 * 6 + 7  # the true integral up to the last solve, and one step since
    assert_close(run.history["e.vx"][-1], Q_E / M_E * kicks * dt, 1e-8)
