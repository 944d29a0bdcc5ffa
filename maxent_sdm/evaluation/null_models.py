"""Null models: the same procedure on presences drawn at random from the reference (Bohl, Kass & Anderson 2019)."""

from dataclasses import replace
from functools import partial

import numpy as np

from maxent_sdm.data.arrays import Floats, Row
from maxent_sdm.data.hashing import generator
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.evaluation.cross_validation import Validation
from maxent_sdm.evaluation.folds import Splits
from maxent_sdm.evaluation.procedure import Procedure
from maxent_sdm.evaluation.reference import Reference
from maxent_sdm.notices import collected
from maxent_sdm.progress import Spread, tracked


def null_scores(validation: Validation, procedure: Procedure, spread: Spread = map) -> list[Row]:
    """Each null model's mean AUC and gain on the real held-out presences."""
    numbers = [fold.number for fold in validation.scored]
    means = np.mean(list(spread(partial(_nulls_of_fold, validation.splits, procedure), numbers)), axis=0)
    return [{"null": null + 1, "cv_auc": float(auc), "cv_gain": float(gain)} for null, (auc, gain) in enumerate(means)]


def null_p(real_auc: float, nulls: list[Row]) -> float:
    return (1 + sum(row["cv_auc"] >= real_auc - 1e-12 for row in nulls)) / (len(nulls) + 1)


def _nulls_of_fold(splits: Splits, procedure: Procedure, number: int) -> Floats:
    settings = procedure.settings
    fold, scores = splits.fold(number, settings), []
    for null in tracked(range(settings.null_models), "Null models", settings.null_models):
        random = generator(procedure.seed, "null", str(number), str(null))
        with collected(silent=True):
            model = procedure.run(_with_null_presences(fold.train, settings.reference, random)).model
        scores.append((fold.reference.auc(model, fold.test), fold.reference.gain(model, fold.test)))
    return np.array(scores)


def _with_null_presences(data: TrainingData, kind: str, random: "np.random.Generator") -> TrainingData:
    reference, count = Reference.of(data, kind), len(data.presences)
    if not reference.weights.any():
        reference = Reference.of(data, "uniform")
    # With replacement: drawing without would flatten the weights, and make the nulls less biased than the records.
    order = reference.sites.canonical_order
    drawn = reference.sites.take(random.choice(order, count, p=reference.weights[order] / reference.weights.sum()))
    background = data.background
    if drawn.area is None or drawn.effort is None:
        # Target-group sites carry neither area nor effort, so they take those of the nearest background point.
        lacking = [
            name
            for name in ("area", "effort")
            if getattr(drawn, name) is None and getattr(background, name) is not None
        ]
        if lacking:
            nearest = data.geometry.nearest(drawn.x, drawn.y, background.x, background.y)
            drawn = replace(drawn, **{name: getattr(background, name)[nearest] for name in lacking})
    return data.with_presences(replace(drawn, fold=None))
