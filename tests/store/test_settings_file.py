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
    sdm("fit", "--config", "first/settings.toml", "--exclude", "rain", "--bias", "none", "--output", "changed")
    changed = tomllib.loads((tmp_path / "changed/settings.toml").read_text())
    assert (changed["exclude"], changed["seed"], changed["bias"]) == (["rain"], 4, "none")


def test_a_decision_is_stored_apart_and_never_counts_as_given(sdm, tables, tmp_path):
    sdm("fit", *tables[:4], *LEAN, "--cv", "none", "--output", tmp_path / "plain")
    stored = tomllib.loads((tmp_path / "plain/settings.toml").read_text())
    assert "bias" not in stored and stored["decided"]["bias"] == "none" and stored["format_version"] == 3
    group = tables[1].with_name("group.csv")
    sdm("fit", "--config", tmp_path / "plain/settings.toml", "--target-group", group, "--output", tmp_path / "again")
    assert tomllib.loads((tmp_path / "again/settings.toml").read_text())["decided"]["bias"] == "approx-factor"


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
