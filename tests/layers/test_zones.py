"""Files of zones, and the cells that they cover."""

import io
import shutil
import tracemalloc
import zipfile

import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose
from pyogrio import raw

from maxent_sdm.errors import InputError
from maxent_sdm.geo.grid import Grid
from maxent_sdm.layers.study_area import open_study_area
from maxent_sdm.layers.zones import open_zones
from tests.support.rasters import box, write_geojson

GRID = Grid(0, 20, (1, 1), 20, 20)


def write_shapes(path, shapes, crs="EPSG:4326", **columns):
    path.parent.mkdir(exist_ok=True)
    values = [np.array(each, object) for each in columns.values()]
    raw.write(path, shapely.to_wkb(shapes), values, list(columns), geometry_type=shapes[0].geom_type, crs=crs)
    return path


def zipped(folder):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for part in folder.iterdir():
            archive.write(part, part.name)
    return packed.getvalue()


def test_files_in_two_systems_are_joined(tmp_path):
    first = write_shapes(tmp_path / "a.gpkg", [shapely.box(1, 1, 2, 2)], NAME=["west"])
    second = write_shapes(tmp_path / "b.gpkg", [shapely.box(5e5, 1e6, 6e5, 1.1e6)], "EPSG:32633", name=["east"])
    zones = open_zones([first, second], None, GRID)
    assert zones.names == ("west", "east") and zones.files == (first, second)
    assert_allclose(zones.km2, [12_305, 10_007], rtol=1e-3)
    area = open_study_area([first, second], GRID)
    assert area.contains(np.array([1.5, 15.5, 8]), np.array([1.5, 9.5, 5])).tolist() == [True, True, False]


def test_a_protected_planet_download(tmp_path, told):
    kinds = [("Designated", "Park"), ("Proposed", "Park"), ("Designated", "UNESCO-MAB Biosphere Reserve")]
    points = shapely.points([[5, 15], [6, 6]])
    status, designation = zip(*kinds, strict=True)
    with zipfile.ZipFile(tmp_path / "WDPA.zip", "w") as download:
        for part in range(3):
            shapes, folder = [shapely.box(part, row, part + 1, row + 1) for row in range(3)], tmp_path / str(part)
            names = [f"site {part}{row}" for row in range(3)]
            write_shapes(
                folder / "polygons.shp", shapes, WDPAID=names, NAME=names, STATUS=status, DESIG_ENG=designation
            )
            write_shapes(folder / "points.shp", points, WDPAID=["p", "q"], NAME=["p", "q"], REP_AREA=["900", "0"])
            download.writestr(f"WDPA_{part}.zip", zipped(folder))
    zones = open_zones(tmp_path / "WDPA.zip", None, GRID)
    assert zones.names == ("p", "site 00", "site 10", "site 20") and zones.km2[0] == pytest.approx(900, rel=1e-4)
    assert "(6 in WDPA.zip) were left out" in told() and "1 site with neither" in told()
    area = open_study_area(tmp_path / "WDPA.zip", GRID)
    assert area.contains(np.array([2.5, 2.5]), np.array([0.5, 1.5])).tolist() == [True, False]


@pytest.mark.parametrize("given", ["WDPA.zip", "download", "download/WDPA.gdb"])
def test_protected_planets_geodatabase(tmp_path, given):
    (tmp_path / "download").mkdir()
    layers = {"poly": [shapely.box(1, 1, 2, 2), shapely.box(3, 3, 4, 4)], "point": shapely.points([[5, 15], [9, 9]])}
    for layer, shapes in layers.items():
        columns = [np.array(cells, object) for cells in ([layer, "new"], ["Designated", "Proposed"], ["900"] * 2)]
        raw.write(
            *(tmp_path / "download/WDPA.gdb", shapely.to_wkb(shapes), [columns[0], *columns]),
            fields=["SITE_PID", "NAME", "STATUS", "REP_AREA"],
            layer=layer,
            driver="OpenFileGDB",
            geometry_type=shapes[0].geom_type,
            crs="EPSG:4326",
        )
    shutil.make_archive(tmp_path / "WDPA", "zip", tmp_path / "download")
    zones = open_zones(tmp_path / given, None, GRID)
    assert dict(zip(zones.names, zones.km2, strict=True)) == pytest.approx({"poly": 12_305, "point": 900}, rel=1e-3)
    assert zones.files and all(file.is_file() for file in zones.files)
    area = open_study_area(tmp_path / given, GRID)
    assert area.contains(np.array([1.5, 5, 3.5]), np.array([1.5, 15, 3.5])).tolist() == [True, True, False]


def test_other_files_keep_their_proposed_sites_and_are_not_joined_unasked(tmp_path):
    for level in "01":
        path = write_shapes(tmp_path / f"map/{level}.shp", [shapely.box(1, 1, 2, 2)], NAME=["a"], STATUS=["Proposed"])
    assert open_zones(path, None, GRID).names == ("a",)
    (tmp_path / "map.zip").write_bytes(zipped(path.parent))
    with pytest.raises(InputError, match="one zipped shapefile"):
        open_zones(tmp_path / "map.zip", None, GRID)


@pytest.mark.parametrize("name", ["a.geojson", "a.shp", "a.gpkg"])
def test_marks_in_a_path(tmp_path, name):
    write_shapes(tmp_path / "maps" / name, [shapely.box(1, 1, 2, 2)], NAME=["a"])
    folder = (tmp_path / "maps").rename(tmp_path / "Maps! new;old")
    assert open_zones(folder / name, None, GRID).names == ("a",)


def test_an_edge_across_180_goes_the_short_way_unless_it_bounds_the_world(tmp_path):
    x, y = np.array([179.5, 180, -179.5, 0]), np.full(4, 1.0)
    for ring, inside in [
        (box(179, 0, -179, 2), [True, True, True, False]),
        (box(-170, -40, 170, 60), [False, False, False, True]),
        (box(-180, 0, 180, 2), [True] * 4),
    ]:
        assert open_study_area(write_geojson(tmp_path / "a.geojson", [ring]), None).contains(x, y).tolist() == inside


def test_the_cover_of_overlapping_zones_is_exact(tmp_path):
    random = np.random.default_rng(0)
    discs = shapely.buffer(shapely.points(random.uniform(0, 20, (12, 2))), random.uniform(0.2, 6, 12))
    rows, columns = np.indices((20, 20)).reshape(2, -1)
    cells, km2 = shapely.box(columns, 19 - rows, columns + 1, 20 - rows), random.uniform(1, 2, 400)
    wanted = random.random(400) < 0.8
    for shapes in (discs, np.append(discs, shapely.box(-1, -1, 21, 21))):
        cover = open_zones(write_shapes(tmp_path / f"{len(shapes)}.gpkg", shapes), None, GRID).cover(GRID.whole, wanted)
        shares = shapely.area(shapely.intersection(np.append(shapes, shapely.union_all(shapes))[:, None], cells))
        assert_allclose([*cover.by_zone(km2), cover.in_any(km2)], shares @ (km2 * wanted), rtol=1e-6)


def test_memory_does_not_grow_with_the_cells_of_overlapping_zones(tmp_path):
    grid = Grid(0, 20, (0.05, 0.05), 400, 400)
    shapes = [shapely.box(edge, edge, 19, 19) for edge in np.linspace(0.1, 3, 100)]
    zones = open_zones(write_shapes(tmp_path / "a.gpkg", shapes), None, grid)
    tracemalloc.start()
    zones.cover(grid.whole, np.ones(400 * 400, bool))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6  # an entry for each zone's cells would take 290 MB
