"""Sampling effort learned from variables such as the distance to roads (Warton et al. 2013; Fithian et al. 2015).

Each species' records have the log intensity η(x) + δ·g(z), where x are the habitat variables and z the bias variables.
Each species has its own η, and all share δ. Only exp(δ·g(z)) is kept, as an effort. docs/methods.md has the details.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.features.terms import Term
from maxent_sdm.model.exponent import Exponent
from maxent_sdm.model.model import Member, Model
from maxent_sdm.model.scales import Calibration
from maxent_sdm.solver.lasso import gibbs, log_shares

_KNOTS = (0.05, 0.2, 0.5, 0.8, 0.95)  # quantiles. Effort changes fastest at the shortest distances.
_PRIOR_SD = {"linear": 1.5, "reverse_hinge": 0.5, "indicator": 0.5}
"""Of each kind of feature's effect on the log intensity, over the background."""
_TOLERANCE, _MOST_ITERATIONS = 1e-8, 50


class Evidence(NamedTuple):
    """What some records say of δ: their log likelihood is about information·δ − δ·precision·δ / 2."""

    precision: Floats
    information: Floats


@dataclass(frozen=True, eq=False)
class JointEffort:
    """Estimates effort from one species' records, beside the evidence of the others."""

    variables: tuple[Variable, ...]
    terms: tuple[Term, ...]
    """g(z). Each weight is a prior standard deviation."""
    others: Evidence

    def __call__(self, data: TrainingData) -> Model:
        return self.fit([data.presences], data.variables, data.background)[0]

    def fit(
        self, species: Sequence[Sites], habitat: Sequence[Variable], background: Sites
    ) -> tuple[Model, list[Evidence]]:
        """The effort, and what each species' records add to the evidence."""
        terms = [*self.terms, *_terms(habitat, background)]
        priors = [log_shares(background.weighted_as(records).weights) for records in species]
        totals = np.array([_features(terms, records).sum(axis=0) for records in species])
        counts = np.array([len(records) for records in species])
        delta, evidence = _solve(_features(terms, background), priors, totals, counts, self.others)
        fitted = tuple(replace(term, weight=term.weight * one) for term, one in zip(self.terms, delta, strict=True))
        ranges = {term.variable: (term.low, term.high) for term in fitted if term.kind == "linear"}
        exponent = Exponent(fitted, ranges)
        calibration = Calibration.over(exponent(background.values), background.weights)
        return Model("sampling effort", self.variables, (Member(exponent, calibration),), calibration), evidence


def fit_bias_variables(
    species: Mapping[str, Sites], habitat: Sequence[Variable], bias: Sequence[Variable], background: Sites
) -> tuple[Model, dict[str, JointEffort]]:
    """The effort that all the species share, and for each the estimator of its folds, which knows only the others."""
    terms = _terms(bias, background)
    unknown = JointEffort(tuple(bias), terms, Evidence(np.eye(len(terms)), np.zeros(len(terms))))
    effort, evidence = unknown.fit(list(species.values()), habitat, background)
    precision, information = (np.sum(parts, axis=0) for parts in zip(unknown.others, *evidence, strict=True))
    estimators = {
        name: replace(unknown, others=Evidence(precision - own.precision, information - own.information))
        for name, own in zip(species, evidence, strict=True)
    }
    return effort, estimators


def _terms(variables: Sequence[Variable], background: Sites) -> tuple[Term, ...]:
    """A line that bends at a few knots for each quantity, and a step for each class."""
    terms = []
    for variable in variables:
        name, values = variable.name, background.values[variable.name]
        low, high = float(values.min()), float(values.max())
        if low == high:
            continue
        if variable.categorical:
            terms += [Term("indicator", name, code, code, 1) for code in np.unique(values).tolist()]
            continue
        terms.append(Term("linear", name, low, high, 1))
        knots = np.unique(np.quantile(values, _KNOTS)).tolist()
        terms += [Term("reverse_hinge", name, low, knot, 1) for knot in knots if knot > low]
    return tuple(
        replace(term, weight=_PRIOR_SD[term.kind] / float(term.feature(background.values).std())) for term in terms
    )


def _features(terms: Sequence[Term], sites: Sites) -> Floats:
    return np.array([term.weight * term.feature(sites.values) for term in terms]).T


def _solve(
    features: Floats, priors: Sequence[Floats], totals: Floats, counts: Floats, known: Evidence
) -> tuple[Floats, list[Evidence]]:
    """Newton's method on all the species at once. The first columns of `features` are g(z), whose weights they share.

    A species' own weights have standard normal priors. They are eliminated, which leaves its evidence on δ.
    """
    shared, own = slice(len(known.information)), slice(len(known.information), None)

    def log_posterior(weights: Floats) -> float:
        normalisers = [gibbs(prior + features @ row)[1] for prior, row in zip(priors, weights, strict=True)]
        delta, likelihood = weights[0, shared], (totals * weights).sum() - counts @ normalisers
        return likelihood - (weights[:, own] ** 2).sum() / 2 + delta @ (known.information - known.precision @ delta / 2)

    weights = np.zeros_like(totals)
    value = log_posterior(weights)
    for _ in range(_MOST_ITERATIONS):
        evidence, responses = [], []
        for prior, row, total, count in zip(priors, weights, totals, counts, strict=True):
            q = gibbs(prior + features @ row)[0]
            means = q @ features
            centred = (features - means) * np.sqrt(count * q)[:, None]
            curvature, gradient = centred.T @ centred, total - count * means
            # The step in its own weights is the first column, less the others times the step in δ.
            sides = np.column_stack([gradient[own] - row[own], curvature[own, shared]])
            responses.append(np.linalg.solve(curvature[own, own] + np.eye(len(sides)), sides))
            left = (
                np.column_stack([gradient[shared], curvature[shared, shared]]) - curvature[shared, own] @ responses[-1]
            )
            evidence.append(Evidence(left[:, 1:], left[:, 0] + left[:, 1:] @ row[shared]))
        precision, information = (np.sum(parts, axis=0) for parts in zip(known, *evidence, strict=True))
        change = np.linalg.solve(precision, information) - weights[0, shared]
        step = np.array([np.append(change, response[:, 0] - response[:, 1:] @ change) for response in responses])
        while (improved := log_posterior(weights + step)) < value - _TOLERANCE:
            step /= 2
        weights += step
        if improved - value < _TOLERANCE * counts.sum():
            break
        value = improved
    return weights[0, shared], evidence
