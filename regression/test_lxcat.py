"""LXCat files as users have them, and the keys that choose among their blocks."""

import re
from collections import Counter

import pytest

from harness import reference_data, run_pic

DECK = """
grid.cells = 4
grid.size = 1
time.step = 1e-13
time.steps = 1
solver.type = none
gas.G.density = 1e20
gas.G.mass_amu = 40
species.e.type = electron
species.e.density = 0
"""
FILES = ["Ar_Biagi7.1.txt", "Ar_IST.txt", "He_IST.txt", "He_Phelps.txt", "N2_SIGLO.txt",
         "N2_vib_IST.txt", "SIGLO_2013_bolsig_bundle.txt", "air_2011_MOMENTUM.txt",
         "air_Phelps_edited.txt", "ion_Ar_Phelps.txt", "ion_He_Phelps.txt",
         "mixed_electron_ion_2026.txt", "multi_gas_2017.dat"]
MIXED = "mixed_electron_ion_2026.txt"


def species(name, **keys):
    return [f"species.{name}.{key}={value}" for key, value in {"density": 0, **keys}.items()]


def block(keyword, reaction, threshold="", sigma=1e-20, comment=""):
    """Seven lines."""
    return f"{keyword}\n{reaction}\n{threshold}\n{comment}\n-----\n0 {sigma}\n-----\n"


def ion_block(ion, kind):
    """Seven lines."""
    return (f"\nSPECIES: {ion} / G\nPROCESS: {ion} + G -> , {kind}\nPARAM.: Mi = 40\n"
            "-----\n0 1e-19\n-----\n")


ELASTIC, IONIZATION = block("ELASTIC", "G"), block("IONIZATION", "G -> G^+", 15)
THREE_BODY = block("ATTACHMENT", "G", sigma=1e-40, comment="TIMES_N: CM3")
SETS = "".join(f"DATABASE: {name}\n{ELASTIC}{IONIZATION}"
               for name in ("Alpha-v2 (newer)", "Alpha (older)", "Beta database"))
ION_SETS = "".join(f"DATABASE: {name}\n{ion_block('G^+', 'Backscat')}" for name in ("Mu", "Nu"))


@pytest.fixture
def check(tmp_path):
    """Runs --check with the texts as the files a.txt, b.txt, ... of gas G."""
    def run(texts, *overrides, status=0):
        names = [f"{letter}.txt" for letter, _ in zip("abc", texts)]
        for name, text in zip(names, texts):
            (tmp_path / name).write_text(text)
        files = [f"gas.G.lxcat={','.join(names)}"] if names else []
        return run_pic(tmp_path, DECK, "--check", *files, *overrides, status=status)
    return run


def taken(run):
    """Each process's source, from the file's name on."""
    return dict(re.findall(r"^ +(\S+), above \S+ eV, from .*/([^/]+:\d+ .*)$", run.stdout, re.M))


def places(run):
    return [source.split()[0] for source in taken(run).values()]


def left_out(run):
    """The reason for each block."""
    return dict(re.findall(r"^  left out +/.*/([^/]+:\d+) \(.*\): (.*)$", run.stdout, re.M))


def count_blocks(path):
    """By target: a block starts at a keyword, or at an ion's SPECIES line."""
    text = path.read_text(encoding="latin-1")
    found = re.findall(r"^(?!COMMENT)[A-Z]{7,}\n(?:SPECIES: e / )?(\S+)|^SPECIES: \S+\^\+ / (\S+)",
                       text, re.M)
    return Counter(of_electron or of_ion for of_electron, of_ion in found)


@pytest.mark.parametrize("name", FILES)
def test_every_block_of_a_real_file_is_accounted_for(check, name):
    path = reference_data(f"lxcat/{name}")
    targets = count_blocks(path)
    assert targets
    overrides = [f"gas.G.lxcat={reference_data('lxcat/He_Phelps.txt')}", "gas.G.target=He"]
    for k, target in enumerate(targets):
        overrides += [f"gas.g{k}.lxcat={path}", f"gas.g{k}.target={target}",
                      f"gas.g{k}.density=1e20", f"gas.g{k}.mass_amu=40",
                      *species(f"i{k}", ion_of=f"g{k}")]
        if (name, target) == (MIXED, "O"):
            overrides.append(f"gas.g{k}.skip={MIXED}:236")
    run = check([], *overrides)
    found = Counter(process.split(".")[1] for process in taken(run))
    missing = {("SIGLO_2013_bolsig_bundle.txt", "Cl2"): 2, (MIXED, "O"): 1}
    for k, (target, blocks) in enumerate(targets.items()):
        assert found[f"g{k}"] == blocks - missing.get((name, target), 0), target
    assert len(left_out(run)) == sum(n for (file, _), n in missing.items() if file == name)

    densities = re.findall(r"three_body_attachment1, .* given for (\S+) m", run.stdout)
    assert densities == ["1e+22" if "2017" in name else "1e+06"] * ("O2" in targets)
    falls = re.findall(r":(\d+): the energy falls", run.stderr)
    assert falls == ["2218", "3840", "3965"] * ("bundle" in name)


