import functools
import os
from pathlib import Path

import numpy as np
import pytest

import harness
import samples

np.trapz = getattr(np, "trapezoid", None) or np.trapz  # NumPy 2 renames it


@pytest.fixture
def pic(tmp_path):
    """harness.run_pic, in a folder of this test's own."""
    return functools.partial(harness.run_pic, tmp_path)


def pytest_addoption(parser):
    parser.addoption("--sample", choices=samples.BUILDS,
                     help="run the cases that samples.txt has for it, unless PIC_ALL_CASES is set")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    build = config.getoption("sample")
    if not build or os.environ.get("PIC_ALL_CASES"):
        return
    chosen = samples.chosen(build, {f"{Path(item.path).stem}::{item.name}" for item in items})
    kept = [item for item in items if item.get_closest_marker("device")
            or f"{Path(item.path).stem}::{item.name}" in chosen]
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = kept
