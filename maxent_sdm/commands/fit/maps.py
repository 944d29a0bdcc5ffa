"""Writing a run's maps, which are a projection's baseline, on this machine's threads or on a cluster."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from maxent_sdm.commands.workers import Workers
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.model.map_summary import MapSummary
from maxent_sdm.model.model import Model
from maxent_sdm.progress import tracked
from maxent_sdm.projection.engine import FILES_AT_ONCE
from maxent_sdm.projection.layer_checks import with_coasts
from maxent_sdm.projection.passes import Batch, map_batch
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.results import SpeciesSummary
from maxent_sdm.projection.suitability import write_suitability
from maxent_sdm.projection.training_area import TrainingLimits
from maxent_sdm.settings.prediction import MapOptions
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.models import StoredModel
from maxent_sdm.store.run_folder import SpeciesFolder

_THRESHOLD = "p10"


def map_species(
    layers: LayerStack,
    folders: Sequence[SpeciesFolder],
    efforts: Sequence[tuple[Model, Path]],
    *,
    settings: Settings,
    workers: Workers,
    tags: Mapping[str, str],
) -> Iterator[tuple[SpeciesFolder, MapSummary]]:
    """Map the estimates of effort and the species in `folders`, many in each pass over the layers."""
    if efforts:
        write_suitability(layers, efforts, scale="raw", jobs=workers.threads, tags=tags)
    if not folders:
        return
    # On one machine, threads share each window of the layers, which processes could not.
    runner = workers if workers.remote else Workers()
    limits, options = TrainingLimits.of(settings), MapOptions(scale=settings.scale, threshold=[_THRESHOLD])
    plan = Plan(
        options,
        layers,
        folders[0].path.parent,
        tags=dict(tags),
        threads=workers.threads,
        is_fit=True,
        maps_training_area=bool(settings.study_area or settings.buffer),
    )
    further = settings.replicates, settings.ensemble, settings.survey, plan.maps_training_area
    files_each = 1 + sum(map(bool, further))
    size = min(FILES_AT_ONCE // files_each, math.ceil(len(folders) / runner.size))
    batches = [tuple(folders[start : start + size]) for start in range(0, len(folders), size)]
    for batch, summaries in tracked(runner.map(_map_folders, (plan, limits), batches), "Mapping", len(batches)):
        yield from zip(batch, summaries, strict=True)


def _map_folders(job: tuple[Plan, TrainingLimits], folders: Sequence[SpeciesFolder]) -> list[MapSummary]:
    plan, limits = job
    models = [StoredModel(folder.read_model(), folder.path.name, folder.model) for folder in folders]
    plan = replace(plan, scenarios=with_coasts(plan, [stored.model for stored in models]))
    return [_shown(species) for species in map_batch(plan, Batch([(stored, limits) for stored in models]))]


def _shown(species: SpeciesSummary) -> MapSummary:
    area = species.scenarios[0].areas[_THRESHOLD]
    figures = area.novel_share, area.area_km2, area.in_training_area_km2
    return MapSummary(*(math.nan if figure is None else figure for figure in figures))
