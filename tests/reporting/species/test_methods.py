"""The methods text claims only what was done."""

import logging
from dataclasses import replace

import pytest

from maxent_sdm.analysis.result import Cleaning
from maxent_sdm.notices import Notice
from maxent_sdm.reporting.citations import WORKS
from tests.support.pages import page_of, report_of, with_result
from tests.support.training import training

CLAIMS = (
    "We cross-validated",
    "To correct",
    "selected",
    "candidates",
    "null model",
    "ensemble",
    "bootstrap",
    "refitted",
)
DATA = training().using(["heat", "rain"])


@pytest.mark.parametrize(
    ("options", "claims"),
    [
        ({}, ()),
        ({"bias": "approx-factor", "replicates": 2}, ("To correct", "bootstrap")),
        ({"cv": "random", "null_models": 2, "select": 1}, ("We cross-validated", "null model", "selected")),
        ({"tune": True, "features": "l", "jackknife": True}, ("candidates", "refitted")),
        ({"ensemble": True}, ("ensemble",)),
    ],
)
def test_methods_claim_only_what_was_done_and_list_what_they_cite(options, claims, tmp_path):
    page = page_of(report_of(DATA, **options), tmp_path)
    assert {claim for claim in CLAIMS if claim in page.methods} == set(claims)
    assert ("L1 penalty" in page.methods) == ("ensemble" not in options)
    assert "spatial" not in page.methods
    for work in WORKS.values():
        assert (work.short in page.text) == (work.full in page.text)


def with_twins():
    """noise repeats heat."""
    data = training()
    twins = {part: getattr(data, part) for part in ("presences", "background")}
    twins = {
        part: replace(each, values={**each.values, "noise": each.values["heat"] + 1}) for part, each in twins.items()
    }
    return replace(data, **twins, target_group=None)


@pytest.mark.parametrize(("select", "eliminated"), [(2, True), (3, False)])
def test_methods_name_elimination_only_when_a_variable_was_eliminated(select, eliminated, tmp_path):
    report = report_of(with_twins(), features="lq", max_correlation=0.9, select=select)
    assert ("recursive elimination" in page_of(report, tmp_path).methods) == eliminated


def test_methods_say_how_the_layers_background_and_target_group_were_prepared(tmp_path):
    report = report_of(training(), features="lq", bias="approx-factor")
    options = {"layers": ["env"], "background": None, "align": "bio1", "buffer": 30, "bias_grid": "effort.tif"}
    settings, told = replace(report.settings, **options), [Notice(logging.INFO, "Resampling.", "resampled")]
    assert "resampled" not in page_of(report, tmp_path, settings=settings).methods  # the layers shared one grid
    methods = page_of(report, tmp_path, settings=settings, run_notices=told).methods
    assert "resampled onto the grid of bio1" in methods
    assert "400 cells with known effort, from a random draw of at most 10,000" in methods
    assert "filtered in the same way and limited to 30 km from a record" in methods


def test_methods_give_the_options_and_leave_the_results_to_the_odmap_table(tmp_path):
    options = {"tune": True, "tune_features": ["l", "lq"], "tune_regularization": [0.5, 3], "tune_by": "aicc"}
    twins = with_twins().using(["heat", "noise", "rain"])
    report = report_of(twins, max_vif=5, geography=True, **options)
    page, weight = page_of(report, tmp_path), f"{report.result.model.geography_weight:.2f}"
    for phrase in ("factors were under 5", "sets L and LQ", "multipliers of 0.5 and 3", "lowest AICc", "spatial term"):
        assert phrase in page.methods
    chosen = report.tuning.chosen
    assert (
        f"{chosen.features.replace(',', ' and ')} features with a multiplier of {chosen.regularization:g}"
        in page.methods
    )
    assert weight in page.row("Spatial autocorrelation")[1]
    assert f"weight was {weight}" not in page.methods and ".csv" not in page.methods


def test_methods_count_what_each_rule_removed_and_name_no_other(tmp_path):
    cleaning = Cleaning(dropped={"no-coordinates": 3, "flagged": 5, "thinned": 7}, dropped_by_flag={"fossil": 5})
    report = with_result(report_of(DATA, thin=10, max_uncertainty=50), cleaning=cleaning)
    methods = page_of(report, tmp_path).methods
    removed = "3 without coordinates, 5 of fossils and 7 within 10 km of another record"
    assert f"Of 75 records, we removed {removed}, which left 60." in methods
    assert "cultivated" not in methods and "uncertainty" not in methods
    assert "removed" not in page_of(report_of(DATA), tmp_path).methods


def test_a_decision_is_in_the_methods_and_only_the_page_says_how_to_undo_it(tmp_path):
    decision = Notice(
        logging.INFO, "Soil was read as classes. Add --continuous.", "x", done="Soil was read as classes."
    )
    page = page_of(with_result(report_of(DATA), decisions=[decision]), tmp_path)
    assert decision.done in page.methods and "--continuous" not in page.methods and decision.text in page.text
