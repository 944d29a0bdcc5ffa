"""Options that are empty, absurd, contradictory or without effect are refused before any work."""

import shlex
from pathlib import Path

import pytest

FIT = "fit --occurrences r.csv --layers env"
RUN = shlex.quote(str(Path(__file__).parent / "formats/v2/run"))
MAPS = f"predict {RUN} --layers env"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        *((f"{FIT} --{name} ''", f"--{name} must be text, and not empty") for name in ("survey", "synonyms", "labels")),
        (f"{MAPS} --scenarios ''", "--scenarios must be text, and not empty"),
        (f"{FIT} --drop ''", "--drop must be a list of one or more"),
        (f"{FIT} --tune --tune-features ,", "--tune-features must be a list of one or more"),
        (f"{FIT} --tune --tune-regularization ''", "--tune-regularization must be a list of one or more"),
        (f"{FIT} --figure-format png,jpg", "not 'png,jpg'."),
        (f"{MAPS} --labels labels.csv", "--labels has no effect without a report"),
        (f"{MAPS} --novelty --no-report --figure-format pdf", "--figure-format has no effect without a report"),
        (f"{MAPS} --novelty --figure-format svg --dpi 300", "--dpi has no effect without png"),
        (f"{MAPS} --scenarios futures.csv", "futures.csv, line 2: ~nobody-here/2050 does not exist"),
        ("selection-bias --occurrences r.csv --layers env --select 2 --repeats 100000000", "at most 10,000"),
    ],
)
def test_refused_at_once(sdm, tmp_path, monkeypatch, line, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "futures.csv").write_text("name,path\nlater,~nobody-here/2050\n")
    assert cause in sdm(*shlex.split(line), "--output", "out", exits=2).stderr
    assert not (tmp_path / "out").exists()


def test_synonyms_that_rename_nothing_are_mentioned(sdm, tmp_path):
    (records := tmp_path / "r.csv").write_text("species,lon,lat\nAus bus,10,50\n")
    for row, is_idle in (("Cus dus,Aus bus", True), ("Aus bus,Cus dus", False)):
        (synonyms := tmp_path / "s.csv").write_text(f"name,accepted\n{row}\n")
        told = sdm("check", "--occurrences", records, "--synonyms", synonyms, "--clean").stderr
        assert ("renames no species" in told) == is_idle


def test_an_option_of_one_value_cannot_be_given_two(sdm, tmp_path):
    told = sdm("fit", "--seed", 1, "--seed", 2, "--output", tmp_path, exits=2).stderr
    assert "--seed takes one value, and is given 1 and 2" in told
    assert "--output takes one value" in sdm("fit", "--output", "a", "--output", "b", exits=2).stderr
    assert "Give --occurrences" in sdm("fit", "--seed", 1, "--seed", 1, "--output", tmp_path, exits=2).stderr
