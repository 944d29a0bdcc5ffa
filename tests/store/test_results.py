import json
import logging
import math
import shutil
from pathlib import Path

import pytest

from maxent_sdm.notices import Notice
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.results import SpeciesResult, SummaryRow
from maxent_sdm.store.run_folder import SpeciesFolder

RELEASED = Path(__file__).parents[1] / "formats/v1/run"


@pytest.fixture
def folder(tmp_path):
    return SpeciesFolder(shutil.copytree(RELEASED / "Simulated_species", tmp_path / "species"))


def edit_result(folder, **entries):
    folder.result.write_text(json.dumps(json.loads(folder.result.read_text()) | entries))


def test_the_released_columns_come_first():
    released = (RELEASED / "summary.csv").read_text().splitlines()[0].split(",")
    assert SummaryRow.columns(Settings(occurrences="r"))[: len(released)] == released


def test_columns_follow_the_settings():
    columns = SummaryRow.columns(Settings(occurrences="r", cv="none", select=2))
    assert "variables" in columns
    assert not [name for name in columns if name.startswith("cv_")]


def test_notices_and_undefined_figures_survive_saving(folder):
    notices = [Notice(logging.WARNING, "Few.", "few-records", "newt"), Notice(logging.INFO, "Done.", "", "newt")]
    summary = SummaryRow(species="newt", folder="newt", status="fitted", presences=3, cv_boyce=math.nan)
    folder.save(SpeciesResult(summary, notices), folder.read_model())
    saved = folder.read_result()
    assert saved.notices == notices
    assert math.isnan(saved.summary.cv_boyce) and saved.summary.null_p is None
    document = json.loads(folder.result.read_text())
    assert (document["warnings"], document["notes"], document["summary"]["cv_boyce"]) == (["Few."], ["Done."], None)


def test_a_released_result_gives_notices_without_codes(folder):
    edit_result(folder, warnings=["Few."], notes=["Done."])
    result = folder.read_result()
    assert result.summary.as_row() == json.loads(folder.result.read_text())["summary"] | {"concerns": "high-omission"}
    assert [each for each in result.notices if each.code != "high-omission"] == [
        Notice(logging.WARNING, "Few.", "", "Simulated species"),
        Notice(logging.INFO, "Done.", "", "Simulated species"),
    ]


@pytest.mark.parametrize("damage", [{"summary": {}}, {"summary": None}, {"tables": []}, {"notices": [{"text": 1}]}])
def test_a_damaged_result_is_an_unfinished_species(folder, damage):
    edit_result(folder, **damage)
    assert folder.read_result() is None
