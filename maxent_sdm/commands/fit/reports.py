"""The reports of a run: gathering each species' saved results, for report/ to draw."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from maxent_sdm.commands.fit.models import FitJob
from maxent_sdm.commands.workers import Workers
from maxent_sdm.errors import RunError
from maxent_sdm.fitting.maxent import with_effort
from maxent_sdm.notices import Notice
from maxent_sdm.progress import Spread, tracked
from maxent_sdm.report.figure_files import FIGURES_FOLDER, Formats
from maxent_sdm.report.index import write_index
from maxent_sdm.report.page import warning_on_failure
from maxent_sdm.report.species.content import Correction, SpeciesReport
from maxent_sdm.report.species.page import write_species_report
from maxent_sdm.settings.combinations import without_records
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.results import SpeciesResult
from maxent_sdm.store.run_folder import RunFolder
from maxent_sdm.store.run_record import RunRecord
from maxent_sdm.study.labels import Label
from maxent_sdm.study.study import Study

if TYPE_CHECKING:
    from maxent_sdm.commands.fit.previews import Previews


def write_species_reports(
    job: FitJob, study: Study, results: Sequence[SpeciesResult], record: RunRecord, workers: Workers
) -> None:
    """Write the report of each fitted species that lacks one."""
    fitted = [each.summary.species for each in results if each.fitted]
    if names := [name for name in fitted if not job.folder_of(name).has_report()]:
        with warning_on_failure("The species' reports"):
            _write_species_reports(_report_job(job, study, results, record, workers), names, workers)


def write_run_report(
    run: RunFolder, study: Study, results: Sequence[SpeciesResult], settings: Settings, record: RunRecord
) -> None:
    with warning_on_failure("The run's report"):
        write_index(run, study, results, settings, record.as_json())


@dataclass(frozen=True, eq=False)
class _ReportJob:
    """What every species' report shares."""

    fit: FitJob
    record: Mapping[str, Any]
    run_warnings: Sequence[Notice]
    crs: str | None
    labels: Mapping[str, Label]
    previews: Previews | None = None
    """None for a run without maps."""


def _report_job(
    job: FitJob, study: Study, results: Sequence[SpeciesResult], record: RunRecord, workers: Workers
) -> _ReportJob:
    whose = "For the whole run: " if len(study.species) > 1 else ""
    run_warnings = [each._replace(text=whose + each.text) for each in record.warnings]
    shared = _ReportJob(job, record.as_json(), run_warnings, study.crs if study.crs_is_stated else None, study.labels)
    if study.layers is None or not job.settings.map:
        return shared
    from maxent_sdm.commands.fit.previews import Previews

    return replace(
        shared, previews=Previews.read(job, study.layers, [each.summary for each in results], workers.threads)
    )


def _write_species_reports(job: _ReportJob, names: list[str], workers: Workers) -> None:
    # Only a forked worker starts quickly enough to help with one species' figures.
    if len(names) == 1 and sys.platform == "linux" and not workers.remote:
        _write_species_report(job, names[0], workers.spread)
        return
    for _ in tracked(workers.map(_write_species_report, job, names), "Writing reports", len(names)):
        pass


def _write_species_report(job: _ReportJob, name: str, spread: Spread = map) -> None:
    folder = job.fit.folder_of(name)
    with warning_on_failure(f"The report of {name}"):
        report, formats = _gather(job, name), Formats.of(job.fit.settings)
        write_species_report(report, folder.report, folder.path / FIGURES_FOLDER, spread, formats=formats)


def _gather(job: _ReportJob, name: str) -> SpeciesReport:
    species, folder, effort = job.fit.species[name], job.fit.folder_of(name), job.fit.efforts.get(name)
    settings = without_records(job.fit.settings) if species.data.survey_alone else job.fit.settings
    result, uncorrected = folder.read_result(), folder.read_uncorrected()
    if result is None:
        raise RunError(f"its results in {folder.path} are incomplete")
    report = SpeciesReport(
        model=folder.read_model(),
        data=species.data if effort is None else with_effort(species.data, effort),
        summary=result.summary,
        tables=result.tables,
        block_km=result.validation.get("block_km"),
        fold_rocs=result.validation.get("roc", ()),
        reference=settings.reference,
        scale=settings.scale,
        correction=None if uncorrected is None else Correction(uncorrected),
        notices=[*result.notices, *job.run_warnings],
        dropped=species.dropped,
        overview=species.overview,
        settings=settings,
        layer_cell_size=job.fit.cell_size if settings.layers else None,
        crs=job.crs,
        given_labels=job.labels,
        record=job.record,
    )
    return report if job.previews is None else job.previews.added_to(report, name)
