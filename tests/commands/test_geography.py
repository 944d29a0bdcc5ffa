"""A model that was fitted with --geography, through every command that uses it."""

import numpy as np
import pandas as pd
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.warp import transform

from maxent_sdm import Settings, fit
from maxent_sdm.store.models import load_models
from tests.support.pages import Page
from tests.support.rasters import placed, read_raster, write_raster

ROWS, COLUMNS, SIZE, WEST, NORTH = 30, 40, 0.125, 10.0, 50.0
X, Y = np.meshgrid(WEST + SIZE * (np.arange(COLUMNS) + 0.5), NORTH - SIZE * (np.arange(ROWS) + 0.5))
HEAT = np.random.default_rng(0).normal(size=X.shape).astype(np.float32)
REACHED = X < 12.5
LEAN = {"features": "l", "cv": "none", "report": False}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A simulated newt that likes heat and has not reached the east, fitted with the term and without."""
    folder, random = tmp_path_factory.mktemp("geography"), np.random.default_rng(1)
    for name, warming in (("now", 0), ("future", 1)):
        write_raster(folder / name / "heat.tif", HEAT + warming, crs="EPSG:4326", transform=placed(WEST, NORTH, SIZE))
    density = (np.exp(HEAT, dtype=float) * REACHED).ravel()
    cells = pd.DataFrame({"lon": X.ravel(), "lat": Y.ravel()})
    cells.sample(80, weights=density, replace=True, random_state=1).assign(species="Newt").to_csv(
        folder / "records.csv", index=False
    )
    cells.assign(Newt=1 * (random.random(len(cells)) < -np.expm1(-density / 2))).to_csv(
        folder / "survey.csv", index=False
    )
    cells.assign(heat=HEAT.ravel().astype(float)).to_csv(folder / "cells.csv", index=False)
    inputs = {"layers": folder / "now", "occurrences": folder / "records.csv"}
    fit(Settings(**inputs, **LEAN), folder / "plain", jobs=1)
    fit(Settings(geography=True, **inputs, **LEAN), folder / "run", jobs=1)
    return folder


def map_in(output, name="suitability"):
    return np.asarray(read_raster(output / "Newt" / f"{name}.tif"))


@pytest.fixture
def mapped(sdm, folder, tmp_path):
    def run(*words, layers=folder / "now"):
        output = ["--output", tmp_path / "maps", "--overwrite", "--no-report"]
        told = sdm("predict", folder / "run", "--layers", layers, *output, *words).stderr
        return map_in(tmp_path / "maps"), told

    return run


@pytest.fixture
def at_sites(sdm, folder, tmp_path):
    def run(table, *words, exits=0):
        table.to_csv(tmp_path / "sites.csv", index=False)
        files = ["--sites", tmp_path / "sites.csv", "--output", tmp_path / "scores.csv", "--overwrite"]
        told = sdm("predict", folder / "run", *files, *words, exits=exits).stderr
        return told if exits else pd.read_csv(tmp_path / "scores.csv").Newt.to_numpy()

    return run


def test_the_fit_its_saved_model_and_a_table_give_one_map(folder, mapped, at_sites):
    fitted, plain = map_in(folder / "run"), map_in(folder / "plain")
    assert fitted[~REACHED].mean() < 0.7 * plain[~REACHED].mean()
    assert_array_equal(mapped()[0], fitted)
    assert_allclose(at_sites(pd.read_csv(folder / "cells.csv")), fitted.ravel(), atol=1e-6)


def test_no_geography_gives_the_model_of_the_environment(folder, mapped):
    assert_array_equal(mapped("--no-geography")[0], map_in(folder / "plain"))


def test_scenarios_and_their_baseline_leave_the_term_out(folder, mapped, tmp_path):
    baseline, told = mapped("--scenario", f"warm={folder / 'future'}")
    future = map_in(tmp_path / "maps", "warm/suitability")
    assert "geography term" in told and "left out" in told
    assert_array_equal(baseline, map_in(folder / "plain"))
    assert_array_equal(future, mapped("--no-geography", layers=folder / "future")[0])


def test_part_of_the_layers_gives_that_part_of_the_map(folder, mapped, tmp_path):
    corner = placed(WEST + 11 * SIZE, NORTH - 7 * SIZE, SIZE)
    write_raster(tmp_path / "part/heat.tif", HEAT[7:, 11:], crs="EPSG:4326", transform=corner)
    assert_array_equal(mapped(layers=tmp_path / "part")[0], map_in(folder / "run")[7:, 11:])


def test_layers_in_another_system_get_the_term_at_the_same_places(mapped, at_sites, tmp_path):
    grid = placed(4.33e6, 2.95e6, 8000)
    write_raster(tmp_path / "metres/heat.tif", HEAT, crs="EPSG:3035", transform=grid)
    x, y = map(np.ravel, rasterio.transform.xy(grid, *np.indices(HEAT.shape).reshape(2, -1)))
    lon, lat = transform("EPSG:3035", "EPSG:4326", x, y)
    expected = at_sites(pd.DataFrame({"lon": lon, "lat": lat, "heat": HEAT.ravel()}))
    assert_allclose(mapped(layers=tmp_path / "metres")[0].ravel(), expected, atol=1e-6)
    metres = pd.DataFrame({"x": x, "y": y, "heat": HEAT.ravel()})
    assert_allclose(at_sites(metres, "--crs", "EPSG:3035"), expected, atol=1e-6)
    assert "--crs" in at_sites(metres, exits=2)


def test_sites_need_coordinates_unless_the_term_is_left_out(folder, at_sites):
    values = pd.read_csv(folder / "cells.csv")[["heat"]]
    assert "needs coordinates, unless you add --no-geography" in at_sites(values, exits=2)
    assert_allclose(at_sites(values, "--no-geography"), map_in(folder / "plain").ravel(), atol=1e-6)


def test_evaluate_scores_with_the_term_or_without(sdm, folder, tmp_path):
    def auc(run, *words):
        files = ["--sites", folder / "survey.csv", "--output", tmp_path / "scores.csv", "--overwrite"]
        sdm("evaluate", folder / run, "--layers", folder / "now", *files, *words)
        return pd.read_csv(tmp_path / "scores.csv").auc[0]

    assert auc("run") - 0.1 > auc("run", "--no-geography") == auc("plain")


def test_export_is_refused(sdm, folder, tmp_path):
    told = sdm("export", folder / "run", "--output", tmp_path / "newt.lambdas", exits=2).stderr
    assert "cannot hold what --geography added" in told and not list(tmp_path.iterdir())


def test_a_survey_is_fitted_after_the_term_and_both_are_reported(folder, tmp_path):
    # Beside the records, since one at the very coordinates of a survey's presence is dropped.
    survey = pd.read_csv(folder / "survey.csv")
    survey.iloc[:, 0] += SIZE / 100
    survey.to_csv(tmp_path / "survey.csv", index=False)
    inputs = {"layers": folder / "now", "occurrences": folder / "records.csv", "survey": tmp_path / "survey.csv"}
    fit(Settings(**inputs, **LEAN), tmp_path / "plain", jobs=1)
    fit(
        Settings(geography=True, **inputs, **{**LEAN, "report": True, "cv": "random", "folds": 2}),
        tmp_path / "run",
        jobs=1,
    )
    both, plain, records = (load_models(run)[0].model for run in (tmp_path / "run", tmp_path / "plain", folder / "run"))
    assert_array_equal(both.geography.at(X[0], Y[0]), records.geography.at(X[0], Y[0]))
    probability = map_in(tmp_path / "run", "probability")
    assert probability.mean() == pytest.approx(pd.read_csv(folder / "survey.csv").Newt.mean(), abs=0.02)
    assert probability[~REACHED].mean() < 1 / 3 * probability[REACHED].mean()
    values = {"heat": HEAT[0].astype(float)}
    assert_allclose(both.without_geography().predict(values, "probability"), plain.predict(values, "probability"))
    assert "we added a spatial term" in Page(tmp_path / "run/Newt/report.html").text


def test_a_fit_without_a_bias_correction_is_not_warned(sdm, folder, tmp_path):
    inputs = ["--layers", folder / "now", "--occurrences", folder / "records.csv", "--geography", "--features", "l"]
    assert sdm("fit", *inputs, "--cv", "none", "--no-report", "--quiet", "--output", tmp_path).stderr == ""
