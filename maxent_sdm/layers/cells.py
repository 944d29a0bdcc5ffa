"""The layers' values at some of their cells: chosen ones, evenly spaced ones for a picture, or a random draw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.data.hashing import Hashes, scramble
from maxent_sdm.geo.grid import Grid, Window
from maxent_sdm.layers.gdal import blaming, open_dataset, small_cache
from maxent_sdm.layers.missing import MissingData, NodataRule
from maxent_sdm.layers.reader import StackReader, reading
from maxent_sdm.layers.stack import LayerStack, open_single
from maxent_sdm.layers.study_area import StudyArea
from maxent_sdm.progress import tracked

Points = tuple[Floats, Floats]


@dataclass(frozen=True, eq=False)
class Cells:
    """Cells with data in every layer, row by row."""

    rows: Integers
    columns: Integers
    values: dict[str, Floats]

    def __len__(self) -> int:
        return len(self.rows)


def read_cells(stack: LayerStack, rows: Integers, columns: Integers, *, jobs: int | None = None) -> dict[str, Floats]:
    """Each layer's value at each cell; NaN where it is missing, or the cell is off the grid."""
    rows, columns = np.asarray(rows, np.int64), np.asarray(columns, np.int64)
    values: dict[str, Floats] = {name: np.full(len(rows), np.nan) for name in stack.names}
    on_grid = np.flatnonzero((rows >= 0) & (rows < stack.grid.height) & (columns >= 0) & (columns < stack.grid.width))
    if not len(on_grid):
        return values
    with reading(stack, jobs) as reader:

        def fill(members: Integers) -> None:
            row, column = rows[members], columns[members]
            box = Window(int(row.min()), int(column.min()), int(np.ptp(row)) + 1, int(np.ptp(column)) + 1)
            positions = (row - box.row) * box.width + column - box.column
            for name, patch in reader.read(box).items():
                valid = patch.valid.reshape(-1)[positions]
                values[name][members[valid]] = patch.at(positions[valid])

        tiling = reader.tiling
        windows = rows[on_grid] // tiling.height * tiling.across + columns[on_grid] // tiling.width
        order = np.argsort(windows, kind="stable")
        groups = np.split(on_grid[order], np.flatnonzero(np.diff(windows[order])) + 1)
        for _ in tracked(reader.map(fill, groups), "Reading layers", len(groups)):
            pass
    return values


def values_at(stack: LayerStack, x: Floats, y: Floats, *, jobs: int | None = None) -> dict[str, Floats]:
    """Each layer's value at each point; NaN where it is missing, or the point is off the grid."""
    rows, columns, inside = stack.grid.cells_of(x, y)
    return read_cells(stack, np.where(inside, rows, -1), columns, jobs=jobs)


def read_preview(path: str | Path, longest_side: int, window: Window | None = None) -> tuple[Floats, Grid]:
    """Evenly spaced cells, with NaN where data are missing, and the coarser grid that they stand for.

    Large maps that sdm wrote are read from their overviews, and any other raster is streamed.
    """
    stack = open_single(path, "A preview")
    window = window or stack.grid.whole
    grid, layer = stack.grid.part(window), stack.layers[0]
    step = max(max(grid.width, grid.height) / longest_side, 1)
    height, width = (min(math.ceil(count / step), longest_side) for count in (grid.height, grid.width))
    size = grid.cell_size[0] * grid.width / width, grid.cell_size[1] * grid.height / height
    coarse = replace(grid, cell_size=size, width=width, height=height, crs_geometry=grid.geometry)
    raster = layer.raster
    if raster.decoder == "gdal" and not (raster.south_up or raster.east_first or layer.masked or layer.alpha):
        with small_cache(), blaming(layer.path), open_dataset(raster.address) as dataset:
            if dataset.overviews(layer.band):
                spans = tuple((span.start, span.stop) for span in window.within(stack.grid.whole))
                stored = dataset.read(layer.band, out_shape=(height, width), window=spans).view(layer.dtype)
                valid = MissingData(layer, NodataRule(), lambda: iter([stored])).valid(stored)
                return np.where(valid, stored.astype(np.float64) * layer.scale + layer.offset, np.nan), coarse
    return _sampled(stack, window, height, width), coarse


def _sampled(stack: LayerStack, window: Window, height: int, width: int) -> Floats:
    rows = window.row + ((np.arange(height) + 0.5) * window.height / height).astype(np.int64)
    columns = window.column + ((np.arange(width) + 0.5) * window.width / width).astype(np.int64)
    values = read_cells(stack, np.repeat(rows, width), np.tile(columns, height), jobs=1)
    return values[stack.names[0]].reshape(height, width)


def draw_background(
    stack: LayerStack, size: int, seed: int, *, area: StudyArea | None = None, jobs: int | None = None
) -> Cells:
    """A uniform draw of `size` complete cells whose centres are in `area`; all of them if there are fewer.

    The cells with the lowest hashes are taken, so a draw depends on the grid, the mask and the seed alone.
    """
    with reading(stack, jobs) as reader:
        (cells,) = _drawn(reader, [_Draw(size, None)], area, seed)
        if not cells and (fault := reader.no_complete_cell(stack.names)):
            raise fault
    if not cells and area is not None:
        raise area.holds_no_data()
    return cells


def draw_around(
    stack: LayerStack, size: int, seed: int, around: Sequence[Points], km: float, *, area: StudyArea | None = None
) -> list[Cells]:
    """As `draw_background`, for each set of points, within `km` of them. Such a draw may be empty."""
    with reading(stack) as reader:
        return _drawn(reader, [_Draw(size, _Buffer(stack.grid, points, km)) for points in around], area, seed)


