"""Held-out scores of a whole fitter, and of null models that go through it too."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from maxent_sdm.data.arrays import Floats, Row
from maxent_sdm.data.hashing import generator
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.folds import Fold, Splits, partition_for
from maxent_sdm.evaluation.procedure import Procedure
from maxent_sdm.evaluation.scoring import Reference, tenth_percentile
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.model.model import Model
from maxent_sdm.notices import collected, note, warn, warnings_in
from maxent_sdm.progress import Spread, tracked

FEWEST_TO_VALIDATE = 15
METRICS = ("auc", "gain", "log_loss", "boyce", "omission")
ROC_SHARES = np.linspace(0, 1, 101)
_FEW_REFERENCE_SITES = 20


@dataclass(frozen=True, eq=False)
class FoldResult:
    number: int
    row: Row
    warnings: list[str]
    model: Model | None = None
    """None when the fold failed, and then so are the rest."""
    recipe: Recipe | None = None
    roc: Floats | None = None
    signature: list[float] | None = None


@dataclass(frozen=True, eq=False)
class Validation:
    splits: Splits
    folds: list[FoldResult]
    block_km: float | None

    @property
    def scored(self) -> list[FoldResult]:
        return [fold for fold in self.folds if fold.model is not None]

    def defined(self, metric: str) -> Floats:
        values = np.array([fold.row[metric] for fold in self.scored], float)
        return values[~np.isnan(values)]

    def mean(self, metric: str) -> float:
        values = self.defined(metric)
        return float(values.mean()) if len(values) else math.nan

    def spread(self, metric: str) -> float:
        values = self.defined(metric)
        return float(values.std(ddof=1)) if len(values) > 1 else math.nan


def cross_validate(data: TrainingData, procedure: Procedure, spread: Spread = map) -> Validation | None:
    """None, with the reason told, when the records allow no validation. `data` has no estimated effort yet."""
    settings = procedure.settings
    if len(data.presences) < FEWEST_TO_VALIDATE:
        note(f"Validation was skipped: it needs {FEWEST_TO_VALIDATE} presences, and there are {len(data.presences)}.")
        return None
    if data.presences.fold is not None and len(np.unique(data.presences.fold)) < 2:
        warn(f"Validation was skipped: all the records have one value in '{settings.fold_column}'. Give several folds.")
        return None
    partition = partition_for(data, settings)
    fix = "Lower --block-size for more." if settings.block_size else "Each fold needs a place of its own."
    if len(partition.names) < 2:
        warn(f"Validation was skipped: all the records lie in one block. {fix}")
        return None
    if data.presences.fold is None and len(partition.names) < settings.folds:
        warn(f"The records fill only {len(partition.names)} of the {settings.folds} folds, so those were used. {fix}")
    splits = Splits.of(data, partition)
    folds = list(spread(partial(_run_fold, splits, procedure), range(len(splits.names))))
    validation = Validation(splits, folds, partition.block_km)
    _tell_faults(validation)
    return validation


def _run_fold(splits: Splits, procedure: Procedure, number: int) -> FoldResult:
    held_out = int(np.count_nonzero(splits.of_presences == number))
    row: Row = {
        "fold": splits.names[number],
        "status": "scored",
        "train_presences": len(splits.of_presences) - held_out,
        "test_presences": held_out,
    }
    with collected(silent=True) as notices:
        try:
            fold = splits.fold(number, procedure.settings)
            outcome = procedure.run(fold.train)
        except (InputError, np.linalg.LinAlgError) as error:
            return FoldResult(number, {**row, "status": "failed"}, [f"It failed, and is in no mean: {error}"])
        _warn_of_fold(fold, outcome.model)
    model, kind = outcome.model, procedure.settings.reference
    scores, roc = held_out_scores(model, fold)
    row |= {"reference": kind, "reference_sites": len(fold.reference.sites), **scores}
    row["train_auc"] = Reference.of(fold.train, kind, with_presences=True).auc(model, fold.train.presences)
    if model.summary is not None:
        row |= {"features": model.summary.features, "regularization": model.summary.regularization}
        row |= {"terms": model.term_count, "converged": model.summary.converged}
    if procedure.settings.selects:
        row["variables"] = ";".join(model.names)
    return FoldResult(number, row, warnings_in(notices), model, outcome.recipe, roc, fold.signature)


def held_out_scores(model: Model, fold: Fold) -> tuple[Row, Floats]:
    """The METRICS, and the ROC curve at ROC_SHARES."""
    present, others = model.exponent(fold.test.values), model.exponent(fold.reference.sites.values)
    weights, cloglog = fold.reference.weights, partial(model.calibration.to_scale, scale="cloglog")
    gain = metrics.gain(present, others, weights)
    scores = {
        "auc": metrics.auc(present, others, weights),
        "gain": gain,
        "log_loss": math.log(len(others)) - gain,
        "boyce": metrics.boyce(cloglog(present), cloglog(others), weights),
        "omission": float(np.mean(present < tenth_percentile(model.exponent(fold.train.presences.values)))),
    }
    return scores, metrics.roc_curve(present, others, weights, ROC_SHARES)


def _warn_of_fold(fold: Fold, model: Model) -> None:
    if fold.borrowed_reference:
        warn("It has no reference sites of its own, so it was scored against those of all the folds.")
    elif len(fold.reference.sites) < _FEW_REFERENCE_SITES:
        warn(f"It has fewer than {_FEW_REFERENCE_SITES} reference sites, so its scores are rough.")
    for name in fold.train.names:
        values = fold.train.background.values[name]
        if values.min() == values.max() and (fold.train.presences.values[name] == values[0]).all():
            warn(f"{name} is constant in its training data, so its model does without it.")
    if model.summary is not None and not model.summary.converged:
        warn("Its fit stopped short of the optimum.")


def _tell_faults(validation: Validation) -> None:
    folds_by_text: dict[str, list[str]] = {}
    for fold in validation.folds:
        undefined = [name for name in METRICS if fold.model is not None and math.isnan(fold.row[name])]
        for text in (*fold.warnings, *(f"Its {name} is undefined, and is left out of the mean." for name in undefined)):
            folds_by_text.setdefault(text, []).append(fold.row["fold"])
    for text, names in folds_by_text.items():
        warn(f"{'Fold' if len(names) == 1 else 'Each of folds'} {', '.join(names)}: {text}")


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
