from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import rankdata

from maxent_sdm.errors import InputError
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import Maxent, fit_model, mid_ranks
from tests.support.training import training


def with_values(data, name, change):
    parts = {part: getattr(data, part) for part in ("presences", "background")}
    return replace(
        data,
        **{
            part: replace(sites, values={**sites.values, name: change(sites.values[name])})
            for part, sites in parts.items()
        },
    )


def test_a_variable_that_decays_to_almost_zero_is_fitted():
    data = training()
    decaying = fit_model(with_values(data, "noise", lambda x: np.exp(-350 * (x + 1))), Recipe())
    assert decaying.summary.converged
    assert decaying.summary.gain >= fit_model(data.using(["heat", "rain", "soil"]), Recipe()).summary.gain - 1e-7


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_numbers_too_large_to_square_are_refused():
    with pytest.raises(InputError, match="too extreme"):
        fit_model(with_values(training(), "rain", lambda x: x * 1e200), Recipe())


@pytest.mark.parametrize("seed", range(4))
def test_a_refit_starts_from_the_fit_and_reaches_the_same_optimum(seed):
    data = training(seed, presences=90, background=400)
    fitter = Maxent(Recipe(features=("linear", "quadratic", "product", "hinge", "threshold")))
    fit = fitter.fit(data)
    assert fit.refit(data).summary.iterations == 0
    for other in (data.using(data.names[1:]), training(seed + 9, presences=30, background=200)):
        warm, cold = fit.refit(other).summary, fitter.fit(other).model.summary
        assert warm.converged and warm.gain == pytest.approx(cold.gain, abs=1e-5)


@pytest.mark.parametrize("bias", ["none", "approx-factor", "debias"])
def test_a_refit_without_one_variable_holds_nothing_of_it(bias):
    data = training(presences=90, background=400)
    fitter = Maxent(Recipe(features=("linear", "quadratic", "product", "hinge"), bias=bias, regularization=0.3))
    fit = fitter.fit(data)
    for name in data.names:
        others = data.using(set(data.names) - {name})
        warm, cold = fit.refit(others), fitter.fit(others).model
        assert name not in warm.used and warm.names == cold.names
        assert warm.members[0].exponent.ranges == cold.members[0].exponent.ranges
        assert warm.summary.gain == pytest.approx(cold.summary.gain, abs=1e-5)


def test_tied_values_share_their_middle_rank():
    values = np.sort(np.random.default_rng(0).integers(0, 9, 50))
    assert mid_ranks(values, values) == pytest.approx((rankdata(values) - 0.5) / 50)
