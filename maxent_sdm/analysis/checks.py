"""The checks behind the concerns. Each says what is wrong with one species' model, or gives None."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.evaluation.cross_validation import FEWEST_TO_VALIDATE, Validation
from maxent_sdm.evaluation.metrics import Shares
from maxent_sdm.evaluation.selection import Selection
from maxent_sdm.evaluation.tuning import Tuning
from maxent_sdm.fitting.bias import sampling_for
from maxent_sdm.fitting.fitter import Fit, Recipe
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import MOST_NOVEL_SHARE
from maxent_sdm.notices import counted, listed
from maxent_sdm.settings.choices import OWN_REFERENCE
from maxent_sdm.survey.validation import SurveyValidation

LEAST_AUC = 0.55
MOST_OMISSION = 0.25
_FEW_CLASSES = 10
_RECORDS_PER_CLASS = 2  # with fewer, chance alone gives a training gain of over 0.25
_MOSTLY = 2 / 3
_FEW_EFFECTIVE_RECORDS = 10
_MOST_ADDED_SHARE = 0.2
_HARDLY_ANY_EFFORT = 0.01


class Figures(NamedTuple):
    """The columns of summary.csv that can raise a concern by themselves. NaN raises none."""

    presences: int
    cv_auc: float = math.nan
    cv_gain: float = math.nan
    cv_omission: float = math.nan
    novel_share: float = math.nan
    survey_alone: bool = False
    predicts_survey: bool = False
    """Held-out survey sites show skill. They are a better test than the records, whose bias the survey removes."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that a check of the fit may look at."""

    fit: Fit
    data: TrainingData
    """All the species' records and variables, with the effort that the fit used."""
    validation: Validation | None = None
    background_given: bool = False
    """The background is the user's table, rather than drawn from the layers."""
    effort_given: bool = False
    """The effort is the user's, rather than estimated from a target group."""
    flagged: Mapping[str, int] = field(default_factory=dict)
    """How many of the fitted records have each doubtful flag."""
    located: bool = True
    """The sites' coordinates are real places."""
    survey: SurveyValidation | None = None

    @property
    def recipe(self) -> Recipe:
        return self.fit.fixed.recipe

    @property
    def corrects_by_effort(self) -> bool:
        return OWN_REFERENCE[self.recipe.bias] == "effort"

    @property
    def figures(self) -> Figures:
        if self.validation is None:
            return Figures(len(self.data.found), survey_alone=self.data.survey_alone)
        mean, skilled = self.validation.mean, self.survey is not None and _shows_skill(self.survey)
        return Figures(len(self.data.presences), mean.auc, mean.gain, mean.omission, predicts_survey=skilled)


def _shows_skill(survey: SurveyValidation) -> bool:
    return survey.scores.survey_auc >= LEAST_AUC and survey.gain > survey.gain_error


def few_records(figures: Figures) -> str | None:
    if figures.presences >= FEWEST_TO_VALIDATE:
        return None
    if figures.survey_alone:
        found = f"The survey found it at only {counted(figures.presences, 'site')}, so its model is very uncertain."
        return found if figures.presences else None  # `one_sided_survey` says more
    return (
        f"It has only {counted(figures.presences, 'usable record')}, and testing a model takes {FEWEST_TO_VALIDATE}, "
        "so its model is very uncertain."
    )


def no_skill(figures: Figures) -> str | None:
    if figures.predicts_survey:
        return None
    if figures.cv_auc < LEAST_AUC:
        return f"On held-out records the model does little or no better than chance (AUC {figures.cv_auc:.2f})."
    if figures.cv_gain <= 0:
        return (
            f"The model ranks held-out records above chance (AUC {figures.cv_auc:.2f}), but is overconfident: a flat "
            f"map predicts them better (gain {figures.cv_gain:.2g})."
        )
    return None


def high_omission(figures: Figures) -> str | None:
    if figures.cv_omission > MOST_OMISSION:
        return (
            f"The p10 threshold leaves out {figures.cv_omission:.0%} of the held-out records, "
            "where it should leave out about 10%."
        )
    return None


def extrapolates(figures: Figures) -> str | None:
    if figures.novel_share > MOST_NOVEL_SHARE:
        return (
            f"Of the area above the p10 threshold, {figures.novel_share:.0%} lies outside the conditions that the "
            "model was trained on, so the map is a guess there."
        )
    return None


