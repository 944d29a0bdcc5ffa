"""Give a table's rows the values of the cells that they lie in."""

import numpy as np

from maxent_sdm.data.arrays import Floats, Integers, Mask, Values
from maxent_sdm.data.sites import Sites
from maxent_sdm.io.rasters.areas import cell_areas_km2
from maxent_sdm.io.rasters.cells import read_cells
from maxent_sdm.io.rasters.stack import LayerStack
from maxent_sdm.io.rasters.study_area import StudyArea
from maxent_sdm.workflows.inputs.frame import Frame, bring_into
from maxent_sdm.workflows.inputs.misplaced import check_placement
from maxent_sdm.workflows.inputs.site_table import SiteTable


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
