from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from maxent_sdm.features.candidates import Candidates
from maxent_sdm.fitting.bias import sampling_for
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import fit_model, fit_path
from maxent_sdm.fitting.regularization import Intervals
from maxent_sdm.settings.choices import BIAS_METHODS, FEATURE_CLASSES, parse_features
from maxent_sdm.solver.lasso import Problem, solve
from maxent_sdm.solver.ridge import solve_ridge
from tests.support.dense import dense_features, dense_optimum, intervals
from tests.support.training import training


@pytest.mark.parametrize("bias", BIAS_METHODS)
@pytest.mark.parametrize("initials", ["lqp", "t", "lh"])
def test_optimum_is_that_of_an_independent_solver(bias, initials):
    data, classes = training(presences=40, background=60, decimals=0), parse_features(initials)
    model = fit_model(data, Recipe(features=classes, penalty_constant=0.7, bias=bias, add_presences="all"))
    space = (data.target_group if bias == "approx-factor" else data.background).followed_by(data.presences)
    at_presences = np.arange(60, 100)
    kinds, matrix = dense_features(space.values, data.variables, at_presences, classes)
    prior = space.effort if bias == "factor" else np.ones(100)
    low, high = intervals(kinds, matrix, at_presences, 0.7, 1 / space.effort if bias == "debias" else None)
    gain, distribution = dense_optimum(matrix, prior, low, high)
    assert model.summary.gain == pytest.approx(gain, abs=1e-6)
    np.testing.assert_allclose(softmax(np.log(prior) + model.exponent(space.values)), distribution, atol=1e-4)


def problem_for(data, recipe):
    sampling = sampling_for(data, recipe)
    candidates = Candidates(sampling.space.sites.values, data.variables, sampling.space.presences, recipe.features)
    return Problem(candidates, sampling.prior, *Intervals(candidates, sampling)(recipe))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    seed=st.integers(0, 10**6),
    presences=st.sampled_from([1, 2, 3, 12, 90]),
    classes=st.sets(st.sampled_from(FEATURE_CLASSES[:5]), min_size=1),
    regularization=st.sampled_from([0.02, 0.3, 1, 20]),
    bias=st.sampled_from(BIAS_METHODS),
)
def test_optimality_conditions_hold(seed, presences, classes, regularization, bias):
    recipe = Recipe(features=tuple(classes), regularization=regularization, bias=bias)
    problem = problem_for(training(seed, presences, background=80), recipe)
    solution = solve(problem)
    columns = np.array([problem.features.column(index) for index in range(len(problem.centres))])
    weights = np.zeros(len(columns))
    weights[solution.indices] = solution.weights
    gap = columns @ softmax(np.log(problem.prior) + weights @ columns) - problem.centres
    assert solution.converged
    assert (np.abs(gap) <= problem.half_widths + 1.01e-6).all()
    np.testing.assert_allclose(gap[weights != 0], -(np.sign(weights) * problem.half_widths)[weights != 0], atol=1.01e-6)


def test_running_out_of_iterations_is_reported():
    solution = solve(problem_for(training(), Recipe(features=("hinge",))), most_iterations=1)
    assert not solution.converged
    assert solution.violation > 1e-4


def test_a_warm_path_gives_the_cold_models():
    data, multipliers = training(), (4, 1, 0.25)
    for multiplier, warm in zip(multipliers, fit_path(data, Recipe(), multipliers), strict=True):
        cold = fit_model(data, replace(Recipe(), regularization=multiplier))
        assert warm.summary.gain == pytest.approx(cold.summary.gain, abs=1e-7)


def test_ridge_optimum_is_that_of_an_independent_solver():
    random = np.random.default_rng(0)
    features, prior = random.normal(size=(300, 8)).astype(np.float32), random.uniform(0, 2, 300)
    targets = features[:20].mean(axis=0) + 0.5
    found = minimize(lambda w: logsumexp(features @ w, b=prior / prior.sum()) - targets @ w + 0.05 * w @ w, np.zeros(8))
    solution = solve_ridge(features, prior, targets, 0.1)
    assert solution.converged
    assert solution.gain == pytest.approx(-found.fun, abs=1e-6)
    np.testing.assert_allclose(solution.weights, found.x, atol=1e-3)
