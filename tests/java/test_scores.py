"""The statistics for test records."""

import math

import numpy as np
import pytest
from scipy import stats

from maxent_sdm.java.scores import auc_deviation, binomial_probability


def test_auc_deviation_follows_its_definition_with_ties():
    random = np.random.default_rng(0)
    test, background = random.integers(2, 9, 7).astype(float), random.integers(0, 8, 12).astype(float)
    wins = (np.sign(test[:, None] - background) + 1) / 2
    same_presence = np.mean([row[j] * row[k] for row in wins for j in range(12) for k in range(12) if j != k])
    same_point = np.mean([col[j] * col[k] for col in wins.T for j in range(7) for k in range(7) if j != k])
    e10, e01, e11 = np.array([same_presence, same_point, np.mean(wins**2)]) - wins.mean() ** 2
    assert auc_deviation(test, background) == pytest.approx(math.sqrt((11 * e10 + 6 * e01 + e11) / 84))
    assert auc_deviation(test[:1], background) == -1


def test_binomial_probability():
    assert binomial_probability(20, 25, 0.4) == pytest.approx(stats.binom.sf(19, 25, 0.4))
    assert binomial_probability(20, 26, 0.4) == pytest.approx(stats.norm.sf(20, 10.4, math.sqrt(26 * 0.24)))
