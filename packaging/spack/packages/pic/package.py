"""The recipe for Spack 1. It builds the last commit of the checkout that holds it."""

from pathlib import Path

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Pic(CMakePackage):  # type: ignore[misc]  # Spack has no type hints
    """An electrostatic particle-in-cell code with Monte Carlo collisions."""

    git = Path(__file__).resolve().parents[4].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("fftw", default=True, description="Use FFTW (GPL) in the direct solver")
    variant("device", default="host", values=("host", "nvidia", "amd"), description="Of kernels")
    variant("gpu_arch", default="none", description="Such as sm_90 or gfx90a")

    depends_on("c", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("mpi")
    depends_on("hdf5+mpi")
    depends_on("hypre+mpi")
    depends_on("jansson")
    depends_on("blas")
    depends_on("lapack")
    depends_on("fftw-api@3", when="+fftw")
    depends_on("cuda@12", when="device=nvidia")
    depends_on("rocm-device-libs", when="device=amd")
    for python_package in "python@3.10:", "py-numpy", "py-h5py", "py-matplotlib":
        depends_on(python_package, type=("build", "run"))

    for gpu in "nvidia", "amd":
        conflicts("%gcc", when=f"device={gpu}", msg="GPU builds need Clang")
        conflicts("gpu_arch=none", when=f"device={gpu}", msg="GPU builds need gpu_arch")

    def cmake_args(self) -> list[str]:
        arguments = [
            self.define("BUILD_TESTING", False),
            self.define("PIC_NATIVE", False),  # Spack passes its target's flags
            self.define("BLAS_LIBRARIES", self.spec["blas"].libs.joined(";")),
            self.define("LAPACK_LIBRARIES", self.spec["lapack"].libs.joined(";")),
            self.define("PIC_PLOT_PYTHON", self.spec["python"].command.path),
            self.define_from_variant("PIC_FFTW", "fftw"),
            self.define_from_variant("PIC_DEVICE", "device"),
            self.define_from_variant("PIC_GPU_ARCH", "gpu_arch"),
        ]
        if self.spec.satisfies("device=nvidia"):
            arguments.append(self.define("PIC_CUDA", self.spec["cuda"].prefix))
        if self.spec.satisfies("device=amd"):
            bitcode = self.spec["rocm-device-libs"].prefix.amdgcn.bitcode
            arguments.append(self.define("PIC_ROCM_BITCODE", bitcode))
        return arguments
