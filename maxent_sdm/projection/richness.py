"""Maps of how many species a cell has: those in range, and the number that their probabilities lead one to expect."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from maxent_sdm.atomic import PARTIAL_SUFFIX
from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.layers.stack import open_single, stack_of
from maxent_sdm.projection.areas import Range, StudyCells
from maxent_sdm.projection.engine import Block, Put, write_maps

_ADDED_AT_ONCE = 32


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


def write_expected_richness(
    path: Path, maps: Mapping[str, Path | None], grid: Grid, jobs: int, tags: Mapping[str, str]
) -> None:
    """Add up the species' probability `maps`. The file's tags name them, and those that have none."""
    counted = {name: each for name, each in maps.items() if each is not None}
    names = {"species": counted, "left_out": [name for name in maps if name not in counted]}
    tags = {**tags, **{key: "; ".join(each) for key, each in names.items() if each}}
    add_maps(list(counted.values()), MapFile(path, "expected_richness", "species", tags=tags), grid, jobs)


def add_maps(parts: Sequence[Path], total: MapFile, grid: Grid, jobs: int) -> None:
    """Write the sum of any number of maps. A cell that one of them lacks has no data."""
    subtotals: list[Path] = []
    while len(parts) > _ADDED_AT_ONCE:
        # Named so that the output folder sweeps it away, even after a kill.
        subtotals.append(total.path.with_name(f".sum-{len(parts)}{PARTIAL_SUFFIX}"))
        _add_at_once(parts[:_ADDED_AT_ONCE], replace(total, path=subtotals[-1], overviews=False), grid, jobs)
        parts = [*parts[_ADDED_AT_ONCE:], subtotals[-1]]
    _add_at_once(parts, total, grid, jobs)
    for path in subtotals:
        path.unlink()


def _add_at_once(parts: Sequence[Path], total: MapFile, grid: Grid, jobs: int) -> None:
    def paint(block: Block, put: Put) -> None:
        cells = block.cells(block.patches, required=False)
        put(total, cells.mask, np.sum(list(cells.values()), axis=0))

    layers = [replace(open_single(part, "A map").layers[0], name=f"{at:02}") for at, part in enumerate(parts)]
    write_maps(replace(stack_of(layers, None, None), grid=grid), [total], paint, jobs=jobs, label="Adding up richness")
