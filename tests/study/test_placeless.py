"""Tables of values without places."""

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.errors import InputError
from tests.support.tables import prepared, save

_RANDOM = np.random.default_rng(0)
SITES = pd.DataFrame({"temp": _RANDOM.uniform(5, 25, 240).round(2), "rain": _RANDOM.uniform(0, 900, 240).round()})
SITES["pa"] = (SITES.temp + _RANDOM.normal(0, 2, 240) > 21).astype(int)
NUMBERS = np.arange(1, 241)


def fit(sdm, folder, table, *options):
    folder.mkdir()
    path = save(folder / "t.csv", table)
    told = sdm("fit", "--occurrences", path, "--background", path, "--output", folder / "run", "--jobs", 1, *options)
    return folder / "run", told.stderr


def test_a_table_of_values_is_fitted_reported_and_used(sdm, tmp_path):
    run, told = fit(sdm, tmp_path / "a", SITES, "--null-models", 2, "--replicates", 2, "--features", "lq")
    summary = pd.read_csv(run / "summary.csv").iloc[0]
    assert "has no coordinates" in told and (summary.presences, summary.cv_folds) == (SITES.pa.sum(), 5)
    assert summary.cv_auc > 0.8
    assert not (run / "t/training_sites.csv").exists()
    page = (run / "t/report.html").read_text()
    assert "random folds" in page and "spatial folds, made" not in page
    sdm("predict", run, "--sites", tmp_path / "a/t.csv", "--output", tmp_path / "p.csv")
    assert pd.read_csv(tmp_path / "p.csv").corr("spearman").t.temp > 0.9
    sdm("evaluate", run, "--sites", tmp_path / "a/t.csv", "--output", tmp_path / "e.csv")
    assert pd.read_csv(tmp_path / "e.csv").auc[0] > 0.9


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (SITES.assign(x=NUMBERS, y=NUMBERS), "row numbers"),
        (SITES.assign(lon=0, lat=0), "the same numbers"),
        (SITES.assign(lon=np.nan, lat=np.nan), "nothing in"),
        (SITES[::-1], "no coordinates"),
    ],
)
def test_stand_ins_for_places_and_the_order_of_rows_change_nothing(sdm, tmp_path, table, cause):
    options = ("--no-report", "--features", "l")
    plain, _ = fit(sdm, tmp_path / "a", SITES, *options, "--cv", "random")
    run, told = fit(sdm, tmp_path / "b", table, *options)
    assert cause in told
    pd.testing.assert_frame_equal(pd.read_csv(run / "t/folds.csv"), pd.read_csv(plain / "t/folds.csv"))


def test_equal_rows_are_kept_and_spread_over_the_folds(sdm, tmp_path):
    run, _ = fit(sdm, tmp_path / "a", pd.DataFrame({"warm": (SITES.temp > 18) * 1, "pa": SITES.pa}), "--no-report")
    held_out = pd.read_csv(run / "t/folds.csv").test_presences
    assert held_out.sum() == SITES.pa.sum() and len(held_out) == 5 and np.ptp(held_out) <= 1


@pytest.mark.parametrize("option", ["buffer", "thin", "block_size"])
def test_options_that_need_places_are_refused(tmp_path, option):
    table = save(tmp_path / "t.csv", SITES)
    with pytest.raises(InputError, match=f"--{option.replace('_', '-')} needs the place"):
        prepared(table, background=table, **{option: 10})


def test_layers_need_places(tmp_path, layers):
    with pytest.raises(InputError, match="no column named like longitudes"):
        prepared(save(tmp_path / "t.csv", SITES), layers=layers)


def test_a_transect_is_a_line_of_places(tmp_path):
    table = save(tmp_path / "t.csv", SITES.assign(x=NUMBERS, y=3))
    assert prepared(table, background=table)[0].background.has_coordinates
