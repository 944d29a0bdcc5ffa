"""The maps of a run: one pass over the layers for many species."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from maxent_sdm.commands.fit.layout import MAP_FILE
from maxent_sdm.commands.workers import Workers
from maxent_sdm.maps.suitability import write_suitability
from maxent_sdm.model.model import Model
from maxent_sdm.progress import tracked
from maxent_sdm.store.model_file import read_model
from maxent_sdm.store.models import MODEL_FILE

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack

_MOST_MODELS_HELD = 256


@dataclass(frozen=True, eq=False)
class _MapJob:
    layers: LayerStack
    scale: str
    threads: int
    tags: Mapping[str, str]


def write_maps(
    layers: LayerStack,
    folders: Sequence[Path],
    efforts: Sequence[tuple[Model, Path]],
    *,
    scale: str,
    workers: Workers,
    tags: Mapping[str, str],
) -> None:
    """Map the species in `folders`, and the estimates of effort."""
    threads = 1 if workers.remote else workers.size
    if efforts:
        write_suitability(layers, efforts, scale="raw", jobs=threads, tags=tags)
    size = min(_MOST_MODELS_HELD, -(-len(folders) // workers.size) if workers.remote else len(folders)) or 1
    batches = [folders[start : start + size] for start in range(0, len(folders), size)]
    runner = workers if workers.remote else Workers()
    for _ in tracked(runner.map(_map_batch, _MapJob(layers, scale, threads, tags), batches), "Mapping", len(batches)):
        pass


def _map_batch(job: _MapJob, folders: Sequence[Path]) -> None:
    targets = [(read_model(folder / MODEL_FILE), folder / MAP_FILE) for folder in folders]
    write_suitability(job.layers, targets, scale=job.scale, jobs=job.threads, tags=job.tags)
