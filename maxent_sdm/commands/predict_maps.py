"""`sdm predict` on layers: maps for another region or time, ranges and their areas."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

from maxent_sdm.commands.workers import Workers, open_workers
from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.layers.names import parse_renames
from maxent_sdm.layers.pairing import open_with_scenarios
from maxent_sdm.layers.study_area import open_study_area
from maxent_sdm.maps.plan import Plan, check_models, parse_scenarios, parse_threshold
from maxent_sdm.maps.projection import Projection, project_batch
from maxent_sdm.maps.results import BASELINE, ProjectionSummary, SpeciesSummary
from maxent_sdm.notices import collected, tell, warnings_in
from maxent_sdm.progress import tracked
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.settings import PathLike
from maxent_sdm.store.models import StoredModel, load_models
from maxent_sdm.store.output_folder import OutputFolder
from maxent_sdm.study.as_fitted import layers_as_fitted
from maxent_sdm.tables.writer import write_rows

AREAS_FILE, REPORT_FILE = "areas.csv", "report.html"


def project(
    model_path: PathLike,
    layers: Sequence[PathLike] | PathLike,
    output: PathLike,
    *,
    species: Sequence[str] = (),
    scale: str = "cloglog",
    clamp: bool = True,
    rename: Mapping[str, str] | Sequence[str] = (),
    scenarios: Mapping[str, PathLike] | Sequence[str] = (),
    novelty: bool = False,
    threshold: str | float | None = None,
    study_area: PathLike | None = None,
    report: bool | None = None,
    nodata: float | None = None,
    align: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    command: str = "",
) -> ProjectionSummary:
    """By default there is a report only with scenarios, novelty or a threshold. `command` is recorded in the maps."""
    execution = Execution(jobs=jobs, scheduler=scheduler, overwrite=overwrite)
    layer_paths = (Path(layers),) if isinstance(layers, str | Path) else tuple(map(Path, layers))
    futures, rule = parse_scenarios(scenarios), parse_threshold(threshold)
    if study_area is not None and rule is None:
        raise InputError("--study-area limits range maps and their areas, so it has no effect without --threshold.")
    if report is None:
        report = bool(futures or novelty or rule is not None)
    folder = OutputFolder(Path(output), "predict", overwrite=overwrite)
    folder.refuse_layer_folders(map(Path, [*layer_paths, *futures.values()]))
    with collected() as notices:
        models = load_models(Path(model_path), [species] if isinstance(species, str) else species)
        check_models(models, scale, novelty, rule)
        variables = _variables(models)
        stack, replaced = open_with_scenarios(
            layer_paths, futures, variables, rename=parse_renames(rename), nodata=nodata, align=align
        )
        stack = layers_as_fitted(stack, [stored.model for stored in models])
        plan = Plan(
            stack=stack,
            variables=tuple(variable.name for variable in variables),
            scenarios={BASELINE: {}, **replaced},
            output=Path(os.path.abspath(output)),
            scale=scale,
            clamp=clamp,
            novelty=novelty,
            threshold=rule,
            area=None if study_area is None else open_study_area(study_area, stack.grid, stack.nodata.value),
            tags={"command": command} if command else {},
            threads=execution.cores if scheduler is None else jobs or 1,
        )
        projection = Projection(plan, models)
        names = [path.relative_to(plan.output).as_posix() for path in projection.paths]
        names += [AREAS_FILE] * (rule is not None) + [REPORT_FILE] * report
        inputs = (*stack.files, *(plan.area.files if plan.area else ()))
        with folder.writing(names, inputs, summaries=(AREAS_FILE, REPORT_FILE)):
            summaries = _write_maps(projection, execution)
            summary = ProjectionSummary(
                output=plan.output,
                model=Path(model_path),
                layers=layer_paths,
                scenarios=futures,
                scale=scale,
                clamp=clamp,
                threshold=None if rule is None else str(rule),
                study_area=None if study_area is None else Path(study_area),
                species=summaries,
                richness={name: file.path for name, file in projection.richness.items()},
                warnings=tuple(warnings_in(notices)),
                command=command,
            )
            _write_results(summary, plan, report)
    return summary


def _variables(models: Sequence[StoredModel]) -> list[Variable]:
    return sorted({each.name: each for stored in models for each in stored.model.variables}.values(), key=str)


def _write_maps(projection: Projection, execution: Execution) -> tuple[SpeciesSummary, ...]:
    # On one machine, threads share each window, which processes could not.
    with nullcontext(Workers()) if execution.scheduler is None else open_workers(execution) as workers:
        batches = projection.batches(workers.size)
        with collected(silent=True) as notices:
            finished = workers.map(project_batch, projection.plan, batches)
            results = [result for _, result in tracked(finished, "Mapping", len(batches))]
        for notice in dict.fromkeys(notices):  # every worker finds the same faults in the layers
            tell(notice)
        return projection.finish(results)


def _write_results(summary: ProjectionSummary, plan: Plan, report: bool) -> None:
    if summary.threshold is not None:
        write_rows(summary.output / AREAS_FILE, summary.area_rows())
    if report:
        from maxent_sdm.report.projection import write_projection_report

        write_projection_report(summary, plan.scenarios)
