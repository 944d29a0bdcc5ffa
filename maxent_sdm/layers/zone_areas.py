"""One of the zones of a file, as a study area."""

import shapely

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.study_area import StudyArea
from maxent_sdm.layers.zones import Zones


class ZoneArea(StudyArea):
    def __init__(self, zones: Zones, number: int, grid: Grid) -> None:
        self.files, self._grid = zones.files, grid
        self._outline = shapely.to_wkb(shapely.union_all(zones.shapes[zones.owners == number]))

    def contains(self, x: Floats, y: Floats) -> Mask:
        grid, shape = self._grid, shapely.from_wkb(self._outline)  # a copy, since a prepared shape serves one thread
        shapely.prepare(shape)
        east = (x - grid.west) % 360 if grid.geometry.geographic else x - grid.west
        return shapely.intersects_xy(shape, east / grid.cell_size[0], (grid.north - y) / grid.cell_size[1])
