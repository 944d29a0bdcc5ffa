"""A pass over a stack of layers, window by window, on several threads."""

import functools
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from maxent_sdm.data.grid import Window
from maxent_sdm.errors import InputError
from maxent_sdm.layers.common_grid import Shift
from maxent_sdm.layers.gdal import gdal_settings, small_cache
from maxent_sdm.layers.layer import Layer, Patch, Source
from maxent_sdm.layers.resample import Resampler
from maxent_sdm.layers.source_reader import SourceReader
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.layers.windows import kept_cached, tiling_of
from maxent_sdm.notices import warn
from maxent_sdm.settings.execution import Execution

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 16  # past this they only wait for Python's lock
_MOST_HANDLES = 96  # macOS lets a process open 256 files, and the outputs need their share


class StackReader:
    def __init__(self, stack: LayerStack, threads: int) -> None:
        self.stack, self.tiling, self.threads = stack, tiling_of(stack), threads
        by_source: dict[Source, list[Layer]] = {}
        for layer in stack.layers:
            by_source.setdefault(layer.source, []).append(layer)
        handles = min(threads, max(_MOST_HANDLES // len(by_source), 1))
        self._sources = [
            SourceReader(layers, stack.nodata, (1 if kept_cached(layers[0]) else handles) * (number < _MOST_HANDLES))
            for number, layers in enumerate(by_source.values())
        ]
        self._placements: list[Shift | Resampler] = [
            stack.shifts[source.layers[0].name] or Resampler(source, stack.grid) for source in self._sources
        ]
        self._source_of = {layer.name: at for at, source in enumerate(self._sources) for layer in source.layers}
        self._pool = ThreadPoolExecutor(threads)

    def read(self, window: Window) -> dict[str, Patch]:
        """Every layer over the window. Any thread may call it."""
        return {name: patch for at in range(len(self._sources)) for name, patch in self._read(at, window).items()}

    def read_around(self, name: str, window: Window) -> tuple[Window, dict[str, Patch]] | None:
        """Every layer over the part of the window where this one has data, so that the sea is decoded only once."""
        guide = self._source_of[name]
        first = self._read(guide, window)
        rows = np.flatnonzero(first[name].valid.any(axis=1))
        if not len(rows):
            return None
        columns = np.flatnonzero(first[name].valid.any(axis=0))
        (top, bottom), (left, right) = rows[[0, -1]].tolist(), columns[[0, -1]].tolist()
        part = Window(window.row + top, window.column + left, bottom + 1 - top, right + 1 - left)
        patches = {each: patch.cut(part.within(window)) for each, patch in first.items()}
        for at in range(len(self._sources)):
            if at != guide:
                patches.update(self._read(at, part))
        return part, patches

    def _read(self, at: int, window: Window) -> dict[str, Patch]:
        source, placement = self._sources[at], self._placements[at]
        if isinstance(placement, Resampler):
            found = placement.read(window)
        else:
            found = source.read(Window(window.row + placement[0], window.column + placement[1], *window.shape))
        return {layer.name: patch for layer, patch in zip(source.layers, found, strict=True)}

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
        return InputError(
            f"No cell has data in every layer: {layers[len(others)].label} has data only where "
            f"{' or '.join(others[:3])}{' or another' * (len(others) > 3)} has none. "
            "Check the layers' no-data values and extents, or leave one out."
        )

    def stop(self) -> None:
        """Drop the work not yet begun, and wait for the rest."""
        self._pool.shutdown(cancel_futures=True)

    def close(self) -> None:
        self.stop()
        for source in self._sources:
            source.close()
        found = {text for source in self._sources for missing in source.missing for text in missing.warnings}
        for text in sorted(found - self.stack.told):
            warn(text)
        self.stack.told.update(found)


def _bytes_kept_cached(layer: Layer) -> int:
    """A row of its blocks, in the one handle that it gets."""
    return kept_cached(layer) * layer.source.block[0] * layer.source.grid.width * np.dtype(layer.dtype).itemsize


@contextmanager
def reading(stack: LayerStack, jobs: int | None = None) -> Iterator[StackReader]:
    """Warnings about undeclared no-data are given when the block ends."""
    # Once it has seen a large block freed, glibc reuses memory instead of asking the system for each window's arrays.
    np.empty(30 * 2**20, np.uint8)
    with small_cache(sum(map(_bytes_kept_cached, stack.layers))):
        reader = StackReader(stack, min(Execution(jobs=jobs).cores, _MOST_THREADS))
        try:
            yield reader
        finally:
            reader.close()
