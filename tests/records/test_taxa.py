import numpy as np
import pytest

from maxent_sdm.errors import InputError
from maxent_sdm.records.taxa import Synonyms, is_uncertain, name_no_species, renamed, species_names
from tests.support.tables import prepared, save, scattered

ONE_SPECIES = """Mus fictus|mus fictus|Mus_fictus|Mus fictus L.|Mus fictus L|Mus fictus (Linnaeus, 1758)|Mus fictus L.f.
Mus fictus Müller & Éluard ex Hook. f.|Mus fictus de Winton, 1897|Mus fictus d'Orbigny|mus fictus linnaeus, 1758
Mus fictus major|Mus fictus kiang|Mus fictus fictus BITTER|MUS FICTUS MINOR|Mus (Nannomys) fictus|Mus fictus s.s.
Mus fictus Bitter subsp. aemulans (Bitt. et Wittm.) Hawkes|Mus fictus var.alba|Mus fictus f. sp. tritici
Mus fictus 'Album'|Mus fictus sp. nov.|Mus_fictus_major|Mus fictus major/minor|Mus fictus(L.) DC.
Mus fictus (Domestic type)"""
UNCERTAIN = """Mus sp.|Mus sp. 1|Mus sp2|Mus spp|Mus_sp|Mus cf. fictus|cf. Mus fictus|Mus fictus cf.
Mus aff. fictus|Mus ? fictus
Mus fictus x alter|Mus fictus × Mus alter|Mus ×fictus|× Musrattus fictus|Mus fictus/alter|Mus/Rattus sp.
Mus fictus or alter|Mus sect. Ficti|Mus subg. Nannomys|Mus hybrid|Mus indet.|Mus (Nannomys) sp."""
LEFT_ALONE = """can01|vole|sp|sp 1|Virtual bird 1|Virtual bird 2|Virtual bird A|Species X|Mus|Mus L.|Rubus fictus agg.
Eastern gray squirrel|Eastern gray kangaroo|great spotted kiwi|Little blue heron|Pato de collar|red fox|a/b
Puma concolor North|Mus affinis|Mus spretus|Iris hybrida|Carex flava 2
Mus fictus s.l.|Mus fictus L. s. lat.|Mus fictus sensu lato|Mus fictus auct. non L.|Mus fictus UK|Mus fictus Clade B
Mus fictus female|Pacific harbor seal"""


def names(text):
    return text.replace("\n", "|").split("|")


def test_every_way_to_write_a_species_gives_its_binomial():
    given = names(ONE_SPECIES)
    assert dict(zip(given, species_names(given), strict=True)) == dict.fromkeys(given, "Mus fictus")
    assert not any(map(is_uncertain, given))


def test_a_subspecies_need_not_sound_latin():
    assert species_names(["Puma concolor couguar", "Canis lupus dingo"]) == ["Puma concolor", "Canis lupus"]


def test_other_names_are_never_merged():
    given = ["Mus fictus", *names(UNCERTAIN), *names(LEFT_ALONE)]
    assert species_names(given) == given
    assert list(filter(is_uncertain, given)) == names(UNCERTAIN)


def synonyms(tmp_path, *rows):
    return Synonyms(save(tmp_path / "s.csv", "\n".join(["Name;Accepted", *rows])))


@pytest.mark.parametrize(
    "name, plain, merged",
    [
        ("mus_fictus major", "Mus alter", "Mus alter"),
        ("Mus fictus subsp. major Smith", "Mus alter", "Mus alter"),
        ("Mus fictus minor", "Mus fictus minor", "Mus fictus"),
        ("Mus vetus", "Mus alter", "Mus alter"),
        ("Mus vetus minor", "Mus vetus minor", "Mus alter"),
        ("Mus vetus Jones", "Mus vetus Jones", "Mus alter"),
        ("m01", "Mus novus L.", "Mus novus"),
    ],
)
def test_synonyms(tmp_path, name, plain, merged):
    rows = "Mus fictus major;Mus alter", "Mus vetus L.;Mus medius", "Mus medius;Mus alter", "m01;Mus novus L."
    table = synonyms(tmp_path, *rows, "Mus alter;Mus alter", "Mus fictus;")
    assert [renamed([name], table, merge)[0] for merge in (False, True)] == [plain, merged]


def test_synonyms_that_contradict_each_other_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 3.*two accepted names"):
        synonyms(tmp_path, "a;b", "A;c")
    with pytest.raises(InputError, match="synonyms of each other"):
        synonyms(tmp_path, "a;b", "b;a").accepted("a")


def test_a_study_keeps_the_given_names_and_watches_the_synonyms_file(tmp_path):
    path = save(tmp_path / "r.csv", scattered(6, species=["Mus fictus L.", "Mus fictus major", "old"] * 2))
    table = save(tmp_path / "s.csv", "name,accepted\nold,mus fictus\n")
    study, told = prepared(path, synonyms=table, merge_names=True, species=["Mus fictus"])
    assert [(each.name, len(each.data.presences)) for each in study.species] == [("Mus fictus", 6)]
    assert len(study.records.given_names.names) == 3 and table in study.input_files and "--merge-names" not in told


@pytest.mark.parametrize(
    "given, genera",
    [
        ("Mus fictus|Mus|Mus L.|Mus (L.) Smith", "Mus|Mus L.|Mus (L.) Smith"),
        ("Mus fictus|Poa annua|Carex", "Carex"),
        ("Coyote|Snowshoe hare|Red fox|Moose", ""),
        ("Coyote|Moose|Bison|Puma concolor", ""),
        ("Carex", ""),
    ],
)
def test_a_bare_genus_among_binomials_is_no_species(given, genera):
    assert "|".join(np.array(names(given))[name_no_species(names(given))]) == genera


@pytest.mark.parametrize(
    "columns",
    [
        {"species": ["Mus fictus L.", "Mus fictus major", "Mus fictus subsp. major Smith", "Mus fictus minor"] * 3},
        {"species": "Mus fictus", "infraspecificEpithet": ["", "major", "major", "minor"] * 3},
    ],
)
@pytest.mark.parametrize(
    "chosen, count", [("Mus fictus", 12), ("Mus fictus L.", 12), ("Mus fictus major", 6), ("Mus fictus ssp. minor", 3)]
)
def test_a_chosen_name_takes_all_the_records_of_its_taxon(tmp_path, columns, chosen, count):
    study, _ = prepared(save(tmp_path / "r.csv", scattered(12, **columns)), species=[chosen])
    assert [(species.name, len(species.data.presences)) for species in study.species] == [(chosen, count)]


def test_a_species_and_its_subspecies_cannot_share_records(tmp_path):
    path = save(tmp_path / "r.csv", scattered(6, species=["Mus fictus", "Mus fictus major"] * 3))
    with pytest.raises(InputError, match="--no-merge-names"):
        prepared(path, species=["Mus fictus", "Mus fictus major"])
