"""Directories of grids, the background drawn from them, and the formats written."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import rasterio

from maxent_sdm.java import grids
from maxent_sdm.java.draws import JavaRandom
from maxent_sdm.layers.cells import read_cells
from maxent_sdm.layers.stack import open_layers
from tests.support.java_maxent import FROG, read_asc, results


def save_as(source, target, driver, **changes):
    with rasterio.open(source) as dataset:
        profile = {key: dataset.profile[key] for key in ("width", "height", "count", "transform", "nodata")}
        with rasterio.open(target, "w", driver, dtype="int16", **profile | changes) as copy:
            copy.write(dataset.read().astype("int16"))


@pytest.mark.parametrize(("suffix", "driver"), [("bil", "EHdr"), ("grd", "RRASTER"), ("tif", "GTiff")])
def test_16_bit_grids_are_read_whole(maxent, suffix, driver):
    Path("binary").mkdir()
    for path in Path("layers").iterdir():
        save_as(path, f"binary/{path.stem}.{suffix}", driver)
    assert (maxent("-e", "binary") / f"{FROG}.asc").read_bytes() == (maxent() / f"{FROG}.asc").read_bytes()


def test_rasters_that_the_jar_ignored_do_not_change_an_old_model(maxent):
    clean = results(maxent("-x"))
    save_as("warm/heat.asc", "layers/heat.tif", "GTiff")
    save_as("warm/heat.asc", "layers/other.tif", "GTiff")
    Path("layers/broken.tif").write_text("not a raster")
    shutil.copytree("warm", "layers/maxent.cache")
    assert results(maxent("-x")) == clean
    assert "other" in maxent.told


def test_the_background_is_javas_reservoir_whatever_the_windows(layers, monkeypatch):
    from maxent_sdm.layers import reader
    from maxent_sdm.layers.reader import Tiling
    from maxent_sdm.layers.stack import open_layers

    cells, random = np.flatnonzero(np.isfinite(layers["rain"])).tolist(), JavaRandom(0)
    expected = cells[:100]
    for seen, cell in enumerate(cells[100:], 101):
        if (slot := random.integers(np.array([seen]))[0]) < 100:
            expected[slot] = cell
    monkeypatch.setattr(reader, "tiling_of", lambda stack, smaller: Tiling(stack.grid, 2, 16))
    drawn = grids.draw_background(open_layers("layers"), 100, JavaRandom(0), 2)
    assert drawn.values["rain"].tolist() == layers["rain"].ravel()[expected].tolist()


@pytest.mark.parametrize("suffix", ["bil", "grd", "mxe"])
def test_every_file_type_holds_the_same_grid(maxent, suffix):
    rule = "applythresholdrule=Minimum training presence"
    text, other = maxent(rule), maxent(rule, f"outputfiletype={suffix}")
    for stem, nodata in ((FROG, -9999), (f"{FROG}_thresholded", 2)):
        stack = open_layers(other / f"{stem}.{suffix}")
        (values,) = read_cells(stack, *np.divmod(np.arange(1200), 40)).values()
        assert stack.grid.bounds == (10, -20, 20, -12.5)
        np.testing.assert_allclose(values, read_asc(text / f"{stem}.asc", nodata).ravel(), rtol=1e-5)
