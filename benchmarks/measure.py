"""Timing whole commands, and the result rows that every benchmark returns."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from maxent_sdm.settings.execution import Execution

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "benchmarks" / "work"
DATA = Path(os.environ.get("SDM_DATA", ROOT.parent / "shared" / "data"))
"""Holds nceas/ and bradypus/; docs/performance.md describes them."""
SDM = shutil.which("sdm", path=Path(sys.executable).parent) or "sdm"

# A child inherits its parent's peak memory, so commands are started from this small process.
_LAUNCHER = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
open(sys.argv[1], "w").write(f"{time.perf_counter() - started} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float
    """Of the command's largest process."""


@dataclass(frozen=True)
class Result:
    name: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_most is None or self.value <= self.at_most) and (
            self.at_least is None or self.value >= self.at_least
        )

    def __str__(self) -> str:
        limits = [
            f"{word} {limit:g}"
            for word, limit in (("at most", self.at_most), ("at least", self.at_least))
            if limit is not None
        ]
        verdict = f"{', '.join(limits)}: {'met' if self.met else 'MISSED'}" if limits else ""
        return f"{self.name:<66}{self.value:>10.4g} {self.unit:<6}{verdict}".rstrip()


def timed(command: Sequence[object], *, repeats: int = 3, before: Callable[[], object] | None = None) -> Timing:
    """The median wall time and the largest peak memory of a whole command, which must succeed."""
    seconds, peaks = [], []
    for _ in range(repeats):
        if before is not None:
            before()
        with tempfile.NamedTemporaryFile("r") as figures:
            words = [sys.executable, "-S", "-c", _LAUNCHER, figures.name, *map(str, command)]
            done = subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
            if done.returncode:
                raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
            wall, peak = map(float, figures.read().split())
        seconds.append(wall)
        peaks.append(peak * (1 if sys.platform == "darwin" else 1024) / 1e6)
    return Timing(statistics.median(seconds), max(peaks))


def in_turns(measures: Sequence[Callable[[], Timing]], rounds: int) -> list[Timing]:
    """The median of each, taken alternately so that a change in the machine's speed hits them all alike."""
    by_measure = zip(*([measure() for measure in measures] for _ in range(rounds)), strict=True)
    return [
        Timing(statistics.median(each.seconds for each in runs), max(each.peak_mb for each in runs))
        for runs in by_measure
    ]


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def java_maxent() -> list[str] | None:
    """The words that start Java Maxent without a window, on the cores that sdm uses. None if it is not there."""
    jar, java = os.environ.get("MAXENT_JAR"), shutil.which("java")
    if not (jar and java):
        return None
    flags = ["nowarnings", "noaskoverwrite", "-a", "-z", f"threads={Execution().cores}"]
    return [java, "-Djava.awt.headless=true", "-cp", jar, "density.MaxEnt", *flags]


def skipped(peer: str, variable: str) -> None:
    print(f"Skipping {peer}: set {variable} to include it.", file=sys.stderr)
