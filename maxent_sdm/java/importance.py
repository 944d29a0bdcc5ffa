"""The two columns that rank the variables: percent contribution and permutation importance."""

from collections.abc import Mapping

import numpy as np

from maxent_sdm.data.arrays import Values
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.evaluation.metrics import auc
from maxent_sdm.fitting.bias import sampling_for
from maxent_sdm.java.fitting import Fit
from maxent_sdm.java.java_random import JavaRandom
from maxent_sdm.model.model import Model

_PERMUTATION_SEED = 11111
_NODES = 24


def gain_shares(fit: Fit) -> dict[str, float]:
    """Each variable's share of the regularised gain, which the shares add up to.

    All weights grow together from zero to their fitted values, and each feature is credited with the gain that its
    own growth brings (the Aumann-Shapley value). A product's two variables get half each. Unlike Java's figure, this
    depends on the fitted model alone.
    """
    sampling = sampling_for(fit.data, fit.recipe)
    counted = sampling.prior > 0
    values = sampling.space.sites.take(counted).values
    exponent, log_prior = fit.model.exponent(values), np.log(sampling.prior[counted])

    def distribution(growth: float) -> np.ndarray:
        log_weights = log_prior + growth * exponent
        weights = np.exp(log_weights - log_weights.max())
        return weights / weights.sum()

    # At the optimum, a feature's penalised mean over the presences is its mean under the fitted distribution.
    nodes, widths = np.polynomial.legendre.leggauss(_NODES)
    on_the_way = sum(width / 2 * distribution((node + 1) / 2) for node, width in zip(nodes, widths, strict=True))
    shortfall = distribution(1) - on_the_way
    shares = dict.fromkeys(fit.model.names, 0.0)
    for term in fit.model.members[0].exponent.terms:
        for name in term.variables:
            shares[name] += term.weight * float(term.feature(values) @ shortfall) / len(term.variables)
    return shares


def auc_drops(model: Model, data: TrainingData) -> dict[str, float]:
    """The training AUC lost when each variable is shuffled once, by Java's own shuffles."""
    values, count = data.presences.followed_by(data.background).values, len(data.presences)

    def score(shuffled: Values) -> float:
        prediction = model.calibration.to_scale(model.exponent({**values, **shuffled}), "cloglog").astype(np.float32)
        return auc(prediction[:count], prediction[count:])

    random, whole, drops = JavaRandom(_PERMUTATION_SEED), score({}), {}
    for name in model.names:
        order = random.order(len(values[name]))
        drops[name] = whole - score({name: values[name][order]}) if name in model.members[0].exponent.used else 0.0
    return drops


def percentages(amounts: Mapping[str, float]) -> dict[str, float]:
    """A negative amount counts as zero."""
    total = sum(max(amount, 0) for amount in amounts.values()) or 1.0
    return {name: 100 * max(amount, 0) / total for name, amount in amounts.items()}
