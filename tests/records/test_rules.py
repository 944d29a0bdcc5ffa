"""Where each record lands, and what becomes of it."""

import json

import numpy as np
import pandas as pd
import pytest
from rasterio.warp import transform

from maxent_sdm.errors import InputError
from maxent_sdm.records.rules import STATUSES
from tests.support.tables import COLUMNS, ROWS, prepared, save, save_layer, save_layers, scattered, statuses

UTM = "EPSG:32721"


def cells(study):
    values = study.species[0].data.presences.values
    return list(zip(values["across"], values["down"], strict=True))


def true_cells(sites):
    return list(zip(sites.across, sites.down, strict=True))


def test_every_row_has_its_fate_and_each_reason_one_warning(tmp_path, layers):
    rows = {
        "=a,-69.75,4.75,1,2000,5": "kept",
        "=a,-69.25,4.25,1,2000,": "duplicate",
        "=a,-68.95,4.75,1,2000,5": "kept",
        "=a,-60,-3,0,2000,5": "absence",
        "=a,-60,-3,,2000,5": "no-presence",
        ",-60,-3,1,2000,5": "no-species",
        "b,-60,-3,1,2000,5": "other-species",
        "=a,NA,,1,2000,5": "no-coordinates",
        "=a,about 60,-3,1,2000,5": "unreadable-coordinates",
        "=a,0,0,1,2000,5": "zero-coordinates",
        "=a,-60,123,1,2000,5": "impossible-coordinates",
        "=a,-60,-3,1,,5": "no-year",
        "=a,-60,-3,1,1900,5": "outside-years",
        "=a,-60,-3,1,2000,2 km": "too-uncertain",
        "=a,100,10,1,2000,5": "off-grid",
        "=a,-40.5,-3,1,2000,5": "no-data",
    }
    path = save(tmp_path / "r.csv", "Title\nspecies,lon,lat,presence,year,uncertainty\n\n" + "\n".join(rows))
    study, told = prepared(path, layers=layers, species=["=A"], years="1990-", max_uncertainty=100)
    study.records.write(tmp_path / "records.csv")
    written = pd.read_csv(tmp_path / "records.csv")
    assert list(written) == ["row", "species", "x", "y", "status", "layer"]
    assert written.status.tolist() == list(rows.values()) and set(written.status) <= STATUSES.keys()
    assert written.iloc[-1].tolist() == [16, "'=a", -40.5, -3, "no-data", "down"]
    for status in set(rows.values()) - {"kept", "other-species"}:
        assert told.count(f"1 record dropped as {status}:") == 1
    assert "no value in down (line 19)" in told
    presences = study.species[0].data.presences
    assert (presences.row.tolist(), presences.x.tolist()) == ([1, 3], [-69.5, -68.5])
    assert study.records.coordinates(presences.row)[0].tolist() == [-69.75, -68.95]
    assert sum(study.species[0].dropped.values()) == 12


def test_a_point_on_an_edge_belongs_to_the_cell_to_its_north_and_east(tmp_path, layers):
    study, _ = prepared(save(tmp_path / "sloth.csv", "lon,lat\n-69,4\n"), layers=layers)
    assert (cells(study), study.species[0].name) == ([(1, 0)], "sloth")


def test_duplicates_can_be_kept(tmp_path, layers):
    path = save(tmp_path / "r.csv", pd.concat([scattered(5)] * 2))
    assert len(cells(prepared(path, layers=layers)[0])) == 5
    assert len(cells(prepared(path, layers=layers, keep_duplicates=True)[0])) == 10


def test_a_status_column_that_is_about_something_else_drops_nothing(tmp_path):
    study, _ = prepared(save(tmp_path / "r.csv", scattered(3, status=["A", "breeding", "absent"])))
    assert statuses(study) == ["kept", "kept", "absence"]


def test_two_presence_columns_must_agree(tmp_path):
    path = save(tmp_path / "r.csv", scattered(3, count=[0, 2, None], abundance=[0, 1, 0]))
    assert statuses(prepared(path)[0]) == ["absence", "kept", "absence"]
    with pytest.raises(InputError, match=r"line 3.*'count' and 'abundance'"):
        prepared(save(path, scattered(2, count=[1, 0], abundance=1)))


