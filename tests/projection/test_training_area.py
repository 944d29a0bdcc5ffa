"""The training area of a fit, and the share of its range that lies beyond the training conditions."""

import numpy as np
import pandas as pd
import pytest

from tests.support.rasters import read_raster
from tests.support.tables import COLUMNS, NORTH, ROWS, WEST, great_circle_km, save, save_layer, save_layers, scattered

DOWN, ACROSS = np.mgrid[:ROWS, :COLUMNS]
HAS_DATA = ACROSS < COLUMNS - 1
RECORDS = scattered(400).query("10 <= across <= 14 and (across == 14 or down % 2)")
"""They crowd the eastern edge of the study area, so a linear model rises beyond it."""


@pytest.fixture
def fit(sdm, tmp_path):
    inputs = ("--occurrences", save(tmp_path / "fox.csv", RECORDS), "--layers", save_layers(tmp_path / "env"))
    lean = ("--features", "l", "--cv", "none", "--no-report", "--jobs", 1, "--output", tmp_path / "run")
    return lambda *options: sdm("fit", *inputs, *lean, *options).stderr


@pytest.fixture
def west(tmp_path):
    return "--study-area", save_layer(tmp_path / "west.tif", np.where(ACROSS <= 14, 1, np.nan))


def summary(tmp_path):
    return pd.read_csv(tmp_path / "run/summary.csv", keep_default_na=False).iloc[0]


@pytest.mark.parametrize(("buffered", "masked"), [(True, False), (False, True), (True, True)])
def test_the_training_area_is_where_the_background_was_drawn(fit, west, tmp_path, buffered, masked):
    fit(*("--buffer", 400) * buffered, *west * masked)
    centres = np.column_stack([WEST + ACROSS.ravel() + 0.5, NORTH - DOWN.ravel() - 0.5])
    km = great_circle_km(centres, centres[RECORDS.down * COLUMNS + RECORDS.across]).min(axis=1).reshape(ROWS, COLUMNS)
    expected = HAS_DATA & ((km <= 400) | (not buffered)) & ((ACROSS <= 14) | (not masked))
    np.testing.assert_array_equal(read_raster(tmp_path / "run/fox/training_area.tif") == 1, expected)
    assert summary(tmp_path).background == expected.sum()


def test_novel_share_is_the_part_of_the_ranges_area_outside_the_training_conditions(sdm, fit, west, tmp_path):
    told = fit(*west, "--quiet")
    predict = ("predict", tmp_path / "run", "--layers", tmp_path / "env", "--threshold", "p10", "--no-report")
    sdm(*predict, "--output", tmp_path / "all")
    area = (read_raster(tmp_path / "all/fox/range.tif") == 1) * np.cos(np.radians(NORTH - DOWN - 0.5))
    share = area[ACROSS > 14].sum() / area.sum()
    assert summary(tmp_path).novel_share == pytest.approx(share, abs=1e-4) and share > 0.5
    assert "extrapolates" in summary(tmp_path).concerns
    assert told.count(f"{share:.0%} lies outside") == 1 and "--novelty" in told

    sdm(*predict, "--study-area", tmp_path / "run/fox/training_area.tif", "--output", tmp_path / "near")
    np.testing.assert_array_equal(read_raster(tmp_path / "near/fox/range.tif") == 1, (area > 0) & (ACROSS <= 14))


def test_a_background_of_the_whole_map_leaves_nothing_novel(fit, tmp_path):
    fit()
    assert summary(tmp_path).novel_share == 0 and "extrapolates" not in summary(tmp_path).concerns
    assert not (tmp_path / "run/fox/training_area.tif").exists()


@pytest.mark.parametrize("lost", ["training_area.tif", "model.json", None])
def test_a_resumed_run_keeps_the_share_and_warns_once(fit, west, tmp_path, lost):
    fit(*west)
    before = summary(tmp_path)
    if lost:
        (tmp_path / "run/fox" / lost).unlink()
    assert fit(*west, "--resume").count("lies outside") == 1
    assert summary(tmp_path).equals(before) and (tmp_path / "run/fox/training_area.tif").exists()


def test_a_resumed_run_draws_a_damaged_probability_map_again(fit, tmp_path):
    sites = scattered(80, 1)
    survey = "--survey", save(tmp_path / "survey.csv", sites[["lon", "lat"]].assign(fox=1 * (sites.across > 12)))
    fit(*survey)
    path = tmp_path / "run/fox/probability.tif"
    whole = read_raster(path)
    path.write_bytes(path.read_bytes()[:100])
    fit(*survey, "--resume")
    np.testing.assert_array_equal(read_raster(path), whole)
