"""tools/check-layers passes on src/, and finds each kind of fault."""

import subprocess

import pytest

from harness import ROOT


def check(folder):
    return subprocess.run([ROOT / "tools/check-layers", folder], capture_output=True, text=True)


def test_the_source_keeps_its_layers():
    result = check(ROOT / "src")
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("name, line, message", [
    ("fields/a.c", '#include "step/model.h"', "fields/a.c:1: fields may not include step/model.h"),
    ("io/a.h", '#include "../app/run.h"', "io may not include"),
    ("input/deck/a.c", '# include "app/run.h"', "input may not include"),
    ("extras/a.c", "", "is in no layer"),
    ("io/a.c", "return grid->spacing[0];", "ask fields/mesh.h")])
def test_a_fault_is_found(tmp_path, name, line, message):
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text(line + "\n")
    result = check(tmp_path)
    assert result.returncode == 1 and message in result.stdout
