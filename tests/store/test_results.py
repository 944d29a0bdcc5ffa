import json
import math
import shutil
from pathlib import Path

import msgspec
import pandas as pd
import pytest

from maxent_sdm.analysis.tables import TABLES, summary_columns, summary_row
from maxent_sdm.errors import InputError
from maxent_sdm.model.map_summary import MapSummary
from maxent_sdm.settings.settings import Settings
from maxent_sdm.store.results import read_result, read_saved, save_finished, save_fit
from maxent_sdm.store.run_folder import SpeciesFolder
from maxent_sdm.store.settings_file import read_settings
from maxent_sdm.tables.writer import write_rows
from tests.support.analyses import analysed
from tests.support.training import training

FORMATS = Path(__file__).parents[1] / "formats"
STORED = sorted(FORMATS.glob("v*/**/result.json"))


@pytest.fixture(scope="module")
def analysis():
    options = {"select": 2, "tune": True, "features": "lq", "jackknife": True, "replicates": 2, "null_models": 2}
    return analysed(training(), cv="random", folds=2, report=True, **options)[0]


@pytest.fixture
def folder(tmp_path):
    return SpeciesFolder(shutil.copytree(FORMATS / "v1/run/Simulated_species", tmp_path / "species"))


def edit_result(folder, **entries):
    folder.result.write_text(json.dumps(json.loads(folder.result.read_text()) | entries))


def test_columns_follow_the_settings():
    columns = summary_columns(Settings(occurrences="r", cv="none", select=2))
    assert "variables" in columns
    assert not [name for name in columns if name.startswith("cv_")]


def test_a_result_comes_back_whole_from_strict_json(analysis, tmp_path):
    folder, result = SpeciesFolder(tmp_path), msgspec.structs.replace(analysis.result, train_auc=math.nan)
    saved = save_fit(folder, analysis.model, result, will_be_mapped=False)
    json.loads(folder.result.read_text(), parse_constant=pytest.fail)
    assert math.isnan(read_result(folder).train_auc) and read_result(folder).survey is None
    assert msgspec.json.encode(read_result(folder), enc_hook=float) == msgspec.json.encode(saved, enc_hook=float)


def test_a_result_that_waits_for_its_map_is_judged_with_it(analysis, tmp_path):
    folder, result = SpeciesFolder(tmp_path), msgspec.structs.replace(analysis.result, concerns=None)
    save_fit(folder, analysis.model, result, will_be_mapped=True)
    assert read_result(folder) is None and read_saved(folder).concerns is None
    save_finished(folder, MapSummary(novel_share=0.5))
    assert "extrapolates" in [concern.code for concern in read_result(folder).concerns]
    assert not folder.unfinished.exists()


@pytest.mark.parametrize("path", STORED, ids=lambda path: str(path.parent.relative_to(FORMATS)))
def test_a_released_result_gives_the_tables_that_its_release_wrote(path, tmp_path):
    run, result = path.parents[1], read_result(SpeciesFolder(path.parent))
    then = pd.read_csv(run / "summary.csv").query("species == @result.species").reset_index(drop=True)
    write_rows(tmp_path / "summary.csv", [summary_row(result, read_settings(run / "settings.toml"))], list(then))
    same = then.columns.difference(["eoo_km2", "aoo_km2", "concerns"])  # a resumed run measures the first two again
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "summary.csv")[same], then[same], check_dtype=False)
    for table in path.parent.glob("*.csv"):
        then = pd.read_csv(table)
        write_rows(tmp_path / table.name, TABLES[table.stem](result))
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / table.name)[then.columns], then)


def test_a_result_of_the_first_release_is_judged_and_keeps_its_texts(folder):
    edit_result(folder, warnings=["Few."], notes=["Done."])
    result = read_result(folder)
    assert [concern.code for concern in result.concerns] == ["high-omission"]
    assert [(notice.level, notice.text) for notice in result.notices] == [(30, "Few."), (20, "Done.")]


def test_a_result_of_the_second_release_keeps_its_concerns():
    (concern,) = read_result(SpeciesFolder(FORMATS / "v2/mapped/run/Mus_fictus_major")).concerns
    assert concern.code == "few-records" and concern.text.count("first guess") == 1


@pytest.mark.parametrize("damage", [{"summary": {}}, {"summary": None}, {"tables": []}, {"notices": [{"text": 1}]}])
def test_a_damaged_result_is_an_unfinished_species(folder, damage):
    edit_result(folder, **damage)
    assert read_result(folder) is None


def test_a_result_of_a_later_release_is_refused_and_not_fitted_over(folder):
    edit_result(folder, format_version=99)
    with pytest.raises(InputError, match="Upgrade sdm"):
        read_result(folder)
