import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from maxent_sdm.solver.bernoulli import cloglog_loss, logistic_loss, solve_bernoulli

LINKS = {cloglog_loss: lambda link: -np.expm1(-np.exp(link)), logistic_loss: expit}


def problem(seed, sites=80, count=4):
    random = np.random.default_rng(seed)
    features = np.column_stack([np.ones(sites), random.normal(size=(sites, count - 1))])
    present = random.random(sites) < LINKS[cloglog_loss](features @ random.normal(0, 0.6, count))
    return features, present, random.normal(0, 0.3, count), random.uniform(0.3, 5, count)


def minus_log_posterior(weights, features, present, means, precisions, loss=cloglog_loss):
    probability = LINKS[loss](features @ weights)
    likelihoods = np.where(present, probability, 1 - probability).clip(1e-300)
    return precisions @ (weights - means) ** 2 / 2 - np.log(likelihoods).sum()


@pytest.mark.parametrize("loss", LINKS)
@pytest.mark.parametrize("seed", range(3))
def test_the_mode_is_that_of_a_general_optimiser_from_any_start(seed, loss):
    given = problem(seed)
    expected = minimize(minus_log_posterior, given[2], (*given, loss), "SLSQP", tol=1e-12, bounds=[(-1.5, 1.5)] * 4)
    for start in (None, np.full(4, 1.0), np.full(4, -2.0)):
        found = solve_bernoulli(*given, start=start, loss=loss)
        assert found.converged
        assert found.mode == pytest.approx(expected.x, abs=2e-4)


@pytest.mark.parametrize("loss", LINKS)
@pytest.mark.parametrize("found", [True, False])
@pytest.mark.parametrize("link", [-30, -3, 0, 2.5])
def test_the_derivatives_are_those_of_the_loss(loss, found, link):
    low, middle, high = (loss(np.array([link + step]), np.array([found])) for step in (-1e-5, 0.0, 1e-5))
    assert middle[1][0] == pytest.approx((high[0] - low[0]) / 2e-5, abs=1e-7)
    assert middle[2][0] == pytest.approx((high[1][0] - low[1][0]) / 2e-5, abs=1e-7)


def test_the_evidence_is_near_the_integral():
    given = problem(0, sites=200, count=1)
    grid, step = np.linspace(-3, 2, 2001, retstep=True)
    density = np.exp([-minus_log_posterior(np.array([each]), *given) for each in grid])
    integral = density.sum() * step * np.sqrt(given[3][0] / (2 * np.pi))
    assert solve_bernoulli(*given).log_evidence == pytest.approx(np.log(integral), abs=0.01)


@pytest.mark.parametrize("outcome", ["never", "always", "separated"])
def test_the_prior_keeps_the_weights_finite(outcome):
    features, _, means, precisions = problem(0)
    present = {"never": features[:, 0] < 0, "always": features[:, 0] > 0, "separated": features[:, 1] > 0}[outcome]
    found = solve_bernoulli(features, present, means, precisions)
    gradient = cloglog_loss(features @ found.mode, present)[1] @ features + precisions * (found.mode - means)
    assert found.converged
    assert np.abs(gradient).max() < 1e-3
    assert np.abs(found.mode).max() < 6


@pytest.mark.parametrize("loss", [cloglog_loss, logistic_loss])
def test_a_site_that_is_worth_several_counts_as_so_many_copies(loss):
    random = np.random.default_rng(0)
    features, present, worth = random.normal(size=(50, 3)), random.random(50) < 0.4, random.integers(1, 4, 50)
    prior, rows = (np.zeros(3), np.ones(3)), np.repeat(np.arange(50), worth)
    weighted = solve_bernoulli(features, present, *prior, loss=loss, worth=worth)
    copied = solve_bernoulli(features[rows], present[rows], *prior, loss=loss)
    assert weighted.mode == pytest.approx(copied.mode)
    assert weighted.log_evidence == pytest.approx(copied.log_evidence)
