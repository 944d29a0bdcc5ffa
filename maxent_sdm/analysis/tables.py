"""A `Result` as the CSV files show it: its row of summary.csv, and the tables in the species' folder."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec

from maxent_sdm.analysis.result import Outcome, Result, SelectionStep, TuningStep
from maxent_sdm.arrays import Row
from maxent_sdm.evaluation.effects import Response
from maxent_sdm.settings.settings import Settings

# The columns of summary.csv, each with where its value is in the result. docs/outputs.md says what they mean.
_OF_FIT = {
    "species": "species",
    "folder": "folder",
    "status": "status",
    "presences": "data.records",
    "background": "model.fit.background",
    "bias": "model.fit.bias",
    "features": "model.fit.features",
    "regularization": "model.fit.regularization",
    "borrowed_from": "borrowed_from",
    "terms": "model.terms",
    "gain": "model.fit.gain",
    "converged": "model.fit.converged",
    "train_auc": "train_auc",
    "train_log_loss": "train_log_loss",
}
_OF_VALIDATION = {
    "cv_reference": "validation.reference",
    "cv_folds": "validation.scored_folds",
    "cv_auc": "validation.auc.mean",
    "cv_auc_sd": "validation.auc.sd",
    "cv_gain": "validation.gain.mean",
    "cv_gain_sd": "validation.gain.sd",
    "cv_log_loss": "validation.log_loss.mean",
    "cv_log_loss_sd": "validation.log_loss.sd",
    "cv_boyce": "validation.boyce.mean",
    "cv_boyce_sd": "validation.boyce.sd",
    "cv_omission": "validation.omission.mean",
    "cv_omission_sd": "validation.omission.sd",
    "loo_success": "validation.loo_success",
    "loo_p": "validation.loo_p",
    "null_p": "nulls.p",
}
_OF_SELECTION = {"variables": "model.names"}
_OF_SURVEY = {"survey_sites": "data.survey_sites", "survey_presences": "data.survey_presences"}
_OF_SURVEY_TEST = {
    "cv_survey_auc": "survey.survey_auc",
    "cv_survey_log_loss": "survey.survey_log_loss",
    "cv_prevalence_log_loss": "survey.prevalence_log_loss",
    "cv_records_auc": "survey.records_auc",
    "cv_records_log_loss": "survey.records_log_loss",
    "cv_calibration_slope": "survey.calibration_slope",
}
_OF_MAP = {
    "land_only": "land_only",
    "novel_share": "map.novel_share",
    "range_km2": "map.range_km2",
    "in_training_area_km2": "map.in_training_area_km2",
}
_CLOSING = {
    "added_share": "diagnostics.added_share",
    "eoo_km2": "cleaning.eoo_km2",
    "aoo_km2": "cleaning.aoo_km2",
    "concerns": "concerns",
    "message": "message",
}


def summary_columns(settings: Settings) -> dict[str, str]:
    """The header of a run's summary.csv, which does not depend on what became of its species."""
    validates, surveys = settings.cv != "none", settings.survey is not None
    groups = (
        (_OF_FIT, True),
        (_OF_VALIDATION, validates),
        (_OF_SELECTION, settings.selects),
        (_OF_SURVEY, surveys),
        (_OF_SURVEY_TEST, surveys and validates),
        (_OF_MAP, settings.layers and settings.map),
        (_CLOSING, True),
    )
    return {column: place for group, wanted in groups if wanted for column, place in group.items()}


def summary_row(outcome: Outcome, settings: Settings) -> Row:
    """The cells that have a value."""
    row = {}
    for column, place in summary_columns(settings).items():
        value: Any = outcome
        for name in place.split("."):
            value = getattr(value, name, None)
        if value is not None:
            row[column] = _cell([concern.code for concern in value] if column == "concerns" else value)
    return row


def rows_of(items: Sequence[Any]) -> list[Row]:
    """A row for each struct or dataclass, without the columns that none of them has a value for."""
    rows = msgspec.to_builtins(items, enc_hook=float)
    columns = [column for column in (rows[0] if rows else ()) if any(row[column] is not None for row in rows)]
    return [{column: _cell(row[column]) for column in columns} for row in rows]


def _cell(value: Any) -> Any:
    return ";".join(value) if isinstance(value, list | tuple) else value


def _by_column(**columns: Iterable[Any]) -> list[Row]:
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def response_rows(response: Response) -> list[Row]:
    count = len(response.values)
    columns: dict[str, Iterable[Any]] = {"variable": [response.variable] * count, "value": response.values}
    columns |= {"class": response.classes or [""] * count, "cloglog": response.cloglog}
    if response.fold_min:
        columns |= {"fold_min": response.fold_min, "fold_max": response.fold_max}
    return _by_column(**columns)


def member_rows(result: Result) -> list[Row]:
    return _by_column(**msgspec.structs.asdict(result.validation.members)) if result.validation else []


def null_rows(result: Result) -> list[Row]:
    if (nulls := result.nulls) is None:
        return []
    return _by_column(null=range(1, len(nulls.auc) + 1), cv_auc=nulls.auc, cv_gain=nulls.gain)


def _selection_rows(result: Result) -> list[Row]:
    selection = result.step(SelectionStep)
    return [verdict._asdict() for verdict in selection.verdicts] if selection else []


def _tuning_rows(result: Result) -> list[Row]:
    tuning = result.step(TuningStep)
    return rows_of(tuning.candidates) if tuning else []


def _replicate_rows(result: Result) -> list[Row]:
    of_fit = ("presences", "background", "bias", "features", "regularization", "gain", "converged")
    return [
        {"replicate": number, **{name: getattr(model.fit, name) for name in of_fit}, "terms": model.terms}
        for number, model in enumerate(result.replicates, 1)
    ]


TABLES: dict[str, Callable[[Result], list[Row]]] = {
    "thresholds": lambda result: rows_of(result.thresholds),
    "importance": lambda result: rows_of(result.importance),
    "responses": lambda result: [row for response in result.responses for row in response_rows(response)],
    "folds": lambda result: rows_of(result.validation.folds if result.validation else []),
    "fold_members": member_rows,
    "selection": _selection_rows,
    "tuning": _tuning_rows,
    "jackknife": lambda result: rows_of(result.jackknife),
    "null_models": null_rows,
    "replicates": _replicate_rows,
    "survey_calibration": lambda result: rows_of(result.survey.calibration if result.survey else []),
}
"""The rows of each table, by its name. One without rows is not written."""