def test_a_column_that_may_hold_species_gets_a_warning(tmp_path):
    assert "--species-column 'Name'" in prepared(save(tmp_path / "r.csv", scattered(2, Name=["a", "b"])))[1]


def test_swapped_coordinates(tmp_path, layers):
    sites = scattered(40)
    swapped = sites.assign(lon=sites.lat, lat=sites.lon)
    with pytest.raises(InputError, match=r"look swapped.*--x-column 'lat' --y-column 'lon'"):
        prepared(save(tmp_path / "r.csv", swapped), layers=layers)
    assert cells(prepared(tmp_path / "r.csv", layers=layers, x_column="lat", y_column="lon")[0]) == true_cells(sites)
    study, told = prepared(save(tmp_path / "r.csv", pd.concat([sites[:37], swapped[37:]])), layers=layers)
    assert "3 records look swapped (first on line 39)" in told and len(cells(study)) == 37


def test_swapped_coordinates_are_noticed_when_many_still_fall_on_land(tmp_path):
    land = np.ones((180, 360)) * np.arange(360)
    land[75:85, 225:245] = np.nan  # the sea where half of the swapped records fall
    save_layer(tmp_path / "env/a.tif", land, -180, 90)
    sites = pd.DataFrame({"lat": np.linspace(5.5, 25, 40), "lon": np.linspace(46, 55, 40)})
    with pytest.raises(InputError, match="look swapped"):
        prepared(save(tmp_path / "r.csv", sites), layers=tmp_path / "env")


def test_swapped_coordinates_are_noticed_without_layers(tmp_path):
    sites = scattered(40)
    with pytest.raises(InputError, match="look swapped"):
        prepared(save(tmp_path / "r.csv", "lon,lat\n-33,151\n-34,150\n-35,149\n"))
    with pytest.raises(InputError, match="look swapped"):
        swapped = save(tmp_path / "r.csv", sites.assign(lon=sites.lat, lat=sites.lon))
        prepared(swapped, background=save(tmp_path / "b.csv", scattered(300)))


def test_a_lost_minus_is_named(tmp_path, layers):
    with pytest.raises(InputError, match="west and south must be negative"):
        prepared(save(tmp_path / "r.csv", scattered(9).abs()), layers=layers)


@pytest.mark.parametrize("names", [("x", "y"), ("lon", "lat")])
def test_projected_coordinates_need_crs(tmp_path, layers, names):
    sites = scattered(20)
    path = save(
        tmp_path / "r.csv",
        pd.DataFrame(dict(zip(names, transform("EPSG:4326", UTM, sites.lon, sites.lat), strict=True))),
    )
    with pytest.raises(InputError, match=r"not degrees.*--crs"):
        prepared(path, layers=layers)
    assert cells(prepared(path, layers=layers, crs=UTM)[0]) == true_cells(sites)


def test_tables_on_projected_layers(tmp_path):
    grid = {"west": 400_000, "north": 9_000_000, "size": 1000}
    layers, sites = save_layers(tmp_path / "env", crs=UTM, **grid), scattered(20)
    x, y = 400_500 + 1000 * sites.across, 8_999_500 - 1000 * sites.down
    lon, lat = transform(UTM, "EPSG:4326", x, y)
    degrees = save(tmp_path / "degrees.csv", pd.DataFrame({"lon": lon, "lat": lat}))
    unnamed = save(tmp_path / "unnamed.csv", pd.DataFrame({"x": lon, "y": lat}))
    metres = save(tmp_path / "metres.csv", pd.DataFrame({"x": x, "y": y}))
    for path, crs in ((degrees, None), (degrees, UTM), (metres, None), (metres, UTM), (unnamed, "EPSG:4326")):
        study, _ = prepared(path, layers=layers, crs=crs)
        assert cells(study) == true_cells(sites)
        assert study.species[0].data.background.area is None
    with pytest.raises(InputError, match="add --crs EPSG:4326"):
        prepared(unnamed, layers=layers)
    bare = save_layers(tmp_path / "bare", crs=None, **grid)
    with pytest.raises(InputError, match="do not state their coordinate system"):
        prepared(degrees, layers=bare)
    assert cells(prepared(degrees, layers=bare, crs=UTM)[0]) == true_cells(sites)


