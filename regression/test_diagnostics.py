"""What holds for all the diagnostics together; column operations from the deck; bad input."""

import numpy as np
import pytest

from physics import assert_close
from results import (CORNER, DISCHARGE, GEOMETRIES, WORTH_REBALANCING, assert_same, diagnosed,
                     differences, error_of, everything, files_under, keys_of, warnings_of)


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_no_diagnostic_changes_the_result(pic, geometry):
    busy, quiet = pic(diagnosed(geometry)), pic(GEOMETRIES[geometry][0], out="quiet")
    assert set(differences(everything(busy), everything(quiet)).values()) == {"is in only one"}
    assert everything(quiet).keys() < everything(busy).keys()
    assert set(files_under(busy.dir)) - {*files_under(quiet.dir), "warnings.txt"} == {
        "phases.h5", "waveforms.csv", "column.line.csv", "distribution.bulk.csv",
        *(f"distribution.wall{ending}.csv" for ending in ("", ".angles", ".joint"))}


@pytest.mark.parametrize("geometry, ranks, keys", [
    ("1D", 4, []), ("1D", 3, ["parallel.share=particles"]), ("2D", 2, ["grid.max_box=6"]),
    ("3D", 4, ["grid.max_box=4"])])
def test_any_ranks_and_a_restart_give_the_same_bits(pic, geometry, ranks, keys):
    deck = diagnosed(geometry)
    pic(deck, *keys, "time.steps=27", "checkpoint.every=27", ranks=ranks)
    assert_same(pic(deck, "--restart", ranks=2), pic(deck, out="whole"))


def test_rebalancing_carries_the_sums_along(pic):
    deck = diagnosed("2D", CORNER)
    run = pic(deck, *WORTH_REBALANCING, "parallel.balance_every=3", "parallel.share=boxes", ranks=3)
    assert run.summary["rebalances"] > 1
    assert_same(run, pic(deck, *WORTH_REBALANCING, out="serial"))


def test_diagnostics_that_are_added_at_a_restart_start_there(pic):
    pic(DISCHARGE[1], "time.steps=20", "checkpoint.every=20")
    run = pic(diagnosed("1D"), "--restart")
    assert "start anew at step 20" in warnings_of(run) and run.balance["from_step"] == 20
    late = pic(diagnosed("1D"), "output.average_from=20", out="late").average()
    whole = pic(DISCHARGE[1], out="whole").average()
    for name in ("power_electrons", "rate_ionize", "temperature_ions"):
        assert np.array_equal(run.average()[name], late[name])
    assert np.array_equal(run.average()["phi"], whole["phi"])


def test_a_restart_leaves_no_stale_average_and_loses_none(pic):
    before = files_under(pic(diagnosed("1D"), "checkpoint.every=40").dir)
    refused = pic(diagnosed("1D"), "--restart", "distribution.bulk.max_eV=7", status=2)
    assert "no step is left" in error_of(refused) and files_under(refused.dir) == before
    after = files_under(pic(DISCHARGE[1], "--restart", "time.steps=50").dir)
    for name in ("phases.h5", "waveforms.csv", "distribution.bulk.csv", "column.line.csv"):
        assert name not in after and after[f"{name}.superseded"] == before[name]


def test_the_table_of_a_dropped_column_is_set_aside(pic):
    pic(DISCHARGE[1], *LINE, "checkpoint.every=40")
    run = pic(DISCHARGE[1], "--restart", "time.steps=50")
    assert [path.name for path in run.dir.glob("column*")] == ["column.c.csv.superseded"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_columns_from_the_deck(pic, ranks):
    run = pic(DISCHARGE[3], "grid.max_box=4",
              *keys_of("column.line", of="density_ions", axis="z", where="x > 2.5*dx"),
              *keys_of("column.mean", of="phi", axis="y", operation="mean"),
              *keys_of("column.light", of="density_ions", axis="x", accumulate="reverse",
                       scale=-1e-13, transform="exp"),
              *keys_of("column.least", of="column_light", axis="z", operation="minimum",
                       initial=0.6), ranks=ranks)
    for meshes in (run.meshes(), run.average()):
        n = meshes["density_ions"]
        assert np.isnan(meshes["column_line"][:3]).all()
        assert_close(meshes["column_line"][3:, :, 0], np.trapz(n[3:], dx=2.4e-4), 1e-14)
        assert_close(meshes["column_mean"][:, 0], meshes["phi"][:, :-1].mean(axis=1), 1e-14)
        light = np.exp([-1e-13 * np.trapz(n[k:], dx=2e-4, axis=0) for k in range(10)])
        assert_close(meshes["column_light"], light, 1e-14)
        assert_close(meshes["column_least"][..., 0], light.min(axis=2, initial=0.6), 1e-14)
    table = run.table("column.mean")
    assert list(table) == ["x", "z", "column_mean"] and table["z"][-1] == pytest.approx(24e-4)
    assert np.array_equal(table["column_mean"], run.average()["column_mean"].T.ravel())


BULK = keys_of("distribution.d", species="electrons")
LINE = keys_of("column.c", of="phi", axis="x")


@pytest.mark.parametrize("keys, message", [
    (["output.meshes=heat"], '"heat" is not one of'),
    (["output.period=400"], "only 1 of the 40 phases"),
    (["output.period=1e-11"], "give it in seconds"),
    (["output.period=4e-10", "output.phase_bins=11"], "at most the 10 steps"),
    (["output.phase_bins=4"], "there is no output.period"),
    (["output.sample_every=4"], "no moment, phase or distribution"),
    (["probe.p.position=1,1"], "lies outside the grid"),
    (["probe.p.position=0"], "probe.p.position"),
    (["distribution.d.species=electron"], "electrons"),
    ([*BULK, "distribution.d.inside=x > 1"], "holds at the centre of no cell"),
    ([*BULK, "distribution.d.surface=y_hi"], "reflects all"),
    ([*BULK, "distribution.d.surface=x_lo"], "x_lo"),
    ([*BULK, "distribution.d.angle_bins=3"], "has no surface"),
    ([*BULK, "distribution.d.bins=10001"], "at most 10000"),
    ([f"distribution.d{k}.species=ions" for k in range(33)], "past the limit of 32"),
    ([*LINE, "column.c.of=density_ion"], "density_ions"),
    ([*LINE, "column.c.of=power_ions"], "no mesh named power_ions"),
    ([*LINE, "column.c.axis=z"], "the grid has no axis z"),
    ([*LINE, "column.c.where=x > 0"], "column.c.where"),
    ([*LINE, "column.c.where=y > 1"], "holds for no column"),
    ([*LINE, "column.c.operation=mean", "column.c.initial=1"], "the operation is a mean"),
])
def test_bad_input_is_named(pic, keys, message):
    only_warns = message.startswith("only")
    run = pic(DISCHARGE[2], *keys, "--check", status=0 if only_warns else 2)
    assert message in (warnings_of if only_warns else error_of)(run)
