"""The tables that Maxent writes: maxentResults.csv, and each model's own."""

import csv
import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from maxent_sdm.arrays import Floats, Row
from maxent_sdm.data.java_text import decimals, java_double, java_doubles, scientific
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation.effects import typical_value
from maxent_sdm.java.draws import Split
from maxent_sdm.java.flags import Flags
from maxent_sdm.java.predictions import Predictor, write_columns
from maxent_sdm.java.samples import safe_name
from maxent_sdm.java.scores import Result, Scored, Threshold
from maxent_sdm.notices import warn
from maxent_sdm.tables.writer import as_text, column_names, write_rows

RESULTS_FILE = "maxentResults.csv"
_STEPS = 501


def result_columns(result: Result, flags: Flags) -> Row:
    """A result under Java's column names, in Java's order."""
    row: Row = {
        "Species": result.name,
        "#Training samples": result.training_samples,
        "Regularized training gain": result.gain,
        "Unregularized training gain": result.unregularized_gain,
        "Iterations": result.iterations,
        "Training AUC": result.auc,
    }
    if test := result.test:
        row["#Test samples"], row["Test gain"] = test.samples, test.gain
        row["Test AUC"], row["AUC Standard Deviation"] = test.auc, test.auc_deviation
    row["#Background points"] = result.background_points
    row |= {f"{name} contribution": share for name, share in result.contributions.items()}
    row |= {f"{name} permutation importance": share for name, share in result.importance.items()}
    for title, figure in (("Training gain", "gain"), ("Test gain", "test_gain"), ("AUC", "test_auc")):
        row |= {f"{title} without {name}": getattr(refit, figure) for name, refit in result.without.items()}
        row |= {f"{title} with only {name}": getattr(refit, figure) for name, refit in result.only.items()}
    row["Entropy"] = result.entropy
    row["Prevalence (average probability of presence over background sites)"] = result.prevalence
    return {name: value for name, value in row.items() if value is not None} | rule_columns(result.thresholds, flags)


def rule_columns(thresholds: Mapping[str, Threshold], flags: Flags) -> Row:
    row: Row = {}
    for rule, threshold in thresholds.items():
        figures = {
            "cumulative threshold": threshold.cumulative,
            f"{flags.probability.title()} threshold": threshold.probability,
            "area": threshold.area,
            "training omission": threshold.training_omission,
            "test omission": threshold.test_omission,
            "binomial probability": threshold.binomial_probability,
        }
        row |= {f"{rule} {name}": value for name, value in figures.items() if value is not None}
    return row


def write_results(path: Path, rows: Sequence[Row]) -> None:
    # In the order of the fullest row, since a species without test records lacks some in the middle.
    columns = column_names([max(rows, key=len), *rows])
    write_rows(path, [{name: _cell(name, value) for name, value in row.items()} for row in rows], columns)


def _cell(column: str, value: Any) -> str:
    if isinstance(value, str | int):
        return str(value)
    if math.isnan(value):
        return "na"
    return scientific(value, 4) if column.endswith(" binomial probability") else f"{round(value, 4) + 0.0:.4f}"


class ResultsFile:
    """maxentResults.csv. Made before any fit, so that a table that cannot be continued is refused at once."""

    def __init__(self, path: Path, flags: Flags) -> None:
        self._path, self._flags = path, flags
        self._continues = flags.appendtoresultsfile or flags.skipifexists
        self._rows: list[Row] = []
        self._to_replace: list[Row] = []
        if self._continues:
            _read(path)
        elif not flags.askoverwrite:
            with suppress(InputError):
                self._to_replace = _read(path)

    def add(self, results: Sequence[Result], staged: Path, *, last: bool) -> None:
        """Write the longer table to `staged`, to be published together with the models.

        Until the `last` results, an earlier run keeps its rows for the models that are not yet replaced.
        """
        rows = [result_columns(result, self._flags) for result in results]
        earlier = self._rows
        if self._continues:  # read each time, as another run may be adding to it too
            replaced: Collection[str] = () if self._flags.appendtoresultsfile else {as_text(r["Species"]) for r in rows}
            earlier = [row for row in _read(self._path) if as_text(row["Species"]) not in replaced]
        elif not earlier and self._flags.askoverwrite and self._path.exists():
            self._set_aside()
        self._rows = [*earlier, *rows]
        done = {as_text(row["Species"]) for row in self._rows}
        waiting = [] if last else [row for row in self._to_replace if as_text(row["Species"]) not in done]
        write_results(staged, [*self._rows, *waiting])

    def _set_aside(self) -> None:
        names = (self._path.with_name(f"{self._path.name}.{number}") for number in count(1))
        spare = next(name for name in names if not name.exists())
        self._path.rename(spare)
        warn(f"The earlier {self._path} is now {spare.name}. Add appendtoresultsfile for one table of all the runs.")


