"""Writing a run's maps, on this machine's threads or on a cluster."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from maxent_sdm.commands.workers import Workers
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.layers.study_area import open_study_area
from maxent_sdm.model.map_summary import MapSummary
from maxent_sdm.model.model import Model
from maxent_sdm.notices import collected
from maxent_sdm.progress import tracked
from maxent_sdm.projection.suitability import write_suitability
from maxent_sdm.projection.training import TrainingLimits, write_fit_maps
from maxent_sdm.settings.options import as_list
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.run_folder import SpeciesFolder

_MOST_MODELS_HELD = 256


@dataclass(frozen=True, eq=False)
class _MapJob:
    layers: LayerStack
    settings: Settings
    study_area: Sequence[Path]
    """Absolute, since a cluster's workers have another working directory."""
    threads: int
    tags: Mapping[str, str]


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
    size = min(_MOST_MODELS_HELD, math.ceil(len(folders) / runner.size))
    batches = [tuple(folders[start : start + size]) for start in range(0, len(folders), size)]
    study_area = [Path(path).absolute() for path in as_list(settings.study_area)]
    mapped = runner.map(_map_batch, _MapJob(layers, settings, study_area, workers.threads, tags), batches)
    for batch, summaries in tracked(mapped, "Mapping", len(batches)):
        yield from zip(batch, summaries, strict=True)


def _map_batch(job: _MapJob, folders: Sequence[SpeciesFolder]) -> list[MapSummary]:
    settings = job.settings
    with collected(silent=True):  # the study has already said what is odd about it
        area = open_study_area(job.study_area, job.layers.grid, settings.nodata) if job.study_area else None
    limits = TrainingLimits(area, settings.buffer)
    shares = write_fit_maps(job.layers, folders, limits, scale=settings.scale, jobs=job.threads, tags=job.tags)
    return [MapSummary(novel_share=share) for _, share in shares]
