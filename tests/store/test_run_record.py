import json

import pytest

from tests.support.training import write_tables

LEAN = ("--no-report", "--jobs", 1)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("tables"), ("alpha", "beta", "gamma"), background=600)


def contents(run):
    return {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}


def test_resume_names_changed_settings_and_inputs(sdm, tmp_path):
    options = [*write_tables(tmp_path), "--no-report", "--output", tmp_path / "run"]
    sdm("fit", *options)
    before = contents(tmp_path / "run")
    assert "--seed was 0 and is now 3" in sdm("fit", *options, "--resume", "--seed", 3, exits=2).stderr
    background = tmp_path / "background.csv"
    background.write_text("".join(background.read_text().splitlines(keepends=True)[:-1]))
    assert "background.csv has changed" in sdm("fit", *options, "--resume", exits=2).stderr
    assert contents(tmp_path / "run") == before


def test_resume_knows_an_input_by_any_spelling_of_its_path(sdm, tmp_path):
    options = write_tables(tmp_path / "data")
    options[1] = tmp_path / "data/../data/records.csv"
    sdm("fit", *options, "--no-report", "--output", tmp_path / "run")
    assert (
        "1 of 1"
        in sdm("fit", "--config", tmp_path / "run/settings.toml", "--resume", "--output", tmp_path / "run").stderr
    )
    (tmp_path / "run/run.json").unlink()
    assert "run.json" in sdm("fit", *options, "--resume", "--output", tmp_path / "run", exits=2).stderr


@pytest.mark.parametrize("nodata", ["nan", "inf", "-inf"])
def test_a_run_with_a_nodata_that_json_cannot_hold_is_resumed(sdm, tables, tmp_path, nodata):
    fit = ("fit", *tables, *LEAN, "--cv", "none", "--features", "l", f"--nodata={nodata}", "--output", tmp_path)
    sdm(*fit)
    assert "3 of 3" in sdm(*fit, "--resume").stderr


def test_an_earlier_releases_run_is_resumed_without_borrowing_and_with_its_nodata(sdm, tables, tmp_path):
    fit = ("fit", *tables, *LEAN, "--cv", "none", "--nodata=nan", "--output", tmp_path)
    sdm(*fit, "--no-borrow")
    record = json.loads((tmp_path / "run.json").read_bytes())
    record["settings"] |= {"borrow": None, "nodata": None}
    (tmp_path / "run.json").write_text(json.dumps(record | {"format_version": 1}))
    assert "3 of 3" in sdm(*fit, "--resume").stderr
    assert "borrow = false" in (tmp_path / "settings.toml").read_text()
