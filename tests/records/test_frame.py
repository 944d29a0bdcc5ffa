"""Bringing a table into the study's coordinate system."""

import pandas as pd
import pytest
from rasterio.warp import transform

from maxent_sdm.errors import InputError
from tests.support.tables import cells, prepared, save, save_layers, scattered, true_cells

UTM = "EPSG:32721"
SITES = scattered(60)[["lon", "lat"]]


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


def test_degrees_are_not_taken_as_metres_beside_the_origin(tmp_path):
    grid = {"west": -1_500_000, "north": 1_000_000, "size": 100_000, "crs": "+proj=laea +lat_0=-5 +lon_0=-55"}
    layers = [save_layers(tmp_path / "env", **grid)]
    records = save(tmp_path / "r.csv", SITES.set_axis(["x", "y"], axis=1))
    with pytest.raises(InputError, match=r"look like degrees.*--crs EPSG:4326"):
        prepared(records, layers=layers)
    assert len(prepared(records, layers=layers, crs="EPSG:4326")[0].species[0].data.presences) > 40
