"""Studies whose variables are layers."""

import shutil

import numpy as np
import pytest
from pyogrio import raw

from tests.support.rasters import box, write_geojson
from tests.support.tables import (
    COLUMNS,
    ROWS,
    cells,
    prepared,
    save,
    save_layer,
    save_layers,
    scattered,
    statuses,
)

SITES = scattered(60)[["lon", "lat"]]


def names(study):
    return [variable.name for variable in study.variables]


def test_a_point_on_an_edge_belongs_to_the_cell_to_its_north_and_east(tmp_path, layers):
    study, _ = prepared(save(tmp_path / "sloth.csv", "lon,lat\n-69,4\n"), layers=layers)
    assert (cells(study), study.species[0].name) == ([(1, 0)], "sloth")


def test_classes_are_not_averaged(tmp_path):
    folder, random = save_layers(tmp_path / "env"), np.random.default_rng(0)
    patches = random.choice([10, 20, 30, 40, 50, 60], (ROWS, COLUMNS)).repeat(3, 0).repeat(3, 1)
    save_layer(folder / "cover.tif", np.roll(patches, 1, (0, 1)), size=1 / 3)
    save_layer(folder / "height.tif", random.integers(0, 900, (3 * ROWS, 3 * COLUMNS)), size=1 / 3)
    study, _ = prepared(save(tmp_path / "r.csv", SITES), layers=[folder], align="across")
    assert study.decided["categorical"] == ["cover"] and not (study.background.values["cover"] % 10).any()


@pytest.mark.parametrize("packed", [False, True])
def test_a_shapefile_is_found_in_its_folder(tmp_path, layers, packed):
    area = tmp_path / "área [1]"
    area.mkdir()
    geometries = raw.read(write_geojson(tmp_path / "a.geojson", [box(-70, -15, -60, 5)]))[2]
    raw.write(area / "a.shp", geometries, [], [], crs="EPSG:4326", geometry_type="Polygon")
    save(area / "._a.shp", b"as macOS adds")
    if packed:
        area = shutil.make_archive(area, "zip", tmp_path, area.name)
    study, _ = prepared(save(tmp_path / "r.csv", SITES), layers=[layers], study_area=area)
    assert len(study.background) == 10 * ROWS


def test_crs_places_a_study_area_on_layers_that_state_no_system(tmp_path):
    grid, crs = {"west": -1_500_000, "north": 1_000_000, "size": 100_000}, "+proj=laea +lat_0=-5 +lon_0=-55"
    records, area = save(tmp_path / "r.csv", SITES), write_geojson(tmp_path / "a.geojson", [box(-65, -10, -55, 0)])
    stated, _ = prepared(records, layers=[save_layers(tmp_path / "a", crs=crs, **grid)], study_area=area)
    unstated, _ = prepared(records, layers=[save_layers(tmp_path / "b", crs=None, **grid)], study_area=area, crs=crs)
    assert 100 < len(stated.background) == len(unstated.background) < 140


def test_a_constant_layer_leaves_no_trace(tmp_path, layers):
    folder, path = save_layers(tmp_path / "env"), save(tmp_path / "r.csv", scattered(30))
    save_layer(folder / "mask.tif", np.where(np.eye(10), np.nan, 1))
    (study, told), (clean, _) = (prepared(path, layers=each, background_size=99) for each in (folder, layers))
    assert "mask is constant" in told and "--study-area" in told and "overlap" not in told
    assert (names(study), study.layers.grid, statuses(study)) == (names(clean), clean.layers.grid, statuses(clean))
    assert np.array_equal(study.background.places, clean.background.places)


def test_area_weights_apply_only_to_drawn_cells(tmp_path, layers):
    path = save(tmp_path / "r.csv", scattered(30, species=list("abc") * 10))
    data = prepared(path, layers=layers, bias="approx-factor")[0].species[0].data
    for sites in (data.background, data.presences):
        assert sites.area / np.cos(np.radians(sites.y)) == pytest.approx(12_320, rel=0.003)
    assert data.target_group.area is None
    for option in ({"area_weights": False}, {"background": save(tmp_path / "b.csv", scattered(99, across=-1))}):
        data = prepared(path, layers=layers, **option)[0].species[0].data
        assert data.background.area is None and data.presences.area is None
    assert (len(data.background), data.background.values["across"].min()) == (99, 0)
