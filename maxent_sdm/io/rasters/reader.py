"""A pass over a stack of layers, window by window, on several threads."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from maxent_sdm.data.grid import Window
from maxent_sdm.errors import InputError
from maxent_sdm.io.rasters.common_grid import Shift
from maxent_sdm.io.rasters.gdal import gdal_settings, small_cache
from maxent_sdm.io.rasters.layer import Layer, Patch, Source
from maxent_sdm.io.rasters.resample import Resampler
from maxent_sdm.io.rasters.source_reader import SourceReader
from maxent_sdm.io.rasters.stack import LayerStack
from maxent_sdm.io.rasters.windows import tiling_of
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
            SourceReader(layers, stack.nodata, handles if number < _MOST_HANDLES else 0)
            for number, layers in enumerate(by_source.values())
        ]
        self._placements: list[Shift | Resampler] = [
            stack.shifts[source.layers[0].name] or Resampler(source, stack.grid) for source in self._sources
        ]
        self._with_data: set[str] = set()
        self._pool = ThreadPoolExecutor(threads)

    def read(self, window: Window) -> dict[str, Patch]:
        """Every layer over the window. Any thread may call it."""
        patches = {}
        for source, placement in zip(self._sources, self._placements, strict=True):
            if isinstance(placement, Resampler):
                found = placement.read(window)
            else:
                found = source.read(Window(window.row + placement[0], window.column + placement[1], *window.shape))
            patches.update({layer.name: patch for layer, patch in zip(source.layers, found, strict=True)})
        self._with_data.update([name for name in patches.keys() - self._with_data if patches[name].valid.any()])
        return patches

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

    def no_complete_cell(self, names: Collection[str]) -> InputError:
        """The error for a whole pass that found no cell with data in all these layers."""
        layers = self.stack.using(names).layers
        for layer in layers:
            if layer.name not in self._with_data:
                return InputError(
                    f"{layer.label} is empty: it has no data in any cell that the layers share. "
                    "Check its no-data value and its extent, or leave it out."
                )

        def first_without_shared_data(window: Window) -> int:
            patches = self.read(window)
            shared = np.logical_and.accumulate([patches[layer.name].valid.ravel() for layer in layers])
            return int(shared.any(axis=1).sum())

        position = max(self.map(first_without_shared_data, self.tiling))
        return InputError(
            f"No cell has data in every layer: {layers[position].label} has data only where "
            f"{', '.join(layer.label for layer in layers[:position][:3])}{' or others' * (position > 3)} have none. "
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


@contextmanager
def reading(stack: LayerStack, jobs: int | None = None) -> Iterator[StackReader]:
    """Warnings about undeclared no-data are given when the block ends."""
    with small_cache():
        reader = StackReader(stack, min(Execution(jobs=jobs).cores, _MOST_THREADS))
        try:
            yield reader
        finally:
            reader.close()
