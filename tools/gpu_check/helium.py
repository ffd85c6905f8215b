"""The cross sections of the timed workloads: Turner's, or rough stand-ins without his files."""

import math
import os
from collections.abc import Callable
from pathlib import Path

from gpu_check.runs import ROOT

DATA = Path(os.environ.get("PIC_DATA", ROOT.parent / "shared" / "data")).resolve() / "turner2013"
ELECTRONS = "turner_benchmark_he_electron_table.dat"
IONS = "turner_benchmark_he_ion_table.dat"


def has_turner_data() -> bool:
    return (DATA / ELECTRONS).exists() and (DATA / IONS).exists()


def lxcat_block(heading: str, threshold: float, sigma: Callable[[float], float]) -> str:
    """`sigma` takes eV, and gives 1e-20 m^2."""
    energies = [threshold + 1e3 * (k / 200) ** 3 for k in range(201)]
    rows = "".join(f"{e:.8g} {1e-20 * sigma(e):.6g}\n" for e in energies)
    return f"{heading}\n{'-' * 20}\n{rows}{'-' * 20}\n\n"


def write_stand_ins(folder: Path) -> None:
    """They have about the size and shape of helium's, and so about the same cost."""
    def inelastic(kind: str, product: str, threshold: float, size: float) -> str:
        return lxcat_block(f"{kind}\nHe -> {product}\n{threshold}", threshold,
                           lambda e: size * math.log(e / threshold) * threshold / e)

    (folder / ELECTRONS).write_text(
        lxcat_block("ELASTIC\nHe\n1.37e-4", 0, lambda e: 6.5 / (1 + math.pow(e / 18, 1.5)))
        + inelastic("EXCITATION", "He(Triplet)", 19.82, 0.1)
        + inelastic("EXCITATION", "He(Singlet)", 20.61, 0.4)
        + inelastic("IONIZATION", "He^+", 24.587, 1))
    energies = [0, *(10 ** (k / 10) for k in range(-40, 41))]
    (folder / IONS).write_text("".join(
        f"{e:.6g} {7.6 / math.sqrt(e + 1e-4):.6g} {25 / (1 + e) ** 0.15:.6g}\n" for e in energies))


def helium_keys(scratch: Path) -> list[str]:
    folder = DATA if has_turner_data() else scratch
    if folder == scratch:
        write_stand_ins(folder)
    return [f'gas.He.lxcat="{folder / ELECTRONS}"',
            *(f'process.{name}.table="{folder / IONS}"' for name in ("isotropic", "backward"))]
