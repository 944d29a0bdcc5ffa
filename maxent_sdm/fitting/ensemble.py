"""One fixed recipe of unlike maxent models, whose exponents are averaged. docs/ensemble.md gives the reasons."""

from dataclasses import replace

import numpy as np

from maxent_sdm.data.hashing import generator
from maxent_sdm.data.sites import TrainingData
from maxent_sdm.fitting.fit import fit_model
from maxent_sdm.fitting.recipe import Recipe
from maxent_sdm.fitting.sample_space import SampleSpace
from maxent_sdm.fitting.smooth import Smoothness, fit_smooth
from maxent_sdm.model.model import FitSummary, Model
from maxent_sdm.model.scales import Calibration

_MIXED = 0.1

# Features (None is Maxent's choice), penalty multiplier, and the share of effort that is taken to be uniform.
_SPARSE_MEMBERS = ((None, 1.0, 0.0), (None, 1.5, _MIXED), (("threshold",), 1.0, 0.0))
_SMOOTH_MEMBERS = (
    (Smoothness(shape="cosine", length=0.5, amplitude=2.0, count=400, most_variables=2), 0.0),
    (Smoothness(shape="cosine", length=1.1, amplitude=2.5, count=400), _MIXED),
    (Smoothness(shape="bump", length=0.4, amplitude=1.5, count=200), _MIXED),
    (Smoothness(shape="bump", length=0.6, amplitude=2.0, count=200), 0.0),
)


def fit_ensemble(data: TrainingData, recipe: Recipe, seed: int) -> Model:
    """The recipe gives the bias method, and a multiplier on every member's penalty."""
    models = [
        fit_model(
            data, replace(recipe, features=features, regularization=recipe.regularization * times, uniform_share=share)
        )
        for features, times, share in _SPARSE_MEMBERS
    ]
    for number, (smoothness, share) in enumerate(_SMOOTH_MEMBERS):
        smooth = fit_smooth(
            data, replace(recipe, uniform_share=share), smoothness, generator(seed, "member", str(number))
        )
        models += [smooth] if smooth is not None else []
    members = tuple(replace(model.members[0], share=1 / len(models)) for model in models)
    ensemble = replace(models[0], members=members, summary=_summary(models, recipe))
    background = SampleSpace.of(data.background, data.presences).sites
    return replace(ensemble, calibration=Calibration.over(ensemble.exponent(background.values), background.weights))


def _summary(models: list[Model], recipe: Recipe) -> FitSummary:
    fits = [model.summary for model in models if model.summary is not None]
    return replace(
        fits[0],
        features="ensemble",
        regularization=recipe.regularization,
        gain=float(np.mean([fit.gain for fit in fits])),
        unregularized_gain=float(np.mean([fit.unregularized_gain for fit in fits])),
        iterations=sum(fit.iterations for fit in fits),
        violation=max(fit.violation for fit in fits),
        converged=all(fit.converged for fit in fits),
    )
