"""The pages of `sdm predict`."""

import html
import json
import logging
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import rasterio
from PIL import Image

from maxent_sdm.notices import Notice, collected
from maxent_sdm.projection.results import RangeArea
from maxent_sdm.reporting.projection import pages
from maxent_sdm.reporting.projection.surfaces import RANGE_CHANGE
from maxent_sdm.store.models import load_models
from maxent_sdm.store.run_folder import SpeciesFolder, write_json
from tests.support.analyses import result_with
from tests.support.pages import Page
from tests.support.projections import changed, maps_of, page_of, report_of, species_of
from tests.support.rasters import read_raster, write_raster

GROUPS = {"ssp126_2041-2060": "SSP1-2.6, 2041–2060", "ssp585_2041-2060": "SSP5-8.5, 2041–2060"}


@pytest.fixture(scope="module")
def study(sdm, run, sample_data, tmp_path_factory):
    """Two pathways by two simulated climate models, with every option that the page shows."""
    folder, rows = tmp_path_factory.mktemp("study"), ["name,path,group"]
    with rasterio.open(sample_data / "layers/temperature.tif") as source:
        profile, values, (west, south, east, north) = source.profile, source.read(masked=True), source.bounds
    for group, degrees in zip(GROUPS, (1, 4), strict=True):
        for model, times in (("A", 1), ("B", 1.5)):
            (folder / model / group).mkdir(parents=True)
            with rasterio.open(folder / model / group / "temperature.tif", "w", **profile) as out:
                out.write((values + degrees * times).filled(profile["nodata"]).astype(profile["dtype"]))
            rows.append(f"{model}_{group},{model}/{group},{group}")
    (folder / "futures.csv").write_text("\n".join(rows))
    (folder / "labels.csv").write_text("variable,label\ntemperature,Summer warmth\n")
    middle = (west + east) / 2
    ring = [[west, south], [middle, south], [middle, north], [west, north], [west, south]]
    zone = {
        "type": "Feature",
        "properties": {"name": "<b>West</b>"},
        "geometry": {"type": "Polygon", "coordinates": [ring]},
    }
    (folder / "zones.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [zone]}))
    sdm(
        *("predict", run, "--layers", sample_data / "layers", "--scenarios", folder / "futures.csv", "--novelty"),
        *("--threshold", "mtp", "--threshold", "p10", "--dispersal", 20, "--zones", folder / "zones.geojson"),
        *("--labels", folder / "labels.csv", "--figure-format", "png,pdf", "--dpi", 72, "--output", folder / "maps"),
    )
    return folder / "maps"


def test_every_group_has_its_maps_with_zones_and_hatching(study):
    page = Page(study / "report.html").check()
    for kind in ("Gain and loss", "Suitability", "Agreement", "Novelty", "Spread"):
        assert {f"{kind}: {title}" for title in GROUPS.values()} <= set(page.images)
    assert {"Lost", "Kept", "Zones", "Extrapolated"} <= set(page.labels("Gain and loss: key"))
    assert "Summer warmth" in page.labels("Novel variable: key")
    chart = page.labels("Chart: area of the range at threshold p10")
    assert {"SSP1-2.6", "SSP5-8.5", "2041–2060", "With unlimited dispersal"} <= set(chart)


def test_the_tables_hold_the_numbers_of_the_csv_files(study):
    page, (group, title) = Page(study / "report.html"), list(GROUPS.items())[1]
    means = pd.read_csv(study / "area_groups.csv").set_index(["threshold", "group"])
    for threshold, row in zip(("p10", "mtp"), (row for row in page.rows if row[0] == title), strict=False):
        it = means.loc[threshold, group]
        assert row[2] == f"{it.mean_km2:,.0f} {it.area_low_km2:,.0f} to {it.area_high_km2:,.0f}"
        assert row[1].startswith(f"{it.mean_reachable_km2:,.0f} ")
        assert row[4] == f"{it.mean_lost_km2:,.0f}" and row[7] == f"{it.mean_zones_km2 / it.mean_km2:.0%}"
    zones = pd.read_csv(study / "zones.csv").query("threshold == 'p10'").set_index("scenario").area_km2
    assert page.row("<b>West</b>")[2::2] == [f"{zones['baseline']:,.0f}", f"{zones.filter(like=group).mean():,.0f}"]


def test_figures_are_saved_as_asked_with_the_numbers_of_their_maps(study):
    figures, (folder,) = study / "figures", study.glob("*/groups")
    assert {path.suffix for path in figures.iterdir()} == {".png", ".pdf", ".csv"}
    assert Image.open(figures / "summary.png").width == 372
    claimed = json.dumps(json.loads((study / ".sdm-files.json").read_text()))
    assert all(f"figures/{path.name}" in claimed for path in figures.iterdir())
    table, group = pd.read_csv(figures / "range_change.csv"), list(GROUPS)[1]
    with rasterio.open(folder.parent / "range.tif") as source:
        cells = rasterio.transform.rowcol(source.transform, table.x, table.y)
    before, share = (
        read_raster(path)[cells] for path in (folder.parent / "range.tif", folder / group / "agreement.tif")
    )
    lost = table[f"in_{group}"] == 1
    assert lost.any() and np.array_equal(lost, (before == 1) & (share == 0))


def test_the_methods_say_what_was_done_without_results_or_files(study):
    text = Page(study / "report.html").text
    methods = text[text.index("We projected") : text.index("Add the sources")]
    for phrase in (
        "2 climate models (A and B) under SSP1-2.6 and SSP5-8.5",
        "dispersal to 20 km",
        "Mesgaran",
        "We held",
    ):
        assert phrase in methods
    assert not any(word in methods for word in ("km²", ".csv", ".tif", ".geojson", "/"))


def test_scenarios_without_groups_are_shown_singly(sdm, run, sample_data, species_folder, tmp_path):
    projection, warmer = tmp_path / "maps", sample_data / "warmer/temperature.tif"
    sdm(
        *(
            "predict",
            run,
            "--layers",
            sample_data / "layers",
            "--novelty",
            "--threshold",
            "p10",
            "--output",
            projection,
        ),
        *("--scenario", f"warmer={warmer}", "--scenario", f"hot={warmer}"),
    )
    page = Page(projection / "report.html").check()
    areas = pd.read_csv(projection / "areas.csv").set_index("scenario").area_km2
    assert page.row("warmer")[1].startswith(f"{areas['warmer']:,.0f} ")
    change = float(page.row("warmer")[2].replace("−", "-")[:-1])
    assert change == pytest.approx(100 * (areas["warmer"] / areas["baseline"] - 1), abs=0.06)
    assert {"Gain and loss: hot", "Novelty: warmer", "Map: Stable range"} <= set(page.images)
    chosen = pd.read_csv(species_folder / "selection.csv").query("selected").variable
    first, second = sorted(set(chosen) - {"temperature"})
    assert page.row("Scenario hot")[1].endswith(f"Replaces temperature. Keeps the baseline's {first} and {second}.")


@pytest.mark.parametrize(
    ("future", "change", "answer"),
    [
        (RangeArea(0, 0, 400, 0), "−100.0%", "Under part, the range disappears."),
        (changed(0.1), "−99.9%", "range shrinks by 99%"),
        (RangeArea(700, 200, 100, 300), "+25.0%", "range grows by 25% and covers 700 km²."),
        (RangeArea(50, 0, 0, 0), "–", "Under part, the range covers 50 km²."),
    ],
)
def test_a_ranges_change_is_a_share_of_the_part_that_the_scenario_covers(future, change, answer, tmp_path):
    page = page_of(tmp_path, species_of(maps_of(tmp_path), {"part": future}))
    assert page.row("part")[2] == change and answer in page.text


def test_the_first_screen_says_where_models_disagree_and_extrapolate(tmp_path):
    areas = {"a": changed(900, novel_km2=0), "b": changed(1200, novel_km2=0), "c": changed(400, novel_km2=300)}
    species = species_of(maps_of(tmp_path), areas, {"mild": "ab", "harsh": "c"})
    notices = [Notice(logging.WARNING, "Said twice.", "extrapolates")]
    text = page_of(tmp_path, species, notices=notices).text
    assert "The change is largest under harsh, where it shrinks by 60%" in text and "from −60% to +5%" in text
    assert "Under harsh, 75% of the range is outside" in text and "Said twice" not in text
    assert "disagree on whether the range shrinks or grows under mild." in text


def test_with_a_dispersal_limit_the_answer_counts_only_what_is_within_reach(tmp_path):
    far, near = RangeArea(3000, 2100, 100, 900, reachable_km2=950), RangeArea(700, 0, 300, 700, reachable_km2=700)
    baseline = changed(1000, reachable_km2=1000)
    page = page_of(tmp_path, species_of(maps_of(tmp_path), {"far": far, "near": near}, baseline=baseline), dispersal=50)
    assert "shrinks in both scenarios, with changes from −30% to −5%. The change is largest under near" in page.text
    assert page.row("far")[1:4] == ["950 −5.0%", "3,000", "+200.0%"]


def test_many_groups_keep_every_kind_of_map_and_both_extremes_on_a_small_page(tmp_path):
    noise = np.random.default_rng(0).random((400, 400))
    maps = maps_of(tmp_path, noise, range=noise > 0.5, mess=100 * noise - 30, limiting=noise > 0.3)
    areas = {f"s{at}": changed(10 + (at // 2 * 37) % 100 * 20) for at in range(200)}
    page = page_of(tmp_path, species_of(maps, areas, {f"g{at}": (f"s{2 * at}", f"s{2 * at + 1}") for at in range(100)}))
    assert (tmp_path / "report.html").stat().st_size < 3_000_000 and "of the 100 groups" in page.text
    for kind in ("Gain and loss", "Suitability", "Agreement", "Novelty"):
        assert {f"{kind}: g0", f"{kind}: g27"} <= set(page.images)  # 10 and 1,990 km²


def test_thousands_of_species_make_a_small_overview_with_pages_for_those_that_lose_most(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "_MOST_PAGES", 2)
    maps = maps_of(tmp_path)
    species = [species_of(maps, {"hot": changed(2999 - at)}, name=f"species {at}") for at in range(3000)]
    page = page_of(tmp_path, *species, richness=dict.fromkeys(("baseline", "hot"), maps["range"]))
    assert (tmp_path / "report.html").stat().st_size < 1_000_000 and "first 2,000 of the 3,000 species" in page.text
    assert "shrinks for 996 of the 3,000 species and grows for 1,995. The median change is +50%." in page.text
    assert page.links == ["species_2999/report.html", "species_2998/report.html"]
    assert "range disappears" in Page(tmp_path / page.links[0]).check().text and "Richness: hot" in page.images


def test_a_map_without_data_is_drawn_and_a_missing_one_is_a_warning(tmp_path):
    species = species_of(maps_of(tmp_path, np.full((4, 4), np.nan)), {}, baseline=RangeArea())
    page = page_of(tmp_path, species)
    assert "Map: alpha" in page.images and "No place is in the range" in page.text
    (tmp_path / "suitability.tif").unlink()
    with collected(silent=True) as notices:
        pages.write_projection_report(report_of(tmp_path, species))
    assert "The report could not be made" in notices[-1].text


def test_without_a_threshold_the_page_leads_with_the_largest_change(tmp_path):
    species = species_of(maps_of(tmp_path), dict.fromkeys(("same", "other"), RangeArea()))
    files = [maps_of(tmp_path / str(at), np.eye(4) / size)["suitability"] for at, size in enumerate((1, 1, 2))]
    parts = (
        replace(each, maps={"suitability": at}, areas={}) for each, at in zip(species.scenarios, files, strict=True)
    )
    page = page_of(tmp_path, replace(species, scenarios=tuple(parts)), threshold=())
    assert "It changes most under other." in page.text and {"Map: alpha: other", "Change: same"} <= set(page.images)


def test_a_table_in_a_warning_keeps_its_lines_and_columns(tmp_path):
    table = "  west  layers\n  175   <heat>"
    page = page_of(tmp_path, species_of(maps_of(tmp_path), {}), notices=[Notice(logging.WARNING, f"Differ:\n{table}")])
    assert f'Differ:<pre class="aligned">{html.escape(table)}</pre>' in page.html


def test_a_fault_of_every_scenario_is_one_warning(sdm, run, sample_data, tmp_path):
    with rasterio.open(sample_data / "layers/temperature.tif") as source:
        values, where = source.read(1, masked=True).astype(float).filled(-9999), source.transform
    words = []
    for name in "abc":
        words += [
            "--scenario",
            f"{name}={write_raster(tmp_path / name / 'temperature.tif', values, nodata=None, transform=where)}",
        ]
    told = sdm("predict", run, "--layers", sample_data / "layers", *words, "--output", tmp_path / "maps").stderr
    for text in (" ".join(told.split()), Page(tmp_path / "maps/report.html").text):
        assert text.count("Undeclared no-data (-9999)") == 1


def test_a_model_that_failed_its_checks_is_not_passed_off_as_sound(species_folder, tmp_path):
    folder = SpeciesFolder(shutil.copytree(species_folder, tmp_path / "fit"))
    (model,) = load_models(folder.path)
    write_json(folder.result, result_with(model.species, auc=0.5))
    report = report_of(tmp_path, species_of(maps_of(tmp_path), {}, name=model.species))
    pages.write_projection_report(replace(report, models=[model]))
    text = Page(tmp_path / "report.html").text
    assert "Do not rely on this projection" in text and "does not predict held-out records" in text


@pytest.mark.parametrize("count", [1, 2])
def test_the_opening_says_when_the_geography_term_is_left_out(tmp_path, count):
    one = species_of(maps_of(tmp_path), {"later": changed(900)})
    species = [one, replace(one, species="Other", folder="Other")][:count]
    text = page_of(tmp_path, *species, notices=[Notice(logging.INFO, "Left out.", "geography-left-out")]).text
    assert text.index("The geography term is left out") < text.index("We left out the fitted spatial term")
    assert "geography" not in page_of(tmp_path, *species).text


def test_every_bar_spans_the_climate_models_and_their_refits_on_an_axis_that_holds_it(tmp_path):
    areas = {
        name: changed(km2, area_low_km2=km2 - 200, area_high_km2=4 * km2) for name, km2 in (("a", 800), ("b", 900))
    }
    today = changed(1000, area_low_km2=700, area_high_km2=1300)
    page = page_of(tmp_path, species_of(maps_of(tmp_path), areas, {"later": "ab"}, baseline=today))
    bars = pd.read_csv(tmp_path / "figures/areas.csv")[["km2", "low_km2", "high_km2"]]
    assert bars.to_numpy().tolist() == [[1000, 700, 1300], [850, 600, 3600]] and "The bars leave out" in page.text
    assert "3000" in [label.replace(",", "") for label in page.labels("Chart: area of the range at threshold 0.5")]


def test_the_past_is_told_and_mapped_forwards(tmp_path):
    now, then = np.array([[1, 1, 0, np.nan]]), np.array([[0.0, 1, 1, 1]])
    species = species_of(maps_of(tmp_path, now, stable=now * then), {"lgm": RangeArea(1500, 500, 1000, 500)})
    past = replace(species.scenarios[1], maps=maps_of(tmp_path / "lgm", then), is_past=True)
    page = page_of(tmp_path, replace(species, scenarios=(species.scenarios[0], past)))
    assert "Since the Last Glacial Maximum, when it covered 1,500 km², the range has shrunk by 33%." in page.text
    shown = [RANGE_CHANGE.names[int(code)] for code in pd.read_csv(tmp_path / "figures/summary.csv").value]
    assert shown == ["Gained", "Kept", "Lost", "Lost"] and "Map: Stable range" in page.images


def test_the_opening_splits_the_range_at_the_training_area(tmp_path):
    page = page_of(tmp_path, species_of(maps_of(tmp_path), {}, baseline=changed(1000, in_training_area_km2=300)))
    assert "300 km² is in the training area and 700 km² beyond it" in page.text
