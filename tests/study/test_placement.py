"""Coordinates that are swapped or have lost their sign."""

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.errors import InputError
from tests.support.tables import cells, prepared, save, save_layer, scattered, true_cells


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
