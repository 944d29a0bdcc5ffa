"""What a run found out about one species. result.json stores it as it is, and every table, concern and page shows it.

A figure that is undefined is NaN, and a part that was not computed is None or empty.
"""

import logging
import math
from collections.abc import Sequence
from typing import ClassVar, Literal, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from maxent_sdm.analysis.diagnostics import Diagnostics
from maxent_sdm.data.sites import Variable
from maxent_sdm.evaluation.effects import Importance, Jackknife, Response
from maxent_sdm.evaluation.scoring import Threshold
from maxent_sdm.evaluation.selection import Verdict
from maxent_sdm.fitting.borrowing import BorrowingStep
from maxent_sdm.model.map_summary import MapSummary
from maxent_sdm.model.model import FitSummary
from maxent_sdm.notices import Notice
from maxent_sdm.survey.probability import SurveyFold


class Cleaning(Struct, frozen=True, kw_only=True):
    """What became of the species' rows of the occurrences."""

    dropped: dict[str, int] = {}
    """By status in records.csv."""
    dropped_by_flag: dict[str, int] = {}
    """Those of the status `flagged`, each under the first flag that dropped it."""
    eoo_km2: float | None = None
    aoo_km2: float | None = None


class DataSummary(Struct, frozen=True, kw_only=True):
    """What the fit was given."""

    records: int
    """Of a survey alone, its presences."""
    variables: tuple[Variable, ...] = ()
    background: int = 0
    area_weighted: bool = False
    has_coordinates: bool = True
    target_group: int = 0
    survey_sites: int | None = None
    survey_presences: int | None = None
    survey_alone: bool = False
    unsurveyed_share: float | None = None
    """Of the background, the part that is unlike or far from the survey's sites."""


class MemberSummary(Struct, frozen=True):
    features: tuple[str, ...]
    """The feature classes, and shapes of wave, that have weight."""
    share: float


class ModelSummary(Struct, frozen=True, kw_only=True):
    """What can be said of a model without predicting with it."""

    fit: FitSummary
    terms: int
    names: tuple[str, ...] = ()
    used: tuple[str, ...] = ()
    """The variables that have any weight."""
    members: tuple[MemberSummary, ...] = ()
    geography_weight: float | None = None


class SelectionStep(Struct, frozen=True, tag="selection", tag_field="step"):
    verdicts: list[Verdict]


class Candidate(Struct, frozen=True, kw_only=True):
    """A row of tuning.csv."""

    features: str
    regularization: float
    chosen: bool
    cv_gain: float
    cv_gain_se: float
    shortfall: float
    shortfall_se: float
    cv_auc: float = math.nan
    cv_omission: float = math.nan
    cv_terms: float = math.nan
    terms: float = math.nan
    aicc: float = math.nan


class TuningStep(Struct, frozen=True, kw_only=True, tag="tuning", tag_field="step"):
    candidates: list[Candidate]
    by: str = "gain"
    """What chose: gain, auc or aicc."""
    beats_flat_model: bool = True

    @property
    def chosen(self) -> Candidate:
        return next(candidate for candidate in self.candidates if candidate.chosen)


Step = SelectionStep | TuningStep | BorrowingStep
"""What a fitter chose. A new fitter leaves a tagged struct in `Fit.choices`, and its type is added here."""
_Step = TypeVar("_Step", bound=Step)


class FoldResult(Struct, frozen=True, kw_only=True):
    """A row of folds.csv. A fold that failed has only its counts."""

    fold: str
    status: Literal["scored", "failed"]
    train_presences: int
    test_presences: int
    reference: str | None = None
    reference_sites: int | None = None
    auc: float = math.nan
    gain: float = math.nan
    log_loss: float = math.nan
    boyce: float = math.nan
    omission: float = math.nan
    train_auc: float = math.nan
    features: str | None = None
    regularization: float | None = None
    terms: int | None = None
    converged: bool | None = None
    variables: tuple[str, ...] | None = None
    """Those that it selected, if variables were selected."""


class FoldMembers(Struct, frozen=True):
    """The columns of fold_members.csv."""

    row: list[int] = []
    x: list[float] = []
    y: list[float] = []
    fold: list[str] = []


class Score(Struct, frozen=True):
    """Over the folds where it is defined."""

    mean: float = math.nan
    sd: float = math.nan


