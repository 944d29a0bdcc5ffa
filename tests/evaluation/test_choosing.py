from dataclasses import replace

import numpy as np
import pytest

from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.evaluation.analysis import analyse
from maxent_sdm.evaluation.metrics import simplest_good_enough
from maxent_sdm.evaluation.procedure import Procedure
from maxent_sdm.evaluation.scoring import Reference
from maxent_sdm.evaluation.selection_bias import measure_selection_bias
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import fit_model
from maxent_sdm.notices import collected
from maxent_sdm.settings.choices import PROTOCOLS
from maxent_sdm.settings.settings import Settings
from tests.support.training import draw, training


def noise(seed, signal=0.0, variables=30, presences=40):
    """Independent normal variables, of which `signal` shifts the first two at the presences."""
    random, names = np.random.default_rng(seed), [f"v{number:02}" for number in range(variables)]

    def sites(count, shift):
        values = {name: random.normal(shift * (name < "v02"), 1, count) for name in names}
        return Sites(random.uniform(0, 20, count), random.uniform(0, 20, count), values)

    return TrainingData(tuple(map(Variable, names)), sites(presences, signal), sites(500, 0))


def analysed(data, **options):
    with collected(silent=True) as notices:
        analysis = analyse("s", data, Settings(occurrences="r", **{"report": False, "cv": "none", **options}))
    return analysis, " ".join(notice.text for notice in notices)


def test_selection_from_noise_looks_good_in_training_only():
    rows = [analysed(noise(seed), features="l", select=5, cv="random")[0].summary for seed in range(8)]
    assert np.mean([row["train_auc"] for row in rows]) > 0.65
    assert np.mean([row["cv_auc"] for row in rows]) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("select", [2, "auto"])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_selection_finds_the_real_variables(protocol, select):
    analysis, _ = analysed(noise(0, signal=1.2, presences=120), features="l", select=select, select_protocol=protocol)
    assert analysis.summary["variables"] == "v00;v01"
    assert sum(row["selected"] for row in analysis.tables["selection"]) == 2


def test_the_split_protocol_fits_on_half_of_the_records():
    outcome = Procedure(Settings(occurrences="r", select=2, select_protocol="split"), 0).run(noise(0))
    assert outcome.model.summary.presences == 20


def test_of_two_correlated_variables_the_stronger_stays():
    data, random = noise(0, signal=1.5, variables=4, presences=150), np.random.default_rng(1)

    def with_echo(sites):
        return replace(sites, values={**sites.values, "echo": sites.values["v00"] + random.normal(0, 0.6, len(sites))})

    data = TrainingData((Variable("echo"), *data.variables), with_echo(data.presences), with_echo(data.background))
    analysis, _ = analysed(data, max_correlation=0.7)
    assert analysis.summary["variables"] == "v00;v01;v02;v03"
    assert "correlated with v00" in analysis.tables["selection"][0]["reason"]


def test_the_simplest_model_within_one_standard_error_wins():
    gains = np.array([[0.0, 1.0, 1.2], [0.1, 2.0, 1.9], [0.2, 3.0, 3.0]])
    assert simplest_good_enough(gains, [1, 5, 9]) == 1
    assert simplest_good_enough(gains + np.array([0, 0, 1]), [1, 5, 9]) == 2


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


def test_too_few_records_to_choose_fall_back_with_a_warning():
    analysis, text = analysed(training(presences=4), tune=True, select="auto")
    assert "too few separate records for --tune" in text
    assert "too few separate records for --select auto" in text
    assert len(analysis.model.names) == 4


def test_null_models_tell_a_real_species_from_survey_effort():
    options = {
        "null_models": 19,
        "cv": "random",
        "folds": 3,
        "features": "lq",
        "bias": "none",
        "cv_reference": "target-group",
    }
    analysis, text = analysed(training(), **options)
    assert analysis.summary["null_p"] == 1 / 20
    assert "null_p (0.05) is weak evidence" in text
    values = []
    for seed in range(5):
        data = training(seed)
        follower = data.with_presences(draw(data.target_group, np.ones(400), 40, np.random.default_rng(seed)))
        values.append(analysed(follower, **options)[0].summary["null_p"])
    assert np.mean(values) > 0.25


def test_importance_and_jackknife_point_at_the_real_variable():
    data = training(presences=200, background=4000)
    analysis, _ = analysed(
        data, report=True, jackknife=True, cv="random", features="lq", bias="factor", bias_column="e"
    )
    importance = {row["variable"]: row["permutation_importance"] for row in analysis.tables["importance"]}
    assert importance["heat"] > 50
    assert importance["noise"] < 5
    assert sum(importance.values()) == pytest.approx(100)
    heat = next(row for row in analysis.tables["jackknife"] if row["variable"] == "heat")
    recipe = Recipe(features=("linear", "quadratic"), bias="factor")
    assert heat["gain_only"] == pytest.approx(fit_model(data.using(["heat"]), recipe).summary.gain)
    assert heat["cv_auc_only"] > heat["cv_auc_without"]
    curve = [row for row in analysis.tables["responses"] if row["variable"] == "heat"]
    assert max(curve, key=lambda row: row["cloglog"])["value"] == pytest.approx(19, abs=2)


