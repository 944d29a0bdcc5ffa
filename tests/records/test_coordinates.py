"""Finding and reading a table's coordinates."""

import numpy as np
import pytest

from maxent_sdm.errors import InputError
from tests.support.tables import kept_records, prepared, save, scattered

SITES = scattered(60)[["lon", "lat"]]
FOUND = np.arange(60) < 45  # sorted, so the first rows show no absence


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lon_deg,lon_min,lat_deg,lat_min\n65,23,10,5\n", "'lon_min' seems to hold the minutes"),
        ("Longitude,E/W,Latitude,N/S\n65.4,W,10.1,N\n", "'E/W' seems to hold the hemisphere"),
        ("lon,lat,lat_dir\n65.4,10.1,South\n", "'lat_dir' seems to hold the hemisphere"),
        ("species,WKT\na,POINT (1 2)\n", "in the one column 'WKT'"),
    ],
)
def test_coordinates_need_one_column_each(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        prepared(save(tmp_path / "r.csv", text))


def test_a_whole_coordinate_beside_its_parts_is_read(tmp_path):
    study, _ = prepared(save(tmp_path / "r.csv", "lon,lon_min,EW,lat,NS\n-65.5,30,W,10.1,N\n"))
    assert kept_records(study) == [("r", -65.5, 10.1)]


@pytest.mark.parametrize(
    "text",
    [
        '"ID","lon","lat","elev","geometry"\n1,-65.5,10.1,7,c(-65.5, 10.1)\n2,-64.5,9.1,8,c(-64.5, 9.1)\n',
        '"ID","geometry","lon","lat"\n1,c(-65.5, 10.1),-65.5,10.1\n2,c(-64.5, 9.1),-64.5,9.1\n',
        '"lon","lat","geometry"\n"1",-65.5,10.1,c(-65.5, 10.1)\n"2",-64.5,9.1,c(-64.5, 9.1)\n',
    ],
    ids=["last", "in the middle", "with row names"],
)
def test_the_unquoted_geometry_of_sf_shifts_no_column(tmp_path, text):
    assert kept_records(prepared(save(tmp_path / "r.csv", text))[0]) == [("r", -65.5, 10.1), ("r", -64.5, 9.1)]


@pytest.mark.parametrize(("other", "doubted"), [("34N", True), ("33T", False), ("alpine", False)])
def test_several_utm_zones_get_a_warning(tmp_path, other, doubted):
    records = SITES[[]].assign(easting=4e5 + np.arange(60), northing=5e6, zone=np.where(FOUND, "33N", other))
    assert ("several zones (33, 34)" in prepared(save(tmp_path / "r.csv", records), crs="EPSG:32633")[1]) == doubted
