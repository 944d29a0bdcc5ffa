"""Predictions at a table's sites, as more columns of that table."""

import csv
import math
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from threadpoolctl import threadpool_limits

from maxent_sdm import notices
from maxent_sdm.atomic import check_output_file, replacing
from maxent_sdm.data.arrays import Floats
from maxent_sdm.errors import InputError
from maxent_sdm.progress import tracked
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.prediction import PredictSitesOptions
from maxent_sdm.store.models import load_models
from maxent_sdm.study.model_sites import ModelSites, SiteReader, open_sites
from maxent_sdm.tables.numbers import COMMA, POINT
from maxent_sdm.tables.writer import as_text

_ROWS_AT_ONCE = 1000


def predict_sites(model_path: Path, sites: Path, output: Path, options: PredictSitesOptions) -> dict[str, Floats]:
    """Write every row of `sites` with a column for each species, and return those columns."""
    check_output_file(output, overwrite=options.overwrite, inputs=[sites])
    stored = load_models(model_path, options.species, options.geography)
    models = [each.model for each in stored]
    table, reader = open_sites(sites, models, options), SiteReader(models, options)
    check_output_file(
        output, overwrite=options.overwrite, inputs=[*table.files, *reader.files, *(each.path for each in stored)]
    )
    execution = Execution(jobs=options.jobs)
    with execution.in_force(), threadpool_limits(1, "blas"), ThreadPoolExecutor(execution.cores) as pool:
        read = reader.read(table, range(len(table.names)), "left empty")
        scores = pool.map(lambda model: model.predict(read.values_for(model), options.scale, options.clamp), models)
        predictions = dict(
            zip((each.species for each in models), tracked(scores, "Predicting", len(models)), strict=True)
        )
    _write(output, read, predictions)
    notices.note(f"Wrote {output}: {notices.counted(len(read.cells), 'site')}, {len(models):,} species.")
    return predictions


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
        for start in range(0, len(sites.cells), _ROWS_AT_ONCE):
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
