"""The manual's links and the paths that it cites lead somewhere, in the checkout and installed."""

import re
from collections import Counter
from urllib.parse import unquote

import pytest

from harness import ROOT
from test_library import prefix  # noqa: F401 (a fixture)

FENCED_CODE = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
INLINE_CODE = re.compile(r"`[^`\n]*`")
LINK = re.compile(r"\]\(([^)\s]+)|^\[[^\]]+\]: +(\S+)|<(?:img|a) [^>]*(?:src|href)=\"([^\"]+)",
                  re.MULTILINE)
FOLDERS = "benchmarks|cmake|docs|examples|inputs|packaging|regression|src|tests|tools"
CITED_PATH = re.compile(rf"(?<![\w/.-])(?:\.\.?/)*((?:{FOLDERS})/[\w./*-]*[\w*])")


def pages(root):
    return sorted([*root.glob("*.md"), *root.glob("docs/*.md")])


def links(page):
    """The targets of those that do not lead to the web."""
    prose = INLINE_CODE.sub("", FENCED_CODE.sub("", page.read_text()))
    targets = ["".join(groups) for groups in LINK.findall(prose)]
    return [unquote(target) for target in targets if not re.match(r"[a-z]+:", target)]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ +(.*?) *$", FENCED_CODE.sub("", page.read_text()), re.MULTILINE)
    plain = (re.sub(r"\]\(.*?\)", "", heading).lower() for heading in headings)
    counts = Counter(re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in plain)
    return {f"{name}-{k}" if k else name for name, count in counts.items() for k in range(count)}


def broken_links(root):
    broken = []
    for page in pages(root):
        for link in links(page):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and target.suffix == ".md"
                                       and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(root)}: {link}")
    return broken


def missing_paths(root):
    """A word in capitals stands for any name, as in tests/LAYER/test_NAME.c. And regression/waves
    is CTest's name for regression/test_waves.py."""
    def exists(path):
        pattern = re.sub(r"(?:[A-Z]{2,}|\*)+", "*", path)
        test_file = re.sub(r"^regression/([\w*]+)$", r"regression/test_\1.py", pattern)
        return (root / path).exists() or any(root.glob(pattern)) or any(root.glob(test_file))

    return [f"{page.relative_to(root)}: {path}" for page in pages(root)
            for path in CITED_PATH.findall(page.read_text()) if not exists(path)]


def test_every_link_resolves():
    assert links(ROOT / "README.md")
    assert broken_links(ROOT) == []


def test_every_cited_path_exists():
    assert CITED_PATH.search((ROOT / "README.md").read_text())
    assert missing_paths(ROOT) == []


def test_the_index_lists_every_page():
    listed = {link.partition("#")[0] for link in links(ROOT / "docs" / "README.md")}
    assert {page.name for page in (ROOT / "docs").glob("*.md")} - listed == {"README.md"}


def test_the_installed_manual_is_whole(prefix):  # noqa: F811
    manual = prefix / "share/doc/pic"
    assert ([page.relative_to(manual) for page in pages(manual)]
            == [page.relative_to(ROOT) for page in pages(ROOT)])
    assert broken_links(manual) == []


@pytest.mark.parametrize("check, text, fault", [
    (broken_links, "[a](docs/a.md#the-keys-c-api) [b](#top) [c](https://c) `[d](d)`", None),
    (broken_links, "[b](docs/b.md)", "docs/b.md"),
    (broken_links, "[a](docs/a.md#comment)", "docs/a.md#comment"),
    (broken_links, "[a](#bottom)", "#bottom"),
    (broken_links, "![picture](docs/a.png)", "docs/a.png"),
    (broken_links, "[b]: docs/b.md", "docs/b.md"),
    (missing_paths, "docs/a.md, docs/*.md, docs/NAME.md and build/tests/a.", None),
    (missing_paths, "See `src/a.c`.", "src/a.c"),
    (missing_paths, "    ./tools/gone --all", "tools/gone")])
def test_a_fault_is_found(tmp_path, check, text, fault):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.md").write_text("## The `keys`: C API\n```\n# comment\n```\n")
    (tmp_path / "README.md").write_text(f"# Top\n\n{text}\n")
    assert check(tmp_path) == ([f"README.md: {fault}"] if fault else [])
