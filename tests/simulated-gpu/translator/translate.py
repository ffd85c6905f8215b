"""Translates the PTX that LLVM writes into C, and compiles that.

usage: translate.py IMAGE.ptx           makes IMAGE.ptx.so: the variables, and a table of kernels
       translate.py IMAGE.ptx NUMBER    makes IMAGE.ptx.NUMBER.so: one kernel, and all that it calls
"""

import fcntl
import os
import re
import subprocess
import sys
from pathlib import Path

from ptx_function import Translation
from ptx_image import Image
from ptx_syntax import NAME, c_name

FLAGS = """-Og -march=native -shared -fPIC -fno-plt -fno-strict-aliasing -fwrapv -ffp-contract=off
    -fno-math-errno -Werror=implicit-function-declaration -Wno-overflow
    -Wno-shift-count-overflow""".split()


def program(image: Image, kernel: str) -> str:
    """A kernel, with every function that it names or that a variable points to."""
    pointed_to = {
        name for v in image.variables.values() for name in re.findall(NAME, " ".join(v.values))
    }
    needed = [
        kernel,
        *sorted(n for n in pointed_to if n in image.functions and n not in image.kernels),
    ]
    for name in needed:
        named = set(re.findall(NAME, image.functions[name].body)) & image.functions.keys()
        needed += sorted(named - set(needed))
    helpers: set[str] = set()
    bodies = [Translation(image, name, helpers).code() for name in needed]
    out = [f"{image.signature(name)};" for name in needed] + sorted(helpers)
    out.append("OUTLINE void *function_at(u64 address, u32 line) {")
    out += [
        f"if (address == {image.address(name)}) return F_{c_name(name)};" for name in needed[1:]
    ]
    out.append('gpu_fault(line, "a call to %#lx, which is no function of this image", address); }')
    arguments = "".join(f", parameters + {offset}" for offset in image.offsets(kernel)[:-1])
    entry = f"void gpu_kernel(u8 *parameters) {{ F_{c_name(kernel)}(0{arguments}); }}"
    return "\n".join([*out, *bodies, entry])


def main(ptx: str, number: str = "") -> None:
    stem = f"{ptx}.{number}" if number else ptx
    with open(f"{stem}.c", "a") as source:
        fcntl.flock(source, fcntl.LOCK_EX)  # several ranks may come at once
        if os.path.exists(f"{stem}.so"):
            return
        image = Image(Path(ptx).read_text())
        code = program(image, image.kernels[int(number)]) if number else image.table()
        source.truncate(0)
        print('#include "ptx.h"', code, sep="\n", file=source, flush=True)
        files = [f"-I{Path(__file__).parent}", f"{stem}.c", "-o", f"{stem}.draft"]
        if subprocess.run(["cc", *FLAGS, *files, "-lm"], check=False).returncode:
            raise SystemExit(1)
        os.rename(f"{stem}.draft", f"{stem}.so")


if __name__ == "__main__":
    main(*sys.argv[1:])
