"""What variables are called."""

import pytest

from maxent_sdm.errors import InputError
from maxent_sdm.study.labels import Labels, read_labels

NAMES = ["wc2.1_10m_bio_1", "bio12", "Soil", "slope"]


def labels_from(text, folder):
    (folder / "labels.csv").write_text(text, encoding="utf-8")
    return Labels.of(NAMES, read_labels(folder / "labels.csv", NAMES))


def test_bioclimatic_variables_have_their_usual_names_unless_two_share_a_number():
    assert list(map(Labels.of(NAMES), NAMES)) == ["Annual mean temperature", "Annual precipitation", "Soil", "slope"]
    assert Labels.of(["bio1", "BIO_01"])("bio1") == "bio1"


def test_a_row_matches_by_number_or_in_any_case_and_may_give_only_a_unit(tmp_path):
    labels = labels_from("Variable,Label,Unit\nbio1,Warmth,°C\nbio12,,mm\nsoil,Soil type,\nother,Other,\n", tmp_path)
    assert list(map(labels.with_unit, NAMES)) == ["Warmth (°C)", "Annual precipitation (mm)", "Soil type", "slope"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("variable,note\nslope,steep\n", "needs a column named label or unit"),
        ("variable,label\nrain,Rain\n", "names none of the variables"),
        ("variable,label\nslope,One\nSLOPE,Two\n", "two different labels"),
    ],
)
def test_a_table_that_cannot_be_meant_is_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=f"labels.csv.*{message}"):
        labels_from(text, tmp_path)


def test_labels_are_no_fault_where_there_are_no_variables(tmp_path):
    (path := tmp_path / "labels.csv").write_text("variable,label\nsoil,Soil\n")
    assert read_labels(path, []) == {}
