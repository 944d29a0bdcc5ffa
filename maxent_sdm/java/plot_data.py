"""The numbers behind Maxent's response curves, as writeplotdata saves them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from maxent_sdm.data.java_text import java_double
from maxent_sdm.evaluation.effects import typical_value
from maxent_sdm.java.fitting import Fit
from maxent_sdm.java.prediction import Predictor
from maxent_sdm.java.swd import safe_name
from maxent_sdm.tables.writer import write_rows

_STEPS = 501


def plot_data_names(model: str, variable: str) -> list[str]:
    return [f"plots/{model}_{safe_name(variable)}{ending}.dat" for ending in ("", "_only")]


def write_plot_data(folder: Path, fit: Fit, whole: Predictor, alone: Mapping[str, Predictor]) -> None:
    """For each variable: the model's curve with the others at their averages, and that of its model alone."""
    typical = {variable.name: typical_value(variable, fit.data.presences) for variable in fit.data.variables}
    for variable in fit.data.variables:
        x = np.unique(fit.space.values[variable.name])
        if not variable.categorical:
            margin = (x[-1] - x[0]) / 10 or 0.1
            x = np.linspace(x[0] - margin, x[-1] + margin, _STEPS)
        # The first site is the zero of an exponent's curve: the lowest value, or a class that does not exist.
        along = np.append(x[0] - variable.categorical, x)
        values = {name: np.full(len(along), value) for name, value in typical.items()} | {variable.name: along}
        names = plot_data_names(fit.model.species, variable.name)
        for name, predictor in zip(names, (whole, alone[variable.name]), strict=True):
            exponent = predictor.model.exponent(values, predictor.flags.doclamp)
            y = exponent - exponent[0] if predictor.flags.responsecurvesexponent else predictor(values)
            pairs = zip(map(java_double, x), map(java_double, y[1:]), strict=True)
            write_rows(folder / name, [{"variable": variable.name, "x": at, "y": value} for at, value in pairs])
