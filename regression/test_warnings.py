"""Warnings about missing cross sections, drives, sheaths, short circuits and memory."""

import re

import numpy as np
import pytest

from chamber import beam, chamber, events
from messages import warnings_with
from physics import domain, electrons, ions, keys, near, process, rings, speed_of

ELASTIC = "ELASTIC\n{}\n1.36e-5\n-----\n0 1e-19\n100 1e-19\n-----\n"
IONIZATION = "IONIZATION\nG -> G^+\n10\n-----\n10 0\n100 5e-20\n-----\n"
SWARM = chamber(1) + electrons(**beam(10, 1e6))


@pytest.mark.parametrize("target, warns", [("G", False), ("e + G (ground)", True)])
def test_a_file_without_an_elastic_block(pic, tmp_path, target, warns):
    (tmp_path / "g.txt").write_text(ELASTIC.format(target) + IONIZATION)
    run = pic(SWARM, "gas.G.lxcat=g.txt", "--check")
    assert len(warnings_with(run, "no elastic")) == warns


@pytest.mark.parametrize("density, warns", [(1e20, True), (1e17, False)], ids=["half", "trace"])
def test_a_second_gas_without_an_elastic_process(pic, density, warns):
    deck = SWARM + process("bounce", "elastic", cross_section=1e-19)
    deck += keys("gas.H", density=density, mass_amu=32)
    deck += process("stick", "attachment", gas="H", cross_section=1e-22)
    found = warnings_with(pic(deck, "--check"), "no elastic")
    assert len(found) == warns and all("gas.H.lxcat" in each for each in found)


def test_a_gas_in_which_only_the_ions_collide(pic):
    deck = SWARM + keys("species.i", ion_of="G", **beam(10, 1e3))
    deck += process("swap", "backscatter", "i", cross_section=1e-19)
    assert warnings_with(pic(deck, "--check"), "no elastic")


def tabulated(folder, rows, count=80000, steps=1):
    (folder / "sigma.txt").write_text(rows)
    return (chamber(steps) + electrons(density=count, weight=1, temperature_eV=10)
            + process("p", "elastic", table="sigma.txt"))


def test_the_share_of_collisions_past_a_table_is_that_of_a_maxwellian(pic, tmp_path):
    """With a constant cross section, (1 + x) exp(-x) of them are above x kT."""
    deck = tabulated(tmp_path, "0 1e-19\n20 1e-19\n")
    (one,), (two,) = (warnings_with(pic(deck, ranks=n, out=f"out{n}"), "last row") for n in (1, 2))
    assert one == two and "process.p.table" in one and "at 20 eV" in one
    assert float(re.search(r"about (\d+)%", one)[1]) == pytest.approx(300 * np.exp(-2), abs=2)


@pytest.mark.parametrize("rows", ["0 1e-19\n100 1e-19\n", "0 1e-19\n20 0\n"], ids=["long", "zero"])
def test_a_table_that_is_long_enough_or_ends_at_zero(pic, tmp_path, rows):
    assert not warnings_with(pic(tabulated(tmp_path, rows, 5000)), "last row")


def test_rare_ionizations_past_their_table_are_not_lost_among_elastic_collisions(pic, tmp_path):
    (tmp_path / "g.txt").write_text(ELASTIC.format("G").replace("100 ", "1e4 ")
                                    + IONIZATION.replace("5e-20", "1e-21"))
    deck = chamber(20) + electrons(**beam(2000, speed_of(400))) + "gas.G.lxcat = g.txt\n"
    deck += "checkpoint.every = 10\n"
    run = pic(deck)
    assert events(run, "e.G.ionization1") < 0.02 * events(run, "e.G.elastic1")
    (warning,) = warnings_with(run, "last row")
    assert "e.G.ionization1" in warning and "gas.G.lxcat" in warning
    assert warnings_with(pic(deck, "--restart", "time.steps=30"), "last row") == [warning]


GAP = domain((8,), (1,), 1, 2000, "") + "boundary.x_hi.potential = 0\n"


