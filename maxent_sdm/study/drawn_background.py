"""Background cells drawn at random from the layers, within any study area."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats
from maxent_sdm.data.hashing import seed_for
from maxent_sdm.data.sites import Sites
from maxent_sdm.layers.cells import Cells, draw_around, draw_background
from maxent_sdm.layers.sea import open_land
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.layers.study_area import StudyArea, overlap
from maxent_sdm.progress import tracked
from maxent_sdm.records.records import Records
from maxent_sdm.study.effort import BiasGrid
from maxent_sdm.study.raster_environment import RasterEnvironment

USUAL_SIZE, _CELLS_PER_RECORD, _LARGEST_SIZE = 10_000, 5, 320_000
_ENOUGH_FOR_A_PERIOD = 1000


class Draw(NamedTuple):
    """Which background cells a species is given."""

    size: int
    land_only: bool
    zone: StudyArea | None = None
    """Only cells inside it."""


class DrawnBackground:
    """With dated layers, each period that has records gets a part of a draw, from its own layers."""

    def __init__(self, environment: RasterEnvironment, size: int | None, seed: int) -> None:
        self._environment, self._size, self._seed = environment, size, seed
        self._land: StudyArea | None = None
        self._shares = np.zeros(len(environment.periods))
        cells = draw_background(environment.stack, size or USUAL_SIZE, seed, area=environment.study_area)
        self.cells = self._as_sites(cells)
        """The usual draw over the whole area, of one period and without effort."""

    def find_land(self, records: tuple[Floats, Floats]) -> None:
        """If the layers have values at sea. The cells of these land species' records always count as land."""
        self._land = open_land(self._environment.stack, records)

    def share_among_periods(self, tables: Iterable[Records]) -> None:
        """As the kept rows of these tables are."""
        for records in tables:
            if records.periods is not None and records.kept.any():
                counts = np.bincount(records.periods[records.kept], minlength=len(self._shares))
                self._shares = np.maximum(self._shares, counts / counts.sum())

    def draw_for(self, records: int, land_only: bool = False) -> Draw:
        """Enough cells for a species of this many records. Sizes double, so that many species share a draw."""
        size = self._size or USUAL_SIZE
        while self._size is None and size < min(_CELLS_PER_RECORD * records, _LARGEST_SIZE):
            size *= 2
        return Draw(size, land_only and self._land is not None)

    def whole(self, draw: Draw) -> Sites:
        usual = self.draw_for(0)
        has_every_cell = len(self.cells) < usual.size and not draw.land_only and draw.zone is None
        if not self._shares.any() and (draw == usual or has_every_cell):
            return self._with_effort([self.cells])[0]
        area = self._area(draw)
        return self._drawn(draw, lambda stack, size, seed: [draw_background(stack, size, seed, area=area)])[0]

    def around(self, presences: Sequence[Sites], km: float, draw: Draw) -> list[Sites]:
        """A draw for each set of presences, within `km` of them. It does not depend on the other sets."""
        points, area = [(sites.x, sites.y) for sites in presences], self._area(draw)
        with notices.collected(silent=True):  # the whole background has already shown the gaps in the bias grid
            return self._drawn(draw, lambda stack, size, seed: draw_around(stack, size, seed, points, km, area=area))

    def _drawn(self, draw: Draw, from_layers: Callable[[LayerStack, int, int], list[Cells]]) -> list[Sites]:
        environment, periods = self._environment, np.flatnonzero(self._shares).tolist()
        if not periods:
            return self._with_effort(list(map(self._as_sites, from_layers(environment.stack, draw.size, self._seed))))
        # Even a period of few records may hold all those of one species.
        least, by_period = min(_ENOUGH_FOR_A_PERIOD, 2 * draw.size / len(periods), draw.size), []
        for period in tracked(periods, "Drawing each period's background", len(periods)):
            size = math.ceil(max(draw.size * self._shares[period], least))
            drawn = from_layers(
                environment.stack_of(period), size, seed_for(self._seed, environment.periods[period].name)
            )
            by_period.append([replace(self._as_sites(cells), period=np.full(len(cells), period)) for cells in drawn])
        return self._with_effort([reduce(Sites.followed_by, parts) for parts in zip(*by_period, strict=True)])

    def _area(self, draw: Draw) -> StudyArea | None:
        return overlap(overlap(draw.zone, self._environment.study_area), self._land if draw.land_only else None)

    def _as_sites(self, cells: Cells) -> Sites:
        x, y = self._environment.stack.grid.centres(cells.rows, cells.columns)
        return Sites(x, y, cells.values, area=self._environment.areas(cells.rows, cells.columns))

    def _with_effort(self, draws: list[Sites]) -> list[Sites]:
        effort = self._environment.effort
        return effort.added_to(draws) if isinstance(effort, BiasGrid) else draws
