"""The device's memory and its use by ranks, as the simulated GPU sees them."""

import pytest

from counts import read_counts
from harness import ON_HOST, ROOT, lengthy, needs_simulated_gpu, only_in_all
from physics import turner_data
from results import AVALANCHE, CORNER, DISCHARGE, PROMPT_EXIT, assert_same, diagnosed, error_of

pytestmark = needs_simulated_gpu


@pytest.fixture
def counted(pic, tmp_path):
    """As pic, but it also returns each rank's peak and leaked bytes. Other tests look for races,
    which would double the time of these."""
    def run(*arguments, env=None, **options):
        path = tmp_path / "counts.csv"
        path.unlink(missing_ok=True)
        settings = {"SIMULATED_GPU_COUNTS": str(path), "SIMULATED_GPU_RACES": "0"}
        done = pic(*arguments, env={**settings, **(env or {})}, **options)
        return done, *([rank[name]["global_stored"] for rank in read_counts(path)]
                       for name in ("(peak memory)", "(leaked memory)"))
    return run


@pytest.mark.parametrize("deck, ranks, solver", [
    (DISCHARGE[1], 1, "direct"), lengthy(CORNER, 2, "hypre"), (DISCHARGE[3], 3, "direct"),
    (diagnosed("r-z"), 2, "hypre"), lengthy(diagnosed("2D", CORNER), 3, "direct")],
    ids=["1D", "2D", "3D", "r-z", "diagnostics"])
def test_no_device_memory_leaks(counted, deck, ranks, solver):
    case = [deck, f"solver.type={solver}", "checkpoint.every=4", "parallel.balance_every=3",
            "output.average_from=2"]
    first, _, leaked = counted(*case, "time.steps=8", ranks=ranks)
    max((first.dir / "checkpoints").iterdir()).write_text("damaged, so that it is set up twice")
    _, _, leaked_after_restart = counted(*case, "time.steps=9", "--restart", ranks=ranks)
    assert leaked == leaked_after_restart == [0] * ranks


def test_memory_does_not_grow_with_the_steps(counted):
    case = [ROOT / "benchmarks/decks/slab1d.in", *turner_data(),
            "const.per_cell=8", "gas.He.density=0", "output.history_every=1",
            "output.fields_every=10", "output.particles_every=10", "output.average_from=0",
            "output.meshes=all", "output.period=1/freq", "distribution.d.species=ions"]
    short, long = (counted(*case, f"time.steps={n}")[1] for n in (10, 40))
    assert long == short and short[0] > 0


def test_too_many_particles_for_the_device(counted):
    run, _, leaked = counted(DISCHARGE[1], "const.per_cell=5000", status=1,
                             env={"SIMULATED_GPU_MIB": "4"})
    assert "out of device memory" in error_of(run)
    assert leaked == [0] and not run.dir.exists()


@pytest.mark.parametrize("ranks", [1, lengthy(3)])
def test_an_avalanche_that_fills_the_device_stops_with_a_checkpoint(pic, counted, ranks):
    run, _, leaked = counted(AVALANCHE, "time.steps=30", ranks=ranks, status=1,
                             env={"SIMULATED_GPU_MIB": "2", **PROMPT_EXIT})
    (checkpoint,) = (run.dir / "checkpoints").iterdir()
    assert "out of device memory" in error_of(run) and checkpoint.name in error_of(run)
    assert leaked == [0] * ranks
    continued = pic(AVALANCHE, "--restart")
    assert 5 <= continued.summary["first_step"] < 14
    assert_same(continued, pic(AVALANCHE, out="whole"))


@only_in_all
def test_with_merging_it_fits(pic):
    merged = [f"species.{name}.{key}" for name in ("electrons", "ions")
              for key in ("target_per_cell=8", "resample_every=1")]
    run = pic(AVALANCHE, "time.steps=30", *merged, env={"SIMULATED_GPU_MIB": "2"})
    assert run.history["electrons.number"][-1] > 1e4 * run.history["electrons.number"][0]


def test_a_restart_goes_from_the_device_to_the_host_and_back(pic):
    """A step on a short line has the same bits on both."""
    case = [DISCHARGE[1], "checkpoint.every=1000"]
    pic(*case, "time.steps=13")
    on_host = pic(*case, "time.steps=27", "--restart", ranks=2, env=ON_HOST)
    assert on_host.summary["device"] == "host"
    assert_same(pic(*case, "--restart"), pic(*case, out="whole"))


@pytest.mark.parametrize("share", ["boxes", lengthy("particles")])
def test_gpu_aware_mpi_is_given_device_memory(pic, share):
    """The MPI at hand is not GPU-aware, so it works only if the host may touch device memory."""
    short = [CORNER, "time.steps=8", "output.average_from=2"]
    case = [*short, "parallel.gpu_aware_mpi=true", f"parallel.share={share}",
            "parallel.balance_every=3"]
    run = pic(*case, ranks=3, env={"SIMULATED_GPU_HOST_ACCESS": "1"})
    assert "GPU-aware MPI" in run.stdout
    assert_same(run, pic(*short, out="serial"))
    pic(*case, ranks=2, status=99, env=PROMPT_EXIT)


def test_each_rank_takes_its_own_device(pic):
    run = pic(DISCHARGE[1], "time.steps=1", ranks=3, env={"SIMULATED_GPU_DEVICES": "4"})
    assert run.summary["devices"] == [0, 1, 2]


@pytest.mark.parametrize("dims", [lengthy(1), 2, lengthy(3)])
def test_tiles_teams_and_deposits_change_no_bit(pic, dims):
    case = [DISCHARGE[dims], "time.steps=7"]
    plain = pic(*case, out="plain")
    for keys in (["deposit=tile64", "tile_cells=4", "team_size=96", "sort_every=3"],
                 ["deposit=direct", "tile_cells=8", "team_size=1024"]):
        assert_same(pic(*case, *(f"particles.{key}" for key in keys)), plain)


@pytest.mark.parametrize("keys", [[], ["species.ions.push_every=3", "solver.every=2"]])
def test_a_1d_step_in_one_launch_has_the_bits_of_the_host(pic, keys):
    """Both start from one checkpoint, as they load with different libm's. The ions' number passes
    4,096, where their deposit changes its scale and the field has to wait for the host."""
    case = [diagnosed("1D"), "const.per_cell=81", *keys]
    runs = []
    for out, env in ("device", None), ("host", ON_HOST):
        pic(*case, "time.steps=0", "checkpoint.every=1", out=out, env=ON_HOST)
        runs.append(pic(*case, "--restart", out=out, env=env))
    assert_same(*runs)
    ions = runs[0].history["ions.macroparticles"]
    assert ions[0] < 4096 < ions[-1]


def test_a_sort_without_room_for_spare_arrays_is_quiet_and_changes_no_bit(pic):
    case = [DISCHARGE[2], "time.steps=5", "particles.sort_every=2"]
    tight = pic(*case, env={"SIMULATED_GPU_MIB": "4"})
    assert "alloc" not in tight.stderr
    assert_same(tight, pic(*case, out="roomy"))
