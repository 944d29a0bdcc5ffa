from dataclasses import replace

import numpy as np
import pytest

from maxent_sdm.analysis.tables import TABLES
from maxent_sdm.evaluation.effects import _varying, jackknife, percentages
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import fit_model
from tests.support.analyses import analysed
from tests.support.training import training


def test_importance_and_jackknife_point_at_the_real_variable():
    data = training(presences=200, background=4000)
    analysis, _ = analysed(
        data, report=True, jackknife=True, cv="random", features="lq", bias="factor", bias_column="e"
    )
    importance = {row["variable"]: row["permutation_importance"] for row in TABLES["importance"](analysis.result)}
    assert importance["heat"] > 50
    assert importance["noise"] < 5
    assert sum(importance.values()) == pytest.approx(100)
    heat = next(row for row in TABLES["jackknife"](analysis.result) if row["variable"] == "heat")
    recipe = Recipe(features=("linear", "quadratic"), bias="factor")
    assert heat["gain_only"] == pytest.approx(fit_model(data.using(["heat"]), recipe).summary.gain)
    assert heat["cv_auc_only"] > heat["cv_auc_without"]
    curve = [row for row in TABLES["responses"](analysis.result) if row["variable"] == "heat"]
    assert max(curve, key=lambda row: row["cloglog"])["value"] == pytest.approx(19, abs=2)


def test_the_jackknife_scores_each_variable_left_out_and_alone():
    assert jackknife(["a", "b", "c"], "".join) == {"a": ("bc", "a"), "b": ("ac", "b"), "c": ("ab", "c")}
    assert jackknife(["a", "b"], "".join, among=["b", "d"]) == {"a": ("bd", "a"), "b": ("d", "b")}


def test_percentages_count_a_negative_amount_as_zero():
    assert percentages({"a": 3, "b": -2, "c": 1}) == {"a": 75, "b": 0, "c": 25}
    assert percentages({"a": 0}) == {"a": 0}


@pytest.mark.parametrize("options", [{}, {"bias": "approx-factor"}, {"geography": True}])
def test_shuffling_only_a_variables_own_terms_gives_the_whole_models_exponent(options):
    data = training()
    model, values = analysed(data, features="lqph", regularization=0.2, **options)[0].model, data.background.located
    assert any(len(set(term.variables)) > 1 for term in model.members[0].exponent.terms)
    uncapped = replace(model.members[0].exponent, cap=None)(values)
    for name in model.names:
        shuffled = np.random.default_rng(0).permutation(values[name])
        found = _varying(model, values, name, uncapped)(shuffled)
        assert found == pytest.approx(model.exponent({**values, name: shuffled}))
