"""The reports of a run, from its finished results."""

from __future__ import annotations

import logging
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from maxent_sdm.commands.fit.layout import REPORT_FILE
from maxent_sdm.commands.fit.species import FitJob, SpeciesResult, read_result
from maxent_sdm.commands.workers import Workers
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.errors import RunError
from maxent_sdm.evaluation.analysis import AnalysisOptions, fitter_for
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import with_effort
from maxent_sdm.model.model import Model
from maxent_sdm.notices import Notice, collected
from maxent_sdm.progress import Spread, tracked
from maxent_sdm.report.content import Correction, SpeciesReport
from maxent_sdm.report.figure_files import FIGURES_FOLDER
from maxent_sdm.report.fit_pages import IndexEntry, write_index, write_species_report
from maxent_sdm.report.page import warning_on_failure
from maxent_sdm.settings.choices import parse_features
from maxent_sdm.store.model_file import read_model
from maxent_sdm.store.models import MODEL_FILE
from maxent_sdm.store.run_folder import versions
from maxent_sdm.study.study import Study

if TYPE_CHECKING:
    from maxent_sdm.commands.fit.report_maps import LayerSample
    from maxent_sdm.layers.stack import LayerStack


@dataclass(frozen=True, eq=False)
class ReportJob:
    """What every species' report shares."""

    fit: FitJob
    record: Mapping[str, Any]
    mapped_layers: LayerStack | None
    crs: str | None
    sample: LayerSample | None
    """The layers under the background, read once when all species share it."""


def gather_report(job: ReportJob, name: str) -> SpeciesReport:
    species, settings, effort = job.fit.species[name], job.fit.settings, job.fit.efforts.get(name)
    folder = job.fit.output / species.folder
    result = read_result(folder)
    if result is None:
        raise RunError(f"its results in {folder} are incomplete")
    model = read_model(folder / MODEL_FILE)
    data = species.data if effort is None else with_effort(species.data, effort)
    whose = "For the whole run: " if len(job.fit.species) > 1 else ""
    report = SpeciesReport(
        model=model,
        data=data,
        summary=result.summary,
        tables=result.tables,
        validation=result.validation,
        reference=settings.reference,
        scale=settings.scale,
        correction=None
        if settings.bias_method == "none"
        else Correction(_uncorrected(job.fit, name, model, data, result)),
        notices=[
            *(Notice(logging.WARNING, text) for text in result.warnings),
            *(Notice(logging.WARNING, whose + text) for text in job.record["warnings"]),
            *(Notice(logging.INFO, text) for text in result.notes),
        ],
        dropped=species.dropped,
        settings=settings,
        layer_cell_size=job.fit.cell_size if settings.layers else None,
        crs=job.crs,
        record=job.record,
    )
    return report if job.mapped_layers is None else _with_rasters(report, job, job.mapped_layers, name)


def _uncorrected(job: FitJob, name: str, model: Model, data: TrainingData, result: SpeciesResult) -> Model:
    """With the model's variables, features and penalty, so that only the correction differs."""
    recipe = replace(Recipe.from_settings(job.settings), bias="none")
    assert model.summary is not None
    if len(model.members) == 1:
        recipe = replace(recipe, features=recipe.classes(model.summary.presences))
    for row in result.tables.get("tuning", ()):
        if row["chosen"]:
            recipe = replace(recipe, features=parse_features(row["features"]), regularization=row["regularization"])
    with collected(silent=True):
        options = AnalysisOptions(recipe=recipe, ensemble=job.settings.ensemble, seed=job.settings.seed)
        return fitter_for(options, options.seed_of(name)).fit(data.using(model.names)).model


def _with_rasters(report: SpeciesReport, job: ReportJob, layers: LayerStack, name: str) -> SpeciesReport:
    from maxent_sdm.commands.fit.report_maps import read_maps, read_training_layers

    data, correction, effort = report.data, report.correction, job.fit.efforts.get(name)
    maps = read_maps(job.fit.output / job.fit.species[name].folder, layers.grid, data.background, data.presences)
    if correction is not None or effort is not None:
        sample = job.sample or read_training_layers(layers, data.background)
        if effort is not None:
            maps["effort"] = sample.predicted(effort, "raw")
        if correction is not None:
            both = sample.predicted(correction.uncorrected), sample.predicted(report.model)
            correction = replace(correction, maps=both)
    return replace(report, maps=maps, correction=correction)


def write_reports(
    job: FitJob, study: Study, results: Mapping[str, SpeciesResult], record: Mapping[str, Any], workers: Workers
) -> None:
    """Write the report of each fitted species that lacks one, then the run's index. `record` is run.json."""
    pages = {
        name: job.output / result.summary["folder"] / REPORT_FILE
        for name, result in results.items()
        if result.summary["status"] == "fitted"
    }
    if names := [name for name, page in pages.items() if not page.is_file()]:
        with warning_on_failure("The species' reports"):
            record = {**record, "versions": versions()}
            _write_species_reports(_report_job(job, study, record, workers), names, workers)
    with warning_on_failure("The run's report"):
        entries = [
            IndexEntry(each.summary, each.warnings, each.notes, name in pages and pages[name].is_file())
            for name, each in results.items()
        ]
        write_index(job.output / REPORT_FILE, entries, job.settings, record, study.records.counts())


def _report_job(job: FitJob, study: Study, record: Mapping[str, Any], workers: Workers) -> ReportJob:
    settings, layers = job.settings, study.layers
    if layers is None:
        return ReportJob(job, record, None, None, None)
    from maxent_sdm.commands.fit.report_maps import read_training_layers
    from maxent_sdm.layers.crs import crs_name

    sample = None
    if settings.map and settings.buffer is None and (settings.bias_method != "none" or job.efforts):
        background = next(iter(job.species.values())).data.background
        sample = read_training_layers(layers, background, 1 if workers.remote else workers.size)
    return ReportJob(
        job, record, layers if settings.map else None, layers.grid.crs and crs_name(layers.grid.crs), sample
    )


def _write_species_reports(job: ReportJob, names: list[str], workers: Workers) -> None:
    # Only a forked worker starts quickly enough to help with one species' figures.
    if len(names) == 1 and sys.platform == "linux" and not workers.remote:
        _write_species_report(job, names[0], workers.spread)
        return
    for _ in tracked(workers.map(_write_species_report, job, names), "Writing reports", len(names)):
        pass


def _write_species_report(job: ReportJob, name: str, spread: Spread = map) -> None:
    folder = job.fit.output / job.fit.species[name].folder
    with warning_on_failure(f"The report of {name}"):
        write_species_report(gather_report(job, name), folder / REPORT_FILE, folder / FIGURES_FOLDER, spread)
