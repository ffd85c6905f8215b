"""benchmarks/run, on tiny runs. Its judgements are tested on given figures, and no speed is."""

import re
import shutil
import subprocess
import sys

import pytest

from harness import PIC, ROOT

sys.path.insert(0, str(ROOT / "benchmarks"))
from timing import comparisons, runs  # noqa: E402

pytestmark = pytest.mark.slow  # they do not depend on the build

# The earlier commit's script. Its program is ours, but refuses a deck with a new key.
SETUP = f"""#!/bin/sh
cd "$(dirname "$0")/.." && echo built >>setup.log && mkdir -p build/$1
cat >build/$1/pic <<'END'
#!/bin/sh
! grep -q '^const.new' "$1" || exit 2
exec "{PIC}" "$@"
END
chmod +x build/$1/pic
"""


def benchmark(root, *arguments):
    return subprocess.run([sys.executable, root / "benchmarks/run", "--repeats", "1",
                           "time.steps=3", *arguments], capture_output=True, text=True)


def git(root, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return subprocess.run(["git", "-C", root, *identity, *arguments], check=True,
                          capture_output=True, text=True).stdout


@pytest.fixture
def clone(tmp_path):
    """A repository of the benchmarks, whose host build is the one under test."""
    for name in "benchmarks", "inputs":
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / ".gitignore", tmp_path)
    (tmp_path / "build").mkdir()
    (tmp_path / "build/host").symlink_to(PIC.parent)
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/setup").write_text(SETUP)
    (tmp_path / "tools/setup").chmod(0o755)
    return tmp_path


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_an_earlier_commit_is_built_once_and_the_checkout_is_left_alone(clone):
    git(clone, "init")
    git(clone, "add", ".")
    git(clone, "commit", "--no-gpg-sign", "--no-verify", "-m", "Earlier")
    name = git(clone, "rev-parse", "HEAD")[:7]
    with open(clone / "benchmarks/decks/fast.in", "a") as deck:
        deck.write("const.new = 1\n")

    for workload in "puff", "fast":
        done = benchmark(clone, "--against", "HEAD", workload, "species.e.particles_per_cell=1")
        assert done.returncode == 0, done.stderr
        theirs, ours = map(float, re.findall(r": (\S+) ms per step", done.stdout))
        (ratio,) = re.findall(rf"(\S+) times as fast as {name}", done.stdout)
        assert float(ratio) == pytest.approx(theirs / ours, rel=2e-3, abs=0.01)  # as rounded
        assert ("runs its own deck" in done.stdout) == (workload == "fast")
    assert [log.read_text() for log in clone.glob("build/commits/*/setup.log")] == ["built\n"]
    assert git(clone, "status", "--porcelain") == " M benchmarks/decks/fast.in\n"

    done = benchmark(clone, "--against", "nowhere")
    assert done.returncode == 1 and "no commit called nowhere" in done.stderr


def test_scaling_refines_a_device(clone):
    done = benchmark(clone, "--scaling", "probe3d", "grid.cells=16,16,16")
    assert done.returncode == 0, done.stderr
    assert f"{36**3 / 16**3:.1f} times the cells" in done.stdout


def test_rivals_alternate_and_a_slow_one_runs_in_the_middle():
    order, times = [], iter([5, 9, 100, 4])

    def rival(name):
        return lambda: order.append(name) or {"ms": next(times)}

    found = runs.medians(3, {"a": rival("a"), "b": rival("b")}, {"b": 1})
    assert order == ["a", "a", "b", "a"] and found == {"a": {"ms": 5}, "b": {"ms": 100}}


@pytest.mark.parametrize("rival, overrides, ratio, verdict", [
    ("d51e12c", [], 4.1, "; the target of 4 is met"),
    ("d51e12c", [], 3.9, "; the target of 4 is MISSED"),
    ("d51e12c", ["time.steps=3"], 4.1, ""), ("0123abc", [], 4.1, "")])
def test_a_target_holds_only_for_its_commit_and_its_deck(rival, overrides, ratio, verdict):
    work = runs.Workload("gec", PIC.parent, 1, 1, overrides)
    assert comparisons.beside_target(work, "pic", rival, ratio) == verdict


def test_other_physics_in_warpx_is_an_error():
    ours = dict.fromkeys(comparisons.TOTALS, 1.0)
    comparisons.check_totals(ours, ours | {"ions.energy": 1.04})
    for other in 1.06, float("nan"):
        with pytest.raises(SystemExit, match="differ"):
            comparisons.check_totals(ours, ours | {"ions.energy": other})
