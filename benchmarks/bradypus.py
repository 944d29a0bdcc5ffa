"""The Bradypus example, for sdm and for Java Maxent."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import rasterio

from benchmarks.measure import DATA, WORK, emptied, java_maxent, skipped, timed

BRADYPUS = DATA / "bradypus"
FOLDER = WORK / "bradypus"
INPUTS = ("--layers", BRADYPUS / "layers", "--occurrences", BRADYPUS / "occurrences.csv", "--categorical", "biome")


def java_seconds(run: Path, words: Sequence[str], expected: str) -> float | None:
    """Java Maxent's time on the records that `run` kept. It exits with 0 even on failure, hence `expected`."""
    java, output = java_maxent(), FOLDER / "java"
    if java is None:
        skipped("Java Maxent", "MAXENT_JAR")
        return None
    grids, samples = _java_inputs(run)
    command = [*java, "-e", grids, "-s", samples, "-t", "biome", *words, "-o", output]
    seconds = timed(command, repeats=5, before=lambda: emptied(output)).seconds
    if not list(output.glob(expected)):
        raise RuntimeError(f"Java Maxent wrote no {expected}. See {output / 'maxent.log'}.")
    return seconds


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
