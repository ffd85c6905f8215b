"""Whole runs against stored results. tools/renew-references stores them anew."""

import json
import os

import numpy as np
import pytest

from results import DISCHARGE, HYPRE, REFERENCES, everything

CASES = {f"{solver}{dims}d": (deck, *keys) for dims, deck in DISCHARGE.items()
         for solver, keys in [("direct", ["solver.type=direct"]), ("hypre", HYPRE)]}

# Builds differ in the last bit of libm's functions and of the transforms, which 40 steps amplify
# less than a hundredfold. HYPRE adds its residual of 1e-12, times a condition number below 1e3.
TOLERANCE = {"direct": 1e-11, "hypre": 1e-8}


def signed_sums(values):
    """The sum of magnitudes; then the plain sum, and sums weighted by place along each axis."""
    sums = [np.abs(values).sum(), values.sum()]
    for place, size in zip(np.indices(values.shape), values.shape):
        sums.append((values * np.cos(5 * (place + 1) / size)).sum())
    return sums


def digest(run):
    """History columns as they are, and sums of the rest. A particle's place is its id's rank."""
    return {name: [float(v) for v in (values if name.startswith("history") else
                                      signed_sums(values.astype(float)))]
            for name, values in sorted(everything(run).items())}


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("case", CASES)
def test_run_matches_its_reference(pic, case, ranks):
    path, run = REFERENCES / f"{case}.json", pic(*CASES[case], ranks=ranks)
    found = digest(run)
    if os.environ.get("PIC_RENEW_REFERENCES") and ranks == 1:
        lines = [f"{json.dumps(name)}: {json.dumps(values)}" for name, values in found.items()]
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    stored = json.loads(path.read_text())

    assert min(values[-1] for name, values in found.items() if name.endswith(".events")) > 0
    assert found.keys() == stored.keys()
    for name, values in stored.items():
        allowed = TOLERANCE[run.summary["solver"]] * np.abs(values).max()
        np.testing.assert_allclose(found[name], values, rtol=0, atol=allowed, equal_nan=False,
                                   err_msg=name)
