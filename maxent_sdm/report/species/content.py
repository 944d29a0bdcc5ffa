"""What a species' report is made from, and the facts that its page, figures and methods all draw on."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from maxent_sdm.analysis.concerns import Raised, concerns_in
from maxent_sdm.arrays import Floats, Row
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.evaluation.collinearity import CorrelatedPair, correlated_pairs, correlations, strongest_first
from maxent_sdm.evaluation.cross_validation import VALIDATION_SKIPPED
from maxent_sdm.evaluation.metrics import Change, change_between
from maxent_sdm.model.model import FitSummary, Model
from maxent_sdm.notices import Notice, counted, listed, warnings_in
from maxent_sdm.records.overview import Overview
from maxent_sdm.records.rules import FLAGS, STATUSES
from maxent_sdm.report.surface import Surface
from maxent_sdm.report.wording import REFERENCES, is_number, significant
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.results import SummaryRow
from maxent_sdm.study.labels import Label, Labels

_NO_SCORES = SummaryRow(species="", status="fitted", presences=0)


@dataclass(frozen=True, eq=False)
class TestSample:
    """Presences that were kept out of the fit, and their scores against the background."""

    __test__ = False  # not one of pytest's

    presences: Sites
    auc: float
    gain: float


@dataclass(frozen=True, eq=False)
class Correction:
    """The same fit without its bias correction."""

    uncorrected: Model
    maps: tuple[Surface, Surface] | None = None
    """Cloglog on one grid, without and with the correction. Otherwise the background points are compared."""


@dataclass(frozen=True)
class Replicate:
    """One of several models of a species, each with its own name and page."""

    species: str
    count: int
    kind: str
    """bootstrap, subsample or cross-validation."""


class StatusCount(NamedTuple):
    status: str
    records: int
    meaning: str


def status_counts(counts: Mapping[str, int]) -> list[StatusCount]:
    """The statuses that some record has, each with what it means."""
    return [StatusCount(status, count, STATUSES.get(status, status)) for status, count in counts.items() if count]


@dataclass(frozen=True, eq=False, kw_only=True)
class SpeciesReport:
    """Only `model` and `data` are needed. A section whose input is missing is left out."""

    model: Model
    """Named, and with its summary and profiles."""
    data: TrainingData
    """With the effort at its sites, if the fit used one."""
    summary: SummaryRow = _NO_SCORES
    """Only its scores are read."""
    tables: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    """Any of `evaluation.result_rows.TABLES`."""
    block_km: float | None = None
    """The width of the blocks that the folds were made of, if they were spatial."""
    fold_rocs: Sequence[Sequence[float | None] | None] = ()
    """For each fold, the share of presences found at `cross_validation.ROC_SHARES`; None for a fold that failed."""
    test: TestSample | None = None
    replicate: Replicate | None = None
    reference: str = "uniform"
    """What validation, importance and the sensitivity-specificity thresholds were scored against."""

    scale: str = "cloglog"
    maps: Mapping[str, Surface] = field(default_factory=dict)
    """Of any size. On `scale`: suitability, close_up, suitability_sd and disagreement. In any unit: effort.
    For a model with a survey: probability.

    Above zero inside: training_area, and novel, which is outside the training conditions.
    """
    correction: Correction | None = None

    notices: Sequence[Notice] = ()
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Counts of records by their status in records.csv, or by a reason in words."""
    overview: Overview | None = None
    settings: Settings | None = None
    """Of the `sdm fit` run that the page belongs to. Without them it says only what the model and data show."""
    layer_cell_size: tuple[float, float] | None = None
    crs: str | None = None
    """Only if the inputs state it. Without it, a map of points has no coasts."""
    given_labels: Mapping[str, Label] = field(default_factory=dict)
    record: Mapping[str, Any] = field(default_factory=dict)
    """As in run.json, any of: command, started, versions and inputs (checksums by path)."""

    @property
    def fit(self) -> FitSummary:
        assert self.model.summary is not None
        return self.model.summary

    @property
    def taxon(self) -> str:
        return self.replicate.species if self.replicate else self.model.species

    @property
    def records(self) -> int:
        return len(self.data.found)

    @property
    def ensemble(self) -> bool:
        return len(self.model.members) > 1

    @property
    def validated(self) -> bool:
        return is_number(self.summary.cv_auc)

    @property
    def survey_validated(self) -> bool:
        return is_number(self.summary.cv_survey_log_loss)

    @property
    def reference_phrase(self) -> str:
        return REFERENCES[self.reference]

    @cached_property
    def used(self) -> set[str]:
        """The variables that have weight."""
        return self.model.used

    def table(self, name: str) -> Sequence[Row]:
        return self.tables.get(name, ())

    @cached_property
    def ranked(self) -> list[str]:
        """Every variable, the most important first."""
        names = [row["variable"] for row in self.table("importance")]
        return list(dict.fromkeys([*names, *self.model.names, *self.data.names]))

    @property
    def leading(self) -> list[str]:
        """The few variables that the model leans on most."""
        most = min(3, len(self.model.names) - 1)
        return [row["variable"] for row in self.table("importance")[:most] if row["permutation_importance"] >= 10]

    @property
    def unused(self) -> list[str]:
        return [name for name in self.model.names if name not in self.used]

    @property
    def feature_phrase(self) -> str:
        return listed(self.fit.features.split(","))

    @property
    def tuned_by(self) -> str:
        """What chose among the candidates of --tune: gain, auc or aicc. Gain stands in where no AICc is defined."""
        by = self.settings.tune_by if self.settings else "gain"
        return "gain" if by == "aicc" and not any(is_number(row.get("aicc")) for row in self.table("tuning")) else by

    @property
    def fold_phrase(self) -> str:
        """How the records were divided. Spatial folds that could not be formed are random ones, and are called so."""
        settings, count = self.settings, len(self.table("folds"))
        if settings is not None and settings.fold_column is not None:
            return f"{count} folds that were assigned beforehand"
        if km := self.block_km:
            return f"{count} spatial folds of square blocks {significant(km, 3)} km wide"
        return f"{count} random folds"

    @cached_property
    def labels(self) -> Labels:
        return Labels.of(self.data.names, self.given_labels)

    @cached_property
    def concerns(self) -> list[Raised]:
        return concerns_in(each for each in self.notices if each.species)

    @property
    def verdict(self) -> Literal["unusable", "doubtful", "untested", "sound"]:
        if self.concerns:
            return "unusable" if any(each.disqualifies for each in self.concerns) else "doubtful"
        return "sound" if self.validated or self.survey_validated else "untested"

    @property
    def warnings(self) -> list[str]:
        """Those that its concerns do not already give."""
        raised = {each.code for each in self.concerns}
        return warnings_in(each for each in self.notices if each.code not in raised)

    @property
    def notes(self) -> list[str]:
        """Without the reason for having no validation, which stands where the scores would."""
        return [each.text for each in self.notices if each.level == logging.INFO and each.code != VALIDATION_SKIPPED]

    @property
    def why_unvalidated(self) -> str:
        for notice in self.notices:
            if notice.code == VALIDATION_SKIPPED:
                return notice.text
        if self.table("folds"):
            return "Validation was tried, but no fold could be scored."
        if self.data.survey_alone and self.settings and self.settings.cv != "none":
            return "The survey has too few sites, or too few blocks, to hold any out."
        return "Validation was turned off with --cv none." if self.settings else "No records were held out."

    @property
    def reuses_selecting_records(self) -> bool:
        """Whether effects were estimated on records that also chose the variables."""
        settings = self.settings
        if settings is None or not settings.selects:
            return False
        return settings.select_protocol != "split" or self.fit.presences == self.records

    @property
    def chosen_in_folds(self) -> list[str]:
        """Each fold's selected variables, with a semicolon on both sides of every name."""
        return [f";{row['variables']};" for row in self.table("folds") if row.get("variables")]

    def folds_choosing(self, name: str) -> int:
        return sum(f";{name};" in names for names in self.chosen_in_folds)

    @property
    def flagged_records(self) -> list[tuple[str, int, int, str]]:
        """Each flag, how many records have it, how many of those were used, and what it means."""
        return [(flag, *count, FLAGS[flag]) for flag, count in (self.overview.flags if self.overview else {}).items()]

    @property
    def dropped_records(self) -> list[StatusCount]:
        """The commonest reason first."""
        return sorted(status_counts(self.dropped), key=lambda each: -each.records)

    @property
    def variable_phrase(self) -> str:
        kinds = [each for each in self.model.variables if each.categorical]
        return counted(len(self.model.variables), "variable") + (f" ({len(kinds)} categorical)" if kinds else "")

    @cached_property
    def correlations(self) -> tuple[list[str], Floats]:
        """Of the continuous variables that were offered, in their own order."""
        names = self.data.continuous_names
        return names, correlations(self.data.background.values, names)

    @property
    def correlated_pairs(self) -> list[CorrelatedPair]:
        """The strong correlations among the model's variables, strongest first."""
        kept, pairs = set(self.model.names), correlated_pairs(*self.correlations)
        return strongest_first(pair for pair in pairs if pair.is_strong and {pair.first, pair.second} <= kept)

    @cached_property
    def change(self) -> Change:
        """What the correction did to the predictions over the background."""
        assert self.correction is not None
        sites = self.data.background
        before, after = (model.predict(sites.located) for model in (self.correction.uncorrected, self.model))
        return change_between(before, after, sites.weights)
