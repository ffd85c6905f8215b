"""Case 1 of the helium benchmark of Turner et al., Phys. Plasmas 20, 013507 (2013), in full."""

import numpy as np
import pytest

from harness import read_csv, reference_data
from physics import INPUTS, assert_close, turner_data

X2_RANGE = (48, 405)  # holds 99% of the published runs
MID_PLANE_DENSITY = 1.40e14


@pytest.mark.slow
def test_case_1(pic):
    x, *_, mean, _, deviation = np.loadtxt(reference_data("turner2013/case1_results.dat")).T
    run = pic(INPUTS / "turner1.in", *turner_data(), threads=2, timeout=1800)
    average = read_csv(run.dir / "average.csv")
    assert_close(average["x"], x, 1e-5)
    density = average["density_ions"]
    x2, middle = np.sum(((density - mean) / deviation)**2), density[len(x) // 2]
    print(f"X^2 = {x2:.0f}; the mid-plane ion density is {middle:.4g} m^-3")
    assert X2_RANGE[0] < x2 < X2_RANGE[1]
    # Four of the published deviations between runs, and the rounding of the published value.
    assert middle == pytest.approx(MID_PLANE_DENSITY, abs=4 * deviation[len(x) // 2] + 0.005e14)
