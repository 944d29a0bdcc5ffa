"""`sdm report`: drawing a run's pages and figures from what its folder holds. `sdm fit` draws them this way too."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from maxent_sdm.analysis.result import Outcome, fitted_among
from maxent_sdm.commands.execution import open_workers
from maxent_sdm.commands.workers import Workers
from maxent_sdm.errors import InputError
from maxent_sdm.notices import Notice
from maxent_sdm.progress import Spread, tracked
from maxent_sdm.reporting.figure_files import FIGURES_FOLDER, Formats, figure_files
from maxent_sdm.reporting.index import MOST_MAPS, write_index
from maxent_sdm.reporting.page import environment, warning_on_failure
from maxent_sdm.reporting.species.content import SpeciesReport
from maxent_sdm.reporting.species.figure_data import FigureData
from maxent_sdm.reporting.species.page import first_map, write_species_report
from maxent_sdm.settings.combinations import without_records
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.output_folder import OutputFolder, refuse_half_replaced
from maxent_sdm.store.results import checksums, read_packed, read_result, save_report_checksums
from maxent_sdm.store.run_folder import RunFolder, SpeciesFolder
from maxent_sdm.store.run_record import RunRecord, read_record, without_folders
from maxent_sdm.store.settings_file import read_settings
from maxent_sdm.study.labels import Label, read_labels

_Job = TypeVar("_Job")


def report(path: Path, options: Mapping[str, Any], execution: Execution) -> Path:
    """Draw the run in `path` again, and return its first page. `options` replace its labels, formats or dpi."""
    refuse_half_replaced(path)
    run = RunFolder(path.absolute())
    record = _finished_record(RunFolder(path))
    settings = replace(read_settings(run.settings), **options)
    if "dpi" in options and "png" not in settings.figure_format:
        raise InputError("--dpi has no effect without png in --figure-format.")
    outcomes: list[Outcome] = [*record.unfitted]
    names = set()
    for folder in tracked(record.folders, "Reading results", len(record.folders)):
        if (result := read_result(run.species(folder))) is None or not _has_figure_data(run.species(folder)):
            raise InputError(
                f"{path / folder} lacks some of its results. To make them again, repeat sdm fit with --resume."
            )
        outcomes.append(result.brief())
        names |= {variable.name for variable in result.data.variables}
    if options.get("labels"):
        record = msgspec.structs.replace(record, labels=dict(read_labels(settings.labels, sorted(names))))

    here, figures = RunFolder(Path()), figure_files(Formats.of(settings))
    files = [here.report, *(file for folder in record.folders for file in here.species(folder).report_files(figures))]
    amending = OutputFolder(path, "fit", overwrite=True).amending(file.as_posix() for file in files)
    with open_workers(execution) as workers, amending as staged:
        pages = Pages(run, RunFolder(staged), settings, record)
        maps = for_each_species(Pages.write_species, pages, record.folders, workers, among=len(outcomes))
        by_species = {result.species: maps[result.folder] for result in fitted_among(outcomes) if result.folder in maps}
        pages.write_index(sorted(outcomes, key=lambda outcome: outcome.species), by_species)
    return RunFolder(path).report


def load_drawing(with_maps: bool) -> None:
    """Load now what a species' report will need, so that no worker has to."""
    environment().get_template("species.html")
    if with_maps:
        import_module("maxent_sdm.commands.fit.maps")
        import_module("maxent_sdm.commands.fit.previews")
        import_module("maxent_sdm.layers.basemap").borders.land()


def _finished_record(run: RunFolder) -> RunRecord:
    record = read_record(run)
    if record is None or record.repeats is not None:
        raise InputError(f"{run.path} is not a run of sdm fit. Give the folder that was its --output.")
    if record.finished is None:
        raise InputError(
            f"{run.path} is not finished. Repeat its sdm fit with --resume, which also writes the reports."
        )
    if record.settings.get("report") and (record.folders or record.unfitted):
        return record
    cause = "by an earlier version of sdm" if record.settings.get("report") else "with --no-report"
    raise InputError(
        f"{run.path} was fitted {cause}, so it holds too little to draw its figures. To fit it again with reports: "
        f"sdm fit --config {run.settings} --report --output FOLDER"
    )