@pytest.mark.parametrize("waveform, symptom", [
    ("sin(2*pi*t/4)", "period of"), ("sin(2*pi*t/10)", "period of"),
    ("sin(2*pi*t)", "period of"), ("sin(2*pi*t*1000)", "period of"),
    ("500*sin(2*pi*t/400) + 50*sin(2*pi*t/5)", "period of"),
    ("(t > 1500 and t < 1600)*sin(2*pi*t/3)", "period of"),
    ("sin(2*pi*t/6) > 0", "period of"), ("exp(-((t - 700.5)/0.3)^2)", "pulse"),
    ("sin(2*pi*t/16)", None), ("sin(2*pi*t/40) > 0", None), ("t/50 - floor(t/50)", None),
    ("100*(t > 0)", None), ("t", None), ("exp(-((t - 700)/20)^2)", None),
    ("sin(2*pi*t/400) + 0.01*sin(2*pi*t/3)", None), ("sin(t)^2 + cos(t)^2", None),
])
def test_a_waveform_is_judged_against_the_step(pic, waveform, symptom):
    run = pic(GAP + f"boundary.x_lo.potential = {waveform}\n", "--check")
    found = warnings_with(run, "cannot resolve")
    assert len(found) == bool(symptom)
    assert all(symptom in each and "boundary.x_lo.potential" in each for each in found)


def test_a_drive_is_judged_against_the_interval_between_solves(pic):
    run = pic(GAP + "boundary.x_lo.potential = sin(2*pi*t/40)\n", "solver.every=10", "--check")
    assert warnings_with(run, "cannot resolve it; lower time.step or solver.every")


def test_every_kind_of_drive_is_judged(pic):
    fast = "sin(2*pi*t/3)^2"
    deck = domain((16, 16), (1, 1), 1, 100, "") + "grid.transverse_size = 1\n" + electrons(weight=1)
    deck += keys("electrode.a", inside="abs(x - 0.3) < 0.1 and abs(y - 0.5) < 0.1")
    deck += keys("electrode.b", inside="abs(x - 0.7) < 0.1 and abs(y - 0.5) < 0.1")
    deck += keys("source.s", species="e", rate=1) + keys("source.w", species="e", surface="y_hi")
    deck += "boundary.x_hi.resistance = 50\n"
    drives = {"boundary.x_lo.potential": f"(abs(y - 0.8) < 0.05)*{fast}",
              "boundary.x_hi.potential": fast, "boundary.y_lo.normal_field": fast,
              "electrode.a.potential": fast, "electrode.b.current": fast,
              "source.s.modulation": fast, "source.w.flux": fast}
    run = pic(deck, *(f"{key}={value}" for key, value in drives.items()), "--check")
    assert {each.split()[1] for each in warnings_with(run, "cannot resolve")} == set(drives)


def slab(cells, periodic="", steps=0):
    """Its Debye length is 0.47 mm."""
    deck = domain((cells,), (0.02,), 5e-11, steps, periodic)
    deck += electrons(density=1e15, temperature_eV=4, particles_per_cell=50)
    return deck + ions(mass_amu=4, density=1e15, particles_per_cell=50)


@pytest.mark.parametrize("deck, warns", [
    (slab(22), True), (slab(64), False), (slab(8, "x"), False),
    (slab(8) + "boundary.x_lo.particles = reflect\nboundary.x_hi.particles = reflect\n", False),
], ids=["coarse", "fine", "periodic", "mirrors"])
def test_the_energy_gather_needs_a_resolved_sheath(pic, deck, warns):
    run = pic(deck, "particles.gather=energy", "time.steps=20")
    assert len(warnings_with(run, "sheath is not resolved")) == warns


def test_a_sheath_that_thins_during_the_run(pic):
    deck = slab(64, steps=400) + "particles.gather = energy\n"
    deck += keys("source.s", species=("e", "i"), rate=4e15 / 2e-8, temperature_eV=(4, 0.03))
    assert "by step" in warnings_with(pic(deck), "sheath is not resolved")[0]


