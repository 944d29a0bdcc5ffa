import numpy as np
import pytest
from hypothesis import given

from maxent_sdm.evaluation.scoring import describe, find_thresholds
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import fit_model
from tests.support.scores import quick, scored_sites
from tests.support.training import training


@quick
@given(scored_sites())
def test_thresholds_are_the_best_cuts(sites):
    present, others, weights = sites
    found = find_thresholds(present, others, weights)
    rates = {cut: (np.mean(present < cut), np.average(others >= cut, weights=weights)) for cut in (*present, *others)}
    assert sum(rates[found["max-sss"]]) == pytest.approx(min(map(sum, rates.values())))
    assert np.ptp(rates[found["equal-ss"]]) == pytest.approx(min(map(np.ptp, rates.values())))
    assert (found["mtp"], found["p10"]) == (min(present), sorted(present)[3])


@pytest.mark.parametrize("background", [300, 5000])
def test_the_cumulative_scale_sums_the_background(background):
    data = training(background=background)
    model = describe(fit_model(data, Recipe()), data, "s", "uniform").model
    space = data.background.followed_by(data.presences.take(data.background.positions_of(data.presences) < 0))
    raw = model.predict(space.values, "raw")
    expected = 100 * np.array([raw[raw <= value].sum() for value in raw])
    np.testing.assert_allclose(
        model.predict(space.values, "cumulative"), expected, atol=1e-6 if background == 300 else 0.2
    )
    relative = raw * np.exp(-raw @ np.log(raw))
    np.testing.assert_allclose(model.predict(space.values, "logistic"), relative / (1 + relative))
    np.testing.assert_allclose(model.predict(space.values), 1 - np.exp(-relative), atol=1e-12)
