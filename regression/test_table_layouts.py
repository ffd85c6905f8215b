"""Files in the shapes that instruments and magnet codes write. The numbers are made up."""

import numpy as np
import pytest

from chamber import beam, chamber, process
from physics import assert_close, domain, electrons, keys, rings
from results import assert_same, error_of, warnings_of

RAMP = domain((4,), (1,), 1e-6, 3, "") + """
boundary.x_hi.potential = w(t)
table.w.file = w.csv
output.history_every = 1
"""
VOLTS = [0, 10.5, -20, 30]


def samples(form):
    """A line for each sample: its number n, its time t in s, its volts v, and another channel o."""
    return "".join(form.format(n=n, t=f"{n * 1e-6:.3e}", v=v, o=1.5 - n % 2) + "\n"
                   for n, v in enumerate(VOLTS))


def beside(settings, form):
    return "".join(f"{left}{row}\n" for left, row in zip(settings, samples(form).splitlines()))


SETTINGS = ["Record Length,4.0e+00,", "Trigger Position,50%,", "Source,CH1,", ",,"]
NUMBERED = "X,CH1,Start,Increment,\nSequence,Volt,0.0e+00,1.0e-06\n" + samples("{n},{v},")
TWO_CHANNELS = "x-axis,1,2\nsecond,Volt,Volt\n" + samples("{t},{o},{v}")

