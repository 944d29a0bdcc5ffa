"""The maps of a fit, with the area that it was trained on and how much of its range lies beyond its conditions."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.layers.crs import cell_areas_km2
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.layers.study_area import StudyArea
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import outside_training
from maxent_sdm.model.training import RECORD
from maxent_sdm.projection.areas import StudyCells
from maxent_sdm.projection.engine import Block, CompleteCells, Put, batches
from maxent_sdm.projection.reach import Surroundings
from maxent_sdm.projection.suitability import SuitabilityMaps, write_together
from maxent_sdm.store.run_folder import SpeciesFolder


@dataclass(frozen=True, eq=False)
class TrainingLimits:
    """What confined the background: --study-area and --buffer."""

    area: StudyArea | None = None
    buffer_km: float | None = None


class _FitMaps:
    """One species' files."""

    def __init__(self, stack: LayerStack, maps: SuitabilityMaps, folder: SpeciesFolder, limits: TrainingLimits) -> None:
        self.model, self.folder, self._maps = maps.model, folder, maps
        self.files, self._training_area, self._buffer = maps.files, None, None
        if limits.area is not None or limits.buffer_km is not None:
            path = folder.training_area
            self._training_area = MapFile(path, path.stem, "1 where the background was drawn", "uint8", maps.tags)
            self.files = [self._training_area, *maps.files]
        if limits.buffer_km is not None and (sites := self.model.training_sites) and RECORD in sites.role:
            self._buffer = Surroundings(stack.grid, *sites.of(RECORD), limits.buffer_km)

    def paint(self, block: Block, in_study_area: Mask | None, put: Put) -> tuple[float, float]:
        """Paint one window. Returns the km² of its range, and of the part outside the training conditions."""
        cells = block.cells(self.model.names)
        exponent, _ = self._maps.paint(cells, put)
        if self._training_area is not None:
            inside = cells.mask if in_study_area is None else cells.mask & in_study_area
            if self._buffer is not None:
                inside = self._buffer.among(inside, block.window)
            put(self._training_area, inside, np.ones(np.count_nonzero(inside), np.uint8))
        return _range_and_novel_km2(self.model, block, cells, exponent)


def _range_and_novel_km2(model: Model, block: Block, cells: CompleteCells, exponent: Floats) -> tuple[float, float]:
    in_range = np.flatnonzero(exponent >= model.thresholds["p10"])
    if not len(in_range):
        return 0.0, 0.0
    km2 = cell_areas_km2(block.grid, *block.window.cells(np.flatnonzero(cells.mask)[in_range]))
    novel = outside_training(model, {name: cells[name][in_range] for name in model.names})
    return float(km2.sum()), float(km2[novel].sum())


def write_fit_maps(
    stack: LayerStack,
    folders: Sequence[SpeciesFolder],
    limits: TrainingLimits,
    *,
    scale: str,
    jobs: int | None,
    tags: Mapping[str, str],
) -> Iterator[tuple[SpeciesFolder, float]]:
    """Map each folder's model. As each is finished, gives the folder and the `novel_share` of summary.csv."""
    species = (
        _FitMaps(stack, SuitabilityMaps(folder.read_model(), folder.suitability, scale, tags), folder, limits)
        for folder in folders
    )
    for batch in batches(species, lambda each: len(each.files)):
        for maps, (range_km2, novel_km2) in zip(batch, _write_batch(stack, batch, limits.area, jobs), strict=True):
            yield maps.folder, novel_km2 / range_km2 if range_km2 else math.nan


def _write_batch(
    stack: LayerStack, batch: Sequence[_FitMaps], area: StudyArea | None, jobs: int | None
) -> list[list[float]]:
    def paint(block: Block, put: Put) -> list[tuple[float, float]]:
        in_study_area = None if area is None else StudyCells(block, area).mask
        return [each.paint(block, in_study_area, put) for each in batch]

    files = [file for each in batch for file in each.files]
    by_window = write_together(stack, [each.model for each in batch], files, paint, jobs)
    return np.sum(by_window, axis=0).tolist()
