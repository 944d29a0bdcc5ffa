"""A saved model maps its own layers as the fit did."""

import numpy as np
import pandas as pd
import pytest
import rasterio

from maxent_sdm.settings.choices import MAXENT_SCALES
from maxent_sdm.store.models import load_models
from tests.support.rasters import placed, read_raster, write_raster
from tests.support.tables import COLUMNS, NORTH, ROWS, WEST, save, save_layer, save_layers, scattered

LEAN = ("--cv", "none", "--no-report", "--jobs", 1)


@pytest.fixture
def records(tmp_path):
    sites = scattered(200)
    return save(tmp_path / "fox.csv", sites[sites.across > 18][:25])


@pytest.mark.parametrize("scale", MAXENT_SCALES)
def test_uncertainty_is_mapped_on_every_scale(sdm, records, tmp_path, scale):
    layers = ("--layers", save_layers(tmp_path / "env"), "--scale", scale)
    sdm("fit", "--occurrences", records, *layers, *LEAN, "--ensemble", "--replicates", 2, "--output", tmp_path / "run")
    sdm("predict", tmp_path / "run", *layers, "--output", tmp_path / "maps")
    model = load_models(tmp_path / "run")[0].model
    down, across = np.mgrid[:ROWS, : COLUMNS - 1].astype(float).reshape(2, -1)
    cells = {"across": across, "down": down}
    parts = {
        "suitability_sd": [(each.exponent(cells), each.calibration) for each in model.replicates],
        "disagreement": [(each.exponent(cells), each.calibration) for each in model.members],
    }
    for name, fits in parts.items():
        maps = np.array([calibration.to_scale(exponent, scale) for exponent, calibration in fits])
        if scale == "cumulative":
            np.testing.assert_allclose(maps.max(axis=1), 100)
        for folder in ("run", "maps"):
            written = read_raster(tmp_path / folder / "fox" / f"{name}.tif")[:, :-1].ravel()
            np.testing.assert_allclose(written, maps.std(axis=0, ddof=1), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("marker", [0, 9999])
def test_prediction_remembers_the_fits_nodata(sdm, records, tmp_path, marker):
    def layer(folder, sea):
        across = np.tile(np.arange(1.0, COLUMNS + 1), (ROWS, 1))
        across[:, :10] = sea
        write_raster(tmp_path / folder / "across.tif", across, transform=placed(WEST, NORTH, 1), nodata=None)
        return "--layers", tmp_path / folder

    def land(*words):
        told = sdm("predict", tmp_path / "run", *words, "--output", tmp_path / "maps", "--overwrite").stderr
        return np.isfinite(read_raster(tmp_path / "maps/fox/suitability.tif")).sum(), told

    sdm("fit", "--occurrences", records, *layer("now", marker), "--nodata", marker, *LEAN, "--output", tmp_path / "run")
    cells, told = land(*layer("now", marker))
    assert cells == ROWS * (COLUMNS - 10) and f"fitted with --nodata {marker}" in told
    assert land(*layer("other", -9999))[0] == cells
    assert land(*layer("now", marker), "--nodata", "nan")[0] == ROWS * COLUMNS
    sites = save(tmp_path / "sites.csv", scattered(50)[["lon", "lat"]])
    sdm("predict", tmp_path / "run", *layer("now", marker), "--sites", sites, "--output", tmp_path / "sites_out.csv")
    assert list(pd.read_csv(tmp_path / "sites_out.csv").fox.isna()) == list(scattered(50).across < 10)


@pytest.mark.parametrize("source", ["tables", "layers"])
def test_a_table_of_sites_is_read_with_the_fits_nodata(sdm, tmp_path, source):
    sites = scattered(200)
    sites.loc[sites.index[::10], "across"] = -99
    records, path = save(tmp_path / "fox.csv", sites[sites.down > 12]), save(tmp_path / "sites.csv", sites)
    given = ("--background", path) if source == "tables" else ("--layers", save_layers(tmp_path / "env"))
    sdm("fit", "--occurrences", records, *given, "--nodata", -99, *LEAN, "--output", tmp_path / "run")
    assert load_models(tmp_path / "run")[0].model.profiles["across"].low == 0
    sdm("predict", tmp_path / "run", "--sites", path, "--output", tmp_path / "p.csv")
    assert list(pd.read_csv(tmp_path / "p.csv").fox.isna()) == list(sites.across == -99)


def test_real_zeros_stay_real_in_a_table_of_sites(sdm, records, tmp_path):
    layers = ("--layers", save_layers(tmp_path / "env"), "--nodata", 0)  # they declare a value of their own
    sdm("fit", "--occurrences", records, *layers, *LEAN, "--output", tmp_path / "run")
    sites = save(tmp_path / "sites.csv", scattered(5).assign(across=0))
    sdm("predict", tmp_path / "run", "--sites", sites, "--output", tmp_path / "p.csv")
    assert pd.read_csv(tmp_path / "p.csv").fox.notna().all()


def test_a_mask_takes_nodata_too_and_one_that_excludes_nothing_is_named(sdm, records, tmp_path):
    mask = np.where(np.arange(COLUMNS) >= 22, 1, -99) * np.ones((ROWS, 1))
    path = write_raster(tmp_path / "mask.tif", mask, transform=placed(WEST, NORTH, 1), nodata=None)
    layers = ("--layers", save_layers(tmp_path / "env"), "--study-area", path)
    fit = ("fit", "--occurrences", records, *layers, *LEAN, "--output")
    assert "would leave nothing out" in sdm(*fit, tmp_path / "whole", exits=2).stderr
    sdm(*fit, tmp_path / "run", "--nodata", -99)
    assert pd.read_csv(tmp_path / "run/summary.csv").background[0] == ROWS * (COLUMNS - 23)
    sdm("predict", tmp_path / "run", *layers, "--threshold", 0, "--no-report", "--output", tmp_path / "maps")
    assert np.nansum(read_raster(tmp_path / "maps/fox/range.tif")) == ROWS * (COLUMNS - 23)


def test_crs_gives_its_units_to_layers_that_state_none(sdm, tmp_path):
    feet, grid = "EPSG:2227", {"west": 6e6, "north": 2.1e6, "size": 1000.0}
    sites = scattered(200).query("across > 18")
    points = pd.DataFrame({"x": 6e6 + (sites.across + 0.5) * 1000, "y": 2.1e6 - (sites.down + 0.5) * 1000})
    results = []
    for name, crs in (("stated", feet), ("bare", None)):
        layers = ("--layers", save_layers(tmp_path / name, crs=crs, **grid))
        run, maps = tmp_path / f"{name}-run", tmp_path / f"{name}-maps"
        options = ("--crs", feet, "--thin", 0.5, "--buffer", 2, *LEAN)
        sdm("fit", "--occurrences", save(tmp_path / "fox.csv", points), *layers, *options, "--output", run)
        sdm("predict", run, *layers, "--threshold", 0, "--no-report", "--output", maps)
        results.append(pd.read_csv(run / "summary.csv")[["presences", "background", "gain"]])
        assert pd.read_csv(maps / "areas.csv").area_km2[0] == pytest.approx(ROWS * (COLUMNS - 1) * 0.3048**2, rel=0.01)
        with rasterio.open(run / "fox/suitability.tif") as written:
            assert written.crs.to_epsg() == 2227
    pd.testing.assert_frame_equal(*results)


def test_layers_of_another_resolution_get_a_warning(sdm, records, tmp_path):
    coarse = save_layer(tmp_path / "coarse.tif", np.zeros((ROWS // 2, COLUMNS // 2)), size=2.0)
    layers = ("--layers", save_layers(tmp_path / "env"))
    sdm("fit", "--occurrences", records, *layers, "--align", coarse, *LEAN, "--output", tmp_path / "run")
    assert tmp_path.name not in next(tmp_path.glob("run/*/model.json")).read_text()
    predict = ("predict", tmp_path / "run", *layers, "--overwrite", "--output", tmp_path / "maps")
    assert "cells are 1 × 1, and the model was fitted on cells of 2 × 2" in sdm(*predict, "--align", "down").stderr
    assert "onto the grid of coarse" in sdm(*predict).stderr
