"""Every key does something, and the manual lists them all."""

import re
import subprocess

import pytest

from harness import PIC, ROOT, run_pic
from results import DECKS, DISCHARGE, differences, everything, final_state, keys_of

TABLE = f"process.exchange.table={DECKS / 'table.dat'}"
LXCAT = f"gas.G.lxcat={DECKS / 'lxcat.txt'}"
DUST = keys_of("species.dust", density=1e14, particles_per_cell=1, mass=1e-29, charge_e=1)
SECOND_GAS = keys_of("gas.H", density=1e21, mass_amu=4)
TRACER = SECOND_GAS + keys_of("species.tracer", density=1e14, particles_per_cell=1, ion_of="H")
OTHER_ANIONS = keys_of("species.others", density=0, mass_amu=9, charge_e=-1)
SCREENED = "collisions.scattering=screened_coulomb"
THIRD_BODY = [*SECOND_GAS, "process.excite.scale=1e-21"]
COULOMB = keys_of("process.pair", type="coulomb", species="electrons", partner="electrons")
RECOMBINE = keys_of("process.pair", type="recombination", species="electrons", partner="ions",
                    rate_coefficient=1e-8)
SETS = [f"gas.G.lxcat={DECKS / 'lxcat_sets.txt'}", "gas.G.database=First"]
MERGE = "species.electrons.target_per_cell=10"
AREA = "grid.transverse_size=1"
WAVE = [f"table.wave.file={DECKS / 'table.dat'}", "table.wave.scale=1e20",
        "boundary.x_hi.potential=wave(1e10*t)"]
PLATE = ["electrode.a.inside=x > 40*dx"]
GLASS = keys_of("dielectric.a", inside="x > 40*dx", permittivity=2)
GUN = keys_of("source.s", species="electrons", surface="x_lo", current_density=100)
RELEASE = keys_of("tracer.t", species="electrons", release=1e6)
FIELD_MAP = f"external.B_table={DECKS / 'field.dat'}"

# Keys that several kinds of surface have, less the prefix.
OF_CIRCUITS = {
    "floating": ["floating=true"],
    "current": ["current=1"],
    "resistance": ["resistance=1"],
    "inductance": ["inductance=1e-9"],
    "capacitance": ["capacitance=1e-9"],
    "initial_charge": ["initial_charge=1e-8", "floating=true"],
}
OF_SURFACES = {
    "particles": ["particles=reflect"],
    "particles.NAME": ["particles.electrons=diffuse"],
    "reflectivity.NAME": ["reflectivity.electrons=0.5", "particles=reflect"],
    "temperature": ["temperature=300", "particles=diffuse"],
    "yield.NAME": ["yield.electrons=0.5"],
    "secondary": ["secondary=anions", "yield.electrons=0.5"],
    "secondary_temperature_eV": ["secondary_temperature_eV=5", "yield.electrons=0.5"],
}

