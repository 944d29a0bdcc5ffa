"""Reading a study whose variables are raster layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Integers, Mask, Values
from maxent_sdm.data.sites import Sites, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.layers.cells import Cells, draw_around, draw_background, read_cells, values_at
from maxent_sdm.layers.crs import cell_areas_km2, transform_points
from maxent_sdm.layers.stack import LayerStack, open_layers, stack_of
from maxent_sdm.layers.study_area import open_study_area
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.frame import Frame
from maxent_sdm.records.records import Environment, Places, Records, RecordTable, Role
from maxent_sdm.records.screening import require_usable
from maxent_sdm.settings.options import PathLike
from maxent_sdm.study.effort import BiasGrid
from maxent_sdm.study.inputs import InputOptions, Inputs, open_background, read_record_tables
from maxent_sdm.study.placement import PlacementCheck, place
from maxent_sdm.study.variables import apparent_classes, warn_of_constant
from maxent_sdm.tables.source import require_path

_SITES_TRIED = 200


@dataclass(frozen=True, eq=False, kw_only=True)
class RasterEnvironment(Environment):
    """Variables that are layers. A place is a cell, which is read once however many rows lie in it."""

    stack: LayerStack
    area_weights: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return self.stack.names

    def locate(self, records: Records) -> Places:
        grid, kept = self.stack.grid, np.flatnonzero(records.kept)
        rows, columns, _ = grid.cells_of(records.x[kept], records.y[kept])
        cells, cell_of_kept = np.unique(rows * grid.width + columns, return_inverse=True)
        of_row = np.full(len(records), -1)
        of_row[kept] = cell_of_kept
        return Places(*grid.centres(*np.divmod(cells, grid.width)), of_row)

    def values_at(self, records: Records) -> Values:
        return read_cells(self.stack, *self._cells_centred_on(records.places.x, records.places.y))

    def areas_at(self, x: Floats, y: Floats) -> Floats | None:
        return cell_areas_km2(self.stack.grid, *self._cells_centred_on(x, y)) if self.area_weights else None

    def _cells_centred_on(self, x: Floats, y: Floats) -> tuple[Integers, Integers]:
        """Unlike `Grid.cells_of` it never wraps, which matters on a grid that spans more than 360 degrees."""
        grid = self.stack.grid
        across, down = grid.cell_size
        return ((grid.north - y) // down).astype(np.int64), ((x - grid.west) // across).astype(np.int64)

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

    def __init__(self, environment: RasterEnvironment, size: int, seed: int) -> None:
        self._environment, self._size, self._seed = environment, size, seed
        self.cells = self._as_sites(draw_background(environment.stack, size, seed, area=environment.study_area))
        """The draw over the whole area, without effort."""

    def whole(self) -> Sites:
        return self._with_effort([self.cells])[0]

    def around(self, presences: Sequence[Sites], km: float) -> list[Sites]:
        """A draw for each set of presences, within `km` of them. It does not depend on the other sets."""
        stack, area = self._environment.stack, self._environment.study_area
        points = [(sites.x, sites.y) for sites in presences]
        draws = draw_around(stack, self._size, self._seed, points, km, area=area)
        with notices.collected(silent=True):  # the whole background has already shown the gaps in the bias grid
            return self._with_effort([self._as_sites(cells) for cells in draws])

    def _as_sites(self, cells: Cells) -> Sites:
        x, y = self._environment.stack.grid.centres(cells.rows, cells.columns)
        return Sites(x, y, cells.values, area=self._environment.areas_at(x, y))

    def _with_effort(self, draws: list[Sites]) -> list[Sites]:
        effort = self._environment.effort
        return effort.added_to(draws) if isinstance(effort, BiasGrid) else draws


def read_raster_inputs(options: InputOptions) -> Inputs:
    """Read a study with --layers."""
    for path in filter(None, (options.occurrences, options.target_group, options.survey)):
        require_path(Path(path))  # before the layers are read, which may take minutes
    environment, background = _read_varying_layers(options)
    stack = environment.stack
    _warn_of_averaged_classes(stack, _sites_with_data(background))
    _warn_of_effort_as_variable(stack, options.bias_grid)
    return read_record_tables(options, not_species=(*stack.names, *options.variables.excluded)).as_inputs(
        lambda table: environment.place(table, options.tables.crs, options.filters),
        tuple(Variable(layer.name, layer.categorical, origin=layer.origin) for layer in stack.layers),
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
        warn_of_constant(name, on_rasters=True)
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
        nodata=nodata,
        align=options.align,
        time_step=options.time_step,
    ).located(options.tables.crs)
    frame = Frame.of_grid(stack.grid)
    return RasterEnvironment(
        frame=frame,
        study_area=None if options.study_area is None else open_study_area(options.study_area, stack.grid, nodata),
        effort=options.open_effort(frame),
        stack=stack,
        area_weights=options.area_weights and options.background is None and frame.geometry.geographic,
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


def _warn_of_averaged_classes(stack: LayerStack, sites: Sites) -> None:
    """Once resampled, codes no longer look like classes, so the layer's own cells are read."""
    for layer in stack.layers:
        if stack.shifts[layer.name] is not None or layer.categorical:
            continue
        step, own_crs = max(len(sites) // _SITES_TRIED, 1), layer.raster.grid.crs
        x, y = sites.x[::step], sites.y[::step]
        if stack.grid.crs and own_crs:
            x, y = transform_points(x, y, stack.grid.crs, own_crs)
        with notices.collected(silent=True):
            values = values_at(stack_of([layer], stack.nodata.value, None), x, y)[layer.name]
        if apparent_classes(values[np.isfinite(values)]):
            notices.warn(
                f"{layer.name} has only a few values, all whole, and --align averages them. If they are classes, add "
                f"--categorical {layer.name}.",
                "averaged-classes",
            )


def _warn_of_effort_as_variable(stack: LayerStack, bias_grid: PathLike | None) -> None:
    for layer in stack.layers:
        if bias_grid is not None and layer.path.resolve() == Path(bias_grid).resolve():
            notices.warn(
                f"{bias_grid} is the --bias-grid and also one of the layers, so the map may show where people looked. "
                f"Unless that is meant, add --exclude {layer.name}.",
                "effort-as-variable",
            )


def _complete(values: Values) -> Mask:
    return np.logical_and.reduce([np.isfinite(column) for column in values.values()])
