import numpy as np
import pytest
from hypothesis import given
from scipy import stats
from sklearn import metrics as reference

from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.metrics import paired_t_test, simplest_good_enough
from tests.support.scores import quick, scored_sites


@quick
@given(scored_sites())
def test_auc_is_scikit_learns(sites):
    present, others, weights = sites
    labels, scores = np.arange(110) < 30, np.concatenate([present, others])
    expected = reference.roc_auc_score(labels, scores, sample_weight=np.concatenate([np.ones(30), weights]))
    assert metrics.auc(present, others, weights) == pytest.approx(expected)
    shares = np.linspace(0, 1, 20001)
    assert np.trapezoid(metrics.roc_curve(present, others, weights, shares), shares) == pytest.approx(
        expected, abs=1e-3
    )


@quick
@given(scored_sites())
def test_standard_error_is_delongs(sites):
    present, absent, _ = sites
    wins = (np.sign(present[:, None] - absent) + 1) / 2
    variance = wins.mean(axis=1).var(ddof=1) / 30 + wins.mean(axis=0).var(ddof=1) / 80
    assert metrics.auc_standard_error(present, absent) == pytest.approx(variance**0.5)


@quick
@given(scored_sites())
def test_gain_is_the_log_likelihood_ratio(sites):
    present, others, weights = sites
    expected = np.log(np.exp(present) / np.average(np.exp(others), weights=weights)).mean()
    assert metrics.gain(present + 900, others + 900, weights) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_boyce_is_spearmans_correlation_over_windows(seed):
    random = np.random.default_rng(seed)
    present, others, weights = random.beta(2, 1, 40), random.beta(1, 2, 300), random.uniform(0.5, 2, 300)
    low, high = min(*present, *others), max(*present, *others)
    ratios = []
    for start in np.linspace(low, high - (high - low) / 10, 101):
        inside = [(each >= start) & (each <= start + (high - low) / 10 + 1e-12) for each in (present, others)]
        if inside[1].any():
            ratio = round(inside[0].mean() / (weights[inside[1]].sum() / weights.sum()), 9)
            ratios += [ratio] if ratios[-1:] != [ratio] else []
    assert metrics.boyce(present, others, weights) == pytest.approx(stats.spearmanr(ratios, range(len(ratios)))[0])


def test_undefined_scores_are_nan():
    some, none = np.arange(3.0), np.empty(0)
    undefined = [metrics.auc(none, some), metrics.auc(some, some, 0 * some), metrics.gain(some, none, none)]
    undefined += [metrics.boyce(np.ones(5), np.ones(9)), metrics.auc_standard_error(some[:1], some)]
    assert np.isnan(undefined).all()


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


def test_scores_that_differ_only_by_rounding_are_tied():
    assert metrics.auc(np.array([0.1 + 0.2]), np.array([0.3])) == 0.5
    assert metrics.auc(np.array([0.3 + 1e-9]), np.array([0.3])) == 1
