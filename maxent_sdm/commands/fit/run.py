"""The steps of `sdm fit`. Each leaves whole files, which a resumed run builds on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from maxent_sdm.analysis.result_rows import TABLES
from maxent_sdm.arrays import Row
from maxent_sdm.commands.fit.announcing import announce, named_notices
from maxent_sdm.commands.fit.batches import announce_set_aside, batches_to_fit, candidates
from maxent_sdm.commands.fit.models import Effort, FitJob, check_selection, estimate_efforts, fit_all, sharing_effort
from maxent_sdm.commands.workers import Workers, open_workers
from maxent_sdm.errors import RunError
from maxent_sdm.notices import collected, listed, note, warn
from maxent_sdm.report.figure_files import Formats, figure_files
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.output_folder import OutputFolder
from maxent_sdm.store.results import SpeciesResult, SummaryRow
from maxent_sdm.store.run_folder import RunFolder
from maxent_sdm.store.run_record import RunRecord, check_resumable, settings_to_resume
from maxent_sdm.store.settings_file import write_settings
from maxent_sdm.study.study import FEWEST_RECORDS, SpeciesData, Study, prepare
from maxent_sdm.tables.writer import write_rows


@dataclass(frozen=True)
class RunSummary:
    """The contents of summary.csv."""

    species: list[SummaryRow]
    columns: list[str]

    @property
    def rows(self) -> list[Row]:
        return [each.as_row() for each in self.species]

    @property
    def failed(self) -> list[str]:
        return [each.species for each in self.species if each.status == "failed"]


def fit_run(settings: Settings, output: Path, execution: Execution, command: str) -> RunSummary:
    """Fit every species into `output`. One that fails is marked in the summary, and does not stop the rest."""
    # What can be refused without the slow reading is refused at once.
    folder = OutputFolder(output, "fit", overwrite=execution.overwrite, resume=execution.resume)
    folder.refuse_layer_folders(settings.layer_paths)
    if execution.resume:
        settings = settings_to_resume(RunFolder(folder.destination), settings)

    with open_workers(execution) as workers, collected() as notices:
        study = prepare(settings)
        check_selection(settings, study)
        _warn_of_uncorrected_geography(settings)
        species, batches = candidates(study, FEWEST_RECORDS), batches_to_fit(study, FEWEST_RECORDS)
        record = RunRecord.start(command, settings, study.input_files, notices, execution.cores)

        with folder.writing(_files(settings, species), study.input_files, resumable=_has_models) as destination:
            run = RunFolder(destination.absolute())  # a cluster's workers have another working directory
            resuming = execution.resume and check_resumable(RunFolder(destination), record.inputs)
            results = _already_fitted(run, species, settings) if resuming else {}
            write_settings(run.settings, settings, study.decided)
            record.write(run)
            study.records.write(run.records)
            if study.survey_rows is not None:
                study.survey_rows.write(run.survey_rows)

            for batch in batches:
                announce_set_aside(batch.set_aside, FEWEST_RECORDS)
                results |= {each.summary.species: each for each in batch.set_aside}
                if batch.species:
                    results |= _finish(batch.species, results, study, settings, run, record, workers)
            in_order = [results[each.name] for each in study.species]
            announce(each for each in in_order if each.fitted)
            if destination != output and not any(each.fitted for each in in_order):
                raise RunError("No species was fitted. The warnings above say why.")
            _map_expected_richness(run, study, in_order, settings, command, workers)
            summary = RunSummary(list(map(_summary_row, study.species, in_order)), SummaryRow.columns(settings))
            write_rows(run.summary, summary.rows, summary.columns)
            if settings.report:
                from maxent_sdm.commands.fit.reports import write_run_report

                write_run_report(run, study, in_order, settings, record)
            record.finish([*notices, *named_notices(in_order)]).write(run)
    return summary


def _warn_of_uncorrected_geography(settings: Settings) -> None:
    if settings.geography and settings.bias_method == "none":
        warn(
            "Without a bias correction, --geography takes places where nobody looked for places that lack the "
            "species. Unless the whole area was searched evenly, add --bias approx-factor or --bias-grid.",
            "geography-uncorrected",
        )


def _map_expected_richness(
    run: RunFolder, study: Study, results: Sequence[SpeciesResult], settings: Settings, command: str, workers: Workers
) -> None:
    rows = [each.summary for each in results]
    maps = {row.species: run.species(row.folder).probability if row.survey_sites else None for row in rows}
    if study.layers is not None and settings.map and any(maps.values()):
        from maxent_sdm.projection.richness import write_expected_richness

        write_expected_richness(run.expected_richness, maps, study.layers.grid, workers.threads, {"command": command})
        if unfitted := [each.summary.species for each in results if not each.fitted]:
            note(f"{run.expected_richness.name} leaves out the species that were not fitted: {listed(unfitted, 12)}.")


def _summary_row(species: SpeciesData, result: SpeciesResult) -> SummaryRow:
    """A species has a range size even if it has too few records for a model."""
    extent = species.overview and species.overview.extent
    return replace(result.summary, **extent._asdict()) if extent else result.summary


def _files(settings: Settings, species: Sequence[SpeciesData]) -> Iterator[str]:
    return RunFolder.files(
        settings,
        [each.folder for each in species],
        sharing_effort(species, settings),
        tables=TABLES,
        figures=figure_files(Formats.of(settings)),
    )


def _has_models(path: Path) -> bool:
    return bool(RunFolder(path).model_files())


def _already_fitted(run: RunFolder, species: Sequence[SpeciesData], settings: Settings) -> dict[str, SpeciesResult]:
    found = ((each.name, run.species(each.folder).read_finished(settings)) for each in species)
    kept = {name: result.brief() for name, result in found if result is not None}
    note(f"Resuming: {len(kept):,} of {len(species):,} species are already fitted.")
    return kept


def _finish(
    species: Sequence[SpeciesData],
    earlier: Mapping[str, SpeciesResult],
    study: Study,
    settings: Settings,
    run: RunFolder,
    record: RunRecord,
    workers: Workers,
) -> dict[str, SpeciesResult]:
    """Fit those of a batch's species that have no `earlier` result, then make the maps and reports that they lack."""
    efforts = estimate_efforts(species, settings, workers)
    job = FitJob.of(settings, run, study, species, efforts)
    results = {name: earlier[name] for name in job.species if name in earlier}
    results |= fit_all(job, [name for name in job.species if name not in earlier], workers)
    results |= _map(job, study, list(results.values()), efforts, record.command, workers)
    in_order = [results[name] for name in job.species]
    if settings.report:
        from maxent_sdm.commands.fit.reports import write_species_reports

        write_species_reports(job, study, in_order, record, workers)
    return results


def _map(
    job: FitJob,
    study: Study,
    results: Sequence[SpeciesResult],
    efforts: Sequence[Effort],
    command: str,
    workers: Workers,
) -> dict[str, SpeciesResult]:
    """Write the maps that are not there yet, and return those species' results with what their maps show.

    A run without maps gets its estimates of effort as tables.
    """
    if study.layers is None or not job.settings.map:
        for effort in efforts:
            write_rows(job.run.effort(effort.folder, job.settings), effort.at_background())
        return {}
    from maxent_sdm.commands.fit.maps import write_maps
    from maxent_sdm.layers.geotiff import is_whole_map

    def is_mapped(summary: SummaryRow) -> bool:
        folder = job.run.species(summary.folder)
        maps = folder.maps(job.settings) + ([folder.probability] if summary.survey_sites else [])
        return summary.novel_share is not None and all(map(is_whole_map, maps))

    return write_maps(
        study.layers,
        [job.run.species(each.summary.folder) for each in results if each.fitted and not is_mapped(each.summary)],
        [(effort.model, job.run.effort(effort.folder, job.settings)) for effort in efforts],
        settings=job.settings,
        workers=workers,
        tags={"command": command},
    )
