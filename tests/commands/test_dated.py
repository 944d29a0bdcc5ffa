"""Records that meet the layers of their own dates, on a simulated landscape that warms."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.store.model_file import read_model
from tests.support.tables import prepared, save, save_layer

SIDE, CELL, YEARS = 40, 0.05, range(2000, 2006)
HEAT = np.random.default_rng(0).normal(size=(SIDE, SIDE))
LEAN = ("--no-report", "--jobs", 1)


def save_years(folder, warming):
    for number, year in enumerate(YEARS):
        (folder / str(year)).mkdir(parents=True)
        save_layer(folder / f"{year}/heat.tif", HEAT + warming * number, size=CELL, west=-60, north=-10)
    return folder / "{year}"


def recorded(preference, counts, warming=0.5, species="Mus fictus", seed=1):
    random, tables = np.random.default_rng(seed), []
    for number, (year, count) in enumerate(zip(YEARS, counts, strict=True)):
        weights = preference(HEAT + warming * number).ravel()
        row, column = np.divmod(random.choice(SIDE**2, count, False, weights / weights.sum()), SIDE)
        places = {"lon": -60 + (column + 0.4) * CELL, "lat": -10 - (row + 0.4) * CELL}
        tables.append(pd.DataFrame({"species": species, **places, "eventDate": f"{year}-06-15"}))
    return pd.concat(tables, ignore_index=True)


def likes_two(heat):
    return np.exp(-2 * (heat - 2) ** 2)


def curve(run):
    heat = np.linspace(-1, 4, 101)
    return heat, read_model(run / "Mus_fictus/model.json").predict({"heat": heat})


@pytest.fixture(scope="module")
def years(tmp_path_factory):
    return save_years(tmp_path_factory.mktemp("warming"), 0.5)


@pytest.fixture
def fit(sdm, years, tmp_path):
    def run(table, *options, layers=years, output="run", exits=0):
        inputs = ("--occurrences", save(tmp_path / "r.csv", table), "--layers", layers)
        done = sdm("fit", *inputs, *options, "--output", tmp_path / output, exits=exits)
        return done.stderr if exits else pd.read_csv(tmp_path / output / "summary.csv").iloc[0]

    return run


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--tune", "--tune-regularization", "1,2", "--tune-features", "lq"],
        ["--ensemble"],
        ["--buffer", 60, "--thin", 5, "--replicates", 2],
        ["--bias", "approx-factor"],
        ["--bias", "factor"],
        ["--bias", "debias", "--features", "lq"],
    ],
    ids=str,
)
def test_the_niche_is_found_whatever_the_method(fit, tmp_path, options):
    growing = [10, 15, 20, 30, 45, 60]
    if "--bias" in options:
        group = recorded(np.ones_like, [6 * count for count in growing], species="other", seed=2)
        options = [*options, "--target-group", save(tmp_path / "g.csv", group)]
    row = fit(recorded(likes_two, growing), *LEAN, "--no-map", "--folds", 2, *options)
    heat, suitability = curve(tmp_path / "run")
    assert heat[suitability.argmax()] == pytest.approx(2, abs=0.4) and row.cv_auc > 0.7


def test_growing_effort_is_no_preference_for_warmth(fit):
    assert fit(recorded(np.ones_like, [5, 10, 20, 40, 80, 160]), *LEAN, "--cv", "none").gain < 0.02


def test_identical_layers_give_the_undated_fit(fit, tmp_path):
    layers, table = save_years(tmp_path / "same", 0), recorded(likes_two, [10, 20] * 3, warming=0)
    options = (*LEAN, "--cv", "none", "--keep-duplicates")
    fit(table, *options, layers=layers)
    fit(table, *options, layers=tmp_path / "same/2000", output="undated")
    np.testing.assert_allclose(curve(tmp_path / "run")[1][:80], curve(tmp_path / "undated")[1][:80], atol=0.06)


def test_every_record_has_its_period_or_a_reason(sdm, years, tmp_path):
    dates = ["2000-06-15", "2000", "2001-01-01", "1950", "", "2000/2003"]
    table = pd.DataFrame({"species": "a", "lon": -59.51, "lat": -10.51, "eventDate": dates})
    inputs = ("--occurrences", save(tmp_path / "r.csv", table), "--layers", years)
    printed = sdm("check", *inputs, "--output", tmp_path / "fates.csv").stdout
    fates = pd.read_csv(tmp_path / "fates.csv", dtype=str).fillna("")
    assert fates.status.tolist() == ["kept", "duplicate", "kept", "no-layers-for-date", "no-date", "no-date"]
    assert fates.period.tolist() == ["2000", "2000", "2001", "", "", ""]
    assert "period,rows,kept\n2000,2,1\n2001,1,1\n2002,0,0" in printed
    save(tmp_path / "r.csv", table.drop(columns="eventDate"))
    assert "which dated layers need" in sdm("check", *inputs, exits=2).stderr


@pytest.mark.parametrize(("method", "together"), [("temporal", ["eventDate"]), ("spatial", ["lon", "lat"])])
def test_folds_keep_a_period_or_a_place_together(fit, tmp_path, method, together):
    table = recorded(likes_two, [20] * 6)
    table = pd.concat([table, table[:20].assign(eventDate="2001-06-15")], ignore_index=True)
    fit(table, "--jobs", 1, "--cv", method, "--folds", 3)
    members = pd.read_csv(tmp_path / "run/Mus_fictus/fold_members.csv")
    held = table.iloc[members.row - 1].assign(fold=members.fold.to_numpy())
    assert (held.groupby(together).fold.nunique() == 1).all() and held.fold.nunique() == 3
    page = (tmp_path / "run/Mus_fictus/report.html").read_text(encoding="utf-8")
    assert "The map is of 2005" in page and ("consecutive periods" in page) == (method == "temporal")
    assert method != "temporal" or held.sort_values("eventDate").fold.is_monotonic_increasing


def test_each_period_of_the_background_weighs_as_its_records(years, tmp_path):
    table = pd.concat([recorded(likes_two, [0, 0, 30, 10, 0, 0]), recorded(likes_two, [50] * 6, species="Mus major")])
    data = prepared(save(tmp_path / "r.csv", table), layers=[years])[0].species[0].data
    shares = np.bincount(data.background.period, data.background.weights) / len(data.background)
    np.testing.assert_allclose(shares, [0, 0, 0.75, 0.25, 0, 0], atol=1e-9)


def test_a_misaligned_period_is_named_before_any_fitting(fit, tmp_path):
    layers = save_years(tmp_path / "env", 0.5)
    save_layer(tmp_path / "env/2002/heat.tif", HEAT, size=CELL, west=-60.02, north=-10)
    assert "period 2002" in fit(recorded(likes_two, [10] * 6), layers=layers, exits=2)
    assert not (tmp_path / "run").exists()
    assert fit(recorded(likes_two, [10] * 6), *LEAN, "--periods", "2003:", layers=layers).presences == 30


def test_a_dated_run_is_repeated_and_resumed(sdm, fit, tmp_path):
    first = fit(recorded(likes_two, [10] * 6), *LEAN, "--cv", "none")
    repeated = sdm("fit", "--config", tmp_path / "run/settings.toml", "--output", tmp_path / "again").stdout
    assert pd.read_csv(io.StringIO(repeated)).gain[0] == first.gain
    assert sum("heat.tif" in path for path in json.loads((tmp_path / "run/run.json").read_text())["inputs"]) == 6
    assert (
        "1 of 1"
        in sdm("fit", "--config", tmp_path / "run/settings.toml", "--resume", "--output", tmp_path / "run").stderr
    )


@pytest.mark.parametrize(("factor", "offset"), [(10, 0), (1, 273.15), (1.8, 32)])
def test_a_series_that_changes_its_units_stops(fit, tmp_path, factor, offset):
    for year in YEARS:
        heat = 15 + 4 * HEAT + 0.1 * (year - 2000)
        values = heat * factor + offset if year >= 2003 else heat
        save_layer(tmp_path / f"heat_{year}.tif", values, size=CELL, west=-60, north=-10)
    told = fit(recorded(likes_two, [8] * 6), *LEAN, layers=tmp_path / "heat_{year}.tif", exits=2)
    assert "heat seems to change its units between 2002 and 2003" in " ".join(told.split())


def test_wet_and_dry_years_are_no_change_of_units(fit, tmp_path):
    for year, wetness in zip(YEARS, (1, 6, 0.9, 20, 3, 0.5), strict=True):
        save_layer(tmp_path / f"rain_{year}.tif", wetness * 50 * np.exp(HEAT / 2), size=CELL, west=-60, north=-10)
    assert fit(recorded(likes_two, [8] * 6), *LEAN, layers=tmp_path / "rain_{year}.tif").presences == 48


def test_dates_that_could_be_in_either_order_stop_monthly_layers_only(fit, tmp_path):
    for month in range(1, 13):
        save_layer(tmp_path / f"heat_2003_{month}.tif", HEAT + month, size=CELL, west=-60, north=-10)
    table = recorded(likes_two, [0, 0, 0, 24, 0, 0]).assign(
        eventDate=[f"{month}/01/2003" for month in range(1, 13)] * 2
    )
    assert "day or the month first" in fit(table, *LEAN, layers=tmp_path / "heat_{year}_{month}.tif", exits=2)
    assert fit(table, *LEAN).presences == 24