# The text, its keys, and a part of its warning.
WAVEFORMS = {
    "settings beside": (beside(SETTINGS, ",  {t},  {v},"), {}, ""),
    "settings beside, column given": (beside(SETTINGS, ",{t},{v},"), {"column": 5}, ""),
    "settings beside, both given": (beside(SETTINGS, ",{t},{o},{v}"),
                                    {"argument_column": 4, "column": 6}, ""),
    "settings beside, with tabs": (beside(SETTINGS, ",{t},{v}").replace(",", "\t"), {}, ""),
    "settings beside, with units": (
        beside(['"Record Length",4,"Points"', '"Sample Interval",1e-6,s', '"",,', '"",,'],
               ",{t},{v}"), {}, ""),
    "settings beside, under headings": (
        "Points,4,,Source,CH1\nModel,A,,Second,Volt\n" + beside(SETTINGS, ",{t},{v}"),
        {"column": "CH1"}, ""),
    "settings to the right": ("0,0,,Interval,1e-6\n1e-6,10.5\n2e-6,-20\n3e-6,30\n", {}, ""),
    "settings above": ("Model,A\nSample Interval,1e-6\nTrigger Point,0\n" + samples("{t},{v}"),
                       {}, ""),
    "segments": ("MAKER,7,Waveform\nSegments,1,SegmentSize,4\nSegment,TrigTime,Since\n"
                 "#1,01-Jan-2020 12:00:00,0\nTime,Ampl\n" + samples("{t},{v}"),
                 {"column": "ampl"}, ""),
    "rows without values": ("x-axis,1,2\nsecond,Volt,Volt\n-1e-6,,\n" + samples("{t},{v},{o}")
                            + "4e-6,,\n", {}, ""),
    "a row without values inside": (samples("{t},{v}").replace("10.5\n", "10.5\n1.5e-6,\n"), {},
                                    "from line 3"),
    "a channel that starts late": ("t,a,b\n-1e-6,1.5,\n" + samples("{t},{o},{v}"),
                                   {"column": "b"}, ""),
    "numbers as names": (TWO_CHANNELS, {"column": "2 Volt"}, ""),
    "an expression for the column": (TWO_CHANNELS, {"column": "max(1 + channel, 2)"}, ""),
    "row numbers": (NUMBERED, {}, "holds row numbers"),
    "row numbers, with tabs": (NUMBERED.replace(",", "\t"), {}, "holds row numbers"),
    "row numbers, scaled": (NUMBERED, {"argument_scale": 1e-6}, ""),
    "row numbers, with a step": (NUMBERED, {"argument_step": 1e-6}, ""),
    "row numbers from an earlier start": (
        "X,CH1,Start,Increment,\nSequence,Volt,-1e-6,1e-6\n0,7,\n"
        + "".join(f"{n + 1},{v},\n" for n, v in enumerate(VOLTS)), {}, "from -1e-06 s"),
    "row numbers, and a step with a unit": (
        "Time interval :,1.0us\nindex,CH1 (V)\n" + samples("{n},{v}"), {}, "steps of 1e-06 s"),
    "row numbers and times": ("Sample,Time (s),U (V)\n" + samples("{n},{t},{v}"), {}, ""),
    "an unnamed index": (",t,U\n" + samples("{n},{t},{v}"), {}, ""),
    "one column": (samples("{v}"), {"argument_step": 1e-6}, ""),
    "one column, named": ("XInc:,1e-6\nData:\n" + samples("{v}"),
                          {"argument_step": 1, "argument_scale": 1e-6, "column": 1}, ""),
    "one column and commas": ("CH1V,t0 = 0s, tInc = 1e-6,\n" + samples("{v:.3e},,"),
                              {"argument_step": 1e-6, "column": 1}, ""),
    "one column and commas, under settings": (
        "Length,4,\nScale,5,\nPosition,2,\nProbe,10,\nSampling Period,1e-6,\nWaveform Data,\n"
        + samples("{v},"), {"argument_step": 1e-6}, ""),
    "row numbers second": ("Time,Index,CH1\n" + samples("{t},{n},{v}"), {}, ""),
    "two times": ("Time (s),Time (us),CH1\n" + samples("{t},{n},{v}"), {}, ""),
    "row numbers, times and a step": ("Index,Time,CH1\n" + samples("{n},{t},{v}"),
                                      {"argument_step": 1e-6}, ""),
    "every second row": ("X,CH1,Start,Increment,\nSequence,Volt,0,5e-7\n"
                         + "".join(f"{2 * n},{v},\n" for n, v in enumerate(VOLTS)), {},
                         "argument_step = 1e-06"),
    "a sample rate": ("Sample Rate,1e6\nX,CH1\n" + samples("{n},{v}"), {}, "steps of 1e-06 s"),
    "a sample rate with a unit": ("Sampling rate: 1 MSa/s\nindex,U\n" + samples("{n},{v}"), {},
                                  "steps of 1e-06 s"),
    "a signal as the argument": ("U (V),I (A)\n" + samples("{t},{v}"), {}, ""),
    "a time as the values": ("t,lifetime (s),other\n" + samples("{t},{v},{o}"), {},
                             "set table.w.column = 3, or to 2"),
    "channels alone": ("CH1(V),CH2(V),t0 = 0s, tInc = 1e-6,\n" + samples("{o},{v},,"),
                       {"argument_step": 1e-6, "column": "CH2"}, ""),
    "an empty first column": ('"Trace","CH1","CH2"\n"Offset",0,0\n' + samples(",{o},{v}"),
                              {"argument_step": 1e-6, "column": 3}, ""),
    "a title of two words": ("# rise time\n" + samples("{t} {v}"), {}, ""),
    "time second": ("Volts;Time\n" + samples("{v};{t}").replace(".", ","), {}, ""),
    "text first": ("Stamp,Time,State,U\n" + samples("2020-01-01 12:00:0{n},{t},on,{v}"), {}, ""),
    "text between": (samples("{t} high {v}"), {"column": 3}, ""),
    "a line of units": ("Time,Channel A,Channel B\n(us),(V),(V)\n\n" + samples("{n},{o},{v}"),
                        {"column": "channel b", "argument_scale": 1e-6}, ""),
    "a count above": ("4\n" + samples("{t} {v}"), {}, ""),
    "a count and a step above": ("4 0 1e-6\n" + samples("{t} {v}"), {}, ""),
    "a numbered header": ("1. Setup\n2. Probe 10x\n1000 points\n" + samples("{t} {v}"), {}, ""),
    "numbers above the headings": ("2020 7.5\ntime volts\n" + samples("{t} {v}"), {},
                                   "w.csv:1: these numbers are taken as part of the header"),
}


def with_waveform(tmp_path, text, given):
    (tmp_path / "w.csv").write_text(text)
    return RAMP + keys("table.w", **given) + "const.channel = 2\n" * ("channel," in str(given))


