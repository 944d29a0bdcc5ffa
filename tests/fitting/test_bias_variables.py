from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.fitting.bias_variables import _features, _terms, fit_bias_variables

HABITAT, BIAS = (Variable("heat"),), (Variable("road"),)


def simulated(counts, slope=-1.2, seed=0):
    """Species with unlike optima, recorded near roads, which lie in the cold."""
    random = np.random.default_rng(seed)
    heat = random.normal(size=3000)
    road = 0.6 * heat + 0.8 * random.normal(size=3000)
    background, species = Sites(heat, road, {"heat": heat, "road": road}), {}
    for number, count in enumerate(counts):
        intensity = np.exp(-((heat - random.normal()) ** 2) / 2 + slope * road)
        species[f"s{number}"] = background.take(random.choice(3000, count, p=intensity / intensity.sum()))
    return species, background


@pytest.mark.parametrize(("counts", "slope"), [([600], -1.2), ([10] * 60, -1.2), ([600], 0)])
def test_the_true_effort_is_found(counts, slope):
    species, background = simulated(counts, slope)
    effort, _ = fit_bias_variables(species, HABITAT, BIAS, background)
    assert effort.names == ("road",)
    assert np.std(effort.exponent(background.values) - slope * background.values["road"]) < 0.25


def test_an_independent_solver_agrees():
    species, background = simulated([40, 15])
    effort, _ = fit_bias_variables(species, HABITAT, BIAS, background)
    shared, own = _terms(BIAS, background), _terms(HABITAT, background)

    def loss(weights):
        delta, total = weights[: len(shared)], weights @ weights / 2
        for records, beta in zip(species.values(), weights[len(shared) :].reshape(2, -1), strict=True):
            at_records, everywhere = (
                _features([*shared, *own], one) @ [*delta, *beta] for one in (records, background)
            )
            total += len(records) * logsumexp(everywhere) - at_records.sum()
        return total

    delta = minimize(loss, np.zeros(len(shared) + 2 * len(own))).x[: len(shared)]
    np.testing.assert_allclose(effort.exponent(background.values), _features(shared, background) @ delta, atol=2e-3)


def test_a_fold_learns_effort_from_the_other_species_and_its_own_training_records():
    species, background = simulated([200, 30])
    effort, estimators = fit_bias_variables(species, HABITAT, BIAS, background)
    data = TrainingData(HABITAT, species["s0"], background)
    whole = effort.exponent(background.values)
    np.testing.assert_allclose(estimators["s0"](data).exponent(background.values), whole, atol=1e-3)
    few = replace(data, presences=species["s0"].take(np.arange(20)))
    without_the_rest, _ = fit_bias_variables(species | {"s0": few.presences}, HABITAT, BIAS, background)
    fold, wanted = (model.exponent(background.values) for model in (estimators["s0"](few), without_the_rest))
    assert np.std(fold - wanted) < np.std(whole - wanted) / 5
