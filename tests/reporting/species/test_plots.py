"""The numbers that each plot draws, against calculations of their own."""

import numpy as np
import pytest

from maxent_sdm.analysis.analysis import analyse
from maxent_sdm.reporting.species import plots
from tests.support.analyses import options_of
from tests.support.pages import report_of
from tests.support.surveys import surveyed
from tests.support.training import training

DATA = training(presences=90)
OPTIONS = {"cv": "random", "folds": 3, "tune": True, "features": "lq", "jackknife": True, "null_models": 3}


@pytest.fixture(scope="module")
def report():
    return report_of(DATA, **OPTIONS)


@pytest.fixture(scope="module")
def model():
    return analyse("alpha", DATA, options_of(**OPTIONS)).model


@pytest.fixture(scope="module")
def predictions(model):
    """At the records, and at the background with the records that it lacks."""
    added = DATA.presences.take(DATA.background.positions_of(DATA.presences) < 0)
    return model.predict(DATA.presences.values), model.predict(DATA.background.followed_by(added).values)


def panel(chart, start):
    """The call that draws the panel whose description starts so."""
    (found,) = [panel.draw for panel in chart.panels if panel.description.startswith(start)]
    return found


def by_name(lines):
    return {line.name: line for line in lines}


def at_typical_values(model, name, values):
    typical = {variable: np.full(len(values), column.mean()) for variable, column in DATA.presences.values.items()}
    typical["soil"][:] = np.bincount(DATA.presences.values["soil"].astype(int)).argmax()
    return model.predict(typical | {name: np.array(values, float)})


def test_a_response_is_the_prediction_along_its_variable(report, model):
    _, x, y, (low, high), rug = panel(plots.responses(report), "Response to heat").args
    assert y == pytest.approx(at_typical_values(model, "heat", x))
    assert 17 < x[y.argmax()] < 24 and (low <= high).all() and (low < high).any()
    assert set(rug) <= set(DATA.presences.values["heat"]) and rug.max() == DATA.presences.values["heat"].max()


def test_a_class_has_its_prediction_and_its_count_of_records(report, model):
    names, series, _ = panel(plots.classes(report), "Effect").args
    counts = np.bincount(DATA.presences.values["soil"].astype(int))
    assert names == [f"{code} (n = {count})" for code, count in enumerate(counts)]
    assert series[""] == pytest.approx(at_typical_values(model, "soil", range(4)))


def test_the_bars_of_importance_are_shares_with_the_niche_and_the_bias_first(report):
    names, series, _ = panel(plots.importance(report), "Permutation").args
    drops = np.array([max(row.auc_drop, 0) for row in report.result.importance])
    assert set(names[:2]) == {"heat", "rain"} and series[""] == pytest.approx(100 * drops / drops.sum())


def test_the_jackknife_tells_only_from_without_and_training_from_held_out(report):
    chosen, chart = report.tuning.chosen, plots.jackknife(report)
    options = options_of(cv="none", report=False, features="lq", regularization=chosen.regularization)
    alone, without = (analyse("a", DATA.using(names), options).model for names in (["heat"], ["noise", "rain", "soil"]))
    training, held_out = panel(chart, "Training"), panel(chart, "Held-out")
    names, series, _ = training.args
    assert series["Only this variable"][names.index("heat")] == pytest.approx(alone.summary.gain)
    assert series["Without it"][names.index("heat")] == pytest.approx(without.summary.gain)
    assert training.keywords["mark"][1] == report.result.model.fit.gain
    (row,), series = [row for row in report.result.jackknife if row.variable == "heat"], held_out.args[1]
    assert [bars[names.index("heat")] for bars in series.values()] == [row.cv_gain_only, row.cv_gain_without]
    assert held_out.keywords["mark"][1] == pytest.approx(np.mean([fold.gain for fold in report.folds]))


def test_the_areas_under_the_roc_curves_are_the_aucs(report, predictions):
    lines, (present, others) = by_name(panel(plots.roc(report), "ROC").args[2]), predictions
    areas = {name: np.trapezoid(line.y, line.x) for name, line in lines.items()}
    assert areas["Training"] == pytest.approx(np.mean(present[:, None] > others), abs=0.005)
    assert areas["Held-out mean"] == pytest.approx(np.mean([fold.auc for fold in report.folds]), abs=0.005)
    assert areas["Each fold"] == pytest.approx(report.folds[0].auc, abs=0.005)


def test_omission_rises_and_area_falls_with_the_threshold(report, predictions):
    (_, _, lines, marks), (present, others) = panel(plots.omission(report), "Omission").args, predictions
    left_out, in_range = by_name(lines)["Training records left out"], by_name(lines)["Background in range"]
    assert left_out.y == pytest.approx(np.mean(present < left_out.x[:, None], axis=1))
    assert in_range.y == pytest.approx(np.mean(others >= in_range.x[:, None], axis=1))
    assert (marks["mtp"], marks["p10"]) == pytest.approx((present.min(), np.sort(present)[9]))


def test_tuning_shows_each_candidates_gain_and_rings_the_model_that_was_fitted(report, model):
    lines, candidates = by_name(panel(plots.tuning(report), "Held-out gain").args[0]), report.tuning.candidates
    assert dict(zip(2 ** lines["LQ"].x, lines["LQ"].y, strict=True)) == {
        c.regularization: c.cv_gain for c in candidates
    }
    assert 2 ** lines["Chosen"].x == [model.summary.regularization]


def test_the_null_models_are_set_beside_the_real_auc(report):
    scores, _, _, (_, real) = panel(plots.null_models(report), "Held-out AUC").args
    assert real == pytest.approx(np.mean([fold.auc for fold in report.folds])) and len(scores) == 3
    assert report.result.nulls.p == (1 + np.sum(scores >= real)) / 4


def test_correlations_are_pearsons_over_the_background(report):
    names, matrix = panel(plots.correlations(report), "Correlations").args
    assert matrix == pytest.approx(np.corrcoef([DATA.background.values[name] for name in names]))


def test_calibration_sets_the_share_found_against_the_prediction():
    data = surveyed()
    report = report_of(data, survey="survey.csv", cv="random", features="l")
    line, groups = panel(plots.survey_calibration(report), "Calibration").args[2][1], report.result.survey.calibration
    sites = np.array([group.sites for group in groups])
    assert line.y @ sites == pytest.approx(data.survey.present.sum())
    assert line.x.tolist() == [group.predicted for group in groups] and (np.diff(line.x) > 0).all()
    assert (line.band[0] <= line.y + 1e-12).all() and (line.y <= line.band[1] + 1e-12).all()
