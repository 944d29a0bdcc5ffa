"""Toggles, the bias grid, and inputs that cannot be used."""

import os
from pathlib import Path

import numpy as np
import pytest

from tests.support.java_maxent import FROG, GAIN, column, read_asc, read_rows, results, write_asc


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-s absent.csv", "absent.csv"),
        ("-e absent", "absent"),
        ("-o absent", "output directory absent"),
        ("-e background.csv", "must be SWD too"),
        ("-e background.csv biasfile=bias.asc", "SWD background"),
        ("-N heat -N rain -N soil", "none of the variables"),
        ("-E Tree", "No species"),
        ("-N soil nolinear noquadratic", "no feature class"),
        ("frobnicate", "frobnicate"),
    ],
)
def test_errors_exit_2_and_write_nothing(maxent, words, cause):
    assert not list(maxent(*words.split(), exits=2).iterdir())
    assert cause in maxent.told


def test_toggles_take_prefixes_unless_told_not_to(maxent):
    def variables(*words):
        return [row["Predictor variable"] for row in read_rows(maxent("-x", *words) / f"{FROG}_sampleAverages.csv")]

    assert variables("-N", "rain") == ["heat", "soil"]
    assert variables("-N", "rain", "noprefixes") == ["heat", "rain2", "soil"]
    assert variables("-N", "rain", "-N", "rain2", "-N", "snow") == ["heat", "rain2", "soil"]
    assert "snow has no effect" in maxent.told
    assert list(results(maxent("-x", "-s", "both.csv", "noprefixes", "-E", "", "-E", "newt"))) == ["newt"]


@pytest.mark.parametrize(("flag", "method"), [("biasfile", "factor"), ("debiasaverages", "debias")])
def test_a_bias_grid_with_a_zero_corrects_as_sdm_fit_does(sdm, maxent, flag, method):
    effort = read_asc("bias.asc")
    effort[:, 0] = 0
    write_asc(Path("bias.asc"), effort)
    folder = maxent(f"{flag}=bias.asc")
    assert "is zero in" in maxent.told
    same = ("--no-area-weights", "--features", "lq", "--categorical", "soil", "--cv", "none", "--no-report", "--no-map")
    inputs = ("--layers", "layers", "--occurrences", "frog.csv", "--bias-grid", "bias.asc", "--bias", method)
    sdm("fit", *inputs, *same, "--output", "run")
    assert results(folder)[FROG][GAIN] == pytest.approx(column("run/summary.csv", "gain")[0], abs=1e-4)
    assert abs(results(folder)[FROG][GAIN] - results(maxent("-x"))[FROG][GAIN]) > 0.01


def test_no_data_in_the_bias_grid_leaves_the_background_but_not_the_map(maxent):
    effort = read_asc("bias.asc")
    effort[-1] = np.nan
    write_asc(Path("bias.asc"), effort)
    folder = maxent("biasfile=bias.asc", "biastype=3")
    assert results(folder)[FROG]["#Background points"] == 1176 - 40
    assert np.isfinite(read_asc(folder / f"{FROG}.asc")).sum() == 1176
    write_asc(Path("bias.asc"), effort - 200)
    maxent("biasfile=bias.asc", exits=2)
    assert "negative" in maxent.told


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 2000)])
def test_a_bad_projection_leaves_nothing_behind(maxent, damage):
    damage(Path("warm/heat.asc"))
    assert not list(maxent("-j", "warm", exits=2).iterdir())
    assert "heat" in maxent.told
