"""The tables that Maxent writes for each model."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from maxent_sdm.atomic import replacing
from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.java_text import decimals, java_double, java_doubles, scientific
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.evaluation.effects import typical_value
from maxent_sdm.java.flags import Flags
from maxent_sdm.java.omission import Omission
from maxent_sdm.model.scales import Calibration
from maxent_sdm.tables.writer import print_rows, write_rows


def write_columns(path: Path, header: Sequence[str], columns: Sequence[Sequence[str]]) -> None:
    """The cells must need no quoting. The header may."""
    first = io.StringIO()
    print_rows([], first, header)
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.write(first.getvalue())
        file.writelines(",".join(row) + "\n" for row in zip(*columns, strict=True))


def _short(values: Floats) -> list[str]:
    return [scientific(value) for value in values.tolist()]


def _fixed(values: Floats) -> list[str]:
    return [decimals(value, 9) for value in values.tolist()]


class ModelTables:
    def __init__(self, stem: Path, calibration: Calibration, flags: Flags) -> None:
        self._stem, self._calibration, self._flags = stem, calibration, flags
        self._title = flags.probability.title()

    def omission(self, omission: Omission) -> None:
        at = omission.listed
        columns = {
            "Raw value": _short(omission.raw[at]),
            "Corresponding cumulative value": _fixed(omission.cumulative[at]),
            f"Corresponding {self._title} value": _fixed(self._probability(omission.cuts[at])),
            "Fractional area": _fixed(omission.area[at]),
            "Training omission": _fixed(omission.training[at]),
            "Test omission": _fixed(omission.test[at]),
        }
        self._write("omission", columns)

    def sample_predictions(self, train: Sites, test: Sites | None, exponent: Floats) -> None:
        """`exponent` is at the training records, then the test records."""
        both = [train] if test is None else [train, test]
        columns = {
            "X": java_doubles(np.concatenate([sites.x for sites in both])),
            "Y": java_doubles(np.concatenate([sites.y for sites in both])),
            "Test or train": ["train"] * len(train) + ["test"] * (len(exponent) - len(train)),
            "Raw prediction": java_doubles(self._calibration.to_scale(exponent, "raw")),
            "Cumulative prediction": java_doubles(self._calibration.to_scale(exponent, "cumulative")),
            f"{self._title} prediction": java_doubles(self._probability(exponent)),
        }
        self._write("samplePredictions", columns)

    def background_predictions(self, background: Sites, exponent: Floats, omission: Omission) -> None:
        columns = {
            "x": java_doubles(background.x),
            "y": java_doubles(background.y),
            "raw": _short(self._calibration.to_scale(exponent, "raw")),
            "cumulative": _fixed(omission.background_cumulative(exponent)),
            self._title: _fixed(self._probability(exponent)),
        }
        self._write("backgroundPredictions", columns)

    def sample_averages(self, data: TrainingData) -> None:
        rows = [
            {
                "Predictor variable": variable.name,
                "Categorical": str(variable.categorical).lower(),
                "Sample average": java_double(typical_value(variable, data.presences)),
            }
            for variable in data.variables
        ]
        write_rows(self._path("sampleAverages"), rows)

    def _probability(self, exponent: Floats) -> Floats:
        return self._calibration.to_scale(exponent, self._flags.probability, self._flags.defaultprevalence)

    def _path(self, table: str) -> Path:
        return self._stem.with_name(f"{self._stem.name}_{table}.csv")

    def _write(self, table: str, columns: dict[str, list[str]]) -> None:
        write_columns(self._path(table), list(columns), list(columns.values()))
