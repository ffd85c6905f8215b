"""Reads the variables and functions of an image's PTX."""

import re
from dataclasses import dataclass

from ptx_syntax import NAME, PARAMETER, bits, c_name, number_in, split

VARIABLE = re.compile(
    rf"^(?:\.\w+ )?\.(global|shared|const) \.align \d+ \.(\w+) ({NAME})(?:\[(\d*)\])?(?: = (.*))?;",
    re.M,
)
HEADER = re.compile(
    rf"^(?:\.\w+ )?\.(entry|func)\s+(?:\(([^)]*)\)\s*)?({NAME})\s*\(([^)]*)\)([^;{{]*)([;{{])", re.M
)
FIRST_FUNCTION = 0x7F000000  # functions have these addresses, which no load can reach


@dataclass
class Variable:
    number: int
    is_shared: bool
    kind: str
    size: int
    offset: int
    values: list[str]


@dataclass
class Function:
    number: int
    is_kernel: bool
    result: str
    parameters: list[tuple[str, int, int]]  # name, size and alignment
    directives: str
    line: int
    body: str


class Image:
    def __init__(self, text: str) -> None:
        if len(re.findall(r"^\.version", text, re.M)) != 1:
            raise SystemExit(
                "simulated-gpu: an image must be one module; link it with -foffload-lto"
            )
        self.tool_output = "\n".join(re.findall(r"^//said (.*)", text, re.M))
        text = re.sub(r"//.*", "", text)
        self.variables: dict[str, Variable] = {}
        shared = 0
        declarations = re.sub(r"^\s+(?=\.shared )", "", text, flags=re.M)  # a kernel's own, too
        for space, kind, name, count, values in VARIABLE.findall(declarations):
            size = bits(kind) // 8 * int(count or 1)
            offset = (shared + 64 + 255) // 256 * 256  # with a gap, which exposes overruns
            if space == "shared":
                shared = offset + size
            self.variables[name] = Variable(
                len(self.variables),
                space == "shared",
                kind,
                size,
                offset,
                split(values.strip("{}")),
            )
        self.functions: dict[str, Function] = {}
        line, before = 1, 0
        for match in HEADER.finditer(text):
            what, result, name, parameters, directives, end = match.groups()
            if end == ";":
                continue
            line += text.count("\n", before, match.end())
            before = match.end()
            stop = re.compile(r"^\}$", re.M).search(text, before)
            while stop and text.count("{", before, stop.start()) != text.count(
                "}", before, stop.start()
            ):
                stop = stop.re.search(text, stop.end())
            assert stop, name
            self.functions[name] = Function(
                len(self.functions),
                what == "entry",
                PARAMETER.findall(result)[0][2] if result else "no_result",
                [
                    (each, bits(kind) // 8 * int(count or 1), int(align or bits(kind) // 8))
                    for align, kind, each, count in PARAMETER.findall(parameters)
                ],
                directives,
                line,
                text[before:stop.start()],
            )
        self.kernels = [name for name, function in self.functions.items() if function.is_kernel]

    def address(self, name: str, is_generic: bool = False) -> str:
        if name in self.functions:
            return f"{FIRST_FUNCTION + 16 * self.functions[name].number}ul"
        variable = self.variables[name]
        if variable.is_shared:
            return f"({'gpu.shared + ' * is_generic}{variable.offset}ul)"
        return f"gpu.addresses[{variable.number}]"

    def report(self, tool: str, name: str) -> str:
        """What ptxas or nvlink said of a function."""
        pattern = rf"{tool} info *: Function properties for '?{re.escape(name)}'?:?\n(.*)"
        found = re.search(pattern, self.tool_output)
        return found[1] if found else ""

    def offsets(self, name: str) -> list[int]:
        places, end = [], 0
        for _, size, align in self.functions[name].parameters:
            places.append(-(-end // align) * align)
            end = places[-1] + size
        return [*places, end]

    def initial(self, value: str) -> str:
        """An initialiser: a number, an address, or one byte of an address, as in 0xFF00(name+8)."""
        if byte := re.fullmatch(r"(0xFF(?:00)*)\((.*)\)", value):
            return f"({self.initial(byte[2])}) >> {4 * (len(byte[1]) - 4)}"
        if named := re.fullmatch(rf"(generic\()?({NAME})\)?(\+\d+)?", value):
            return self.address(named[2], bool(named[1])) + (named[3] or "")
        return re.sub(r"^0[dfDF]", "0x", value) + "ul"

    def table(self) -> str:
        """The C that describes the variables and kernels to the driver."""
        out = ["static const variable variables[] = {"]
        out += [
            f'{{"{name}", {v.size}, {int(v.is_shared)}, {v.offset}}},'
            for name, v in self.variables.items()
        ]
        out.append("};\nstatic const kernel kernels[] = {")
        for name in self.kernels:
            said, offsets = self.report("nvlink", name), self.offsets(name)
            most = number_in(r"\.maxntid (\d+)", self.functions[name].directives, 1024)
            registers, shared = number_in(r"(\d+) registers", said, 32), number_in(
                r"(\d+) bytes smem", said, 0
            )
            stack = (
                -1
                if f"'{name}' cannot be statically" in self.tool_output
                else number_in(r"(\d+) stack", said, 0)
            )
            parameters = f"{len(offsets) - 1}, {{{str(offsets)[1:-1]}}}"
            out.append(f'{{"{name}", {parameters}, {most}, {registers}, {shared}, {stack}}},')
        out.append("};\nstatic void initialise(void) {")
        for v in self.variables.values():
            if v.values:
                values = ", ".join(map(self.initial, v.values))
                place = f"BACKING_OF(gpu.addresses[{v.number}])"
                out.append(f"{{ const u{bits(v.kind)} values[] = {{{values}}};")
                out.append(f"memcpy({place}, values, sizeof values); }}")
        counts = f"{len(self.variables)}, {len(self.kernels)}"
        out += ["}", f"const image gpu_image = {{{counts}, variables, kernels, initialise}};"]
        return "\n".join(out)

    def signature(self, name: str) -> str:
        function = self.functions[name]
        names = [function.result, *(each for each, _, _ in function.parameters)]
        parameters = ", ".join(f"u8 *P_{c_name(each)}" for each in names)
        return f"OUTLINE void F_{c_name(name)}({parameters})"
