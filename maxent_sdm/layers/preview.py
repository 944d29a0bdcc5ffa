"""A small picture of a raster, for reports."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.grid import Grid
from maxent_sdm.layers.cells import read_cells
from maxent_sdm.layers.gdal import blaming, open_dataset, small_cache
from maxent_sdm.layers.missing import MissingData, NodataRule
from maxent_sdm.layers.stack import LayerStack, open_single


def read_preview(path: str | Path, longest_side: int) -> tuple[Floats, Grid]:
    """Evenly spaced cells, with NaN where data are missing, and the coarser grid that they stand for.

    Large maps that sdm wrote are read from their overviews, and any other raster is streamed.
    """
    stack = open_single(path, "A preview")
    grid, layer = stack.grid, stack.layers[0]
    step = max(max(grid.width, grid.height) / longest_side, 1)
    height, width = (min(math.ceil(count / step), longest_side) for count in (grid.height, grid.width))
    size = grid.cell_size[0] * grid.width / width, grid.cell_size[1] * grid.height / height
    coarse = replace(grid, cell_size=size, width=width, height=height, crs_geometry=grid.geometry)
    source = layer.source
    if source.decoder == "gdal" and not (source.south_up or source.east_first or layer.masked):
        with small_cache(), blaming(layer.path), open_dataset(source.address) as dataset:
            if dataset.overviews(layer.band):
                stored = dataset.read(layer.band, out_shape=(height, width)).view(layer.dtype)
                valid = MissingData(layer, NodataRule(), stored.ravel).valid(stored)
                return np.where(valid, stored.astype(np.float64) * layer.scale + layer.offset, np.nan), coarse
    return _sampled(stack, height, width), coarse


def _sampled(stack: LayerStack, height: int, width: int) -> Floats:
    rows = ((np.arange(height) + 0.5) * stack.grid.height / height).astype(np.int64)
    columns = ((np.arange(width) + 0.5) * stack.grid.width / width).astype(np.int64)
    values = read_cells(stack, np.repeat(rows, width), np.tile(columns, height), jobs=1)
    return values[stack.names[0]].reshape(height, width)
