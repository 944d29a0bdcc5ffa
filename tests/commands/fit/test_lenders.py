import json

import numpy as np
import pandas as pd
import pytest

from tests.support.training import frame, training, write_tables

LEAN = ["--cv", "none", "--no-report"]


@pytest.fixture
def tables(tmp_path):
    """Three common species, one of 18 records, which both lends and borrows, and one of 8."""
    options = write_tables(tmp_path, background=300)
    counts = {"alpha": 40, "beta": 40, "gamma": 40, "scarce": 18, "rare": 8}
    species = [(name, training(seed, count, 300).presences) for seed, (name, count) in enumerate(counts.items(), 1)]
    records = pd.concat(frame(sites, species=name) for name, sites in species)
    records.to_csv(tmp_path / "records.csv", index=False)
    return [*options, "--jobs", 1]


def fitted(sdm, run, *options):
    told = sdm("fit", *options, "--output", run).stderr
    return pd.read_csv(run / "summary.csv").set_index("species"), " ".join(told.split())


def test_few_records_borrow_by_default_and_the_report_says_from_whom(sdm, tables, tmp_path):
    summary, told = fitted(
        sdm, tmp_path / "run", *tables, "--species", "rare", "--species", "scarce", "--species", "beta"
    )
    assert summary.borrowed_from.dropna().to_dict() == {"rare": 4, "scarce": 3}
    assert summary.loo_p.notna().to_dict() == {"beta": False, "rare": True, "scarce": False}
    assert told.count("--no-borrow") == 1
    page = " ".join((tmp_path / "run/rare/report.html").read_text(encoding="utf-8").split())
    assert "the responses of alpha, beta, gamma and scarce" in page and "leave-one-out folds" in page
    assert "by borrowing" not in (tmp_path / "run/beta/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("option", [["--no-borrow"], ["--features", "lq"], ["--regularization", 2]])
def test_an_option_that_shapes_the_model_turns_it_off(sdm, tables, tmp_path, option):
    summary, told = fitted(sdm, tmp_path / "run", *tables, *LEAN, *option)
    assert summary.borrowed_from.isna().all() and "borrow" not in told.replace(str(tmp_path), "")


def test_borrow_applies_to_common_species_too(sdm, tables, tmp_path):
    assert fitted(sdm, tmp_path / "run", *tables, *LEAN, "--borrow")[0].borrowed_from.alpha == 3


@pytest.mark.parametrize(
    "options",
    [
        ["--bias", "none"],
        ["--bias", "approx-factor", "--buffer", 300],
        ["--bias", "factor", "--buffer", 300],
        ["--bias", "debias"],
        ["--bias-variables", "rain"],
    ],
    ids=str,
)
def test_a_species_gets_the_same_model_whichever_others_are_chosen(sdm, tables, tmp_path, options):
    fitted(sdm, tmp_path / "all", *tables, *LEAN, *options)
    summary, _ = fitted(sdm, tmp_path / "one", *tables, "--no-report", *options, "--species", "rare")
    together, alone = (json.loads((tmp_path / run / "rare/model.json").read_bytes()) for run in ("all", "one"))
    assert together["members"] == alone["members"]
    assert summary.borrowed_from.rare == 4 and np.isfinite(summary.cv_auc.rare)


def test_every_refit_works_with_borrowing_and_leaving_one_out(sdm, tables, tmp_path):
    survey = training(9).background
    frame(survey, rare=(survey.values["heat"] > 17) * 1).to_csv(tmp_path / "survey.csv", index=False)
    refits = ["--geography", "--replicates", 2, "--jackknife", "--null-models", 2, "--survey", tmp_path / "survey.csv"]
    rare = fitted(sdm, tmp_path / "run", *tables, "--species", "rare", "--no-report", *refits)[0].loc["rare"]
    assert rare.borrowed_from == 4 and rare[["loo_success", "null_p", "cv_survey_auc"]].notna().all()
    assert pd.read_csv(tmp_path / "run/rare/jackknife.csv").cv_auc_only.notna().all()
