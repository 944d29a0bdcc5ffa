"""A table that has been a shapefile gives what it gave before."""

import pandas as pd
import pytest

from maxent_sdm.tables import headers
from maxent_sdm.tables.short_names import is_short_for
from maxent_sdm.tables.table import open_table
from tests.support.tables import prepared, save, statuses

NAMES = {  # As GDAL cuts them, and as R's abbreviate(minlength = 7) does.
    "occurrenceID": ("occurrence", "occrrID"),
    "scientificName": ("scientific", "scntfcN"),
    "occurrenceStatus": ("occurren_1", "occrrnS"),
    "decimalLatitude": ("decimalLat", "dcmlLtt"),
    "decimalLongitude": ("decimalLon", "dcmlLng"),
    "coordinates_obscured": ("coordinate", "crdnts_"),
    "coordinateUncertaintyInMeters": ("coordina_1", "crdnUIM"),
    "basisOfRecord": ("basisOfRec", "bssOfRc"),
    "quality_grade": ("quality_gr", "qlty_gr"),
}


@pytest.mark.parametrize("name", NAMES)
def test_a_short_name_fits_its_own_long_one(name):
    cut, abbreviated = NAMES[name]
    assert is_short_for(cut, headers.key(name))
    assert [other for other in NAMES if is_short_for(abbreviated, headers.key(other))] == [name]


@pytest.mark.parametrize("way", [0, 1])
def test_the_records_have_the_same_fate(tmp_path, way):
    rows = [
        ("a1", "Aus bus", "PRESENT", 48.5, 10.5, "false", 30, "HUMAN_OBSERVATION", "research"),
        ("a2", "Aus bus", "ABSENT", 48.6, 10.5, "false", 30, "HUMAN_OBSERVATION", "research"),
        ("a3", "Aus bus", "PRESENT", 48.7, 10.5, "false", 9000, "HUMAN_OBSERVATION", "research"),
        ("a4", "Aus bus", "PRESENT", 48.8, 10.5, "false", 30, "FOSSIL_SPECIMEN", "research"),
    ]
    path = save(tmp_path / "r.csv", pd.DataFrame(rows, columns=[short[way] for short in NAMES.values()]))
    study, _ = prepared(path, max_uncertainty=1000)
    assert statuses(study) == ["kept", "absence", "too-uncertain", "flagged"] and study.species[0].name == "Aus bus"


def test_names_that_only_happen_to_be_short_are_left_alone(tmp_path):
    table = open_table(save(tmp_path / "r.csv", "lon,lat,individual\n1,2,0\n"))
    assert not table.equally_good(headers.PRESENCE)
    table = open_table(save(tmp_path / "r.csv", "decimalLon,decimalLat,individual\n1,2,wolf 7\n"))
    assert not table.equally_good(headers.PRESENCE)


def test_a_cut_name_that_may_be_a_count_or_a_remark_rejects_no_record(tmp_path):
    header = "species,lon,lat,basisOfRec,individual,georeferen\n"
    rows = "a,-60,1,,2,was incorrect\na,-61,2,,0,\na,-62,3,,,\n"
    assert statuses(prepared(save(tmp_path / "r.csv", header + rows))[0]) == ["kept", "absence", "kept"]
