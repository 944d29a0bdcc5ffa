"""`sdm predict` on layers: maps for another region or time, ranges and their areas."""

import ctypes
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from maxent_sdm.commands.execution import open_workers
from maxent_sdm.commands.workers import Workers
from maxent_sdm.errors import InputError, stops_together
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.layers.study_area import open_study_area
from maxent_sdm.notices import Notice, collected, counted, detail, note, tell
from maxent_sdm.progress import tracked
from maxent_sdm.projection.findings import tell_findings
from maxent_sdm.projection.layer_checks import check_distances, checked_layers, with_coasts
from maxent_sdm.projection.passes import Projection, map_batch, with_blank_cells
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.results import ProjectionSummary
from maxent_sdm.projection.scenarios import TODAY, Scenario, as_scenarios, find_scenarios, middle_year
from maxent_sdm.projection.tables import table_names, write_tables
from maxent_sdm.reporting.figure_files import Formats, projection_files
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.prediction import MapOptions
from maxent_sdm.store.models import StoredModel, check_models, load_models
from maxent_sdm.store.output_folder import OutputFolder
from maxent_sdm.study.as_fitted import open_as_fitted, open_each_period, periods_of
from maxent_sdm.study.labels import Labels, read_labels

REPORT_FILE = "report.html"
_OF_MANY_FILES = ("undeclared-nodata", "no-training-area")


def predict_maps(model_path: Path, output: Path, options: MapOptions, command: str = "") -> ProjectionSummary:
    """Map each model on the layers and on each scenario. `command` is recorded in the maps."""
    folder = OutputFolder(output, "predict", overwrite=options.overwrite)
    folder.refuse_layer_folders([*map(Path, options.layers), *options.scenario.values()])
    if options.scenarios is not None and output.resolve().is_relative_to(Path(options.scenarios).resolve()):
        raise InputError(
            f"{output} lies in {options.scenarios}, where its maps would later be taken for scenarios. "
            "Choose another --output."
        )
    with collected() as notices:
        with stops_together(), _alike_told_once():
            models = _models(model_path, options, with_scenarios=bool(options.scenario or options.scenarios))
            check_models(models, options.scale, options.novelty, options.threshold)
            if not any(stored.model.survey for stored in models):  # whose expected area needs no threshold
                options.require_threshold_for("study_area", "near_records")
            plan = _plan(models, folder, options, command)
            projection = Projection(plan, models)
            variables = sorted({name for stored in models for name in stored.model.names})
            labels = Labels.of(variables, read_labels(options.labels, variables, options.encoding))
        inputs = [file for source in (plan.stack, plan.area, plan.zones) if source for file in source.files]
        inputs += [Path(path) for path in (options.scenarios, options.labels) if path]
        with folder.writing(_file_names(projection, models), inputs):
            with _alike_told_once():
                summary = _write_maps(projection, options.execution)
            tell_findings(summary, [stored.model for stored in models])
            write_tables(summary)
            if options.writes_report:
                from maxent_sdm.reporting.projection.pages import ProjectionReport, write_projection_report

                _release_freed_memory()
                report = ProjectionReport(summary, models, model_path, list(notices), labels)
                with open_workers(Execution(jobs=options.jobs)) as workers:
                    write_projection_report(report, partial(workers.spread, label="Drawing the report"))
    start = f"; start with {output / REPORT_FILE}" if (output / REPORT_FILE).is_file() else ""
    whose = models[0].model.species if len(models) == 1 else f"{len(models):,} species"
    note(f"The maps of {whose} are in {output}{start}")
    return summary


def _file_names(projection: Projection, models: Sequence[StoredModel]) -> list[str]:
    plan = projection.plan
    names = [path.relative_to(plan.output).as_posix() for path in projection.paths]
    names += table_names(plan, [stored.model for stored in models])
    if plan.options.writes_report:
        names += [REPORT_FILE, *projection_files([stored.folder for stored in models], Formats.of(plan.options))]
    return names


