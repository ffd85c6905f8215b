"""Builds an earlier commit, in build/commits, and keeps that build for later runs."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from timing.runs import ROOT, Workload, command_for, output_of

BAD_INPUT = 2  # pic's exit status


@dataclass
class Commit:
    name: str  # the first digits of its hash
    sources: Path
    preset: str

    @property
    def build(self) -> Path:
        return self.sources / "build" / self.preset

    def workload(self, ours: Workload) -> Workload:
        """On our deck, or on the commit's own deck of that name if its program refuses ours."""
        same = replace(ours, build=self.build)
        own = replace(same, decks=self.sources / "benchmarks" / "decks")
        with tempfile.TemporaryDirectory() as folder:
            command = [*map(str, command_for(same, folder)), "--check"]
            done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != BAD_INPUT or not own.deck.exists():
            return same
        print(f"  {self.name} runs its own deck, since it refuses ours: {done.stderr.strip()}")
        return own


def extract(commit: str, sources: Path) -> None:
    """An archive leaves the checkout and its list of worktrees as they are."""
    sources.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=sources.parent) as scratch:
        archive, draft = Path(scratch, "sources.tar"), Path(scratch, "sources")
        draft.mkdir()
        output_of(["git", "archive", "--output", archive, commit], 1, ROOT)
        output_of(["tar", "-xf", archive], 1, draft)
        draft.rename(sources)


def built(revision: str, preset: str) -> Commit:
    """Its own tools/setup builds it, since it may need other packages than ours."""
    ask = ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"]
    full = subprocess.run(ask, cwd=ROOT, capture_output=True, text=True).stdout.strip()
    if not full:
        sys.exit(f"error: this repository has no commit called {revision}")
    commit = Commit(full[:7], ROOT / "build" / "commits" / full, preset)
    if (commit.build / "pic").exists():
        return commit
    if not commit.sources.exists():
        extract(full, commit.sources)
    print(f"Building {commit.name} in {commit.sources}, once", flush=True)
    setup = commit.sources / "tools" / "setup"
    environment = {"PIC_CUDA": str(ROOT / "build" / "cuda12"), **os.environ, "PIC_WERROR": "OFF"}
    if not setup.exists() or subprocess.run([str(setup), preset], env=environment).returncode:
        sys.exit(f"error: `tools/setup {preset}` does not build {commit.name}")
    return commit
