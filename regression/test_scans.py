"""Scans: their members, their table, and their interruption."""

import signal
import subprocess
import time

import numpy as np
import pytest

from harness import M_E, ROOT, Run, finish_pic, start_pic
from results import DISCHARGE, PROMPT_EXIT, assert_same, error_of, files_under
from test_sensitivities import MEAN_SQUARE, OSCILLATION

SCAN = ["scan.const.voltage=90 40 60", "scan.seeds=3", "output.history_every=5"]


def member(run, path):
    return Run(0, "", "", run.dir / "members" / path)


def test_the_table_has_the_members_means_errors_and_paired_slopes(pic):
    run = pic(DISCHARGE[1], *SCAN, "seed=7")
    table, voltages = run.table("scan"), [40, 60, 90]
    assert list(table["const.voltage"]) == voltages and list(table["seeds"]) == [3, 3, 3]
    for column in "electrons.energy", "field_energy":
        histories = [[member(run, f"voltage_{v}/seed_{s}").history for s in (7, 8, 9)]
                     for v in voltages]
        values = np.array([[h[column][h["step"] >= 15].mean() for h in row] for row in histories])
        for name, each in ((column, values),
                           (f"d({column})/d(voltage)", np.gradient(values, voltages, axis=0))):
            np.testing.assert_allclose(table[name], each.mean(axis=1), rtol=1e-10)
            np.testing.assert_allclose(table[f"{name}.error"],
                                       each.std(axis=1, ddof=1) / np.sqrt(3), rtol=1e-8)
    alone = pic(DISCHARGE[1], SCAN[2], "const.voltage=60", "seed=8", out="alone")
    assert_same(member(run, "voltage_60/seed_8"), alone)
    assert_same(pic(run.dir / "members/voltage_60/seed_8/deck.in", out="again"), alone)


@pytest.mark.parametrize("keys, ranks_of_first", [([*SCAN], 1), ([*SCAN, "scan.ranks=2"], 3),
                                                  (["scan.seeds=2"], 2)])
def test_members_share_out_the_ranks(pic, keys, ranks_of_first):
    shared, alone = pic(DISCHARGE[1], *keys, ranks=3), pic(DISCHARGE[1], *keys[:3], out="alone")
    assert (shared.dir / "scan.csv").read_text() == (alone.dir / "scan.csv").read_text()
    first = min(shared.dir.rglob("summary.json")).parent
    assert Run(0, "", "", first).summary["ranks"] == ranks_of_first


def test_two_constants_and_an_exact_slope(pic):
    run = pic(OSCILLATION, "time.steps=0", "scan.const.n=1e15 3e15", "scan.const.amplitude=1 2 5",
              "sensitivity.parameters=n", out="a b")
    table = run.table("scan")
    energy, amplitude = table["e.energy"], table["const.amplitude"]
    assert list(amplitude) == [1, 2, 5] * 2 and np.isnan(table["e.energy.error"]).all()
    np.testing.assert_allclose(table["d(e.energy)/d(n)"], energy / table["const.n"])
    # A parabola's slope is exact in the middle, and at an end that of the chord.
    np.testing.assert_allclose(table["d(e.energy)/d(amplitude)"],
                               0.005 * M_E * table["const.n"] * MEAN_SQUARE * ([3, 4, 7] * 2),
                               rtol=1e-4)
    header = (run.dir / "scan.csv").read_text().partition("\n")[0].split(",")
    assert len(header) == len(set(header))


@pytest.mark.slow
def test_the_error_bars_have_the_right_size(pic):
    """A Maxwellian's mean velocity scatters by sqrt(kT/(m N)). 100 seeds find that to 7%."""
    table = pic(OSCILLATION, "time.steps=0", "species.e.temperature_eV=1", "scan.seeds=100",
                "output.fields_every=0").table("scan")
    expected = 4.194e5 / np.sqrt(512 * 100)
    for column in "e.vy", "e.vz":
        assert table[f"{column}.error"][0] == pytest.approx(expected, rel=0.25)
        assert abs(table[column][0]) < 4 * expected


