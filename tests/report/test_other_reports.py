"""The pages of `sdm evaluate`, `sdm predict` and `sdm selection-bias`."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from maxent_sdm.data.grid import Grid
from maxent_sdm.evaluation.survey import SurveyResult, survey_scores
from maxent_sdm.maps.results import ProjectionSummary, RangeArea, ScenarioSummary, SpeciesSummary
from maxent_sdm.notices import collected
from maxent_sdm.report.projection import range_change, write_projection_report
from maxent_sdm.report.surface import Surface
from maxent_sdm.report.survey import calibration, wilson_interval, write_survey_report
from tests.support.pages import Page, page_of, report_of
from tests.support.rasters import placed, write_raster
from tests.support.training import training


def test_survey_page_shows_the_scores_of_the_table(evaluation):
    page, row = Page(evaluation).check(), pd.read_csv(evaluation.with_suffix(".csv")).iloc[0]
    assert page.row(row.species)[1] == f"{row.auc:.3f} ± {row.auc_se:.3f}"
    assert set(page.images) == {f"ROC curve of {row.species}", f"Calibration of {row.species}"}


def test_survey_page_with_background_and_a_species_never_found(tmp_path):
    model, some, results = report_of(training().using(["heat"])).model, np.linspace(-3, 1, 20), []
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


def test_projection_page_shows_the_areas_and_every_kind_of_map(projection):
    page = Page(projection / "report.html").check()
    areas = pd.read_csv(projection / "areas.csv").set_index("scenario")
    cells = page.row("warmer")
    assert cells[1] == f"{areas.area_km2['warmer']:,.0f}" and cells[-1] == f"{areas.lost_km2['warmer']:,.0f}"
    assert float(cells[2].replace("−", "-")[:-1]) == pytest.approx(
        100 * (areas.area_km2["warmer"] / areas.area_km2["baseline"] - 1), abs=0.06
    )
    kinds = ("Change: hot", "Range: warmer", "Similarity to training: hot", "Most novel variable: hot", "Agreement")
    assert {f"Map: {kind}" for kind in kinds} <= set(page.images)
    assert "temperature" in page.labels("Map: Most novel variable: hot")


def test_projection_page_says_which_layers_each_scenario_replaced(projection, species_folder):
    chosen = pd.read_csv(species_folder / "selection.csv").query("selected").variable
    first, second = sorted(set(chosen) - {"temperature"})
    told = Page(projection / "report.html").row("Scenario hot")[1]
    assert told.endswith(f"Replaces temperature. Keeps the baseline's {first} and {second}.")


def test_a_cell_is_lost_or_gained_only_where_both_maps_have_data():
    grid = Grid(0, 1, (1, 1), 7, 1)
    before, after = [0, 1, 0, 1, 1, np.nan, np.nan], [0, 0, 1, 1, np.nan, 1, 0]
    change = range_change(Surface(np.array([before]), grid), Surface(np.array([after]), grid))
    assert np.array_equal(change.values[0], [0, 1, 2, 3, np.nan, 4, 0], equal_nan=True)


def summary_of(folder, values, count):
    path = write_raster(folder / "map.tif", values, transform=placed(size=0.01))
    scenario = ScenarioSummary("baseline", {"suitability": path}, values.size, RangeArea(0, 0, 0, 0))
    species = tuple(SpeciesSummary(f"species {n}", "", ("heat",), (scenario,), {}, 0.5) for n in range(count))
    return ProjectionSummary(folder, folder, (folder,), {}, "cloglog", True, "0.5", None, species, {}, (), "")


def test_projection_page_stays_small_for_thousands_of_species(tmp_path):
    write_projection_report(summary_of(tmp_path, np.random.default_rng(0).random((400, 400)), 3000))
    page = Page(tmp_path / "report.html").check()
    assert (tmp_path / "report.html").stat().st_size < 3_000_000
    assert "of the 3,000 species" in page.text and "areas.csv has all 3,000 rows" in page.text


def test_a_map_without_data_is_drawn_and_a_missing_one_is_a_warning(tmp_path):
    summary = summary_of(tmp_path, np.full((4, 4), np.nan), 1)
    write_projection_report(summary)
    assert list(Page(tmp_path / "report.html").check().images) == ["Map: Suitability"]
    (tmp_path / "map.tif").unlink()
    with collected(silent=True) as notices:
        write_projection_report(summary)
    assert "The report could not be made" in notices[-1].text


def test_selection_bias_page_shows_the_tables(selection_bias):
    page = Page(selection_bias / "report.html").check()
    protocols, variables = (pd.read_csv(selection_bias / name) for name in ("protocols.csv", "bias.csv"))
    inflation = (variables.effect_reused * variables.times_selected).sum()
    inflation /= (variables.effect_fresh * variables.times_selected).sum()
    assert page.row(protocols.species[0])[1:6] == [f"×{inflation:.2f}", *(f"{auc:.3f}" for auc in protocols.auc)]
    tests = pd.read_csv(selection_bias / "comparisons.csv").query("first == 'M2' and second == 'M4'")
    assert page.row("M4 − M2")[2::2] == [f"{p:.3f}" if p >= 0.001 else "<0.001" for p in tests.p]
    assert page.row(variables.variable[0])[-1] == f"×{variables.inflation[0]:.2f}"


@pytest.mark.parametrize(
    ("future", "change"),
    [(RangeArea(0, 0, 400, 0), "−100.0%"), (RangeArea(700, 200, 100, 300), "+25.0%"), (RangeArea(50, 0, 0, 0), "–")],
)
def test_a_ranges_change_is_a_share_of_the_part_that_the_scenario_covers(future, change, tmp_path):
    summary = summary_of(tmp_path, np.ones((4, 4)), 1)
    baseline = replace(summary.species[0].scenarios[0], area=RangeArea(1000, 0, 0, 1000))
    species = replace(summary.species[0], scenarios=(baseline, replace(baseline, name="part", area=future)))
    write_projection_report(replace(summary, species=(species,), scenarios={"part": tmp_path}))
    assert Page(tmp_path / "report.html").row("part")[2] == change


@pytest.mark.parametrize("share", [0.0, 0.07])
def test_novel_cells_in_the_baseline_are_explained(share, tmp_path):
    summary = summary_of(tmp_path, np.ones((4, 4)), 1)
    baseline = replace(summary.species[0].scenarios[0], novel_share=share)
    write_projection_report(replace(summary, species=(replace(summary.species[0], scenarios=(baseline,)),)))
    assert ("baseline can have novel cells" in Page(tmp_path / "report.html").text) == bool(share)


def test_a_table_in_a_warning_keeps_its_lines_and_columns(tmp_path):
    table = "  west  layers\n  175   <heat>"
    write_projection_report(replace(summary_of(tmp_path, np.ones((4, 4)), 1), warnings=(f"Extents differ:\n{table}",)))
    assert f'differ:<pre class="aligned">{html.escape(table)}</pre>' in Page(tmp_path / "report.html").check().html


def test_a_corrected_models_training_auc_is_not_said_to_flatter_it(run, species_folder, tmp_path):
    for page in (Page(run / "report.html"), Page(species_folder / "report.html")):
        assert "even below 0.5" in page.text and not re.search("flatters? a model", page.text)
    plain = page_of(report_of(training()), tmp_path)
    assert "flatter a model" in plain.text and "even below 0.5" not in plain.text
