"""What crosses between host and device, as strict-device counts it."""

import re

import pytest

from harness import ROOT, WRAPPER
from results import AVALANCHE, CORNER, DISCHARGE, PROMPT_EXIT, assert_same, diagnosed, error_of

pytestmark = [
    pytest.mark.device,
    pytest.mark.skipif(not any("strict-device" in word for word in WRAPPER),
                       reason="needs the offload build, with strict-device as PIC_WRAPPER"),
]

# The slab workloads, narrowed. They keep their gap, which sets the losses and so the sorts.
SLABS = ROOT / "benchmarks" / "decks"
SLAB = {
    1: [SLABS / "slab1d.in"],
    2: [SLABS / "slab2d.in", "grid.cells=8,128", "grid.size=8*dx,128*dx"],
    3: [SLABS / "slab3d.in", "grid.cells=4,4,64", "grid.size=4*dx,4*dx,64*dx"],
}
MOST_LAUNCHES = {1: 4, 2: 12, 3: 12}
MOST_BYTES = 8000


def counts_of(run):
    """One dictionary for each rank."""
    lines = re.findall(r"^strict-device: (launches.*)", run.stderr, re.MULTILINE)
    return [{name: int(n) for name, n in re.findall(r"(\w+)=(\d+)", line)} for line in lines]


def per_step(pic, dims, per_cell):
    """Set-up and output are the same in two runs of different length."""
    runs = [pic(*SLAB[dims], f"const.per_cell={per_cell}", f"time.steps={n}", out=f"out{n}")
            for n in (10, 110)]
    assert "x86_64 device" in runs[0].summary["device"] and runs[0].summary["solver"] == "direct"
    (short,), (long,) = map(counts_of, runs)
    return {name: (long[name] - short[name]) / 100 for name in short}


@pytest.mark.parametrize("dims, per_cell", [(1, 32), (2, 8), (3, 4)])
def test_traffic_is_small_and_does_not_grow_with_the_particles(pic, dims, per_cell):
    few, many = per_step(pic, dims, per_cell), per_step(pic, dims, 10 * per_cell)
    print(f"{dims}D, for each step: {few}; with ten times the particles: {many}")
    assert many["to_host"] <= few["to_host"] + 8  # an occasional sort reads back a count
    for each in (few, many):
        assert each["launches"] <= MOST_LAUNCHES[dims]
        assert each["to_host"] + each["to_device"] <= MOST_BYTES


@pytest.mark.parametrize("deck, ranks, solver", [
    (DISCHARGE[1], 1, "direct"), (CORNER, 2, "hypre"), (DISCHARGE[3], 3, "direct"),
    (diagnosed("r-z"), 2, "hypre"), (diagnosed("2D", CORNER), 3, "direct")],
    ids=["1D", "2D", "3D", "r-z", "diagnostics"])
def test_no_device_memory_leaks(pic, deck, ranks, solver):
    case = [deck, f"solver.type={solver}", "checkpoint.every=10", "parallel.balance_every=3"]
    first = pic(*case, "time.steps=20", ranks=ranks)
    max((first.dir / "checkpoints").iterdir()).write_text("damaged, so that it is set up twice")
    for run in (first, pic(*case, "--restart", ranks=ranks)):
        assert [each["leaked_bytes"] for each in counts_of(run)] == [0] * ranks


def test_memory_does_not_grow_with_the_steps(pic):
    case = [*SLAB[1], "const.per_cell=8", "gas.He.density=0", "output.history_every=1",
            "output.fields_every=10", "output.particles_every=10", "output.average_from=0",
            "output.meshes=all", "output.period=1/freq", "distribution.d.species=ions"]
    short, long = (counts_of(pic(*case, f"time.steps={n}"))[0]["peak_bytes"] for n in (10, 100))
    assert long == short


def test_too_many_particles_for_the_device(pic):
    run = pic(DISCHARGE[1], "const.per_cell=5000", env={"STRICT_DEVICE_MIB": "4"}, status=1)
    assert "out of device memory" in error_of(run)
    assert counts_of(run)[0]["leaked_bytes"] == 0 and not run.dir.exists()


@pytest.mark.parametrize("ranks", [1, 3])
def test_an_avalanche_that_fills_the_device_stops_with_a_checkpoint(pic, ranks):
    run = pic(AVALANCHE, "time.steps=30", ranks=ranks, status=1,
              env={"STRICT_DEVICE_MIB": "2", **PROMPT_EXIT})
    (checkpoint,) = (run.dir / "checkpoints").iterdir()
    assert "out of device memory" in error_of(run) and checkpoint.name in error_of(run)
    assert [each["leaked_bytes"] for each in counts_of(run)] == [0] * ranks
    continued = pic(AVALANCHE, "--restart")
    assert 5 <= continued.summary["first_step"] < 14
    assert_same(continued, pic(AVALANCHE, out="whole"))


def test_with_merging_it_fits(pic):
    merged = [f"species.{name}.{key}" for name in ("electrons", "ions")
              for key in ("target_per_cell=8", "resample_every=1")]
    run = pic(AVALANCHE, "time.steps=30", *merged, env={"STRICT_DEVICE_MIB": "2"})
    assert run.history["electrons.number"][-1] > 1e4 * run.history["electrons.number"][0]


def test_a_restart_goes_from_the_device_to_the_host_and_back(pic):
    """This device computes as its host does, but for the solver's transforms, which 1D lacks."""
    case = [DISCHARGE[1], "checkpoint.every=1000"]
    pic(*case, "time.steps=13")
    on_host = pic(*case, "time.steps=27", "--restart", ranks=2, wrapper=[],
                  env={"OMP_TARGET_OFFLOAD": "DISABLED"})
    assert on_host.summary["device"] == "host"
    assert_same(pic(*case, "--restart"), pic(*case, out="whole"))


@pytest.mark.parametrize("share", ["boxes", "particles"])
def test_gpu_aware_mpi_is_given_device_memory(pic, share):
    """This device's memory is the host's, so MPI can use it unless strict-device forbids that."""
    case = [CORNER, "parallel.gpu_aware_mpi=true", f"parallel.share={share}",
            "parallel.balance_every=3"]
    run = pic(*case, ranks=3, wrapper=[])
    assert "GPU-aware MPI" in run.stdout
    assert_same(run, pic(CORNER, out="serial"))
    pic(*case, ranks=2, status=99, env=PROMPT_EXIT)


def test_each_rank_takes_its_own_device(pic):
    run = pic(DISCHARGE[1], "time.steps=1", ranks=3)
    assert run.summary["devices"] == [0, 1, 2]
