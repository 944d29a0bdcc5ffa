"""Reading a study whose variables are raster layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Integers, Mask, Values
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError
from maxent_sdm.layers.cells import Cells, draw_around, draw_background, read_cells, values_at
from maxent_sdm.layers.crs import cell_areas_km2, has_unequal_cells
from maxent_sdm.layers.sea import open_land
from maxent_sdm.layers.stack import LayerStack, open_layers
from maxent_sdm.layers.study_area import StudyArea, open_study_area, overlap
from maxent_sdm.records.environment import Environment, Places, Rows
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.frame import Frame
from maxent_sdm.records.records import Records, RecordTable, Role
from maxent_sdm.records.screening import require_usable
from maxent_sdm.study.background import Draw
from maxent_sdm.study.effort import BiasGrid
from maxent_sdm.study.inputs import InputOptions, Inputs, open_background, read_record_tables
from maxent_sdm.study.placement import PlacementCheck, place
from maxent_sdm.study.variables import tell_of_constant
from maxent_sdm.tables.source import require_path

USUAL_SIZE, _CELLS_PER_RECORD, _LARGEST_SIZE = 10_000, 5, 320_000


@dataclass(frozen=True, eq=False, kw_only=True)
class RasterEnvironment(Environment):
    """Variables that are layers. A place is a cell, which is read once however many rows lie in it."""

    stack: LayerStack
    area_weights: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return self.stack.names

    @property
    def quantities(self) -> tuple[str, ...]:
        return tuple(layer.name for layer in self.stack.layers if not layer.categorical)

    def sample(self, rows: Rows) -> Places:
        grid = self.stack.grid
        row, column, _ = grid.cells_of(rows.x[rows.used], rows.y[rows.used])
        cells, cell_of_used = np.unique(row * grid.width + column, return_inverse=True)
        of_row = np.full(len(rows.used), -1)
        of_row[rows.used] = cell_of_used
        row, column = np.divmod(cells, grid.width)
        return Places(*grid.centres(row, column), of_row, read_cells(self.stack, row, column), self.areas(row, column))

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


class DrawnBackground:
    """Background cells drawn at random from the layers, within any study area."""

    def __init__(self, environment: RasterEnvironment, size: int | None, seed: int) -> None:
        self._environment, self._size, self._seed = environment, size, seed
        self._land: StudyArea | None = None
        self.cells = self._drawn(self.draw_for(0))
        """The usual draw over the whole area, without effort."""

    def find_land(self, records: tuple[Floats, Floats]) -> None:
        """If the layers have values at sea. The cells of these land species' records always count as land."""
        self._land = open_land(self._environment.stack, records)

    def draw_for(self, records: int, land_only: bool = False) -> Draw:
        """Enough cells for a species of this many records. Sizes double, so that many species share a draw."""
        size = self._size or USUAL_SIZE
        while self._size is None and size < min(_CELLS_PER_RECORD * records, _LARGEST_SIZE):
            size *= 2
        return Draw(size, land_only and self._land is not None)

    def whole(self, draw: Draw) -> Sites:
        usual = self.draw_for(0)
        has_every_cell = len(self.cells) < usual.size and not draw.land_only
        return self._with_effort([self.cells if draw == usual or has_every_cell else self._drawn(draw)])[0]

    def around(self, presences: Sequence[Sites], km: float, draw: Draw) -> list[Sites]:
        """A draw for each set of presences, within `km` of them. It does not depend on the other sets."""
        points = [(sites.x, sites.y) for sites in presences]
        draws = draw_around(self._environment.stack, draw.size, self._seed, points, km, area=self._area(draw))
        with notices.collected(silent=True):  # the whole background has already shown the gaps in the bias grid
            return self._with_effort([self._as_sites(cells) for cells in draws])

    def _drawn(self, draw: Draw) -> Sites:
        return self._as_sites(draw_background(self._environment.stack, draw.size, self._seed, area=self._area(draw)))

    def _area(self, draw: Draw) -> StudyArea | None:
        return overlap(self._environment.study_area, self._land if draw.land_only else None)

    def _as_sites(self, cells: Cells) -> Sites:
        x, y = self._environment.stack.grid.centres(cells.rows, cells.columns)
        return Sites(x, y, cells.values, area=self._environment.areas(cells.rows, cells.columns))

    def _with_effort(self, draws: list[Sites]) -> list[Sites]:
        effort = self._environment.effort
        return effort.added_to(draws) if isinstance(effort, BiasGrid) else draws


def read_raster_inputs(options: InputOptions) -> Inputs:
    """Read a study with --layers."""
    for path in filter(None, (*options.occurrences, *options.target_group, options.survey)):
        require_path(Path(path))  # before the layers are read, which may take minutes
    environment, background = _read_varying_layers(options)
    stack = environment.stack
    return read_record_tables(options, not_species=(*stack.names, *options.variables.excluded)).as_inputs(
        lambda table: environment.place(table, options.tables.crs, options.filters),
        tuple(layer.variable for layer in stack.layers),
        background,
        stack,
    )


def _read_varying_layers(options: InputOptions) -> tuple[RasterEnvironment, Records | DrawnBackground]:
    """Read the layers and the background. Start again without a constant layer, whose gaps must leave no trace."""
    constant: list[str] = []
    while True:
        with notices.collected(silent=True) as held_back:
            environment = _open_environment(options, constant)
            background = _read_background(options, environment)
        sites = _sites_with_data(background)
        found = [name for name, values in sites.values.items() if values.min() == values.max()]
        if not found:
            break
        if len(found) == len(environment.stack.names):
            raise InputError(
                f"Every layer ({', '.join(found)}) is constant over the {notices.counted(len(sites), 'site')}"
                " of the background, so there is nothing to fit. Check the layers and any --study-area."
            )
        constant += found
    for name in constant:
        tell_of_constant(name, on_rasters=True)
    for notice in held_back:
        notices.tell(notice)
    return environment, background


def _open_environment(options: InputOptions, left_out: Sequence[str]) -> RasterEnvironment:
    nodata = options.tables.nodata
    stack = open_layers(
        options.layers,
        variables=options.variables.named,
        exclude=(*options.variables.excluded, *left_out),
        categorical=options.variables.categorical,
        continuous=options.variables.continuous,
        nodata=nodata,
        align=options.align,
        time_step=options.time_step,
    ).located(options.tables.crs)
    frame = Frame.of_grid(stack.grid)
    return RasterEnvironment(
        frame=frame,
        study_area=open_study_area(options.study_area, stack.grid, nodata) if options.study_area else None,
        effort=options.open_effort(frame),
        stack=stack,
        area_weights=options.area_weights and options.background is None and has_unequal_cells(stack.grid),
    )


def _read_background(options: InputOptions, environment: RasterEnvironment) -> Records | DrawnBackground:
    if options.background is None:
        return DrawnBackground(environment, options.background_size, options.seed)
    table, columns = open_background(options.background, options.tables)
    points = environment.place(RecordTable.read(table, Role.BACKGROUND, columns), options.tables.crs, options.filters)
    require_usable(points)
    return points


def _sites_with_data(background: Records | DrawnBackground) -> Sites:
    """The layers are judged on these, whatever the effort."""
    if isinstance(background, DrawnBackground):
        return background.cells
    return background.sites(np.flatnonzero(background.account.having("kept", "no-effort")))


def _complete(values: Values) -> Mask:
    return np.logical_and.reduce([np.isfinite(column) for column in values.values()])
