"""The ways of marking absences, which would give a plausible wrong map if they were fitted."""

import numpy as np
import pytest

from maxent_sdm.errors import InputError
from maxent_sdm.records.presence import ABSENT, BLANK, PRESENT, UNCLEAR, read_presence
from tests.support.tables import prepared, save, scattered, statuses

SITES = scattered(60)[["lon", "lat"]]
FOUND = np.arange(60) < 45  # sorted, so the first rows show no absence


def test_a_status_column_that_is_about_something_else_drops_nothing(tmp_path):
    study, _ = prepared(save(tmp_path / "r.csv", scattered(3, status=["A", "breeding", "absent"])))
    assert statuses(study) == ["kept", "kept", "absence"]


def test_two_presence_columns_must_agree(tmp_path):
    path = save(tmp_path / "r.csv", scattered(3, count=[0, 2, None], abundance=[0, 1, 0]))
    assert statuses(prepared(path)[0]) == ["absence", "kept", "absence"]
    with pytest.raises(InputError, match=r"line 3.*'count' and 'abundance'"):
        prepared(save(path, scattered(2, count=[1, 0], abundance=1)))


@pytest.mark.parametrize(
    "name",
    ["Presence (1/0)", "Present Y/N", "pres (1=present, 0=absent)", "species_observed", "pr_ab", "n_individuals"],
)
def test_absences_are_dropped_under_other_names_for_presence(tmp_path, name):
    study, _ = prepared(save(tmp_path / "r.csv", SITES.assign(species="a", **{name: 1 * FOUND})))
    assert statuses(study) == ["kept"] * 45 + ["absence"] * 15


@pytest.mark.parametrize(
    ("columns", "rest"),
    [
        ({"GuloGulo": 1 * FOUND}, "absence"),
        ({"turmer": 1 * FOUND, "elevation": np.arange(60)}, "absence"),
        ({"resp": np.where(FOUND, "1", "NA")}, "no-presence"),
        ({"Gulo_gulo": 4 * FOUND}, "absence"),
        ({"species": "a", "wolf_detected": FOUND}, "absence"),
        ({"species": "a", "type": np.where(FOUND, "presence", "absence")}, "absence"),
        ({"species": "a", "value": 1 * FOUND}, "absence"),
        ({"species": "a", "total_count": 7 * FOUND}, "absence"),
        ({"species": "a", "comments_count": 7 * FOUND}, "kept"),
        ({"species": "a", "turmer": 1 * FOUND}, "kept"),
        ({"GuloGulo": 1}, "kept"),
        ({"Forest_cover": 1 * FOUND, "is_valid": FOUND, "grazed": FOUND, "trap": np.arange(60)}, "kept"),
    ],
)
def test_a_response_is_known_by_its_values_and_neighbours(tmp_path, columns, rest):
    study, told = prepared(save(tmp_path / "r.csv", SITES.assign(**columns)))
    assert statuses(study) == ["kept"] * 45 + [rest] * 15
    assert "whatever it has" not in told


def test_the_presence_of_something_else_is_left_to_the_user(tmp_path):
    study, told = prepared(save(tmp_path / "r.csv", SITES.assign(species="a", eggs_present=FOUND)))
    assert statuses(study) == ["kept"] * 60 and "whatever it has in 'eggs_present'" in told


@pytest.mark.parametrize(
    ("name", "cells", "cause"),
    [
        ("presence", ["present", "absent", "no sign"], "'no sign' in the column 'presence' is neither"),
        ("seen", ["yes", "no", "maybe"], "'maybe' in the column 'seen' is neither"),
        ("count", [2, 1, "none seen"], "'none seen' in the column 'count' is neither"),
        ("presence", [1, 0, 9], "'9' in the column 'presence' looks like a code"),
        ("count", [12, 0, 999], "'999' in the column 'count' looks like a code"),
        ("count", [3, "", ""], "blank in 40 rows.*--presence-column 'count'"),
    ],
)
def test_marks_that_could_mean_either_are_refused(tmp_path, name, cells, cause):
    with pytest.raises(InputError, match=cause):
        prepared(save(tmp_path / "r.csv", SITES.assign(species="a", **{name: cells * 20})))


@pytest.mark.parametrize(
    ("name", "cells", "options", "kept"),
    [
        ("count", [2, "many", "1 pair"], {}, 60),
        ("occurrenceStatus", ["common", "rare", "absent"], {}, 40),
        ("count", [1, 0, 9], {}, 40),
        ("presence", [4, 0, 9], {}, 40),
        ("count", [400, 0, 999], {}, 40),
        ("individualCount", [3, "", ""], {}, 60),
        ("count", [3, 0, ""], {}, 40),
        ("count", [3, "", ""], {"presence_column": "count"}, 20),
    ],
)
def test_ordinary_counts_and_words_are_read(tmp_path, name, cells, options, kept):
    study, _ = prepared(
        save(tmp_path / "r.csv", SITES.assign(species="a", **{name: cells * 20})), clean=False, **options
    )
    assert statuses(study).count("kept") == kept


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


@pytest.mark.parametrize("options", [{}, {"presence_column": "absence"}])
@pytest.mark.parametrize("words", [("FALSE", "TRUE"), (0, 1), ("", "t"), ("present", "absent")])
def test_a_column_named_absence_is_true_for_an_absence(tmp_path, words, options):
    path = save(tmp_path / "r.csv", scattered(60, absence=np.where(FOUND, *words)))
    assert statuses(prepared(path, **options)[0]) == ["kept"] * 45 + ["absence"] * 15


@pytest.mark.parametrize(
    "state, cells",
    [
        (PRESENT, ["1", "TRUE", "Yes", "present", "PRESENT", "present.", "12", "1.0", "0,5", "X", "+", ">10", "P"]),
        (ABSENT, ["0", "FALSE", "no", "Absent", "0.0", "0,00", "not detected", "N"]),
        (BLANK, ["", "NA", "n/a", "-9999", "?"]),
        (UNCLEAR, ["maybe", "-1", "yes/no"]),
    ],
)
def test_presence(column_of, state, cells):
    assert read_presence(column_of(cells)).tolist() == [state] * len(cells)


@pytest.mark.parametrize(
    "columns",
    [
        {"wetland": 1 * FOUND},
        {"grassland": 1 * FOUND, "scrub": 1 * ~FOUND, "near_trail": FOUND},
        {"snags": 3 * FOUND, "logs": 2 * ~FOUND},
        {"eggs": 4 * FOUND, "nest": 1 * FOUND},
        {"species": "a", "prey_abundance": 3 * FOUND},
        {"species": "a", "Bd_detected": FOUND},
        {"species": "a", "record_type": np.where(FOUND, "Living", "Shell")},
    ],
)
def test_what_a_field_sheet_notes_about_the_site_drops_no_record(tmp_path, columns):
    study, _ = prepared(save(tmp_path / "r.csv", SITES.assign(**columns)))
    assert statuses(study) == ["kept"] * 60 and len(study.species) == 1


def test_an_unrelated_column_in_a_file_named_after_its_species_is_refused(tmp_path):
    path = tmp_path / "Turdus_merula.csv"
    with pytest.raises(InputError, match="--presence-column 'karst'"):
        prepared(save(path, SITES.assign(karst=1 * FOUND)))
    for name, options in (("karst", {"presence_column": "karst"}), ("turmer", {}), ("resp", {})):
        study, _ = prepared(save(path, SITES.assign(**{name: 1 * FOUND})), **options)
        assert statuses(study) == ["kept"] * 45 + ["absence"] * 15
