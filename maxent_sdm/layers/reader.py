"""A pass over a stack of layers, window by window, on several threads."""

import functools
import math
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.layers.gdal import gdal_settings, small_cache
from maxent_sdm.layers.layer import Layer, Patch, Raster
from maxent_sdm.layers.missing import tell_of
from maxent_sdm.layers.raster_reader import LARGEST_SQUARE, RasterReader, Resampler
from maxent_sdm.layers.stack import LayerStack, Shift
from maxent_sdm.settings.execution import Execution
from maxent_sdm.threads import ThreadPool

_MOST_CELLS = 2**18
_MOST_VALUES = 2**22  # cells times layers
_TILE = 256

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 16  # past this they only wait for Python's lock
_MOST_HANDLES = 96  # macOS lets a process open 256 files, and the outputs need their share


@dataclass(frozen=True)
class Tiling:
    """How a grid is cut into windows, so that each stored block is decoded about once.

    It depends on the files alone, never on the number of threads.
    """

    grid: Grid
    height: int
    width: int

    def __len__(self) -> int:
        return self.across * math.ceil(self.grid.height / self.height)

    def __iter__(self) -> Iterator[Window]:
        return map(self.window, range(len(self)))

    @property
    def across(self) -> int:
        return math.ceil(self.grid.width / self.width)

    @property
    def tile(self) -> tuple[int, int]:
        """The rows and columns of an output tile. Windows hold whole tiles, so each is compressed once."""
        return min(self.height, _TILE), _TILE if self.grid.width > _TILE else _TILE // 2

    def window(self, number: int) -> Window:
        row, column = number // self.across * self.height, number % self.across * self.width
        return Window(row, column, min(self.height, self.grid.height - row), min(self.width, self.grid.width - column))


def _kept_cached(layer: Layer) -> bool:
    """Whether a block spans so many windows, as a whole image in one strip does, that it must be kept decoded."""
    return math.prod(layer.raster.block) > 4 * _MOST_CELLS


