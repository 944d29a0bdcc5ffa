"""Ways of keeping records and layers that would give a plausible wrong map if they were taken at face value."""

import shutil

import numpy as np
import pytest
from pyogrio import raw

from maxent_sdm.errors import InputError
from tests.support.rasters import box, write_geojson
from tests.support.tables import (
    COLUMNS,
    ROWS,
    kept_records,
    prepared,
    save,
    save_layer,
    save_layers,
    scattered,
    statuses,
)

SITES = scattered(60)[["lon", "lat"]]
FOUND = np.arange(60) < 45  # sorted, so the first rows show no absence


@pytest.mark.parametrize(
    "name",
    ["Presence (1/0)", "Present Y/N", "pres (1=present, 0=absent)", "species_observed", "pr_ab", "n_individuals"],
)
def test_absences_are_dropped_under_other_names_for_presence(tmp_path, name):
    study, _ = prepared(save(tmp_path / "r.csv", SITES.assign(species="a", **{name: 1 * FOUND})))
    assert statuses(study) == ["kept"] * 45 + ["absence"] * 15


@pytest.mark.parametrize(
    ("columns", "doubted"),
    [
        ({"GuloGulo": 1 * FOUND}, True),
        ({"species": "a", "wolf_detected": FOUND}, True),
        ({"species": "a", "type": np.where(FOUND, "presence", "absence")}, True),
        ({"species": "a", "value": 1 * FOUND}, True),
        ({"species": "a", "total_count": 7 * FOUND}, True),
        ({"species": "a", "comments_count": 7 * FOUND}, False),
        ({"GuloGulo": 1}, False),
        ({"species": "a", "captive_cultivated": FOUND}, False),
    ],
)
def test_a_column_that_may_hold_absences_is_named(tmp_path, columns, doubted):
    study, told = prepared(save(tmp_path / "r.csv", SITES.assign(**columns)))
    assert statuses(study) == ["kept"] * 60
    assert (f"whatever it has in '{list(columns)[-1]}'" in told) == doubted


def test_one_table_may_be_both_records_and_background(tmp_path):
    table = save(tmp_path / "r.csv", scattered(60, pa=1 * FOUND))
    study, _ = prepared(table, background=table)
    assert [each.name for each in study.variables] == ["across", "down"]
    assert len(study.species[0].data.presences) == 45


@pytest.mark.parametrize(
    ("species", "options", "names"),
    [
        ("alba", {}, {"Populus alba": 15, "Quercus alba": 45}),
        ("alba L.", {}, {"Populus alba L.": 15, "Quercus alba L.": 45}),
        ("alba", {"species_column": "Species"}, {"alba": 60}),
        (np.where(FOUND, "Quercus alba", "Populus alba"), {}, {"Populus alba": 15, "Quercus alba": 45}),
        (np.where(FOUND, "QUAL", "POAL"), {}, {"POAL": 15, "QUAL": 45}),
    ],
)
def test_epithets_are_joined_to_their_genus(tmp_path, species, options, names):
    records = SITES.assign(Genus=np.where(FOUND, "Quercus", "Populus"), Species=species)
    study, _ = prepared(save(tmp_path / "r.csv", records), **options)
    assert {each.name: len(each.data.presences) for each in study.species} == names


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


@pytest.mark.parametrize(("top", "doubted"), [(255, True), (9999, True), (101, False)])
def test_a_high_value_that_may_mark_missing_data_is_named(tmp_path, top, doubted):
    cover = np.random.default_rng(0).integers(0, 101, (ROWS, COLUMNS))
    cover[0] = top
    layers, records = [save_layer(tmp_path / "cover.tif", cover)], save(tmp_path / "r.csv", SITES)
    assert (f"add --nodata {top}" in prepared(records, layers=layers)[1]) == doubted


@pytest.mark.parametrize("declared", [(), ("cover",)])
def test_classes_are_not_averaged_without_a_word(tmp_path, declared):
    folder, random = save_layers(tmp_path / "env"), np.random.default_rng(0)
    save_layer(folder / "cover.tif", random.choice([10, 20, 50], (3 * ROWS, 3 * COLUMNS)), size=1 / 3)
    save_layer(folder / "height.tif", random.integers(0, 900, (3 * ROWS, 3 * COLUMNS)), size=1 / 3)
    _, told = prepared(save(tmp_path / "r.csv", SITES), layers=[folder], align="across", categorical=declared)
    assert ("add --categorical cover" in told) == (not declared)
    assert "--categorical height" not in told