def great_circle_km(a, b):
    (lon1, lat1), (lon2, lat2) = np.radians(a.T)[:, :, None], np.radians(b.T)[:, None, :]
    half = np.sin((lat1 - lat2) / 2) ** 2 + np.cos(lat1) * np.cos(lat2) * np.sin((lon1 - lon2) / 2) ** 2
    return 2 * 6371.007 * np.arcsin(np.sqrt(half))


def test_thinning_keeps_records_apart_whatever_their_order_and_company(tmp_path, layers):
    random = np.random.default_rng(0)
    sites = pd.DataFrame({"species": "a", "lon": random.uniform(-70, -60, 200), "lat": random.uniform(-5, 5, 200)})

    def kept(table, **options):
        study, _ = prepared(save(tmp_path / "r.csv", table), layers=layers, thin=250, **options)
        points = np.column_stack(study.records.coordinates(study.species[0].data.presences.row))
        return points[np.argsort(points[:, 0])], study

    points, study = kept(sites)
    assert (great_circle_km(points, points) + 250 * np.eye(len(points))).min() >= 250
    thinned = sites[np.array(statuses(study)) == "thinned"][["lon", "lat"]].to_numpy()
    assert great_circle_km(thinned, points).min(axis=1).max() < 250
    assert np.array_equal(kept(pd.concat([sites.assign(species="b"), sites[::-1]]))[0], points)
    assert not np.array_equal(kept(sites, seed=1)[0], points)


def test_the_study_area_limits_records_background_and_target_group(tmp_path, layers):
    ring = [[-70, 5], [-60, 5], [-60, -15], [-70, -15], [-70, 5]]
    area = save(tmp_path / "a.geojson", json.dumps({"type": "Polygon", "coordinates": [ring]}))
    sites, group = scattered(60), save(tmp_path / "g.csv", scattered(200, 1))
    for source in ({"layers": layers}, {"background": save(tmp_path / "b.csv", scattered(ROWS * (COLUMNS - 1)))}):
        study, _ = prepared(save(tmp_path / "r.csv", sites), study_area=area, target_group=group, **source)
        data = study.species[0].data
        assert statuses(study) == ["kept" if across < 10 else "outside-study-area" for across in sites.across]
        assert (len(data.background), data.target_group.values["across"].max()) == (10 * ROWS, 9)
        assert area in study.input_files


def test_a_buffer_limits_each_species_background_and_target_group(tmp_path, layers):
    everywhere = scattered(ROWS * (COLUMNS - 1)).assign(lon=lambda t: t.lon + 0.25, lat=lambda t: t.lat - 0.25)
    group, sites = save(tmp_path / "g.csv", everywhere), everywhere[:7].assign(species=list("aaabbbc"))
    for source in ({"layers": layers}, {"background": group}):
        study, _ = prepared(save(tmp_path / "r.csv", sites), buffer=300, target_group=group, **source)
        for each in study.species:
            own = sites[sites.species == each.name][["lon", "lat"]].to_numpy()
            near = everywhere[great_circle_km(everywhere[["lon", "lat"]].to_numpy(), own).min(axis=1) <= 300]
            for limited in (each.data.background, each.data.target_group):
                assert set(zip(limited.x, limited.y, strict=True)) == set(zip(near.lon, near.lat, strict=True))
        assert "wider --buffer" in prepared(tmp_path / "r.csv", buffer=1, **source)[0].species[0].refusal


@pytest.mark.parametrize("option", [{"buffer": 300}, {"thin": 50}, {"bias": "factor"}])
def test_a_species_without_usable_records_is_still_listed(tmp_path, layers, option):
    sites = pd.concat([scattered(20, species=["a", "b"] * 10), pd.DataFrame({"species": ["c"], "lon": 99, "lat": 9})])
    for source in ({"layers": layers}, {"background": save(tmp_path / "b.csv", scattered(99))}):
        study, _ = prepared(save(tmp_path / "r.csv", sites), **source, **option)
        assert (study.species[2].name, len(study.species[2].data.presences)) == ("c", 0)
