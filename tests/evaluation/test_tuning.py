import numpy as np
import pytest

from tests.support.analyses import noise, tabulated
from tests.support.training import training


def test_tuning_finds_a_curved_response_and_shows_aicc():
    data = training(presences=150)
    analysis, text = tabulated(data, tune=True)
    (chosen,) = (row for row in analysis.tables["tuning"] if row["chosen"])
    assert "quadratic" in chosen["features"]
    assert "flat model" not in text
    assert (chosen["regularization"], chosen["terms"]) == (
        analysis.summary["regularization"],
        analysis.summary["terms"],
    )
    k, likelihood = chosen["terms"], np.log(analysis.model.predict(data.presences.values, "raw")).sum()
    assert chosen["aicc"] == pytest.approx(2 * k - 2 * likelihood + 2 * k * (k + 1) / (150 - k - 1), abs=1e-2)


def test_tuning_on_noise_warns():
    warned = ["flat" in tabulated(noise(seed, variables=3), tune=True, features="lq")[1] for seed in range(10)]
    assert sum(warned) >= 8


def test_the_tuning_table_shows_why_its_choice_won():
    rows = tabulated(training(presences=150), tune=True)[0].tables["tuning"]
    best = max(row["cv_gain"] for row in rows)
    assert [row["shortfall"] for row in rows] == pytest.approx([best - row["cv_gain"] for row in rows])
    good = [row for row in rows if row["shortfall"] <= row["shortfall_se"] + 1e-9]
    assert 1 < len(good) < len(rows)
    assert min(good, key=lambda row: (row["cv_terms"], -row["cv_gain"]))["chosen"]


@pytest.mark.parametrize(("by", "column", "best"), [("auc", "cv_auc", max), ("aicc", "aicc", min)])
def test_a_grid_and_criterion_of_ones_own(by, column, best):
    grid = {"tune_features": "l,qlh", "tune_regularization": [3, 0.2, 1]}
    analysis, _ = tabulated(training(presences=150), tune=True, tune_by=by, cv="random", folds=3, **grid)
    rows = analysis.tables["tuning"]
    assert [(row["features"], row["regularization"]) for row in rows] == [
        (features, value) for features in ("linear", "linear,quadratic,hinge") for value in (3, 1, 0.2)
    ]
    assert [row[column] for row in rows if row["chosen"]] == [best(row[column] for row in rows)]
    assert {fold["regularization"] for fold in analysis.tables["folds"]} <= {3, 1, 0.2}


def test_a_candidates_scores_are_those_of_validating_it_alone():
    data = training()
    (row,) = tabulated(data, tune=True, tune_features="lq", tune_regularization=2)[0].tables["tuning"]
    alone = tabulated(data, features="lq", regularization=2, cv="spatial")[0].summary
    for name in ("cv_auc", "cv_gain", "cv_omission"):
        assert row[name] == pytest.approx(alone[name])


def test_gain_chooses_when_no_candidate_has_an_aicc():
    options = {"tune": True, "tune_features": "l", "tune_regularization": "0.01,0.02"}
    data = noise(0, presences=8)
    analysis, text = tabulated(data, tune_by="aicc", **options)
    assert "too many terms for an AICc" in text
    assert analysis.summary == tabulated(data, **options)[0].summary
