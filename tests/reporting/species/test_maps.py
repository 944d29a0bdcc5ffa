"""A species' maps, against the run's rasters."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import rasterio

from tests.support.pages import Page, page_of, report_of
from tests.support.rasters import placed, write_raster
from tests.support.training import training

QUICK = ("--cv", "none", "--features", "l", "--jobs", 1)


def values_at(raster, table):
    with rasterio.open(raster) as source:
        return source.read(1)[rasterio.transform.rowcol(source.transform, table.x.to_numpy(), table.y.to_numpy())]


def test_numbers_of_the_maps_are_those_of_the_rasters(run, species_folder):
    drawn = pd.read_csv(species_folder / "figures/suitability.csv")
    assert np.allclose(drawn.suitability, values_at(species_folder / "suitability.tif", drawn))
    effort = pd.read_csv(species_folder / "figures/effort.csv")
    ratio = effort.relative_effort / values_at(run / "effort.tif", effort)
    assert np.allclose(ratio, ratio[0], rtol=1e-4)


def test_correction_is_compared_with_a_real_uncorrected_run(sdm, run, species_folder, sample_data, tmp_path):
    row = pd.read_csv(run / "summary.csv").iloc[0]
    sdm(
        *("fit", "--layers", sample_data / "layers", "--occurrences", sample_data / "occurrences.csv"),
        *("--species", row.species, "--variables", row.variables.replace(";", ","), "--background-size", 1500),
        *(("--categorical", "soil") if "soil" in row.variables else ()),
        *(
            "--features",
            "lq",
            "--regularization",
            row.regularization,
            "--cv",
            "none",
            "--no-report",
            "--output",
            tmp_path,
        ),
    )
    drawn = pd.read_csv(species_folder / "figures/correction.csv")
    assert np.allclose(drawn.uncorrected, values_at(tmp_path / row.folder / "suitability.tif", drawn), atol=1e-3)
    assert np.allclose(drawn.corrected, values_at(species_folder / "suitability.tif", drawn), atol=1e-4)
    assert drawn.change.abs().max() > 0.2


def test_a_species_astride_the_antimeridian_gets_a_close_up_of_a_global_map(sdm, tmp_path):
    random = np.random.default_rng(0)
    write_raster(tmp_path / "layers/heat.tif", random.random((180, 360)), transform=placed(-180, 90, 1))
    longitudes = (random.uniform(175, 185, 30) + 180) % 360 - 180
    pd.DataFrame({"lon": longitudes, "lat": random.uniform(-20, -14, 30)}).to_csv(tmp_path / "dove.csv", index=False)
    inputs = ("--layers", tmp_path / "layers", "--occurrences", tmp_path / "dove.csv", "--buffer", 400)
    sdm("fit", *inputs, *QUICK, "--regularization", 0.01, "--output", tmp_path / "run")
    folder = tmp_path / "run/dove"
    assert {"175°E", "180°", "175°W"} <= set(Page(folder / "report.html").labels("Map: dove"))
    drawn = pd.read_csv(folder / "figures/suitability.csv")
    assert np.ptp(drawn.x) < 25
    assert np.allclose(
        drawn.suitability, values_at(folder / "suitability.tif", drawn.assign(x=(drawn.x + 180) % 360 - 180))
    )


def test_the_probability_of_a_local_study_is_drawn_close_up(sdm, tmp_path):
    random = np.random.default_rng(0)
    write_raster(tmp_path / "layers/heat.tif", random.random((180, 360)), transform=placed(-180, 90, 1))
    sites = pd.DataFrame({"lon": random.uniform(20, 30, 60), "lat": random.uniform(-20, -10, 60)})
    sites[:30].to_csv(tmp_path / "dove.csv", index=False)
    sites[30:].assign(lon=sites.lon + 15, dove=np.arange(30) % 2).to_csv(tmp_path / "survey.csv", index=False)
    inputs = ("--layers", tmp_path / "layers", "--occurrences", tmp_path / "dove.csv", "--buffer", 400)
    sdm("fit", *inputs, "--survey", tmp_path / "survey.csv", *QUICK, "--output", tmp_path / "run")
    drawn = pd.read_csv(tmp_path / "run/dove/figures/probability.csv")
    assert 10 < drawn.x.min() < 20 and 44 < drawn.x.max() < 55  # the survey's sites are on it too
    assert np.allclose(drawn.probability, values_at(tmp_path / "run/dove/probability.tif", drawn))


def test_labels_formats_and_the_extrapolated_ground_reach_the_figures(sdm, tmp_path):
    rows, columns = np.mgrid[:40, :40]
    write_raster(tmp_path / "layers/bio1.tif", 1.0 * columns + rows % 3, transform=placed(-75, 0, 0.5))
    pd.DataFrame({"lon": np.linspace(-73, -70, 12), "lat": -4.0 - np.arange(12) % 4}).to_csv(tmp_path / "ant.csv")
    (tmp_path / "labels.csv").write_text("variable,unit\nbio1,°C\n", encoding="utf-8")
    inputs = ("--layers", tmp_path / "layers", "--occurrences", tmp_path / "ant.csv", "--buffer", 300, *QUICK)
    fit = ("fit", *inputs, "--regularization", 0.01, "--labels", tmp_path / "labels.csv", "--output", tmp_path / "run")
    sdm(*fit)
    sdm(*fit, "--figure-format", "pdf", "--overwrite")
    page = Page(tmp_path / "run/ant/report.html").check()
    assert {"Training area", "Extrapolated"} <= set(page.labels("Map: ant"))
    assert "Annual mean temperature (°C)" in " ".join(page.labels("Response to Annual mean temperature"))
    assert {path.suffix for path in (tmp_path / "run/ant/figures").iterdir()} == {".pdf", ".csv"}
    assert Page(tmp_path / "run/report.html").sources == page.sources[:1]


@pytest.mark.parametrize(("spread", "close_up"), [(3, True), (40, False)])
def test_a_small_range_is_drawn_close_up_with_the_whole_region_beside_it(sdm, tmp_path, spread, close_up):
    random, (rows, columns) = np.random.default_rng(0), np.mgrid[:180, :180]
    write_raster(tmp_path / "layers/heat.tif", np.hypot(rows - 90, columns - 90), transform=placed(-45, 45, 0.5))
    places = np.vstack([random.uniform(-spread, spread, (60, 2)), [[40.1, 40.2]]])  # with one stray
    pd.DataFrame(places, columns=["lon", "lat"]).to_csv(tmp_path / "ant.csv", index=False)
    inputs = ("--layers", tmp_path / "layers", "--occurrences", tmp_path / "ant.csv", "--no-clean")
    sdm("fit", *inputs, *QUICK, "--figure-format", "svg", "--output", tmp_path / "run")
    pictures, drawn = (
        list(Page(tmp_path / "run/ant/report.html").images),
        pd.read_csv(tmp_path / "run/ant/figures/suitability.csv"),
    )
    assert (pictures[:2] == ["Map: ant", "Map: Whole region"]) == close_up
    assert 2 * spread < np.ptp(drawn.x) < 4 * spread


def test_a_class_is_drawn_by_its_label(tmp_path):
    data = training()
    legend = ((0, "Sand"), (1, "Clay"), (2, "Peat"), (3, "Rock"))
    variables = tuple(replace(one, legend=legend) if one.categorical else one for one in data.variables)
    labels = page_of(report_of(replace(data, variables=variables)), tmp_path).labels("Effect of each class of soil")
    assert {name for _, name in legend} <= {label.split()[0] for label in labels}