@pytest.mark.parametrize("layout", WAVEFORMS)
def test_a_waveform_is_read(pic, tmp_path, layout):
    text, given, warning = WAVEFORMS[layout]
    run = pic(with_waveform(tmp_path, text, given))
    assert np.allclose(run.history["surface.x_hi.potential"], VOLTS, rtol=0, atol=1e-9)
    assert warning in warnings_of(run) and bool(warning) == ("table.w" in warnings_of(run))


@pytest.mark.parametrize("text, given, cause", [
    (samples("{v}"), {}, "give the step between rows with table.w.argument_step"),
    ("XInc:,2.5e-9\nData:\n" + samples("{v}"), {}, "table.w.argument_step = 2.5e-09"),
    ("CH1(V),CH2(V),t0 = 0s, tInc = 1e-6,\n0.5,2,,\n0.7,3,,\n", {}, "argument_step = 1e-06"),
    ("CH1,CH2\n0,5\n10,6\n20,7\n", {}, "give the step between rows with table.w.argument_step"),
    ("Length,3,\nSampling Period,1e-6,\nData,\n0,\n10,\n20,\n", {}, "argument_step = 1e-06"),
    ("X,Y\n0,0\n0.5,10\n1,20\n", {"argument_step": 1e-6}, "choose one with table.w.column"),
    ("index,U\n" + samples("{n},{v}"), {}, 'column 1 ("index") holds row numbers'),
    ("U (V),t (s)\n0,0\n10,1e-6\n", {}, "set table.w.argument_column = 2"),
    (samples("12:00:0{n},{o},{v}"), {}, "column 1 holds text"),
    ('"HResolution",1e-6,1e-6\n,0.5,2\n,0.7,3\n', {},
     "column 2 does not hold the time; set table.w.argument_step = 1e-06"),
    (samples("{t},on,{v}"), {}, "set table.w.column = 3"),
    (samples("{o},{v}"), {"argument_step": 1}, "choose one with table.w.column"),
    (samples("{o},{v},{t}"), {"argument_column": 3}, "choose one with table.w.column"),
    ("0,5\n7,25\n3,5\n", {"argument_step": 1, "column": 1}, "cannot tell decimal commas"),
    (TWO_CHANNELS, {"column": "CH3"}, 'one of "x-axis second", "1 Volt", "2 Volt"'),
    (TWO_CHANNELS, {"column": "Volt"}, "columns 2 and 3 are both headed"),
    (TWO_CHANNELS, {"column": 2.5}, "must be a heading or a whole number"),
    (TWO_CHANNELS, {"column": 2, "argument_column": 2}, "holds the argument"),
    (samples("{t},{v}"), {"column": "U"}, "no line above has a heading"),
    ("0,1.5,1\n1,2.5,\n2,3.5,1\n", {"column": 3}, "w.csv:2: column 3 is empty"),
    (beside(SETTINGS, ",{t},{v}").replace("10.5", "1O.5"), {}, "w.csv:2: '1O.5' in column 5"),
    ("t,U\nabout 0.5,1.5\n1,2.5\n2,3.5\n", {}, "w.csv:2: 'about 0.5' in column 1"),
    ("t U\n0 1\nt U\n1 2\n2 3\n", {}, "w.csv:3: text in the midst"),
])
def test_a_waveform_in_doubt_is_refused(pic, tmp_path, text, given, cause):
    assert cause in error_of(pic(with_waveform(tmp_path, text, given), status=2))


@pytest.mark.parametrize("headings", ["Time,A\n(ms),(kV)", "t [ms],U [kV]", "in ms,C1 in kV",
                                      "t/ms,U/kV", "time_ms,U_kV"])
def test_a_function_s_units_are_named_but_left_to_the_deck(pic, tmp_path, headings):
    deck = with_waveform(tmp_path, f"{headings}\n0,0\n0.5,2.5\n", {})
    run = pic(deck, "boundary.x_hi.potential=1e3*w(1e3*t)")
    assert_close(run.history["surface.x_hi.potential"][2], 10, 1e-12)
    assert "table.w.argument_scale = 0.001" in warnings_of(run)
    assert "table.w.scale = 1000" in warnings_of(run)


