"""Electrodes and dielectrics: their fields, and the particles that they stop."""

import re

import numpy as np
import pytest

from harness import EPS0, Q_E, slow
from physics import (AXES, assert_close, assert_count, domain, electrons, integral, ions, keys,
                     near, nodes, rings, vectors)
from results import PROMPT_EXIT, error_of, warnings_of

TIGHT = "solver.tolerance = 1e-11\n"
GLASS = keys("dielectric.glass", inside="x < 1e-3", permittivity=4)


@pytest.mark.parametrize("cells, ranks", [((20,), 1), ((20, 6), 2), ((10, 4, 4), 3)], ids=str)
def test_two_layers_in_a_capacitor(pic, cells, ranks):
    size = (2e-3, 1e-3, 1e-3)[:len(cells)]
    deck = domain(cells, size, 1e-12, 0, "yz") + GLASS + TIGHT
    run = pic(deck, "boundary.x_hi.potential=100", ranks=ranks)
    meshes, face = run.meshes(), cells[0] // 2
    assert_close(meshes["phi"][face], 20, 1e-9)
    assert_close(meshes["E/x"][face:], -80e3, 1e-8)  # on the face, that of the open side
    assert_close(meshes["E/x"][:face], -20e3, 1e-8)
    capacitance = EPS0 * np.prod(size[1:]) / (1e-3 / 4 + 1e-3)
    assert run.history["field_energy"][0] == near(capacitance * 100**2 / 2, 1e-9)

    meshes = pic(deck, "dielectric.glass.surface_charge=1e-6", ranks=ranks).meshes()
    assert_close(meshes["phi"][face], 1e-6 * 1e-3 / (5 * EPS0), 1e-9)  # 22.59 V
    assert_close(meshes["sigma"][face], 1e-6, 1e-12)


@pytest.mark.parametrize("width, permittivity", [(1e-8, 1), (1, 1e15), (1e-5, 1e6)])
def test_the_direct_solver_keeps_weak_couplings_beside_strong_ones(pic, width, permittivity):
    """A floating layer, on thin cells. Plain LU is wrong here by up to the whole voltage."""
    deck = domain((16, 64), (width, 1), 1e-12, 0, "x") + "boundary.y_hi.potential = 1\n"
    deck += keys("dielectric.layer", inside="y > 0.25 and y < 0.75", permittivity=permittivity)
    drop = 0.5 / (1 + 1 / permittivity)
    exact = np.interp(np.linspace(0, 1, 65), [0, 0.25, 0.75, 1], [0, drop, 1 - drop, 1])
    assert_close(pic(deck, "solver.type=direct").meshes()["phi"][0], exact, 1e-13)


def test_a_neumann_wall_on_a_dielectric_gives_the_field_within_it(pic):
    deck = domain((20,), (2e-3,), 1e-12, 0, "") + GLASS + TIGHT
    assert_close(pic(deck, "boundary.x_lo.normal_field=5").meshes()["E/x"][10:], -20, 1e-8)


def test_an_electrode_overrides_a_dielectric_and_a_wall(pic):
    deck = domain((20,), (2e-3,), 1e-12, 0, "") + GLASS + TIGHT
    deck += keys("electrode.plate", inside="x < 0.33e-3", potential=100)
    phi = pic(deck).meshes()["phi"]
    assert np.all(phi[:4] == 100)
    assert phi[10] == near(100 / (1 + 0.67 / 4), 1e-5)


def ball(dims, cells, radius=0.2137):
    """At 1 V, amid a unit box whose walls have the potential of its field in the open."""
    square = "+".join(f"({a} - 0.5)^2" for a in AXES[:dims])
    exact = f"{radius}/sqrt({square})" if dims == 3 else f"log({square})/log({radius}^2)"
    deck = domain((cells,) * dims, (1,) * dims, 1e-12, 0, "") + TIGHT
    deck += keys("electrode.ball", inside=f"{square} < {radius}^2", potential=1)
    return deck + "".join(f"boundary.{a}_{end}.potential = {exact}\n"
                          for a in AXES[:dims] for end in ("lo", "hi"))


