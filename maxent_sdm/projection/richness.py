"""Maps of how many species a cell has: those in range, and the number that their probabilities lead one to expect."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Mask
from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.projection.combining import fold_maps
from maxent_sdm.projection.engine import Put


class Richness:
    """How many species are in range in each cell of a window."""

    def __init__(self, cells: int) -> None:
        self._counts, self._known = np.zeros(cells, np.int32), np.ones(cells, bool)

    def add(self, present: Mask, known: Mask) -> None:
        self._counts += present
        self._known &= known  # a count that lacks a species would pass for a true one

    def paint(self, file: MapFile, put: Put) -> None:
        put(file, self._known, self._counts[self._known])


def write_expected_richness(
    path: Path, maps: Mapping[str, Path | None], grid: Grid, jobs: int, tags: Mapping[str, str]
) -> None:
    """Add up the species' probability `maps`. The file's tags name them, and those that have none."""
    counted = {name: file for name, file in maps.items() if file is not None}
    names = {"species": counted, "left_out": [name for name in maps if name not in counted]}
    tags = {**tags, **{key: "; ".join(species) for key, species in names.items() if species}}
    add_maps(list(counted.values()), MapFile(path, "expected_richness", "species", tags=tags), grid, jobs)


def add_maps(parts: Sequence[Path], total: MapFile, grid: Grid, jobs: int) -> None:
    fold_maps(parts, total, lambda maps: maps.sum(axis=0), grid, jobs)
