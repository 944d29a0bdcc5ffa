"""Windows of one dataset, north-up, from any number of threads."""

import functools
import queue
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from rasterio import windows
from rasterio.io import DatasetReader

from maxent_sdm.data.grid import Window
from maxent_sdm.layers.gdal import blaming, open_dataset
from maxent_sdm.layers.layer import Layer, Patch
from maxent_sdm.layers.missing import MissingData, NodataRule
from maxent_sdm.layers.unpacked import unpacked

_SAMPLE_SPOTS, _SPOT_SIDE = 8, 128


class SourceReader:
    """With `handles` of 0, the file is opened for each read, for stacks of more files than may be open."""

    def __init__(self, layers: Sequence[Layer], nodata: NodataRule, handles: int) -> None:
        self.layers, self.source = layers, layers[0].source
        self.missing = [MissingData(layer, nodata, functools.partial(self._sample, layer)) for layer in layers]
        self._keeps_open = handles > 0
        self._idle: queue.LifoQueue[DatasetReader | None] = queue.LifoQueue()
        for _ in range(max(handles, 1)):
            self._idle.put(None)

    def close(self) -> None:
        while not self._idle.empty():
            if (dataset := self._idle.get()) is not None:
                dataset.close()

    def read(self, window: Window) -> list[Patch]:
        """A patch per layer. The window may reach past the grid, or around the globe."""
        grid = self.source.grid
        if window.overlap(grid.whole) == window:
            return self._inside(window)
        patches = [
            Patch(np.zeros(window.shape, layer.dtype), np.zeros(window.shape, bool), layer.scale, layer.offset)
            for layer in self.layers
        ]
        for turn in (-grid.width, 0, grid.width) if grid.circles_globe else (0,):
            turned = window._replace(column=window.column + turn)
            if part := turned.overlap(grid.whole):
                for patch, found in zip(patches, self._inside(part), strict=True):
                    patch.stored[part.within(turned)], patch.valid[part.within(turned)] = found.stored, found.valid
        return patches

    def _inside(self, window: Window) -> list[Patch]:
        patches = []
        for layer, missing, stored in zip(self.layers, self.missing, self._stored(self.layers, window), strict=True):
            valid = missing.valid(stored)
            if layer.masked:
                with self._dataset() as dataset:
                    valid &= self._upright(dataset.read_masks(layer.band, window=self._in_file(window))) > 0
            patches.append(Patch(stored, valid, layer.scale, layer.offset))
        return patches

    def _stored(self, layers: Sequence[Layer], window: Window) -> list[np.ndarray]:
        if self.source.decoder != "gdal":
            return [unpacked(layers[0]).read(window)] * len(layers)
        with self._dataset() as dataset:
            if len({layer.dtype for layer in layers}) == 1:  # together, as their cells may be interleaved
                bands = dataset.read([layer.band for layer in layers], window=self._in_file(window))
            else:
                bands = [dataset.read(layer.band, window=self._in_file(window)) for layer in layers]
        return [self._upright(band).view(layer.dtype) for layer, band in zip(layers, bands, strict=True)]

    def _in_file(self, window: Window) -> windows.Window:
        grid = self.source.grid
        row = grid.height - window.row - window.height if self.source.south_up else window.row
        column = grid.width - window.column - window.width if self.source.east_first else window.column
        return windows.Window(column, row, window.width, window.height)

    def _upright(self, cells: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(cells[:: -1 if self.source.south_up else 1, :: -1 if self.source.east_first else 1])

    @contextmanager
    def _dataset(self) -> Iterator[DatasetReader]:
        """A GDAL handle serves one thread at a time."""
        dataset = self._idle.get()
        try:
            with blaming(self.source.path):
                if dataset is None:
                    dataset = open_dataset(self.source.address)
                yield dataset
        finally:
            if dataset is not None and not self._keeps_open:
                dataset.close()
                dataset = None
            self._idle.put(dataset)

    def _sample(self, layer: Layer) -> np.ndarray:
        """All of a small layer, or evenly spread squares of a large one."""
        grid = self.source.grid
        spots = [
            Window(row, column, height, width)
            for row, height in _spread(grid.height)
            for column, width in _spread(grid.width)
        ]
        return np.concatenate([self._stored([layer], spot)[0].ravel() for spot in spots])


def _spread(cells: int) -> list[tuple[int, int]]:
    if cells <= _SAMPLE_SPOTS * _SPOT_SIDE:
        return [(0, cells)]
    return [(int(start), _SPOT_SIDE) for start in np.linspace(0, cells - _SPOT_SIDE, _SAMPLE_SPOTS)]
