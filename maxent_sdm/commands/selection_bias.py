"""`sdm selection-bias`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from maxent_sdm.analysis.analysis import AnalysisOptions
from maxent_sdm.analysis.selection_bias import FEWEST_RECORDS, SelectionBias, measure_selection_bias
from maxent_sdm.arrays import Row
from maxent_sdm.commands.execution import open_workers
from maxent_sdm.commands.fit.announcing import announce_set_aside
from maxent_sdm.commands.fit.batches import batches_to_fit
from maxent_sdm.commands.fit.models import check_selection
from maxent_sdm.errors import InputError
from maxent_sdm.notices import collected, note, warn
from maxent_sdm.progress import Spread, tracked
from maxent_sdm.settings.choices import MOST_REFITS
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.output_folder import OutputFolder
from maxent_sdm.store.run_folder import RunFolder
from maxent_sdm.store.run_record import RunRecord, without_folders
from maxent_sdm.store.settings_file import write_settings
from maxent_sdm.study.labels import Labels
from maxent_sdm.study.study import SpeciesData, prepare
from maxent_sdm.tables.writer import write_rows

_TABLES = {"protocols.csv": "protocols", "comparisons.csv": "comparisons", "bias.csv": "variables"}


@dataclass(frozen=True)
class SelectionBiasSummary:
    protocols: list[Row]
    failed: list[str]


def run_selection_bias(
    asked: Settings, output: Path, repeats: int, execution: Execution, command: str
) -> SelectionBiasSummary:
    _check_options(asked, repeats)
    folder = OutputFolder(output, "selection-bias", overwrite=execution.overwrite)
    with open_workers(execution) as workers, collected() as notices:
        study = prepare(asked)
        settings = study.settings
        check_selection(settings, study)
        split = "by spatial blocks" if settings.cv == "spatial" and study.background.has_coordinates else "at random"
        note(f"The records are split in three {split}, {repeats:,} times.")
        spread = partial(workers.spread, label="Repeating the selection")
        measure = partial(_measure, AnalysisOptions.from_settings(settings), repeats, spread=spread)
        failed: list[str] = []
        measured: dict[str, SelectionBias | None] = {}
        for batch in batches_to_fit(study, FEWEST_RECORDS):
            announce_set_aside(batch.set_aside, FEWEST_RECORDS)
            failed += [each.species for each in batch.set_aside if each.status == "failed"]
            measured |= {each.name: measure(each) for each in tracked(batch.species, "Measuring", len(batch.species))}
        results = {name: result for name, result in measured.items() if result is not None}
        if not results:
            raise InputError("No species could be measured; the warnings above say why.")
        tables = {
            file: [{"species": name, **row} for name, result in results.items() for row in getattr(result, part)]
            for file, part in _TABLES.items()
        }
        with folder.writing([*tables, *RunFolder.common_files(settings)], study.input_files) as destination:
            run = RunFolder(destination)
            for file, rows in tables.items():
                write_rows(run.path / file, rows)
            write_settings(run.settings, asked, study.decided, f"selection-bias --repeats {repeats}")
            record = RunRecord.start(command, asked, study.input_files, notices, execution.cores, repeats=repeats)
            record.write(run)
            warnings = [without_folders(text, record.input_paths) for text in record.warnings]
            if settings.report:
                from maxent_sdm.reporting.selection_bias import write_selection_bias_report

                labels = Labels.of([each.name for each in study.variables], study.labels)
                write_selection_bias_report(
                    run.report, results, labels, repeats=repeats, split=split, command=command, warnings=warnings
                )
    return SelectionBiasSummary(tables["protocols.csv"], failed + sorted(measured.keys() - results.keys()))


def _check_options(settings: Settings, repeats: int) -> None:
    if not settings.selects:
        raise InputError("Give --select K, the number of variables to keep, so that there is a selection to measure.")
    if settings.ensemble:
        raise InputError("Selection bias is measured on single models, so leave --ensemble out of the settings.")
    if settings.bias_variables:
        raise InputError(
            "Selection bias is measured with a known effort or a target group, so leave --bias-variables out."
        )
    if settings.geography:
        raise InputError("Selection bias is measured on the environment alone, so leave --geography out.")
    if settings.cv == "temporal":
        raise InputError("Selection bias is measured on random or spatial splits, so leave --cv temporal out.")
    if settings.survey is not None:
        raise InputError("Selection bias is measured on the records alone, so leave --survey out.")
    if repeats < 2:
        raise InputError(f"--repeats must be 2 or more, so that differences can be tested, not {repeats}.")
    if repeats > MOST_REFITS:
        raise InputError(f"--repeats must be at most {MOST_REFITS:,}, not {repeats}.")


def _measure(options: AnalysisOptions, repeats: int, species: SpeciesData, spread: Spread) -> SelectionBias | None:
    try:
        return measure_selection_bias(species.data, options, repeats, options.seed_of(species.name), spread)
    except InputError as error:
        warn(f"{species.name} failed: {error}", "failed", species.name)
        return None