def test_atomic_oxygen_has_two_ionization_blocks(check):
    run = check([], f"gas.G.lxcat={reference_data('lxcat/' + MIXED)}", "gas.G.target=O", status=2)
    assert f"gas.G.skip = {MIXED}:236 or {MIXED}:250" in run.stderr


def test_each_vibrational_level_can_be_a_gas(check):
    files = f"gas.G.lxcat={reference_data('lxcat/N2_vib_IST.txt')}"
    assert "gas.G.target = N2(X,v=3)" in check([], files, "gas.G.target=N2-vib").stderr
    run = check([], files, "gas.G.target=N2(X,v=3)")
    assert len(taken(run)) == 7 and "excited levels" not in run.stderr  # up to v = 10
    assert run.stdout.count("the reverse of") == 7


@pytest.mark.parametrize("choice, line", [("3", 32), ("alpha", 17), ("v2", 2), ("eta", 32)])
def test_a_set_is_chosen_by_number_or_name(check, choice, line):
    run = check([SETS, ion_block("G^+", "Backscat")], f"gas.G.database={choice}",
                *species("i", ion_of="G"))
    assert places(run) == [f"a.txt:{line}", f"a.txt:{line + 7}", "b.txt:2"]
    assert list(left_out(run).values()) == ["its set is not chosen by gas.G.database"] * 4
    assert "left out" not in run.stderr


def test_sets_of_ions_are_chosen_apart_and_only_if_needed(check):
    texts = [ELASTIC, ELASTIC, ION_SETS]
    run = check(texts, "gas.G.database=b.txt, Nu", *species("i", ion_of="G"))
    assert places(run) == ["b.txt:1", "c.txt:11"]
    run = check(texts, "gas.G.database=b.t")
    assert left_out(run)["c.txt:3"] == "no moving species is the projectile, G+"
    assert "left out 2 blocks" in run.stderr


def test_blocks_are_skipped_by_reaction_or_place(check, tmp_path):
    text = (block("EFFECTIVE", "G", sigma=1e-19) + block("EXCITATION", "G -> G(A,v=1)", 6)
            + IONIZATION + block("ATTACHMENT", "G -> G^-", sigma=1e-41) + THREE_BODY)
    run = check([text], f"gas.G.skip=G->G(A,v=1), {tmp_path / 'a.txt'}:22, a.txt:15")
    assert taken(run) == {
        "e.G.elastic1": "a.txt:1 (G), EFFECTIVE less 2 inelastic blocks",
        "e.G.three_body_attachment1": "a.txt:29 (G), three-body, given for 1e+06 m^-3"}
    assert left_out(run) == {f"a.txt:{n}": "it is named in gas.G.skip" for n in (8, 15, 22)}


def test_ions_take_their_blocks_and_are_formed_by_name(check):
    text = (THREE_BODY + block("ATTACHMENT", "G -> A^-+B") + block("IONIZATION", "G -> G^+(B)", 15)
            + block("IONIZATION", "G -> B+A^+", 18) + block("IONIZATION", "G -> B^++A", 19)
            + ion_block("H^+", "Charge exchange") + ion_block("H^+", "Backscat")
            + ion_block("A^-", "Isotropic"))
    run = check([text], "gas.other.density=0", "gas.other.mass_amu=40",
                "gas.other.lxcat=a.txt", "gas.other.target=G", "gas.H.density=0",
                "gas.H.mass_amu=40", *species("Gp", ion_of="G"), *species("Hp", ion_of="H"),
                *species("Op", ion_of="other"), *species("Gm", anion_of="G"),
                *species("Am", anion_of="G", lxcat_name="A-", mass_amu=16),
                *species("Ap", mass_amu=16, charge_e=1, lxcat_name="A^+"))
    formed = {name: source.partition("forms ")[2] for name, source in taken(run).items()}
    assert {name: ion for name, ion in formed.items() if ".G." in name} == {
        "e.G.three_body_attachment1": "Gm", "e.G.attachment1": "Am", "e.G.ionization1": "Gp",
        "e.G.ionization2": "Ap", "e.G.ionization3": "Gp", "Hp.G.charge_exchange1": "Gp",
        "Hp.G.backscatter1": "", "Am.G.elastic1": ""}
    assert formed["e.other.ionization1"] == "Op"
    assert re.search("species.Am has a mass of 16 amu, but .*a.txt:51 gives 40", run.stderr)


