"""Memory of a fit in which each of many species has its own background."""

import pandas as pd

from benchmarks.bradypus import BRADYPUS
from benchmarks.measure import SDM, WORK, Result, emptied, timed

FOLDER = WORK / "buffers"


def run() -> list[Result]:
    some, many = _peak_mb(500), _peak_mb(2000)
    return [
        Result("500 species with --buffer: peak memory", some, "MB", at_most=300),
        Result("2,000 species with --buffer / 500: peak memory", many / some, "x", at_most=1.25),
    ]


def _peak_mb(species: int) -> float:
    """Each species is 60 of the sloth's records."""
    folder, sloth = emptied(FOLDER), pd.read_csv(BRADYPUS / "occurrences.csv")
    samples = (sloth.sample(60, random_state=number).assign(species=f"s{number}") for number in range(species))
    pd.concat(samples).to_csv(folder / "records.csv", index=False)
    fit = [SDM, "fit", "--layers", BRADYPUS / "layers", "--occurrences", folder / "records.csv", "--buffer", 2000]
    fit += ["--features", "l", "--cv", "none", "--no-map", "--no-report", "--output", folder / "run"]
    return timed(fit, repeats=1).peak_mb