def test_check_shows_each_column(pic, tmp_path):
    shown = pic(with_waveform(tmp_path, TWO_CHANNELS, {"column": 3, "scale": 2}), "--check").stdout
    assert "w.csv, 4 rows in lines 3 to 6" in shown
    assert 'column 1 ("x-axis second"): the argument, from 0 to 3e-06\n' in shown
    assert 'column 2 ("1 Volt"): not used, from 0.5 to 1.5\n' in shown
    assert 'column 3 ("2 Volt"): the values, from -20 to 30, times 2\n' in shown


SIGMAS = [(0, 1.5), (10, 2.5), (20, 4.5)]
COLLIDING = (chamber(5) + electrons(**beam(2000, 2e6))
             + process("p", "elastic", "e", table="sigma.csv"))


def sigmas(form):
    return "".join(form.format(n=n, e=e, kev=e / 1000, s=s) + "\n"
                   for n, (e, s) in enumerate(SIGMAS))


@pytest.mark.parametrize("text, given", [
    ("Cross section (m2),Energy (eV)\n" + sigmas("{s}e-20,{e}"), {}),
    ("# sigma energy\n" + sigmas("{s}e-20 {e}"), {}),
    (",E,sigma\n" + sigmas("{n},{e},{s}e-20"), {}),
    ("E (keV)\tsigma (10^-16 cm^2)\n" + sigmas("{kev}\t{s}"), {}),
    ("E [eV];Q [\u00c5\u00b2]\n" + sigmas("{e};{s}"), {"scale": 1e-20}),
    ("note,b,a\n" + sigmas("as printed,{s}e-20,{e}"), {"argument_column": "a", "column": "b"}),
    (sigmas("{s}e-20 {e}"), {"argument_column": 2}),
    (sigmas("7.5 {e} {s}e-20 9e-20"), {"argument_column": 2}),
    (sigmas("{s}e-20"), {"argument_step": 10}),
    ("# Argon energy\n" + sigmas("{e} {s}e-20"), {}),
    (sigmas("{e},{s}e-20") + "30,\n", {}),
    ("E (eV),sigma (1e-20 m2)\n" + sigmas("{e},{s}e-20"), {}),
], ids=["energy second", "bare words", "index", "units", "scale", "named", "only one before",
        "next after", "step", "title", "gap", "converted already"])
def test_a_cross_section_is_read(pic, tmp_path, text, given):
    (tmp_path / "sigma.csv").write_text(sigmas("{e} {s}e-20"))
    plain = pic(COLLIDING, out="plain")
    (tmp_path / "sigma.csv").write_text(text, encoding="utf-8")
    assert_same(pic(COLLIDING + keys("process.p", **given)), plain, 1e-12)


@pytest.mark.parametrize("text, cause", [
    ("Elab (eV),Ecm (eV),sigma\n" + sigmas("{e},{e},{s}e-20"), "set process.p.column = 3"),
    ("U (V),E (eV),sigma\n" + sigmas("{e},{e},{s}e-20"), "set process.p.argument_column = 2"),
    ("3e-20 0\n1e-20 5\n2e-20 9\n", "set process.p.argument_column"),
])
def test_a_cross_section_in_doubt_is_refused(pic, tmp_path, text, cause):
    (tmp_path / "sigma.csv").write_text(text)
    assert cause in error_of(pic(COLLIDING, status=2))


def test_a_cross_section_is_not_guessed_among_the_columns_before_the_energy(pic, tmp_path):
    (tmp_path / "sigma.csv").write_text(sigmas("9e-20 {s}e-20 {e}"))
    refusal = error_of(pic(COLLIDING, "process.p.argument_column=3", status=2))
    assert "columns 1 and 2 could each hold the values; choose one with process.p.column" in refusal


MAGNETIZED = "solver.type = none\noutput.particles_every = 3\n" + electrons(
    density=1e10, temperature_eV=1, particles_per_cell=2)
