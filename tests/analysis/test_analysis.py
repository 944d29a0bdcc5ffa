from dataclasses import replace

import numpy as np
import pytest

from maxent_sdm.analysis.analysis import fitter_for, uncorrected_model
from maxent_sdm.analysis.tables import TABLES, summary_row
from maxent_sdm.evaluation.scoring import Reference
from maxent_sdm.evaluation.selection import Selection
from maxent_sdm.evaluation.tuning import Tuning
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import Maxent, fit_model
from maxent_sdm.settings.choices import PROTOCOLS
from maxent_sdm.settings.settings import Settings
from tests.support.analyses import analysed, options_of
from tests.support.training import training


def test_too_few_records_to_choose_fall_back_with_a_warning():
    analysis, text = analysed(training(presences=4), tune=True, select="auto")
    assert "too few separate records for --tune" in text
    assert "too few separate records for --select auto" in text
    assert len(analysis.model.names) == 4


def test_replicates_spread_less_with_more_records():
    sites = training(seed=9).background.values
    spreads = [
        analysed(training(presences=count), replicates=12, features="lq")[0].model.replicate_sd(sites, "cloglog").mean()
        for count in (25, 400)
    ]
    assert spreads[0] > 2 * spreads[1] > 0


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_scales_add_up_whichever_records_fitted_the_model(protocol):
    data = training(presences=120)
    model = analysed(data, features="lq", select=2, select_protocol=protocol)[0].model
    space = Reference.of(data, "uniform", with_presences=True).sites
    raw = model.predict(space.values, "raw")
    assert raw.sum() == pytest.approx(1)
    exact = 100 * (raw <= raw[:, None]) @ raw
    np.testing.assert_allclose(model.predict(space.values, "cumulative"), exact, atol=5e-9)  # it keeps 8 decimals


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
    settings = Settings(occurrences="r", select=2)
    one, other = (summary_row(analysis.result, settings) for analysis in (first, second))
    assert other == pytest.approx(one, abs=1e-4, nan_ok=True)
    for name in ("null_models", "replicates", "importance"):
        assert TABLES[name](second.result) == [pytest.approx(row, abs=1e-3) for row in TABLES[name](first.result)]


def test_a_refit_keeps_what_selection_and_tuning_chose():
    fit = fitter_for(options_of(select=2, tune=True), 0).fit(training(presences=150))
    tuning = fit.choice(Tuning)
    assert fit.choice(Selection).names == fit.data.names == fit.model.names
    assert fit.fixed == Maxent(tuning.candidates[tuning.chosen])
    assert fit.refit(fit.data).members[0].exponent.terms == fit.model.members[0].exponent.terms


@pytest.mark.parametrize("options", [{}, {"select": 2, "select_protocol": "split"}, {"tune": True}])
def test_the_uncorrected_model_differs_only_in_its_correction(options):
    data = training(presences=120)
    analysis, _ = analysed(data, bias="approx-factor", report=True, **options)
    summary = analysis.model.summary
    recipe = Recipe(
        features=tuple(summary.features.split(",")), regularization=summary.regularization, most_added_share=None
    )
    expected = fit_model(data.using(analysis.model.names), recipe)
    uncorrected = uncorrected_model(analysis.model, data, options_of(bias="approx-factor", **options))
    assert uncorrected.members[0].exponent.terms == expected.members[0].exponent.terms


def test_a_model_without_a_correction_has_no_uncorrected_one():
    assert uncorrected_model(analysed(training())[0].model, training(), options_of()) is None
