"""Gathering what one species' report is made from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from maxent_sdm.data.sites import TrainingData
from maxent_sdm.errors import RunError
from maxent_sdm.evaluation.analysis import species_seed
from maxent_sdm.evaluation.procedure import Procedure
from maxent_sdm.fitting.effort import with_effort
from maxent_sdm.fitting.recipe import Recipe
from maxent_sdm.io.model_file import read_model
from maxent_sdm.io.model_store import MODEL_FILE
from maxent_sdm.model.model import Model
from maxent_sdm.notices import collected
from maxent_sdm.report.species import Correction, SpeciesReport
from maxent_sdm.settings.choices import parse_features
from maxent_sdm.workflows.fit.species import FitJob, SpeciesResult, read_result

if TYPE_CHECKING:
    from maxent_sdm.io.rasters.stack import LayerStack
    from maxent_sdm.workflows.fit.report_maps import LayerSample


@dataclass(frozen=True, eq=False)
class ReportJob:
    """What every species' report shares."""

    fit: FitJob
    record: Mapping[str, Any]
    mapped_layers: LayerStack | None
    crs: str | None
    sample: LayerSample | None
    """The layers under the background, read once when all species share it."""


def gather_report(job: ReportJob, name: str) -> SpeciesReport:
    species, settings, effort = job.fit.species[name], job.fit.settings, job.fit.efforts.get(name)
    folder = job.fit.output / species.folder
    result = read_result(folder)
    if result is None:
        raise RunError(f"its results in {folder} are incomplete")
    model = read_model(folder / MODEL_FILE)
    data = species.data if effort is None else with_effort(species.data, effort)
    whose = "For the whole run: " if len(job.fit.species) > 1 else ""
    report = SpeciesReport(
        model=model,
        data=data,
        summary=result.summary,
        tables=result.tables,
        validation=result.validation,
        reference=settings.reference,
        scale=settings.scale,
        correction=None
        if settings.bias_method == "none"
        else Correction(_uncorrected(job.fit, name, model, data, result)),
        warnings=[*result.warnings, *(whose + text for text in job.record["warnings"])],
        notes=result.notes,
        dropped=species.dropped,
        settings=settings,
        layer_cell_size=job.fit.cell_size if settings.layers else None,
        crs=job.crs,
        record=job.record,
    )
    return report if job.mapped_layers is None else _with_rasters(report, job, job.mapped_layers, name)


def _uncorrected(job: FitJob, name: str, model: Model, data: TrainingData, result: SpeciesResult) -> Model:
    """With the model's variables, features and penalty, so that only the correction differs."""
    recipe = replace(Recipe.from_settings(job.settings), bias="none")
    assert model.summary is not None
    if len(model.members) == 1:
        recipe = replace(recipe, features=recipe.classes(model.summary.presences))
    for row in result.tables.get("tuning", ()):
        if row["chosen"]:
            recipe = replace(recipe, features=parse_features(row["features"]), regularization=row["regularization"])
    with collected(silent=True):
        return Procedure(job.settings, species_seed(job.settings, name)).fit(data.using(model.names), recipe)


def _with_rasters(report: SpeciesReport, job: ReportJob, layers: LayerStack, name: str) -> SpeciesReport:
    from maxent_sdm.workflows.fit.report_maps import read_maps, read_training_layers

    data, correction, effort = report.data, report.correction, job.fit.efforts.get(name)
    maps = read_maps(job.fit.output / job.fit.species[name].folder, layers.grid, data.background, data.presences)
    if correction is not None or effort is not None:
        sample = job.sample or read_training_layers(layers, data.background)
        if effort is not None:
            maps["effort"] = sample.predicted(effort, "raw")
        if correction is not None:
            both = sample.predicted(correction.uncorrected), sample.predicted(report.model)
            correction = replace(correction, maps=both)
    return replace(report, maps=maps, correction=correction)
