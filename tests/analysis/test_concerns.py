import re
from dataclasses import replace

import numpy as np
import pytest

from maxent_sdm.analysis.result import CrossValidation
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.notices import warnings_in
from tests.support.analyses import analysed, noise, result_with
from tests.support.training import draw, training


def warnings(data, **options):
    return " ".join(warnings_in(analysed(data, **options)[0].result.told))


@pytest.mark.parametrize("bias", ["factor", "debias"])
def test_a_sound_correction_gets_no_warning(bias):
    assert warnings(training(presences=90, background=2000), bias=bias, bias_column="e", cv="random") == ""


@pytest.mark.parametrize("elsewhere", [0, 1e-9])
def test_a_peak_where_nobody_looked_is_named(elsewhere):
    heat = np.linspace(0, 30, 1000)
    sites = Sites(heat, heat, {"heat": heat}, effort=np.where(heat < 15, 1, elsewhere))
    seen = draw(sites, np.exp(heat / 2) * (heat < 15), 80, np.random.default_rng(0))
    text = warnings(TrainingData((Variable("heat"),), seen, sites), features="l", bias_column="e")
    assert "in the 50% of the region" in text
    assert "--study-area" in text


@pytest.mark.parametrize("least", [1e-12, 1e-300])
def test_a_record_that_outweighs_the_rest_is_named(least):
    data = training()
    presences = replace(data.presences, effort=np.where(np.arange(60) == 7, least, data.presences.effort))
    text = warnings(data.with_presences(presences), bias="debias", bias_column="e")
    assert "worth only 1.0" in text
    assert f"at {presences.x[7]:.8g}, {presences.y[7]:.8g}" in text


def test_overconfidence_on_held_out_records_is_named():
    assert "overconfident" in warnings(training(presences=40), features="t", regularization=0.05, cv="random")


def codes(data, **options):
    return [concern.code for concern in analysed(data, **options)[0].result.concerns]


@pytest.mark.parametrize("bias", ["none", "approx-factor"])
def test_presences_swamp_the_sample_space_only_when_their_limit_is_lifted(bias):
    assert "added-presences" in codes(training(presences=300), bias=bias, features="l", added_share=1)
    assert "added-presences" not in codes(training(presences=60), bias=bias, features="l", added_share=1)
    assert "added-presences" not in codes(training(presences=300), bias=bias, features="l")
    assert "added-presences" not in codes(training(presences=300), bias=bias, features="l", added_share=0.1)


def test_concerns_come_in_a_fixed_order():
    assert codes(training(presences=6), regularization=1000) == ["few-records", "flat-model"]


@pytest.mark.parametrize(
    ("figures", "expected"),
    [
        ({"records": 15, "auc": 0.55, "gain": 1e-9, "omission": 0.25, "novel_share": 0.1}, []),
        ({"records": 15}, []),
        ({"records": 14}, ["few-records"]),
        ({"auc": 0.549, "gain": 0.2}, ["no-skill"]),
        ({"auc": 0.9, "gain": 0.0}, ["no-skill"]),
        ({"auc": 0.9, "omission": 0.251, "novel_share": 0.101}, ["high-omission", "extrapolates"]),
    ],
)
def test_the_limits_of_the_figures(figures, expected):
    assert [concern.code for concern in result_with(**figures).concerns] == expected


@pytest.mark.parametrize(("p", "expected"), [(0.05, []), (0.06, ["few-records"]), (float("nan"), ["few-records"])])
def test_few_records_are_a_concern_unless_they_pass_the_leave_one_out_test(p, expected):
    result = result_with(records=8, validation=CrossValidation(loo_success=0.9, loo_p=p))
    assert [concern.code for concern in result.concerns] == expected


@pytest.mark.parametrize("tuned", [False, True])
def test_only_a_run_that_was_not_tuned_is_told_to_tune(tuned):
    options = {"tune": True, "tune_regularization": "0.02,0.05"} if tuned else {"regularization": 0.05}
    text = warnings(training(presences=40), features="t", cv="random", **options)
    assert "leaves out" in text and bool(re.search(r"--tune(?![-\w])", text)) != tuned


@pytest.mark.parametrize(("classes", "records", "raised"), [(400, 40, True), (13, 93, False), (4, 5, False)])
def test_many_classes(classes, records, raised):
    data, random = training(presences=records), np.random.default_rng(0)
    sets = {
        name: replace(sites, values=sites.values | {"soil": random.integers(classes, size=len(sites)).astype(float)})
        for name, sites in data.site_sets.items()
    }
    assert ("many-classes" in codes(replace(data, **sets), features="l")) == raised


@pytest.mark.parametrize(("power", "raised"), [(-1, True), (0, False), (1, False)])
def test_an_effort_that_is_upside_down_is_named(power, raised):
    data = training(presences=150)
    sets = {name: replace(sites, effort=sites.effort**power) for name, sites in data.site_sets.items()}
    assert ("effort-mismatch" in codes(replace(data, **sets), features="l", bias_column="e")) == raised


@pytest.mark.parametrize(("grid", "raised"), [("1,900,1000", True), ("0.02,1,1000", False), ("1", False)])
def test_tuning_on_the_edge_of_its_grid_is_named(grid, raised):
    assert ("grid-edge" in codes(training(), tune=True, features="lqh", tune_regularization=grid)) == raised


@pytest.mark.parametrize(("signal", "raised"), [(0, True), (2, False)])
def test_folds_that_select_other_variables_are_named(signal, raised):
    assert ("unstable-selection" in codes(noise(0, signal), select=2, features="l", cv="random")) == raised