# A key's use, and then what else both runs need.
CHANGE_THE_PHYSICS = {
    "const.NAME": ["const.voltage=61"],
    "seed": ["seed=2"],
    "tracer.NAME.density": ["tracer.t.density=1e12", *RELEASE],
    "tracer.NAME.species": ["tracer.t.species=ions", *RELEASE],
    "tracer.NAME.release": ["tracer.t.release=E", *RELEASE],
    "tracer.NAME.every": ["tracer.t.every=2", *RELEASE],
    "tracer.NAME.process": ["tracer.t.process=excite", *RELEASE],
    "tracer.NAME.yield": ["tracer.t.yield=2", "tracer.t.process=excite"],
    "tracer.NAME.lifetime": ["tracer.t.lifetime=1e-8", *RELEASE],
    "tracer.NAME.diffusion": ["tracer.t.diffusion=1", *RELEASE],
    "tracer.NAME.reflected_by": ["tracer.t.reflected_by=x_lo", "tracer.t.diffusion=1", *RELEASE],
    "grid.cells": ["grid.cells=51"],
    "grid.size": ["grid.size=51*dx"],
    "grid.origin": ["grid.origin=1e-3"],
    "time.step": ["time.step=3e-11"],
    "time.steps": ["time.steps=39"],
    "time.end": ["time.end=1e-9"],
    "boundary.AXIS": ["boundary.x=periodic"],
    "boundary.WALL.potential": ["boundary.x_lo.potential=1"],
    "boundary.WALL.normal_field": ["boundary.x_lo.normal_field=9", "boundary.x_lo.normal_field=0"],
    "boundary.WALL.potential_at": ["boundary.x_hi.potential_at=20*dx"],
    "grid.geometry": ["grid.geometry=cylindrical", "grid.cells=10,4", "grid.size=10*dx,4*dx",
                      "species.electrons.density=4e15"],
    "grid.transverse_size": ["grid.transverse_size=2", AREA, "boundary.x_hi.current=1"],
    "table.NAME.file": [f"table.wave.file={DECKS / 'field.dat'}", *WAVE],
    "table.NAME.column": ["table.wave.column=3", *WAVE],
    "table.NAME.argument_column": ["table.wave.argument_column=3", "table.wave.column=2", *WAVE],
    "table.NAME.argument_step": ["table.wave.argument_step=2", "table.wave.column=2", *WAVE],
    "table.NAME.scale": ["table.wave.scale=2e20", *WAVE],
    "table.NAME.argument_scale": ["table.wave.argument_scale=2", *WAVE],
    "table.NAME.period": ["table.wave.period=5", *WAVE],
    "electrode.NAME.inside": ["electrode.a.inside=x > 41*dx", *PLATE],
    "electrode.NAME.potential": ["electrode.a.potential=3", *PLATE],
    "dielectric.NAME.inside": ["dielectric.a.inside=x > 41*dx", *GLASS],
    "dielectric.NAME.permittivity": ["dielectric.a.permittivity=3", *GLASS],
    "dielectric.NAME.surface_charge": ["dielectric.a.surface_charge=1e-8", *GLASS],
    "source.NAME.species": ["source.s.species=ions", *GUN],
    "source.NAME.surface": ["source.s.surface=x_hi", *GUN],
    "source.NAME.current_density": ["source.s.current_density=200", *GUN],
    "source.NAME.flux": ["source.s.flux=1e21", *GUN],
    "source.NAME.rate": ["source.s.rate=2e23", "source.s.rate=1e23", "source.s.species=ions"],
    "source.NAME.modulation": ["source.s.modulation=2", *GUN],
    "source.NAME.follows": ["source.s.follows=x_hi", *GUN],
    "source.NAME.temperature": ["source.s.temperature=1e4", *GUN],
    "source.NAME.temperature_eV": ["source.s.temperature_eV=1", *GUN],
    "source.NAME.drift": ["source.s.drift=1e6,0,0", *GUN],
    "source.NAME.energy_eV": ["source.s.energy_eV=30", *GUN],
    "source.NAME.weight": ["source.s.weight=1e10", *GUN],
    "external.B_table": [FIELD_MAP],
    "external.B_table_columns": ["external.B_table_columns=1,2,4,3", FIELD_MAP],
    "external.B_table_length": ["external.B_table_length=2", FIELD_MAP],
    "external.B_table_field": ["external.B_table_field=2", FIELD_MAP],
    "external.E": ["external.E=0,100,0"],
    "external.B": ["external.B=0,0,1e-3"],
    "solver.type": ["solver.type=none"],
    "solver.tolerance": ["solver.tolerance=0.1", "solver.type=hypre"],
    "solver.every": ["solver.every=2"],
    "gas.NAME.density": ["gas.G.density=3e21"],
    "gas.NAME.pressure": ["gas.G.pressure=10"],
    "gas.NAME.temperature": ["gas.G.temperature=500"],
    "gas.NAME.mass": ["gas.G.mass=1e-26"],
    "gas.NAME.mass_amu": ["gas.G.mass_amu=5"],
    "gas.NAME.lxcat": [LXCAT],
    "gas.NAME.target": ["gas.G.target=H", LXCAT],
    "gas.NAME.database": ["gas.G.database=Second", *SETS],
    "gas.NAME.skip": ["gas.G.skip=G -> A^- + B", *SETS],
    "gas.NAME.three_body_density": ["gas.G.three_body_density=1e25", *SETS],
    "gas.NAME.screening_eV": ["gas.G.screening_eV=9", SCREENED],
    "gas.NAME.opal_eV": ["gas.G.opal_eV=1", "collisions.sharing=opal"],
    "species.NAME.type": ["species.tracer.type=electron", *TRACER],
    "species.NAME.ion_of": ["species.tracer.ion_of=J",
                            "gas.J.density=0", "gas.J.mass_amu=1", *TRACER],
    "species.NAME.anion_of": ["species.others.anion_of=H", "species.others.anion_of=G",
                              *keys_of("gas.H", density=0, mass_amu=9),
                              *keys_of("species.others", density=1e14, particles_per_cell=1)],
    "species.NAME.lxcat_name": ["species.others.lxcat_name=A^-", *SETS, *OTHER_ANIONS],
    "species.NAME.mass": ["species.ions.mass=1e-26"],
    "species.NAME.mass_amu": ["species.ions.mass_amu=5"],
    "species.NAME.charge_e": ["species.dust.charge_e=2", *DUST],
    "species.NAME.density": ["species.ions.density=3e15"],
    "species.NAME.temperature": ["species.ions.temperature=300", "species.ions.temperature=0"],
    "species.NAME.temperature_eV": ["species.ions.temperature_eV=3"],
    "species.NAME.drift": ["species.ions.drift=3e4,2e4,0"],
    "species.NAME.particles_per_cell": ["species.ions.particles_per_cell=31"],
    "species.NAME.weight": ["species.ions.weight=1e10"],
    "species.NAME.loading": ["species.ions.loading=lattice"],
    "species.NAME.push_every": ["species.ions.push_every=2"],
    "species.NAME.frozen": ["species.dust.frozen=true", *DUST],
    "species.NAME.target_per_cell": [MERGE],
    "species.NAME.resample_every": ["species.electrons.resample_every=7", MERGE],
    "species.NAME.least_weight": ["species.electrons.least_weight=1e30",
                                  "species.electrons.target_per_cell=100"],
    "process.NAME.type": ["process.exchange.type=elastic"],
    "process.NAME.species": ["process.exchange.species=anions"],
    "process.NAME.gas": ["process.exchange.gas=H", *SECOND_GAS],
    "process.NAME.threshold_eV": ["process.excite.threshold_eV=6"],
    "process.NAME.products": ["process.attach.products=others", "species.anions.density=0",
                              *OTHER_ANIONS],
    "process.NAME.table": [TABLE],
    "process.NAME.column": ["process.exchange.column=3", TABLE],
    "process.NAME.argument_column": ["process.exchange.argument_column=3", TABLE],
    "process.NAME.argument_step": ["process.exchange.argument_step=1", "process.exchange.column=2",
                                   TABLE],
    "process.NAME.cross_section": ["process.excite.cross_section=3e-20"],
    "process.NAME.scale": ["process.excite.scale=2"],
    "process.NAME.third_body": ["process.excite.third_body=H", *THIRD_BODY],
    "process.NAME.partner": ["process.pair.partner=ions", *COULOMB],
    "process.NAME.rate_coefficient": ["process.pair.rate_coefficient=3e-8", *RECOMBINE],
    "process.NAME.coulomb_log": ["process.pair.coulomb_log=3", *COULOMB],
    "process.NAME.every": ["process.pair.every=4", *RECOMBINE],
    "process.NAME.scattering": ["process.excite.scattering=screened_coulomb"],
    "collisions.scattering": [SCREENED],
    "collisions.inelastic_scattering": ["collisions.inelastic_scattering=screened_coulomb"],
    "collisions.sharing": ["collisions.sharing=opal"],
    "particles.relativistic": ["particles.relativistic=true"],
    "collisions.sampling": ["collisions.sampling=exponential"],
    "particles.gather": ["particles.gather=energy"],
}
for pattern, prefix, cases, needs in (
        ("boundary.WALL", "boundary.x_hi", OF_CIRCUITS, [AREA]),
        ("electrode.NAME", "electrode.a", OF_CIRCUITS, [AREA, *PLATE]),
        ("boundary.WALL", "boundary.x_hi", OF_SURFACES, []),
        ("electrode.NAME", "electrode.a", OF_SURFACES, PLATE),
        ("dielectric.NAME", "dielectric.a", OF_SURFACES, GLASS)):
    for word, uses in cases.items():
        CHANGE_THE_PHYSICS[f"{pattern}.{word}"] = [f"{prefix}.{use}" for use in uses] + needs
