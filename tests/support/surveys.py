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


def revisited(sites, visits):
    """Each site with so many visits, which all found the same."""
    rows = np.repeat(np.arange(len(sites)), visits)
    return replace(sites.take(rows), visits=visits[rows])


def clustered(seed, clusters=10, size=200):
    """The sites of a cluster have much the same `noise`, and share a stroke of luck that no variable explains."""
    random, sites = np.random.default_rng(seed), survey(clusters * size, seed)
    cluster = np.repeat(np.arange(clusters), size)
    x, y, noise = (column[cluster] for column in (sites.x, sites.y, sites.values["noise"]))
    rate = 0.6 * suitability_of(sites.values) * np.exp(random.normal(0, 1, clusters))[cluster]
    present = random.random(len(sites)) < -np.expm1(-rate)
    return replace(sites, x=x, y=y, values={**sites.values, "noise": noise}, present=present)
