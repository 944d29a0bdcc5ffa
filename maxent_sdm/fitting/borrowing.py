"""A maxent model for few records: a broken line for each variable, under a prior that other species help to shape."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from maxent_sdm.arrays import Floats
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.features.terms import Term
from maxent_sdm.fitting import maxent
from maxent_sdm.fitting.bias import Sampling, sampling_for
from maxent_sdm.fitting.fitter import Fit, Recipe
from maxent_sdm.model.exponent import Exponent, exponent_at
from maxent_sdm.model.model import Model
from maxent_sdm.solver.lasso import gibbs, log_shares
from maxent_sdm.solver.ridge import RidgeSolution, solve_ridge

_KNOTS = np.array([0, 0.02, 0.1, 0.25, 0.4, 0.6, 0.75, 0.9, 0.98, 1])  # as quantiles of the sample space
_CURVATURE = 0.6  # of the squared score, which gives it about the spread of the score
_LENDER_PRECISION = 10.0
_PRECISION = 5.0  # times the root of the number of variables
_BELL = 0.04  # the prior expects each response to fall by this times the squared distance from the records' mean
_USUAL_SHARE = 0.5
_BY_CHANCE = 0.05  # that a species without preferences is given any envelope
_ENVELOPE = 0.45  # an envelope's prior standard deviation, per root of the evidence for it
_THROUGH_THE_PRIOR = 1.4  # a record also shapes the prior, so refits without it lower its score about this much more


class Curves(NamedTuple):
    """Functions of one variable, by their heights at its knots: straight between them, or one height for each class."""

    variable: Variable
    knots: Floats
    heights: Floats  # a row per knot and a column per function

    def at(self, x: Floats) -> Floats:
        if self.variable.categorical:
            return (x[:, None] == self.knots) @ self.heights
        return np.array([np.interp(x, self.knots, column) for column in self.heights.T]).T


class Lender(NamedTuple):
    species: str
    responses: Mapping[str, Curves]


class BorrowingStep(Struct, frozen=True, tag="borrowing", tag_field="step"):
    lenders: tuple[str, ...]


@dataclass(frozen=True)
class Borrowing(maxent.Maxent):
    """The fitter for few records. It works without lenders too."""

    lenders: tuple[Lender, ...] = ()

    def fit(self, data: TrainingData) -> Fit:
        step = BorrowingStep(tuple(sorted(lender.species for lender in self.lenders)))
        return Fit(fit_borrowing(data, self.recipe, self.lenders), data, self, (step,))


def fit_lender(species: str, data: TrainingData, recipe: Recipe) -> Lender:
    sampling = sampling_for(data, recipe)
    space = sampling.space
    basis, shared = _lenders_basis(data.variables, space.original)
    added = space.sites.take(np.arange(len(space.original), len(space.sites)))
    solution = _solve(np.vstack([shared, _features(basis, added)]), sampling, _LENDER_PRECISION)
    return Lender(species, {one.variable.name: one for one in _responses(basis, solution.weights)})


@lru_cache(maxsize=1)  # the lenders of a group share their background
def _lenders_basis(variables: tuple[Variable, ...], sites: Sites) -> tuple[list[Curves], Floats]:
    basis = _basis(variables, sites)
    return basis, _features(basis, sites)


def fit_borrowing(data: TrainingData, recipe: Recipe, lenders: Sequence[Lender]) -> Model:
    sampling = sampling_for(data, recipe)
    sites, basis = sampling.space.sites, _basis(data.variables, sampling.space.sites)
    envelopes = list(_envelopes(basis, data.presences, sampling))
    covariance = _covariance(basis, lenders, centred=recipe.bias == "none") / (_PRECISION * len(data.variables) ** 0.5)
    # The solver sees independent weights of mean 0 and variance 1, and the real ones are mean + root·weights.
    root = np.eye(len(covariance) + len(envelopes))
    root[: len(covariance), : len(covariance)] = np.linalg.cholesky(covariance)
    mean = np.concatenate([*(_bell(curves, data.presences) for curves in basis), np.zeros(len(envelopes))])
    features, usual = _features([*basis, *envelopes], sites), _usual_part(data, recipe)
    offset = features @ mean + usual(sites.values)
    whitened = features @ root.astype(np.float32)
    solution = _solve(whitened, sampling, recipe.regularization, offset)
    responses = _responses([*basis, *envelopes], mean + root @ solution.weights)
    merged: dict[Term, float] = {}
    for term in (*usual.terms, *(term for response in responses for term in _terms(response))):
        feature = replace(term, weight=0.0)
        merged[feature] = merged.get(feature, 0.0) + term.weight
    ranges = {variable.name: (x.item(0), x.item(-1)) for variable, x, _ in basis if not variable.categorical}
    exponent = Exponent(tuple(replace(term, weight=weight) for term, weight in merged.items() if weight), ranges)
    summary = maxent.summary_of(data, sampling, recipe, {term.kind for term in merged}, solution, solution.penalty)
    summary = replace(summary, optimism=_optimism(whitened, offset + solution.exponent, sampling, recipe))
    return maxent.calibrated_model(data, sampling, exponent, exponent_at(exponent, sites), summary)


def _solve(features: Floats, sampling: Sampling, precision: float, offset: Floats | None = None) -> RidgeSolution:
    shares, at = maxent.shares_of_records(sampling), sampling.space.presences
    # An offset that averages 0 over the records leaves the gain that of the whole exponent.
    centred = 0.0 if offset is None else offset - shares @ offset[at]
    return solve_ridge(features, sampling.prior, shares @ features[at], precision * float(shares @ shares), centred)


def _optimism(features: Floats, exponent: Floats, sampling: Sampling, recipe: Recipe) -> float:
    """How far the records' 10th percentile would fall if each were scored without it, by one Newton step."""
    shares, at = maxent.shares_of_records(sampling), sampling.space.presences
    q = gibbs(log_shares(sampling.prior) + exponent)[0].astype(np.float32)
    centred = features - q @ features
    curvature = (centred.T * q) @ centred + recipe.regularization * (shares @ shares) * np.eye(features.shape[1])
    influence = (centred[at] * np.linalg.solve(curvature, centred[at].T).T).sum(axis=1)
    left_out = exponent[at] - _THROUGH_THE_PRIOR * influence * shares / np.maximum(1 - shares, 0.5)
    return float(np.sort(exponent[at])[len(at) // 10] - np.sort(left_out)[len(at) // 10])


def _usual_part(data: TrainingData, recipe: Recipe) -> Exponent:
    """Once the usual model has hinges, it finds the edges of a niche, so the prior's mean holds a part of it."""
    has_hinges = "hinge" in recipe.classes(len(data.presences))
    terms = maxent.fit_model(data, recipe).members[0].exponent.terms if has_hinges else ()
    return Exponent(tuple(replace(term, weight=term.weight * _USUAL_SHARE) for term in terms), {})


def _basis(variables: Sequence[Variable], sites: Sites) -> list[Curves]:
    """An indicator of each class, and each quantity's score and its square. A constant has a score of 0."""
    basis = []
    for variable in variables:
        values = np.sort(sites.values[variable.name])
        if variable.categorical:
            codes = np.unique(values)
            basis.append(Curves(variable, codes, np.eye(len(codes))))
            continue
        knots = _apart(values[(_KNOTS * (len(values) - 1)).round().astype(int)])
        scores = maxent.blended_scores(values, knots, rank_share=0.5)
        basis.append(Curves(variable, knots, np.column_stack([scores, _CURVATURE * scores**2])))
    return basis


def _apart(knots: Floats) -> Floats:
    """The sorted knots without those that differ only by rounding, between which a line would be too steep."""
    kept = knots[np.diff(knots, prepend=-np.inf) > 1e-9 * np.ptp(knots)]
    return np.append(kept[:-1], knots[-1])


def _features(basis: Sequence[Curves], sites: Sites) -> Floats:
    return np.hstack([curves.at(sites.values[curves.variable.name]) for curves in basis], dtype=np.float32)


def _bell(curves: Curves, presences: Sites) -> Floats:
    """The prior mean of a variable's weights."""
    if curves.variable.categorical:
        return np.zeros(len(curves.knots))
    return _BELL * np.array([2 * _features([curves], presences)[:, 0].mean(), -1 / _CURVATURE])


def _covariance(basis: Sequence[Curves], lenders: Sequence[Lender], centred: bool) -> Floats:
    """Of the prior, with a mean variance of 1. Up to half of it lies along the lenders' responses."""
    identity = np.eye(sum(curves.heights.shape[1] for curves in basis))
    weights = np.vstack([_lent_weights(curves, lenders) for curves in basis]) if lenders else np.zeros((1, 1))
    if centred:  # without a bias correction, what all the lenders have in common is where people look
        weights -= weights.mean(axis=1, keepdims=True)
    if not (total := (weights**2).sum()):
        return identity
    share = len(lenders) / (len(lenders) + 2) / 2
    return (1 - share) * identity + share * len(identity) / total * (weights @ weights.T)


def _lent_weights(curves: Curves, lenders: Sequence[Lender]) -> Floats:
    """The weights that best follow each lender's response over this sample space, which need not be the lender's."""
    lent = np.hstack([lender.responses[curves.variable.name].at(curves.knots) for lender in lenders])
    return np.linalg.pinv(curves.heights - curves.heights.mean(axis=0)) @ lent


def _envelopes(basis: Sequence[Curves], presences: Sites, sampling: Sampling) -> Iterator[Curves]:
    """A plateau over the records, on each variable where chance cannot explain how narrow their range is."""
    count = min(len(np.unique(presences.places)), len(np.unique(presences.environments)))
    quantities = [curves for curves in basis if not curves.variable.categorical]
    for variable, knots, heights in quantities:
        found, values = presences.values[variable.name], sampling.space.sites.values[variable.name]
        share = np.average((values >= found.min()) & (values <= found.max()), weights=sampling.prior)
        chance = share ** (count - 1) * (count - (count - 1) * share)  # that so many random sites span no more
        evidence = np.log(_BY_CHANCE / len(quantities) / max(chance, 1e-100))
        if evidence > 0:
            scores = heights[:, 0]
            low, high = np.interp([found.min(), found.max()], knots, scores)
            width = max(high - low, 0.02)
            margin = 2 * width / (count - 1)  # few records fall short of a species' limits
            corners = np.array([low - width / 2, low, high, high + width / 2]) + margin * np.array([-1, -1, 1, 1])
            own = _apart(np.interp([-np.inf, *corners, np.inf], scores, knots))
            plateau = np.interp(np.interp(own, knots, scores), corners, [0, 1, 1, 0])
            yield Curves(variable, own, _ENVELOPE * evidence**0.5 * plateau[:, None])


def _responses(basis: Sequence[Curves], weights: Floats) -> list[Curves]:
    parts = np.split(weights, np.cumsum([curves.heights.shape[1] for curves in basis])[:-1])
    return [curves._replace(heights=curves.heights @ own[:, None]) for curves, own in zip(basis, parts, strict=True)]


def _terms(response: Curves) -> list[Term]:
    """Indicators, or a line and a hinge at each later knot."""
    name, knots, heights = response.variable.name, response.knots.tolist(), response.heights[:, 0].tolist()
    if response.variable.categorical:
        return [Term("indicator", name, code, code, weight) for code, weight in zip(knots, heights, strict=True)]
    bends = np.diff(np.diff(heights) / np.diff(knots), prepend=0).tolist()
    return [
        Term("linear" if knot == knots[0] else "hinge", name, knot, knots[-1], bend * (knots[-1] - knot))
        for knot, bend in zip(knots[:-1], bends, strict=True)
    ]
