import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.metrics import paired_t_test
from maxent_sdm.evaluation.scoring import describe, find_thresholds
from maxent_sdm.evaluation.survey import survey_scores
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import fit_model
from tests.support.training import training

quick = settings(derandomize=True, max_examples=25, deadline=None)


@st.composite
def scored_sites(draw):
    random, decimals = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.sampled_from([1, 8]))
    return random.normal(1, 1, 30).round(decimals), random.normal(0, 1, 80).round(decimals), random.uniform(0.1, 3, 80)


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


@quick
@given(scored_sites())
def test_thresholds_are_the_best_cuts(sites):
    present, others, weights = sites
    found = find_thresholds(present, others, weights)
    rates = {cut: (np.mean(present < cut), np.average(others >= cut, weights=weights)) for cut in (*present, *others)}
    assert sum(rates[found["max-sss"]]) == pytest.approx(min(map(sum, rates.values())))
    assert np.ptp(rates[found["equal-ss"]]) == pytest.approx(min(map(np.ptp, rates.values())))
    assert (found["mtp"], found["p10"]) == (min(present), sorted(present)[3])


def test_survey_scores_follow_their_definitions():
    data, survey = training(), training(seed=1)
    model = describe(fit_model(data, Recipe()), data, "s", "uniform").model
    sites = survey.presences.followed_by(survey.background)
    found, exponent = np.arange(len(sites)) < 60, model.exponent(sites.values)
    scores = survey_scores(model, exponent[found], exponent[~found])
    assert scores["log_loss"] == pytest.approx(-np.log(model.predict(survey.presences.values, "raw")).mean())
    assert scores["test_gain"] == pytest.approx(np.log(model.summary.background) - scores["log_loss"])
    assert scores["brier"] == pytest.approx(reference.brier_score_loss(found, model.predict(sites.values)))
    in_range = exponent >= model.thresholds["max-sss"]
    assert scores["tss"] == pytest.approx(reference.balanced_accuracy_score(found, in_range, adjusted=True))


def test_undefined_scores_are_nan():
    some, none = np.arange(3.0), np.empty(0)
    undefined = [metrics.auc(none, some), metrics.auc(some, some, 0 * some), metrics.gain(some, none, none)]
    undefined += [metrics.boyce(np.ones(5), np.ones(9)), metrics.auc_standard_error(some[:1], some)]
    assert np.isnan(undefined).all()


@pytest.mark.parametrize("background", [300, 5000])
def test_the_cumulative_scale_sums_the_background(background):
    data = training(background=background)
    model = describe(fit_model(data, Recipe()), data, "s", "uniform").model
    space = data.background.followed_by(data.presences.take(data.background.positions_of(data.presences) < 0))
    raw = model.predict(space.values, "raw")
    expected = 100 * np.array([raw[raw <= value].sum() for value in raw])
    np.testing.assert_allclose(
        model.predict(space.values, "cumulative"), expected, atol=1e-6 if background == 300 else 0.2
    )
    relative = raw * np.exp(-raw @ np.log(raw))
    np.testing.assert_allclose(model.predict(space.values, "logistic"), relative / (1 + relative))
    np.testing.assert_allclose(model.predict(space.values), 1 - np.exp(-relative), atol=1e-12)


def test_the_paired_test_is_scipys():
    first, second = np.random.default_rng(0).normal(size=(2, 9))
    test, expected = paired_t_test(second - first), stats.ttest_rel(second, first)
    assert (test["t"], test["p"]) == pytest.approx((expected.statistic, expected.pvalue))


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
        rejected.append([paired_t_test(np.array(differences), ratio)["p"] < 0.05 for ratio in (0, 30 / 60)])
    plain, corrected = np.mean(rejected, axis=0)
    assert plain > 0.3
    assert 0.01 < corrected < 0.08