def many_classes(evidence: Evidence) -> str | None:
    if evidence.data.survey_alone:
        return None  # the prior on a survey's effects keeps a rare class near zero
    data, records = evidence.fit.data, len(evidence.fit.data.presences)
    counts = {
        each.name: len(np.union1d(data.background.values[each.name], data.presences.values[each.name]))
        for each in data.variables
        if each.categorical
    }
    most = max(_FEW_CLASSES, records / _RECORDS_PER_CLASS)
    if too_many := [f"{name} has {count:,} classes" for name, count in counts.items() if count > most]:
        return (
            f"{listed(too_many)} for {counted(records, 'record')}, so a class can look suitable only because a "
            "record fell in it by chance."
        )
    return None


def effort_mismatch(evidence: Evidence) -> str | None:
    """People record more where they look more, so the reverse suggests that the effort is upside down."""
    background, at_records = evidence.data.background, evidence.data.presences.effort
    if not evidence.effort_given or at_records is None or background.effort is None:
        return None
    efforts = Shares(background.effort, background.weights)
    records, area = (
        float(np.average(efforts.beaten_by(effort) < 0.5 - 1e-9, weights=weights))
        for effort, weights in ((at_records, None), (background.effort, background.weights))
    )
    by_chance = area + 3 * math.sqrt(area * (1 - area) / len(at_records))
    if records <= max(_MOSTLY, by_chance):
        return None
    return (
        f"Of its records, {records:.0%} lie in the {area:.0%} of the region with the least sampling effort. "
        "If the effort is wrong, the correction adds bias instead of removing it."
    )


def flagged_records(evidence: Evidence) -> str | None:
    if flags := [f"{count:,} {flag}" for flag, count in evidence.flagged.items() if count]:
        return f"The model was fitted to records that may be wrong ({', '.join(flags)})."
    return None


def one_sided_survey(evidence: Evidence) -> str | None:
    survey = evidence.data.survey
    if survey is None or survey.present is None or survey.present.any() != survey.present.all():
        return None
    found, bound = ("always", "high") if survey.present.any() else ("never", "low")
    return (
        f"The survey {found} found it, at {counted(len(survey), 'site')}. So its probability is {bound} there, but "
        f"the survey cannot say how {bound}, or how it differs from place to place."
    )


def no_survey_skill(evidence: Evidence) -> str | None:
    if evidence.survey is None or one_sided_survey(evidence):
        return None
    scores = evidence.survey.scores
    if scores.survey_log_loss < scores.prevalence_log_loss:
        return None
    return (
        f"At held-out survey sites the probabilities are no better than giving every site the same one (log loss "
        f"{scores.survey_log_loss:.3f} against {scores.prevalence_log_loss:.3f})."
    )


def weak_survey_skill(evidence: Evidence) -> str | None:
    """Pure noise beats the prevalence in about one survey in four, but seldom by a standard error."""
    if evidence.survey is None or one_sided_survey(evidence):
        return None
    if not 0 < evidence.survey.gain <= evidence.survey.gain_error:
        return None
    scores = evidence.survey.scores
    return (
        "At held-out survey sites the probabilities beat one prevalence for all sites by no more than luck often does "
        f"(log loss {scores.survey_log_loss:.3f} against {scores.prevalence_log_loss:.3f})."
    )


def grid_edge(evidence: Evidence) -> str | None:
    tuning = evidence.fit.choice(Tuning)
    if tuning is None:
        return None
    tried, chosen = {each.regularization for each in tuning.candidates}, evidence.recipe.regularization
    if len(tried) == 1 or min(tried) < chosen < max(tried):
        return None
    end, beyond = ("highest", "higher") if chosen == max(tried) else ("lowest", "lower")
    return f"--tune chose the {end} regularization that it tried ({chosen:g}), so a {beyond} one may be better."


def unstable_selection(evidence: Evidence) -> str | None:
    if evidence.validation is None or evidence.fit.choice(Selection) is None:
        return None
    chosen, by_fold = set(evidence.fit.model.names), [set(each.model.names) for each in evidence.validation.scored]
    differing = [names ^ chosen for names in by_fold if names != chosen]
    if len(differing) <= len(by_fold) / 2:
        return None
    disputed = Counter(name for names in differing for name in sorted(names))
    return (
        f"{len(differing)} of the {len(by_fold)} folds selected other variables than the saved model has. "
        f"They disagree about {listed((name for name, _ in disputed.most_common()), 6)}."
    )