PLANE = domain((3, 4), (0.03, 0.04), 1e-10, 3) + MAGNETIZED
RINGS = rings((3, 4), (0.03, 0.04), 1e-10, 3) + MAGNETIZED
FORMULAS = {PLANE: "external.B=-10*x*y, 0.01 - 0.125*y, 0",
            RINGS: "external.B=-10*r*z, 0, 0.01 - 0.125*z"}
IN_CM_AND_GAUSS = ["external.B_table_length=0.01", "external.B_table_field=1e-4"]


def points(form, outside=None):
    """Coordinates a and b in cm, and the components p and q in the plane and their norm m in G.
    `outside` is the form of the points that the domain does not need."""
    lines = []
    for a in (0, 2, 3, 5):
        for b in (-3, -1, 2, 4.5):
            p, q = -10.0 * a * b, 100 - 12.5 * b
            chosen = outside if outside is not None and (a == 5 or b == -3) and a + b < 9 else form
            lines.append(chosen.format(a=a, b=b, p=p, q=q, m=np.hypot(p, q), A=a / 100, B=b / 100,
                                       P=p / 1e4, Q=q / 1e4) + "\n")
    return "".join(lines)


REPORT = """A report
(Xmin,Ymin) = (0.0,-3.0)
X and Y increments:     3     3

    X     Y     Bx    By    |B|    Az     dBy/dy
  (cm)  (cm)   (G)   (G)    (G)  (G-cm)   (G/cm)
""" + points("{a} {b} {p} {q} {m} 7.5 -12.5")
WITH_NORM = ("% Length unit:  cm\n% r   z   mf.Br (G)   mf.Bz (G)   mf.normB (G)\n"
             + points("{a} {b} {p} {q} {m}"))
LISTED = " 4 4 1 2\n 1 X [CM]\n 2 Y [CM]\n 3 BX [GAUSS]\n 4 BY [GAUSS]\n 0 [CGS]\n"
VECTOR = 'Grid Output Min: [0mm 0mm 0mm] Max: [50mm 45mm 0mm]\nX, Y, Z, Vector data "B_Vector"\n'

MAPS = {
    "a report": (PLANE, REPORT, []),
    "a report, with units given": (PLANE, REPORT, IN_CM_AND_GAUSS),
    "x and y for r and z": (RINGS, REPORT, []),
    "a norm last": (RINGS, WITH_NORM, []),
    "a norm last, with units given": (RINGS, WITH_NORM, IN_CM_AND_GAUSS),
    "a list of headings": (PLANE, LISTED + points("{a} {b} {p} {q}"), []),
    "a vector's heading": (PLANE, VECTOR + points("{A} {B} 0  {P} {Q} 0"), []),
    "a meridian": (RINGS, VECTOR + points("{A} 0 {B}  {P} 0 {Q}"), []),
    "complex parts": (PLANE, "x [cm] y [cm] z [cm] BxRe [T] BxIm [T] ByRe [T] ByIm [T]\n-------\n"
                      + points("{a} {b} 2 {P} 0 {Q} 0"), []),
    "z first": (RINGS, "z,r,Bz,Br\n" + points("{B},{A},{Q},{P}"), []),
    "components in words": (
        RINGS, "% Length unit: cm\n% r    z    Magnetic flux density, z component (G)    "
        "Magnetic flux density, r component (G)\n" + points("{a} {b} {q} {p}"), []),
    "axes in words": (RINGS, "axial radial Baxial Bradial\n" + points("{B} {A} {Q} {P}"), []),
    "directions as components": (RINGS, "r z Axial Radial\n" + points("{A} {B} {Q} {P}"), []),
    "units above": (RINGS, "Field units: gauss\nLength units: cm\nr z Br Bz\n"
                    + points("{a} {b} {p} {q}"), []),
    "units in one line": (RINGS, "# Units: cm, gauss\n" + points("{a} {b} {p} {q}"), []),
    "one unit for several": (RINGS, "# r, z (cm), Br, Bz (G)\n" + points("{a} {b} {p} {q}"), []),
    "columns by number": (RINGS, points("iron {Q} {B} 1.5 {A} {P}"),
                          ["external.B_table_columns=5, 3, 6, 2"]),
    "columns between blanks": (PLANE, points("{A} {B} {P} {Q} {m}"),
                               ["external.B_table_columns=1 2 3 4 0"]),
    "columns by heading": (RINGS, WITH_NORM, ["external.B_table_columns=r, 2, Br, mf.Bz (G)"]),
    "NaN outside": (RINGS, points("{A} {B} {P} {Q}", "{A} {B} NaN NaN"), []),
    "empty outside": (RINGS, points("{A},{B},{P},{Q}", "{A},{B},,"), []),
    "missing outside": (RINGS, points("{A} {B} {P} {Q}", ""), []),
}


