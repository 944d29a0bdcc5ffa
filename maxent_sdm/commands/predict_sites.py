"""Predictions at a table's sites, as more columns of that table."""

import csv
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Values
from maxent_sdm.atomic import check_output_file, replacing
from maxent_sdm.errors import InputError
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import MOST_NOVEL_SHARE, exdet, has_profiles, mess, outside_training
from maxent_sdm.model.thresholds import in_range
from maxent_sdm.progress import tracked, tracked_if_slow
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.prediction import PredictSitesOptions
from maxent_sdm.store.models import StoredModel, check_models, load_models
from maxent_sdm.study.model_sites import ModelSites, SiteReader, open_sites
from maxent_sdm.tables.numbers import COMMA, POINT
from maxent_sdm.tables.writer import as_text
from maxent_sdm.threads import ThreadPool

_ROWS_AT_ONCE = 1000


def predict_sites(model_path: Path, sites: Path, output: Path, options: PredictSitesOptions) -> dict[str, Floats]:
    """Write every row of `sites` with columns for each species, and return those columns."""
    check_output_file(output, overwrite=options.overwrite, inputs=[sites])
    stored = load_models(model_path, options.species, options.geography)
    if options.scale == "probability":
        stored = _with_surveys(stored)
    check_models(stored, options.scale, options.novelty, options.threshold)
    models = [each.model for each in stored]
    execution = Execution(jobs=options.jobs)
    with execution.in_force():
        table, reader = open_sites(sites, models, options), SiteReader(models, options, stored[0].settings)
    check_output_file(
        output, overwrite=options.overwrite, inputs=[*table.files, *reader.files, *(each.path for each in stored)]
    )
    with execution.in_force(), threadpool_limits(1, "blas"), ThreadPool(execution.cores) as pool:
        read = reader.read(table, range(len(table.names)), "left empty")
        scored = pool.map(lambda model: _answers(model, read.values_for(model), options), models)
        answers = list(tracked(scored, "Predicting", len(models)))
    predictions = _columns(answers)
    if options.scale == "probability":
        predictions.setdefault("expected_richness", np.sum([answer.prediction for answer in answers], axis=0))
    _warn_of_extrapolation(answers, options)
    _write(output, read, predictions)
    notices.note(f"Wrote {output}: {notices.counted(len(read.cells), 'site')}, {len(models):,} species.")
    return predictions


def _with_surveys(models: list[StoredModel]) -> list[StoredModel]:
    """Only these have a probability. If there are none, all are returned, to be refused."""
    surveyed = [stored for stored in models if stored.model.survey]
    if surveyed and (others := [stored.species for stored in models if not stored.model.survey]):
        notices.note(
            f"The table and its expected_richness leave out {len(others):,} of the {len(models):,} species, which "
            f"have no probability without a survey: {notices.listed(others, 12)}.",
            "not-surveyed",
        )
    return surveyed or models


class _Answers(NamedTuple):
    """One species at every site; NaN where a site lacks a value."""

    species: str
    prediction: Floats
    further: dict[str, Floats]
    """By the ending of the column's name."""
    novel_share: float
    """Of the sites in range, or without a threshold of all sites: those outside the training conditions."""


def _answers(model: Model, values: Values, options: PredictSitesOptions) -> _Answers:
    complete, values = model.complete_sites(values)
    exponent = model.exponent(values, options.clamp)

    def at_every_site(known: np.ndarray) -> Floats:
        column = np.full(len(complete), np.nan)
        column[complete] = known
        return column

    ranges = {threshold: in_range(model, exponent, threshold, options.scale) for threshold in options.threshold}
    further: dict[str, np.ndarray] = {"range": ranges[options.threshold[-1]]} if ranges else {}
    if len(ranges) > 1:
        further |= {f"range_{threshold}": present for threshold, present in ranges.items()}
    if options.novelty:
        further["mess"] = mess(model, values)[0]
        further |= {"exdet": exdet(model, values)} if model.covariation else {}
    novel = outside_training(model, values) if further and has_profiles(model) else np.zeros(len(exponent), bool)
    novel = novel[further["range"]] if ranges else novel
    return _Answers(
        model.species,
        at_every_site(model.to_scale(exponent, options.scale)),
        {ending: at_every_site(known) for ending, known in further.items()},
        novel.sum() / max(len(novel), 1),
    )


