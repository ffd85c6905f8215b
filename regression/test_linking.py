"""A caller's own kernels, built without optimisation against a libpic for GPUs."""

import numpy as np
import pytest

from harness import WRAPPER, read_csv
from physics import domain, electrons, keys
from test_library import call, pkg_config, prefix  # noqa: F401 (a fixture)

RATE, DT = 1e9, 1e-10
DECK = (domain((4,), (1,), DT, 4) + keys("solver", type="none") + keys("output", history_every=1)
        + electrons("electrons", density=1e9, temperature_eV=1, particles_per_cell=16))


@pytest.fixture(scope="module")
def installed(prefix):  # noqa: F811
    if not any("--offload-arch" in f for f in pkg_config(prefix, "--variable=kernel_cflags")):
        pytest.skip("not a build for GPUs")
    return prefix


def assert_drag_works(folder):
    (folder / "deck.in").write_text(DECK)
    call(*WRAPPER, folder / "drag", "deck.in", RATE, "output.dir=out", cwd=folder,
         env={"OMP_NUM_THREADS": "1"})
    energy = read_csv(folder / "out/history.csv")["electrons.energy"]
    np.testing.assert_allclose(energy[-1] / energy[-2], np.exp(-2 * RATE * DT), rtol=1e-6)


@pytest.mark.parametrize("option", ["-DCMAKE_C_FLAGS=-O0 -Werror", "-DCMAKE_C_FLAGS=-O1 -Werror",
                                    "-DCMAKE_BUILD_TYPE=Debug"], ids=["O0", "O1", "Debug"])
def test_kernels_link_by_cmake(installed, tmp_path, option):
    call("cmake", "-G", "Ninja", "-S", installed / "share/pic/examples", "-B", tmp_path,
         f"-DCMAKE_PREFIX_PATH={installed}", option,
         f"-DCMAKE_C_COMPILER={pkg_config(installed, '--variable=compiler')[0]}")
    call("cmake", "--build", tmp_path)
    assert_drag_works(tmp_path)


def test_kernels_link_by_pkg_config(installed, tmp_path):
    compiler, cflags, libs = (pkg_config(installed, f"--variable={name}")
                              for name in ("compiler", "kernel_cflags", "kernel_libs"))
    call(*compiler, "-O0", "-g", "-Werror", "-c", installed / "share/pic/examples/drag.c",
         *pkg_config(installed, "--cflags"), *cflags, cwd=tmp_path)
    call(*compiler, "-O0", "-g", "-Werror", "drag.o", *pkg_config(installed, "--libs"), *libs,
         "-lm", "-o", "drag", cwd=tmp_path)
    assert_drag_works(tmp_path)