@pytest.mark.slow
@pytest.mark.parametrize("number, status", [(signal.SIGTERM, 75), (signal.SIGKILL, -9)])
def test_an_interrupted_scan_goes_on_where_it_was(pic, tmp_path, number, status):
    keys = ["scan.const.voltage=40 60", "scan.seeds=2", "time.steps=4000", "checkpoint.every=500",
            "process.ionize.cross_section=1e-21", "output.particles_every=0",
            "boundary.x_lo.particles=reflect", "boundary.x_hi.particles=reflect"]
    process = start_pic(tmp_path, DISCHARGE[1], *keys)
    second = tmp_path / "out/members/voltage_40/seed_2"
    while not list(second.glob("checkpoints/*.h5")) and process.poll() is None:
        time.sleep(0.002)
    process.send_signal(number)
    finish_pic(process, tmp_path / "out", status)
    assert "holds another scan" in error_of(pic(DISCHARGE[1], *keys, status=2))
    first = files_under(second.with_name("seed_1"))
    run = pic(DISCHARGE[1], *keys, "--restart", "time.wall_limit=1000", ranks=2)
    assert files_under(second.with_name("seed_1")) == first
    assert member(run, "voltage_40/seed_2").summary["first_step"] > 0
    whole = pic(DISCHARGE[1], *keys, out="whole").table("scan")
    for name, column in run.table("scan").items():
        np.testing.assert_array_equal(column, whole[name])


def test_a_restart_adds_values_and_overwriting_starts_anew(pic):
    pic(DISCHARGE[1], "scan.const.voltage=40", "checkpoint.every=40", "output.overwrite=true")
    run = pic(DISCHARGE[1], "scan.const.voltage=40 50", "checkpoint.every=40", "--restart")
    assert "1 done already" in run.stdout and len(run.table("scan")["seeds"]) == 2
    run = pic(DISCHARGE[1], "scan.const.voltage=50", "output.overwrite=true")
    assert [path.name for path in run.dir.glob("members/voltage*")] == ["voltage_50"]
    assert member(run, "voltage_50/seed_1").summary["first_step"] == 0
    assert "holds a scan" in error_of(pic(DISCHARGE[1], status=2))
    pic(DISCHARGE[1], out="single")
    run = pic(DISCHARGE[1], "scan.seeds=2", out="single", status=2)
    assert "holds a single run" in error_of(run)


def test_a_finished_scan_that_is_resubmitted_changes_nothing(pic):
    case = [DISCHARGE[1], "scan.seeds=2", "time.steps=16"]
    before = files_under(pic(*case).dir)
    run = pic(*case, "--restart", ranks=2)
    assert "finished already" in run.stdout and files_under(run.dir) == before


def test_a_scan_that_is_extended_loses_nothing(pic):
    seen = set()
    for steps in 16, 17, 18:
        run = pic(DISCHARGE[1], "scan.seeds=2", f"time.steps={steps}", "--restart")
        now = {content for name, content in files_under(run.dir).items() if "log.txt" not in name}
        assert seen <= now
        seen = now
    assert member(run, "seed_2").summary["steps"] == 18


def test_a_scan_spares_the_users_files(pic, tmp_path):
    deck = f'FILE = "{DISCHARGE[1]}"\nscan.const.voltage = 40\ntime.steps = 16\n'
    (tmp_path / "members").mkdir()
    (tmp_path / "members/list.txt").write_text("Ada")
    pic(deck, out=".")
    (tmp_path / "members/voltage_40/seed_1/notes.txt").write_text("odd")
    run = pic(deck, "scan.const.voltage=50", "output.overwrite=true", out=".")
    assert files_under(tmp_path / "members/voltage_40") == {"seed_1/notes.txt": b"odd"}
    assert (tmp_path / "members/list.txt").exists() and (tmp_path / "deck.in").read_text() == deck
    assert list(run.table("scan")["const.voltage"]) == [50]
    assert "overwrite" not in (tmp_path / "deck.resolved.in").read_text()

    (tmp_path / "scan.csv").write_text("position,signal\n")
    before = files_under(tmp_path)
    assert "scan.csv" in error_of(pic(deck, "output.overwrite=true", out=".", status=2))
    assert files_under(tmp_path) == before


