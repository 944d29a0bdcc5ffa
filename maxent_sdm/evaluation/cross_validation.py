"""Held-out scores of a whole fitter."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.errors import InputError
from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.folds import Fold, FoldOptions, Folds
from maxent_sdm.evaluation.leave_one_out import SingleFolds, Trial, pearson_p, pooled_boyce, single_folds
from maxent_sdm.evaluation.scoring import Reference
from maxent_sdm.fitting.fitter import Fitter
from maxent_sdm.model.model import Model
from maxent_sdm.notices import collected, note, warn, warnings_in
from maxent_sdm.progress import Spread

FEWEST_TO_VALIDATE = 5
FEWEST_FOR_FOLDS = 15  # fewer records are left out one at a time
ROC_SHARES = np.linspace(0, 1, 101)
VALIDATION_SKIPPED = "validation-skipped"
_FEW_REFERENCE_SITES = 20


class Scores(NamedTuple):
    """Of a fold's model on its held-out records. Each is a column of folds.csv, and its mean one of summary.csv."""

    auc: float
    gain: float
    log_loss: float
    boyce: float
    omission: float


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoredFold:
    number: int
    warnings: list[str]
    model: Model
    fixed: Fitter
    """Refits with the fold's own choices."""
    scores: Scores
    train_auc: float
    reference_sites: int
    roc: Floats
    """The share of presences found at each of ROC_SHARES."""
    signature: list[float]
    trial: Trial | None


@dataclass(frozen=True, eq=False)
class FailedFold:
    number: int
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class Validation:
    folds: Folds
    results: list[ScoredFold | FailedFold]

    @property
    def scored(self) -> list[ScoredFold]:
        return [result for result in self.results if isinstance(result, ScoredFold)]

    @property
    def trials(self) -> list[Trial]:
        return [fold.trial for fold in self.scored if fold.trial is not None]

    @property
    def leave_one_out(self) -> tuple[float, float] | None:
        """The share of successes, and its p-value, which is NaN if the records are too close to be separate tests."""
        if not (isinstance(self.folds, SingleFolds) and self.trials):
            return None
        success = float(np.concatenate([trial.successes for trial in self.trials]).mean())
        return success, pearson_p(self.trials) if self.folds.independent else math.nan

    @property
    def mean(self) -> Scores:
        """Over the folds, or over the pooled records if they were left out one at a time."""
        if self.trials:
            records = [len(trial.successes) for trial in self.trials]
            means = np.average([fold.scores for fold in self.scored], axis=0, weights=records)
            return Scores(*means.tolist())._replace(boyce=pooled_boyce(self.trials))
        return Scores(*(float(values.mean()) if len(values) else math.nan for values in self._defined_scores()))

    @property
    def sd(self) -> Scores:
        return Scores(
            *(float(values.std(ddof=1)) if len(values) > 1 else math.nan for values in self._defined_scores())
        )

    def _defined_scores(self) -> list[Floats]:
        """For each score, its values in the folds where it is defined."""
        table = np.array([result.scores for result in self.scored], float).reshape(-1, len(Scores._fields))
        return [values[~np.isnan(values)] for values in table.T]


def cross_validate(data: TrainingData, fitter: Fitter, options: FoldOptions, spread: Spread = map) -> Validation | None:
    """Run the fitter on each fold's training data, and score it on the rest. `data` has no estimated effort yet.

    None, with a notice of the reason, when the records allow no validation.
    """
    folds = _usable_folds(data, options)
    if folds is None:
        return None
    validation = Validation(folds, list(spread(partial(_run_fold, folds, fitter), range(len(folds)))))
    _warn_of_folds(validation)
    return validation


def folds_for(data: TrainingData, options: FoldOptions) -> Folds:
    singly = len(data.presences) < FEWEST_FOR_FOLDS and data.presences.fold is None
    return single_folds(data, options) if singly else Folds.of(data, options)


