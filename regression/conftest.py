import functools

import pytest

import harness


@pytest.fixture
def pic(tmp_path):
    """harness.run_pic, in a folder of this test's own."""
    return functools.partial(harness.run_pic, tmp_path)
