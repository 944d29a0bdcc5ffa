"""The optimum of Java Maxent's objective on its reference runs, as found by an independent solver."""

import numpy as np
import pandas as pd
import pytest


@pytest.mark.parametrize(
    ("run", "options", "optimum"),
    [
        ("a_swd_lq_tight", "--features lq --exclude biome", 1.18359325),
        ("c_swd_threshold_cat_tight", "--features t --categorical biome", 1.32706387),
        ("d_swd_lqph_tight", "--categorical biome", 1.33721275),
    ],
)
def test_gain_and_predictions(sdm, shared, tmp_path, run, options, optimum):
    reference = shared / "maxent/reference"
    background = reference / "inputs/background_swd.csv"
    tables = ("--occurrences", reference / "inputs/bradypus_swd.csv", "--background", background)
    sdm("fit", *tables, *options.split(), "--cv", "none", "--no-report", "--output", tmp_path / "run")
    assert pd.read_csv(tmp_path / "run/summary.csv").gain[0] == pytest.approx(optimum, abs=1e-7)
    sdm("predict", tmp_path / "run", "--sites", background, "--output", tmp_path / "p.csv")
    java = pd.read_csv(next((reference / run).glob("*backgroundPredictions*")))
    np.testing.assert_allclose(pd.read_csv(tmp_path / "p.csv").iloc[:, -1], java.Cloglog, atol=2e-3)
