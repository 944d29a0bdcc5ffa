"""A default fit with its report beside Java Maxent with its plots, and the size of a report on a large raster."""

from pathlib import Path

import pandas as pd
import rasterio

from benchmarks import map_workloads
from benchmarks.measure import DATA, SDM, WORK, Result, emptied, java_maxent, skipped, timed

BRADYPUS = DATA / "bradypus"
FOLDER = WORK / "reports"
_LARGE_ZOOM = 20  # 14 million cells


def run() -> list[Result]:
    return [*speed(), report_size()]


def speed() -> list[Result]:
    fit = [SDM, "fit", "--layers", BRADYPUS / "layers", "--occurrences", BRADYPUS / "occurrences.csv"]
    fit += ["--categorical", "biome", "--output", FOLDER / "run", "--overwrite"]
    bare, ours = (timed([*fit, switch], repeats=5).seconds for switch in ("--no-report", "--report"))
    _species_page(FOLDER / "run")
    results = [
        Result("Bradypus: sdm with validation and map", bare, "s"),
        Result("Bradypus: sdm with validation, map and report", ours, "s"),
    ]
    java = java_maxent()
    if java is None:
        skipped("Java Maxent", "MAXENT_JAR")
        return results
    grids, samples = _java_inputs(FOLDER / "run")
    command = [*java, "-e", grids, "-s", samples, "-t", "biome", "responsecurves", "-o", FOLDER / "java"]
    theirs = timed(command, repeats=5, before=lambda: emptied(FOLDER / "java")).seconds
    if not list((FOLDER / "java" / "plots").glob("*_bio1.png")):  # it exits with 0 whatever goes wrong
        raise RuntimeError(f"Java Maxent drew no response curves. See {FOLDER / 'java' / 'maxent.log'}.")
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


def _java_inputs(run: Path) -> tuple[Path, Path]:
    """ASCII grids, and the records that sdm kept. They carry their values, since Maxent 3.4.3 fails without them."""
    from rasterio.shutil import copy

    grids, records = emptied(FOLDER / "ascii"), pd.read_csv(run / "records.csv")
    kept = records.loc[records.status == "kept", ["species", "x", "y"]]
    for path in sorted((BRADYPUS / "layers").glob("*.tif")):
        copy(path, grids / f"{path.stem}.asc", driver="AAIGrid")
        with rasterio.open(path) as layer:
            kept[path.stem] = [value[0] for value in layer.sample(zip(kept.x, kept.y, strict=True))]
    kept.to_csv(FOLDER / "samples.csv", index=False)
    return grids, FOLDER / "samples.csv"