def tiling_of(stack: LayerStack, smaller: int = 1) -> Tiling:
    """Squarish windows suit tiled files, and full-width bands suit striped ones. The cheaper is taken."""
    grid, cells = stack.grid, min(_MOST_CELLS // smaller, _MOST_VALUES // len(stack.layers))
    blocks = [
        layer.raster.block if stack.shifts[layer.name] else (LARGEST_SQUARE, LARGEST_SQUARE)
        for layer in stack.layers
        if not stack.shifts[layer.name] or (not layer.raster.is_streamed and not _kept_cached(layer))
    ]
    shapes = [(rows, max(cells // rows // rows, 1) * rows) for rows in (_TILE, 2 * _TILE)]
    shapes += [(rows, grid.width) for rows in (256, 128, 64, 32) if rows * grid.width <= 4 * cells]
    shapes += [(16, grid.width), (4 * _TILE, 4 * _TILE)]

    def cost(shape: tuple[int, int]) -> float:
        rows, columns = min(shape[0], grid.height), min(shape[1], grid.width)
        decodings = [
            max(min(high, grid.height) / rows, 1) * max(min(wide, grid.width) / columns, 1) for high, wide in blocks
        ]
        memory = max(rows * columns / cells, 1)
        thinness = 8 / shape[0] if shape[0] < _TILE else 0
        return sum(decodings) / max(len(blocks), 1) + 0.05 * memory + thinness

    return Tiling(grid, *min(shapes, key=cost))


class StackReader:
    def __init__(self, stack: LayerStack, threads: int, smaller: int = 1) -> None:
        self.stack, self.tiling, self.threads = stack, tiling_of(stack, smaller), threads
        by_raster: dict[Raster, list[Layer]] = {}
        for layer in stack.layers:
            by_raster.setdefault(layer.raster, []).append(layer)

        def handles_for(number: int, layer: Layer) -> int:
            if number >= _MOST_HANDLES:
                return 0
            return 1 if _kept_cached(layer) else min(threads, max(_MOST_HANDLES // len(by_raster), 1))

        self._rasters = [
            RasterReader(layers, stack.nodata, handles_for(number, layers[0]))
            for number, layers in enumerate(by_raster.values())
        ]
        self._placements: list[Shift | Resampler] = [
            stack.shifts[raster.layers[0].name] or Resampler(raster, stack.grid) for raster in self._rasters
        ]
        self._raster_of = {layer.name: at for at, raster in enumerate(self._rasters) for layer in raster.layers}
        self._pool = ThreadPool(threads)

    def read(self, window: Window) -> dict[str, Patch]:
        """Every layer over the window. Any thread may call it."""
        return {name: patch for at in range(len(self._rasters)) for name, patch in self._read(at, window).items()}

    def read_around(self, name: str, window: Window) -> tuple[Window, dict[str, Patch]] | None:
        """Every layer over the part of the window where this one has data, so that the sea is decoded only once."""
        guide = self._raster_of[name]
        first = self._read(guide, window)
        rows = np.flatnonzero(first[name].valid.any(axis=1))
        if not len(rows):
            return None
        columns = np.flatnonzero(first[name].valid.any(axis=0))
        (top, bottom), (left, right) = rows[[0, -1]].tolist(), columns[[0, -1]].tolist()
        part = Window(window.row + top, window.column + left, bottom + 1 - top, right + 1 - left)
        patches = {layer: patch.cut(part.within(window)) for layer, patch in first.items()}
        for at in range(len(self._rasters)):
            if at != guide:
                patches.update(self._read(at, part))
        return part, patches

    def _read(self, at: int, window: Window) -> dict[str, Patch]:
        raster, placement = self._rasters[at], self._placements[at]
        if isinstance(placement, Resampler):
            found = placement.read(window)
        else:
            found = raster.read(Window(window.row + placement[0], window.column + placement[1], *window.shape))
        return {layer.name: patch for layer, patch in zip(raster.layers, found, strict=True)}

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order, with only a few items under way at once."""

        def run(item: Item) -> Result:
            with gdal_settings():
                return function(item)

        if self.threads == 1:
            yield from map(function, items)
            return
        under_way: deque[Future[Result]] = deque()
        for item in items:
            under_way.append(self._pool.submit(run, item))
            if len(under_way) > 2 * self.threads:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()

    def no_complete_cell(self, names: Collection[str]) -> InputError | None:
        """If no cell has data in all these layers, the error that names the layer to blame. It takes a pass."""
        layers = self.stack.using(names).layers

        def coverage(window: Window) -> np.ndarray:
            patches = self.read(window)
            valid = np.array([patches[layer.name].valid.ravel() for layer in layers])
            return np.array([valid.any(axis=1), np.logical_and.accumulate(valid).any(axis=1)])

        alone, with_those_before = functools.reduce(np.logical_or, self.map(coverage, self.tiling))
        if not alone.all():
            return InputError(
                f"{layers[alone.argmin()].label} is empty: it has no data in any cell that the layers share. "
                "Check its no-data value and its extent, or leave it out."
            )
        if with_those_before.all():
            return None
        others = [layer.label for layer in layers[: with_those_before.argmin()]]
        named = others if len(others) <= 3 else [*others[:3], "another"]
        return InputError(
            f"No cell has data in every layer: {layers[len(others)].label} has data only where "
            f"{' or '.join(named)} has none. "
            "Check the layers' no-data values and extents, or leave one out."
        )

    def stop(self) -> None:
        """Drop the work not yet begun, and wait for the rest."""
        self._pool.shutdown(cancel_futures=True)

    def close(self) -> None:
        self.stop()
        found = {finding for raster in self._rasters for finding in raster.close()}
        tell_of(found - self.stack.warned)
        self.stack.warned.update(found)


def _bytes_kept_cached(layer: Layer) -> int:
    """A row of its blocks, in the one handle that it gets."""
    if not _kept_cached(layer):
        return 0
    return layer.raster.block[0] * layer.raster.grid.width * np.dtype(layer.dtype).itemsize


@contextmanager
def reading(stack: LayerStack, jobs: int | None = None, smaller: int = 1) -> Iterator[StackReader]:
    """Windows are that many times `smaller` than usual, for work that keeps much for each cell.

    Undeclared no-data is told of when the block ends.
    """
    # Once it has seen a large block freed, glibc reuses memory instead of asking the system for each window's arrays.
    np.empty(30 * 2**20, np.uint8)
    with small_cache(sum(map(_bytes_kept_cached, stack.layers))):
        reader = StackReader(stack, min(Execution(jobs=jobs).cores, _MOST_THREADS), smaller)
        try:
            yield reader
        finally:
            reader.close()
