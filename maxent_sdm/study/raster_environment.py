"""Variables that are raster layers, which may differ from period to period."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask, Values
from maxent_sdm.data.periods import Period
from maxent_sdm.layers.cells import read_cells, values_at
from maxent_sdm.layers.crs import cell_areas_km2
from maxent_sdm.layers.stack import LayerStack
from maxent_sdm.progress import tracked
from maxent_sdm.records.environment import Environment, Places, Rows
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.records import Records, RecordTable
from maxent_sdm.study.placement import PlacementCheck, place


@dataclass(frozen=True, eq=False, kw_only=True)
class RasterEnvironment(Environment):
    """A place is a cell in a period, which is read once however many rows lie in it."""

    stack: LayerStack
    """With dated layers, those of any one period."""
    by_period: Mapping[Period, LayerStack] = field(default_factory=dict)
    area_weights: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "periods", tuple(self.by_period))

    @property
    def names(self) -> tuple[str, ...]:
        return self.stack.names

    @property
    def quantities(self) -> tuple[str, ...]:
        return tuple(layer.name for layer in self.stack.layers if not layer.categorical)

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(file for stack in (self.stack, *self.by_period.values()) for file in stack.files))

    def stack_of(self, period: int) -> LayerStack:
        return self.by_period[self.periods[period]] if self.periods else self.stack

    def sample(self, rows: Rows) -> Places:
        grid = self.stack.grid
        row, column, _ = grid.cells_of(rows.x[rows.used], rows.y[rows.used])
        period = np.zeros(len(row), int) if rows.period is None else rows.period[rows.used]
        shape = (len(self.periods) or 1, grid.height, grid.width)
        places, place_of_used = np.unique(np.ravel_multi_index((period, row, column), shape), return_inverse=True)
        of_row = np.full(len(rows.used), -1)
        of_row[rows.used] = place_of_used
        period, row, column = np.unravel_index(places, shape)
        values: Values = {name: np.empty(len(places)) for name in self.names}
        needed = np.unique(period).tolist()
        for position in tracked(needed, "Reading periods", len(needed)):
            own = period == position
            for name, read in read_cells(self.stack_of(position), row[own], column[own]).items():
                values[name][own] = read
        x, y = grid.centres(row, column)
        return Places(x, y, of_row, values, self.areas(row, column), period if self.periods else None)

    def areas(self, rows: Integers, columns: Integers) -> Floats | None:
        """Of these cells, if sites are weighted by them."""
        return cell_areas_km2(self.stack.grid, rows, columns) if self.area_weights else None

    def has_data(self, x: Floats, y: Floats) -> Mask:
        return _complete(values_at(self.stack, x, y))

    def place(self, table: RecordTable, crs: str | None, filters: Filters) -> Records:
        """Screen a table's rows on the layers, and check that its coordinates are not swapped or in another system."""
        records = place(table, self, crs, filters)
        landed = np.append(_complete(records.values), False)[records.places.of_row]  # False for -1
        PlacementCheck(records, self.has_data, landed).run()
        return records


def _complete(values: Values) -> Mask:
    return np.logical_and.reduce([np.isfinite(column) for column in values.values()])
