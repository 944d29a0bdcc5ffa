"""The rasters that a species' report draws, each read at a bounded size."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maxent_sdm.commands.fit.layout import MAP_FILE
from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.grid import Grid, Window
from maxent_sdm.data.sites import Sites
from maxent_sdm.layers.cells import read_cells, read_preview
from maxent_sdm.layers.stack import LayerStack, open_single
from maxent_sdm.model.model import Model
from maxent_sdm.report.surface import LARGE_SIDE, SMALL_SIDE, Surface, lattice, window_around

_CLOSE_UP_BELOW = 0.25  # of the cells with data
_MOST_VALUES = 4_000_000


@dataclass(frozen=True, eq=False)
class LayerSample:
    """The layers at evenly spaced cells of a window."""

    values: dict[str, Floats]
    grid: Grid

    @classmethod
    def read(cls, stack: LayerStack, window: Window, side: int, jobs: int = 1) -> "LayerSample":
        side = min(side, int((_MOST_VALUES / len(stack.layers)) ** 0.5))
        rows, columns, grid = lattice(stack.grid.part(window), side)
        rows, columns = rows + window.row, (columns + window.column) % stack.grid.width
        return cls(read_cells(stack, np.repeat(rows, grid.width), np.tile(columns, grid.height), jobs=jobs), grid)

    def surface(self, values: Floats) -> Surface:
        return Surface(values.reshape(self.grid.height, self.grid.width), self.grid)

    def predicted(self, model: Model, scale: str = "cloglog") -> Surface:
        return self.surface(model.predict(self.values, scale))


def window_of(grid: Grid, *sites: Sites) -> Window:
    """The cells around the sites. On a grid that circles the globe it may run past the last column."""
    rows, columns, inside = grid.cells_of(*(np.concatenate([getattr(each, axis) for each in sites]) for axis in "xy"))
    if not inside.any():
        return grid.whole
    rows, columns, limits = rows[inside], columns[inside], grid.whole
    wrapped = np.where(columns < grid.width // 2, columns + grid.width, columns)
    if grid.circles_globe and np.ptp(wrapped) < np.ptp(columns) / 2:
        columns, limits = wrapped, Window(0, 0, grid.height, 2 * grid.width)
    return window_around(rows, columns).overlap(limits) or grid.whole


def read_training_layers(stack: LayerStack, background: Sites, jobs: int = 1) -> LayerSample:
    return LayerSample.read(stack, window_of(stack.grid, background), SMALL_SIDE, jobs)


def read_maps(folder: Path, grid: Grid, *training: Sites) -> dict[str, Surface]:
    """The species' maps, and a close-up when the training sites fill only a small part of them."""
    maps = {"suitability": Surface(*read_preview(folder / MAP_FILE, LARGE_SIDE))}
    for name in ("suitability_sd", "disagreement"):
        if (folder / f"{name}.tif").is_file():
            maps[name] = Surface(*read_preview(folder / f"{name}.tif", SMALL_SIDE))
    window, whole = window_of(grid, *training), maps["suitability"]
    share_with_data = np.prod(whole.data_window.shape) / whole.values.size
    shown = window.height * window.width / (grid.height * grid.width)
    if shown < _CLOSE_UP_BELOW * share_with_data or (
        whole.grid.width < grid.width and share_with_data < _CLOSE_UP_BELOW
    ):
        sample = LayerSample.read(open_single(folder / MAP_FILE, "A preview"), window, LARGE_SIDE)
        maps["close_up"] = sample.surface(*sample.values.values())
    return maps
