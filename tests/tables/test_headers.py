"""What a column's name says."""

import pytest

from maxent_sdm.tables import headers


@pytest.mark.parametrize(
    "name", ["private_latitude", "verbatimLongitude", "max", "lone", "lat_error", "northness", "e"]
)
def test_decoys_are_not_coordinates(name):
    assert headers.axis_of(name) is None


def test_identifiers_are_told_from_variables():
    assert all(
        map(headers.is_identifier, ["id", "siteid", "FID", "OBJECTID", "plot_id", "cellID", "Unnamed: 0", "...1"])
    )
    assert not any(map(headers.is_identifier, ["arid", "humid", "acid", "bio1", "ndvi", "ARID", "no3"]))