def test_replicates_spread_less_with_more_records():
    sites = training(seed=9).background.values
    spreads = [
        analysed(training(presences=count), replicates=12, features="lq")[0].model.replicate_sd(sites, "cloglog").mean()
        for count in (25, 400)
    ]
    assert spreads[0] > 2 * spreads[1] > 0


def test_reusing_the_records_inflates_the_effects_of_noise_but_hardly_real_ones():
    settings = Settings(occurrences="r", features="l", select=4, cv="random")
    result = measure_selection_bias(noise(0, signal=1.0, presences=120), settings, repeats=6, seed=0)
    real = [row for row in result.variables if row["variable"] < "v02"]
    spurious = [row for row in result.variables if row["variable"] >= "v02" and row["times_selected"]]
    assert all(row["selected_share"] == 1 and row["inflation"] < 1.25 for row in real)
    assert sum(row["effect_reused"] for row in spurious) > 1.8 * sum(row["effect_fresh"] for row in spurious)
    protocols = {row["protocol"]: row for row in result.protocols}
    assert protocols["M1"]["train_auc"] > protocols["M2"]["train_auc"]
    assert protocols["M1"]["gain_difference"] == pytest.approx(protocols["M1"]["gain"] - protocols["M2"]["gain"])


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_scales_add_up_whichever_records_fitted_the_model(protocol):
    data = training(presences=120)
    model = analysed(data, features="lq", select=2, select_protocol=protocol)[0].model
    space = Reference.of(data, "uniform", with_presences=True).sites
    raw = model.predict(space.values, "raw")
    assert raw.sum() == pytest.approx(1)
    np.testing.assert_allclose(model.predict(space.values, "cumulative"), 100 * (raw <= raw[:, None]) @ raw)


@pytest.mark.parametrize("bias", ["none", "approx-factor"])
def test_a_spatial_third_does_not_take_the_other_blocks_for_empty(bias):
    """The species is everywhere alike, so the true gain is 0, although two variables can tell the blocks apart."""
    random = np.random.default_rng(0)

    def sites(count):
        x, y = random.uniform(0, 20, (2, count))
        return Sites(x, y, {"east": x, "north": y, "noise": random.normal(size=count)})

    data = TrainingData(tuple(map(Variable, ("east", "noise", "north"))), sites(600), sites(6000), sites(6000))
    settings = Settings(occurrences="r", features="lqp", select=2, cv="spatial", bias=bias)
    for row in measure_selection_bias(data, settings, repeats=3, seed=0).protocols:
        assert row["gain"] == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize(
    "options",
    [
        {"null_models": 3, "replicates": 2, "cv": "random", "folds": 2, "features": "lq"},
        {"select": 2, "select_protocol": "bootstrap", "features": "lq"},
        {"select": 2, "select_protocol": "split", "tune": True, "features": "lq", "report": True},
        {"ensemble": True},
    ],
    ids=["nulls and replicates", "bootstrap", "split and importance", "ensemble"],
)
def test_no_random_draw_depends_on_the_order_of_the_rows(options, monkeypatch):
    monkeypatch.setattr("maxent_sdm.fitting.ensemble._MOST_POINTS", 300)
    data, random = training(), np.random.default_rng(0)
    parts = {name: getattr(data, name) for name in ("presences", "background", "target_group")}
    shuffled = replace(data, **{name: sites.take(random.permutation(len(sites))) for name, sites in parts.items()})
    first, second = (analysed(each, bias="approx-factor", **options)[0] for each in (data, shuffled))
    assert second.summary == pytest.approx(first.summary, abs=1e-4, nan_ok=True)
    for name in first.tables.keys() & {"null_models", "replicates", "importance"}:
        assert second.tables[name] == [pytest.approx(row, abs=1e-3) for row in first.tables[name]]


def test_the_tuning_table_shows_why_its_choice_won():
    rows = analysed(training(presences=150), tune=True)[0].tables["tuning"]
    best = max(row["cv_gain"] for row in rows)
    assert [row["shortfall"] for row in rows] == pytest.approx([best - row["cv_gain"] for row in rows])
    good = [row for row in rows if row["shortfall"] <= row["shortfall_se"] + 1e-9]
    assert 1 < len(good) < len(rows)
    assert min(good, key=lambda row: (row["cv_terms"], -row["cv_gain"]))["chosen"]
