"""The reports of a run."""

import sys
from collections.abc import Mapping
from typing import Any

from maxent_sdm.evaluation.spreading import Spread
from maxent_sdm.io.run_files import versions
from maxent_sdm.progress import tracked
from maxent_sdm.report.failure import warning_on_failure
from maxent_sdm.report.figure_files import FIGURE_FILES, FIGURES_FOLDER
from maxent_sdm.report.species import libraries_loaded, write_species_report
from maxent_sdm.workflows.fit.layout import REPORT_FILE
from maxent_sdm.workflows.fit.report_input import ReportJob, gather_report
from maxent_sdm.workflows.fit.species import FitJob, SpeciesResult
from maxent_sdm.workflows.study import Study
from maxent_sdm.workflows.workers import Workers

__all__ = ["FIGURE_FILES", "write_reports"]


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
        with warning_on_failure("The species' reports"), libraries_loaded():
            record = {**record, "versions": versions()}
            _write_species_reports(_report_job(job, study, record, workers), names, workers)
    with warning_on_failure("The run's report"):
        from maxent_sdm.report.index import IndexEntry, write_index

        entries = [
            IndexEntry(each.summary, each.warnings, each.notes, name in pages and pages[name].is_file())
            for name, each in results.items()
        ]
        write_index(job.output / REPORT_FILE, entries, job.settings, record, study.records.counts())


def _report_job(job: FitJob, study: Study, record: Mapping[str, Any], workers: Workers) -> ReportJob:
    settings, layers = job.settings, study.layers
    if layers is None:
        return ReportJob(job, record, None, None, None)
    from maxent_sdm.io.rasters.crs import crs_name
    from maxent_sdm.workflows.fit.report_maps import read_training_layers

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
