"""Waveforms and magnetic fields from tables of values."""

import numpy as np
import pytest

from harness import ROOT
from physics import assert_close, domain, electrons, keys, rings
from results import assert_same, error_of, warnings_of

PULSE = [(0, 0), (2, -10.5), (4, -10.5), (4, 3), (10, 0)]
DRIVEN = domain((4,), (1,), 5e-10, 50, "") + keys("table.pulse", file="pulse.csv",
                                                  argument_scale=1e-9, scale=2) + """
boundary.x_hi.potential  = 1 + pulse(t)
boundary.x_hi.resistance = 0
grid.transverse_size = 1
output.history_every = 1
"""


def write(path, rows, separator=",", before="", ending="\n"):
    path.write_bytes((before + "".join(separator.join(map(str, row)) + ending
                                       for row in rows)).encode())


@pytest.mark.parametrize("rows, form", [
    (PULSE, {}), (PULSE[::-1], {"separator": "\t"}),
    (PULSE, {"before": "\ufeffScope 3, channel 1\r\n\r\nt (ns),U (V)\r\n", "ending": "\r\n"}),
    ([(t, str(u).replace(".", ",")) for t, u in PULSE], {"separator": ";", "before": "t;U\n"}),
], ids=["plain", "falling", "titled", "decimal commas"])
def test_a_waveform(pic, tmp_path, rows, form):
    write(tmp_path / "pulse.csv", rows, **form)
    potential = pic(DRIVEN).history["surface.x_hi.potential"]
    assert_close(potential[[0, 1, 6, 11, 20, 45]], [1, -4.25, -20, 5.5, 1, 1], 1e-12)
    repeated = pic(DRIVEN, "table.pulse.period=1e-8").history["surface.x_hi.potential"]
    assert_close(repeated[41::2], potential[1:10:2], 1e-12)


@pytest.mark.parametrize("text, overrides, cause", [
    ("0 1\n2 1\n1 1\n3 1\n", [], "first column is out of order at 1"),
    ("0 1\n1 x\n2 1\n", [], "pulse.csv:2: 'x' in column 2 is not a number"),
    ("0 1\n1 2\n", ["table.pulse.column=3"], "column 3 is needed"),
    ("0 1\n1 2\n", ["boundary.x_hi.potential=pulse"], "needs its argument in parentheses"),
    ("0 1\n1 2\n", ["const.pulse=1"], "pulse is a constant"),
    ("0 1\n1 2\n", ["table.sin.file=pulse.csv"], "sin is a function"),
])
def test_bad_tables_are_refused(pic, tmp_path, text, overrides, cause):
    (tmp_path / "pulse.csv").write_text(text)
    assert cause in error_of(pic(DRIVEN, *overrides, status=2))


def test_data_dir_supplies_only_a_bare_name_that_is_not_at_hand(pic, tmp_path):
    (tmp_path / "my data").mkdir()
    write(tmp_path / "my data/pulse.csv", [(0, 7), (1, 7)])
    folder = "data.dir=my data"
    run = pic(DRIVEN, folder)
    assert run.history["surface.x_hi.potential"][0] == 1 + 2 * 7
    assert "data." not in (run.dir / "deck.in").read_text()
    assert "cannot open" in error_of(pic(DRIVEN, folder, "table.pulse.file=./pulse.csv", status=2))
    write(tmp_path / "pulse.csv", [(0, 3), (1, 3)])
    assert pic(DRIVEN, folder).history["surface.x_hi.potential"][0] == 1 + 2 * 3


def test_a_missing_data_file_is_named_with_its_source(pic):
    run = pic(ROOT / "inputs/turner1.in", "data.dir=nowhere", "--check", status=2)
    message = error_of(run)
    assert "turner_benchmark_he_electron_table.dat" in message and "Set data.dir" in message
    assert "supplement of Turner" in message
    assert "nothing collides" not in run.stderr + run.stdout


MAGNETIZED = "solver.type = none\noutput.particles_every = 10\n" + electrons(
    density=1e10, temperature_eV=1, particles_per_cell=5)
IN_RINGS = rings((6, 8), (0.03, 0.04), 1e-10, 10) + MAGNETIZED


def field_rows(with_theta):
    """Bilinear, so that interpolation is exact; in mm and gauss, on uneven steps, in no order."""
    rows = [(r, z, -r * z / 10, *[r + 3.5] * with_theta, 100 - 2.5 * z)
            for r in (0, 7, 20, 31) for z in (-5, 12, 40)]
    return [rows[k] for k in np.random.default_rng(1).permutation(len(rows))]


UNITS = ["external.B_table=b.txt", "external.B_table_length=1e-3", "external.B_table_field=1e-4"]


@pytest.mark.parametrize("with_theta", [False, True])
def test_a_magnet_code_s_export_is_the_formula_that_it_samples(pic, tmp_path, with_theta):
    write(tmp_path / "b.txt", field_rows(with_theta), "   ", "% Model: coil\n% r z Br Bz\n")
    formula = f"external.B=-10*r*z, {int(with_theta)}*(0.1*r + 3.5e-4), 0.01 - 0.25*z"
    assert_same(pic(IN_RINGS, *UNITS), pic(IN_RINGS, formula, out="formula"), 1e-12)


def test_a_map_in_3d(pic, tmp_path):
    write(tmp_path / "b.txt", [(x, y, z, y * z, x + 0.5, -2 * x * y) for x in (0, 0.1)
                               for y in (0, 0.03, 0.1) for z in (0, 0.1)])
    deck = domain((4, 4, 4), (0.1, 0.1, 0.1), 1e-12, 10) + MAGNETIZED
    assert_same(pic(deck, UNITS[0]), pic(deck, "external.B=y*z, x + 0.5, -2*x*y", out="formula"),
                1e-12)


@pytest.mark.parametrize("change, cause", [
    (lambda rows: rows[1:], "has 11 rows, but its coordinates make a grid of 12 points"),
    (lambda rows: [*rows[1:], rows[2]], "repeats a point"),
    (lambda rows: [row for row in rows if row[0] < 30], "covers r from 0 to 0.02 m"),
    (lambda rows: [row[:3] for row in rows], "has 3 columns"),
    (lambda rows: [*rows[:5], (0, 0, "NaN", 1), *rows[6:]], "b.txt:6: the number 'NaN' is not"),
])
def test_bad_maps_are_refused(pic, tmp_path, change, cause):
    write(tmp_path / "b.txt", change(field_rows(False)), " ")
    assert cause in error_of(pic(IN_RINGS, *UNITS, status=2))


def test_a_map_in_millimetres_gets_a_warning(pic, tmp_path):
    write(tmp_path / "b.txt", field_rows(False), " ")
    assert "set external.B_table_length" in warnings_of(pic(IN_RINGS, UNITS[0], "--check"))