@pytest.mark.parametrize("dims, sizes", [(2, (24, 96)), slow(3, (16, 48))], ids=str)
def test_a_curved_electrode_is_second_order(pic, dims, sizes):
    errors = []
    for cells in sizes:
        meshes = pic(ball(dims, cells)).meshes()
        offsets = [x - 0.5 for x in nodes(meshes["phi"], (cells,) * dims, (1,) * dims)]
        r = np.maximum(np.sqrt(sum(x * x for x in offsets)), 0.2137)
        phi = 0.2137 / r if dims == 3 else np.log(r) / np.log(0.2137)
        field = offsets[0] * (0.2137 / r**3 if dims == 3 else -1 / (r * r * np.log(0.2137)))
        curvature = 2 / 0.2137**2 if dims == 3 else -1 / (0.2137**2 * np.log(0.2137))
        # The error of a straight line across one cell; stairs would give 10 to 70 times that.
        assert np.abs(meshes["phi"] - phi).max() < curvature / (8 * cells**2)
        errors.append(np.sqrt(np.mean((meshes["E/x"] - field)[r > 0.2137]**2)))
    # The field is second order, except within a cell of the surface, where it is at best first.
    assert np.log(errors[0] / errors[1]) / np.log(sizes[1] / sizes[0]) > 1.2


@pytest.mark.parametrize("share", [0, 1e-9, 1e-5, 1e-3, 0.02, 0.3, 0.5, 0.98, 0.9999, 1 - 1e-9])
def test_a_radius_swept_through_one_cell(pic, share):
    radius = 1e-3 + share * 1e-4
    deck = rings((200, 4), (0.02, 4e-4)) + keys("electrode.rod", inside=f"r < {radius!r}",
                                                potential=-50)
    run, r = pic(deck), np.arange(12, 201) * 1e-4
    assert run.summary["solver_iterations"] < 30
    assert_close(run.meshes()["phi"][12:, 0], -50 * np.log(r / 0.02) / np.log(radius / 0.02),
                 3e-4)  # the midpoint rule for 1/r


def flight(cells, size, dt, steps, **species):
    """Electrons that fly without a field."""
    return (domain(cells, size, dt, steps) + "solver.type = none\noutput.particles_every = 1000\n"
            + electrons(**species))


@pytest.mark.parametrize("kind, inside, ranks", [
    ("electrode", "abs(x - 0.505) < 0.005", 1), ("electrode", "abs(x - 0.5) < 0.001", 4),
    ("electrode", "x == 0.5", 1), ("dielectric", "abs(x - 0.505) < 0.005", 4),
])
def test_a_fast_beam_stops_at_a_thin_plate(pic, kind, inside, ranks):
    """At three cells a step, and on four ranks from another's box."""
    deck = flight((100, 4), (1, 0.04), 3e-8, 20, density="1e6*(abs(x - 0.2) < 0.1)",
                  drift=(1e6, 3e5, 0), particles_per_cell=4)
    deck += keys(f"{kind}.plate", inside=inside, **({"permittivity": 2} if kind[0] == "d" else {}))
    history = pic(deck, ranks=ranks).history
    assert history["e.macroparticles"][-1] == 0
    assert history["e.absorbed.plate"][-1] == near(history["e.number"][0], 1e-12)
    assert history["e.energy_to.plate"][-1] == near(history["e.energy"][0], 1e-12)


@pytest.mark.parametrize("dims, action", [(2, "reflect"), (2, "diffuse"), slow(3, "reflect")])
def test_a_gas_around_a_ball_stays_outside_and_uniform(pic, dims, action):
    square = "+".join(f"({a} - 0.5)^2" for a in AXES[:dims])
    deck = flight((24,) * dims, (1,) * dims, 1e-7, 30, density=1e6, temperature_eV=1,
                  particles_per_cell=40 if dims == 2 else 4)
    run = pic(deck + keys("electrode.ball", inside=f"{square} < 0.3^2", particles=action))
    history = run.history
    room = 1 - (np.pi * 0.3**2 if dims == 2 else 4 / 3 * np.pi * 0.3**3)
    assert history["e.number"][0] == near(1e6 * room, 0.005)
    assert np.ptp(history["e.macroparticles"]) == 0
    assert history["e.energy"][-1] == near(history["e.energy"][0], 1e-12)
    for step in (0, 30):
        particles = run.particles("e", step)
        r = np.linalg.norm(vectors(particles, "position") - 0.5, axis=1)
        assert r.min() > 0.3 - dims / (8 * 0.3 * 24**2)  # the sagitta of a cell's diagonal
        shell = np.pi * (0.35**2 - 0.3**2) if dims == 2 else 4 / 3 * np.pi * (0.35**3 - 0.3**3)
        assert_count(np.sum((0.3 < r) & (r < 0.35)), len(r) * shell / room)


