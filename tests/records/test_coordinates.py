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
        ("lon,lat,minutes\n65,10,5\n", "'minutes' seems to hold the minutes"),
        ("lon,,lat,\n65,23,10,5\n", "seems to hold the minutes"),
        ("lon,lat,lon_min,lon_max,lat_min,lat_max\n25,10,24,26,9,11\n", "'lon_min' seems to hold the minutes"),
        ("lon,min,lat,min\n65,23,10,5\n65,73,10,5\n", "'73' in the column 'min' cannot be the minutes"),
        ("lon,side,lat\n65.4,W,10.1\n", "'side' seems to hold the hemisphere"),
        ("lon_x,lat_x,lon_y,lat_y\n1,2,3,4\n", "could each hold"),
        ("lon,lat,aspect\n65.4,10.1,S\n", "'aspect' seems to hold the hemisphere"),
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


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("lon_deg,lon_min,lat_deg,lat_min\n65,24,10,6\n", (65.4, 10.1)),
        ("Latitude,min,sec,Longitude,min,sec\n-11,22,30,23,57,36\n", (23.96, -11.375)),
        ("lon,min,lat,min.1\n-0,30,10°,7.5'\n", (-0.5, 10.125)),
        ("lon_deg,lon_min,EW,lat_deg,lat_min,NS\n65,24,W,0,6,S\n", (-65.4, -0.1)),
        ("Longitude,E/W,Latitude,N/S\n65.4,W,10.1,N\n", (-65.4, 10.1)),
        ("lon,lat,lat_dir\n" + "65.4,10.1,North\n" * 400 + "65.4,10.1,South\n", (65.4, -10.1)),
    ],
)
def test_the_parts_of_an_angle_are_put_together(tmp_path, text, place):
    assert kept_records(prepared(save(tmp_path / "r.csv", text))[0])[-1][1:] == pytest.approx(place)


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


def in_zones(folder, first, second, name="r"):
    records = SITES[[]].assign(species="a", easting=4e5 + np.arange(60), northing=5e6)
    return save(folder / f"{name}.csv", records.assign(zone=np.where(FOUND, first, second)))


def test_several_utm_zones_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"'zone' has several zones \(33, 34\)"):
        prepared(in_zones(tmp_path, "33N", "34N"), crs="EPSG:32633")


@pytest.mark.parametrize("zones", [("33N", "33T"), ("33N", "alpine"), (1, 2)])
def test_one_utm_zone_or_a_studys_own_zones_are_read(tmp_path, zones):
    assert statuses(prepared(in_zones(tmp_path, *zones), crs="EPSG:32633")[0]) == ["kept"] * 60


def test_minutes_after_the_decimal_point_are_refused(tmp_path):
    random = np.random.default_rng(0)
    degrees, minutes = random.integers(20, 24, (2, 60)), random.integers(0, 60, (2, 60))
    typed = SITES.assign(lon=degrees[0] + minutes[0] / 100, lat=-degrees[1] - minutes[1] / 100).round(2)
    with pytest.raises(InputError, match="seem to be minutes"):
        prepared(save(tmp_path / "r.csv", typed))
    small_area, half_degrees = typed.abs() % 1 + 20, (typed * 2).round() / 2
    for sound in (typed.astype(str) + "°", small_area, half_degrees, typed + random.random((60, 2))):
        assert prepared(save(tmp_path / "r.csv", sound))[0].records.x[0] > 19


@pytest.mark.parametrize(
    ("datum", "place", "moved"),
    [  # The shifts are those published for Tokyo (12" north, 12" west) and Madrid (4" south, 5" west).
        ("EPSG:4301", (139.75, 35.68), (-12, 12)),
        ("Tokyo", (139.75, 35.68), (-12, 12)),
        ("ED 1950", (-3.7, 40.4), (-5, -4)),
        ("European Datum 1950", (-3.7, 40.4), (-5, -4)),
        *((datum, (-3.7, 40.4), (0, 0)) for datum in ("WGS 84", "not recorded", "GPS", "EPSG:32630", "1.5.2019")),
    ],
)
def test_a_stated_datum_is_converted(tmp_path, datum, place, moved):
    text = f"lon,lat,geodeticDatum\n{place[0]},{place[1]},{datum}\n10.5,50.5,\n"
    first, second = kept_records(prepared(save(tmp_path / "r.csv", text))[0])
    assert np.subtract(first[1:], place) * 3600 == pytest.approx(moved, abs=1)
    assert second[1:] == (10.5, 50.5)


def test_private_coordinates_are_used_unless_others_are_named(tmp_path):
    text = "latitude,longitude,private_latitude,private_longitude\n48.5,10.5,,\n49.5,11.5,49.25,11.25\n,,47.5,9.5\n"
    study, told = prepared(path := save(tmp_path / "r.csv", text))
    assert kept_records(study) == [("r", 10.5, 48.5), ("r", 11.25, 49.25), ("r", 9.5, 47.5)]
    assert "private coordinates of 2 records" in told
    study, told = prepared(path, x_column="longitude", y_column="latitude")
    assert kept_records(study) == [("r", 10.5, 48.5), ("r", 11.5, 49.5)] and "private" not in told.replace(
        str(path), ""
    )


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
    study, told = prepared(table)
    assert statuses(study) == ["impossible-coordinates"] * 45 + ["kept"] * 15
    assert "lost their decimal points" in told
    with pytest.raises(InputError, match="lost their decimal points"):
        prepared(table, layers=layers)


def test_thinning_goes_by_true_distances_on_web_mercator(tmp_path):
    text = "x,y\n" + "".join(f"{1e6 + 15_000 * step},8400000\n" for step in range(2))  # 7.5 km apart at 60° north
    path = save(tmp_path / "r.csv", text)
    kept = [statuses(prepared(path, crs="EPSG:3857", thin=km)[0]).count("kept") for km in (7, 10)]
    assert kept == [2, 1]


@pytest.mark.parametrize(
    "names", ["start_lat,start_lon", "LAT_DD83,LON_DD83", "coords.x2,coords.x1", "纬度,经度", "LATITUDE_Y,LONGITUDE_X"]
)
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