def _columns(answers: Sequence[_Answers]) -> dict[str, Floats]:
    """The predictions first, so that they keep their places whatever else is asked for."""
    columns = {each.species: each.prediction for each in answers}
    for each in answers:
        for ending, column in each.further.items():
            if columns.setdefault(f"{each.species}_{ending}", column) is not column:
                raise InputError(
                    f"The column {each.species}_{ending} would have the name of another species. "
                    "Predict the two in separate runs, with --species."
                )
    return columns


def _warn_of_extrapolation(answers: Sequence[_Answers], options: PredictSitesOptions) -> None:
    novel = sorted(
        (each for each in answers if each.novel_share > MOST_NOVEL_SHARE), key=lambda each: -each.novel_share
    )
    if novel:
        worst, others = novel[0], notices.listed((each.species for each in novel[1:]), 4)
        sites = "sites in range" if options.threshold else "sites"
        likewise = f" So do over {MOST_NOVEL_SHARE:.0%} for {others}." if others else ""
        notices.warn(
            f"For {worst.species}, {worst.novel_share:.0%} of the {sites} lie outside the training conditions, where "
            f"the prediction is an extrapolation.{likewise} To leave them out, keep the rows where "
            f"{worst.species}_mess, which --novelty adds, is 0 or more.",
            "extrapolates",
        )


def _write(path: Path, sites: ModelSites, predictions: Mapping[str, Floats]) -> None:
    columns: list[tuple[str, list[str] | Floats]] = []
    for position, name in enumerate(sites.cells.table.names):
        if name in predictions:
            columns.append((name, predictions[name]))
        elif any(texts := _own_cells(sites, position)) or name:
            columns.append((name, texts))
    columns += [(name, values) for name, values in predictions.items() if name not in sites.cells.table.names]
    columns += _observed_columns(sites, predictions)
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(as_text(name) for name, _ in columns)
        for start in tracked_if_slow(range(0, len(sites.cells), _ROWS_AT_ONCE), "Writing a table"):
            writer.writerows(zip(*(_shown(cells[start : start + _ROWS_AT_ONCE]) for _, cells in columns), strict=True))


def _observed_columns(sites: ModelSites, predictions: Mapping[str, Floats]) -> list[tuple[str, list[str]]]:
    """The table's own columns whose names the predictions take, under names that are still free."""
    table = sites.cells.table
    taken, columns = {*table.names, *predictions}, []
    for position, name in enumerate(table.names):
        if name in predictions:
            while name in taken:
                name += "_observed"
            taken.add(name)
            columns.append((name, _own_cells(sites, position)))
    if columns:
        notices.note(
            f"{table.label} already has columns with the predictions' names. They are kept, as "
            f"{notices.listed((name for name, _ in columns), 4)}.",
            "observed-columns",
        )
    return columns


def _own_cells(sites: ModelSites, position: int) -> list[str]:
    """The output has commas between its columns, so its numbers must not have decimal commas."""
    column, table = sites.cells[position], sites.cells.table
    marks = table.decimal_marks
    continental = COMMA in marks and (POINT not in marks or table.delimiter != ",")
    if continental or position in sites.variable_columns:
        with suppress(InputError), notices.collected(silent=position in sites.variable_columns):
            return column.standard_texts()  # an ambiguous column that no model uses stays as it was written
    return column.texts()


def _shown(cells: list[str] | Floats) -> Iterator[str]:
    if isinstance(cells, list):
        return map(as_text, cells)
    return ("" if math.isnan(value) else f"{value:.10g}" for value in cells.tolist())
