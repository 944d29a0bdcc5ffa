"""A saved model maps its own layers as the fit did."""

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.io.model_store import load_models
from maxent_sdm.settings.choices import SCALES
from tests.support.rasters import placed, read_raster, write_raster
from tests.support.tables import COLUMNS, NORTH, ROWS, WEST, save, save_layers, scattered

LEAN = ("--cv", "none", "--no-report", "--jobs", 1)


@pytest.fixture
def records(tmp_path):
    sites = scattered(200)
    return save(tmp_path / "fox.csv", sites[sites.across > 18][:25])


@pytest.mark.parametrize("scale", SCALES)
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
