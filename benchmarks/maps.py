"""Maps: workload B (14 million cells), C (ten times that), and twenty species at once.

Run alone with: python -m benchmarks.maps
"""

import os
import sys
from functools import partial
from pathlib import Path

from benchmarks import map_workloads as workloads
from benchmarks.measure import SDM, WORK, Result, Timing, emptied, in_turns, java_maxent, skipped, timed

PEERS = Path(__file__).parent / "peers"
SCRATCH = WORK / "maps" / "results"
ZOOM_B, ZOOM_C = 20, 63  # C has 9.92 times the cells
ONE = "Virtual bird 1"


def run() -> list[Result]:
    b, c = workloads.layers("B", ZOOM_B), workloads.layers("C", ZOOM_C)
    records = workloads.records(b)
    emptied(SCRATCH)
    single = _one_species(records)
    fit_b, fit_c = _fit(b, single, "fit_b"), _fit(c, single, "fit_c", repeats=1)
    _fit(b, records, "all", "--no-map", repeats=1)
    script = [sys.executable, PEERS / "read_and_write.py", b, SCRATCH / "band.tif"]
    yardsticks = [partial(timed, words, repeats=1) for words in (script, [*script, 256])]
    plain, streamed, map_b = in_turns([*yardsticks, partial(_predict, b, "--species", ONE)], rounds=11)
    map_c = _predict(c, "--species", ONE)
    singles = [partial(_predict, b, "--species", name) for name in _species(records)]
    together, *alone = in_turns([partial(_predict, b), *singles], rounds=3)
    one_by_one = sum(each.seconds for each in alone)
    return [
        Result("B: read whole layers and write one band, one thread", plain.seconds, "s"),
        Result("B: the same, 256 rows at a time", streamed.seconds, "s"),
        Result("B: sdm predict", map_b.seconds, "s"),
        Result("B: sdm predict / reading whole layers", map_b.seconds / plain.seconds, "x", at_most=0.75),
        Result("B: sdm predict / reading 256 rows at a time", map_b.seconds / streamed.seconds, "x"),
        Result("B: sdm predict, peak memory", map_b.peak_mb, "MB"),
        Result("B: sdm fit with its map", fit_b.seconds, "s"),
        Result(f"B: {workloads.SPECIES} species at once / one by one", together.seconds / one_by_one, "x", at_most=0.5),
        Result("C: sdm predict / B", map_c.seconds / map_b.seconds, "x", at_most=12),
        Result("C: sdm predict, peak memory", map_c.peak_mb, "MB", at_most=500),
        Result("C: sdm fit / B", fit_c.seconds / fit_b.seconds, "x", at_most=12),
        Result("C: sdm fit, peak memory", fit_c.peak_mb, "MB", at_most=500),
        *_java_maxent(b, single, fit_b),
        *_elapid(b, single, map_b),
    ]


def _species(records: Path) -> list[str]:
    return sorted({line.partition(",")[0] for line in records.read_text().splitlines()[1:]})


def _one_species(records: Path) -> Path:
    """With only the three columns that Java Maxent expects."""
    header, *lines = (line.rpartition(",")[0] for line in records.read_text().splitlines())
    path = SCRATCH / "one_species.csv"
    path.write_text("\n".join([header, *(line for line in lines if line.startswith(f"{ONE},")), ""]))
    return path


def _fit(layers: Path, records: Path, name: str, *options: str, repeats: int = 3) -> Timing:
    inputs = ["--layers", layers, "--occurrences", records, "--categorical", workloads.CATEGORICAL]
    command = [SDM, "fit", *inputs, "--cv", "none", "--no-report", *options, "--output", SCRATCH / name]
    return timed(command, repeats=repeats, before=lambda: emptied(SCRATCH / name))


def _predict(layers: Path, *options: str) -> Timing:
    command = [SDM, "predict", SCRATCH / "all", "--layers", layers, *options, "--output", SCRATCH / "maps"]
    return timed(command, repeats=1, before=lambda: emptied(SCRATCH / "maps"))


def _java_maxent(layers: Path, records: Path, ours: Timing) -> list[Result]:
    java = java_maxent()
    if java is None:
        skipped("Java Maxent", "MAXENT_JAR")
        return []
    grids, records = workloads.ascii_copy(layers), workloads.with_values(records, layers)
    command = [*java, f"environmentallayers={grids}", f"samplesfile={records}", f"outputdirectory={SCRATCH / 'java'}"]
    command += [f"togglelayertype={workloads.CATEGORICAL}", "nopictures", "noplots"]
    emptied(SCRATCH / "java")
    emptied(grids / "maxent.cache")
    first, cached = timed(command, repeats=1), timed(command, repeats=1)
    if not list((SCRATCH / "java").glob("*.asc")):  # it exits with 0 whatever goes wrong
        raise RuntimeError(f"Java Maxent wrote no map. See {SCRATCH / 'java' / 'maxent.log'}.")
    return [
        Result("B: Java Maxent, fit and map from .asc", first.seconds, "s"),
        Result("B: Java Maxent, once cached", cached.seconds, "s"),
        Result("B: Java Maxent once cached / sdm fit", cached.seconds / ours.seconds, "x"),
    ]


def _elapid(layers: Path, records: Path, ours: Timing) -> list[Result]:
    python = os.environ.get("ELAPID_PYTHON")
    if not python:
        skipped("elapid", "ELAPID_PYTHON")
        return []
    script, model = [python, PEERS / "map_elapid.py"], SCRATCH / "elapid.model"
    timed([*script, "fit", layers, records, model], repeats=1)
    theirs = timed([*script, "map", layers, model, SCRATCH / "elapid.tif"], repeats=1)
    return [
        Result("B: elapid, map only", theirs.seconds, "s"),
        Result("B: elapid / sdm predict", theirs.seconds / ours.seconds, "x"),
    ]


if __name__ == "__main__":
    print(*run(), sep="\n")
