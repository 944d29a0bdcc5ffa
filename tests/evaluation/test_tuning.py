import numpy as np
import pytest

from tests.support.analyses import analysed, noise
from tests.support.training import training


def test_tuning_finds_a_curved_response_and_shows_aicc():
    data = training(presences=150)
    analysis, text = analysed(data, tune=True)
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
    warned = ["flat" in analysed(noise(seed, variables=3), tune=True, features="lq")[1] for seed in range(10)]
    assert sum(warned) >= 8


def test_the_tuning_table_shows_why_its_choice_won():
    rows = analysed(training(presences=150), tune=True)[0].tables["tuning"]
    best = max(row["cv_gain"] for row in rows)
    assert [row["shortfall"] for row in rows] == pytest.approx([best - row["cv_gain"] for row in rows])
    good = [row for row in rows if row["shortfall"] <= row["shortfall_se"] + 1e-9]
    assert 1 < len(good) < len(rows)
    assert min(good, key=lambda row: (row["cv_terms"], -row["cv_gain"]))["chosen"]
