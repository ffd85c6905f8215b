"""Translates a function: each instruction becomes one C statement.

An unknown instruction is an error, never a guess.
"""

import re
from collections import Counter

from ptx_image import Image
from ptx_syntax import NAME, PARAMETER, TYPE, bits, c_name, c_type, number_in, split

SPACES = {
    "global": ("GLOBAL", ""),
    "const": ("GLOBAL", ""),
    "shared": ("IN_SHARED", "gpu.shared + "),
    "local": ("LOCAL", "STACKS + "),
    "": ("GENERIC", ""),
}
SPECIAL = {
    "%tid.x": "self->id",
    "%ntid.x": "gpu.threads",
    "%ctaid.x": "gpu.block",
    "%nctaid.x": "gpu.blocks",
    **{f"%{name}.{axis}": "0" for name in ("tid", "ctaid") for axis in "yz"},
    **{f"%{name}.{axis}": "1" for name in ("ntid", "nctaid") for axis in "yz"},
    "%laneid": "(self->id % 32)",
    "%warpid": "(self->id / 32)",
    "WARP_SZ": "32",
    "%lanemask_lt": "((1u << self->id % 32) - 1)",
    "%lanemask_gt": "(-2u << self->id % 32)",
    "%clock64": "self->instructions",
    "%globaltimer": "self->instructions",
}
COMPARISONS = {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "lo": "<",
    "ls": "<=",
    "hi": ">",
    "hs": ">=",
}
DIRECTIONS = {"rz": "FE_TOWARDZERO", "rm": "FE_DOWNWARD", "rp": "FE_UPWARD"}
ROUNDINGS = {"rni": "rint", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}
REAL = {
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "div": "{0} / {1}",
    "neg": "-{0}",
    "fma": "fma{f}({0}, {1}, {2})",
    "mad": "fma{f}({0}, {1}, {2})",
    "abs": "fabs{f}({0})",
    "min": "fmin{f}({0}, {1})",
    "max": "fmax{f}({0}, {1})",
    "copysign": "copysign{f}({1}, {0})",
    "rcp": "1 / {0}",
    "sqrt": "sqrt{f}({0})",
    "rsqrt": "1 / sqrt{f}({0})",
    "ex2": "exp2{f}({0})",
    "lg2": "log2{f}({0})",
    "sin": "sin{f}({0})",
    "cos": "cos{f}({0})",
}
AS_FMA = {
    "add": "{0}, 1, {1}",
    "sub": "{0}, 1, -{1}",
    "mul": "{0}, {1}, -0.0",
    "fma": "{0}, {1}, {2}",
}
INTEGER = {
    "add": "(u64){0} + {1}",
    "sub": "(u64){0} - {1}",
    "neg": "-(u64){0}",
    "div": "{0} / ({t})divisor({1}, {line})",
    "rem": "{0} % ({t})divisor({1}, {line})",
    "abs": "{0} < 0 ? -(u64){0} : {0}",
    "min": "{0} < {1} ? {0} : {1}",
    "max": "{0} > {1} ? {0} : {1}",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "not": "~{0}",
    "popc": "__builtin_popcountl({0})",
    "clz": "{0} ? __builtin_clzl({0}) - 64 + {n} : {n}",
    "brev": "reversed({0}) >> (64 - {n})",
    "prmt": "permute({0}, {1}, {2})",
    "bfe": "extract({0}, {1}, {2}, {n}, {signed})",
    "bfi": "insert({0}, {1}, {2}, {3})",
}
ATOMIC = {
    "add": "old + {0}",
    "exch": "{0}",
    "cas": "old == {0} ? {1} : old",
    "and": "old & {0}",
    "or": "old | {0}",
    "xor": "old ^ {0}",
    "min": "old < {0} ? old : {0}",
    "max": "old > {0} ? old : {0}",
    "inc": "old >= {0} ? 0 : old + 1",
    "dec": "old == 0 || old > {0} ? {0} : old - 1",
}


