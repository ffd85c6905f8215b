#!/usr/bin/python3
"""Finds the voltage at which lens.in has its focus at a given x, by Newton's method.

usage: focus.py [PIC [X]]

PIC is the program, by default the pic on your PATH. X is the focus, by default 0.06 m.
"""

import csv
import subprocess
import sys
from pathlib import Path


def miss_at(pic: str, voltage: float, focus: float) -> tuple[float, float]:
    """The beam's distance from the lens's axis at x = focus, in m, and its derivative in m/V."""
    deck = Path(__file__).with_name("lens.in")
    command = [pic, str(deck), f"const.voltage={voltage!r}", "output.dir=output/lens"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    with open("output/lens/history.csv", newline="") as file:
        *_, last = csv.DictReader(file)
    columns = [f"beam.{name}" for name in ("x", "y", "vx", "vy")]
    x, y, vx, vy = (float(last[column]) for column in columns)
    dx, dy, dvx, dvy = (float(last[f"d({column})/d(voltage)"]) for column in columns)
    angle, d_angle = vy / vx, (dvy * vx - vy * dvx) / vx**2
    return y + (focus - x) * angle, dy - dx * angle + (focus - x) * d_angle


def main(pic: str = "pic", focus: str = "0.06") -> int:
    voltage = -800.0
    for _ in range(10):
        miss, slope = miss_at(pic, voltage, float(focus))
        print(f"voltage = {voltage:.6f} V  miss = {miss:.3e} m")
        if abs(miss) < 1e-9:
            return 0
        voltage -= miss / slope
    print("error: Newton's method has not converged", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]))