def test_a_restart_mixes_no_two_cases_in_one_table(pic, tmp_path):
    (tmp_path / "wave.dat").write_text("0 1\n1 1\n")
    keys = ["scan.seeds=2", "checkpoint.every=40", "table.wave.file=wave.dat", "const.steps=40",
            "boundary.x_lo.potential=wave(t)", "time.steps=steps"]
    pic(DISCHARGE[1], *keys)
    table = pic(DISCHARGE[1], *keys, "--restart", "const.steps=50").dir / "scan.csv"
    for change in "const.voltage=61", "probe.p.position=1e-3":
        assert "would mix" in error_of(pic(DISCHARGE[1], *keys, "--restart", change, status=2))
    (tmp_path / "wave.dat").write_text("0 5\n1 5\n")
    assert "would mix" in error_of(pic(DISCHARGE[1], *keys, "--restart", status=2))
    assert table.exists()


def test_the_wall_limit_is_that_of_the_whole_job(pic):
    run = pic(DISCHARGE[1], *SCAN, "time.wall_limit=1e-6", status=75)
    assert "0 of 9 members have finished; continue with --restart" in run.stdout


def test_a_failed_member_holds_up_no_other(pic):
    run = pic(DISCHARGE[1], "scan.const.voltage=-1e15 10 20", ranks=2, status=1, env=PROMPT_EXIT)
    assert "1 of the members failed" in error_of(run) and "voltage_-1e+15" in error_of(run)
    table = run.table("scan")
    assert list(table["seeds"]) == [0, 1, 1]
    assert list(np.isnan(table["d(field_energy)/d(voltage)"])) == [True, True, False]


@pytest.mark.parametrize("keys, cause", [
    (["scan.const.voltge=1 2"], "no const named voltge; did you mean voltage?"),
    (["scan.const.voltage=1 2 1"], "has 1 twice"),
    (["scan.const.q=1 2", "const.q=1"], "no key depends on q"),
    (["scan.const.per_cell=5 -1"], "per_cell_-1/seed_1: "),
    (["scan.seeds=1e6"], "the limit is 100000"),
    (["scan.seeds=2", "scan.ranks=2"], "the job has 1"),
    (["scan.ranks=1"], "nothing is scanned"),
    (["scan.seeds=2", "--restart", "a.h5"], "takes no file"),
])
def test_a_bad_scan_is_refused_before_anything_runs(pic, keys, cause):
    run = pic(DISCHARGE[1], *keys, status=2)
    assert cause in error_of(run) and not run.dir.exists()


def test_the_shipped_scan_is_valid(pic):
    run = pic(ROOT / "inputs" / "voltage_scan.in", "--check")
    assert "members     16" in run.stdout and not run.dir.exists() and "warning" not in run.stderr


@pytest.mark.slow
@pytest.mark.parametrize("deck, keys, figures", [
    (DISCHARGE[1], SCAN, {"scan_number_by_voltage", "slope_energy_by_voltage"}),
    (DISCHARGE[1], ["scan.seeds=3"], {"ensemble_number"}),
    (DISCHARGE[1], ["tracer.t.process=excite"], {"tracer", "history_tracers"}),
    (OSCILLATION, ["sensitivity.parameters=n"], {"slope_energy_by_n", "d_phi_d_n"}),
], ids=["scan", "ensemble", "tracer", "derivatives"])
def test_pic_plot_draws_it(pic, deck, keys, figures):
    run = pic(deck, *keys)
    done = subprocess.run([ROOT / "pic-plot", run.dir, "--dpi", "40"], capture_output=True,
                          text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert figures <= {path.stem for path in (run.dir / "plots").iterdir()}
