"""One model: its fit, its row of maxentResults.csv and its tables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from maxent_sdm.data.arrays import Floats, Row
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.evaluation.concerns import heavy_records, unsurveyed_peak
from maxent_sdm.evaluation.metrics import auc
from maxent_sdm.java.fitting import Fit, fit, require_features
from maxent_sdm.java.flags import Flags
from maxent_sdm.java.importance import auc_drops, gain_shares, percentages
from maxent_sdm.java.omission import Omission
from maxent_sdm.java.plot_data import write_plot_data
from maxent_sdm.java.prediction import Predictor
from maxent_sdm.java.splits import Split
from maxent_sdm.java.statistics import auc_deviation
from maxent_sdm.java.tables import ModelTables
from maxent_sdm.model.model import Model, Profile
from maxent_sdm.notices import warn
from maxent_sdm.store.lambdas import write_lambdas

PREVALENCE = "Prevalence (average probability of presence over background sites)"

_MOST_MESS_VALUES = 20_000
_ROUNDING = 1e-9  # keeps in range the record that a threshold was taken from


@dataclass(frozen=True, eq=False)
class Job:
    """What the models of a batch share."""

    flags: Flags
    variables: tuple[Variable, ...]
    background: Sites
    folder: Path


@dataclass(frozen=True, eq=False)
class Modelled:
    predictor: Predictor
    row: Row
    auc_drops: Mapping[str, float]
    warnings: Sequence[str] = ()


class Scored:
    """A model's exponents at the sample space and the records."""

    def __init__(self, model: Model, space: Sites, split: Split, flags: Flags) -> None:
        self.space, self.train = (model.exponent(sites.values, flags.doclamp) for sites in (space, split.train))
        self.test = np.empty(0) if split.test is None else model.exponent(split.test.values, flags.doclamp)
        self.omission = Omission(model.calibration, self.space, self.train, self.test)
        self.model = replace(model, calibration=self.omission.calibration())

    @property
    def test_gain(self) -> float:
        return float(self.model.calibration.log_raw(self.test).mean()) + math.log(len(self.space))

    @property
    def test_auc(self) -> float:
        return auc(self.test, self.space)


def model_one(job: Job, split: Split) -> Modelled:
    """Fit the model and write its tables. Its grids and its page come later."""
    flags, data = job.flags, TrainingData(job.variables, split.train, job.background)
    require_features(data, flags)
    whole = fit(split.name, data, flags)
    if not whole.model.term_count:
        warn(f"{split.name}: no feature earned a weight, so the model is flat: it rates every site the same.")
    if fault := unsurveyed_peak(whole.model, data.background):
        warn(f"{split.name}: {fault} Crop the layers to the region that was surveyed.")
    if fault := heavy_records(data, whole.recipe):
        warn(f"{split.name}: {fault} Use biastype=3, or a smoother bias grid.")
    scored = Scored(whole.model, whole.space, split, flags)
    jackknife, curves = flags.jackknife and len(data.names) > 1, flags.responsecurves and flags.writeplotdata
    alone = _refits(split, data, flags, only=True) if jackknife or curves else {}
    drops = auc_drops(whole.model, data)
    row = {
        **_scores(whole, scored),
        **{f"{name} contribution": share for name, share in percentages(gain_shares(whole)).items()},
        **{f"{name} permutation importance": share for name, share in percentages(drops).items()},
        **(_jackknife(_refits(split, data, flags, only=False), alone) if jackknife else {}),
        "Entropy": whole.model.calibration.entropy,
        PREVALENCE: whole.model.calibration.to_scale(scored.space, flags.probability, flags.defaultprevalence).mean(),
        **scored.omission.columns(flags),
    }
    predictor = predictor_for(scored, whole.space, flags)
    _write_tables(job, split, data, scored, predictor.model)
    if curves:
        write_plot_data(job.folder, whole, predictor, {name: Predictor(s.model, flags) for name, s in alone.items()})
    return Modelled(predictor, row, drops)


def predictor_for(scored: Scored, space: Sites, flags: Flags) -> Predictor:
    variables = scored.model.variables
    profiles = {each.name: Profile.of(space.values[each.name], each.categorical) for each in variables}
    predictor = Predictor(replace(scored.model, profiles=profiles), flags)
    if flags.projectionlayers and flags.writemess:
        exact = {each.name: _profile_as_numbers(space.values[each.name]) for each in variables}
        predictor = replace(predictor, novelty=replace(scored.model, profiles=exact))
    if (at := scored.omission.chosen().get(flags.applythresholdrule)) is not None:
        predictor = replace(predictor, threshold=predictor.scaled(scored.omission.cuts[at : at + 1] - _ROUNDING).item())
    return predictor


def _profile_as_numbers(values: Floats) -> Profile:
    """Java's MESS takes class codes for numbers too."""
    ordered = np.sort(values)
    step = math.ceil(len(ordered) / _MOST_MESS_VALUES)
    return Profile(float(ordered[0]), float(ordered[-1]), ordered[step // 2 :: step].copy())


def _scores(whole: Fit, scored: Scored) -> Row:
    row = {
        "Species": whole.model.species,
        "#Training samples": len(scored.train),
        "Regularized training gain": whole.summary.gain,
        "Unregularized training gain": whole.summary.unregularized_gain,
        "Iterations": whole.summary.iterations,
        "Training AUC": auc(scored.train, scored.space),
    }
    if len(scored.test):
        row["#Test samples"], row["Test gain"], row["Test AUC"] = len(scored.test), scored.test_gain, scored.test_auc
        row["AUC Standard Deviation"] = auc_deviation(scored.test, scored.space)
    return row | {"#Background points": len(scored.space)}


def _refits(split: Split, data: TrainingData, flags: Flags, *, only: bool) -> dict[str, Scored]:
    """With only, or without, each variable. The sites keep all their values, so the same presences are added."""
    result = {}
    for name in data.names:
        part = fit(split.name, data.using([each for each in data.names if (each == name) == only]), flags)
        result[name] = Scored(part.model, part.space, split, flags)
    return result


def _jackknife(without: Mapping[str, Scored], alone: Mapping[str, Scored]) -> Row:
    figures = {"Training gain": lambda each: each.model.summary.gain}
    if len(next(iter(alone.values())).test):
        figures |= {"Test gain": lambda each: each.test_gain, "AUC": lambda each: each.test_auc}
    return {
        f"{title} {kind} {name}": figure(scored)
        for title, figure in figures.items()
        for kind, refits in (("without", without), ("with only", alone))
        for name, scored in refits.items()
    }


def _write_tables(job: Job, split: Split, data: TrainingData, scored: Scored, model: Model) -> None:
    tables = ModelTables(job.folder / split.name, model.calibration, job.flags)
    tables.omission(scored.omission)
    tables.sample_predictions(split.train, split.test, np.concatenate([scored.train, scored.test]))
    tables.sample_averages(data)
    if job.flags.writebackgroundpredictions:
        tables.background_predictions(job.background, scored.space[: len(job.background)], scored.omission)
    exact = model.calibration.with_cumulative(scored.space, np.ones(len(scored.space)))
    write_lambdas(job.folder / f"{split.name}.lambdas", replace(model, calibration=exact))