PERIOD = "output.period=4e-10"
BULK = "distribution.d.species=electrons"
AT_WALL = [BULK, "distribution.d.surface=x_lo"]
LINE = keys_of("column.c", of="density_ions", axis="x")
PLANE = [*LINE, "grid.cells=6,5", "grid.size=6*dx,5*dx"]
CHANGE_A_DIAGNOSTIC = {
    "output.meshes": ["output.meshes=flux"],
    "output.period": ["output.period=8e-10", PERIOD],
    "output.phase_bins": ["output.phase_bins=3", PERIOD],
    "output.sample_every": ["output.sample_every=2", BULK],
    "probe.NAME.position": ["probe.p.position=dx", "probe.p.position=0"],
    "distribution.NAME.species": ["distribution.d.species=ions", BULK],
    "distribution.NAME.inside": ["distribution.d.inside=x > 9*dx", BULK],
    "distribution.NAME.surface": ["distribution.d.surface=x_hi", *AT_WALL],
    "distribution.NAME.max_eV": ["distribution.d.max_eV=70", BULK],
    "distribution.NAME.bins": ["distribution.d.bins=7", BULK],
    "distribution.NAME.angle_bins": ["distribution.d.angle_bins=7", *AT_WALL],
    "column.NAME.of": ["column.c.of=phi", *LINE],
    "column.NAME.axis": ["column.c.axis=y", *PLANE],
    "column.NAME.operation": ["column.c.operation=sum", *LINE],
    "column.NAME.accumulate": ["column.c.accumulate=forward", *LINE],
    "column.NAME.initial": ["column.c.initial=1e13", *LINE],
    "column.NAME.scale": ["column.c.scale=2", *LINE],
    "column.NAME.transform": ["column.c.transform=log", *LINE],
    "column.NAME.where": ["column.c.where=y > dx", *PLANE],
}
CHANGE_THE_OUTPUT = {
    "output.history_every": ["output.history_every=7"],
    "output.fields_every": ["output.fields_every=7"],
    "output.particles_every": ["output.particles_every=7"],
    "output.average_from": ["output.average_from=16"],
    "checkpoint.every": ["checkpoint.every=7"],
}
CHANGE_ONLY_THE_SPEED = {
    "grid.max_box": ["grid.max_box=9"],
    "particles.tile_cells": ["particles.tile_cells=4"],
    "particles.sort_every": ["particles.sort_every=2"],
    "particles.deposit": ["particles.deposit=tile64"],
    "particles.team_size": ["particles.team_size=3"],
    "parallel.gpu_wait": ["parallel.gpu_wait=sleep"],
}
HAVE_THEIR_OWN_TEST = {"data.dir", "data.source",
                       "output.dir", "output.overwrite", "output.swarm_every", "time.wall_limit",
                       "checkpoint.keep", "solver.max_iterations", "parallel.share",
                       "parallel.balance_every", "parallel.gpu_aware_mpi", "tracer.NAME.method",
                       "sensitivity.parameters", "scan.const.NAME", "scan.seeds", "scan.ranks"}

