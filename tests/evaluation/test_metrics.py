import numpy as np
import pytest
from hypothesis import given
from scipy import stats
from sklearn import metrics as reference

from maxent_sdm.evaluation import metrics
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


def test_scores_that_differ_only_by_rounding_are_tied():
    assert metrics.auc(np.array([0.1 + 0.2]), np.array([0.3])) == 0.5
    assert metrics.auc(np.array([0.3 + 1e-9]), np.array([0.3])) == 1


def test_a_change_is_weighted_by_area_and_its_correlation_is_spearmans():
    before, after = np.array([0.1, 0.5, 0.6, 0.9]), np.array([0.4, 0.55, 0.2, 0.9])
    change = metrics.change_between(before, after, np.array([4.0, 3.0, 2.0, 1.0]))
    assert change == pytest.approx((0.1, 0.4, 0.2, stats.spearmanr(before, after).statistic))
