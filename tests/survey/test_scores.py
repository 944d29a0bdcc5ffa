import numpy as np
import pytest
from sklearn import metrics as reference

from maxent_sdm.evaluation.scoring import describe
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import fit_model
from maxent_sdm.survey.scores import survey_scores
from tests.support.training import training


def test_survey_scores_follow_their_definitions():
    data, survey = training(), training(seed=1)
    model = describe(fit_model(data, Recipe()), data, "s", "uniform").model
    sites = survey.presences.followed_by(survey.background)
    found, exponent = np.arange(len(sites)) < 60, model.exponent(sites.values)
    scores = survey_scores(model, exponent[found], exponent[~found])
    assert scores.log_loss == pytest.approx(-np.log(model.predict(survey.presences.values, "raw")).mean())
    assert scores.test_gain == pytest.approx(np.log(model.summary.background) - scores.log_loss)
    assert scores.brier == pytest.approx(reference.brier_score_loss(found, model.predict(sites.values)))
    in_range = exponent >= model.thresholds["max-sss"]
    assert scores.tss == pytest.approx(reference.balanced_accuracy_score(found, in_range, adjusted=True))
    assert scores.sensitivity == pytest.approx(reference.recall_score(found, in_range))
    assert scores.specificity == pytest.approx(reference.recall_score(~found, ~in_range))
    raw = model.predict(sites.values, "raw")
    assert scores.site_gain == pytest.approx(np.log(raw[found] / raw.mean()).mean())


def test_predicting_where_surveyors_went_earns_test_gain_but_no_site_gain():
    data = training()
    model = describe(fit_model(data, Recipe()), data, "s", "uniform").model
    visited = model.exponent(data.presences.values)
    scores = survey_scores(model, visited, visited)
    assert scores.site_gain <= 0 < scores.test_gain
    assert np.isnan(survey_scores(model, visited, visited, absences_are_background=True).site_gain)