# Its walls are left to their defaults, so that they may be made periodic.
BASE = f"""
FILE = "{DECKS / 'plasma.in'}"
const.per_cell = 30
grid.cells = 50
grid.size  = 50*dx
external.E = voltage, 0, 0
"""


def listed_keys():
    return subprocess.run([PIC, "--keys"], capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return run_pic(tmp_path_factory.mktemp("base"), BASE)


def with_and_without(pic, base, use, *needs):
    return pic(BASE, *needs, use), pic(BASE, *needs, out="without") if needs else base


def test_every_key_is_covered():
    keys = set(re.findall(r"^\| `(.+?)` \|", listed_keys(), re.MULTILINE))
    uses = CHANGE_THE_PHYSICS | CHANGE_A_DIAGNOSTIC | CHANGE_THE_OUTPUT | CHANGE_ONLY_THE_SPEED
    assert keys == uses.keys() | HAVE_THEIR_OWN_TEST
    for key, (use, *_) in uses.items():
        assert re.match(re.sub("NAME|WALL|AXIS", r"\\w+", key) + "=", use)


@pytest.mark.parametrize("key", CHANGE_THE_PHYSICS)
def test_key_changes_the_physics(pic, base, key):
    one, other = with_and_without(pic, base, *CHANGE_THE_PHYSICS[key])
    assert differences(final_state(one), final_state(other), 1e-9)


@pytest.mark.parametrize("key", CHANGE_A_DIAGNOSTIC)
def test_key_changes_a_diagnostic(pic, base, key):
    tables = [{path.name: path.read_text() for path in run.dir.glob("*.csv")}
              for run in with_and_without(pic, base, *CHANGE_A_DIAGNOSTIC[key])]
    assert tables[0] != tables[1]


@pytest.mark.parametrize("key", CHANGE_THE_OUTPUT)
def test_key_changes_the_output_alone(pic, base, key):
    run = pic(BASE, *CHANGE_THE_OUTPUT[key])
    names = [sorted(path.name for path in each.dir.rglob("*")) for each in (run, base)]
    assert names[0] != names[1] or differences(everything(run), everything(base))
    assert not differences(final_state(run), final_state(base))


@pytest.mark.parametrize("key", CHANGE_ONLY_THE_SPEED)
def test_key_changes_no_result(pic, base, key):
    run = pic(BASE, *CHANGE_ONLY_THE_SPEED[key])
    assert not differences(everything(run), everything(base))
    if key == "particles.sort_every":
        assert run.summary["sorts"] > base.summary["sorts"]
    if key == "grid.max_box":
        assert "in 6 boxes" in run.stdout


def test_output_dir_and_overwrite(pic):
    assert pic(DISCHARGE[1], "checkpoint.every=40", out="a/b").summary["steps"] == 40
    pic(DISCHARGE[1], out="a/b", status=2)
    pic(DISCHARGE[1], "output.overwrite=true", out="a/b")


def test_swarm_every(pic):
    often, seldom = (pic(BASE, "solver.type=none", f"output.swarm_every={every}", out=f"{every}")
                     for every in (1, 2))
    energies = [run.summary["swarm"]["electrons"]["mean_energy_eV"] for run in (often, seldom)]
    assert energies[0] != energies[1]
    assert not differences(everything(often), everything(seldom))


def test_the_manual_has_the_current_keys():
    manual = ROOT / "docs" / "keys.md"
    assert manual.read_text() == listed_keys(), "run ./pic --keys > docs/keys.md"
