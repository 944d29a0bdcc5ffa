"""The steps of `sdm fit`. Each leaves whole files, which a resumed run builds on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from maxent_sdm.commands.fit.models import (
    Effort,
    FitJob,
    announce,
    check_selection,
    estimate_efforts,
    fit_all,
    set_aside,
)
from maxent_sdm.commands.workers import Workers, open_workers
from maxent_sdm.data.arrays import Row
from maxent_sdm.data.names import folder_names
from maxent_sdm.evaluation.analysis import TABLES
from maxent_sdm.notices import collected, note
from maxent_sdm.report.figure_files import figure_files
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.output_folder import OutputFolder
from maxent_sdm.store.results import SpeciesResult, SummaryRow
from maxent_sdm.store.run_folder import RunFolder
from maxent_sdm.store.run_record import RunRecord, check_resumable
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
        check_resumable(RunFolder(output), settings)

    with open_workers(execution) as workers, collected() as notices:
        study = _in_earlier_folders(prepare(settings), output) if execution.resume else prepare(settings)
        check_selection(settings, study)
        unfit = set_aside(study, FEWEST_RECORDS)
        species = [each for each in study.species if each.name not in unfit]
        record = RunRecord.start(command, settings, study.input_files, notices, execution.cores)
        efforts = estimate_efforts(species, settings, workers)

        # Nothing has been written so far, so bad input never costs an earlier run.
        with folder.writing(_files(settings, species, efforts), study.input_files, clear_first=True) as destination:
            resuming = execution.resume and check_resumable(RunFolder(output), settings, record.inputs)
            run = RunFolder(destination.absolute())  # a cluster's workers have another working directory
            job = FitJob.of(settings, run, study, species, efforts)
            settled = unfit | (_already_fitted(job) if resuming else {})
            write_settings(run.settings, settings)
            record.write(run)
            study.records.write(run.records)

            results = _fit(job, study, settled, workers)
            _map(job, study, results, efforts, command, workers)
            summary = RunSummary([each.summary for each in results], SummaryRow.columns(settings))
            write_rows(run.summary, summary.rows, summary.columns)
            if settings.report:
                from maxent_sdm.commands.fit.reports import write_reports

                write_reports(job, study, results, record, workers)
            record.finish(notices).write(run)
    return summary


def _in_earlier_folders(study: Study, output: Path) -> Study:
    """A run that was started with folder names that lack their combining marks is finished in those folders."""
    earlier = folder_names(study.records.species.names, marks=False)
    species = (
        replace(each, folder=earlier[each.name]) if (output / earlier[each.name]).is_dir() else each
        for each in study.species
    )
    return replace(study, species=tuple(species))


def _files(settings: Settings, species: Sequence[SpeciesData], efforts: Sequence[Effort]) -> Iterator[str]:
    return RunFolder.files(
        settings,
        [each.folder for each in species],
        [each.folder for each in efforts],
        tables=TABLES,
        figures=figure_files(),
    )


def _already_fitted(job: FitJob) -> dict[str, SpeciesResult]:
    found = ((name, job.folder_of(name).read_result()) for name in job.species)
    kept = {name: result.brief() for name, result in found if result is not None}
    note(f"Resuming: {len(kept):,} of {len(job.species):,} species are already fitted.")
    return kept


def _fit(job: FitJob, study: Study, settled: Mapping[str, SpeciesResult], workers: Workers) -> list[SpeciesResult]:
    """Fit the species that are not `settled`. Returns what became of every species, in the study's order."""
    for result in settled.values():
        announce(result)
    results = {**settled, **fit_all(job, [name for name in job.species if name not in settled], workers)}
    return [results[each.name] for each in study.species]


def _map(
    job: FitJob,
    study: Study,
    results: Sequence[SpeciesResult],
    efforts: Sequence[Effort],
    command: str,
    workers: Workers,
) -> None:
    """Write the maps that are not there yet. A run without maps gets its estimates of effort as tables."""
    if study.layers is None or not job.settings.map:
        for effort in efforts:
            write_rows(job.run.effort(effort.folder, job.settings), effort.at_background())
        return
    from maxent_sdm.commands.fit.maps import write_maps

    folders = (job.run.species(each.summary.folder) for each in results if each.fitted)
    write_maps(
        study.layers,
        [folder for folder in folders if not folder.has_maps(job.settings)],
        [(effort.model, job.run.effort(effort.folder, job.settings)) for effort in efforts],
        scale=job.settings.scale,
        workers=workers,
        tags={"command": command},
    )
