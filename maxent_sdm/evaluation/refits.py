"""Refits with the chosen settings: without or with only each variable, and on bootstrap samples."""

from functools import partial

import numpy as np

from maxent_sdm.data.arrays import Row
from maxent_sdm.data.hashing import generator
from maxent_sdm.evaluation.cross_validation import FoldResult, Validation
from maxent_sdm.evaluation.folds import Splits
from maxent_sdm.evaluation.procedure import Outcome, Procedure, bootstrap
from maxent_sdm.model.model import Model
from maxent_sdm.progress import Spread


def jackknife(outcome: Outcome, procedure: Procedure, validation: Validation | None, spread: Spread = map) -> list[Row]:
    """A row per variable. Each fold's scores start from that fold's own variables and settings."""
    names = outcome.data.names
    rows = list(spread(partial(_training_gains, outcome, procedure), names))
    if validation is not None and validation.scored:
        by_fold = list(spread(partial(_held_out, validation.splits, procedure, names), validation.scored))
        for row, (without, only) in zip(rows, np.mean(by_fold, axis=0).tolist(), strict=True):
            row |= {"cv_auc_without": without[0], "cv_auc_only": only[0]}
            row |= {"cv_gain_without": without[1], "cv_gain_only": only[1]}
    return rows


def _without_and_only(name: str, names: tuple[str, ...]) -> tuple[list[str], list[str]]:
    return [other for other in names if other != name], [name]


def _training_gains(outcome: Outcome, procedure: Procedure, name: str) -> Row:
    def gain(names: list[str]) -> float:
        summary = procedure.fit(outcome.data.using(names), outcome.recipe).summary if names else None
        return summary.gain if summary else 0.0

    without, only = map(gain, _without_and_only(name, outcome.data.names))
    return {"variable": name, "gain_without": without, "gain_only": only}


def _held_out(
    splits: Splits, procedure: Procedure, names: tuple[str, ...], result: FoldResult
) -> list[list[tuple[float, float]]]:
    fold, recipe = splits.fold(result.number, procedure.settings), result.recipe
    assert result.model is not None

    def scores(chosen: list[str]) -> tuple[float, float]:
        if not chosen or recipe is None:
            return 0.5, 0.0  # a model without variables is flat
        model = procedure.fit(fold.train.using(chosen), recipe)
        return fold.reference.auc(model, fold.test), fold.reference.gain(model, fold.test)

    return [[scores(chosen) for chosen in _without_and_only(name, result.model.names)] for name in names]


def replicates(outcome: Outcome, procedure: Procedure, spread: Spread = map) -> list[Model]:
    return list(spread(partial(_replicate, outcome, procedure), range(procedure.settings.replicates)))


def _replicate(outcome: Outcome, procedure: Procedure, number: int) -> Model:
    sample = bootstrap(outcome.data.presences, generator(procedure.seed, "replicate", str(number)))
    return procedure.fit(outcome.data.with_presences(sample), outcome.recipe)
