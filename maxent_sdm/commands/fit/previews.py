"""A run's layers and saved maps, read at the bounded sizes that its reports draw."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats, X, Y
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.layers.cells import read_cells, read_preview
from maxent_sdm.layers.stack import LayerStack, open_single
from maxent_sdm.model.model import Model
from maxent_sdm.model.novelty import outside_training
from maxent_sdm.reporting.surface import LARGE_SIDE, SMALL_SIDE, Surface, lattice
from maxent_sdm.store.run_folder import SpeciesFolder

_CLOSE_UP_BELOW = 0.4  # of the rectangle that has data
_MOST_VALUES = 4_000_000
_STRAY_SHARE = 0.05
_MARGIN, _FEWEST_CELLS, _NARROWEST = 0.15, 12, 0.7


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
        values = read_cells(stack, np.repeat(rows, grid.width), np.tile(columns, grid.height), jobs=jobs)
        return cls(values, grid)

    @classmethod
    def under(cls, stack: LayerStack, sites: Sites, jobs: int = 1) -> "LayerSample":
        return cls.read(stack, _window_of(stack.grid, sites.x, sites.y, margin=0.03), SMALL_SIDE, jobs)

    def surface(self, values: Floats) -> Surface:
        return Surface(values.reshape(self.grid.height, self.grid.width).astype(np.float32), self.grid)

    def predicted(self, model: Model, scale: str = "cloglog") -> Surface:
        x, y = self.grid.centres(*self.grid.whole.cells(np.arange(self.grid.height * self.grid.width)))
        return self.surface(model.predict({**self.values, X: x, Y: y}, scale))

    def novel(self, model: Model) -> Surface:
        """1 outside the model's training conditions, 0 inside them, and NaN where it has no prediction."""
        mapped = np.all([np.isfinite(self.values[name]) for name in model.names], axis=0)
        return self.surface(np.where(mapped, outside_training(model, self.values), np.nan))


def without_sea(surfaces: dict[str, Surface], folder: SpeciesFolder) -> dict[str, Surface]:
    """The surfaces, blank where the saved map of a land species is, although the layers may have values there."""
    if not surfaces:
        return {}
    mapped, grid = read_preview(folder.suitability, LARGE_SIDE)
    masked = {}
    for name, surface in surfaces.items():
        rows, columns, _ = grid.cells_of(*surface.grid.centres(*np.indices(surface.values.shape)))
        masked[name] = Surface(np.where(np.isfinite(mapped[rows, columns]), surface.values, np.nan), surface.grid)
    return masked


def focus_of(grid: Grid, data: TrainingData) -> Window:
    """The cells around a species' records and survey sites."""
    sites = data.found if data.survey is None else data.found.followed_by(data.survey)
    return _window_of(grid, sites.x, sites.y, _MARGIN, without_strays=True)


def _window_of(grid: Grid, x: Floats, y: Floats, margin: float, *, without_strays: bool = False) -> Window:
    """The cells around the places. On a grid that circles the globe it may run past the last column."""
    rows, columns, inside = grid.cells_of(x, y)
    if not inside.any():
        return grid.whole
    rows, columns, limits = rows[inside], columns[inside], grid.whole
    wrapped = np.where(columns < grid.width // 2, columns + grid.width, columns)
    if grid.circles_globe and np.ptp(wrapped) < np.ptp(columns) / 2:
        columns, limits = wrapped, Window(0, 0, grid.height, 2 * grid.width)
    cells = np.array([rows, columns])
    if without_strays:  # a few records far from the rest must not shrink the picture of them all
        low, high = np.quantile(cells, [_STRAY_SHARE, 1 - _STRAY_SHARE], axis=1, keepdims=True, method="nearest")
        reach = max((high - low).max(), _FEWEST_CELLS) / 2
        cells = cells[:, ((low - reach <= cells) & (cells <= high + reach)).all(axis=0)]
    sides = np.ptp(cells, axis=1) + 1
    longest = max(sides.max(), _FEWEST_CELLS)
    height, width = (math.ceil(max(side, _NARROWEST * longest) + 2 * margin * longest) for side in sides)
    row, column = (cells.min(axis=1) + cells.max(axis=1) + 1 - (height, width)) // 2
    return Window(int(row), int(column), height, width).overlap(limits) or grid.whole


def saved_maps(folder: SpeciesFolder, focus: Window) -> dict[str, Surface]:
    """The species' rasters, and close-ups of the `focus` if it is only a small part of them."""
    sides = {folder.suitability_sd: SMALL_SIDE, folder.disagreement: SMALL_SIDE}
    found = [folder.suitability, *(path for path in folder.maps if path != folder.suitability and path.is_file())]
    maps = {path.stem: Surface(*read_preview(path, sides.get(path, LARGE_SIDE))) for path in found}
    whole, grid = maps["suitability"], open_single(folder.suitability, "A preview").grid
    filled = np.multiply(whole.data_window.shape, grid.width / whole.grid.width)
    lost_detail = whole.grid.width < grid.width and np.prod(filled) < grid.height * grid.width / 4
    if np.prod(focus.shape) < _CLOSE_UP_BELOW * np.prod(filled) or lost_detail:
        maps["close_up"] = _close_up(folder.suitability, focus)
        if "probability" in maps:
            maps["probability_close_up"] = _close_up(folder.probability, focus)
    return maps


def _close_up(path: Path, window: Window) -> Surface:
    sample = LayerSample.read(open_single(path, "A preview"), window, LARGE_SIDE)
    return sample.surface(*sample.values.values())
