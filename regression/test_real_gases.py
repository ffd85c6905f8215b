"""Whole runs in real gases: avalanches in argon and in air, and a discharge in argon and oxygen."""

import re

import numpy as np
import pytest

from harness import EPS0, Q_E, reference_data
from physics import INPUTS, absorbed, integral
from results import DECKS, differences, final_state

AIR_CHARGES = {"electrons": -1, "N2_plus": 1, "O2_plus": 1, "anions": -1}


def air():
    path = reference_data("lxcat/air_Phelps_edited.txt")
    return DECKS / "air_avalanche.in", f"gas.N2.lxcat={path}", f"gas.O2.lxcat={path}"


def argon_oxygen():
    files = [reference_data(f"lxcat/{name}.txt")
             for name in ("Ar_Biagi7.1", "ion_Ar_Phelps", "SIGLO_2013_bolsig_bundle")]
    return (DECKS / "argon_oxygen.in", f'gas.Ar.lxcat="{files[0]}","{files[1]}"',
            f"gas.O2.lxcat={files[2]}")


def assert_charge_is_constant(history, charges):
    net = sum(q * (history[f"{name}.number"] + absorbed(history, name))
              for name, q in charges.items())
    assert np.ptp(net) < 1e-12 * history["electrons.number"].max()


def growth_between(history, low, high):
    number = history["electrons.number"]
    rows = (low < number) & (number < high)
    return np.polyfit(history["time"][rows], np.log(number[rows]), 1)[0]


def assert_is_an_avalanche(run, charges, field, size):
    history, meshes = run.history, run.meshes()
    number = history["electrons.number"]
    assert run.summary["solver"] == "hypre"
    # Only its dense end outgrows the grid.
    assert all(re.match(r"by step \d{5}, (cells|omega_p)", w) for w in run.summary["warnings"])
    assert number[-1] > 1e8 * number[0]
    assert run.summary["particle_bytes"] < 50e6
    assert_charge_is_constant(history, charges)
    assert integral(meshes["density_electrons"], size) == pytest.approx(number[-1], rel=1e-9)
    # Its own charge screens the field inside it, raises it at both ends, and slows its growth.
    assert np.average(-meshes["E/z"], weights=meshes["density_electrons"]) < 0.8 * field
    assert -meshes["E/z"].min() > 1.3 * field
    assert growth_between(history, 3e8, np.inf) < 0.75 * growth_between(history, 1e3, 1e6)
    # To cancel the field across a sphere of radius R takes about 3 pi eps0 E R^2 of charge.
    radius = (3 / (4 * np.pi) * number[-1] / meshes["density_electrons"].max())**(1 / 3)
    separated = integral(np.abs(meshes["rho"]), size) / 2
    assert 0.5 < separated / (3 * np.pi * EPS0 * field * radius**2) < 20
    assert separated < 0.2 * Q_E * number[-1]


@pytest.mark.slow
def test_avalanche_in_argon(pic):
    run = pic(INPUTS / "avalanche.in", "output.fields_every=13000")
    assert_is_an_avalanche(run, {"electrons": -1, "ions": 1}, 6e5, (24e-4, 24e-4, 36e-4))
    assert not run.summary["warnings"]


@pytest.mark.slow
def test_avalanche_in_air(pic):
    """On a coarser grid. Until its charge matters, it grows as the swarm does in the same field."""
    run = pic(*air(), "grid.cells=12,12,24", "species.electrons.density=10/(dx*5/3)^3*"
              "(x^2 + y^2 + (z - 10/3*dx)^2 < dx^2/4)")
    assert_is_an_avalanche(run, AIR_CHARGES, 1.47e6, (1e-3, 1e-3, 2e-3))
    swarm = pic(swarm_in_air(), *air()[1:], out="swarm").summary["swarm"]["electrons"]
    # Both have about 1% of noise.
    assert growth_between(run.history, 3e3, 3e6) == pytest.approx(swarm["growth_rate"]["value"],
                                                                  rel=0.05)


def swarm_in_air():
    gases = [line for line in (DECKS / "air_avalanche.in").read_text().splitlines()
             if line.startswith(("const.N", "const.field", "gas.", "collisions.", "time.step "))]
    return "\n".join(gases) + """
        grid.cells = 20
        grid.size = 1
        boundary.x = periodic
        solver.type = none
        external.E = field, 0, 0
        time.steps = 1500
        species.electrons.type = electron
        species.electrons.density = 4000
        species.electrons.weight = 1
        species.electrons.temperature_eV = 7
        """


def test_air_gives_the_same_bits_on_other_ranks_and_across_a_restart(pic):
    short = (*air(), "solver.type=direct", "grid.cells=6,6,10", "time.steps=120",
             "species.electrons.density=1e13*(z < gap/2)", "species.electrons.resample_every=30",
             "species.N2_plus.resample_every=50", "output.particles_every=120",
             "output.history_every=60")
    whole = pic(*short, out="whole")
    pic(*short, "time.steps=70", "checkpoint.every=70", "grid.max_box=4")
    assert not differences(final_state(pic(*short, "--restart", ranks=3)), final_state(whole))
    assert whole.history["electrons.macroparticles"][-1] != whole.history["electrons.number"][-1]
    assert_charge_is_constant(whole.history, AIR_CHARGES)


@pytest.mark.slow
def test_discharge_in_argon_and_oxygen(pic):
    run = pic(*argon_oxygen(), "time.steps=60*period", "output.average_from=50*period + 1",
              *(f"process.{name}.rate_coefficient=2e-10" for name in ("mutual_Ar", "mutual_O2")))
    history, average = run.history, run.average()
    events = {name.split(".", 1)[1].removesuffix(".events"): column[-1]
              for name, column in history.items() if name.endswith(".events")}
    assert_charge_is_constant(history, {"electrons": -1, "O_minus": -1, "Ar_plus": 1, "O2_plus": 1})

    # The sheaths hold the negative ions in, so each is there still or has recombined.
    assert absorbed(history, "O_minus")[-1] == 0 < events["mutual_Ar"]
    attached = sum(count for name, count in events.items() if "attachment" in name)
    assert history["O_minus.number"][-1] == pytest.approx(
        attached - events["mutual_Ar"] - events["mutual_O2"], rel=1e-9)
    assert events["transfer"] > 0
    assert history["O2_plus.number"][-1] + absorbed(history, "O2_plus")[-1] == pytest.approx(
        events["electrons.O2.ionization1"] + events["transfer"] - events["dissociative"]
        - events["mutual_O2"], rel=1e-9)

    density = {name: average[f"density_{name}"] for name in ("electrons", "O_minus", "Ar_plus",
                                                             "O2_plus")}
    bulk = {name: profile[52:77].mean() for name, profile in density.items()}
    assert bulk["electrons"] + bulk["O_minus"] == pytest.approx(bulk["Ar_plus"] + bulk["O2_plus"],
                                                                rel=0.01)
    assert not density["O_minus"][:8].any() and not density["O_minus"][-8:].any()
    assert 0.35 * 150 < average["phi"][64] < 0.55 * 150  # 3/8 to 1/2 of the drive, plus a few T_e
