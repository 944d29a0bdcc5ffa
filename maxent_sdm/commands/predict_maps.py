"""`sdm predict` on layers: maps for another region or time, ranges and their areas."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from maxent_sdm.commands.workers import Workers, open_workers
from maxent_sdm.data.sites import Variable
from maxent_sdm.layers.pairing import open_with_scenarios
from maxent_sdm.layers.study_area import open_study_area
from maxent_sdm.maps.plan import Plan, check_models
from maxent_sdm.maps.projection import Projection, project_batch
from maxent_sdm.maps.results import ProjectionSummary, SpeciesSummary
from maxent_sdm.notices import collected, note, tell, warnings_in
from maxent_sdm.progress import tracked
from maxent_sdm.settings.choices import BASELINE
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.prediction import MapOptions
from maxent_sdm.store.models import StoredModel, load_models
from maxent_sdm.store.output_folder import OutputFolder
from maxent_sdm.study.as_fitted import layers_as_fitted
from maxent_sdm.tables.writer import write_rows

AREAS_FILE, REPORT_FILE = "areas.csv", "report.html"


def predict_maps(model_path: Path, output: Path, options: MapOptions, command: str = "") -> ProjectionSummary:
    """Map each model on the layers and on each scenario. `command` is recorded in the maps."""
    execution, futures, rule, report = options.execution, options.scenario, options.threshold, options.writes_report
    layer_paths, study_area = tuple(map(Path, options.layers)), options.study_area
    folder = OutputFolder(output, "predict", overwrite=options.overwrite)
    folder.refuse_layer_folders([*layer_paths, *futures.values()])
    with collected() as notices:
        models = load_models(model_path, options.species)
        check_models(models, options.scale, options.novelty, rule)
        variables = _variables(models)
        stack, replaced = open_with_scenarios(
            layer_paths,
            futures,
            variables,
            rename=options.rename,
            nodata=options.nodata,
            align=options.align,
            time_step=options.time_step,
        )
        stack = layers_as_fitted(stack, [stored.model for stored in models])
        plan = Plan(
            stack=stack,
            variables=tuple(variable.name for variable in variables),
            scenarios={BASELINE: {}, **replaced},
            output=Path(os.path.abspath(folder.destination)),
            scale=options.scale,
            clamp=options.clamp,
            novelty=options.novelty,
            threshold=rule,
            area=None if study_area is None else open_study_area(study_area, stack.grid, stack.nodata.value),
            tags={"command": command} if command else {},
            threads=execution.cores if options.scheduler is None else options.jobs or 1,
        )
        projection = Projection(plan, models)
        names = [path.relative_to(plan.output).as_posix() for path in projection.paths]
        names += [AREAS_FILE] * (rule is not None) + [REPORT_FILE] * report
        inputs = (*stack.files, *(plan.area.files if plan.area else ()))
        with folder.writing(names, inputs):
            summaries = _write_maps(projection, execution)
            summary = ProjectionSummary(
                output=plan.output,
                model=model_path,
                layers=layer_paths,
                scenarios=futures,
                scale=options.scale,
                clamp=options.clamp,
                threshold=None if rule is None else str(rule),
                study_area=None if study_area is None else Path(study_area),
                species=summaries,
                richness={name: file.path for name, file in projection.richness.items()},
                warnings=tuple(warnings_in(notices)),
                command=command,
            )
            _write_results(summary, plan, report)
    start = f"; start with {output / REPORT_FILE}" if (output / REPORT_FILE).is_file() else ""
    note(f"The maps of {len(models):,} species are in {output}{start}")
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
