"""Names, types and lists in PTX, and their forms in C."""

import re

NAME = r"[A-Za-z_$%][\w$]*"
TYPE = re.compile(r"[busf](8|16|32|64)$|pred$")
PARAMETER = re.compile(
    rf"\.param (?:\.align (\d+) )?\.(\w+) (?:\.\w+ |\d+ )*({NAME})(?:\[(\d+)\])?"
)


def c_name(name: str) -> str:
    return name.replace("%", "R_").replace("$", "_S_")


def bits(kind: str) -> int:
    return 8 if kind == "pred" else int(kind[1:])


def c_type(kind: str) -> str:
    return "bool" if kind == "pred" else kind.replace("b", "u")


def split(text: str) -> list[str]:
    """Splits at those commas that are outside all brackets."""
    return [
        part.strip() for part in re.findall(r"(?:\{[^}]*\}|\([^)]*\)|[^,])+", text) if part.strip()
    ]


def number_in(pattern: str, text: str, otherwise: int) -> int:
    found = re.search(pattern, text)
    return int(found[1]) if found else otherwise