def _models(path: Path, options: MapOptions, *, with_scenarios: bool) -> list[StoredModel]:
    models = load_models(path, options.species, options.geography)
    if not any(each.model.geography for each in models):
        return models
    if with_scenarios:
        note(
            "The geography term describes where a species is today, so it is left out of the scenarios and of their "
            "baseline. These maps use the environment alone, and differ from those of the fit.",
            "geography-left-out",
        )
        return [each.without_geography() for each in models]
    note(
        "The maps include the geography term, which describes where a species is today. If these layers are of "
        "another time, add --no-geography.",
        "geography-included",
    )
    return models


def _open_scenarios(
    stored: Sequence[StoredModel], options: MapOptions
) -> tuple[LayerStack, list[Scenario], MapOptions]:
    """The baseline first. The options come back with its year, if dated layers show that."""
    models, settings = [one.model for one in stored], stored[0].settings
    periods = periods_of(options, settings)
    if periods and not (options.scenario or options.scenarios):
        return *as_scenarios(open_each_period(periods, options, models, None, settings), options), options
    if len(periods) > 1:
        raise InputError(
            f"--layers holds {len(periods):,} periods, and scenarios need one baseline. Choose it, as with --periods "
            f"{max(periods).name}, or leave the scenarios out to map every period."
        )
    if periods and not min(periods).in_any_year:
        options = replace(options, baseline_year=round(middle_year(min(periods))))
    scenarios = find_scenarios(options)
    baseline, paths = next(iter(periods.values()), options.layers), {one.name: one.paths for one in scenarios}
    stack, replaced = open_as_fitted(baseline, paths, options, models, None, settings)
    return stack, [TODAY, *(replace(one, layers=replaced[one.name]) for one in scenarios)], options


def _plan(stored: Sequence[StoredModel], folder: OutputFolder, options: MapOptions, command: str) -> Plan:
    models = [one.model for one in stored]
    stack, scenarios, options = _open_scenarios(stored, options)
    folder.refuse_layer_folders(path for scenario in scenarios for path in scenario.paths)
    plan = Plan(
        options,
        stack,
        Path(os.path.abspath(folder.destination)),
        tuple(scenarios),
        tags={"command": command} if command else {},
        threads=options.execution.cores if options.scheduler is None else options.jobs or 1,
    )
    check_distances(plan)
    plan = replace(plan, stack=checked_layers(plan, models), scenarios=with_coasts(plan, models))
    if options.study_area:
        plan = replace(plan, area=open_study_area(options.study_area, stack.grid, stack.nodata.value))
    if options.zones:
        from maxent_sdm.layers.zones import open_zones

        plan = replace(plan, zones=open_zones(options.zones, options.zone_column, stack.grid))
        _release_freed_memory()
    return plan


def _write_maps(projection: Projection, execution: Execution) -> ProjectionSummary:
    # On one machine, threads share each window, which processes could not.
    opened = nullcontext(Workers()) if execution.scheduler is None else open_workers(execution)
    # BLAS's own threads would only spin beside them.
    with opened as workers, threadpool_limits(1, "blas"):
        batches = projection.batches(workers.size)
        finished = dict(
            tracked(workers.map(map_batch, with_blank_cells(projection.plan), batches), "Mapping", len(batches))
        )
        return projection.finish({batch: finished[batch] for batch in batches})


@contextmanager
def _alike_told_once() -> Iterator[None]:
    """Every worker finds the same faults in the layers, and the layers of one source all have the same fault."""
    kinds: dict[str, list[Notice]] = {}
    try:
        with collected(silent=True) as notices:
            yield
    finally:
        for notice in dict.fromkeys(notices):
            kinds.setdefault(notice.code if notice.code in _OF_MANY_FILES else notice.text, []).append(notice)
        for first, *others in kinds.values():
            more = f" --verbose shows {counted(len(others), 'more message')} of this kind." if others else ""
            tell(first._replace(text=first.text + more))
            for other in others:
                detail(other.text)


def _release_freed_memory() -> None:
    """glibc keeps what a thread has freed for that thread alone, so each stage would add to the peak of the last."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)