def _drawn(reader: StackReader, draws: Sequence["_Draw"], area: StudyArea | None, seed: int) -> list[Cells]:
    """One pass over the layers serves all the draws."""
    stack = reader.stack
    windows = [window for window in reader.tiling if area is None or area.may_touch(stack.grid.part(window))]
    offers = reader.map(lambda window: _offers(reader, window, draws, area, seed), windows)
    for window_offers in tracked(offers, "Drawing the background", len(windows)):
        for draw, offer in window_offers:
            draw.add(offer)
    return [draw.result(stack) for draw in draws]


class _Buffer:
    def __init__(self, grid: Grid, points: Points, km: float) -> None:
        from scipy.spatial import KDTree

        self._geometry = grid.geometry
        self._tree = KDTree(self._geometry.points(*points))
        self._reach = self._geometry.chord(km) * (1 + 1e-12)

    def reaches(self, centre: Floats, radius: float) -> bool:
        return bool(self._tree.query(centre)[0] <= self._reach + radius)

    def contains(self, x: Floats, y: Floats) -> Mask:
        return np.isfinite(self._tree.query(self._geometry.points(x, y), distance_upper_bound=self._reach)[0])


@dataclass(frozen=True, eq=False)
class _Offer:
    hashes: Hashes
    numbers: Integers
    values: Floats
    """A row per cell and a column per layer."""


class _Draw:
    """The cells with the lowest hashes so far."""

    def __init__(self, size: int, buffer: _Buffer | None) -> None:
        self.size, self.buffer = size, buffer
        self.ceiling = np.uint64(2**64 - 1)
        """No cell with a higher hash can be drawn. It only falls, so a thread may use a stale one."""
        self._offers: list[_Offer] = []
        self._held = 0

    def add(self, offer: _Offer) -> None:
        self._offers.append(offer)
        self._held += len(offer.hashes)
        if self._held > 1.5 * self.size:
            self.ceiling = self._trimmed().hashes.max()

    def result(self, stack: LayerStack) -> Cells:
        if not self._offers:
            return Cells(np.empty(0, np.int64), np.empty(0, np.int64), {name: np.empty(0) for name in stack.names})
        kept, self._offers = self._trimmed(), []
        order = np.argsort(kept.numbers)
        rows, columns = np.divmod(kept.numbers[order], stack.grid.width)
        return Cells(rows, columns, {name: kept.values[order, at] for at, name in enumerate(stack.names)})

    def _trimmed(self) -> _Offer:
        hashes = np.concatenate([offer.hashes for offer in self._offers])
        lowest = np.argpartition(hashes, min(self.size, len(hashes)) - 1)[: self.size]
        numbers = np.concatenate([offer.numbers for offer in self._offers])[lowest]
        kept = _Offer(hashes[lowest], numbers, np.concatenate([offer.values for offer in self._offers])[lowest])
        self._offers, self._held = [kept], len(lowest)
        return kept


def _offers(
    reader: StackReader, window: Window, draws: Sequence[_Draw], area: StudyArea | None, seed: int
) -> list[tuple[_Draw, _Offer]]:
    """What one window can add to each draw."""
    grid = reader.stack.grid
    centre, radius = _enclosing_ball(grid.part(window))
    near = [draw for draw in draws if draw.buffer is None or draw.buffer.reaches(centre, radius)]
    found = reader.read_around(reader.stack.names[0], window) if near else None
    if found is None:
        return []
    window, patches = found
    positions = np.flatnonzero(np.logical_and.reduce([patch.valid for patch in patches.values()]))
    rows, columns = window.cells(positions)
    numbers = rows * grid.width + columns
    hashes = scramble(numbers.astype(np.uint64), seed)
    ranked = np.flatnonzero(hashes <= max(draw.ceiling for draw in near))
    ranked = ranked[np.argsort(hashes[ranked])]
    ranked_hashes, (x, y) = hashes[ranked], grid.centres(rows[ranked], columns[ranked])
    offers = []
    for draw in near:
        tests = [region.contains for region in (draw.buffer, area) if region is not None]
        count = int(np.searchsorted(ranked_hashes, draw.ceiling, side="right"))
        chosen = ranked[_first_inside(x[:count], y[:count], tests, draw.size)]
        if len(chosen):
            values = np.column_stack([patches[name].at(positions[chosen]) for name in reader.stack.names])
            offers.append((draw, _Offer(hashes[chosen], numbers[chosen], values)))
    return offers


def _first_inside(x: Floats, y: Floats, tests: Sequence[Callable[[Floats, Floats], Mask]], size: int) -> Integers:
    """The positions of the first `size` points that pass the tests, which are slow, so no more are tried."""
    found, step = np.empty(0, np.intp), max(2 * size, 2**15)
    for start in range(0, len(x), step):
        passing = np.arange(start, min(start + step, len(x)))
        for test in tests:
            passing = passing[test(x[passing], y[passing])]
        found = np.concatenate([found, passing])
        if len(found) >= size:
            break
    return found[:size]


def _enclosing_ball(grid: Grid) -> tuple[Floats, float]:
    """In the space of `Geometry.points`."""
    west, south, east, north = grid.bounds
    x, y = np.meshgrid(np.linspace(west, east, 9), np.linspace(south, north, 9))
    points = grid.geometry.points(x.ravel(), y.ravel())
    centre = points[len(points) // 2]
    return centre, 1.1 * float(np.linalg.norm(points - centre, axis=1).max())
