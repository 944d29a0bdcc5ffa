from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.scoring import describe, tenth_percentile
from maxent_sdm.fitting.borrowing import fit_borrowing, fit_lender
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import fit_model
from maxent_sdm.settings.choices import BIAS_METHODS
from maxent_sdm.solver.ridge import solve_ridge
from maxent_sdm.store.lambdas import read_lambdas, write_lambdas
from tests.support.training import draw, training

RANDOM = np.random.default_rng(0)
SITES = Sites(*RANDOM.uniform(0, 9, (2, 1500)), {name: RANDOM.normal(size=1500) for name in "abcdefgh"})


def species(truth, records, random):
    return TrainingData(tuple(map(Variable, SITES.values)), draw(SITES, truth, records, random), SITES)


def lenders_of(truths):
    random = np.random.default_rng(1)
    return [fit_lender("common", species(truth, 80, random), Recipe()) for truth in truths]


def mean_gain(fit, truth, records=8):
    """Over 15 simulated species, the gain on the whole true distribution."""
    random = np.random.default_rng(2)
    exponents = [fit(species(truth, records, random), Recipe()).exponent(SITES.values) for _ in range(15)]
    return np.mean([np.average(exponent, weights=truth) - np.log(np.exp(exponent).mean()) for exponent in exponents])


def borrowing(lenders=()):
    return lambda data, recipe: fit_borrowing(data, recipe, lenders)


@pytest.fixture(scope="module")
def along_a():
    return lenders_of(np.exp(slope * SITES.values["a"]) for slope in np.linspace(-1.5, 1.5, 12))


def test_lenders_help_a_species_that_follows_their_gradient(along_a):
    truth = np.exp(SITES.values["a"])
    assert mean_gain(borrowing(along_a), truth) > mean_gain(borrowing(), truth) + 0.05


@pytest.mark.parametrize(("breadth", "records"), [(0.8, 8), (0.15, 8), (0.15, 19)])
def test_a_niche_unlike_the_lenders_is_fitted_as_well_as_without_borrowing(along_a, breadth, records):
    truth = np.exp(-(((SITES.values["b"] - 0.5) / breadth) ** 2) / 2)
    assert mean_gain(borrowing(along_a), truth, records) > mean_gain(fit_model, truth, records) - 0.03


@pytest.mark.parametrize("records", [8, 20])
@pytest.mark.parametrize("breadth", [0.3, 1])
def test_the_p10_range_of_few_records_omits_about_its_nominal_share(along_a, breadth, records):
    truth, random = np.exp(-((SITES.values["b"] - 0.5) ** 2) / (2 * breadth**2)), np.random.default_rng(3)
    omissions = []
    for _ in range(40):
        data = species(truth, records, random)
        model = describe(fit_borrowing(data, Recipe(), along_a), data, "", "uniform").model
        cuts = model.thresholds["p10"], tenth_percentile(model.exponent(data.presences.values))
        omissions.append([np.average(model.exponent(SITES.values) < cut, weights=truth) for cut in cuts])
        assert model.thresholds["mtp"] <= model.thresholds["p10"]
    left_out, by_training_scores = np.mean(omissions, axis=0)
    nominal = (records // 10 + 1) / (records + 1)  # that a new record falls below the record of this rank
    assert left_out == pytest.approx(nominal, abs=0.06) and by_training_scores > nominal + 0.1


def test_a_model_that_does_not_borrow_keeps_the_thresholds_of_its_training_scores():
    data = training(presences=8)
    model = describe(fit_model(data, Recipe()), data, "", "uniform").model
    assert model.thresholds["p10"] == pytest.approx(model.exponent(data.presences.values).min())


def test_without_a_correction_the_bias_that_all_lenders_share_is_not_passed_on():
    effort = np.exp(SITES.values["h"])
    lenders = lenders_of(effort * np.exp(slope * SITES.values["a"]) for slope in np.linspace(-1, 1, 12))
    assert mean_gain(borrowing(lenders), effort) < mean_gain(borrowing(), effort)


@pytest.mark.parametrize("records", [2, 9, 25])
@pytest.mark.parametrize("bias", BIAS_METHODS)
def test_the_model_is_an_ordinary_one_under_every_bias_method(bias, records, tmp_path):
    data, recipe = training(presences=records), Recipe(bias=bias)
    model = fit_borrowing(data, recipe, [fit_lender("common", training(seed), recipe) for seed in (1, 2)])
    assert model.summary.converged
    write_lambdas(tmp_path / "rare.lambdas", model)
    sites = data.target_group.values
    np.testing.assert_allclose(read_lambdas(tmp_path / "rare.lambdas").predict(sites), model.predict(sites), atol=1e-6)


@pytest.mark.parametrize("records", [12, 25])
def test_the_terms_have_the_gain_that_the_solver_found(records):
    data = species(np.exp(-50 * SITES.values["b"] ** 2), records, np.random.default_rng(0))
    model = fit_borrowing(data, Recipe(), [])
    gain = metrics.gain(model.exponent(data.presences.values), model.exponent(SITES.values), SITES.weights)
    assert gain > 1.5 and model.summary.unregularized_gain == pytest.approx(gain, abs=1e-4)


def test_units_and_constant_variables_leave_the_fit_sound():
    def in_other_units(sites):
        return replace(sites, values={**sites.values, "heat": sites.values["heat"] * 1e-6 + 273})

    data = training(presences=7)
    other = replace(data, presences=in_other_units(data.presences), background=in_other_units(data.background))
    before, after = (fit_borrowing(one, Recipe(), []).predict(one.background.values) for one in (data, other))
    np.testing.assert_allclose(after, before, atol=1e-4)
    flat = Sites(SITES.x, SITES.y, {"a": np.full(len(SITES), 0.1)})
    assert not fit_borrowing(TrainingData((Variable("a"),), flat.take(np.arange(5)), flat), Recipe(), []).term_count


def test_the_solver_agrees_with_scipy_given_an_offset():
    random = np.random.default_rng(0)
    features, offset, prior = random.normal(size=(200, 4)), random.normal(size=200), random.random(200)
    targets = features[:6].mean(axis=0)

    def objective(weights):
        return logsumexp(offset + features @ weights, b=prior / prior.sum()) - targets @ weights + weights @ weights / 4

    solution, expected = solve_ridge(features, prior, targets, 0.5, offset), minimize(objective, np.zeros(4))
    np.testing.assert_allclose([*solution.weights, solution.gain], [*expected.x, -expected.fun], atol=1e-4)