def _has_figure_data(folder: SpeciesFolder) -> bool:
    figures = read_packed(folder.figure_data, FigureData)
    return figures is not None and (figures.focus is None or folder.suitability.is_file())


def for_each_species(
    write: Callable[[_Job, str, Spread], str], job: _Job, names: Sequence[str], workers: Workers, among: int
) -> dict[str, str]:
    """Call `write` for each name. Returns the first maps that it gives, if the run has few enough to show them all."""
    if len(names) == 1 and sys.platform == "linux" and not workers.remote:
        # Only a forked worker starts quickly enough to help with one species' figures.
        written = iter([(names[0], _guarded((write, job), names[0], workers.spread))])
    else:
        written = iter(tracked(workers.map(_guarded, (write, job), names), "Writing reports", len(names)))
    return {name: picture for name, picture in written if picture and among <= MOST_MAPS}


def _guarded(task: tuple[Callable[[_Job, str, Spread], str], _Job], name: str, spread: Spread = map) -> str:
    write, job = task
    with warning_on_failure(f"The report of {name}"):
        return write(job, name, spread)
    return ""


@dataclass(frozen=True, eq=False)
class Pages:
    """Draws the pages of the run in `source` into `target`."""

    source: RunFolder
    target: RunFolder
    settings: Settings
    record: RunRecord

    def write_species(self, folder: str, spread: Spread = map) -> str:
        """Write the page and the figures of the species in this folder, and return the address of its first map."""
        source, target, formats = self.source.species(folder), self.target.species(folder), Formats.of(self.settings)
        picture = write_species_report(
            self._species_report(folder), target.report, target.path / FIGURES_FOLDER, spread, formats=formats
        )
        drawn = [target.report, *(target.path / name for name in figure_files(formats))]
        save_report_checksums(target, checksums(source.path, [source.figure_data]) | checksums(target.path, drawn))
        return picture

    def write_index(self, outcomes: Sequence[Outcome], first_maps: Mapping[str, str]) -> None:
        """`first_maps` are those that were just drawn, by species."""
        results = [one for one in fitted_among(outcomes) if self.target.species(one.folder).report.is_file()]
        maps = {
            one.species: first_maps.get(one.species) or first_map(self._species_report(one.folder))
            for one in results
            if len(outcomes) <= MOST_MAPS and self.source.species(one.folder).figure_data.is_file()
        }
        pages = {one.species: RunFolder(Path()).species(one.folder).report.as_posix() for one in results}
        notices = self._without_folders(self.record.notices)
        write_index(self.target.report, outcomes, self.settings, self.record, notices=notices, pages=pages, maps=maps)

    def _species_report(self, name: str) -> SpeciesReport:
        folder = self.source.species(name)
        result, figures = read_result(folder), read_packed(folder.figure_data, FigureData)
        if result is None or figures is None:
            raise InputError(f"the results in {folder.path} are damaged, and sdm fit --resume makes them again")
        maps = figures.surfaces
        if figures.focus is not None:
            from maxent_sdm.commands.fit.previews import saved_maps

            maps = maps | saved_maps(folder, figures.focus)
        of_run = [notice for notice in self.record.notices if notice.species in ("", result.species)]
        told = {name: self._without_folders(getattr(result, name)) for name in ("notices", "decisions")}
        return SpeciesReport(
            result=msgspec.structs.replace(result, **told),
            figures=figures,
            maps=maps,
            scale=self.settings.scale,
            settings=without_records(self.settings) if result.data.survey_alone else self.settings,
            run_notices=self._without_folders(of_run),
            given_labels={variable: Label(*label) for variable, label in self.record.labels.items()},
            provenance=self.record.provenance,
        )

    def _without_folders(self, notices: Sequence[Notice]) -> list[Notice]:
        paths = self.record.input_paths
        return [
            notice._replace(text=without_folders(notice.text, paths), done=without_folders(notice.done, paths))
            for notice in notices
        ]
