"""tools/gpu-check: its small form on the simulated GPU, and its judgements."""

import math
import os
import subprocess
import sys

import pytest

from harness import IS_SIMULATED, MPI_ENVIRONMENT, PIC, ROOT, WRAPPER

sys.path.insert(0, str(ROOT / "tools"))
from gpu_check import answers, runs, timings  # noqa: E402


def gpu_check(folder, *arguments, env=None):
    return subprocess.run(
        [*WRAPPER, sys.executable, ROOT / "tools/gpu-check", "--build", PIC.parent, *arguments],
        cwd=folder, env={**os.environ, **MPI_ENVIRONMENT, **(env or {})}, text=True,
        capture_output=True)


@pytest.mark.device
@pytest.mark.skipif(not IS_SIMULATED, reason="needs tests/simulated-gpu/run as PIC_WRAPPER")
def test_the_small_form_passes_without_turners_data_and_keeps_an_earlier_report(tmp_path):
    earlier = tmp_path / "output/gpu-check.md"
    earlier.parent.mkdir()
    earlier.write_text("earlier")
    done = gpu_check(tmp_path, "--small",
                     env={"PIC_DATA": str(tmp_path), "SIMULATED_GPU_RACES": "0"})
    assert done.returncode == 0, done.stdout + done.stderr
    report = (tmp_path / "output/gpu-check-2.md").read_text()
    assert earlier.read_text() == "earlier" and report in done.stdout
    for part in ("stand-ins", "on two ranks", "across a restart | the same bits", "| sleep |",
                 "| slab3d-large |", "particles.tile_cells=16", "## Recommended",
                 "Everything passed"):
        assert part in report


@pytest.mark.skipif(IS_SIMULATED or "offload" in PIC.parent.name, reason="needs a host build")
def test_without_a_gpu_it_says_so_and_writes_nothing(tmp_path):
    done = gpu_check(tmp_path)
    assert done.returncode == 1 and "GPU" in done.stderr and not list(tmp_path.iterdir())


def history(*energies):
    return runs.Result(ROOT, {}, {"step": list(range(len(energies))), "energy": list(energies)})


@pytest.mark.parametrize("other", [(1, 2.000001), (1, math.nan), (1, math.inf), (1,)])
def test_another_answer_is_a_failure(other):
    assert answers.compare(history(1, 2), history(1, 2 + 1e-9), answers.TOLERANCE) == "within 5e-10"
    with pytest.raises(runs.Failure):
        answers.compare(history(1, 2), history(*other), answers.TOLERANCE)


def test_only_each_keys_best_setting_is_recommended_and_only_if_it_pays():
    tried = {"a=1": 0.9, "a=2": 0.8, "b=1": 0.97, "c=1": 1.5}
    assert timings.best_settings(1, tried) == ["a=2"]
