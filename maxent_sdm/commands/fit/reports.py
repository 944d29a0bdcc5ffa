"""The last step of a fit: storing what each species' figures show, and having commands/report.py draw it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

from maxent_sdm.analysis.analysis import uncorrected_model
from maxent_sdm.analysis.result import Outcome, Result
from maxent_sdm.commands.fit.figure_data import figure_data
from maxent_sdm.commands.fit.models import FitJob
from maxent_sdm.commands.report import Pages, for_each_species
from maxent_sdm.commands.workers import Workers
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.errors import RunError
from maxent_sdm.model.model import Model
from maxent_sdm.progress import Spread
from maxent_sdm.reporting.page import warning_on_failure
from maxent_sdm.reporting.surface import LARGE_SIDE, Surface
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.results import has_whole_report, read_result, write_packed
from maxent_sdm.store.run_folder import RunFolder, SpeciesFolder
from maxent_sdm.store.run_record import RunRecord
from maxent_sdm.study.study import Study

if TYPE_CHECKING:
    from maxent_sdm.commands.fit.previews import LayerSample
    from maxent_sdm.layers.stack import LayerStack

_NOTABLE_NOVEL_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class _ReportJob:
    """What every species' report needs. What the species share of the layers is read once."""

    fit: FitJob
    pages: Pages
    crs: str | None
    layers: LayerStack | None = None
    """None for a run without maps."""
    under_background: LayerSample | None = None
    """Only when all species share their background, and a correction or an effort is to be drawn."""
    whole_extent: LayerSample | None = None
    """Only when some map may need hatching."""


def write_species_reports(job: FitJob, study: Study, results: Sequence[Result], workers: Workers) -> dict[str, str]:
    """Write each of these species' reports that is not there and whole. Returns what `Pages.write_index` needs."""
    results = [result for result in results if not _has_report(job.folder_of(result.species))]
    if results:
        with warning_on_failure("The species' reports"):
            shared = _report_job(job, study, results, workers.threads)
            names = [result.species for result in results]
            return for_each_species(_write_report, shared, names, workers, among=len(study.species))
    return {}


def write_run_report(
    run: RunFolder, settings: Settings, record: RunRecord, outcomes: Sequence[Outcome], first_maps: Mapping[str, str]
) -> None:
    with warning_on_failure("The run's report"):
        Pages(run, run, settings, record).write_index(outcomes, first_maps)


def _has_report(folder: SpeciesFolder) -> bool:
    if has_whole_report(folder):
        return True
    # Without checksums, a result also lacks what its report would be made from, and was kept for having one.
    return folder.report.is_file() and (result := read_result(folder)) is not None and not result.checksums


def _report_job(job: FitJob, study: Study, results: Sequence[Result], threads: int) -> _ReportJob:
    settings, layers = job.settings, study.layers
    pages, crs = Pages(job.run, job.run, settings, job.record), study.crs if study.crs_is_stated else None
    if layers is None or not settings.map:
        return _ReportJob(job, pages, crs)
    from maxent_sdm.commands.fit.previews import LayerSample

    under_background = whole_extent = None
    if settings.buffer is None and (settings.bias_method != "none" or settings.estimates_effort):
        under_background = LayerSample.under(layers, job.species[results[0].species].data.background, threads)
    if any(_may_extrapolate(settings, result) for result in results):
        whole_extent = LayerSample.read(layers, layers.grid.whole, LARGE_SIDE, threads)
    return _ReportJob(job, pages, crs, layers, under_background, whole_extent)


def _may_extrapolate(settings: Settings, result: Result) -> bool:
    """A background drawn from the whole map misses only a few stray cells, which are not worth reading it again for."""
    limited = settings.buffer or settings.study_area or settings.background or settings.bias_method == "approx-factor"
    return bool(limited or (result.map and result.map.novel_share >= _NOTABLE_NOVEL_SHARE))


def _write_report(job: _ReportJob, name: str, spread: Spread) -> str:
    species, folder, settings = job.fit.species[name], job.fit.folder_of(name), job.fit.settings
    result, model, data = read_result(folder), folder.read_model(), job.fit.shared[name].applied_to(species.data)
    if result is None:
        raise RunError(f"its results in {folder.path} are incomplete")
    uncorrected = uncorrected_model(model, data, job.fit.options_of(name))
    figures = figure_data(
        model,
        data,
        result,
        reference="uniform" if data.survey_alone else settings.reference,
        scale=settings.scale,
        mapped=job.layers is not None,
        uncorrected=uncorrected,
        crs=job.crs,
    )
    figures = replace(figures, overview=species.overview, cell_size=species.fitted_on.cell_size)
    if job.layers is not None:
        from maxent_sdm.commands.fit.previews import focus_of

        surfaces = figures.surfaces | _from_layers(job, job.layers, result, data, model, uncorrected)
        figures = replace(figures, focus=focus_of(job.layers.grid, data), surfaces=surfaces)
    write_packed(folder.figure_data, figures)
    return job.pages.write_species(species.folder, spread)


def _from_layers(
    job: _ReportJob, layers: LayerStack, result: Result, data: TrainingData, model: Model, uncorrected: Model | None
) -> dict[str, Surface]:
    """The maps that need the layers, and that are not saved as rasters of the species."""
    from maxent_sdm.commands.fit.previews import LayerSample, without_sea

    surfaces, effort = {}, job.fit.shared[result.species].effort
    if job.whole_extent is not None and _may_extrapolate(job.fit.settings, result):
        surfaces["novel"] = job.whole_extent.novel(model)
    if uncorrected is not None or effort is not None:
        sample = job.under_background or LayerSample.under(layers, data.background)
        if effort is not None:
            surfaces["effort"] = sample.predicted(effort, "raw")
        if uncorrected is not None:
            surfaces |= {"uncorrected": sample.predicted(uncorrected), "corrected": sample.predicted(model)}
    if model.fitted_on.land_only:
        surfaces = without_sea(surfaces, job.fit.folder_of(result.species))
    return surfaces
