"""Finding and naming a table's species."""

import numpy as np
import pytest

from maxent_sdm.errors import InputError
from tests.support.tables import prepared, save, scattered

SITES = scattered(60)[["lon", "lat"]]
FOUND = np.arange(60) < 45  # sorted, so the first rows show no absence


def test_a_column_that_may_hold_species_gets_a_warning(tmp_path):
    assert "--species-column 'Name'" in prepared(save(tmp_path / "r.csv", scattered(2, Name=["a", "b"])))[1]


@pytest.mark.parametrize(
    ("species", "options", "names"),
    [
        ("alba", {}, {"Populus alba": 15, "Quercus alba": 45}),
        ("alba L.", {}, {"Populus alba": 15, "Quercus alba": 45}),
        ("alba", {"species_column": "Species"}, {"alba": 60}),
        (np.where(FOUND, "Quercus alba", "Populus alba"), {}, {"Populus alba": 15, "Quercus alba": 45}),
        (np.where(FOUND, "QUAL", "POAL"), {}, {"POAL": 15, "QUAL": 45}),
    ],
)
def test_epithets_are_joined_to_their_genus(tmp_path, species, options, names):
    records = SITES.assign(Genus=np.where(FOUND, "Quercus", "Populus"), Species=species)
    study, _ = prepared(save(tmp_path / "r.csv", records), **options)
    assert {each.name: len(each.data.presences) for each in study.species} == names


def test_one_latin_name_under_an_unknown_header_is_pointed_out(tmp_path):
    records = SITES.assign(Lieu="Mont Blanc", Nom="Quercus alba")
    assert "--species-column 'Nom'" in prepared(save(tmp_path / "r.csv", records))[1]


def test_one_name_in_two_genera_is_refused(tmp_path):
    path = save(tmp_path / "r.csv", SITES.assign(genus_name=np.where(FOUND, "Salix", "Populus"), species="Alba"))
    with pytest.raises(InputError, match="has the genera Populus and Salix"):
        prepared(path)
    assert presences(prepared(path, species_column="species")[0]) == {"Alba": 60}
    path = save(path, SITES.assign(genus_name=np.where(FOUND, "Salix", "salix"), species="Alba"))
    assert presences(prepared(path)[0]) == {"Alba": 60}


def test_several_species_under_an_unusual_header_are_not_taken_as_one(tmp_path):
    with pytest.raises(InputError, match="--species-column 'bird_species'"):
        prepared(save(tmp_path / "r.csv", SITES.assign(bird_species=np.where(FOUND, "wren", "robin"))))
    others = SITES.assign(species_richness=np.arange(60) % 5 + 1, host_species=np.where(FOUND, "oak", "ash"))
    assert presences(prepared(save(tmp_path / "r.csv", others))[0]) == {"r": 60}


def presences(study):
    return {each.name: len(each.data.presences) for each in study.species}


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        ({"sp": FOUND * 1}, {}, {"r": 45}),
        ({"species": np.where(FOUND, "TRUE", "FALSE")}, {}, {"r": 45}),
        ({"sp": FOUND * 1, "taxa": "vole"}, {}, {"vole": 45}),
        ({"sp": FOUND * 1}, {"species_column": "sp"}, {"0": 15, "1": 45}),
        ({"sp": [0] * 20 + [1] * 25 + [2] * 15}, {}, {"0": 20, "1": 25, "2": 15}),
        ({"Name": np.where(FOUND, "Mus_fictus", "Bufo_bufo")}, {}, {"Mus_fictus": 45, "Bufo_bufo": 15}),
        ({"V1": np.where(FOUND, "Poa annua L.", "Acer campestre")}, {}, {"Poa annua": 45, "Acer campestre": 15}),
        ({"Name": np.where(FOUND, "North ridge", "Picnic area")}, {}, {"r": 60}),
        ({"host": np.where(FOUND, "Quercus alba", "Populus alba")}, {}, {"r": 60}),
        (
            {"Mus_fictus": FOUND * 1, "Bufo.bufo": ~FOUND * 3, "Forest_cover": 1},
            {},
            {"Mus_fictus": 45, "Bufo.bufo": 15},
        ),
        ({"MUS FICTUS": FOUND * 1, "Poa Annua": np.nan}, {}, {"MUS FICTUS": 45, "Poa Annua": 0}),
        ({"occurrence": np.arange(60), "found": FOUND * 1}, {}, {"r": 45}),
        ({"sp1": FOUND * 1, "sp2": 1}, {}, {"sp1": 45, "sp2": 60}),
        ({"vole": FOUND * 1, "shrew": ~FOUND * 1}, {"species": ["shrew"]}, {"shrew": 15}),
        ({"Mus_fictus": FOUND * 1, "Bufo_bufo": ~FOUND * 1}, {"presence_column": "Bufo_bufo"}, {"Bufo_bufo": 15}),
        ({"presence": FOUND * 1, "species_here": ~FOUND * 1}, {"presence_column": "species_here"}, {"r": 15}),
        ({"status": np.where(FOUND, "1", "0")}, {"presence_column": "status"}, {"r": 45}),
        ({"Pica_pica": FOUND * 1, "Kobus_kob": ~FOUND * 1}, {}, {"Pica_pica": 45, "Kobus_kob": 15}),
        ({"wren": FOUND * 3, "robin": ~FOUND * 2, "depth": FOUND * 7}, {}, {"wren": 45, "robin": 15}),
        ({"Nome cientifico": "Aus bus L.", "Espécie": "Cus dus"}, {}, {"Cus dus": 60}),
    ],
)
def test_columns_are_taken_for_their_values(tmp_path, columns, options, expected):
    study, told = prepared(save(tmp_path / "r.csv", SITES.assign(**columns)), **options)
    assert presences(study) == expected
    assert "presence_column" not in options or "--species-column" not in told


def test_marks_of_the_site_are_no_species(tmp_path):
    study, _ = prepared(save(tmp_path / "r.csv", SITES.assign(Burnt_before=FOUND * 1, Grazed_often=~FOUND * 1)))
    assert presences(study) == {"r": 60}


def test_a_wide_table_can_be_its_own_background(tmp_path):
    sites = scattered(60, Mus_fictus=FOUND * 1, Avis_ficta=np.arange(60) % 2)
    table = save(tmp_path / "r.csv", sites)
    study, _ = prepared(table, background=table)
    assert [each.name for each in study.variables] == ["across", "down"] and len(study.background) == 60
    for each in study.species:
        presences = each.data.presences.take(np.argsort(each.data.presences.row))
        assert presences.values["across"].tolist() == sites.across[sites[each.name] == 1].tolist()
        assert presences.x.tolist() == sites.lon[sites[each.name] == 1].tolist()


def test_species_columns_in_camel_case(tmp_path):
    path = save(
        tmp_path / "r.csv", scattered(4, MusFictus=[1, 0, 0, 1], GuloGulo=[0, 1, 0, 0], ForestCover=[1, 0, 1, 1])
    )
    assert {each.name: len(each.data.presences) for each in prepared(path)[0].species} == {
        "MusFictus": 2,
        "GuloGulo": 1,
    }


def test_columns_of_cover_are_species(tmp_path):
    path = save(tmp_path / "r.csv", scattered(4, Poa_ficta=[0.5, 0, 0, 0.25], Poa_altera=[0, 0.1, 0, 0]))
    assert presences(prepared(path)[0]) == {"Poa_ficta": 2, "Poa_altera": 1}
    assert presences(prepared(path, species=["Poa ficta"])[0]) == {"Poa_ficta": 2}
