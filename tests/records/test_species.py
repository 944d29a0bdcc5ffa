"""Finding and naming a table's species."""

import numpy as np
import pytest

from tests.support.tables import prepared, save, scattered

SITES = scattered(60)[["lon", "lat"]]
FOUND = np.arange(60) < 45  # sorted, so the first rows show no absence


def test_a_column_that_may_hold_species_gets_a_warning(tmp_path):
    assert "--species-column 'Name'" in prepared(save(tmp_path / "r.csv", scattered(2, Name=["a", "b"])))[1]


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


def test_latin_names_under_an_unknown_header_are_pointed_out(tmp_path):
    records = SITES.assign(Lieu="Mont Blanc", Nom=np.where(FOUND, "Quercus alba", "Populus alba"))
    assert "--species-column 'Nom'" in prepared(save(tmp_path / "r.csv", records))[1]


@pytest.mark.parametrize(("other", "doubted"), [("Populus", True), ("salix", False)])
def test_one_name_in_two_genera_gets_a_warning(tmp_path, other, doubted):
    records = SITES.assign(genus_name=np.where(FOUND, "Salix", other), species="Alba")
    assert ("has the genera Populus and Salix" in prepared(save(tmp_path / "r.csv", records))[1]) == doubted
