"""The steps of `sdm fit`. Each leaves whole files, which a resumed run builds on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from maxent_sdm.analysis.result import Outcome, Result, Unfitted, fitted_among
from maxent_sdm.analysis.tables import TABLES, summary_columns, summary_row
from maxent_sdm.arrays import Row
from maxent_sdm.commands.execution import open_workers
from maxent_sdm.commands.fit.announcing import announce, announce_set_aside, named_notices
from maxent_sdm.commands.fit.batches import batches_to_fit, candidates, with_cleaning
from maxent_sdm.commands.fit.models import FitJob, check_selection, fit_all
from maxent_sdm.commands.fit.record_scores import ScorableRecords
from maxent_sdm.commands.fit.resuming import already_fitted, in_earlier_folders
from maxent_sdm.commands.fit.shared import SharingGroup, fit_groups, fit_lenders, sharing_species
from maxent_sdm.commands.workers import Workers
from maxent_sdm.errors import RunError
from maxent_sdm.notices import collected, listed, note
from maxent_sdm.reporting.figure_files import Formats, figure_files
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.output_folder import OutputFolder
from maxent_sdm.store.results import save_finished
from maxent_sdm.store.run_folder import RunFolder, draws_maps
from maxent_sdm.store.run_record import RunRecord, resumed_record, settings_to_resume
from maxent_sdm.store.settings_file import write_settings
from maxent_sdm.study.study import FEWEST_RECORDS, SpeciesData, Study, prepare
from maxent_sdm.tables.writer import write_rows


@dataclass(frozen=True)
class RunSummary:
    """The contents of summary.csv."""

    rows: list[Row]
    columns: list[str]
    failed: list[str]
    """The names of the species that failed."""


def fit_run(asked: Settings, output: Path, execution: Execution, command: str) -> RunSummary:
    """Fit every species into `output`. One that fails is marked in the summary, and does not stop the rest."""
    # What can be refused without the slow reading is refused at once.
    folder = OutputFolder(output, "fit", overwrite=execution.overwrite, resume=execution.resume)
    folder.refuse_layer_folders(asked.layer_paths)
    if execution.resume:
        asked = settings_to_resume(RunFolder(folder.destination), asked)

    with open_workers(execution) as workers, collected() as notices:
        study = prepare(asked)
        if execution.resume:
            study = in_earlier_folders(study, RunFolder(folder.destination))
        settings = study.settings
        check_selection(settings, study)
        species, batches = candidates(study, FEWEST_RECORDS), batches_to_fit(study, FEWEST_RECORDS)
        lenders = fit_lenders(study)
        record = RunRecord.start(command, asked, study.input_files, notices, execution.cores, **_found_in(study))

        with folder.writing(_files(settings, species), study.input_files, resumable=_has_models) as destination:
            run = RunFolder(destination.absolute())  # a cluster's workers have another working directory
            outcomes: dict[str, Outcome] = {}
            if execution.resume and (resumed := resumed_record(RunFolder(destination), record)):
                record = resumed
                outcomes |= already_fitted(run, species, settings)
            write_settings(run.settings, asked, study.decided)
            record.write(run)
            if study.survey_rows is not None:
                study.survey_rows.write(run.survey_rows)

            first_maps: dict[str, str] = {}
            scorable, scores = ScorableRecords.of(study), {}
            for batch in batches:
                announce_set_aside(batch.set_aside, FEWEST_RECORDS)
                outcomes |= {unfitted.species: unfitted for unfitted in batch.set_aside}
                groups = fit_groups(batch.species, study, workers)
                job = FitJob.of(settings, run, record, scorable, batch.species, groups, lenders)
                for outcome, at_records in fit_all(job, outcomes, workers):
                    outcomes[outcome.species], scores[outcome.species] = outcome, at_records
                outcomes |= _map(job, study, fitted_among([outcomes[name] for name in job.species]), groups, workers)
                if settings.report:
                    from maxent_sdm.commands.fit import reports

                    results = fitted_among([outcomes[name] for name in job.species])
                    first_maps |= reports.write_species_reports(job, study, results, workers)

            in_order = [with_cleaning(outcomes[one.name], one) for one in study.species]
            results, unfitted = fitted_among(in_order), [one for one in in_order if isinstance(one, Unfitted)]
            announce(results)
            study.records.write(run.records, scorable.column(len(study.records), scores))
            if destination != output and not results:
                raise RunError("No species was fitted. The warnings above say why.")
            _map_expected_richness(run, study, in_order, settings, record.command, workers)
            failed = [one.species for one in unfitted if one.status == "failed"]
            summary = RunSummary([summary_row(one, settings) for one in in_order], [*summary_columns(settings)], failed)
            write_rows(run.summary, summary.rows, summary.columns)
            if settings.report:
                from maxent_sdm.commands.fit import reports

                reports.write_run_report(run, settings, record, in_order, first_maps)
            record.finish([*notices, *named_notices(in_order)], [one.folder for one in results], unfitted).write(run)
            models = {one.name: RunFolder(Path()).species(one.folder).model.as_posix() for one in study.species}
            folder.refuse_losing({name: models[name] for name in failed})
    return summary


def _found_in(study: Study) -> dict[str, object]:
    """The entries of run.json that the reports need of the inputs."""
    survey_rows = study.survey_rows.counts() if study.survey_rows else {}
    return {"records": study.records.counts(), "survey_rows": survey_rows, "labels": dict(study.labels)}


def _files(settings: Settings, species: Sequence[SpeciesData]) -> Iterator[str]:
    return RunFolder.files(
        settings,
        [one.folder for one in species],
        sharing_species(species, settings),
        tables=TABLES,
        figures=figure_files(Formats.of(settings)),
    )


def _has_models(path: Path) -> bool:
    return bool(RunFolder(path).model_files())


def _map(
    job: FitJob, study: Study, results: Sequence[Result], groups: Sequence[SharingGroup], workers: Workers
) -> Mapping[str, Result]:
    """Map the efforts and the species that are not finished, and return these species' finished results."""
    run, settings = job.run, job.settings
    if study.layers is None or not settings.map:
        for group in groups:
            group.write_effort_table(run.effort(group.folder, settings))
        return {}
    from maxent_sdm.commands.fit.maps import map_species

    mapped = map_species(
        study.layers,
        [job.folder_of(result.species) for result in results if result.concerns is None],
        [(group.shared.effort, run.effort(group.folder, settings)) for group in groups if group.shared.effort],
        settings=settings,
        workers=workers,
        tags={"command": job.record.command},
    )
    finished = (save_finished(folder, shown).brief() for folder, shown in mapped)
    return {result.species: result for result in finished}


def _map_expected_richness(
    run: RunFolder, study: Study, outcomes: Sequence[Outcome], settings: Settings, command: str, workers: Workers
) -> None:
    maps: dict[str, Path | None] = {outcome.species: None for outcome in outcomes}
    maps |= {
        one.species: run.species(one.folder).probability for one in fitted_among(outcomes) if one.data.survey_sites
    }
    if study.layers is not None and draws_maps(settings) and any(maps.values()):
        from maxent_sdm.projection.richness import write_expected_richness

        write_expected_richness(run.expected_richness, maps, study.layers.grid, workers.threads, {"command": command})
        if unfitted := [outcome.species for outcome in outcomes if isinstance(outcome, Unfitted)]:
            note(f"{run.expected_richness.name} leaves out the species that were not fitted: {listed(unfitted, 12)}.")
