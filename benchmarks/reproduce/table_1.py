"""Table 1 of Dudík et al.: four points on which the corrections give different answers."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.reproduce.commands import sdm
from benchmarks.reproduce.results import Results

POINTS = pd.DataFrame({"x": [1, 2, 3, 4], "y": 0, "f1": [0, 0, 1, 1], "f2": [0, 1, 0, 1]})
TRUTH = pd.Series([0.4, 0.1, 0.1, 0.4])
EFFORT = pd.Series([0.4, 0.4, 0.1, 0.1])
PAPER = {
    "none": [0.544, 0.256, 0.136, 0.064],
    "debias": [0.25, 0.25, 0.25, 0.25],
    "factor": [0.34, 0.16, 0.34, 0.16],
    "approx-factor": [0.34, 0.16, 0.34, 0.16],
}


def run(results: Results) -> None:
    rows = [
        {"method": method, "point": point, "paper": printed, "sdm": fitted}
        for method, row in PAPER.items()
        for point, printed, fitted in zip(POINTS.x, row, fitted_distribution(method), strict=True)
    ]
    results.table("table_1", pd.DataFrame(rows))


def fitted_distribution(method: str) -> list[float]:
    """The paper's limit of endless records: their shares are exact, and there is next to no penalty."""
    with tempfile.TemporaryDirectory() as scratch:
        points, records, visits, fitted = (Path(scratch, f"{name}.csv") for name in ("points", "s", "visits", "fitted"))
        space, options = POINTS, []
        if method in ("debias", "factor"):
            space, options = POINTS.assign(effort=EFFORT), ["--bias-column", "effort"]
        elif method == "approx-factor":
            _in_proportion(space, EFFORT).to_csv(visits, index=False)
            options = ["--target-group", visits]
        space.to_csv(points, index=False)
        _in_proportion(space, TRUTH * EFFORT).to_csv(records, index=False)
        options += [
            "--features",
            "linear",
            "--regularization",
            "1e-6",
            "--keep-duplicates",
            "--cv",
            "none",
            "--no-report",
        ]
        model = Path(scratch, "run")
        sdm("fit", "--occurrences", records, "--background", points, "--bias", method, *options, "--output", model)
        sdm("predict", model, "--sites", points, "--scale", "raw", "--output", fitted)
        return pd.read_csv(fitted)[records.stem].tolist()


def _in_proportion(points: pd.DataFrame, weights: pd.Series) -> pd.DataFrame:
    return points.loc[points.index.repeat((1000 * weights / weights.sum()).round().astype(int))]
