"""Response curves: the prediction along one variable, with the others at their typical value at the presences."""

from collections.abc import Sequence

import numpy as np

from maxent_sdm.data.arrays import Row
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.evaluation.effects import typical_value
from maxent_sdm.model.model import Model

_STEPS = 101


def response_curves(model: Model, data: TrainingData, fold_models: Sequence[Model] = ()) -> list[Row]:
    """On the cloglog scale, over the training range or classes, with the lowest and highest of the folds' curves."""
    typical = {variable.name: typical_value(variable, data.presences) for variable in data.variables}
    rows: list[Row] = []
    for variable in model.variables:
        profile = model.profiles[variable.name]
        steps = np.array(profile.classes) if variable.categorical else np.linspace(profile.low, profile.high, _STEPS)
        values = {name: np.full(len(steps), value) for name, value in typical.items()} | {variable.name: steps}
        curves = {"cloglog": model.predict(values)}
        if fold_models:
            by_fold = [each.predict(values) for each in fold_models]
            curves |= {"fold_min": np.min(by_fold, axis=0), "fold_max": np.max(by_fold, axis=0)}
        for position, step in enumerate(steps.tolist()):
            label = variable.labels[int(step)] if variable.labels else f"{step:.10g}" if variable.categorical else ""
            points = {name: curve.item(position) for name, curve in curves.items()}
            rows.append({"variable": variable.name, "value": step, "class": label, **points})
    return rows
