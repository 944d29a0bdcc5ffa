"""`sdm predict` on layers: maps for another region or time, ranges and their areas."""

import ctypes
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from maxent_sdm.commands.workers import Workers, open_workers
from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.layers.pairing import open_with_scenarios
from maxent_sdm.layers.study_area import open_study_area
from maxent_sdm.notices import Notice, collected, counted, detail, note, tell
from maxent_sdm.progress import tracked
from maxent_sdm.projection.area_tables import table_names, write_tables
from maxent_sdm.projection.futures import Scenario, by_group, find_scenarios, warn_of_missing_variables
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.projection import Projection, project_batch
from maxent_sdm.projection.results import ProjectionSummary, SpeciesSummary
from maxent_sdm.report.figure_files import Formats, projection_files
from maxent_sdm.settings.choices import BASELINE
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.prediction import MapOptions
from maxent_sdm.store.models import StoredModel, check_models, load_models
from maxent_sdm.store.output_folder import OutputFolder
from maxent_sdm.study.as_fitted import layers_as_fitted
from maxent_sdm.study.labels import Labels, read_labels

REPORT_FILE = "report.html"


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
        scenarios = find_scenarios(options)
        folder.refuse_layer_folders(path for each in scenarios for path in each.paths)
        models = _models(model_path, options, with_scenarios=bool(scenarios))
        check_models(models, options.scale, options.novelty, options.threshold)
        if not any(each.model.survey for each in models):  # whose expected area needs no threshold
            options.require_threshold_for("study_area", "near_records")
        plan = _plan(models, scenarios, folder.destination, options, command)
        projection = Projection(plan, models)
        labels = Labels.of(plan.variables, read_labels(options.labels, plan.variables, options.encoding))
        inputs = [file for source in (plan.stack, plan.area, plan.zones) if source for file in source.files]
        inputs += [Path(path) for path in (options.scenarios, options.labels) if path]
        with folder.writing(_file_names(projection, models, options), inputs):
            species = _write_maps(projection, options.execution)
            summary = ProjectionSummary(
                output=plan.output,
                model=model_path,
                layers=tuple(map(Path, options.layers)),
                scenarios={each.name: each for each in scenarios},
                scale=options.scale,
                clamp=options.clamp,
                thresholds=plan.thresholds,
                study_area=None if options.study_area is None else Path(options.study_area),
                species=species,
                richness={name: file.path for name, file in projection.richness.items()},
                command=command,
                near_records_km=options.near_records,
                dispersal_km=options.dispersal,
                zones=plan.zones,
            )
            write_tables(summary, plan.output)
            if options.writes_report:
                from maxent_sdm.report.projection.pages import ProjectionReport, write_projection_report

                formats, every_species = Formats.of(options), bool(options.report)
                report = ProjectionReport(summary, models, notices, plan.scenarios, labels, formats, every_species)
                _release_freed_memory()
                write_projection_report(report)
    start = f"; start with {output / REPORT_FILE}" if (output / REPORT_FILE).is_file() else ""
    whose = models[0].model.species if len(models) == 1 else f"{len(models):,} species"
    note(f"The maps of {whose} are in {output}{start}")
    return summary


def _file_names(projection: Projection, models: Sequence[StoredModel], options: MapOptions) -> list[str]:
    plan = projection.plan
    names = [path.relative_to(plan.output).as_posix() for path in projection.paths]
    names += table_names(plan, bool(projection.expected_richness))
    if options.writes_report:
        names += [REPORT_FILE, *projection_files([each.folder for each in models], Formats.of(options))]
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


def _plan(
    models: Sequence[StoredModel], scenarios: Sequence[Scenario], output: Path, options: MapOptions, command: str
) -> Plan:
    variables, zones = _variables(models), None
    stack, replaced = open_with_scenarios(
        options.layers,
        {each.name: each.paths for each in scenarios},
        variables,
        rename=options.rename,
        nodata=options.nodata,
        align=options.align,
        time_step=options.time_step,
    )
    stack = layers_as_fitted(stack, [stored.model for stored in models])
    warn_of_missing_variables({each.name: replaced[each.name] for each in scenarios if each.group})
    if options.zones is not None:
        from maxent_sdm.layers.zones import open_zones

        zones = open_zones(Path(options.zones), options.zone_column, stack.grid)
        _release_freed_memory()
    groups = {group: [each.name for each in members] for group, members in by_group(scenarios).items()}
    return Plan(
        stack=stack,
        variables=tuple(variable.name for variable in variables),
        scenarios={BASELINE: {}, **replaced},
        groups=None if options.scenarios is None else groups,
        output=Path(os.path.abspath(output)),
        scale=options.scale,
        clamp=options.clamp,
        novelty=options.novelty,
        thresholds=tuple(options.threshold),
        area=open_study_area(options.study_area, stack.grid, stack.nodata.value) if options.study_area else None,
        near_records_km=options.near_records,
        dispersal_km=options.dispersal,
        zones=zones,
        tags={"command": command} if command else {},
        threads=options.execution.cores if options.scheduler is None else options.jobs or 1,
    )


def _variables(models: Sequence[StoredModel]) -> list[Variable]:
    return sorted({each.name: each for stored in models for each in stored.model.variables}.values(), key=str)


def _write_maps(projection: Projection, execution: Execution) -> tuple[SpeciesSummary, ...]:
    # On one machine, threads share each window, which processes could not.
    with nullcontext(Workers()) if execution.scheduler is None else open_workers(execution) as workers:
        batches = projection.batches(workers.size)
        with collected(silent=True) as notices:
            finished = workers.map(project_batch, projection.plan, batches)
            results = [result for _, result in tracked(finished, "Mapping", len(batches))]
        _tell_by_kind(notices)
        return projection.finish(results)


def _tell_by_kind(notices: Sequence[Notice]) -> None:
    """Every worker finds the same faults in the layers, and the layers of one source all have the same fault."""
    kinds: dict[str, list[Notice]] = {}
    for notice in dict.fromkeys(notices):
        kinds.setdefault(notice.code or notice.text, []).append(notice)
    for first, *others in kinds.values():
        more = f" --verbose shows {counted(len(others), 'more warning')} of this kind."
        tell(first._replace(text=first.text + more * bool(others)))
        for other in others:
            detail(other.text)


def _release_freed_memory() -> None:
    """glibc keeps what a thread has freed for that thread alone, so each stage would add to the peak of the last."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)
