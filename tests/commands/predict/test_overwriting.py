"""`sdm predict` into a folder that holds earlier results."""

import pytest
import rasterio

from maxent_sdm import predict_maps
from maxent_sdm.projection import passes
from tests.support.maps import model_of


def test_overwrite_replaces_only_earlier_results(predict, tmp_path):
    predict("--novelty")
    (tmp_path / "maps/Sloth/mine.txt").write_text("notes")
    assert "--overwrite" in predict(exits=2)
    predict("--overwrite")
    assert sorted(path.name for path in (tmp_path / "maps/Sloth").iterdir()) == ["mine.txt", "suitability.tif"]


@pytest.mark.parametrize("between", [(), ("--species", "Other")], ids=["replaced", "removed and written again"])
def test_a_new_map_does_not_inherit_the_pyramids_of_the_old(predict, tmp_path, between):
    models, path = [model_of(), model_of("Other")], tmp_path / "maps/Sloth/suitability.tif"
    predict("--scale", "raw", models=models)
    with rasterio.Env(TIFF_USE_OVR=True), rasterio.open(path, "r+") as old:
        old.build_overviews([2])
    for words in (between, ()):
        predict("--overwrite", *words, models=models)
    with rasterio.open(path) as new:
        assert new.overviews(1) == []
    assert path.with_name("suitability.tif.ovr.old").is_file()


def test_an_interrupted_overwrite_keeps_the_earlier_maps_and_areas(predict, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    predict("--threshold", 0.2)
    before = {path: path.read_bytes() for path in tmp_path.glob("maps/**/*.*")}
    monkeypatch.setattr(passes.Projection, "finish", interrupt)
    with pytest.raises(KeyboardInterrupt):
        predict_maps(tmp_path / "run", tmp_path / "now", tmp_path / "maps", threshold=0.9, overwrite=True)
    assert {path: path.read_bytes() for path in tmp_path.glob("maps/**/*.*")} == before
