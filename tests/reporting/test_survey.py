"""The page of `sdm evaluate`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from maxent_sdm.reporting.survey import wilson_interval, write_survey_report
from maxent_sdm.survey.scores import SurveyResult, calibration, survey_scores
from tests.support.analyses import analysed
from tests.support.pages import Page
from tests.support.training import training


def test_survey_page_shows_the_scores_of_the_table(evaluation):
    page, row = Page(evaluation).check(), pd.read_csv(evaluation.with_suffix(".csv")).iloc[0]
    assert page.row(row.species)[1] == f"{row.auc:.3f} ± {row.auc_se:.3f}"
    assert set(page.images) == {f"ROC curve of {row.species}", f"Calibration of {row.species}"}


def test_survey_page_with_background_and_a_species_never_found(tmp_path):
    model, some, results = analysed(training().using(["heat"]))[0].model, np.linspace(-3, 1, 20), []
    for name, present in (("found", some + 1), ("missed", some[:0])):
        scores = survey_scores(model, present, some, absences_are_background=True)
        results.append(SurveyResult(replace(model, species=name), present, some, scores, True))
    write_survey_report(tmp_path / "page.html", results, ["Take care."])
    page = Page(tmp_path / "page.html").check()
    assert page.row("missed")[1] == "–" and len(page.images) == 2
    assert "Take care." in page.text and "Brier" not in page.text and "stand in for absences" in page.text


def test_calibration_counts_sites_by_tenths():
    means, found, others = calibration(np.array([0.05, 0.92, 1.0]), np.array([0.01, 0.03, 0.55]))
    assert means == pytest.approx([0.03, 0.55, 0.96])
    assert (found.tolist(), others.tolist()) == ([1, 0, 2], [2, 1, 0])


@pytest.mark.parametrize(("found", "sites"), [(0, 7), (3, 10), (40, 40)])
def test_calibration_intervals_match_scipy(found, sites):
    expected = binomtest(found, sites).proportion_ci(method="wilson")
    assert np.ravel(wilson_interval(np.array([found]), np.array([sites]))) == pytest.approx(expected, abs=1e-6)


def test_survey_page_marks_the_models_that_are_not_clearly_better_than_chance(tmp_path):
    model, some = analysed(training().using(["heat"]))[0].model, np.linspace(-3, 1, 20)
    presences = {"good": some + 3, "lucky": some[[8, 18]], "backward": some - 3}
    results = [
        SurveyResult(replace(model, species=name), present, some, survey_scores(model, present, some), False)
        for name, present in presences.items()
    ]
    write_survey_report(tmp_path / "page.html", results, [])
    page = Page(tmp_path / "page.html").check()
    assert results[1].scores.auc > 0.6 and "2 models are not clearly better than chance" in page.text
    assert [page.row(name)[1].endswith("*") for name in presences] == [False, True, True]
