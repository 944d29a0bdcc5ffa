import math

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from maxent_sdm.survey.probability import bernoulli_log_loss, calibration_slope, reliability

LOG_ODDS = np.random.default_rng(0).normal(-1, 1.2, 4000)
PRESENT = np.random.default_rng(1).random(4000) < expit(LOG_ODDS)


def test_the_scores_are_scikit_learns():
    predicted = expit(2 * LOG_ODDS)  # twice too sure
    slope = LogisticRegression(C=1e12, tol=1e-10).fit(2 * LOG_ODDS[:, None], PRESENT).coef_.item()
    assert calibration_slope(predicted, PRESENT) == pytest.approx(slope, abs=1e-4)
    assert slope == pytest.approx(0.5, abs=0.04)
    assert bernoulli_log_loss(predicted, PRESENT) == pytest.approx(log_loss(PRESENT, predicted))


def test_a_sure_mistake_has_a_finite_cost():
    assert 30 < bernoulli_log_loss(np.array([0.0, 1.0]), np.array([True, False])) < 40


@pytest.mark.parametrize("predicted", [[0.1, 0.2, 0.8, 0.9], [0.5] * 4, [0.9, 0.8, 0.2, 0.1]])
def test_there_is_no_slope_without_overlap(predicted):
    assert math.isnan(calibration_slope(np.array(predicted), np.array([False, False, True, True])))


def test_true_probabilities_lie_on_the_diagonal():
    rows = reliability(expit(LOG_ODDS), PRESENT)
    assert [row["sites"] for row in rows] == [400] * 10
    assert sum(row["presences"] for row in rows) == PRESENT.sum()
    assert [row["observed"] for row in rows] == pytest.approx([row["predicted"] for row in rows], abs=0.06)
    assert len(reliability(np.full(4000, 0.3), PRESENT)) == 1
