import numpy as np
import pytest
import shapely

from maxent_sdm.geo.distance import Geometry
from maxent_sdm.records.extent import extent_of
from maxent_sdm.records.frame import transformed
from tests.support.tables import prepared, save, scattered


@pytest.mark.parametrize("lon, lat", [(-60, -15), (180, -17), (179, 65), (20, 0), (0, 80)])
def test_the_hull_has_the_area_that_proj_gives_on_the_ellipsoid(lon, lat):
    random = np.random.default_rng(1)
    x, y = (lon + random.uniform(-8, 8, 50) + 180) % 360 - 180, lat + random.uniform(-6, 6, 50)
    points = np.column_stack(transformed(x, y, "EPSG:4326", f"+proj=laea +lon_0={lon} +lat_0={lat} +datum=WGS84"))
    extent = extent_of(x, y, Geometry())
    assert extent == (pytest.approx(shapely.multipoints(points).convex_hull.area / 1e6, rel=1e-3), 200)
    assert extent_of(x % 360, y, Geometry()) == pytest.approx(extent)


def test_the_extent_is_at_least_the_occupied_area():
    metres = Geometry(0.001)
    assert extent_of(np.array([100.0]), np.array([100.0]), metres) == (4, 4)
    assert extent_of(np.array([100.0, 900, 5000, 9000]), np.full(4, 100.0), metres) == (12, 12)
    assert extent_of(np.array([0, 1e4, 0]), np.array([0, 0, 1e4]), metres) == (50, 12)


def test_every_accepted_record_counts_and_no_other(tmp_path, layers):
    sites = scattered(30, year=2000)
    sites.loc[0, "lon"], sites.loc[1, ["lon", "year"]], sites.loc[2, "lon"] = -90, [-100, 1900], 0
    study, _ = prepared(save(tmp_path / "r.csv", sites), layers=layers, thin=500, years="1950-", clean=True)
    accepted = sites.drop([1, 2])
    assert study.species[0].overview.extent == extent_of(accepted.lon.to_numpy(), accepted.lat.to_numpy(), Geometry())


def test_a_projection_that_inflates_areas_does_not_inflate_the_extent(tmp_path):
    sites = scattered(30)[["lon", "lat"]] + [80, 55]
    x, y = transformed(sites.lon.to_numpy(), sites.lat.to_numpy(), "EPSG:4326", "EPSG:3857")
    study, _ = prepared(save(tmp_path / "m.csv", sites.assign(x=x, y=y)[["x", "y"]]), crs=3857)
    in_degrees, _ = prepared(save(tmp_path / "d.csv", sites))
    assert study.species[0].overview.extent == pytest.approx(in_degrees.species[0].overview.extent)