def test_a_slanted_mirror_turns_a_beam(pic):
    deck = flight((20, 30), (1, 1), 2e-8, 20, density="1e6*(x < 0.1 and abs(y - 0.4) < 0.1)",
                  drift=(2e6, 0, 0), particles_per_cell=4)
    deck += keys("electrode.mirror", inside="x > y + 0.113 and 0.1 < y and x < 0.9",
                 particles="reflect")
    history = pic(deck).history
    assert_close([history["e.vx"][-1], history["e.vy"][-1]], [0, 2e6], 0.01)


def test_the_density_is_flat_up_to_a_solid(pic):
    deck = domain((8, 8), (8e-3, 8e-3), 1e-12, 0, "") + keys("electrode.block", inside="y > 6e-3")
    deck += keys("dielectric.corner", inside="x < 3e-3 and y < 2e-3", permittivity=3)
    meshes = pic(deck + electrons(density=1e10, loading="lattice", particles_per_cell=4)).meshes()
    expected = np.full((9, 9), 1e10)
    expected[:, 7:] = expected[:3, :2] = 0
    assert_close(meshes["density_e"], expected, 1e-12)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_dielectric_holds_the_charge_that_came_less_what_left(pic, ranks):
    deck = domain((30, 6), (3e-3, 6e-4), 2e-9, 30, "y") + GLASS + electrons()
    deck += ions(mass_amu=1, density="1e9*(abs(x - 1.5e-3) < 3e-4)", drift=(-1.2e5, 4e4, 0),
                 particles_per_cell=20)
    run = pic(deck + keys("dielectric.glass", secondary_temperature_eV=100, **{"yield.i": 2.3}),
              "grid.max_box=5", ranks=ranks)
    last = {name: column[-1] for name, column in run.history.items()}
    assert last["e.emitted.glass"] > 2 * last["i.absorbed.glass"] > 0
    charge = Q_E * (last["i.absorbed.glass"] + last["e.emitted.glass"] - last["e.absorbed.glass"])
    meshes = run.meshes()
    assert not np.delete(meshes["sigma"], 10, axis=0).any()
    assert integral(meshes["sigma"][10], (6e-4,)) == near(charge, 1e-12)
    assert last["surface.glass.collected"] == near(charge, 1e-12)
    assert meshes["phi"][10, :-1].mean() == near(
        charge / 6e-4 / (EPS0 * (4 / 1e-3 + 1 / 2e-3)), 1e-4)  # a slow electron is still on its way


@pytest.mark.parametrize("gather", ["momentum", "energy"])
def test_an_electron_falls_onto_a_plate_between_nodes(pic, gather):
    deck = domain((20,), (0.02,), 1e-11, 700, "") + TIGHT + keys("particles", gather=gather)
    deck += keys("electrode.anode", inside="x > 0.01537", potential=100)
    deck += electrons(density="1*(x < 1e-9)", loading="lattice", particles_per_cell=0.05)
    history = pic(deck).history
    energy = history["e.energy_to.anode"][-1] / history["e.absorbed.anode"][-1]
    assert energy / Q_E == near(100 * (1 - 0.5 / 15.37), 1e-5)


PLATE = ["electrode.a.inside=x < 0.3", "electrode.a.potential=1"]


