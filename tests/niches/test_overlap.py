"""Quick, seeded forms of the measurements in benchmarks/equivalency.py."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.equivalency import SAME_NICHE, SHIFTED, rejected
from benchmarks.niche_studies import Design, groups, niches
from maxent_sdm.niches.overlap import compare
from maxent_sdm.niches.space import CENTRES, Axes, smoothed


@pytest.mark.parametrize(
    "name", ["a background that cuts the niche", "clusters of 10 within 2 km", "clusters, a warmer background"]
)
def test_one_niche_is_seldom_called_two_where_the_usual_null_fails(name):
    design = replace(SAME_NICHE[name], background=4000)
    assert rejected(design, 40) <= 12.5 and rejected(design, 10, usual=True) >= 80


def test_backgrounds_that_differ_off_the_two_axes_are_allowed_for(monkeypatch):
    design = replace(SAME_NICHE["unlike backgrounds of eight variables"], background=4000)
    assert rejected(design, 40) <= 12.5
    monkeypatch.setattr("maxent_sdm.niches.overlap._chances_under_one_niche", lambda a, b: (a.effort, b.effort))
    assert rejected(design, 20) >= 30


@pytest.mark.parametrize("name", SHIFTED)
def test_a_shifted_niche_is_found(name):
    assert rejected(SHIFTED[name], 20) >= 35


def test_independent_records_count_in_full_and_clusters_about_once():
    def worth(design):
        return np.median([own.independent for seed in range(5) for own in niches(design, seed)])

    assert worth(Design()) == 150 and 10 < worth(Design(cluster_size=(10, 10))) < 25


def test_one_niche_is_more_alike_than_chance_and_a_far_one_is_not():
    same, far = (compare(niches(Design(shift=shift), 0), 199, 0, (0, 1)).row for shift in (0, 4))
    assert same["similarity_p"] < 0.05 and far["similarity_p"] > 0.5


def test_a_density_is_the_sum_of_its_kernels():
    random = np.random.default_rng(0)
    points, weights = random.uniform(0, 1, (50, 2)), random.uniform(1, 3, 50)
    cells = np.stack(np.meshgrid(CENTRES, CENTRES, indexing="ij"), axis=-1)
    exact = np.exp(-np.square(cells[:, :, None] - points).sum(axis=-1) / (2 * 0.08**2)) @ weights
    assert np.abs(smoothed(points, weights, 0.08) - exact / exact.sum()).sum() < 0.01


def test_loadings_are_correlations_with_uncorrelated_axes():
    sites = groups(Design(), 0)[0].background
    sites = replace(sites, values={**sites.values, "both": 50 * sites.values["heat"] + 20 * sites.values["rain"] ** 2})
    axes = Axes.of(tuple(sites.values), [sites])
    correlations = np.corrcoef([*sites.values.values(), *axes.place(sites).T])
    assert axes.loadings == pytest.approx(correlations[:3, 3:]) and correlations[3, 4] == pytest.approx(0, abs=1e-9)
    assert axes.variance_shares == pytest.approx(np.square(axes.loadings).mean(axis=0))