@pytest.mark.parametrize("periodic", ["", "x"])
def test_the_energy_gather_is_recommended_only_without_sheaths(pic, periodic):
    (warning,) = warnings_with(pic(slab(8, periodic), "--check"), "Debye lengths wide")
    assert "grid.cells" in warning and ("particles.gather" in warning) == bool(periodic)


BOX = domain((16, 16), (1, 1), 1, 100, "")
POST = "electrode.e.inside = abs(x - 0.5) < 0.1 and y < 0.3\n"


@pytest.mark.parametrize("deck, wall", [
    (BOX + POST + "electrode.e.potential = 5\n", "y_lo"),
    (BOX + POST + "electrode.e.potential = sin(t/10)\n", "y_lo"),
    (BOX + POST + "electrode.e.floating = true\n", "y_lo"),
    (BOX + POST + "electrode.e.potential = 0\nboundary.y_lo.floating = true\n", "y_lo"),
    (BOX + keys("electrode.e", inside="y > 0.8", potential=5), "x_lo"),
    (rings((16, 16), (1, 1), periodic=False)
     + keys("electrode.e", inside="r < 0.2 and z > 0.7", potential=5), "z_hi"),
    (domain((8, 8, 8), (1, 1, 1), 1, 1, "x") + POST + "electrode.e.potential = 5\n", "y_lo"),
    (BOX + POST + "electrode.e.potential = 0\n", None),
    (BOX + POST + "electrode.e.potential = sin(t/10)\nboundary.y_lo.potential = sin(t/10)\n", None),
    (BOX + POST + "electrode.e.potential = 5\nboundary.y_lo.normal_field = 0\n", None),
    (BOX + POST.replace("y < 0.3", "y < 0.3 and y > 0.03") + "electrode.e.potential = 5\n", None),
    (BOX + "boundary.x = periodic\n" + keys("electrode.e", inside="y > 0.8", potential=5), None),
    (BOX + keys("electrode.e", inside="y > 0.8", potential=8)
     + "".join(f"boundary.{w}.potential = 10*y\n" for w in ("x_lo", "x_hi")), None),
], ids=["fixed", "driven", "floating", "floating wall", "plate", "r-z", "3D", "grounded",
        "same drive", "insulated", "gap", "hidden wall", "graded wall"])
def test_an_electrode_that_touches_a_wall_at_another_potential(pic, deck, wall):
    found = warnings_with(pic(deck, "--check"), "touches the wall")
    assert [each.split()[6] for each in found] == ([wall] if wall else [])


def injected(periodic, steps, rate):
    deck = domain((10,), (1,), 1e-9, steps, periodic) + "solver.type = none\n" + electrons(weight=1)
    return deck + keys("source.s", species="e", rate=rate, drift=(1e7, 0, 0))


def particle_megabytes(run):
    return float(re.search(r"(\S+) for particles", run.stdout)[1])


def test_the_memory_counts_what_the_sources_make(pic):
    run = pic(injected("x", 100, 2e12) + "source.s.modulation = t < 50e-9\n")
    assert run.history["e.macroparticles"][-1] == near(1e5, 0.01)
    assert particle_megabytes(run) == near(1e-6 * run.summary["particle_bytes"], 0.5)
    assert "about 1e+05 macroparticles at a time" in run.stdout and not warnings_with(run, "memory")


@pytest.mark.parametrize("periodic, extra, warns", [
    ("x", [], True), ("", [], False), ("x", ["species.e.target_per_cell=100"], False),
], ids=["kept", "absorbed", "merged"])
def test_sources_that_will_outgrow_the_memory(pic, periodic, extra, warns):
    run = pic(injected(periodic, 10**9, 1e13), *extra, "--check")
    found = warnings_with(run, "GB of memory")
    assert len(found) == warns and all("source.s.weight" in each for each in found)
    assert (particle_megabytes(run) > 1e8) == warns
