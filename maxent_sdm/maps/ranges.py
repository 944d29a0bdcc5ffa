"""Ranges: where suitability reaches a threshold, how large that is, and how many species' ranges hold each cell."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from maxent_sdm.data.arrays import Floats, Mask
from maxent_sdm.data.grid import Grid
from maxent_sdm.layers.crs import cell_areas_km2
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.layers.stack import open_layers
from maxent_sdm.layers.study_area import StudyArea
from maxent_sdm.maps.engine import Block, CompleteCells, Put, map_file, write_maps
from maxent_sdm.maps.results import RangeArea
from maxent_sdm.model.model import Model


class StudyCells:
    """The cells of a window that can be in a range, and their sizes. Every species and scenario shares them."""

    def __init__(self, block: Block, study_area: StudyArea | None) -> None:
        self._block, self._study_area = block, study_area

    @cached_property
    def mask(self) -> Mask:
        """The cells that have data in some layer and lie in the study area."""
        mask = np.logical_or.reduce([patch.valid.reshape(-1) for patch in self._block.patches.values()])
        if self._study_area is not None:
            mask[mask] = self._study_area.contains(*self._block.centres(mask))
        return mask

    def km2(self, cells: Mask) -> float:
        return float(self._cell_km2[cells].sum())

    @cached_property
    def _cell_km2(self) -> Floats:
        km2 = np.zeros(len(self.mask))
        km2[self.mask] = cell_areas_km2(self._block.grid, *self._block.window.cells(np.flatnonzero(self.mask)))
        return km2


class Range(NamedTuple):
    """A species' range over a flattened window. A cell without data, or outside the study area, is in neither mask."""

    present: Mask
    absent: Mask

    @property
    def known(self) -> Mask:
        return self.present | self.absent

    def area(self, baseline: "Range", study: StudyCells) -> RangeArea:
        return RangeArea(
            area_km2=study.km2(self.present),
            gained_km2=study.km2(self.present & baseline.absent),
            lost_km2=study.km2(self.absent & baseline.present),
            kept_km2=study.km2(self.present & baseline.present),
        )


class RangeMap:
    """One species' range.tif under one scenario. `threshold` is the name of a rule, or a cloglog value."""

    def __init__(self, model: Model, threshold: str | float, folder: Path, tags: Mapping[str, str]) -> None:
        self._model, self._threshold = model, threshold
        self.cloglog = as_cloglog(model, threshold)
        tags = {**tags, "threshold": str(threshold), "threshold_cloglog": f"{self.cloglog:.10g}"}
        self.file = map_file(folder, "range", "1 in range, 0 outside", tags, "uint8")

    def paint(self, cells: CompleteCells, exponent: Floats, study: StudyCells, put: Put) -> Range:
        known = cells.mask & study.mask
        present = cells.spread(in_range(self._model, exponent, self._threshold)) & known
        put(self.file, known, present[known])
        return Range(present, known & ~present)


def in_range(model: Model, exponent: Floats, threshold: str | float) -> Mask:
    if isinstance(threshold, str):
        return exponent >= model.thresholds[threshold]
    # Rounded as the suitability map is, so that thresholding that map gives the same cells.
    return model.calibration.to_scale(exponent, "cloglog").astype(np.float32) >= np.float64(threshold)


def as_cloglog(model: Model, threshold: str | float) -> float:
    if isinstance(threshold, str):
        return float(model.calibration.to_scale(np.array([model.thresholds[threshold]]), "cloglog")[0])
    return threshold


class Richness:
    """How many species are in range in each cell of a window."""

    def __init__(self, study: StudyCells) -> None:
        self._counts = np.zeros(len(study.mask), np.int32)
        self._known = study.mask.copy()

    def add(self, species: Range) -> None:
        self._counts += species.present
        self._known &= species.known  # a count that lacks a species would pass for a true one

    def paint(self, file: MapFile, put: Put) -> None:
        put(file, self._known, self._counts[self._known])


def add_richness(parts: Sequence[Path], total: MapFile, grid: Grid, jobs: int) -> None:
    """Write the sum of the richness maps of several batches of species, and delete them."""

    def paint(block: Block, put: Put) -> None:
        cells = block.cells(block.patches, required=False)
        put(total, cells.mask, np.sum(list(cells.values()), axis=0))

    write_maps(replace(open_layers(parts), grid=grid), [total], paint, jobs=jobs, label="Adding up richness")
    for part in parts:
        part.unlink()
