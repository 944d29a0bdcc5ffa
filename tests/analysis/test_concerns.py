from dataclasses import replace

import numpy as np
import pytest

from maxent_sdm.analysis.analysis import analyse
from maxent_sdm.analysis.checks import Figures
from maxent_sdm.analysis.concerns import CONCERNS, concerns_in, warnings_from
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.notices import collected, warnings_in
from tests.support.analyses import analysed, noise, options_of
from tests.support.training import draw, training


def warnings(data, **options):
    with collected(silent=True) as notices:
        analyse("s", data, options_of(**{"report": False, "cv": "none", **options}))
    return " ".join(warnings_in(notices))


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


@pytest.mark.parametrize(("bias", "option"), [("none", "--background-size"), ("approx-factor", "--target-group")])
def test_presences_that_swamp_the_sample_space_are_named(bias, option):
    assert option in warnings(training(presences=300), bias=bias, features="l")
    assert option not in warnings(training(presences=60), bias=bias, features="l")


def test_a_concern_carries_its_code_and_species():
    with collected(silent=True) as notices:
        analyse("vole", training(presences=6), options_of(cv="none", report=False, regularization=1000))
    assert [(each.code, each.species) for each in notices] == [("few-records", "vole"), ("flat-model", "vole")]


def codes(data, **options):
    return set(analysed(data, **options)[0].summary["concerns"].split(";")) - {""}


@pytest.mark.parametrize(
    ("figures", "expected"),
    [
        (Figures(15, 0.55, 1e-9, 0.25, 0.1), []),
        (Figures(15), []),
        (Figures(14), ["few-records"]),
        (Figures(50, 0.549, 0.2), ["no-skill"]),
        (Figures(50, 0.9, 0.0), ["no-skill"]),
        (Figures(50, 0.9, 1.0, 0.251, 0.101), ["high-omission", "extrapolates"]),
    ],
)
def test_the_limits_of_the_figures(figures, expected):
    raised = concerns_in(warnings_from(figures, "s"))
    assert [each.code for each in raised] == expected
    assert all(each.text.endswith(CONCERNS[each.code].advice) for each in raised)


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


def test_flagged_records_are_counted():
    with collected(silent=True) as notices:
        analyse("s", training(), options_of(cv="none", report=False, features="l"), flagged={"fossil": 3})
    assert [each.code for each in notices] == ["flagged-records"]
    assert "3 fossil" in notices[0].text


@pytest.mark.parametrize(("grid", "raised"), [("1,900,1000", True), ("0.02,1,1000", False), ("1", False)])
def test_tuning_on_the_edge_of_its_grid_is_named(grid, raised):
    assert ("grid-edge" in codes(training(), tune=True, features="lqh", tune_regularization=grid)) == raised


@pytest.mark.parametrize(("signal", "raised"), [(0, True), (2, False)])
def test_folds_that_select_other_variables_are_named(signal, raised):
    assert ("unstable-selection" in codes(noise(0, signal), select=2, features="l", cv="random")) == raised


def test_the_added_share_answers_the_concern_that_names_it():
    data, options = training(presences=300), {"bias": "approx-factor", "features": "l"}
    assert "--added-share" in warnings(data, **options)
    assert "added-presences" not in codes(data, added_share=0.001, **options)
