from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from sklearn.metrics import log_loss

from maxent_sdm.analysis.analysis import AnalysisOptions, analyse
from maxent_sdm.analysis.concerns import finished
from maxent_sdm.evaluation.cross_validation import cross_validate
from maxent_sdm.evaluation.folds import FoldOptions
from maxent_sdm.fitting.fitter import Recipe
from maxent_sdm.fitting.maxent import Maxent
from maxent_sdm.survey.fitter import Surveyed
from maxent_sdm.survey.validation import validate_survey
from tests.support.surveys import surveyed

FITTER = Surveyed(Maxent(Recipe(features=("linear", "quadratic", "indicator"))))


@dataclass
class Watched:
    given: list = field(default_factory=list)

    def fit(self, data):
        self.given.append(data)
        return FITTER.fit(data)


def validated(data, fitter=FITTER, **options):
    options = FoldOptions(**options)
    return validate_survey(data, fitter, options, cross_validate(data, fitter, options))


def test_the_scores_are_those_of_fits_that_never_saw_the_site():
    data, fitter = surveyed(), Watched()
    scores, survey = validated(data, fitter).scores, data.survey
    both, records, flat = np.full((3, len(survey)), np.nan)
    for train in fitter.given:
        unseen = ~np.isin(survey.x, train.survey.x)
        assert np.isnan(both[unseen]).all()
        values = survey.take(unseen).values
        both[unseen] = FITTER.fit(train).model.predict(values, "probability")
        records[unseen] = FITTER.inner.fit(train).model.predict(values)
        flat[unseen] = (train.survey.present.sum() + 0.5) / (len(train.survey) + 1)
    found = scores.survey_log_loss, scores.records_log_loss, scores.prevalence_log_loss
    assert found == pytest.approx([log_loss(survey.present, each) for each in (both, records, flat)])
    assert scores.survey_log_loss < min(scores.records_log_loss, scores.prevalence_log_loss)


@pytest.mark.parametrize(("presences", "fits"), [(60, 5), (10, 15)])  # 10 leave singly, and the survey has its own 5
@pytest.mark.parametrize("method", ["spatial", "random"])
def test_a_record_and_a_survey_site_at_one_place_leave_together(method, presences, fits):
    data, fitter = surveyed(presences=presences), Watched()
    twins = replace(data.presences, effort=None, present=np.ones(presences, bool))
    assert validated(replace(data, survey=data.survey.followed_by(twins)), fitter, method=method)
    assert len(fitter.given) == fits
    for train in fitter.given:
        assert (np.isin(twins.x, train.presences.x) == np.isin(twins.x, train.survey.x)).all()


def test_noise_scores_no_better_than_prevalence():
    gains, aucs = [], []
    for seed in range(6):
        data = surveyed(seed=seed)
        noise = replace(data.survey, present=np.random.default_rng(seed).random(300) < 0.3)
        scores = validated(replace(data, survey=noise)).scores
        gains.append(scores.prevalence_log_loss - scores.survey_log_loss)
        aucs.append(scores.survey_auc)
    assert -0.02 < np.mean(gains) < 0.002
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.05)


def test_a_survey_in_one_corner_gets_folds_of_its_own():
    data = surveyed()
    corner = replace(data.survey, x=10 + data.survey.x / 100, y=40 + data.survey.y / 100)
    assert sum(row["sites"] for row in validated(replace(data, survey=corner)).calibration) == 300


def test_a_model_that_predicts_the_survey_is_not_faulted_for_missing_biased_records():
    data = surveyed(1500)
    cold = data.background.take(np.argsort(data.background.values["heat"])[20:80]).values  # the species likes warmth
    data = data.with_presences(replace(data.presences, values=cold))
    result = finished(analyse("vole", data, AnalysisOptions(survey=True, recipe=FITTER.recipe)).result)
    assert result.validation.gain.mean < 0
    assert "no-skill" not in [concern.code for concern in result.concerns]


def test_too_few_sites_are_not_validated(told):
    assert validated(surveyed(14)) is None
    assert "needs 15 sites" in told()


def test_a_survey_of_noise_seldom_passes_the_checks_and_a_real_one_does():
    def is_doubted(data, present):
        survey = replace(data.survey, present=present)
        alone = replace(data, survey=survey, presences=survey.take(present & False))
        result = finished(analyse("vole", alone, AnalysisOptions(survey=True)).result)
        return any("survey-skill" in concern.code for concern in result.concerns)

    studies = [surveyed(seed=seed) for seed in range(20)]
    noise = np.random.default_rng(0).random((20, 300)) < 0.3
    assert sum(map(is_doubted, studies, noise)) >= 18
    assert not any(is_doubted(data, data.survey.present) for data in studies[:3])