def test_a_bias_grid_among_the_layers_is_pointed_out(tmp_path):
    folder, records = save_layers(tmp_path / "env"), save(tmp_path / "r.csv", SITES)
    effort = save_layer(folder / "effort.tif", np.random.default_rng(0).uniform(1, 2, (ROWS, COLUMNS)))
    assert "--exclude effort" in prepared(records, layers=[folder], bias_grid=effort)[1]
    assert "--exclude effort" not in prepared(records, layers=[folder], bias_grid=effort, exclude=["effort"])[1]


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


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("dwc:occurrenceStatus", ("present", "absent")),
        ("pa", ("presence", "pseudo-absence")),
        ("status", ("confirmed", "not detected")),
    ],
)
def test_absences_are_dropped_in_other_words(tmp_path, name, words):
    study, _ = prepared(save(tmp_path / "r.csv", SITES.assign(**{name: np.where(FOUND, *words)})))
    assert statuses(study) == ["kept"] * 45 + ["absence"] * 15


def test_latin_names_under_an_unknown_header_are_pointed_out(tmp_path):
    records = SITES.assign(Lieu="Mont Blanc", Nom=np.where(FOUND, "Quercus alba", "Populus alba"))
    assert "--species-column 'Nom'" in prepared(save(tmp_path / "r.csv", records))[1]


def test_degrees_are_not_taken_as_metres_beside_the_origin(tmp_path):
    grid = {"west": -1_500_000, "north": 1_000_000, "size": 100_000, "crs": "+proj=laea +lat_0=-5 +lon_0=-55"}
    layers = [save_layers(tmp_path / "env", **grid)]
    records = save(tmp_path / "r.csv", SITES.set_axis(["x", "y"], axis=1))
    with pytest.raises(InputError, match=r"look like degrees.*--crs EPSG:4326"):
        prepared(records, layers=layers)
    assert len(prepared(records, layers=layers, crs="EPSG:4326")[0].species[0].data.presences) > 40


def test_crs_places_a_study_area_on_layers_that_state_no_system(tmp_path):
    grid, crs = {"west": -1_500_000, "north": 1_000_000, "size": 100_000}, "+proj=laea +lat_0=-5 +lon_0=-55"
    records, area = save(tmp_path / "r.csv", SITES), write_geojson(tmp_path / "a.geojson", [box(-65, -10, -55, 0)])
    stated, _ = prepared(records, layers=[save_layers(tmp_path / "a", crs=crs, **grid)], study_area=area)
    unstated, _ = prepared(records, layers=[save_layers(tmp_path / "b", crs=None, **grid)], study_area=area, crs=crs)
    assert 100 < len(stated.background) == len(unstated.background) < 140


@pytest.mark.parametrize(
    ("columns", "rest"),
    [
        ({"presence": ("+", "-")}, "absence"),
        ({"presence": ("X", "")}, "no-presence"),
        ({"presence": (1, "NA")}, "no-presence"),
        ({"presence": (1, ""), "count": ("", 2)}, "kept"),
        ({"presence": ("", "")}, "kept"),
        ({"count": (3, "none")}, "absence"),
        ({"count": (3, "None")}, "kept"),
        ({"count": (3, "")}, "kept"),
        ({"occurrenceStatus": ("present", "")}, "kept"),
        ({"status": ("Present", "Not present")}, "absence"),
        ({"count": (3, ""), "status": ("present", "absent")}, "absence"),
        ({"count": (3, "NA"), "observed": ("TRUE", "FALSE")}, "absence"),
        ({"count": (3, ""), "status": ("verified", "0")}, "kept"),
        ({"individualCount": ("", ""), "organismQuantity": (3, 0)}, "absence"),
    ],
    ids=str,
)
def test_only_presences_are_kept_however_the_rest_are_written(tmp_path, columns, rest):
    cells = {name: [first] * 45 + [second] * 15 for name, (first, second) in columns.items()}
    study, _ = prepared(save(tmp_path / "r.csv", SITES.assign(species="a", **cells)))
    assert statuses(study) == ["kept"] * 45 + [rest] * 15


@pytest.mark.parametrize(
    "columns",
    [
        {"Datum": "GDA2020", "Survey date": np.where(FOUND, "2005-05-01", "1950-05-01")},
        {"Datum": "WGS84", "Date": "", "Year": np.where(FOUND, 2005, 1950)},
        {"Datum": np.where(FOUND, "01.05.2005", "01.05.1950")},
        {"Start date": "01/01/2001", "End date": np.where(FOUND, "", "31/12/2019")},
    ],
    ids=["geodetic", "geodetic beside a date", "German", "a range"],
)
def test_years_are_taken_from_dates_and_nothing_else(tmp_path, columns):
    study, _ = prepared(save(tmp_path / "r.csv", SITES.assign(**columns)), years="2000-2010")
    assert statuses(study) == ["kept"] * 45 + ["outside-years"] * 15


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


@pytest.mark.parametrize(("other", "doubted"), [("Populus", True), ("salix", False)])
def test_one_name_in_two_genera_gets_a_warning(tmp_path, other, doubted):
    records = SITES.assign(genus_name=np.where(FOUND, "Salix", other), species="Alba")
    assert ("has the genera Populus and Salix" in prepared(save(tmp_path / "r.csv", records))[1]) == doubted
