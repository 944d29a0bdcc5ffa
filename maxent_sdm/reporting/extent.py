"""The results of `sdm extent` as maps: on a page, and in a GeoPackage for a GIS."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import shapely
from pyogrio.raw import write

from maxent_sdm.arrays import Floats, Integers
from maxent_sdm.atomic import replacing
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.geo.grid import WGS84
from maxent_sdm.notices import Notice
from maxent_sdm.progress import tracked
from maxent_sdm.records.extent import SpeciesExtent
from maxent_sdm.reporting.drawing import style
from maxent_sdm.reporting.drawing.chart import Chart, Picture, draw_chart
from maxent_sdm.reporting.drawing.maps import WIDE, map_panel
from maxent_sdm.reporting.drawing.overlays import Outline, Points
from maxent_sdm.reporting.page import warning_on_failure, write_page
from maxent_sdm.reporting.species.record_map import ground_around
from maxent_sdm.reporting.surface import evenly_spaced
from maxent_sdm.store.run_record import without_folders

_MOST_MAPPED, _MOST_POINTS, _OUTERMOST, _DEGREES_WITH_CELLS = 12, 2000, 5, 3


def write_extent_report(path: Path, species: list[SpeciesExtent], told: list[Notice], inputs: list[Path]) -> None:
    with warning_on_failure("The report"):
        smallest = sorted((one for one in species if len(one.rows)), key=lambda one: one.row["eoo_km2"])[:_MOST_MAPPED]
        outermost = {one: one.outermost(_OUTERMOST) for one in smallest}
        maps = {one: _map(one, outermost[one]) for one in tracked(smallest, "Drawing", len(smallest))}
        told = [notice._replace(text=without_folders(notice.text, inputs)) for notice in dict.fromkeys(told)]
        write_page(path, "extent.html", species=species, outermost=outermost, maps=maps, told=told)


def _map(one: SpeciesExtent, outermost: list[tuple[Integers, float]]) -> list[Picture]:
    hull, cells = one.footprint.hull(), one.footprint.cells()
    ground = ground_around([Points("", *np.vstack([hull, cells.reshape(-1, 2)]).T)], Geometry(), on_earth=True)
    shown = evenly_spaced(min(len(one.rows), _MOST_POINTS), len(one.rows))
    points, outlines = [Points("Records", one.lon[shown], one.lat[shown], style.BLUE, outlined=False)], []
    if corners := [site[0] for site, _ in outermost]:
        points.append(Points("Most effect on the EOO", one.lon[corners], one.lat[corners], style.YELLOW, "D"))
        outlines.append(Outline("Extent of occurrence", [np.unwrap(hull, axis=0, period=360)]))
    if ground.grid.width * ground.grid.cell_size[0] < _DEGREES_WITH_CELLS:
        outlines.append(Outline("Occupied 2 km cells", list(cells[:, [0, 1, 2, 3, 0]]), style.BLACK, width=0.5))
    panel = map_panel("", ground, None, species=one.name, points=points, outlines=outlines, width=WIDE)
    return draw_chart(Chart([panel]))


def write_extent_layers(path: Path, species: list[SpeciesExtent]) -> None:
    """In degrees from -180 to 180. Where the places lie on one line, the occupied cells stand in for the hull."""
    names, hulls, cells = np.array([one.name for one in species], object), [], []
    for one in tracked(species, "Outlining", len(species)):
        cells.append(_polygons(one.footprint.cells()))
        ring = one.footprint.hull()
        hulls.append(_polygons(ring[None])[0] if len(ring) else shapely.union_all(cells[-1]))
    lon, lat, years = (np.concatenate([getattr(one, name) for one in species]) for name in ("lon", "lat", "years"))
    records = {"species": names.repeat([len(one.rows) for one in species])}
    records |= {"row": np.hstack([one.rows for one in species]), "first_year": years[:, 0], "last_year": years[:, 1]}
    areas = {name: np.array([one.row[name] for one in species]) for name in ("eoo_km2", "aoo_km2")}
    layers = {
        "eoo": ("MultiPolygon", hulls, {"species": names, **areas}),
        "aoo": ("MultiPolygon", np.concatenate(cells), {"species": names.repeat(list(map(len, cells)))}),
        "records": ("Point", shapely.points(lon - 360 * np.round(lon / 360), lat), records),
    }
    # pyogrio takes a path apart at marks such as ! and ;, so it is never given the user's.
    with tempfile.TemporaryDirectory() as folder, replacing(path) as partial:
        file = Path(folder, path.name)
        for layer, (kind, shapes, fields) in tracked(layers.items(), "Writing layers", len(layers)):
            options = {"layer": layer, "geometry_type": kind, "crs": WGS84, "promote_to_multi": kind != "Point"}
            write(str(file), shapely.to_wkb(shapes), list(fields.values()), list(fields), **options, VERSION="1.2")
        shutil.copyfile(file, partial)


def _polygons(rings: Floats) -> np.ndarray:
    """One for each ring, cut in two where it crosses the antimeridian."""
    shapes, lon = np.asarray(shapely.polygons(rings)), rings[..., 0]
    for at in np.flatnonzero((abs(lon).max(axis=1) > 180) | (np.ptp(lon, axis=1) > 180)):
        x, y = np.vstack([rings[at], rings[at, :1]]).T
        x = np.unwrap(x, period=360)
        if abs(x[-1] - x[0]) > 180:  # it circles a pole
            x, y = np.append(x, x[[-1, 0]]), np.append(y, [np.copysign(90, y.mean())] * 2)
        turns = [shapely.Polygon(np.column_stack([x + turn, y])).buffer(0) for turn in range(-720, 721, 360)]
        shapes[at] = shapely.union_all(shapely.intersection(turns, shapely.box(-180, -90, 180, 90))).buffer(0)
    return shapes
