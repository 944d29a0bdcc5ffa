import tomllib

import pytest

from tests.support.training import write_tables

LEAN = ("--no-report", "--jobs", 1)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("tables"), ("alpha", "beta", "gamma"), background=600)


def test_settings_toml_repeats_the_run_from_anywhere(sdm, tables, tmp_path, monkeypatch):
    monkeypatch.chdir(tables[1].parent)
    relative = ("--occurrences", "records.csv", "--background", "background.csv", "--target-group", "group.csv")
    sdm("fit", *relative, *LEAN, "--cv", "random", "--seed", 4, "--exclude", "noise", "--output", tmp_path / "first")
    monkeypatch.chdir(tmp_path)
    sdm("fit", "--config", "first/settings.toml", "--output", "again")
    assert (tmp_path / "again/summary.csv").read_bytes() == (tmp_path / "first/summary.csv").read_bytes()
    told = sdm("fit", "--config", "first/settings.toml", "--exclude", "rain", "--bias", "none", "--output", "changed")
    assert "add --cv-reference target-group" in told.stderr
    changed = tomllib.loads((tmp_path / "changed/settings.toml").read_text())
    assert (changed["exclude"], changed["seed"], changed["cv_reference"]) == (["rain"], 4, "uniform")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("regularisation = 2", "regularization"),
        ('regularization = "high"', "a number above 0"),
        ("features = lq", "not valid TOML"),
        ('overwrite = "false"', "without quotes"),
        ("format_version = 99", "Upgrade"),
        ('cv = "none"\nnull-models = 9', "--null-models has no effect"),
    ],
)
def test_a_faulty_config_is_explained(sdm, tables, tmp_path, text, named):
    (tmp_path / "c.toml").write_text(text)
    assert named in sdm("fit", *tables, "--config", tmp_path / "c.toml", "--output", tmp_path / "run", exits=2).stderr
