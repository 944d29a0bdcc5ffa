import numpy as np
import pytest

from maxent_sdm.evaluation.collinearity import correlated_pairs, correlations, strongest_first, variance_inflations


def test_variance_inflation_is_that_of_least_squares():
    random = np.random.default_rng(0)
    table = random.normal(size=(200, 4)) @ random.normal(size=(4, 4))
    found = variance_inflations(correlations(dict(zip("abcd", table.T, strict=True)), "abcd"))
    for column in range(4):
        others = np.column_stack([np.ones(200), np.delete(table, column, axis=1)])
        (unexplained,) = np.linalg.lstsq(others, table[:, column])[1]
        assert found[column] == pytest.approx(200 * table[:, column].var() / unexplained)


def test_pairs_have_pearsons_r_and_a_negative_one_can_be_the_strongest():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 200))
    values = {"a": a, "b": b, "c": 0.3 * noise - a}
    pairs = strongest_first(correlated_pairs("abc", correlations(values, "abc")))
    assert pairs[0] == ("a", "c", pytest.approx(np.corrcoef(a, values["c"])[0, 1]))
    assert [pair.is_strong for pair in pairs] == [True, False, False]
