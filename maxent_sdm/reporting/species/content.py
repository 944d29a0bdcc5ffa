"""What a species' report is made from, and the facts that its page, figures and methods all draw on."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from maxent_sdm.analysis.result import FoldResult, Result, SelectionStep, TuningStep
from maxent_sdm.evaluation.cross_validation import VALIDATION_SKIPPED
from maxent_sdm.notices import Notice, counted, listed, warnings_in
from maxent_sdm.records.rules import FLAGS, STATUSES
from maxent_sdm.reporting.species.figure_data import FigureData
from maxent_sdm.reporting.surface import Surface
from maxent_sdm.reporting.wording import REFERENCES, is_number, significant
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.labels import Label, Labels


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
    """It holds no model and no sites, so it can show only what was stored. A section that has nothing is left out."""

    result: Result
    figures: FigureData
    maps: Mapping[str, Surface]
    """Of any size. On `scale`: suitability, close_up, suitability_sd and disagreement. On the cloglog scale: corrected
    and uncorrected. With a survey: probability and probability_close_up. Where people looked: effort, effort_at_points
    or target_group. Above zero inside: training_area, and novel, which is outside the training conditions.
    """
    scale: str = "cloglog"
    settings: Settings | None = None
    """Of the `sdm fit` run that the page belongs to. They give the limits of the steps that the result records."""
    replicate: Replicate | None = None
    run_notices: Sequence[Notice] = ()
    """What was told before the species was fitted."""
    given_labels: Mapping[str, Label] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)
    """Any of: command, started, versions and inputs (checksums by name)."""

    @property
    def taxon(self) -> str:
        return self.replicate.species if self.replicate else self.result.species

    @property
    def ensemble(self) -> bool:
        return len(self.result.model.members) > 1

    @property
    def geography(self) -> bool:
        return self.result.model.geography_weight is not None

    @property
    def tuning(self) -> TuningStep | None:
        return self.result.step(TuningStep)

    @property
    def selection(self) -> SelectionStep | None:
        return self.result.step(SelectionStep)

    @property
    def folds(self) -> Sequence[FoldResult]:
        return self.result.validation.folds if self.result.validation else ()

    @property
    def block_km(self) -> float | None:
        return self.result.validation.block_km if self.result.validation else None

    @property
    def left_out_singly(self) -> bool:
        return self.result.validation is not None and self.result.validation.loo_success is not None

    @property
    def validated(self) -> bool:
        return self.result.validation is not None and is_number(self.result.validation.auc.mean)

    @property
    def survey_validated(self) -> bool:
        return self.result.survey is not None and is_number(self.result.survey.survey_log_loss)

    @property
    def reference(self) -> str:
        """What validation, importance and the sensitivity-specificity thresholds were scored against."""
        return self.settings.reference if self.settings else "uniform"

    @property
    def reference_phrase(self) -> str:
        return REFERENCES[self.reference]

    @cached_property
    def ranked(self) -> list[str]:
        """Every variable, the most important first."""
        names = [row.variable for row in self.result.importance]
        return list(dict.fromkeys([*names, *self.result.model.names, *self.labels.by_name]))

    @property
    def leading(self) -> list[str]:
        """The few variables that the model leans on most."""
        most = min(3, len(self.result.model.names) - 1)
        return [row.variable for row in self.result.importance[:most] if row.permutation_importance >= 10]

    @property
    def unused(self) -> list[str]:
        return [name for name in self.result.model.names if name not in self.result.model.used]

    @property
    def feature_phrase(self) -> str:
        return listed(self.result.model.fit.features.split(","))

    @property
    def variable_phrase(self) -> str:
        names = self.result.model.names
        classes = sum(variable.categorical for variable in self.result.data.variables if variable.name in names)
        return counted(len(names), "variable") + (f" ({classes} categorical)" if classes else "")

    @property
    def fold_phrase(self) -> str:
        """How the records were divided. Spatial folds that could not be formed are random ones, and are called so."""
        if self.settings is not None and self.settings.fold_column is not None:
            return f"{len(self.folds)} folds that were assigned beforehand"
        if self.left_out_singly:
            return f"{len(self.folds)} leave-one-out folds, each of one record or of a few close together"
        if self.block_km:
            return f"{len(self.folds)} spatial folds of square blocks {significant(self.block_km, 3)} km wide"
        if self.settings is not None and self.settings.cv == "temporal":
            return f"{len(self.folds)} folds of consecutive periods"
        return f"{len(self.folds)} random folds"

    @cached_property
    def labels(self) -> Labels:
        return Labels.of([variable.name for variable in self.result.data.variables], self.given_labels)

    @property
    def verdict(self) -> Literal["unusable", "doubtful", "untested", "sound"]:
        if concerns := self.result.concerns:
            return "unusable" if any(concern.disqualifies for concern in concerns) else "doubtful"
        return "sound" if self.validated or self.survey_validated else "untested"

    @property
    def warnings(self) -> list[str]:
        """Those other than its concerns."""
        return warnings_in([*self.result.notices, *self.run_notices])

    @property
    def decisions(self) -> list[Notice]:
        return [*self.result.decisions, *(notice for notice in self.result.notices if notice.done)]

    @property
    def notes(self) -> list[str]:
        """Other than the decisions, and the reason for having no validation, which stands where the scores would."""
        notes = (notice for notice in self.result.notices if notice.level == logging.INFO and not notice.done)
        return [notice.text for notice in notes if notice.code != VALIDATION_SKIPPED]

    @property
    def why_unvalidated(self) -> str:
        for notice in self.result.notices:
            if notice.code == VALIDATION_SKIPPED:
                return notice.text
        if self.folds:
            return "Validation was tried, but no fold could be scored."
        if self.result.data.survey_alone and self.settings and self.settings.cv != "none":
            return "The survey has too few sites, or too few blocks, to hold any out."
        return "Validation was turned off with --cv none." if self.settings else "No records were held out."

    @property
    def reuses_selecting_records(self) -> bool:
        """Whether effects were estimated on records that also chose the variables."""
        return self.selection is not None and self.result.model.fit.presences == self.result.data.records

    @property
    def chosen_in_folds(self) -> list[tuple[str, ...]]:
        """The variables that each fold selected."""
        return [fold.variables for fold in self.folds if fold.variables]

    @property
    def flagged_records(self) -> list[tuple[str, int, int, str]]:
        """Each flag, how many records have it, how many of those were used, and what it means."""
        flags = self.figures.overview.flags if self.figures.overview else {}
        return [(flag, *count, FLAGS[flag]) for flag, count in flags.items()]

    @property
    def dropped_records(self) -> list[StatusCount]:
        """The commonest reason first."""
        return sorted(status_counts(self.result.cleaning.dropped), key=lambda count: -count.records)
