import json

import pandas as pd
import pytest

from maxent_sdm.analysis import analysis
from maxent_sdm.commands.fit.run import fit_run
from maxent_sdm.notices import collected
from maxent_sdm.settings.execution import Execution
from maxent_sdm.settings.settings import Settings
from tests.support.training import write_tables

LEAN = ("--no-report", "--jobs", 1)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("tables"), ("alpha", "beta", "gamma"), background=600)


def summary(run):
    return pd.read_csv(run / "summary.csv", index_col="species")


def test_one_failing_species_does_not_stop_the_rest(sdm, tables, tmp_path, monkeypatch):
    describe = analysis.describe
    monkeypatch.setattr(analysis, "describe", lambda *given: 1 / 0 if given[2] == "beta" else describe(*given))
    message = sdm("fit", *tables, *LEAN, "--output", tmp_path, exits=1).stderr
    assert "beta failed" in message
    assert summary(tmp_path).status.tolist() == ["fitted", "failed", "fitted"]
    monkeypatch.undo()
    sdm("fit", *tables, *LEAN, "--output", tmp_path, "--resume")
    assert set(summary(tmp_path).status) == {"fitted"}


def test_rare_species_are_skipped_or_warned_of(sdm, tables, tmp_path):
    records = pd.read_csv(tables[1])
    pd.concat([records[:1], records[60:65]]).to_csv(tmp_path / "few.csv", index=False)
    options = ("--occurrences", tmp_path / "few.csv", *tables[2:], *LEAN)
    sdm("fit", *options, "--output", tmp_path / "run")
    assert summary(tmp_path / "run").status.to_dict() == {"alpha": "skipped", "beta": "fitted"}
    assert any("only 5" in text for text in json.loads((tmp_path / "run/run.json").read_text())["warnings"])
    sdm("fit", *options, "--species", "alpha", "--output", tmp_path / "none", exits=2)
    assert not (tmp_path / "none").exists()


def test_a_species_that_is_its_own_target_group_is_refused(sdm, tmp_path):
    options = write_tables(tmp_path)
    assert (
        "--target-group"
        in sdm("fit", *options, "--bias", "approx-factor", "--output", tmp_path / "run", exits=2).stderr
    )


def test_notices_keep_their_code_and_species_through_workers_and_a_resumed_run(tables, tmp_path):
    records = pd.read_csv(tables[1])
    pd.concat([records[:1], records[60:65], records[120:180]]).to_csv(tmp_path / "few.csv", index=False)
    settings = Settings(occurrences=tmp_path / "few.csv", background=tables[3], cv="none", report=False)
    for resume in (False, True):
        with collected(silent=True) as notices:
            fit_run(settings, tmp_path / "run", Execution(jobs=2, resume=resume), "sdm fit")
        assert {("skipped", "alpha"), ("few-records", "beta")} <= {(each.code, each.species) for each in notices}


def test_scores_do_not_depend_on_the_order_of_rows(sdm, sample_data, tmp_path):
    """One variable of few classes gives many equal sites, which an ensemble rounds differently in each row."""
    records, scores = pd.read_csv(sample_data / "occurrences.csv"), []
    own, group = tmp_path / "own.csv", tmp_path / "group.csv"
    for seed in range(2):
        records.query("species == 'Virtual bird 4'")[:45].sample(frac=1, random_state=seed).to_csv(own, index=False)
        records.sample(frac=1, random_state=seed).to_csv(group, index=False)
        inputs = ("--occurrences", own, "--target-group", group, "--layers", sample_data / "layers")
        options = "--categorical soil --bias debias --ensemble --select 1 --background-size 400 --folds 3 --no-map"
        sdm("fit", *inputs, *options.split(), *LEAN, "--output", tmp_path / str(seed))
        scores.append(pd.read_csv(tmp_path / f"{seed}/Virtual_bird_4/folds.csv")[["auc", "omission", "boyce"]])
    pd.testing.assert_frame_equal(*scores, check_exact=True)