class CrossValidation(Struct, frozen=True, kw_only=True):
    """The scores on held-out records."""

    reference: str = "uniform"
    scored_folds: int = 0
    auc: Score = Score()
    gain: Score = Score()
    log_loss: Score = Score()
    boyce: Score = Score()
    omission: Score = Score()
    loo_success: float | None = None
    loo_p: float | None = None  # both only if the records were left out one at a time
    block_km: float | None = None
    """The width of the blocks, if the folds were spatial."""
    folds: list[FoldResult] = []
    members: FoldMembers = field(default_factory=FoldMembers)
    rocs: list[list[float] | None] = []
    """For each fold that was scored, the share of its records found at `cross_validation.ROC_SHARES`."""
    signatures: list[list[float] | None] = []
    """For each fold that was scored, what shows `sdm compare` whether two runs held out the same sites."""


class NullModels(Struct, frozen=True):
    p: float
    auc: list[float]
    gain: list[float]


class CalibrationGroup(Struct, frozen=True):
    """A row of survey_calibration.csv."""

    sites: int
    presences: int
    predicted: float
    observed: float


class SurveyTest(Struct, frozen=True, kw_only=True):
    """The scores on held-out survey sites."""

    survey_auc: float
    survey_log_loss: float
    prevalence_log_loss: float
    records_auc: float = math.nan
    records_log_loss: float = math.nan
    calibration_slope: float = math.nan
    gain_error: float = math.nan
    calibration: list[CalibrationGroup] = []
    by_fold: list[SurveyFold] = []

    @property
    def gain(self) -> float:
        """How far the model's log loss is below that of the prevalence."""
        return self.prevalence_log_loss - self.survey_log_loss


class HoldOut(Struct, frozen=True):
    """The scores of one set of records that `sdm maxent` kept out of the fit, against the background."""

    records: int
    auc: float
    gain: float


class Concern(Struct, frozen=True):
    """A reason to doubt the model."""

    code: str
    title: str
    finding: str
    advice: str
    disqualifies: bool
    """The model should not be relied on at all."""

    @property
    def text(self) -> str:
        return f"{self.finding} {self.advice}".rstrip()


class Result(Struct, frozen=True, kw_only=True):
    """`analysis.analyse` makes it, and `concerns.finished` completes it once the map is made."""

    status: ClassVar[str] = "fitted"

    species: str
    folder: str = ""
    group: str | None = None
    """Its value in --group-column."""
    cleaning: Cleaning = field(default_factory=Cleaning)
    data: DataSummary
    steps: list[Step] = []
    model: ModelSummary
    borrowed_from: int | None = None
    land_only: bool = False
    replicates: list[ModelSummary] = []
    diagnostics: Diagnostics = field(default_factory=Diagnostics)
    train_auc: float = math.nan
    train_log_loss: float = math.nan
    thresholds: list[Threshold] = []
    validation: CrossValidation | None = None
    nulls: NullModels | None = None
    survey: SurveyTest | None = None
    hold_out: HoldOut | None = None
    importance: list[Importance] = []
    responses: list[Response] = []
    jackknife: list[Jackknife] = []
    notices: list[Notice] = []
    """The warnings and notes of its fit, other than the concerns. Their text does not name the species."""
    decisions: list[Notice] = []
    """What the defaults decided while the inputs were read, for this species or for the whole run."""
    map: MapSummary | None = None
    concerns: list[Concern] | None = None
    """None until it is finished."""
    checksums: dict[str, int] = {}
    """Of its model, tables and maps, by file name."""

    def step(self, kind: type[_Step]) -> _Step | None:
        return next((step for step in self.steps if isinstance(step, kind)), None)

    @property
    def told(self) -> list[Notice]:
        """What the user is told of it: its concerns as warnings, and then its other notices."""
        warnings = [Notice(logging.WARNING, concern.text, concern.code) for concern in self.concerns or ()]
        return [*warnings, *self.notices]

    def brief(self) -> "Result":
        """The result without its tables, which a run of thousands of species cannot keep in memory."""
        validation, survey = self.validation, self.survey
        return replace(
            self,
            data=replace(self.data, variables=()),
            validation=validation and replace(validation, folds=[], members=FoldMembers(), rocs=[], signatures=[]),
            survey=survey and replace(survey, calibration=[], by_fold=[]),
            nulls=self.nulls and NullModels(self.nulls.p, [], []),
            decisions=[decision for decision in self.decisions if decision.species],
            checksums={},
            **{table: [] for table in ("steps", "replicates", "thresholds", "importance", "responses", "jackknife")},
        )


class Unfitted(Struct, frozen=True, kw_only=True):
    """A species that has no model. It may still have a range size."""

    species: str
    status: Literal["skipped", "failed"]
    message: str
    cleaning: Cleaning = field(default_factory=Cleaning)
    data: DataSummary

    @property
    def told(self) -> list[Notice]:
        return [Notice(logging.WARNING, self.message, self.status)]


Outcome = Result | Unfitted


def fitted_among(outcomes: Sequence[Outcome]) -> list[Result]:
    return [outcome for outcome in outcomes if isinstance(outcome, Result)]
