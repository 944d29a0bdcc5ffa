"""Every reason not to trust a model. Each is a function of the `Result` that says what is wrong, or gives None."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from maxent_sdm.analysis.diagnostics import HARDLY_ANY_EFFORT
from maxent_sdm.analysis.result import Concern, Result, SelectionStep, TuningStep
from maxent_sdm.evaluation.cross_validation import FEWEST_FOR_FOLDS
from maxent_sdm.model.map_summary import MapSummary
from maxent_sdm.model.novelty import MOST_NOVEL_SHARE
from maxent_sdm.notices import counted, listed

LEAST_AUC = 0.55
MOST_OMISSION = 0.25
_FEW_CLASSES = 10
_RECORDS_PER_CLASS = 2  # with fewer, chance alone gives a training gain of over 0.25
_MOSTLY = 2 / 3
_FEW_EFFECTIVE_RECORDS = 10
_MOST_ADDED_SHARE = 0.2
_MOST_UNSURVEYED = 0.3

_Find = Callable[[Result], str | None]


class Check(NamedTuple):
    title: str
    advice: str | Callable[[Result], str]
    disqualifies: bool
    find: _Find


CONCERNS: dict[str, Check] = {}
"""By code, which is also that of its warning, in the order in which they are shown."""


def finished(result: Result, mapped: MapSummary | None = None) -> Result:
    """The result with what its map showed, and with its concerns."""
    result = replace(result, map=mapped)
    return replace(result, concerns=concerns_of(result))


def concerns_of(result: Result, advice: Mapping[str, str] | None = None) -> list[Concern]:
    """A caller whose options have other names gives its own `advice` by code, and gets only those concerns."""
    concerns = []
    for code, check in CONCERNS.items():
        own = check.advice if advice is None else advice.get(code)
        if own is not None and (finding := check.find(result)):
            text = own if isinstance(own, str) else own(result)
            concerns.append(Concern(code, check.title, finding, text, check.disqualifies))
    return concerns


def _concern(
    code: str, title: str, advice: str | Callable[[Result], str], *, disqualifies: bool = False
) -> Callable[[_Find], _Find]:
    def register(find: _Find) -> _Find:
        CONCERNS[code] = Check(title, advice, disqualifies, find)
        return find

    return register


def _smoother(result: Result) -> str:
    """How to get a smoother model than this one, given how it was fitted."""
    if result.step(TuningStep):
        return "higher values of --tune-regularization"
    if len(result.model.members) > 1:
        return "a higher --regularization"
    return "--tune, which looks for a smoother model" if result.borrowed_from is None else "more records"


@_concern(
    "few-records",
    "Too few records to confirm the model",
    "Treat the map as a first guess, and add records from new places if you can.",
)
def _few_records(result: Result) -> str | None:
    records, p = result.data.records, result.validation.loo_p if result.validation else None
    if not 0 < records < FEWEST_FOR_FOLDS:  # of none at all, `one-sided-survey` says more
        return None
    if result.data.survey_alone:
        return f"The survey found it at only {counted(records, 'site')}, so its model is very uncertain."
    has = f"It has only {counted(records, 'usable record')}"
    if p is None:
        return f"{has}, so its model is very uncertain."
    if math.isnan(p):
        return f"{has}, and they lie too close together to show that the model predicts other places."
    return f"{has}, and luck could explain how well they predict each other (p = {p:.2f})." if p > 0.05 else None


@_concern(
    "no-skill",
    "The model does not predict held-out records",
    lambda result: f"Do not rely on the map. Check the records and the variables, and try {_smoother(result)}.",
    disqualifies=True,
)
def _no_skill(result: Result) -> str | None:
    # Held-out survey sites are a better test than the records, whose bias the survey removes.
    survey = result.survey
    if result.validation is None or (survey and survey.survey_auc >= LEAST_AUC and survey.gain > survey.gain_error):
        return None
    auc, gain = result.validation.auc.mean, result.validation.gain.mean
    if auc < LEAST_AUC:
        return f"On held-out records the model does little or no better than chance (AUC {auc:.2f})."
    if gain <= 0:
        return (
            f"The model ranks held-out records above chance (AUC {auc:.2f}), but is overconfident: a flat map predicts "
            f"them better (gain {gain:.2g})."
        )
    return None


@_concern(
    "high-omission",
    "The range misses many held-out records",
    lambda result: f"The true range may be larger than the map shows. Try fewer variables, or {_smoother(result)}.",
)
def _high_omission(result: Result) -> str | None:
    if result.validation and result.validation.omission.mean > MOST_OMISSION:
        return (
            f"The p10 threshold leaves out {result.validation.omission.mean:.0%} of the held-out records, "
            "where it should leave out about 10%."
        )
    return None


@_concern(
    "extrapolates",
    "Much of the range is outside the training conditions",
    "sdm predict --novelty maps where. To limit the range, give sdm predict --study-area (such as the species' "
    "training_area.tif, if it has one) or --near-records, or fit on a wider background.",
)
def _extrapolates(result: Result) -> str | None:
    if result.map and result.map.novel_share > MOST_NOVEL_SHARE:
        return (
            f"Of the area above the p10 threshold, {result.map.novel_share:.0%} lies outside the conditions that the "
            "model was trained on, so the map is a guess there."
        )
    return None


@_concern(
    "many-classes",
    "A variable has too many classes for the records",
    "Merge similar classes into a few, or leave the variable out with --exclude.",
)
def _many_classes(result: Result) -> str | None:
    records, classes = result.model.fit.presences, result.diagnostics.classes
    most = max(_FEW_CLASSES, records / _RECORDS_PER_CLASS)
    too_many = [f"{name} has {count:,} classes" for name, count in classes.items() if count > most]
    if too_many and result.borrowed_from is None:  # its prior lets one record raise a class only a little
        return (
            f"{listed(too_many)} for {counted(records, 'record')}, so a class can look suitable only because a "
            "record fell in it by chance."
        )
    return None


@_concern(
    "effort-mismatch",
    "The records lie mostly where the effort is low",
    "Check that higher values mean more searching (distance to roads is the reverse), and that the effort is that of "
    "the people who made these records.",
)
def _effort_mismatch(result: Result) -> str | None:
    """People record more where they look more, so the reverse suggests that the effort is upside down."""
    if (low := result.diagnostics.in_least_effort) is None:
        return None
    by_chance = low.area + 3 * math.sqrt(low.area * (1 - low.area) / result.model.fit.presences)
    if low.share <= max(_MOSTLY, by_chance):
        return None
    return (
        f"Of its records, {low.share:.0%} lie in the {low.area:.0%} of the region with the least sampling effort. "
        "If the effort is wrong, the correction adds bias instead of removing it."
    )


@_concern(
    "one-sided-survey",
    "The survey has only presences or only absences",
    "Check the species' entries in the survey, and treat the probabilities as rough.",
)
def _one_sided_survey(result: Result) -> str | None:
    sites, presences = result.data.survey_sites, result.data.survey_presences
    if not sites or presences not in (0, sites):
        return None
    found, bound = ("always", "high") if presences else ("never", "low")
    return (
        f"The survey {found} found it, at {counted(sites, 'site')}. So its probability is {bound} there, but the "
        f"survey cannot say how {bound}, or how it differs from place to place."
    )


@_concern(
    "partial-survey",
    "The survey covers only part of the region",
    "Add survey sites there if you can, or limit the region with --study-area.",
)
def _partial_survey(result: Result) -> str | None:
    if (share := result.data.unsurveyed_share or 0) <= _MOST_UNSURVEYED:
        return None
    return f"The probabilities are least sure in the {share:.0%} of the region unlike or far from survey sites."


@_concern(
    "no-survey-skill",
    "The probabilities do not predict held-out survey sites",
    "Do not rely on their differences from place to place. Add survey sites, or try other variables.",
    disqualifies=True,
)
def _no_survey_skill(result: Result) -> str | None:
    survey = result.survey
    if survey is None or survey.gain > 0 or _one_sided_survey(result):
        return None
    return (
        f"At held-out survey sites the probabilities are no better than giving every site the same one (log loss "
        f"{survey.survey_log_loss:.3f} against {survey.prevalence_log_loss:.3f})."
    )


@_concern(
    "weak-survey-skill",
    "The probabilities may predict held-out survey sites only by luck",
    "Treat their differences from place to place as unproven, and add survey sites if you can.",
)
def _weak_survey_skill(result: Result) -> str | None:
    """Pure noise beats the prevalence in about one survey in four, but seldom by a standard error."""
    survey = result.survey
    if survey is None or not 0 < survey.gain <= survey.gain_error or _one_sided_survey(result):
        return None
    return (
        "At held-out survey sites the probabilities beat one prevalence for all sites by no more than luck often does "
        f"(log loss {survey.survey_log_loss:.3f} against {survey.prevalence_log_loss:.3f})."
    )


@_concern(
    "grid-edge",
    "Tuning chose the lowest or highest penalty that it tried",
    "Give --tune-regularization values on both sides of the chosen one.",
)
def _grid_edge(result: Result) -> str | None:
    if (tuning := result.step(TuningStep)) is None:
        return None
    tried, chosen = {candidate.regularization for candidate in tuning.candidates}, tuning.chosen.regularization
    if len(tried) == 1 or min(tried) < chosen < max(tried):
        return None
    end, beyond = ("highest", "higher") if chosen == max(tried) else ("lowest", "lower")
    return f"Tuning chose the {end} regularization that it tried ({chosen:g}), so a {beyond} one may be better."


@_concern(
    "unstable-selection",
    "The folds chose other variables",
    "Do not conclude that these are the variables that limit the species. folds.csv lists each fold's choice.",
)
def _unstable_selection(result: Result) -> str | None:
    if result.validation is None or result.step(SelectionStep) is None:
        return None
    chosen = set(result.model.names)
    by_fold = [set(fold.variables) for fold in result.validation.folds if fold.variables]
    differing = [names ^ chosen for names in by_fold if names != chosen]
    if len(differing) <= len(by_fold) / 2:
        return None
    disputed = Counter(name for names in differing for name in sorted(names))
    return (
        f"{len(differing)} of the {len(by_fold)} folds selected other variables than the saved model has. "
        f"They disagree about {listed((name for name, _ in disputed.most_common()), 6)}."
    )


@_concern("not-converged", "The fit stopped short of its optimum", lambda result: f"Try {_smoother(result)}.")
def _not_converged(result: Result) -> str | None:
    if (fit := result.model.fit).converged:
        return None
    return (
        f"The fit stopped after {fit.iterations} steps without reaching the best model, so the map may be inexact "
        f"(the optimality conditions are missed by {fit.violation:.1g})."
    )


def _after_flat_model(result: Result) -> str:
    if result.step(TuningStep) or result.data.survey_alone:
        return "Try other variables."
    return "Try other variables, or a lower --regularization."


@_concern("flat-model", "The model is flat", _after_flat_model, disqualifies=True)
def _flat_model(result: Result) -> str | None:
    if result.model.terms:
        return None
    return "No variable helped to predict the records, so the model is flat: it rates every site the same."


@_concern("flat-tuning", "Tuning found nothing better than a flat model", "Try other variables, or add records.")
def _flat_tuning(result: Result) -> str | None:
    tuning = result.step(TuningStep)
    if tuning is None or tuning.beats_flat_model or _flat_model(result):
        return None
    return "On held-out records, the settings that tuning chose are no better than a flat model, within chance."


@_concern(
    "added-presences",
    "The records swamp the sites that they are compared with",
    "Leave --added-share out, and the default limits their weight.",
)
def _added_presences(result: Result) -> str | None:
    added, share = result.diagnostics.added_records, result.diagnostics.added_share
    if share <= _MOST_ADDED_SHARE + 1e-9 or not result.diagnostics.limit_was_given:
        return None
    sites = "target group" if result.model.fit.bias == "approx-factor" else "background"
    return (
        f"Its records add {added:,} points to the {sites}, and make up {share:.0%} of it, so the species is partly "
        "compared with itself, and its map is too flat."
    )


@_concern(
    "zero-effort",
    "Some records lie where the effort is zero",
    "Check that the effort covers every place where the species was recorded.",
)
def _zero_effort(result: Result) -> str | None:
    if not (count := result.diagnostics.zero_effort_records):
        return None
    records = counted(count, "record")
    return f"The sampling effort is zero at {records}, where the smallest positive effort was used instead."


@_concern(
    "unsurveyed-peak",
    "The map peaks where nobody looked",
    "Limit the region with --study-area or --buffer, or use --bias approx-factor.",
)
def _unsurveyed_peak(result: Result) -> str | None:
    """Nothing holds the exponent down where nobody looked, and the effort reference cannot see it rise there."""
    peak = result.diagnostics.unsurveyed
    if peak is None or peak.share <= (1 + peak.area) / 2:
        return None
    return (
        f"The model puts {peak.share:.0%} of the species in the {peak.area:.0%} of the region that got under "
        f"{HARDLY_ANY_EFFORT:.0%} of the sampling effort. That is extrapolation, which validation cannot check, "
        "and it lowers the map everywhere else."
    )


@_concern("heavy-records", "A few records outweigh the rest", "Use --bias factor, or a smoother effort.")
def _heavy_records(result: Result) -> str | None:
    weights, records = result.diagnostics.weights, result.model.fit.presences
    if weights is None or weights.effective >= min(_FEW_EFFECTIVE_RECORDS, records / 3):
        return None
    place = "at {:.8g}, {:.8g}".format(*weights.heaviest) if weights.heaviest else "with the least effort"
    return (
        f"Weighted by 1/effort, its {records:,} records are worth only {weights.effective:.1f}, so the model is very "
        f"uncertain. The one {place} weighs most."
    )
