"""Finding and reading a table's coordinates."""

import numpy as np
import pytest

from maxent_sdm.errors import InputError
from tests.support.tables import kept_records, prepared, save, scattered, statuses

SITES = scattered(60)[["lon", "lat"]]
FOUND = np.arange(60) < 45  # sorted, so the first rows show no absence


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lon_deg,lon_min,lat_deg,lat_min\n65,23,10,5\n", "'lon_min' seems to hold the minutes"),
        ("Longitude,E/W,Latitude,N/S\n65.4,W,10.1,N\n", "'E/W' seems to hold the hemisphere"),
        ("lon,lat,lat_dir\n65.4,10.1,South\n", "'lat_dir' seems to hold the hemisphere"),
        ("species,WKT\na,LINESTRING (1 2 3 4)\n", "'WKT' does not hold points"),
        ('coordinates\n"10.1, -65.5"\n', "does not show which number is the latitude"),
        ("W,N\n65.5012,10.1034\n64.5012,10.2034\n-3.5012,9.1034\n", "is negative, while the header says west"),
        ("id,geom\n1,SRID=4326;POINT(1 2)\n2,SRID=3857;POINT(1 2)\n", "several coordinate systems"),
        ("lon,lat,longitude\n" + "1,2,1\n" * 400 + "1,2,3\n", "could each hold"),
        ("N,S,W\n1.2,0.4,17\n", "no column named like"),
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


@pytest.mark.parametrize(
    "text",
    [
        "WKT\nPOINT (-65.5 -10.25)\n",
        "shape\nPointZ(-65.5 -1.025e1 300)\n",
        "id,geom\n1,SRID=4326;MULTIPOINT ((-65.5 -10.25))\n",
        'id,geometry\n1,"c(-65.5, -10.25)"\n',
        '"id","geometry"\n1,c(-65.5, -10.25)\n',
        'id,.geo\n1,"{""type"":""Point"",""coordinates"":[-65.5,-10.25]}"\n',
        'id,idigbio:geoPoint\n1,"{""lat"": -10.25, ""lon"": -65.5}"\n',
        'id,"Latitude, Longitude"\n1,"-10.25,-65.5"\n',
        "id;lon/lat\n1;-65,5 -10,25\n",
        'id,XY\n1,"(-65.5, -10.25)"\n',
        "id,where\n1,10°15'S 65°30'W\n",
        "id,GPS\n1,W 65 30.0 S 10 15.0\n",
        "site,S,W\na,10°15',65°30'\n",
        "Longitude (W),Latitude (S)\n65.5,10.25\n",
        "Long_W,Lat_S\n-65.5,-10.25\n",
        "Longitud oeste,Latitud sur\n65°30'W,10.25\n",
        "lon,lat,lon,lat\n-65.5,-10.25,-65.5,-10.25\n",
        "lon,lat,decimalLongitude,decimalLatitude\n-65.5,-10.25,-65.50,-10.2500\n",
    ],
)
def test_one_place_written_in_many_ways(tmp_path, text):
    assert kept_records(prepared(save(tmp_path / "r.csv", text))[0]) == [("r", -65.5, -10.25)]


def test_a_number_over_90_is_the_longitude(tmp_path):
    study, _ = prepared(save(tmp_path / "r.csv", 'id,location\n1,"-33.5, 151.25"\n2,\n3,unsure\n4,"-34, 150"\n'))
    assert kept_records(study) == [("r", 151.25, -33.5), ("r", 150, -34)]
    assert statuses(study)[1:3] == ["no-coordinates", "unreadable-coordinates"]


def test_a_header_that_names_both_sides_gives_no_sign(tmp_path):
    table = save(tmp_path / "r.csv", "Long (E/W),Lat (N/S)\n65.5,10.25\n")
    assert kept_records(prepared(table, x_column="Long (E/W)", y_column="Lat (N/S)")[0]) == [("r", 65.5, 10.25)]


def test_rows_that_lost_their_decimal_points_are_impossible(tmp_path, layers):
    table = save(tmp_path / "r.csv", SITES.mul(np.where(FOUND, 1e6, 1), axis=0))
    for options in ({}, {"layers": layers}):
        study, told = prepared(table, **options)
        assert statuses(study) == ["impossible-coordinates"] * 45 + ["kept"] * 15
        assert "lost their decimal points" in told


@pytest.mark.parametrize("names", ["start_lat,start_lon", "LAT_DD83,LON_DD83", "coords.x2,coords.x1", "纬度,经度"])
def test_other_names_for_coordinates(tmp_path, names):
    assert kept_records(prepared(save(tmp_path / "r.csv", f"{names}\n-3.5,-60.25\n"))[0]) == [("r", -60.25, -3.5)]


@pytest.mark.parametrize(
    "names", ["lat_err,lon_err,a,b", "start_lat,start_lon,end_lat,end_lon", "start_lat,end_lon,a,b"]
)
def test_names_that_only_mention_coordinates_are_not_guessed(tmp_path, names):
    with pytest.raises(InputError, match="--x-column"):
        prepared(save(tmp_path / "r.csv", f"{names}\n3.5,6.25,3.75,6.5\n"))


def test_a_row_of_units_is_not_a_second_header(tmp_path):
    path = save(tmp_path / "r.csv", "longitude,latitude\ndegrees_east,degrees_north\n-60,-3\n-61,-4\n")
    assert kept_records(prepared(path)[0]) == [("r", -60, -3), ("r", -61, -4)]
