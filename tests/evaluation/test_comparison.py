import numpy as np
import pytest
from scipy import stats

from maxent_sdm.evaluation.comparison import paired_t_test, simplest_good_enough


def test_the_paired_test_is_scipys():
    first, second = np.random.default_rng(0).normal(size=(2, 9))
    test, expected = paired_t_test(second - first), stats.ttest_rel(second, first)
    assert (test.t, test.p) == pytest.approx((expected.statistic, expected.pvalue))


def test_the_corrected_test_keeps_its_error_rate_where_the_plain_one_does_not():
    """Two nearest-mean classifiers on equally good variables, compared over overlapping random splits."""
    random, rejected = np.random.default_rng(0), []
    for _ in range(400):
        labels = np.resize([-1, 1], 90)
        variables = random.normal(size=(2, 90)) + 0.5 * labels
        differences = []
        for order in (random.permutation(90) for _ in range(15)):
            train, test = order[:60], order[60:]
            errors = np.mean(
                np.sign(variables[:, test] - variables[:, train].mean(axis=1, keepdims=True)) != labels[test], axis=1
            )
            differences.append(errors[1] - errors[0])
        rejected.append([paired_t_test(np.array(differences), ratio).p < 0.05 for ratio in (0, 30 / 60)])
    plain, corrected = np.mean(rejected, axis=0)
    assert plain > 0.3
    assert 0.01 < corrected < 0.08


def test_the_simplest_model_within_one_standard_error_wins():
    gains = np.array([[0.0, 1.0, 1.2], [0.1, 2.0, 1.9], [0.2, 3.0, 3.0]])
    assert simplest_good_enough(gains, [1, 5, 9]) == 1
    assert simplest_good_enough(gains + np.array([0, 0, 1]), [1, 5, 9]) == 2
