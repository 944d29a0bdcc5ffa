"""A study whose variables are raster layers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.arrays import Floats, Integers, Mask, Values
from maxent_sdm.data.sites import Sites, Variable
from maxent_sdm.errors import InputError
from maxent_sdm.layers.cells import Cells, draw_background, read_cells
from maxent_sdm.layers.crs import cell_areas_km2, transform_points
from maxent_sdm.layers.stack import LayerStack, open_layers, stack_of
from maxent_sdm.layers.study_area import StudyArea, open_study_area
from maxent_sdm.records.placement import Frame, bring_into, check_placement
from maxent_sdm.records.site_table import SiteTable
from maxent_sdm.settings.settings import PathLike, Settings
from maxent_sdm.study.landscape import Landscape, background_columns, read_record_tables, require_rows
from maxent_sdm.study.variables import apparent_classes, warn_of_constant
from maxent_sdm.tables.source import require_path
from maxent_sdm.tables.table import open_table

_Layers = tuple[LayerStack, StudyArea | None, SiteTable | Sites]
_SITES_TRIED = 200


def raster_landscape(settings: Settings) -> Landscape:
    for path in filter(None, (settings.occurrences, settings.target_group)):
        require_path(Path(path))  # before the layers are read, which may take minutes
    stack, area, background = _varying_layers(settings)
    _warn_of_averaged_classes(stack, _sites_of(background))
    _warn_of_effort_as_variable(stack, settings.bias_grid)
    records, group = read_record_tables(settings)
    place_on_rasters(records, stack, settings.crs, area, _weighted(settings, stack))
    if group is not None:
        place_on_rasters(group, stack, settings.crs, area)
    variables = tuple(Variable(layer.name, layer.categorical) for layer in stack.layers)
    given, drawn = (background, None) if isinstance(background, SiteTable) else (None, background)
    return Landscape(variables, Frame.of_grid(stack.grid), records, group, given, drawn, stack, area)


def draw_around(landscape: Landscape, presences: Sequence[Sites], settings: Settings) -> list[Sites]:
    """A background for each species, within --buffer of its presences."""
    stack = landscape.stack
    assert stack is not None
    around = [(sites.x, sites.y) for sites in presences]
    draws = draw_background(
        stack, settings.background_size, settings.seed, area=landscape.area, around=around, buffer_km=settings.buffer
    )
    return [_as_sites(cells, stack, settings) for cells in draws]


def _varying_layers(settings: Settings) -> _Layers:
    """Start again without a constant layer, since its extent and its gaps must leave no trace."""
    constant: list[str] = []
    while True:
        with notices.collected(silent=True) as told:
            stack, area, background = _read_layers(settings, constant)
        sites = _sites_of(background)
        found = [name for name, values in sites.values.items() if values.min() == values.max()]
        if not found:
            break
        if len(found) == len(stack.names):
            raise InputError(
                f"Every layer ({', '.join(found)}) is constant over the {notices.counted(len(sites), 'site')}"
                " of the background, so there is nothing to fit. Check the layers and any --study-area."
            )
        constant += found
    for name in constant:
        warn_of_constant(name, on_rasters=True)
    for notice in told:
        notices.tell(notice)
    return stack, area, background


def _read_layers(settings: Settings, left_out: Sequence[str]) -> _Layers:
    stack = open_layers(
        settings.layer_paths,
        variables=settings.variables,
        exclude=(*settings.exclude, *left_out),
        categorical=settings.categorical,
        nodata=settings.nodata,
        align=settings.align,
    ).located(settings.crs)
    area = None if settings.study_area is None else open_study_area(settings.study_area, stack.grid, settings.nodata)
    if settings.background is None:
        cells = draw_background(stack, settings.background_size, settings.seed, area=area)
        return stack, area, _as_sites(cells, stack, settings)
    table = open_table(settings.background, (settings.x_column, settings.y_column))
    background = SiteTable.read("background point", table, background_columns(table, settings))
    place_on_rasters(background, stack, settings.crs, area)
    require_rows(background)
    return stack, area, background


def _sites_of(background: SiteTable | Sites) -> Sites:
    return background if isinstance(background, Sites) else background.sites(np.flatnonzero(background.fates.kept))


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
                f"--categorical {layer.name}."
            )


def _warn_of_effort_as_variable(stack: LayerStack, bias_grid: PathLike | None) -> None:
    for layer in stack.layers:
        if bias_grid is not None and layer.path.resolve() == Path(bias_grid).resolve():
            notices.warn(
                f"{bias_grid} is the --bias-grid and also one of the layers, so the map may show where people looked. "
                f"Unless that is meant, add --exclude {layer.name}."
            )


def _as_sites(cells: Cells, stack: LayerStack, settings: Settings) -> Sites:
    area = cell_areas_km2(stack.grid, cells.rows, cells.columns) if _weighted(settings, stack) else None
    return Sites(*stack.grid.centres(cells.rows, cells.columns), cells.values, area=area)


def _weighted(settings: Settings, stack: LayerStack) -> bool:
    return settings.area_weights and settings.background is None and stack.grid.geometry.geographic


def place_on_rasters(
    table: SiteTable, stack: LayerStack, crs: str | None, area: StudyArea | None = None, weighted: bool = False
) -> None:
    """Each cell is read once, however many rows lie in it. A row is in the study area if its cell's centre is."""
    grid, frame, fates = stack.grid, Frame.of_grid(stack.grid), table.fates
    convert = bring_into(frame, table, crs)
    rows, columns, inside = grid.cells_of(table.x, table.y)
    fates.drop(~inside, "off-grid")
    kept = np.flatnonzero(fates.kept)
    numbers, place = np.unique(rows[kept] * grid.width + columns[kept], return_inverse=True)
    rows, columns = np.divmod(numbers, grid.width)
    values = read_cells(stack, rows, columns)
    x, y = grid.centres(rows, columns)
    table.places = Sites(x, y, values, area=cell_areas_km2(grid, rows, columns) if weighted else None)
    table.place = np.zeros(len(fates), np.intp)
    table.place[kept] = place
    if area is not None:
        fates.drop(kept[~area.contains(x, y)[place]], "outside-study-area")
    drop_missing(table, kept)
    landed = np.zeros(len(fates), bool)
    landed[kept] = _complete(values)[place]
    missed = fates.having("impossible-coordinates", "off-grid", "no-data", "outside-study-area") & ~landed
    check_placement(table, landed, missed, frame, convert, lambda x, y: _complete(values_at(stack, x, y)))


def drop_missing(table: SiteTable, rows: Integers) -> None:
    values, place = table.places.values, table.place[rows]
    lacking = np.flatnonzero(~_complete(values)[place])
    for name in values:
        table.fates.drop(rows[lacking[np.isnan(values[name][place[lacking]])]], "no-data", name)


def values_at(stack: LayerStack, x: Floats, y: Floats) -> dict[str, Floats]:
    rows, columns, inside = stack.grid.cells_of(x, y)
    return read_cells(stack, np.where(inside, rows, -1), columns)


def _complete(values: Values) -> Mask:
    return np.logical_and.reduce([np.isfinite(column) for column in values.values()])