@pytest.mark.parametrize("ranks", [1, slow(3)])
@pytest.mark.parametrize("overrides, cause", [
    (["electrode.wire.inside=abs(x - 0.55) < 0.01"], "the electrode wire covers no node"),
    ([*PLATE, "electrode.b.inside=x > 0.25", "electrode.b.potential=1 + t"],
     "the electrodes a and b overlap"),
    ([*PLATE, "electrode.b.inside=x > 0.25", "electrode.b.floating=true"],
     "the electrodes a and b overlap"),
    (["electrode.a.inside=x < 0.38", "electrode.b.inside=x > 0.32", "electrode.b.potential=1"],
     "the electrodes a and b overlap"),
    ([*PLATE, "electrode.b.inside=x > 0.25", "electrode.b.potential=1 + (abs(t - 2e-7) < 1e-10)",
      "time.steps=1000"], "the electrodes a and b overlap"),
    (["electrode.a.inside=x < 0.3", "electrode.a.floating=true", "boundary.x_hi.floating=true"],
     "that no electrode hides floats or has a circuit, so nothing is ground"),
    (["dielectric.d.inside=x <= 0.2", "dielectric.d.permittivity=2", "source.s.species=e",
      "source.s.rate=1e9*(x <= 0.2)"], "the source s lies inside the solid d"),
    ([*PLATE, "dielectric.d.inside=x < 0.2", "dielectric.d.permittivity=2"],
     "the dielectric d covers no cell"),
    (["dielectric.d.inside=x < 0.2", "dielectric.d.permittivity=2", "dielectric.f.inside=x < 0.5",
      "dielectric.f.permittivity=3"], "the dielectrics d and f overlap"),
    ([*PLATE, "source.s.species=e", "source.s.rate=1e9*(x < 0.25)"],
     "the source s lies inside the solid a"),
    (["electrode.a.inside=x < 0.33", "source.s.species=e", "source.s.rate=1e9*(x < 0.31)"],
     "the source s lies inside the solid a"),
    ([*PLATE, "source.s.species=e", "source.s.surface=x_lo", "source.s.current_density=1"],
     "source.s: no part of x_lo can emit"),
    (["electrode.a.inside=x - 0.31"], "must be a condition"),
    (["electrode.x_lo.inside=x < 0.3"], "another surface is already called x_lo"),
    ([*PLATE, "solver.type=direct", "grid.cells=4,4,4", "grid.size=1,1,1"],
     "direct takes no electrodes or dielectrics in 3D"),
    (["dielectric.d.inside=x < 0.2", "dielectric.d.permittivity=4*eps0"], "relative to vacuum"),
])
def test_senseless_geometry_is_refused(pic, overrides, cause, ranks):
    deck = domain((10,), (1,), 1e-9, 5, "") + electrons(density=1, particles_per_cell=10)
    run = pic(deck, *overrides, "--check", ranks=ranks, status=2, env=PROMPT_EXIT)
    assert cause in error_of(run)


def test_electrodes_less_than_a_cell_apart(pic):
    deck = domain((10,), (1,), 1e-9, 0, "") + keys("electrode.a", inside="x < 0.54", potential=1)
    history = pic(deck, "electrode.b.inside=x > 0.56", "boundary.x_lo.potential=1").history
    assert history["field_energy"][0] == near(EPS0 / 0.02 / 2, 1e-6)


def test_electrodes_of_one_potential_may_overlap(pic):
    deck = domain((10,), (1,), 1e-9, 0, "") + TIGHT
    run = pic(deck, *PLATE, "electrode.b.inside=0.2 < x and x < 0.5", "electrode.b.potential=2 - 1")
    assert_close(run.meshes()["E/x"][5:], 2, 1e-8)


def test_a_species_wholly_inside_a_solid_is_refused(pic):
    deck = domain((10,), (1,), 1e-9, 5, "") + electrons(density="x < 0.15", particles_per_cell=10)
    run = pic(deck, *PLATE, status=2)
    assert "puts all of e inside solids" in error_of(run) and not run.dir.exists()


def test_the_check_forecasts_the_memory_of_the_factors(pic):
    """Where the permittivity changes all over, few blocks of the factors are equal and shared."""
    deck = domain((90, 70), (1, 1), 1e-9, 0, "x")
    deck += keys("dielectric.foam", inside="sin(900*x*y + 300*x^2) > 0", permittivity=3)
    forecast = float(re.search(r"up to (\S+) MB .* factors", pic(deck, "--check").stdout)[1])
    taken = float(re.search(r"factors, which take (\S+)", pic(deck).stdout)[1])
    assert 0.7 * forecast < taken <= forecast


@pytest.mark.parametrize("asked", ["auto", "direct", "hypre"])
def test_a_grid_too_large_to_factor_goes_to_another_solver(pic, asked):
    run = pic(rings((1500, 1500), (1, 1)), f"solver.type={asked}", "--check")
    assert re.search("solver +(hypre|multigrid)", run.stdout)
    assert ("too large for the direct solver" in warnings_of(run)) == (asked != "hypre")
