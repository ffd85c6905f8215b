"""The installed library, as another project would use it."""

import os
import re
import subprocess

import numpy as np
import pytest

from counts import read_counts
from harness import (EPS0, IS_SIMULATED, M_E, MPI_ENVIRONMENT, PIC, Q_E, ROOT, THREADS, WRAPPER,
                     read_csv)


def call(*command, cwd=None, env=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True,
                          env={**os.environ, **MPI_ENVIRONMENT, **(env or {})})
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after its installation, as a package's files are."""
    folder = tmp_path_factory.mktemp("installed")
    call("cmake", "--install", PIC.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "second")


def pkg_config(prefix, *options):
    path = next(prefix.rglob("pic.pc")).parent
    return call("pkg-config", *options, "pic", env={"PKG_CONFIG_PATH": str(path)}).stdout.split()


@pytest.fixture(scope="module")
def example(prefix, tmp_path_factory):
    build = tmp_path_factory.mktemp("examples")
    call("cmake", "-G", "Ninja", "-S", prefix / "share/pic/examples", "-B", build,
         f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_C_FLAGS=-O1 -Wall -Wextra -Werror",
         f"-DCMAKE_C_COMPILER={pkg_config(prefix, '--variable=compiler')[0]}")
    call("cmake", "--build", build)

    def run(name, ranks, *arguments, cwd=None, env=None):
        launcher = ["mpirun", "-np", ranks] if ranks > 1 else []
        return call(*WRAPPER, *launcher, build / name, *arguments, cwd=cwd,
                    env={"OMP_NUM_THREADS": str(THREADS), **(env or {})})
    return run


def numbers(text):
    """A column for each number on a line."""
    table = np.array([re.findall(r"= +(\S+)", line) for line in text.splitlines()], float)
    assert len(table) > 2 and table.size and np.isfinite(table).all(), text
    return table.T


@pytest.mark.parametrize("ranks", [1, 3])
def test_own_electrons_oscillate(example, ranks, tmp_path):
    done = example("electrons", ranks, env={"SIMULATED_GPU_COUNTS": str(tmp_path / "counts.csv")})
    phase, speed = numbers(done.stdout)
    omega = np.sqrt(1e15 * Q_E**2 / (EPS0 * M_E))
    # Linear weighting slows the wave by cos(k dx/2). A field that is held for ten steps is 4.5
    # steps old on average, so the wave grows at omega^2 times half of that age.
    slowing = np.cos(np.pi / 16)
    expected = 1e-5 / np.sqrt(2) * omega * slowing * np.abs(np.sin(slowing * phase))
    expected *= np.exp(slowing**2 * 0.045 / 2 * phase)
    # The sum over aliases, with 2 particles across a cell, differs from that by under 1%.
    assert np.abs(speed - expected).max() < 0.03 * expected.max()
    if IS_SIMULATED:  # the 2.4 MB of particles never cross, in any of the 40 solves
        copied = [rank["(to host)"]["global_stored"]
                  for rank in read_counts(tmp_path / "counts.csv")]
        assert len(copied) == ranks and max(copied) < 2.4e6 * 40 / 30


def test_particles_release_a_tracer(example):
    one, three = (numbers(example("tracer", ranks).stdout) for ranks in (1, 3))
    assert np.array_equal(one[1], three[1])
    for x, deposited, added in one, three:
        np.testing.assert_allclose(x, (np.arange(24) + 0.5) / 24)
        exact = 1e6 * x * 50 * 24**2
        np.testing.assert_allclose(added, exact, rtol=1e-11)
        np.testing.assert_allclose(deposited[1:-1], exact[1:-1], rtol=1e-11)
        np.testing.assert_allclose(deposited.sum(), exact.sum(), rtol=1e-12)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_custom_kernel_damps_a_wave(example, prefix, tmp_path, ranks):
    done = example("drag", ranks, prefix / "share/pic/examples/oscillation.in", 1e8, cwd=tmp_path)
    assert done.stdout.count("Finished at step 1000") == 1
    history = read_csv(tmp_path / "output/oscillation/history.csv")
    energy = history["field_energy"] + history["electrons.energy"]
    # Only the kinetic half is damped, which leaves a ripple of rate/(2 omega) = 2.8%.
    np.testing.assert_allclose(energy / energy[0], np.exp(-1e8 * history["time"]), rtol=0.035)


def headers(prefix):
    installed = sorted((prefix / "include/pic").glob("*.h"))
    names = [path.name for path in installed]
    assert "pic.h" in names and names == sorted(p.name for p in (ROOT / "include/pic").glob("*.h"))
    return installed


def declared(prefix):
    text = "".join(path.read_text() for path in headers(prefix))
    names = re.findall(r"^PIC_API [^(]*?(\w+)\(", text, re.MULTILINE)
    assert "pic_version" in names
    return set(names)


def test_it_exports_the_public_functions_alone(prefix):
    listed = call("nm", "-D", "--defined-only", next(prefix.rglob("libpic.so"))).stdout
    assert {line.split()[-1] for line in listed.splitlines()} == declared(prefix)
    assert declared(prefix) == set((ROOT / "tests" / "public_functions.txt").read_text().split())


def test_the_manual_has_every_function(prefix):
    manual = (ROOT / "docs" / "api.md").read_text()
    assert not [name for name in declared(prefix) if not re.search(rf"\b{name}\b", manual)]


def test_each_header_stands_alone_in_c_and_cpp(prefix):
    for compiler, language, standard in ("gcc", "c", "c99"), ("g++", "c++", "c++11"):
        for header in headers(prefix):
            call(compiler, f"-std={standard}", "-Wall", "-Wextra", "-Werror", "-pedantic",
                 "-fsyntax-only", "-fopenmp", *pkg_config(prefix, "--cflags"), "-include", header,
                 "-include", "stdio.h", "-x", language, os.devnull)


def test_cpp_links_by_pkg_config(prefix, tmp_path):
    (tmp_path / "main.cpp").write_text("""#include <pic/pic.h>
        int main() {
            pic_error err;
            pic_sim *sim;
            pic_sim_create(MPI_COMM_WORLD, "none.in", nullptr, &sim, &err);
            printf("%s: %s\\n", pic_version(), err.message);
        }""")
    flags = pkg_config(prefix, "--cflags", "--libs")
    call(*pkg_config(prefix, "--variable=compiler"), "main.cpp", *flags,
         *pkg_config(prefix, "--variable=kernel_libs"), "-lstdc++", cwd=tmp_path)
    (version,) = pkg_config(prefix, "--modversion")
    assert call(tmp_path / "a.out").stdout.startswith(f"{version}: MPI is not running")
