"""The conductors' potentials and currents, probes, and the balances of particles and of power."""

import numpy as np
import pytest

from harness import EPS0
from physics import assert_close, domain, keys, near
from results import DECKS, DISCHARGE, keys_of

OMEGA = 2 * np.pi / 2e-7
CAPACITOR = (domain((8,), (0.01,), 1e-9, 400, periodic="") + "grid.transverse_size = 0.5\n"
             + f"boundary.x_hi.potential = 7*sin({OMEGA}*t)\n")


def test_a_capacitor_draws_its_displacement_current(pic):
    run = pic(CAPACITOR + keys("output", history_every=7, average_from=0, period=2e-7,
                               phase_bins=200, sample_every=1))
    history, waves, peak = run.history, run.table("waveforms"), 7 * OMEGA * EPS0 * 0.5 / 0.01
    assert_close(history["surface.x_hi.potential"], 7 * np.sin(OMEGA * history["time"]), 1e-12)
    # A current is the mean over the step before, which is lower by (omega dt)^2/24.
    expected = peak * np.cos(OMEGA * (history["time"][1:] - 0.5e-9))
    assert_close(history["surface.x_hi.current"][1:], expected, 5e-5)
    assert_close(history["surface.x_lo.current"][1:], -expected, 5e-5)
    assert_close(waves["surface.x_hi.potential"], 7 * np.sin(OMEGA * waves["time"]), 2e-4)
    assert_close(waves["surface.x_hi.current"], peak * np.cos(OMEGA * waves["time"]), 2e-4)


@pytest.mark.parametrize("deck, ranks", [(DISCHARGE[1], 1), (DISCHARGE[3], 3)], ids=["1D", "3D"])
def test_the_currents_into_all_conductors_cancel(pic, deck, ranks):
    history = pic(deck, "output.history_every=1", ranks=ranks).history
    currents = np.array([v for name, v in history.items() if name.endswith(".current")])
    assert np.abs(currents.sum(axis=0)).max() < 1e-8 * np.abs(currents).max()


def test_the_charge_on_a_wall_beside_one_with_a_field(pic):
    """Gauss's law: all the flux that enters through the top ends on the grounded side."""
    deck = domain((6, 5), (0.3, 0.2), 1e-9, 0, periodic="") + "solver.tolerance = 1e-12\n"
    for wall, field in (("x_hi", 0), ("y_lo", 0), ("y_hi", 40)):
        deck += f"boundary.{wall}.normal_field = {field}\n"
    assert pic(deck).history["surface.x_lo.charge"][0] == near(EPS0 * 40 * 0.3, 1e-9)


@pytest.mark.parametrize("ranks", [1, 3])
def test_probes_interpolate_the_meshes(pic, ranks):
    run = pic(DISCHARGE[2], "grid.max_box=5", "probe.a.position=1.75*dx, 1e-3 + 4.5*16*dx/13",
              "probe.corner.position=17*dx, 1e-3 + 16*dx", ranks=ranks)
    for name, mesh in run.meshes().items():
        found = [run.history[f"probe.{p}.{name.replace('/', '_')}"][-1] for p in ("a", "corner")]
        expected = [np.array([0.25, 0.75]) @ mesh[4:6, 4:6] @ [0.5, 0.5], mesh[-1, -1]]
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12 * np.abs(mesh).max())


RECOMBINATION = keys_of("process.pair", type="recombination", species="electrons", partner="ions",
                        rate_coefficient=1e-8)


@pytest.mark.parametrize("deck, extra, ranks", [
    (DISCHARGE[1], RECOMBINATION, 1), (DISCHARGE[2], ["species.electrons.target_per_cell=6"], 3),
    (DECKS / "device.in", [], 2)], ids=["1D", "2D", "r-z"])
def test_the_balances_close(pic, deck, extra, ranks):
    run = pic(deck, *extra, "output.meshes=power", "output.sample_every=1", "time.step=1e-11",
              "time.steps=200", "output.average_from=20", ranks=ranks)
    balance, history = run.balance, run.history
    for name, account in balance["particles"].items():
        change = history[f"{name}.number"][-1] - history[f"{name}.number"][2]
        assert sum(account["terms"].values()) * 180e-11 == near(change, 1e-8)
    terms = np.array(list(balance["power"]["terms"].values()))
    stored = sum(history[f"{s}.energy"][-1] - history[f"{s}.energy"][2]
                 for s in balance["particles"]) / 180e-11
    # Collisions and walls see the velocity half a push later than the field's power does.
    assert abs(terms.sum() - stored) < 0.01 * np.abs(terms).sum() / 2
    assert balance["power"]["residual"] == near(terms.sum() - stored, 1e-6)


def test_what_the_conductors_deliver_goes_to_the_particles_and_the_field(pic):
    balance = pic(DISCHARGE[1], "output.meshes=power", "output.sample_every=1", "time.step=1e-11",
                  "time.steps=600", "const.per_cell=100", "const.voltage=300",
                  "particles.gather=energy").balance
    absorbed = sum(v for name, v in balance["power"]["terms"].items() if name.startswith("field."))
    assert balance["delivered"]["x_hi"] == near(absorbed + balance["stored_in_field"], 0.01)


def test_a_current_is_never_the_mean_over_a_longer_time(pic):
    first = pic(CAPACITOR, "time.steps=45", "checkpoint.every=30", "output.history_every=0")
    max((first.dir / "checkpoints").iterdir()).unlink()
    history = pic(CAPACITOR, "--restart", "output.history_every=1", "time.steps=32").history
    assert list(np.isnan(history["surface.x_hi.current"])) == [False, True, False, False]