@pytest.mark.parametrize("layout", MAPS)
def test_a_map_is_read(pic, tmp_path, layout):
    deck, text, given = MAPS[layout]
    (tmp_path / "b.txt").write_text(text)
    run = pic(deck, "external.B_table=b.txt", *given)
    assert_same(run, pic(deck, FORMULAS[deck], out="formula"), 1e-12)
    assert "B_table" not in warnings_of(run)


@pytest.mark.parametrize("text, given, cause", [
    ("x y Hx Hy\n" + points("{A} {B} {p} {q}"), [], 'column 3 ("Hx") is not a component of B'),
    ("x y Bx |B|\n" + points("{A} {B} {p} {m}"), [], 'column 4 ("|B|") is not a component'),
    ("x y Bx By mu\n" + points("{A} {B} {p} {q} 1"), [], 'column 5 ("mu") is not a component'),
    (points("{A} {B} {p} {q} {m} 0 0"), [], "has 7 columns"),
    (REPORT, ["external.B_table_columns=1, 2, 3"], "the list has 3 columns"),
    (REPORT, ["external.B_table_columns=1, 2, 3, 3"], "column 3 twice"),
    (REPORT, ["external.B_table_columns=1, 2, 3, 8"], "the rows have only 7"),
    (REPORT, ["external.B_table_columns=X, Y, Bx, Bq"], 'no column is headed "Bq"'),
])
def test_a_map_in_doubt_is_refused(pic, tmp_path, text, given, cause):
    (tmp_path / "b.txt").write_text(text)
    error = error_of(pic(PLANE, "external.B_table=b.txt", *given, status=2))
    assert cause in error and "external.B_table_columns" in error


@pytest.mark.parametrize("text, given, warning", [
    (points("{a} {b} {p} {q} {m}"), IN_CM_AND_GAUSS, "equals the magnitude of columns 3 and 4"),
    ("along across Bl Bq\n" + points("{A} {B} {P} {Q}"), [], 'column 1 ("along") is taken as r'),
    ("# B in gauss\nr z Br Bz\n" + points("{A} {B} {p} {q}"), [], "B_table_field = 0.0001"),
    ("r z Br(gamma) Bz(gamma)\n" + points("{A} {B} {p} {q}"), [], '("Br(gamma)") is not known'),
    (WITH_NORM, ["external.B_table_length=0.1"], "gives a unit of 0.01"),
    ("x y Bx By Bz\n" + points("{A} {B} {P} {Q} 1"), [], "the headings do not fit the grid"),
])
def test_a_doubtful_map_gets_a_warning(pic, tmp_path, text, given, warning):
    (tmp_path / "b.txt").write_text(text)
    assert warning in warnings_of(pic(RINGS, "external.B_table=b.txt", *given, "--check"))


def test_the_saved_deck_reads_the_files_alike(pic, tmp_path):
    """A default that was saved with it would overrule the headings."""
    (tmp_path / "b.txt").write_text(WITH_NORM)
    (tmp_path / "sigma.csv").write_text("sigma (1e-16 cm2),E (eV)\n" + sigmas("{s},{e}"))
    (tmp_path / "w.csv").write_text(NUMBERED)
    deck = RINGS + keys("gas.G", density=1e23, mass_amu=40) + process(
        "p", "elastic", "e", table="sigma.csv")
    first = pic(deck, "external.B_table=b.txt", "table.w.file=w.csv",
                "external.E=0, 0, 1e3*w(1e-4*z)")
    assert_same(first, pic(first.dir / "deck.in", out="again"))