def not_converged(evidence: Evidence) -> str | None:
    summary = evidence.fit.model.summary
    if summary is None or summary.converged:
        return None
    return (
        f"The fit stopped after {summary.iterations} steps without reaching the best model, so the map may be inexact "
        f"(the optimality conditions are missed by {summary.violation:.1g})."
    )


def flat_model(evidence: Evidence) -> str | None:
    if evidence.fit.model.term_count:
        return None
    return "No variable helped to predict the records, so the model is flat: it rates every site the same."


def flat_tuning(evidence: Evidence) -> str | None:
    tuning = evidence.fit.choice(Tuning)
    if tuning is None or tuning.beats_flat_model or flat_model(evidence):
        return None
    return "On held-out records, the settings that --tune chose are no better than a flat model, within chance."


def added_presences(evidence: Evidence) -> str | None:
    data = evidence.data
    if data.survey_alone:
        return None
    name, sites = "background", data.background
    option = "--background" if evidence.background_given else "--background-size"
    if evidence.recipe.bias == "approx-factor" and data.target_group is not None:
        name, sites, option = "target group", data.target_group, "--target-group"
    added = int(np.count_nonzero(sites.positions_of(data.presences) < 0))
    if not added or min(added / (added + len(sites)), evidence.recipe.most_added_share) <= _MOST_ADDED_SHARE:
        return None
    return (
        f"Its records add {added:,} points to a {name} of {len(sites):,} ({option}), so the species is partly "
        "compared with itself, and its map is too flat."
    )


def zero_effort(evidence: Evidence) -> str | None:
    effort = evidence.data.presences.effort
    if not evidence.corrects_by_effort or effort is None or effort.all():
        return None
    records = counted(int(np.count_nonzero(effort == 0)), "record")
    return f"The sampling effort is zero at {records}, where the smallest positive effort was used instead."


def peak_without_effort(evidence: Evidence) -> str | None:
    return unsurveyed_peak(evidence.fit.model, evidence.data.background) if evidence.corrects_by_effort else None


def outweighed_records(evidence: Evidence) -> str | None:
    if not evidence.corrects_by_effort:
        return None
    return heavy_records(evidence.fit.data, evidence.recipe, located=evidence.located)


def unsurveyed_peak(model: Model, background: Sites) -> str | None:
    """Nothing holds the exponent down where nobody looked, and the effort reference cannot see it rise there."""
    if background.effort is None or not background.effort.any():
        return None
    order = np.argsort(background.effort)
    effort = (background.effort * background.weights)[order].cumsum()
    unsurveyed = background.effort < background.effort[order[np.searchsorted(effort, _HARDLY_ANY_EFFORT * effort[-1])]]
    suitability = model.predict(background.located, "raw") * background.weights
    share, area = (float(each[unsurveyed].sum() / (each.sum() or 1)) for each in (suitability, background.weights))
    if share <= (1 + area) / 2:
        return None
    return (
        f"The model puts {share:.0%} of the species in the {area:.0%} of the region that got under "
        f"{_HARDLY_ANY_EFFORT:.0%} of the sampling effort. That is extrapolation, which validation cannot check, "
        "and it lowers the map everywhere else."
    )


def heavy_records(data: TrainingData, recipe: Recipe, *, located: bool = True) -> str | None:
    """`debias` weights each record by 1/effort, so a few can outweigh all the others."""
    weights, presences = sampling_for(data, recipe).inverse_effort, data.presences
    if weights is None:
        return None
    effective, heaviest = float(weights.sum() ** 2 / (weights @ weights)), weights.argmax()
    if effective >= min(_FEW_EFFECTIVE_RECORDS, len(presences) / 3):
        return None
    place = f"at {presences.x[heaviest]:.8g}, {presences.y[heaviest]:.8g}" if located else "with the least effort"
    return (
        f"Weighted by 1/effort, its {len(presences):,} records are worth only {effective:.1f}, so the model is very "
        f"uncertain. The one {place} weighs most."
    )
