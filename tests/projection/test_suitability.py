"""The suitability map, and the maps of its uncertainty."""

import numpy as np
from numpy.testing import assert_allclose

from maxent_sdm.projection.suitability import write_suitability
from tests.support.maps import cloglog_of, landscape, model_of, stack_of, uncertain_model
from tests.support.rasters import read_raster


def test_each_model_is_masked_by_its_own_variables(tmp_path):
    layers = landscape()
    models = [model_of(), model_of(names=("heat", "soil"))]
    targets = [(model, tmp_path / f"{number}.tif") for number, model in enumerate(models)]
    write_suitability(stack_of(tmp_path / "env", layers), targets, scale="cloglog", jobs=1, tags={})
    assert_allclose(read_raster(tmp_path / "0.tif"), cloglog_of(layers), atol=1e-7)
    del layers["rain"]
    assert_allclose(read_raster(tmp_path / "1.tif"), cloglog_of(layers), atol=1e-7)


def test_uncertainty_maps_are_named_before_the_main_map(tmp_path, monkeypatch):
    layers, slopes, renamed = landscape(), (1.0, 2.0, 6.0), []
    stack, rename = stack_of(tmp_path / "env", layers), type(tmp_path).replace
    monkeypatch.setattr(type(tmp_path), "replace", lambda old, new: (renamed.append(new.name), rename(old, new)))
    write_suitability(
        stack, [(uncertain_model(slopes), tmp_path / "suitability.tif")], scale="cloglog", jobs=2, tags={}
    )
    assert renamed == ["suitability_sd.tif", "disagreement.tif", "suitability.tif"]
    spread = np.std([cloglog_of(layers, slope) for slope in slopes], axis=0, ddof=1)
    for name, expected in zip(renamed, (spread, spread, cloglog_of(layers, 3.0)), strict=True):
        assert_allclose(read_raster(tmp_path / name), expected, atol=1e-7)
