"""Simulated presence-absence surveys of a species whose true probability is known."""

from dataclasses import replace

import numpy as np

from tests.support.training import landscape, suitability_of, training


def true_probability(values):
    return -np.expm1(-0.6 * suitability_of(values))


def survey(count, seed=1):
    random = np.random.default_rng([seed, count])
    sites = replace(landscape(random, count), effort=None)
    return replace(sites, present=random.random(count) < true_probability(sites.values))


def surveyed(count=300, seed=0, **sizes):
    """The biased records of `training`, with an unbiased survey."""
    return replace(training(seed, **sizes), survey=survey(count, seed))
