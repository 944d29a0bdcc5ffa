import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from maxent_sdm.evaluation import metrics
from maxent_sdm.evaluation.cross_validation import cross_validate
from maxent_sdm.evaluation.folds import FoldOptions
from maxent_sdm.evaluation.leave_one_out import Trial, pearson_p, single_folds
from maxent_sdm.fitting.borrowing import Borrowing
from maxent_sdm.fitting.fitter import Recipe
from tests.support.training import draw, training


def validated(data, **options):
    return cross_validate(data, Borrowing(Recipe()), FoldOptions(**options))


def placed(x, y):
    data = training(presences=len(x))
    return data.with_presences(replace(data.presences, x=np.array(x, float), y=np.array(y, float)))


def trial(successes, chance):
    return Trial(np.array(successes), chance, None, None, None)


def test_equal_chances_give_the_binomial_test():
    p = pearson_p([trial([number < 7], 0.3) for number in range(10)])
    assert p == pytest.approx(binom.sf(6, 10, 0.3))


def test_an_unlikely_success_counts_for_more_and_a_cluster_counts_once():
    assert pearson_p([trial([True], 0.1), trial([False], 0.8)]) == pytest.approx(0.1)
    assert pearson_p([trial([False], 0.1), trial([True], 0.8)]) == pytest.approx(1 - 0.9 * 0.2)
    assert pearson_p([trial([True] * 5, 0.5), trial([True], 0.5)]) == pytest.approx(0.25)


def test_neighbours_and_twins_leave_together_and_other_records_alone():
    data = placed([11, 11.05, 11.1, 14, 17, 19], [41, 41, 41, 45, 48, 42])
    folds = single_folds(replace(data, target_group=data.target_group.followed_by(data.presences)), FoldOptions())
    assert len(folds) == 4 and folds.independent
    fold = folds.fold(folds.numbers["presences"][0])
    assert fold.test.presences.x.tolist() == [11, 11.05, 11.1]
    assert not np.isin(fold.test.presences.places, fold.train.target_group.places).any()
    assert len(fold.train.background) == len(fold.reference.sites) == len(data.background)


def test_one_cluster_is_scored_but_has_no_p_value():
    validation = validated(placed(15 + np.arange(6) / 100, [45] * 6))
    assert math.isfinite(validation.mean.auc) and math.isnan(validation.leave_one_out[1])


def test_the_scores_pool_the_records():
    validation, ranks = validated(placed([11, 11.05, 11.1, 14, 17, 19], [41, 41, 41, 45, 48, 42])), []
    for scored in validation.scored:
        fold = validation.folds.fold(scored.number)
        others = metrics.Shares(scored.model.exponent(fold.reference.sites.values))
        ranks += others.beaten_by(scored.model.exponent(fold.test.presences.values)).tolist()
    assert len(ranks) == 6 and validation.mean.auc == pytest.approx(np.mean(ranks))
    assert math.isfinite(validation.mean.boyce) and not any(fold.warnings for fold in validation.results)


def test_the_order_of_the_records_changes_nothing():
    data = training(presences=9)
    reverse = data.with_presences(data.presences.take(np.arange(9)[::-1]))
    assert validated(reverse).mean == pytest.approx(validated(data).mean, abs=1e-5)


def test_a_real_niche_passes_and_random_records_seldom_do():
    data, random = training(background=600), np.random.default_rng(0)
    sites = data.background

    def passes(weights):
        return validated(data.with_presences(draw(sites, weights, 10, random))).leave_one_out[1] <= 0.05

    assert sum(passes(np.exp(-((sites.values["heat"] - 22) ** 2) / 2)) for _ in range(10)) >= 9
    assert sum(passes(sites.weights) for _ in range(40)) <= 3