class Translation:
    """One function. `line` is that of the instruction in hand, and `options` are its suffixes."""

    def __init__(self, image: Image, name: str, helpers: set[str]) -> None:
        self.image, self.name, self.helpers = image, name, helpers
        self.function = image.functions[name]
        self.parameters = {self.function.result, *(each for each, _, _ in self.function.parameters)}
        self.loaded: set[str] = set()  # registers that come straight from memory
        # A loop of compare-and-swap starts from a plain load, which is no race.
        self.swapped = set(re.findall(r"\.cas\.\w+\s+[^,]+, (\[[^]]+\])", self.function.body))
        self.uses = Counter(re.findall(NAME, self.function.body))
        self.labels: set[str] = set()
        self.line, self.depot, self.locals = 0, "", 0
        self.options: list[str] = []

    def code(self) -> str:
        body, out, registers = self.function.body, [""], []
        block, count, self.line, before = 0, 0, self.function.line, 0
        for match in re.finditer(rf"\.(?:loc|file)\s.*|[{{}}]|{NAME} ?:(?! \.)|[^\s;][^;]*;", body):
            self.line += body.count("\n", before, match.start())
            before, text = match.start(), " ".join(match[0].rstrip(";").split())
            is_label = text.endswith(":")
            if text in "{}":
                out.append(text)
            elif is_label:
                self.labels.add(text.rstrip(" :"))
            elif several := re.fullmatch(rf"\.reg \.(\w+) ({NAME})<(\d+)>", text):
                names = (f"{several[2]}{k}" for k in range(int(several[3])))
                registers += [
                    self.register(several[1], name) for name in names if name in self.uses
                ]
            elif text.startswith(".") or ".callprototype" in text:
                out.append(self.declaration(text))
            else:
                out.append(self.instruction(text) + f" /* {self.line} */")
                count += 1
            if is_label or re.match(r"(@\S+ )?(bra|ret|exit|call|bar)", text):
                out[block] = f"self->instructions += {count};" if count else ""
                out += [f"L_{c_name(text.rstrip(' :'))}:;"] * is_label + [""]
                block, count = len(out) - 1, 0
        frame = number_in(r"(\d+) bytes stack frame", self.image.report("ptxas", self.name), 0)
        sizes = f"self, {self.locals}, {frame}"
        start = "thread *const self = gpu.self; "
        start += f"u64 carry = 0, depot = enter({sizes}, {self.function.line});"
        return "\n".join(
            [
                self.image.signature(self.name),
                "{",
                start,
                *registers,
                *out,
                f"end: leave({sizes}); }}",
            ]
        )

    @staticmethod
    def register(kind: str, name: str) -> str:
        return f"{'bool' if kind == 'pred' else f'u{bits(kind)}'} V_{c_name(name)} = 0;"

    def declaration(self, text: str) -> str:
        if found := re.fullmatch(r"\.reg ?\.(\w+) (.*)", text):
            return " ".join(self.register(found[1], name) for name in split(found[2]))
        if found := PARAMETER.fullmatch(text):
            self.parameters.add(found[3])
            return (
                f"_Alignas(16) u8 P_{c_name(found[3])}[{bits(found[2]) // 8 * int(found[4] or 1)}];"
            )
        if found := re.fullmatch(rf"\.local \.align (?:1|2|4|8|16) \.b8 ({NAME})\[(\d+)\]", text):
            self.depot, self.locals = found[1], int(found[2])
        elif not re.match(r"\.(shared|pragma|loc|file) |.*\.callprototype", text):
            raise self.unknown(text)
        return ""

    def unknown(self, text: str) -> SystemExit:
        return SystemExit(f"simulated-gpu: the translator does not know line {self.line}: {text}")

    def raw(self, operand: str) -> str:
        """An operand's bits."""
        if operand in SPECIAL:
            return SPECIAL[operand]
        if operand[0] == "!":
            return "!" + self.raw(operand[1:])
        if re.match(r"0[dfDF][0-9A-Fa-f]{8}", operand):
            return f"0x{operand[2:]}ul"
        if operand[0] in "-0123456789":
            return f"({operand.rstrip('U')}ul)"
        if operand == self.depot:
            return "depot"
        if operand in self.parameters:
            return f"(u64)P_{c_name(operand)}"
        if operand in self.image.variables or operand in self.image.functions:
            return self.image.address(operand)
        return "V_" + c_name(operand)

    def get(self, operand: str, kind: str) -> str:
        if kind[0] != "f":
            return f"({c_type(kind)}){self.raw(operand)}"
        value = f"as_{kind}({self.raw(operand)})"
        return f"flushed({value})" if "ftz" in self.options and kind == "f32" else value

    def put(self, operand: str, kind: str, value: str) -> str:
        if operand == "_":
            return ""
        if kind == "f32" and "ftz" in self.options:
            value = f"flushed({value})"
        if kind[0] == "f" and "sat" in self.options:
            value = f"fmin(fmax({value}, 0), 1)"
        to_bits = f"of_{kind}" if kind[0] == "f" else f"({c_type(kind)})"
        return f"{self.raw(operand)} = {to_bits}({value});"

    def place(self, operand: str, size: int, access: str, parts: int = 1) -> str:
        """The host's pointer to a memory operand, after all checks."""
        base, _, offset = operand.strip("[]").partition("+")
        address = f"{self.raw(base.strip())} + {offset or 0}"
        if "param" in self.options:
            return f"(void *)({address})"
        space, origin = SPACES[next((each for each in self.options if each in SPACES), "")]
        if space == "GENERIC" and base in self.image.variables:
            address = f"{self.image.address(base, True)} + {offset or 0}"
        if access != "ATOMIC" and (self.is_ordered() or operand in self.swapped):
            access = "ATOMIC_" + access
        self.helpers.add(f"REACH({size}, {parts}, {space}, {access})")
        return f"reach_{size}_{parts}_{space}_{access}({origin}{address}, {self.line})"

    def is_ordered(self) -> bool:
        return not {"volatile", "relaxed", "acquire", "release"}.isdisjoint(self.options)

    def fenced(self, code: str) -> str:
        """An access, with the fences that its options imply."""
        if "cta" not in self.options and {"release", "acq_rel"} & set(self.options):
            code = f"gpu_fence(RELEASES); {code}"
        if "cta" not in self.options and {"acquire", "acq_rel"} & set(self.options):
            code = f"{code} gpu_fence(ACQUIRES);"
        return f"{{ {code} }}"

    def instruction(self, text: str) -> str:
        if text[0] == "@":
            guard, text = text[1:].split(" ", 1)
            return f"if ({self.raw(guard)}) {{ {self.instruction(text)} }}"
        head, _, rest = text.replace("{", " {", 1).partition(" ")
        operation, *self.options = head.split(".")
        kinds = [each for each in self.options if TYPE.match(each)]
        operands = split(rest)
        for family in (self.control, self.memory, self.comparison, self.real, self.integer):
            code = family(operation, kinds, operands)
            if code is not None:
                return code
        raise self.unknown(text)

    def control(self, operation: str, kinds: list[str], operands: list[str]) -> str | None:
        options, line = self.options, self.line
        if operation == "bra":
            check = f"loop(self, {line}); " if operands[0] in self.labels else ""
            return f"{check}goto L_{c_name(operands[0])};"
        if operation == "ret":
            return "goto end;"
        if operation == "exit":
            return "gpu_exit();"
        if operation == "trap":
            return f'gpu_fault({line}, "a trap");'
        if operation in ("membar", "fence") and {"gl", "gpu", "sys"} & set(options):
            return "gpu_fence(ACQUIRES | RELEASES);"
        if operation in ("membar", "fence", "nanosleep"):
            return "gpu_pause();"
        if operation in ("prefetch", "prefetchu"):
            return ""  # only a hint, and valid for any address
        if operation == "call":
            result = "P_" + c_name(operands.pop(0).strip("( )")) if operands[0][0] == "(" else "0"
            given = split(operands[1].strip("()")) if len(operands) > 1 else []
            arguments = ", ".join([result, *("P_" + c_name(each) for each in given)])
            if operands[0][0] == "%":
                return f"((void (*)())function_at({self.raw(operands[0])}, {line}))({arguments});"
            return f"F_{c_name(operands[0])}({arguments});"
        values = (
            [self.raw(each) for each in operands]
            if operation in ("bar", "barrier", "shfl", "vote")
            else []
        )
        if operation == "bar" and "warp" in options:
            return f"gpu_exchange({values[0]}, 0, {line});"
        if operation in ("bar", "barrier") and "sync" in options:
            is_aligned = int(operation == "bar" or "aligned" in options)
            return f"gpu_barrier({values[0]}, {(values + ['0'])[1]}, {is_aligned}, {line});"
        if operation == "shfl" and "|" not in operands[0]:
            return f"{values[0]} = shuffle(SHFL_{options[1]}, {', '.join(values[1:])}, {line});"
        if operation == "vote" and "ballot" in options:
            return f"{values[0]} = ballot({values[1]}, {values[2]}, {line});"
        if operation == "activemask":
            return f"{self.raw(operands[0])} = gpu_active_lanes({line});"
        return None

    def load(self, kind: str, target: str, source: str) -> str:
        items, held = split(target.strip("{}")), c_type(kind).replace("f", "u")
        size = len(items) * bits(held) // 8
        code = [f"{held} *p = {self.place(source, size, 'READ', len(items))};"]
        code += [f"{self.raw(item)} = p[{k}];" for k, item in enumerate(items) if item != "_"]
        if "param" not in self.options:
            self.loaded.update(items)
        if self.is_ordered():
            code.append(f"gpu_note_poll(p, {size}, {self.line});")
        return self.fenced(" ".join(code))

    def store(self, kind: str, target: str, source: str) -> str:
        items, held = split(source.strip("{}")), c_type(kind).replace("f", "u")
        size = len(items) * bits(held) // 8
        code = [f"{held} *p = {self.place(target, size, 'WRITE', len(items))};"]
        code += [f"p[{k}] = {self.raw(item)};" for k, item in enumerate(items)]
        if kind == "f64" and "param" not in self.options:
            code += [f"check_result(p[{k}], {self.line});" for k in range(len(items))]
        return self.fenced(" ".join(code))

    def atomic(self, kind: str, result: str, target: str, *operands: str) -> str:
        change, size = next(each for each in self.options if each in ATOMIC), bits(kind) // 8
        new = ATOMIC[change].format(*(self.get(each, kind) for each in operands))
        code = [f"{c_type(kind)} *p = {self.place(target, size, 'ATOMIC')}, old = *p; *p = {new};"]
        code.append(self.put(result, kind, "old"))
        if change == "add" and kind[0] != "f" and size >= 4:
            code.append(f"check_integer(old, {self.line});")
        if kind[0] != "f" and change not in ("min", "max") and self.uses[result] > 1:
            code.append(f"if (*p == old) gpu_note_poll(p, {size}, {self.line});")
        # LLVM's reductions ask for these two to be ordered, which its back end leaves out.
        if change == "inc" or (change == "or" and operands[0] == "0"):
            code.append("gpu_fence(ACQUIRES | RELEASES);")
        return self.fenced(" ".join(code))

    def memory(self, operation: str, kinds: list[str], operands: list[str]) -> str | None:
        options = self.options
        if operation in ("ld", "ldu"):
            return self.load(kinds[0], *operands)
        if operation == "st":
            return self.store(kinds[0], *operands)
        if operation == "atom":
            return self.atomic(kinds[0], *operands)
        if operation == "red":
            return self.atomic(kinds[0], "_", *operands)
        if operation == "cvta" and "param" not in options:
            origin = SPACES[next(each for each in options if each in SPACES)][1].strip(" +") or "0"
            sign = "-" if "to" in options else "+"
            return f"{self.raw(operands[0])} = {self.raw(operands[1])} {sign} {origin};"
        if operation == "isspacep":
            space = SPACES[options[0]][0]
            return f"{self.raw(operands[0])} = space_of({self.raw(operands[1])}) == {space};"
        if operation != "mov":
            return None
        to, source = (split(each.strip("{}")) for each in operands)
        width = bits(kinds[0]) // max(len(to), len(source))
        if len(to) > 1:
            whole = self.raw(source[0])
            return " ".join(
                self.put(each, f"u{width}", f"{whole} >> {k * width}") for k, each in enumerate(to)
            )
        if len(source) > 1:
            parts = (
                f"(u64){self.get(each, f'u{width}')} << {k * width}"
                for k, each in enumerate(source)
            )
            return f"{self.raw(to[0])} = {' | '.join(parts)};"
        return f"{self.raw(to[0])} = {self.raw(source[0])};"

    def comparison(self, operation: str, kinds: list[str], operands: list[str]) -> str | None:
        if operation == "selp":
            return "{0} = {3} ? {1} : {2};".format(*map(self.raw, operands))
        if operation == "testp":
            names = {
                "finite": "isfinite",
                "infinite": "isinf",
                "notanumber": "isnan",
                "number": "!isnan",
            }
            value = self.get(operands[1], kinds[0])
            return f"{self.raw(operands[0])} = {names[self.options[0]]}({value});"
        if operation != "setp" or len(operands) != 3 or "|" in operands[0]:
            return None
        kind, how = kinds[0], self.options[0]
        a, b = (self.get(each, kind) for each in operands[1:])
        if how in ("nan", "num"):
            test = f"{'!' * (how == 'num')}isunordered({a}, {b})"
        elif kind[0] == "f" and how == "ne":
            test = f"islessgreater({a}, {b})"
        else:
            test = f"{a} {COMPARISONS[how[:2]]} {b}" + (
                f" || isunordered({a}, {b})" if how[2:] else ""
            )
        check = ""
        if kind == "f64":
            check = f"check_reals({a}, {b}, {self.line}); "
        elif bits(kind) >= 32:
            check = "".join(
                f"check_integer({self.raw(e)}, {self.line}); "
                for e in operands[1:]
                if e in self.loaded
            )
        return f"{check}{self.raw(operands[0])} = {test};"

    def real(self, operation: str, kinds: list[str], operands: list[str]) -> str | None:
        direction = next((DIRECTIONS[each] for each in self.options if each in DIRECTIONS), "")
        if operation == "cvt" and len(kinds) == 2 and not direction:
            to, source = kinds
            value = self.get(operands[1], source)
            rounding = next((ROUNDINGS[each] for each in self.options if each in ROUNDINGS), "")
            value = f"{rounding}({value})"
            if source[0] == "f" and to[0] != "f":
                form = f"{int(to[0] == 's')}, {bits(to)}, {int(source == 'f64')}"
                value = f"to_integer({value}, {form}, {self.line})"
            elif to[0] != "f" and "sat" in self.options:
                return None
            return self.put(operands[0], to, value)
        if not kinds or kinds[0][0] != "f" or operation not in (AS_FMA if direction else REAL):
            return None
        kind = kinds[0]
        values = [self.get(each, kind) for each in operands[1:]]
        if direction:
            return self.put(
                operands[0],
                kind,
                f"directed_{kind}({AS_FMA[operation].format(*values)}, {direction})",
            )
        return self.put(operands[0], kind, REAL[operation].format(*values, f="f" * (kind == "f32")))

    def integer(self, operation: str, kinds: list[str], operands: list[str]) -> str | None:
        if len(kinds) != 1 or kinds[0][0] == "f" or "sat" in self.options:
            return None
        kind, options, result = kinds[0], self.options, operands[0]
        n, is_signed = bits(kind), kind[0] == "s"
        values = [self.get(each, kind) for each in operands[1:]]
        if kind == "pred" and operation == "not":
            return self.put(result, kind, "!" + values[0])
        if operation in ("shl", "shr"):
            by = self.get(operands[2], "u32")
            past = f"{values[0]} >> {n - 1}" if is_signed and operation == "shr" else "0"
            shifted = f"(u64){values[0]} << {by}" if operation == "shl" else f"{values[0]} >> {by}"
            return self.put(result, kind, f"{by} < {n} ? {shifted} : {past}")
        if operation == "shf":
            by = (
                f"({values[2]} & 31)"
                if "wrap" in options
                else f"({values[2]} < 32 ? {values[2]} : 32)"
            )
            both = f"((u64){values[1]} << 32 | {values[0]})"
            return self.put(
                result, kind, f"{both} << {by} >> 32" if "l" in options else f"{both} >> {by}"
            )
        if operation in ("mul", "mad", "madc"):
            wide = f"{'s' if is_signed else 'u'}{max(2 * n, 64)}"
            product = f"({wide}){values[0]} * {values[1]}" + f" >> {n}" * ("hi" in options)
            if "lo" in options:
                product = f"(u64){values[0]} * {values[1]}"
            kind = f"{kind[0]}{2 * n}" if "wide" in options else kind
            if operation == "mul":
                return self.put(result, kind, product)
            operation, values = operation.replace("mad", "add"), [
                f"({product})",
                self.get(operands[3], kind),
            ]
        if operation in ("addc", "subc") or "cc" in options:
            terms = [f"(u128)(u{n}){values[0]}", f"(u{n}){values[1]}"] + ["carry"] * (
                operation[3:] == "c"
            )
            total = (" + " if operation[:3] == "add" else " - ").join(terms)
            keep = f"carry = sum >> {n} & 1;" * ("cc" in options)
            return f"{{ u128 sum = {total}; {self.put(result, kind, 'sum')} {keep} }}"
        if operation not in INTEGER or (operation == "prmt" and len(options) > 1):
            return None
        form = INTEGER[operation]
        return self.put(
            result,
            kind,
            form.format(*values, n=n, t=c_type(kind), line=self.line, signed=int(is_signed)),
        )
