from dataclasses import replace

import numpy as np
import pytest

from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.evaluation.analysis import analyse
from maxent_sdm.notices import collected, warnings_in
from tests.support.analyses import options_of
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
