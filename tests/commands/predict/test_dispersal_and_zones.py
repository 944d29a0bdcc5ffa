"""Dispersal, nearness to the records, shifts, intervals and zones of `sdm predict`, against brute force."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.transform import Affine, xy
from rasterio.warp import transform
from scipy import ndimage

from maxent_sdm.layers import reader
from maxent_sdm.model.training import RECORD, FittedOn, TrainingSites
from tests.support.maps import cloglog_of, model_of, save_run, uncertain_model
from tests.support.rasters import placed, read_raster, write_raster
from tests.support.studies import box_km2, centres, great_circle_km, write_zones

SHAPE = (40, 72)
GRIDS = {
    "the whole world": ("EPSG:4326", Affine(5, 0, -180, 0, -4.5, 90), 900),
    "around the pole": ("EPSG:4326", Affine(5, 0, -180, 0, -0.25, 90), 130),
    "across the antimeridian": ("EPSG:4326", placed(170, -60, 0.25), 61),
    "in metres": ("EPSG:3035", placed(4e6, 3e6, 2000), 9),
    "in feet": ("EPSG:2263", placed(9e5, 3e5, 3000), 4),
}
METRES, DEGREES = GRIDS["in metres"][:2], ("EPSG:4326", placed(10, 60, 0.25))
KM_PER_UNIT = {"EPSG:3035": 0.001, "EPSG:2263": 1200 / 3937 / 1000}


def recorded_at(x, y, crs):
    sites = TrainingSites(np.full(len(x), RECORD), x, y)
    return replace(model_of(), training_sites=sites, fitted_on=FittedOn(crs=crs))


def patches(seed, share):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=SHAPE), 2)
    return field > np.quantile(field, 1 - share)


def block(rows, columns):
    cells = np.zeros(SHAPE, bool)
    cells[rows, columns] = True
    return cells


@pytest.fixture
def predict(sdm, tmp_path, monkeypatch):
    """Under p10, with layers that give these ranges (or this heat), in windows of 16 cells on a side."""
    monkeypatch.setattr(reader, "tiling_of", lambda stack, smaller: reader.Tiling(stack.grid, 16, 16))
    monkeypatch.setattr("maxent_sdm.layers.zones._ZONES_AT_ONCE", 25)

    def run(grid, now, later, *words, model=None, exits=0, scenarios=()):
        for folder, cells in (("now", now), ("later", later)):
            heat = np.where(cells, 15.0, 1.0) if cells.dtype == bool else cells
            write_raster(tmp_path / folder / "heat.tif", heat, crs=grid[0], transform=grid[1])
        for name, value in (("soil", 1), ("rain", 300)):
            write_raster(tmp_path / f"now/{name}.tif", np.full(SHAPE, value), crs=grid[0], transform=grid[1])
        start = ["predict", save_run(tmp_path / "run", model or model_of()), "--layers", tmp_path / "now"]
        start += [
            *(scenarios or ["--scenario", f"later={tmp_path / 'later'}"]),
            "--threshold",
            "p10",
            "--no-report",
            "--overwrite",
        ]
        done = sdm(*start, *words, "--output", tmp_path / "maps", exits=exits)
        return None if exits else pd.read_csv(tmp_path / "maps/areas.csv", index_col="scenario"), done

    return run


@pytest.fixture
def mapped(tmp_path):
    return lambda name: read_raster(tmp_path / f"maps/Sloth/{name}.tif") == 1


def km_to_nearest(grid, x, y):
    east, north = (each[..., None] for each in centres(grid[1], SHAPE))
    if grid[0] in KM_PER_UNIT:
        return np.hypot(east - x, north - y).min(axis=-1) * KM_PER_UNIT[grid[0]]
    return great_circle_km(east, north, x, y).min(axis=-1)


@pytest.mark.parametrize("name", GRIDS)
def test_dispersal_reaches_exactly_the_cells_within_its_distance(predict, mapped, name):
    *grid, km = GRIDS[name]
    now, later = patches(1, 0.06) | block(slice(5, 9), 0), ~patches(2, 0.2)
    now[:, -8:] = False  # where the grid goes round, these can be reached only across its seam
    predict(grid, now, later, "--dispersal", km)
    expected = later & (km_to_nearest(grid, *(each[now] for each in centres(grid[1], SHAPE))) <= km)
    assert (expected & ~now).sum() > 100 and (later & ~expected).sum() > 100
    assert_array_equal(mapped("later/reachable"), expected)
    assert_array_equal(mapped("later/range"), later)


@pytest.mark.parametrize("name", GRIDS)
def test_ranges_near_records_that_are_in_another_coordinate_system(predict, mapped, name):
    (*grid, km), random = GRIDS[name], np.random.default_rng(0)
    x, y = xy(grid[1], random.uniform(1, 39, 5), np.append(random.uniform(0, 60, 4), -0.4))
    lon, lat = map(np.array, transform(grid[0], "EPSG:4326", x, y))
    model = recorded_at((lon + 180) % 360 - 180, lat, "EPSG:4326")
    now, later, near = patches(1, 0.7), patches(2, 0.7), km_to_nearest(grid, x, y) <= 2 * km
    predict(grid, now, later, "--near-records", 2 * km, model=model)
    assert 50 < near.sum() < near.size - 50
    assert_array_equal([mapped("range"), mapped("later/range")], [now & near, later & near])
    predict(grid, now, later, "--near-records", 2 * km, "--dispersal", km, model=model)
    reached = km_to_nearest(grid, *(each[now & near] for each in centres(grid[1], SHAPE))) <= km
    later &= near | ~now
    assert_array_equal([mapped("later/range"), mapped("later/reachable")], [later, later & reached])


def test_every_threshold_disperses_from_its_own_range_and_the_last_is_mapped(predict, mapped):
    now = np.select([block(slice(None), slice(2)), block(slice(None), slice(10))], [15.0, 4.0], 0.0)
    areas, _ = predict(METRES, now, now + 4, "--threshold", "mtp", "--dispersal", 6)
    assert areas.threshold.tolist() == ["p10", "p10", "mtp", "mtp"]
    assert_allclose(areas[["area_km2", "reachable_km2"]] / 160, [[2, 2], [10, 5], [10, 10], [72, 13]], rtol=1e-6)
    assert mapped("later/reachable").sum() == 13 * 40


@pytest.mark.parametrize(("grid", "short", "enough"), [(METRES, 1.9, 2), (DEGREES, 27, 28)])
def test_a_distance_that_cannot_reach_the_next_cell_stops(predict, grid, short, enough):
    message = predict(grid, block(5, 5), block(6, 5), "--dispersal", short, exits=2)[1].stderr
    assert "--dispersal 0" in message and "--align" in message
    assert predict(grid, block(5, 5), block(6, 5), "--dispersal", enough)[0].reachable_km2["later"] > 0


def test_a_rate_of_dispersal_gives_each_period_its_own_distance(predict, tmp_path):
    now, later = block(slice(None), 0), np.ones(SHAPE, bool)
    assert "needs the year" in predict(METRES, now, later, "--dispersal", "0.2/yr", exits=2)[1].stderr
    dated = [f"--scenario={name}={tmp_path / 'later'}" for name in ("in_2035", "ssp585_2081-2100")]
    for words, columns in (((), [6, 11]), (("--baseline-year", 2015), [3, 8])):
        areas, _ = predict(METRES, now, later, "--dispersal", "0.2/yr", *words, scenarios=dated)
        assert_allclose(areas.reachable_km2[1:] / 160, columns, rtol=1e-6)
        assert_allclose(areas.change_percent[1:], 100 * (np.array(columns) - 1), rtol=1e-6)


def test_the_past_is_told_forwards(predict, mapped, tmp_path):
    then, now = block(slice(None), slice(20)), block(slice(None), slice(15, 25))
    past = [f"--scenario=lgm={tmp_path / 'later'}"]
    row = predict(METRES, now, then, "--dispersal", 4, scenarios=past)[0].loc["lgm"]
    columns = row[["area_km2", "lost_km2", "gained_km2", "kept_km2", "reachable_km2"]].astype(float) / 160
    assert_allclose(columns, [20, 15, 5, 5, 7], rtol=1e-6)
    assert_allclose([row.change_percent, row.shift_km, row.shift_bearing], [-65, 20, 90], rtol=1e-5)
    assert_array_equal([mapped("stable"), mapped("lgm/reachable")], [now & then, block(slice(None), slice(15, 22))])
    change = read_raster(tmp_path / "maps/Sloth/lgm/change.tif")
    assert_array_equal(np.sign(change), now * 1 - then)


def test_no_dispersal_keeps_what_is_kept_and_an_empty_range_reaches_nothing(predict):
    areas, _ = predict(METRES, patches(1, 0.3), patches(2, 0.3), "--dispersal", 0)
    assert areas.reachable_km2["later"] == areas.kept_km2["later"] > 0
    areas, _ = predict(METRES, np.zeros(SHAPE, bool), patches(2, 0.3), "--dispersal", 1000)
    assert areas.reachable_km2["later"] == 0 and np.isnan(areas.shift_km["later"])


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [
        ("the whole world", (8, 71), (6, 1)),
        ("around the pole", (8, 3), (9, 30)),
        ("across the antimeridian", (3, 50), (30, 20)),
    ],
)
def test_the_shift_follows_the_great_circle(predict, name, start, end):
    grid = GRIDS[name][:2]
    areas, _ = predict(grid, block(*start), block(*end))
    (lon, lat), (to_lon, to_lat) = ([each[cell] for each in centres(grid[1], SHAPE)] for cell in (start, end))
    turn, a, b = np.radians([to_lon - lon, lat, to_lat])
    bearing = np.arctan2(np.sin(turn) * np.cos(b), np.cos(a) * np.sin(b) - np.sin(a) * np.cos(b) * np.cos(turn))
    assert areas.shift_km["later"] == pytest.approx(great_circle_km(lon, lat, to_lon, to_lat), rel=1e-5)
    assert areas.shift_bearing["later"] == pytest.approx(np.degrees(bearing) % 360, abs=1e-3)


def test_the_centre_of_a_range_on_both_sides_of_the_antimeridian_lies_on_it(predict):
    areas, _ = predict(GRIDS["the whole world"][:2], block(slice(19, 21), [0, 71]), block(slice(19, 21), slice(2)))
    assert areas.shift_km["later"] == pytest.approx(great_circle_km(180, 0, -175, 0), rel=1e-5)
    assert areas.shift_bearing["later"] == pytest.approx(90)


def test_a_shift_on_a_projected_grid(predict):
    areas, _ = predict(METRES, block(slice(10, 30), slice(10, 30)), block(slice(14, 34), slice(7, 27)))
    assert_allclose(areas.loc["later", ["shift_km", "shift_bearing"]].astype(float), [10, 180 + 36.8699], rtol=1e-5)


def test_the_novel_part_of_a_range_is_measured_unasked_and_warned_of_once(predict):
    later = np.where(block(slice(10), slice(None)), 25.0, 15.0)
    later[-10:] = -5  # novel too, but out of range
    areas, done = predict(METRES, patches(1, 0.5), later, "--threshold", "mtp")
    assert_allclose(areas.novel_km2, [0, 10 * 72 * 4] * 2, rtol=1e-6)
    assert done.stderr.count("Warning") == 1
    assert all(words in done.stderr for words in ("33% of the range", "--novelty", "--near-records", "--dispersal"))
    assert "--dispersal" not in predict(METRES, patches(1, 0.5), later, "--dispersal", 9)[1].stderr
    later[1:10] = 15
    assert "Warning" not in predict(METRES, patches(1, 0.5), later)[1].stderr


def test_replicates_give_an_interval(predict):
    slopes, heat = np.array([3.0, 1.5, 2.0, 4.0, 6.0]), np.random.default_rng(0).uniform(0, 20, SHAPE).astype("f4")
    model = replace(model_of(), replicates=uncertain_model(slopes).replicates)
    areas, _ = predict(METRES, heat, heat / 2, model=model)
    for name, values in (("baseline", heat), ("later", heat / 2)):
        each = [4 * np.sum(slope * values.astype(float) / 20 >= 1) for slope in slopes]
        found = areas.loc[name, ["area_low_km2", "area_high_km2"]].astype(float)
        assert_allclose(found, np.quantile(each, [0.025, 0.975]), rtol=1e-6)
    assert predict(METRES, heat, heat)[0].area_low_km2.isna().all()


def by_zone(tmp_path, scenario="baseline"):
    return pd.read_csv(tmp_path / "maps/zones.csv", index_col="zone").query("scenario == @scenario")


def moved(shape, source, target, step):
    return shapely.transform(shapely.segmentize(shape, step), lambda xy: np.transpose(transform(source, target, *xy.T)))


@pytest.mark.parametrize(
    ("crs", "file"), [("EPSG:3035", "z.gpkg"), ("EPSG:4326", "z.geojson"), ("EPSG:32632", "z.shp")]
)
def test_overlapping_invalid_and_tiny_zones_in_any_coordinate_system(predict, tmp_path, crs, file):
    random, (x, y) = np.random.default_rng(0), centres(METRES[1], SHAPE)
    middles = shapely.points(random.uniform([3.99e6, 2.91e6], [4.15e6, 3.01e6], (60, 2)))
    zones = [*shapely.buffer(middles, np.geomspace(100, 30_000, 60)), shapely.box(4.02e6, 2.95e6, 4.1e6, 2.99e6)]
    zones[-1] -= shapely.box(4.03e6, 2.96e6, 4.0511e6, 2.9707e6)
    zones += [shapely.box(4010100, 2990100, 4010900 + more, 2990900) for more in (0, 0, 500)]  # in one cell
    bow_tie = np.array([[0, 0], [4, 3], [4, 0], [0, 3], [2, 1.5]]) * 1e4 + [4.0503e6, 2.9301e6]
    written = [moved(each, "EPSG:3035", crs, 500) for each in zones]
    written.append(shapely.Polygon(moved(shapely.LinearRing(bow_tie[:4]), "EPSG:3035", crs, 500)))
    zones.append(shapely.Polygon(bow_tie[[0, 4, 3]]) | shapely.Polygon(bow_tie[[1, 4, 2]]))
    path = write_zones(tmp_path / file, written, crs, NAME=[f"z{number}" for number in range(len(zones))])
    now, later = patches(1, 0.5) | block(4, 5), patches(2, 0.5)
    areas, _ = predict(METRES, now, later, "--zones", path, "--dispersal", 0)

    def km2(shapes, cells):
        squares = shapely.box(x[cells] - 1000, y[cells] - 1000, x[cells] + 1000, y[cells] + 1000)
        return shapely.area(shapely.intersection(shapes, shapely.union_all(squares))) / 1e6

    ground = km2(zones, np.ones(SHAPE, bool))
    ground[ground == 0] = np.nan
    low, high = (cloglog_of({"heat": np.array(heat), "soil": 1}) for heat in (1.0, 15.0))
    for name, cells in (("baseline", now), ("later", later)):
        assert_allclose(by_zone(tmp_path, name).area_km2, km2(zones, cells & now) + 0 * ground, rtol=1e-4, atol=1e-4)
        mean = low + (high - low) * km2(zones, cells) / ground
        assert_allclose(by_zone(tmp_path, name).mean_suitability, mean, atol=1e-3)
        assert areas.zones_km2[name] == pytest.approx(km2(shapely.union_all(zones), cells), rel=1e-5)
    assert areas.reachable_zones_km2["later"] == pytest.approx(km2(shapely.union_all(zones), now & later), rel=1e-5)
    assert_allclose(by_zone(tmp_path).zone_km2, shapely.area(zones) / 1e6, rtol=1e-4)


@pytest.mark.parametrize("name", ["the whole world", "across the antimeridian"])
@pytest.mark.parametrize("form", ["cut in two", "past 180", "jumping", "EPSG:3832", "EPSG:3031"])
def test_a_zone_across_the_antimeridian(predict, tmp_path, name, form):
    zone, crs = shapely.box(175, -67.5, 185, -63), form if form.startswith("EPSG") else "EPSG:4326"
    zone = {
        "cut in two": shapely.box(175, -67.5, 180, -63) | shapely.box(-180, -67.5, -175, -63),
        "jumping": shapely.Polygon([(175, -67.5), (-175, -67.5), (-175, -63), (175, -63)]),
    }.get(form, zone if crs == "EPSG:4326" else moved(zone, "EPSG:4326", crs, 0.05))
    everywhere = np.ones(SHAPE, bool)
    _, done = predict(GRIDS[name][:2], everywhere, everywhere, "--zones", write_zones(tmp_path / "z.gpkg", [zone], crs))
    assert_allclose(by_zone(tmp_path)[["zone_km2", "area_km2"]], box_km2(175, -67.5, 185, -63), rtol=1e-4)
    assert "Warning" not in done.stderr


@pytest.mark.parametrize(("crs", "west"), [("EPSG:6933", 175), ("EPSG:3832", -35), ("EPSG:3832", 175)])
def test_a_zone_with_a_hole_across_the_edge_of_a_projected_world(predict, tmp_path, crs, west):
    half = {"EPSG:6933": 17_367_530.44, "EPSG:3832": 20_037_508.34}[crs]
    outer, hole, everywhere = (west, 2, west + 10, 7), (west + 3, 4, west + 6, 5), np.ones(SHAPE, bool)
    path = write_zones(tmp_path / "z.gpkg", [shapely.box(*outer) - shapely.box(*hole)])
    predict((crs, Affine(half / 36, 0, -half, 0, -5e4, 1e6)), everywhere, everywhere, "--zones", path)
    assert_allclose(by_zone(tmp_path)[["zone_km2", "area_km2"]], box_km2(*outer) - box_km2(*hole), rtol=2e-3)


def test_a_zone_around_the_pole(predict, tmp_path):
    radius, everywhere = -transform("EPSG:4326", "EPSG:3995", [0], [85])[1][0], np.ones(SHAPE, bool)
    path = write_zones(tmp_path / "z.gpkg", [shapely.Point(0, 0).buffer(radius, 200)], "EPSG:3995")
    predict(GRIDS["around the pole"][:2], everywhere, everywhere, "--zones", path)
    assert_allclose(by_zone(tmp_path)[["zone_km2", "area_km2"]], box_km2(-180, 85, 180, 90), rtol=1e-3)


def test_polygons_of_one_name_are_one_zone_only_when_the_column_is_chosen(predict, tmp_path):
    boxes, everywhere = [(11, 55, 13, 57), (12, 55, 14, 57), (20, 52, 21, 53), (100, 0, 101, 1)], np.ones(SHAPE, bool)
    shapes = [*(shapely.box(*each) for each in boxes), shapely.Point(12, 56)]
    path = write_zones(tmp_path / "z.gpkg", shapes, name=["Moor", "Moor", "=Fen", "Far", "Spot"])
    _, done = predict(DEGREES, everywhere, everywhere, "--zones", path, "--zone-column", "NAME")
    assert by_zone(tmp_path).index.tolist() == ["Moor", "'=Fen", "Far"]
    assert_allclose(by_zone(tmp_path).area_km2, [box_km2(11, 55, 14, 57), box_km2(*boxes[2]), np.nan], rtol=1e-5)
    assert "1 feature without an area" in done.stderr and "1 of the 3 zones (Far)" in done.stderr
    predict(DEGREES, everywhere, everywhere, "--zones", path)
    assert by_zone(tmp_path).index.tolist()[:2] == ["Moor (polygon 1)", "Moor (polygon 2)"]


@pytest.mark.parametrize(
    ("box", "words", "cause"),
    [
        ((100, 0, 101, 1), [], "covers a cell with data"),
        ((11, 55, 13, 57), ["--zone-column", "nam"], "name"),
        ((11, 55, 13, 57), ["--near-records", 5], "places of the training records"),
    ],
)
def test_what_cannot_be_measured_writes_nothing(predict, tmp_path, box, words, cause):
    path = write_zones(tmp_path / "z.gpkg", [shapely.box(*box)], name=["Moor"])
    assert cause in predict(DEGREES, patches(1, 0.5), patches(2, 0.5), "--zones", path, *words, exits=2)[1].stderr
    assert not list(tmp_path.glob("maps/*"))


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3035"])
def test_a_study_area_warns_of_polygons_without_a_cell_centre(predict, tmp_path, crs):
    between_rows, along_a_row = shapely.box(15, 55.15, 18, 55.35), shapely.box(15, 54.12, 18, 54.13)
    shapes = [shapely.box(11, 55, 13, 57), shapely.box(20.01, 52.01, 20.1, 52.1), along_a_row, between_rows]
    for count, told in ((4, "2 polygons of the study area"), (1, "")):
        path = write_zones(
            tmp_path / f"{count}.gpkg", [moved(each, "EPSG:4326", crs, 0.05) for each in shapes[:count]], crs
        )
        message = predict(DEGREES, patches(1, 0.5), patches(2, 0.5), "--study-area", path)[1].stderr
        assert told in message and ("number 2 and 4" in message) == ("--zones" in message) == bool(told)


def test_the_areas_are_printed(predict, tmp_path, monkeypatch):
    ranges = block(slice(10), slice(30)), block(slice(10), slice(20))
    assert predict(METRES, *ranges)[1].stdout == (tmp_path / "maps/areas.csv").read_text()
    assert predict(METRES, *ranges, "--quiet")[1].stdout == ""
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda self: self.name == "<stdout>")
    header, *rows = (line.split() for line in predict(METRES, *ranges)[1].stdout.strip().splitlines())
    later = dict(zip(header, rows[1], strict=True))
    assert (later["scenario"], later["area_km2"], later["lost_km2"]) == ("later", "800", "400")


def test_no_change_of_climate_is_no_change_of_range(predict):
    x, y = xy(METRES[1], [20], [5])
    model = recorded_at(np.array(x), np.array(y), METRES[0])
    near, far, new = (block(slice(18, 23), columns) for columns in (slice(3, 8), slice(40, 43), 60))
    limits = ("--near-records", 20, "--dispersal", 200)
    row = predict(METRES, near | far, near | far, *limits, model=model)[0].loc["later"]
    assert row.gained_km2 == row.shift_km == row.change_percent == 0
    row = predict(METRES, near | far, near | far | new, *limits, model=model)[0].loc["later"]
    assert (row.gained_km2, row.change_percent) == pytest.approx((20, 20))
