"""What earlier releases stored. The fixtures are simulated, and never edited."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio

import maxent_sdm
from maxent_sdm.store.settings_file import configure

HERE = Path(__file__).parent


@pytest.fixture(params=sorted(HERE.glob("v[0-9]*")), ids=lambda path: path.name)
def stored(request, tmp_path):
    """A copy, with the run's absolute paths pointing into it."""
    copy = shutil.copytree(request.param, tmp_path / "stored")
    for path in (*copy.rglob("settings.toml"), *copy.rglob("run.json")):
        path.write_text(path.read_text().replace(f"/data/{request.param.name}", copy.as_posix()))
    return copy


@pytest.mark.parametrize("expected", sorted(HERE.glob("v*/expected/*.csv")), ids=lambda path: path.stem)
def test_stored_models_predict_as_they_did(sdm, tmp_path, expected):
    stored, (model, scale) = expected.parents[1], expected.stem.split("-")
    sdm("predict", stored / model, "--sites", stored / "sites.csv", "--scale", scale, "--output", tmp_path / "p.csv")
    now, then = (pd.read_csv(path).iloc[:, -1] for path in (tmp_path / "p.csv", expected))
    np.testing.assert_allclose(now, then, rtol=1e-5)


def test_stored_settings_repeat_the_run_and_its_folds(sdm, stored, tmp_path):
    sdm("fit", "--config", stored / "run/settings.toml", "--output", tmp_path / "again")
    now, then = (pd.read_csv(run / "summary.csv") for run in (tmp_path / "again", stored / "run"))
    assert set(now.columns) >= set(then.columns)
    assert now.gain[0] == pytest.approx(then.gain[0], abs=1e-6)
    assert maxent_sdm.compare(stored / "run", tmp_path / "again").pairs[0] == 3


def test_a_stored_run_can_be_resumed(sdm, stored):
    assert (
        "1 of 1" in sdm("fit", "--config", stored / "run/settings.toml", "--resume", "--output", stored / "run").stderr
    )


@pytest.fixture
def mapped(stored):
    """A whole default run on rasters. Today's defaults would merge its names, drop its fossils and find its classes."""
    return stored / "mapped"


def test_stored_settings_keep_the_defaults_of_their_release(sdm, mapped, tmp_path):
    told = sdm("fit", "--config", mapped / "run/settings.toml", "--no-report", "--output", tmp_path / "again").stderr
    assert "earlier version" in told
    sdm("fit", "--config", tmp_path / "again/settings.toml", "--output", tmp_path / "third")
    then = pd.read_csv(mapped / "run/summary.csv")
    for run in ("again", "third"):
        now = pd.read_csv(tmp_path / run / "summary.csv")
        same = ["species", "presences", "bias", "features", "gain"]
        pd.testing.assert_frame_equal(now[same], then[same], atol=1e-4)


def test_a_default_of_an_earlier_release_yields_to_the_command_line(mapped):
    settings, _, _ = configure({"target_group": "group.csv", "keep": ["fossil"]}, mapped / "run/settings.toml")
    assert settings.bias_method == "approx-factor"
    assert "fossil" not in settings.dropped_flags and "flipped" in settings.dropped_flags


def test_the_command_that_started_a_stored_run_resumes_it(sdm, mapped):
    words = shlex.split(json.loads((mapped / "run/run.json").read_text())["command"])[1:]
    words = [mapped / word if (mapped / word).exists() else word for word in words]
    assert "2 of 2" in sdm(*words, "--resume").stderr
    assert pd.read_csv(mapped / "run/summary.csv").species.tolist() == ["Mus fictus", "Mus fictus major"]


def test_a_stored_run_maps_as_it_did(sdm, mapped, tmp_path):
    sdm("predict", mapped / "run", "--layers", mapped / "layers", "--output", tmp_path / "maps")
    with (
        rasterio.open(tmp_path / "maps/Mus_fictus/suitability.tif") as now,
        rasterio.open(mapped / "run/Mus_fictus/suitability.tif") as then,
    ):
        np.testing.assert_allclose(now.read(), then.read(), atol=1e-6)


@pytest.mark.parametrize("name", ["report.html", "suitability.tif"])
def test_a_stored_species_with_a_damaged_file_is_fitted_again(sdm, mapped, name):
    path = mapped / "run/Mus_fictus" / name
    path.write_bytes(path.read_bytes()[:-200])
    assert (
        "1 of 2" in sdm("fit", "--config", mapped / "run/settings.toml", "--resume", "--output", mapped / "run").stderr
    )
    assert path.with_name("report.html").read_text(encoding="utf-8").endswith("</html>\n")