def _read(path: Path) -> list[Row]:
    if not path.exists():
        return []
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file, restval=""))
    except (UnicodeError, csv.Error):
        rows = [{}]
    if any("Species" not in row or None in row for row in rows):
        raise InputError(f"{path} is not a table of Maxent's results, so it cannot be continued. Move it away.")
    return rows


def write_model_tables(folder: Path, split: Split, data: TrainingData, scored: Scored, flags: Flags) -> None:
    tables = {"omission": _omission(scored, flags), "samplePredictions": _sample_predictions(split, scored, flags)}
    if flags.writebackgroundpredictions:
        tables["backgroundPredictions"] = _background_predictions(data.background, scored, flags)
    for name, columns in tables.items():
        write_columns(folder / f"{split.name}_{name}.csv", list(columns), list(columns.values()))
    write_rows(folder / f"{split.name}_sampleAverages.csv", _sample_averages(data))


def _omission(scored: Scored, flags: Flags) -> dict[str, list[str]]:
    omission, at = scored.omission, scored.omission.listed
    return {
        "Raw value": _short(omission.raw[at]),
        "Corresponding cumulative value": _fixed(omission.cumulative[at]),
        f"Corresponding {flags.probability.title()} value": _fixed(_probability(omission.cuts[at], scored, flags)),
        "Fractional area": _fixed(omission.area[at]),
        "Training omission": _fixed(omission.training[at]),
        "Test omission": _fixed(omission.test[at]),
    }


def _sample_predictions(split: Split, scored: Scored, flags: Flags) -> dict[str, list[str]]:
    records = [split.train] if split.test is None else [split.train, split.test]
    exponent, calibration = np.concatenate([scored.train, scored.test]), scored.model.calibration
    return {
        "X": java_doubles(np.concatenate([sites.x for sites in records])),
        "Y": java_doubles(np.concatenate([sites.y for sites in records])),
        "Test or train": ["train"] * len(scored.train) + ["test"] * len(scored.test),
        "Raw prediction": java_doubles(calibration.to_scale(exponent, "raw")),
        "Cumulative prediction": java_doubles(calibration.to_scale(exponent, "cumulative")),
        f"{flags.probability.title()} prediction": java_doubles(_probability(exponent, scored, flags)),
    }


def _background_predictions(background: Sites, scored: Scored, flags: Flags) -> dict[str, list[str]]:
    exponent = scored.space[: len(background)]
    return {
        "x": java_doubles(background.x),
        "y": java_doubles(background.y),
        "raw": _short(scored.model.calibration.to_scale(exponent, "raw")),
        "cumulative": _fixed(scored.omission.background_cumulative(exponent)),
        flags.probability.title(): _fixed(_probability(exponent, scored, flags)),
    }


def _sample_averages(data: TrainingData) -> list[Row]:
    return [
        {
            "Predictor variable": variable.name,
            "Categorical": str(variable.categorical).lower(),
            "Sample average": java_double(typical_value(variable, data.presences)),
        }
        for variable in data.variables
    ]


def _probability(exponent: Floats, scored: Scored, flags: Flags) -> Floats:
    return scored.model.calibration.to_scale(exponent, flags.probability, flags.defaultprevalence)


def _short(values: Floats) -> list[str]:
    return [scientific(value) for value in values.tolist()]


def _fixed(values: Floats) -> list[str]:
    return [decimals(value, 9) for value in values.tolist()]


def plot_data_names(model: str, variable: str) -> list[str]:
    return [f"plots/{model}_{safe_name(variable)}{ending}.dat" for ending in ("", "_only")]


def write_plot_data(
    folder: Path, data: TrainingData, space: Sites, whole: Predictor, alone: Mapping[str, Predictor]
) -> None:
    """For each variable: the model's curve with the others at their averages, and that of its model alone."""
    typical = {variable.name: typical_value(variable, data.presences) for variable in data.variables}
    for variable in data.variables:
        x = np.unique(space.values[variable.name])
        if not variable.categorical:
            margin = (x[-1] - x[0]) / 10 or 0.1
            x = np.linspace(x[0] - margin, x[-1] + margin, _STEPS)
        # The first site is the zero of an exponent's curve: the lowest value, or a class that does not exist.
        along = np.append(x[0] - variable.categorical, x)
        values = {name: np.full(len(along), value) for name, value in typical.items()} | {variable.name: along}
        names = plot_data_names(whole.model.species, variable.name)
        for name, predictor in zip(names, (whole, alone[variable.name]), strict=True):
            exponent = predictor.model.exponent(values, predictor.flags.doclamp)
            y = exponent - exponent[0] if predictor.flags.responsecurvesexponent else predictor(values)
            pairs = zip(map(java_double, x), map(java_double, y[1:]), strict=True)
            write_rows(folder / name, [{"variable": variable.name, "x": at, "y": value} for at, value in pairs])
