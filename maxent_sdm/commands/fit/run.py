"""The steps of a run, each of which leaves whole files that a resumed run builds on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from maxent_sdm.commands.fit import layout
from maxent_sdm.commands.fit.efforts import EffortGroup, effort_groups, estimate_efforts, write_effort_table
from maxent_sdm.commands.fit.species import FitJob, SpeciesResult, announce, fit_species, read_result, unfitted
from maxent_sdm.commands.workers import Workers, open_workers
from maxent_sdm.data.arrays import Row
from maxent_sdm.errors import InputError
from maxent_sdm.notices import collected, counted, note, warnings_in
from maxent_sdm.progress import tracked
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store import run_folder
from maxent_sdm.store.output_folder import OutputFolder
from maxent_sdm.store.run_folder import checksums, versions, write_json
from maxent_sdm.store.settings_file import resolved, write_settings
from maxent_sdm.study.study import FEWEST_RECORDS, Study, prepare
from maxent_sdm.tables.writer import write_rows

_LARGE_BACKGROUND = 50_000


@dataclass(frozen=True)
class RunSummary:
    """The contents of summary.csv."""

    rows: list[Row]
    columns: list[str]

    @property
    def failed(self) -> list[str]:
        return [row["species"] for row in self.rows if row["status"] == "failed"]


def fit_run(settings: Settings, output: Path, execution: Execution, command: str) -> RunSummary:
    """Fit every species into `output`. One that fails is marked in the summary, and does not stop the rest."""
    folder = OutputFolder(output, "fit", overwrite=execution.overwrite, resume=execution.resume)
    folder.refuse_layer_folders(settings.layer_paths)
    if execution.resume:
        run_folder.earlier_run(output, settings)  # refuses at once, before the slow reading
    with open_workers(execution) as workers, collected() as notices:
        study = prepare(settings)
        check_selection(settings, study)
        results = set_aside(study, FEWEST_RECORDS)
        species = [each for each in study.species if each.name not in results]
        record: dict[str, Any] = run_record(command, settings, study, execution) | {"warnings": warnings_in(notices)}
        groups = effort_groups(species, settings)
        efforts = estimate_efforts(groups, settings, workers)
        cell_size = study.layers.grid.cell_size if study.layers else (0.0, 0.0)
        job = FitJob(settings, output.absolute(), {each.name: each for each in species}, efforts, cell_size, study.crs)
        with folder.writing(layout.run_files(settings, species, groups), study.input_files, clear_first=True):
            earlier = run_folder.earlier_run(output, settings) if execution.resume else None
            if earlier is not None:
                run_folder.check_inputs(output, earlier["inputs"], record["inputs"])
            kept = _finished_species(job) if earlier is not None else {}
            write_settings(output / "settings.toml", settings)
            write_json(output / "run.json", record, indent=1)
            study.records.write(output / "records.csv")
            for result in (results | kept).values():
                announce(result)
            results |= kept | dict(_fit_all(job, [name for name in job.species if name not in kept], workers))
            results = {each.name: results[each.name] for each in study.species}
            _write_maps(job, study, groups, results, record, workers)
            summary = RunSummary([each.summary for each in results.values()], layout.summary_columns(settings))
            write_rows(output / "summary.csv", summary.rows, summary.columns)
            if settings.report:
                from maxent_sdm.commands.fit.reports import write_reports

                write_reports(job, study, results, record | {"versions": versions()}, workers)
            record |= {"versions": versions(), "warnings": warnings_in(notices), "finished": _now()}
            write_json(output / "run.json", record, indent=1)
    return summary


def run_record(command: str, settings: Settings, study: Study, execution: Execution) -> dict[str, Any]:
    return {
        "command": command,
        "started": _now(),
        "versions": versions(),
        "settings": resolved(settings),
        "inputs": checksums(study.input_files, execution.cores),
    }


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def check_selection(settings: Settings, study: Study) -> None:
    if isinstance(settings.select, int) and settings.select >= len(study.variables):
        raise InputError(f"--select {settings.select} keeps all {len(study.variables)} variables. Give a lower number.")


def set_aside(study: Study, fewest_records: int) -> dict[str, SpeciesResult]:
    """The species that will not be fitted, with the reasons. An error if that is all of them."""
    results = {}
    for each in study.species:
        count = len(each.data.presences)
        if count < fewest_records:
            reason = f"It has {counted(count, 'usable record')} and needs {fewest_records}."
            dropped = ", ".join(f"{number:,} {status}" for status, number in each.dropped.items())
            results[each.name] = unfitted(each, "skipped", f"{reason} Dropped: {dropped}." if dropped else reason)
        elif each.refusal is not None:
            results[each.name] = unfitted(each, "failed", each.refusal)
    if len(results) == len(study.species):
        ordered = sorted(results.items(), key=lambda pair: pair[1].summary["status"])
        reasons = [f"{name}: {result.warnings[0]}" for name, result in ordered[:5]]
        raise InputError("\n  ".join(["No species can be fitted.", *reasons]))
    return results


def _finished_species(job: FitJob) -> dict[str, SpeciesResult]:
    found = ((name, read_result(job.output / each.folder)) for name, each in job.species.items())
    kept = {name: SpeciesResult(each.summary, each.warnings, each.notes) for name, each in found if each is not None}
    note(f"Resuming: {len(kept):,} of {len(job.species):,} species are already fitted.")
    return kept


def _fit_all(job: FitJob, names: Sequence[str], workers: Workers) -> Iterator[tuple[str, SpeciesResult]]:
    for name in names:
        # A map or page left from an earlier attempt must not pass for this model's.
        for stale in (layout.MAP_FILE, layout.REPORT_FILE):
            (job.output / job.species[name].folder / stale).unlink(missing_ok=True)
    if len(names) < max(2, min(workers.size, 4)) and not workers.remote and _is_slow(job):
        # With cores to spare, each species' folds and refits are what runs in parallel.
        fitted: Iterator[tuple[str, SpeciesResult]] = ((name, fit_species(job, name, workers.spread)) for name in names)
    else:
        # The largest go first, so that no core is left with a long one at the end.
        largest_first = sorted(names, key=lambda name: -len(job.species[name].data.presences))
        fitted = workers.map(fit_species, job, largest_first)
    for name, result in tracked(fitted, "Fitting", len(names)):
        announce(result)
        yield name, result


def _is_slow(job: FitJob) -> bool:
    """Whether one species' folds and refits take long enough to repay starting processes for them."""
    s = job.settings
    repeated = any((s.tune, s.select, s.ensemble, s.null_models, s.jackknife, s.replicates))
    return repeated or any(len(each.data.background) > _LARGE_BACKGROUND for each in job.species.values())


def _write_maps(
    job: FitJob,
    study: Study,
    groups: Sequence[EffortGroup],
    results: dict[str, SpeciesResult],
    record: dict[str, Any],
    workers: Workers,
) -> None:
    efforts = [(group, job.efforts[group.species[0].name]) for group in groups]
    if study.layers is None or not job.settings.map:
        for group, effort in efforts:
            write_effort_table(job.output / f"{group.stem}.csv", group, effort)
        return
    from maxent_sdm.commands.fit.maps import write_maps

    folders = [job.output / each.summary["folder"] for each in results.values() if each.summary["status"] == "fitted"]
    write_maps(
        study.layers,
        [folder for folder in folders if not all((folder / name).is_file() for name in layout.map_files(job.settings))],
        [(effort, job.output / f"{group.stem}.tif") for group, effort in efforts],
        scale=job.settings.scale,
        workers=workers,
        tags={"command": record["command"]},
    )
