"""Reads samples.txt, the choice of cases for the slow builds."""

import re
from pathlib import Path

import pytest

BUILDS = ("device", "sanitize")


def entries():
    """Each line's build, file and pattern."""
    file = None
    for line in Path(__file__).with_name("samples.txt").read_text().splitlines():
        line = line.partition("#")[0].strip()
        if line.endswith(".py"):
            file = line.removesuffix(".py")
        elif line:
            build, pattern = line.split(None, 1)
            if build not in (*BUILDS, "both"):
                raise pytest.UsageError(f"samples.txt: there is no build named {build}")
            yield build, file, pattern


def chosen(build, cases):
    """Those of the cases, given as test_FILE::test_NAME[ID], that a build runs."""
    files, found = {case.partition("::")[0] for case in cases}, set()
    for builds, file, pattern in entries():
        if file not in files:
            continue
        name = re.escape(f"{file}::test_{pattern}").replace(r"\*", ".*")
        matches = {case for case in cases if re.fullmatch(name + r"(\[.*\])?", case, re.DOTALL)}
        if not matches:  # or a test would leave the sample when it is renamed
            raise pytest.UsageError(f"samples.txt: {file}.py has no test_{pattern}")
        if builds in (build, "both"):
            found |= matches
    return found
