"""What every warning must have."""

import functools
import re
import subprocess

from harness import PIC, WRAPPER
from results import warnings_of


@functools.cache
def any_key():
    """A pattern for the keys that `pic --keys` lists."""
    table = subprocess.run([*WRAPPER, PIC, "--keys"], capture_output=True, text=True, check=True)
    keys = [re.sub("NAME|WALL|AXIS", r"\\w+", re.escape(key))
            for key in re.findall(r"^\| `(\S+)`", table.stdout, re.MULTILINE)]
    assert "seed" in keys  # an empty pattern would match anything
    return re.compile(rf"\b({'|'.join(keys)})\b")


def assert_each_warning_names_a_key(run):
    for warning in warnings_of(run).splitlines():
        # These two are about how the program was started, which no key changes.
        assert any_key().search(warning) or re.search("none was found|are pinned to", warning)


def warnings_with(run, text):
    assert_each_warning_names_a_key(run)
    return [line for line in warnings_of(run).splitlines() if text in line]
