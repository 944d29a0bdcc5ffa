"""Every reason not to trust a model, as one list. A new one is a function in checks.py and an entry in CONCERNS."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from maxent_sdm.analysis import checks
from maxent_sdm.analysis.checks import Evidence, Figures
from maxent_sdm.notices import Notice, tell


@dataclass(frozen=True)
class Concern:
    """It has one of the two checks, which says what is wrong with one species or gives None."""

    code: str
    """In the `concerns` column of summary.csv, and the code of its warning."""
    title: str
    advice: str
    in_figures: Callable[[Figures], str | None] = lambda figures: None
    in_fit: Callable[[Evidence], str | None] = lambda evidence: None
    disqualifies: bool = False
    """A model that has it should not be relied on at all."""

    def warning(self, finding: str, species: str) -> Notice:
        return Notice(logging.WARNING, f"{finding} {self.advice}".rstrip(), self.code, species)


_SMOOTHER = "a higher --regularization, which --tune can choose for a single model"
_LIST = (
    Concern(
        "few-records",
        "Too few records to validate the model",
        "Treat the map as a first guess, and add records if you can.",
        in_figures=checks.few_records,
    ),
    Concern(
        "no-skill",
        "The model does not predict held-out records",
        f"Do not rely on the map. Check the records and the variables, and try {_SMOOTHER}.",
        in_figures=checks.no_skill,
        disqualifies=True,
    ),
    Concern(
        "high-omission",
        "The range misses many held-out records",
        f"The true range may be larger than the map shows. Try fewer variables or {_SMOOTHER}.",
        in_figures=checks.high_omission,
    ),
    Concern(
        "extrapolates",
        "Much of the range is outside the training conditions",
        "sdm predict --novelty maps where. To limit the range, give sdm predict --study-area (such as the species' "
        "training_area.tif, if it has one) or --near-records, or fit on a wider background.",
        in_figures=checks.extrapolates,
    ),
    Concern(
        "many-classes",
        "A variable has too many classes for the records",
        "Merge similar classes into a few, or leave the variable out with --exclude.",
        in_fit=checks.many_classes,
    ),
    Concern(
        "effort-mismatch",
        "The records lie mostly where the effort is low",
        "Check that higher values mean more searching (distance to roads is the reverse), and that the effort is that "
        "of the people who made these records.",
        in_fit=checks.effort_mismatch,
    ),
    Concern(
        "flagged-records",
        "Doubtful records were fitted",
        "Look at the flags column of records.csv, and leave them out with --clean or --drop.",
        in_fit=checks.flagged_records,
    ),
    Concern(
        "one-sided-survey",
        "The survey has only presences or only absences",
        "Check the species' entries in the survey, and treat the probabilities as rough.",
        in_fit=checks.one_sided_survey,
    ),
    Concern(
        "no-survey-skill",
        "The probabilities do not predict held-out survey sites",
        "Do not rely on their differences from place to place. Add survey sites, or try other variables.",
        in_fit=checks.no_survey_skill,
        disqualifies=True,
    ),
    Concern(
        "weak-survey-skill",
        "The probabilities may predict held-out survey sites only by luck",
        "Treat their differences from place to place as unproven, and add survey sites if you can.",
        in_fit=checks.weak_survey_skill,
    ),
    Concern(
        "grid-edge",
        "Tuning chose the lowest or highest penalty that it tried",
        "Give --tune-regularization values on both sides of the chosen one.",
        in_fit=checks.grid_edge,
    ),
    Concern(
        "unstable-selection",
        "The folds chose other variables",
        "Do not conclude that these are the variables that limit the species. folds.csv lists each fold's choice.",
        in_fit=checks.unstable_selection,
    ),
    Concern(
        "not-converged",
        "The fit stopped short of its optimum",
        "Raise --regularization, or use fewer feature classes.",
        in_fit=checks.not_converged,
    ),
    Concern(
        "flat-model",
        "The model is flat",
        "Try other variables, or a lower --regularization.",
        in_fit=checks.flat_model,
        disqualifies=True,
    ),
    Concern(
        "flat-tuning",
        "Tuning found nothing better than a flat model",
        "Try other variables, or add records.",
        in_fit=checks.flat_tuning,
    ),
    Concern(
        "added-presences",
        "The records swamp the sites that they are compared with",
        "Use more sites, or limit the records' weight among them with --added-share 0.001.",
        in_fit=checks.added_presences,
    ),
    Concern(
        "zero-effort",
        "Some records lie where the effort is zero",
        "Check that the effort covers every place where the species was recorded.",
        in_fit=checks.zero_effort,
    ),
    Concern(
        "unsurveyed-peak",
        "The map peaks where nobody looked",
        "Limit the region with --study-area or --buffer, or use --bias approx-factor.",
        in_fit=checks.peak_without_effort,
    ),
    Concern(
        "heavy-records",
        "A few records outweigh the rest",
        "Use --bias factor, or a smoother effort.",
        in_fit=checks.outweighed_records,
    ),
)
CONCERNS = {concern.code: concern for concern in _LIST}


def warn_of_concerns(evidence: Evidence, species: str = "", concerns: Iterable[Concern] = _LIST) -> str:
    """Give a warning for each concern that the fit raises. Returns their codes, as summary.csv has them."""
    figures, warnings = evidence.figures, []
    for concern in concerns:
        if finding := concern.in_figures(figures) or concern.in_fit(evidence):
            warnings.append(concern.warning(finding, species))
            tell(warnings[-1])
    return joined_codes(warnings)


def warnings_from(figures: Figures, species: str) -> Iterator[Notice]:
    """Those that a row of summary.csv raises by itself, for when the fit is no longer at hand."""
    for concern in _LIST:
        if finding := concern.in_figures(figures):
            yield concern.warning(finding, species)


def with_advice(advice: Mapping[str, str]) -> list[Concern]:
    """Only the concerns of these codes, for a caller whose options have other names."""
    return [replace(each, advice=advice[each.code]) for each in _LIST if each.code in advice]


class Raised(NamedTuple):
    """A concern that one species has."""

    code: str
    title: str
    text: str
    """What was found, and what to try."""
    disqualifies: bool


def concerns_in(notices: Iterable[Notice]) -> list[Raised]:
    """The concerns among one species' notices, in the order of CONCERNS."""
    texts = {notice.code: notice.text for notice in notices}
    return [Raised(each.code, each.title, texts[each.code], each.disqualifies) for each in _LIST if each.code in texts]


def joined_codes(notices: Iterable[Notice]) -> str:
    return ";".join(each.code for each in concerns_in(notices))
