"""A dated fit on workload B: its memory, and how its time grows with the number of periods."""

import pandas as pd

from benchmarks import map_workloads as workloads
from benchmarks.maps import ONE, ZOOM_B
from benchmarks.measure import SDM, WORK, Result, Timing, emptied, timed

_FIRST_YEAR = 1990


def run() -> list[Result]:
    few, many = _fit(3), _fit(30)
    return [
        Result("B in 30 periods: sdm fit", many.seconds, "s"),
        Result("B in 30 periods: peak memory", many.peak_mb, "MB", at_most=350),
        Result("B in 30 periods / in 3", many.seconds / few.seconds, "x", at_most=10),
    ]


def _fit(periods: int) -> Timing:
    """Every year has its own copy of each layer, so that no reading can be shared."""
    layers, folder = workloads.layers("B", ZOOM_B), emptied(WORK / "dates")
    for year in range(_FIRST_YEAR, _FIRST_YEAR + periods):
        own = emptied(folder / str(year))
        for layer in layers.glob("*.tif"):
            (own / layer.name).hardlink_to(layer)
    records = pd.read_csv(workloads.records(layers))
    records = records[records.species == ONE].reset_index(drop=True)
    records.assign(year=_FIRST_YEAR + records.index % periods).to_csv(folder / "records.csv", index=False)
    inputs = ["--layers", folder / "{year}", "--occurrences", folder / "records.csv"]
    options = ["--categorical", workloads.CATEGORICAL, "--cv", "none", "--no-map", "--no-report"]
    return timed([SDM, "fit", *inputs, *options, "--output", folder / "run"], before=lambda: emptied(folder / "run"))
