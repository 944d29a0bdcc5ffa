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
from maxent_sdm.report.surface import LARGE_SIDE, Surface
from maxent_sdm.settings.combinations import without_records
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.results import SpeciesResult, SummaryRow
from maxent_sdm.store.run_folder import RunFolder
from maxent_sdm.store.run_record import RunRecord
from maxent_sdm.study.labels import Label
from maxent_sdm.study.study import Study

if TYPE_CHECKING:
    from maxent_sdm.commands.fit.maps import LayerSample
    from maxent_sdm.layers.stack import LayerStack

_NOTABLE_NOVEL_SHARE = 0.01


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
    mapped_layers: LayerStack | None = None
    sample: LayerSample | None = None
    """The layers under the background, read once when all species share it."""
    whole_sample: LayerSample | None = None
    """The layers over their whole extent, read only when some map may need hatching."""


def _report_job(
    job: FitJob, study: Study, results: Sequence[SpeciesResult], record: RunRecord, workers: Workers
) -> _ReportJob:
    settings, layers = job.settings, study.layers
    whose = "For the whole run: " if len(study.species) > 1 else ""
    run_warnings = [each._replace(text=whose + each.text) for each in record.warnings]
    shared = _ReportJob(job, record.as_json(), run_warnings, study.crs if study.crs_is_stated else None, study.labels)
    if layers is None or not settings.map:
        return shared
    from maxent_sdm.commands.fit.maps import LayerSample, read_training_layers

    threads, sample, whole = 1 if workers.remote else workers.size, None, None
    if settings.buffer is None and (settings.bias_method != "none" or job.efforts):
        sample = read_training_layers(layers, next(iter(job.species.values())).data.background, threads)
    if any(_may_extrapolate(settings, each.summary) for each in results):
        whole = LayerSample.read(layers, layers.grid.whole, LARGE_SIDE, threads)
    return replace(shared, mapped_layers=layers, sample=sample, whole_sample=whole)


def _may_extrapolate(settings: Settings, summary: SummaryRow) -> bool:
    """A background drawn from the whole map misses only a few stray cells, which are not worth reading it again for."""
    limited = settings.buffer or settings.study_area or settings.background or settings.bias_method == "approx-factor"
    return bool(limited or (summary.novel_share or 0) >= _NOTABLE_NOVEL_SHARE)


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
    species, settings, effort = job.fit.species[name], job.fit.settings, job.fit.efforts.get(name)
    folder, settings = job.fit.folder_of(name), without_records(settings) if species.data.survey_alone else settings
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
    return report if job.mapped_layers is None else _with_maps(report, job, job.mapped_layers, name)


def _with_maps(report: SpeciesReport, job: _ReportJob, layers: LayerStack, name: str) -> SpeciesReport:
    from maxent_sdm.commands.fit.maps import read_maps, read_training_layers
    from maxent_sdm.layers.cells import read_preview

    data, correction, effort = report.data, report.correction, job.fit.efforts.get(name)
    maps = read_maps(job.fit.folder_of(name), layers.grid, data.background, data.presences)
    if report.model.survey is not None:
        maps["probability"] = Surface(*read_preview(job.fit.folder_of(name).probability, LARGE_SIDE))
    if job.whole_sample is not None and _may_extrapolate(job.fit.settings, report.summary):
        maps["novel"] = job.whole_sample.novel(report.model)
    if correction is not None or effort is not None:
        sample = job.sample or read_training_layers(layers, data.background)
        if effort is not None:
            maps["effort"] = sample.predicted(effort, "raw")
        if correction is not None:
            both = sample.predicted(correction.uncorrected), sample.predicted(report.model)
            correction = replace(correction, maps=both)
    return replace(report, maps=maps, correction=correction)