def _usable_folds(data: TrainingData, options: FoldOptions) -> Folds | None:
    presences, skipped = data.presences, "Validation was skipped:"
    if len(presences) < FEWEST_TO_VALIDATE:
        note(f"{skipped} it needs {FEWEST_TO_VALIDATE} presences, and there are {len(presences)}.", VALIDATION_SKIPPED)
        return None
    if presences.fold is not None and len(np.unique(presences.fold)) < 2:
        warn(f"{skipped} all the records have one value in '{options.column}'. Give several folds.", VALIDATION_SKIPPED)
        return None
    folds = folds_for(data, options)
    fix = "Lower --block-size for more." if options.block_km else "Each fold needs a place of its own."
    if len(folds) < 2:
        warn(f"{skipped} all the records lie in one block. {fix}", VALIDATION_SKIPPED)
        return None
    of_places = presences.fold is None and options.method != "temporal" and not isinstance(folds, SingleFolds)
    if of_places and len(folds) < options.count:
        warn(f"The records fill only {len(folds)} of the {options.count} folds, so those were used. {fix}", "few-folds")
    return folds


def _run_fold(folds: Folds, fitter: Fitter, number: int) -> ScoredFold | FailedFold:
    with collected(silent=True) as notices:
        try:
            fold = folds.fold(number)
            fit = fitter.fit(fold.train)
        except (InputError, np.linalg.LinAlgError) as error:
            return FailedFold(number, [f"It failed, and is left out of the mean scores: {error}"])
    scores, roc, trial = _held_out_scores(fit.model, fold, singly=isinstance(folds, SingleFolds))
    training_reference = Reference.of(fold.train, folds.options.reference, with_presences=True)
    return ScoredFold(
        number=number,
        warnings=[*warnings_in(notices), *_faults(fold, fit.model, scores, pooled=trial is not None)],
        model=fit.model,
        fixed=fit.fixed,
        scores=scores,
        train_auc=training_reference.auc(fit.model, fold.train.presences),
        reference_sites=len(fold.reference.sites),
        roc=roc,
        signature=fold.signature,
        trial=trial,
    )


def _held_out_scores(model: Model, fold: Fold, singly: bool) -> tuple[Scores, Floats, Trial | None]:
    """The scores, the ROC curve at ROC_SHARES, and the trial of records that were left out `singly`."""
    present, others = model.exponent(fold.test.presences.located), model.exponent(fold.reference.sites.located)
    weights, cloglog = fold.reference.weights, partial(model.calibration.to_scale, scale="cloglog")
    gain = metrics.gain(present, others, weights)
    scores = Scores(
        auc=metrics.auc(present, others, weights),
        gain=gain,
        log_loss=math.log(len(others)) - gain,
        boyce=math.nan if singly else metrics.boyce(cloglog(present), cloglog(others), weights),
        omission=fold.omission(model),
    )
    trial = Trial.of(model, fold, present, others) if singly else None
    return scores, metrics.roc_curve(present, others, weights, ROC_SHARES), trial


def _faults(fold: Fold, model: Model, scores: Scores, pooled: bool) -> Iterator[str]:
    if fold.borrowed_reference:
        yield "It has no reference sites of its own, so it was scored against those of all the folds."
    elif len(fold.reference.sites) < _FEW_REFERENCE_SITES:
        yield f"It has fewer than {_FEW_REFERENCE_SITES} reference sites, so its scores are rough."
    for name in fold.train.names:
        values = fold.train.background.values[name]
        if values.min() == values.max() and (fold.train.presences.values[name] == values[0]).all():
            yield f"{name} is constant in its training data, so its model does without it."
    if model.summary is not None and not model.summary.converged:
        yield "Its fit stopped short of the optimum."
    for name, value in scores._asdict().items():
        if math.isnan(value) and not pooled:
            yield f"Its {name} is undefined, and is left out of the mean."


def _warn_of_folds(validation: Validation) -> None:
    """One warning for each fault, which names all the folds that have it."""
    folds_by_text: dict[str, list[str]] = {}
    for result in validation.results:
        for text in result.warnings:
            folds_by_text.setdefault(text, []).append(validation.folds.names[result.number])
    for text, names in folds_by_text.items():
        warn(f"{'Fold' if len(names) == 1 else 'Each of folds'} {', '.join(names)}: {text}", "fold-fault")
