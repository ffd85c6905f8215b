"""The build scripts and the Spack recipe, with mocks of what a cluster has."""

import os
import runpy
import shutil
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from harness import PIC, ROOT

pytestmark = pytest.mark.slow  # they do not depend on the build


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


# Each mock's text. CMake's makes a program that prints its preset.
CMAKE = """[ "$1" = --build ] || exit 0
mkdir -p build/$3
printf '#!/bin/sh\\necho %s "$@"\\n' $3 >build/$3/pic && chmod +x build/$3/pic"""
MICROMAMBA = 'mkdir -p "$4/bin" && echo "$@" >>"$HOME/micromamba.log"'
USER = {"id": '[ "$1" = -u ] && echo 1000 || echo users', "apt-get": "true", "dpkg-query": "true"}
ALL_INSTALLED = 'shift 3; printf "%s installed\\n" "$@"'


def clone_with(folder, **mocks):
    """Returns a function that calls tools/run in a copy of the scripts, with only the mocks and
    a few plain tools on the PATH."""
    for name in "tools", "packaging":
        shutil.copytree(ROOT / name, folder / name)
    for name, text in {"cmake": CMAKE, **mocks}.items():
        script(folder / "bin" / name, text)
    for name in "bash env dirname realpath grep cmp cp rm ln mkdir chmod".split():
        (folder / "bin" / name).symlink_to(shutil.which(name))
    return lambda: run(folder / "tools/run", "a.in", env={"PATH": folder / "bin", "HOME": folder})


@pytest.mark.parametrize("mocks, preset", [
    ({}, "conda"), (USER, "conda"), (USER | {"sudo": "false"}, "conda"),
    (USER | {"sudo": '[ "$1" = -n ] || "$@"', "apt-get": '[ "$1" != --simulate ]'}, "conda"),
    (USER | {"sudo": '[ "$1" = -n ] || "$@"'}, "host"),
    (USER | {"dpkg-query": ALL_INSTALLED}, "host"),
], ids=["no_apt", "no_sudo", "sudo_refuses", "apt_lacks_a_package", "sudo", "all_installed"])
def test_run_takes_conda_where_apt_is_no_option(tmp_path, mocks, preset):
    start = clone_with(tmp_path, micromamba=MICROMAMBA, **mocks)
    for done in start(), start():
        assert done.stdout == f"{preset} a.in\n", done.stderr
    log = tmp_path / "micromamba.log"
    assert (log.read_text().count("create") if log.exists() else 0) == (preset == "conda")


def test_run_says_that_it_needs_micromamba(tmp_path):
    done = clone_with(tmp_path, **USER)()
    assert done.returncode == 1 and "needs micromamba" in done.stderr


def test_a_broken_download_is_tried_again(tmp_path):
    start = clone_with(tmp_path, micromamba='mkdir -p "$4/bin"; echo no network; false')
    assert "no network" in start().stderr
    script(tmp_path / "bin/micromamba", MICROMAMBA)
    assert start().stdout == "conda a.in\n"
    assert (tmp_path / "micromamba.log").exists()


def cached(name):
    """A variable of the build that is being tested."""
    lines = (PIC.parent / "CMakeCache.txt").read_text().splitlines()
    return next((line.split("=", 1)[1] for line in lines if line.startswith(f"{name}:")), "")


def configure(folder, *options):
    return run("cmake", "-G", "Ninja", "-S", ROOT, "-B", folder / "build", "-DBUILD_TESTING=OFF",
               f"-DCMAKE_PREFIX_PATH={cached('CMAKE_PREFIX_PATH')}", "-DPIC_FFTW=OFF", *options)


def test_cmake_sees_through_a_sites_wrappers(tmp_path):
    """Of the compiler, and of an HDF5 that words its settings as version 2 does."""
    compiler = shutil.which(cached("CMAKE_C_COMPILER"))
    if "clang" not in compiler:
        pytest.skip("not a build with Clang")
    cc = script(tmp_path / "site/bin/cc", f'exec "{compiler}" "$@"')
    h5pcc = script(tmp_path / "site/bin/h5pcc",
                   '[ "$1" != -showconfig ] || exec echo "Parallel HDF5: ON"\n'
                   f'exec "{cached("HDF5_C_COMPILER_EXECUTABLE")}" "$@"')
    done = configure(tmp_path, f"-DCMAKE_C_COMPILER={cc}", f"-DHDF5_C_COMPILER_EXECUTABLE={h5pcc}")
    assert done.returncode == 0, done.stderr
    (folder,) = [word[2:] for line in (tmp_path / "build/pic.pc").read_text().splitlines()
                 if line.startswith("kernel_libs") for word in line.split() if word[:2] == "-L"]
    assert os.path.exists(f"{folder}/libomp.so")


def test_the_licence_and_the_notices_are_installed(tmp_path):
    assert run("cmake", "--install", PIC.parent, "--prefix", tmp_path).returncode == 0
    assert "the pic authors" in (tmp_path / "share/doc/pic/LICENSE").read_text()
    assert "FFTW" in (tmp_path / "share/doc/pic/NOTICE.md").read_text()


def test_the_recipe_loads_with_the_modules_of_spack_1(monkeypatch):
    directives = {name: Mock() for name in "conflicts depends_on license variant version".split()}
    base = type("CMakePackage", (), {})
    monkeypatch.setitem(sys.modules, "spack.package", SimpleNamespace(**directives))
    monkeypatch.setitem(sys.modules, "spack_repo.builtin.build_systems.cmake",
                        SimpleNamespace(CMakePackage=base))
    recipe = runpy.run_path(ROOT / "packaging/spack/packages/pic/package.py")["Pic"]
    assert issubclass(recipe, base) and recipe.git == ROOT.as_uri()
