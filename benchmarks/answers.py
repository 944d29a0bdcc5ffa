"""A climate study in one command, on workloads B and C: what dispersal and 10,000 zones add to its time and memory.

Run alone with: python -m benchmarks.answers
"""

from functools import partial
from pathlib import Path

from benchmarks import map_workloads as workloads
from benchmarks.maps import ONE, ZOOM_B, ZOOM_C
from benchmarks.measure import SDM, WORK, Result, Timing, emptied, in_turns, timed

SCRATCH = WORK / "maps" / "answers"
ZONES = 10_000
_CELLS_C_TO_B = (ZOOM_C / ZOOM_B) ** 2


def run() -> list[Result]:
    b, c = workloads.layers("B", ZOOM_B), workloads.layers("C", ZOOM_C)
    fit = [SDM, "fit", "--layers", b, "--occurrences", workloads.records(b), "--categorical", workloads.CATEGORICAL]
    fit += ["--species", ONE, "--cv", "none", "--no-map", "--no-report", "--output", emptied(SCRATCH) / "run"]
    timed(fit, repeats=1)
    limits = ["--dispersal", 50, "--zones", workloads.zones(ZONES)]
    # The least that takes both options shows their cost best; in a whole study the other work hides it.
    least = ["--scenarios", min(workloads.futures(b).iterdir()), "--no-report"]
    runs = [partial(_predict, b, *words) for words in (_study(b), [*_study(b), *limits], least, [*least, *limits])]
    free_b, study_b, free_least, least_b = in_turns(runs, rounds=3)
    free_c, study_c = _predict(c, *_study(c)), _predict(c, *_study(c), *limits)
    return [
        Result(f"B: four scenarios, novelty, dispersal, {ZONES:,} zones and report", study_b.seconds, "s"),
        Result("B: that study / without dispersal and zones", study_b.seconds / free_b.seconds, "x", at_most=2),
        Result("B: the same for one scenario, no novelty or report", least_b.seconds / free_least.seconds, "x"),
        Result("B: the study, peak memory", study_b.peak_mb, "MB", at_most=500),
        Result("C: the study / B", study_c.seconds / study_b.seconds, "x", at_most=_CELLS_C_TO_B),
        Result("C: the study / without dispersal and zones", study_c.seconds / free_c.seconds, "x", at_most=2),
        Result("C: the study, peak memory", study_c.peak_mb, "MB", at_most=500),
    ]


def _study(layers: Path) -> list[object]:
    return ["--scenarios", workloads.futures(layers), "--novelty"]


def _predict(layers: Path, *options: object) -> Timing:
    command = [SDM, "predict", SCRATCH / "run", "--layers", layers, "--threshold", "p10", *options]
    return timed([*command, "--output", SCRATCH / "maps"], repeats=1, before=lambda: emptied(SCRATCH / "maps"))


if __name__ == "__main__":
    print(*run(), sep="\n")
