import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maxent_sdm.data.sites import Variable
from maxent_sdm.features.candidates import Candidates, Ranking
from maxent_sdm.settings.choices import FEATURE_CLASSES
from tests.support.dense import dense_features

VARIABLES = (Variable("a"), Variable("b"), Variable("c", categorical=True))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    seed=st.integers(0, 10**6),
    classes=st.sets(st.sampled_from(FEATURE_CLASSES[:5]), min_size=1),
    offset=st.sampled_from([0, -3, 273.15]),
    decimals=st.integers(0, 6),
)
def test_prefix_sums_equal_dense_features(seed, classes, offset, decimals):
    random = np.random.default_rng(seed)
    values = {"a": random.normal(offset, 3, 50).round(decimals), "b": random.exponential(9, 50).round(decimals)}
    values["c"] = random.permutation(50) % 4.0
    presences, weights = random.integers(0, 50, 12), random.dirichlet(np.ones(50))
    candidates = Candidates(values, VARIABLES, presences, classes)
    columns = np.array([candidates.column(index) for index in range(candidates.size)])
    _, dense = dense_features(values, VARIABLES, presences, classes)
    np.testing.assert_allclose(np.sort(columns @ weights), np.sort(dense @ weights), atol=1e-10)
    np.testing.assert_allclose(candidates.expectations(weights), columns @ weights, atol=1e-10)
    for power in (1, 2):
        moments = candidates.moments(presences, weights[:12], power)
        np.testing.assert_allclose(moments, columns[:, presences] ** power @ weights[:12], atol=1e-10)


def test_values_that_differ_only_by_rounding_share_a_level():
    candidates = Candidates({"a": np.array([0.1, 0.3, 0.1 + 0.2])}, VARIABLES[:1], np.array([0, 1]), ["threshold"])
    assert [candidates.term(index).low for index in range(candidates.size)] == [pytest.approx(0.2)]


def test_constant_variables_give_no_features():
    values = {"a": np.ones(5), "b": np.zeros(5), "c": np.ones(5)}
    assert Candidates(values, VARIABLES, np.array([0, 1]), FEATURE_CLASSES).size == 0


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.integers(-5, 5)), st.lists(st.integers(-9, 9)))
def test_a_merged_ranking_equals_a_fresh_one(first, more):
    merged = Ranking.of(np.array(first, float)).followed_by(np.array(more, float))
    for found, expected in zip(merged, np.unique(first + more, return_inverse=True), strict=True):
        np.testing.assert_array_equal(found, expected)


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.tuples(st.integers(-5, 5), st.booleans()), min_size=1))
def test_a_part_of_a_ranking_equals_a_fresh_one(points):
    values, kept = map(np.array, zip(*points, strict=True))
    part = Ranking.of(values.astype(float)).take(np.flatnonzero(kept))
    for found, expected in zip(part, np.unique(values[kept], return_inverse=True), strict=True):
        np.testing.assert_array_equal(found, expected)
