"""Default fits with their reports beside Java Maxent with its plots, and the size of a report on a large raster."""

from pathlib import Path

import pandas as pd

from benchmarks import bradypus, fitting, map_workloads
from benchmarks.measure import SDM, WORK, Result, emptied, java_maxent, skipped, timed

FOLDER = WORK / "reports"
_LARGE_ZOOM = 20  # 14 million cells


def run() -> list[Result]:
    return [*thirty_species(), *speed(), report_size()]


def thirty_species() -> list[Result]:
    """Workload A by default, but uncorrected: five folds, response curves, figures and a page for each species."""
    output = FOLDER / "default"
    tables = ("--occurrences", fitting.REGION / "presences.csv", "--background", fitting.REGION / "background.csv")
    ours = timed([SDM, "fit", *tables, *fitting.UNCORRECTED, "--output", output], before=lambda: emptied(output))
    results = [
        Result("A by default: sdm", ours.seconds, "s"),
        Result("A by default: sdm's largest process", ours.peak_mb, "MB", at_most=350),
    ]
    if (java := java_maxent()) is None:
        skipped("Java Maxent", "MAXENT_JAR")
        return results
    samples, background = fitting.samples_with_data()
    java_output = emptied(FOLDER / "java")
    words = ("-s", samples, "-e", background, "replicates=5", "responsecurves", "-o", java_output)
    theirs = timed([*java, *words], repeats=1).seconds
    if not all((java_output / f"{name}_4.html").is_file() for name in set(pd.read_csv(samples).species)):
        raise RuntimeError(f"Java Maxent left out some replicates. See {java_output / 'maxent.log'}.")
    return [
        *results,
        Result("A by default: Java Maxent, 5 replicates and response curves", theirs, "s"),
        Result("A by default: Java Maxent / sdm", theirs / ours.seconds, "x"),
    ]


def speed() -> list[Result]:
    fit = [SDM, "fit", *bradypus.INPUTS, "--output", FOLDER / "run", "--overwrite"]
    bare, ours = (timed([*fit, switch], repeats=5).seconds for switch in ("--no-report", "--report"))
    _species_page(FOLDER / "run")
    results = [
        Result("Bradypus: sdm with validation and map", bare, "s"),
        Result("Bradypus: sdm with validation, map and report", ours, "s"),
    ]
    theirs = bradypus.java_seconds(FOLDER / "run", ["responsecurves"], expected="plots/*_bio1.png")
    if theirs is None:
        return results
    return [
        *results,
        Result("Bradypus: Java Maxent with map, plots and response curves", theirs, "s"),
        Result("Bradypus: sdm with report / Java Maxent", ours / theirs, "x", at_most=1),
    ]


def report_size() -> Result:
    """With a correction and replicates, which add the most maps."""
    layers = map_workloads.layers("B", _LARGE_ZOOM)
    records = map_workloads.records(layers)
    fit = [SDM, "fit", "--layers", layers, "--occurrences", records, "--categorical", map_workloads.CATEGORICAL]
    fit += ["--species", pd.read_csv(records).species[0], "--bias", "factor", "--replicates", 2]
    timed([*fit, "--output", FOLDER / "large", "--overwrite"], repeats=1)
    megabytes = _species_page(FOLDER / "large").stat().st_size / 1e6
    return Result("A species' report on 14 million cells", megabytes, "MB", at_most=3)


def _species_page(run: Path) -> Path:
    """A report that fails is only a warning, and must not pass for a quick one."""
    pages = list(run.glob("*/report.html"))
    if not pages:
        raise RuntimeError(f"{run} has no species report. Its run.json says why.")
    return pages[0]