def test_an_ion_that_stands_in_for_another_is_reported(check):
    run = check([THREE_BODY + block("ATTACHMENT", "G -> A^-+B")],
                *species("Am", anion_of="G", lxcat_name="A^-"))
    assert "no species is G-, so e.G.three_body_attachment1 forms Am" in run.stderr


@pytest.mark.parametrize("text, overrides, message", [
    (SETS, [], "with gas.G.database: 1 = Alpha-v2 (a.txt:2, 2 blocks); 2 = Alpha (a.txt:17, "
               "2 blocks); 3 = Beta database (a.txt:32, 2 blocks)"),
    (SETS, ["gas.G.database=lph"], "a.txt:2 and a.txt:17 would count twice"),
    (SETS, ["gas.G.database=4"], "gas.G.database: '4' is none of the sets for G: 1 = Alpha-v2"),
    (f"{ELASTIC}***** G *****\n{ELASTIC}", [], "2 = unnamed (a.txt:9, 1 block)"),
    (f"{ELASTIC}+-+-+-\nOld\nDESCRIPTION: x\n+-+-+-\nCOMMENT\n{ELASTIC}", [], "2 = Old (a.txt:13"),
    (ION_SETS, species("i", ion_of="G"), "2 = Nu (a.txt:11, 1 block for G+)"),
    (ELASTIC, ["gas.G.skip=.txt:1"], "gas.G.skip: '.txt:1' is no block of G"),
    (ELASTIC + THREE_BODY, ["gas.G.skip=G"], "different kinds, at a.txt:1 and at a.txt:8"),
    (block("ELASTIC", "G", sigma=-1), [], "To leave the block out: gas.G.skip = a.txt:1"),
    (block("ATTACHMENT", "G", sigma=1e-41), [], "set gas.G.three_body_density"),
    (ELASTIC, ["gas.G.three_body_density=1e6"], "gas.G.three_body_density: does not apply"),
    (ELASTIC, ["gas.G.target=H"], "the targets are G; choose with gas.G.target"),
    (ELASTIC, species("i", ion_of="G", lxcat_name="H+"), "i.lxcat_name: does not apply"),
    (ELASTIC, species("i", ion_of="G", lxcat_name="G"), "names an ion of charge 0"),
    (ELASTIC, ["species.e.lxcat_name=G-"], "the species is an electron"),
    (IONIZATION, species("i", ion_of="G", lxcat_name="G+")
     + species("j", ion_of="G", lxcat_name="G^+"), "j.lxcat_name: i has the same one"),
    (None, ["gas.G.skip=G"], "the gas has no LXCat file"),
], ids=lambda value: value[-24:] if isinstance(value, str) and "\n" not in value else "")
def test_the_message_names_the_cause_and_the_key(check, text, overrides, message):
    assert message in check([text] if text else [], *overrides, status=2).stderr


def test_three_body_attachment_goes_as_the_density_squared(pic, tmp_path):
    (tmp_path / "a.txt").write_text(
        block("ATTACHMENT", "G", sigma=1e-24, comment="COMMENT: 3-body, as 2-body at 1.e16 cm-3"))
    count, speed, step, density = 40000, 1e6, 1e-11, 8e24
    electrons = species("e", density=1, particles_per_cell=count // 4, drift=f"{speed}, 0, 0")
    for overrides, reference in ([], 1e22), (["gas.G.three_body_density=4e22"], 4e22):
        run = pic(DECK, "gas.G.lxcat=a.txt", f"gas.G.density={density}", f"time.step={step}",
                  *electrons, *overrides, out=f"out{reference}")
        expected = count * density**2 * 1e-24 / reference * speed * step
        lost = count - run.history["e.macroparticles"][-1]
        assert abs(lost - expected) < 4 * expected**0.5  # Poisson


def test_forward_inelastic_collisions_beside_an_effective_set_get_a_warning(pic):
    case = [DECK, f"gas.G.lxcat={reference_data('lxcat/air_2011_MOMENTUM.txt')}", "gas.G.target=Ar",
            "species.i.ion_of=G", "--check"]
    assert "assumes isotropic" not in pic(*case, "collisions.scattering=screened_coulomb").stderr
    assert "assumes isotropic" in pic(*case,
                                      "collisions.inelastic_scattering=screened_coulomb").stderr
    assert "no process or source makes n" in pic(*case, "species.n.anion_of=G", status=2).stderr
