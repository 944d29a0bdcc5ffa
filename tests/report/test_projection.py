"""The page of `sdm predict`."""

import html
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.data.grid import Grid
from maxent_sdm.maps.futures import Scenario
from maxent_sdm.maps.results import ProjectionSummary, RangeArea, ScenarioSummary, SpeciesSummary
from maxent_sdm.notices import collected
from maxent_sdm.report.projection import range_change, write_projection_report
from maxent_sdm.report.surface import Surface
from tests.support.pages import Page
from tests.support.rasters import placed, write_raster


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
    scenario = ScenarioSummary("baseline", {"suitability": path}, values.size, {"0.5": RangeArea(0, 0, 0, 0)})
    species = tuple(SpeciesSummary(f"species {n}", "", ("heat",), (scenario,), {}, {"0.5": 0.5}) for n in range(count))
    return ProjectionSummary(folder, folder, (folder,), {}, "cloglog", True, ("0.5",), None, species, {}, (), "")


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


@pytest.mark.parametrize(
    ("future", "change"),
    [(RangeArea(0, 0, 400, 0), "−100.0%"), (RangeArea(700, 200, 100, 300), "+25.0%"), (RangeArea(50, 0, 0, 0), "–")],
)
def test_a_ranges_change_is_a_share_of_the_part_that_the_scenario_covers(future, change, tmp_path):
    summary = summary_of(tmp_path, np.ones((4, 4)), 1)
    baseline = replace(summary.species[0].scenarios[0], areas={"0.5": RangeArea(1000, 0, 0, 1000)})
    species = replace(summary.species[0], scenarios=(baseline, replace(baseline, name="part", areas={"0.5": future})))
    write_projection_report(replace(summary, species=(species,), scenarios={"part": Scenario("part", (tmp_path,))}))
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
