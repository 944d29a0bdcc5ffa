"""Effort from the distance to roads, on a simulated landscape whose roads lie in the cold."""

import numpy as np
import pandas as pd
import pytest
import rasterio

from maxent_sdm.store.model_file import read_model
from tests.support.tables import save, save_layer

RANDOM = np.random.default_rng(0)
HEAT = RANDOM.normal(size=(50, 50))
ROAD = 0.6 * HEAT + 0.8 * RANDOM.normal(size=HEAT.shape)
OPTIMA = {"cool": -0.5, "warm": 1}


@pytest.fixture
def fit(sdm, tmp_path):
    tables, random = [], np.random.default_rng(1)
    for name, best in OPTIMA.items():
        weights = np.exp(-((HEAT - best) ** 2) / 2 - 1.2 * ROAD).ravel()
        row, column = np.divmod(random.choice(HEAT.size, 200, p=weights / weights.sum()), 50)
        tables.append(pd.DataFrame({"species": name, "lon": -59.98 + column * 0.05, "lat": -10.02 - row * 0.05}))
    save(tmp_path / "r.csv", pd.concat(tables))

    def run(output, *options, road=ROAD, exits=0):
        for name, values in (("heat", HEAT), ("road", road)):
            save_layer(tmp_path / f"env/{name}.tif", values, size=0.05, west=-60, north=-10)
        inputs = ("--occurrences", tmp_path / "r.csv", "--layers", tmp_path / "env", "--keep-duplicates", "--jobs", 1)
        return sdm("fit", *inputs, *options, "--output", tmp_path / output, exits=exits).stderr

    return run


def test_roads_are_effort_and_not_habitat(sdm, fit, tmp_path):
    assert "nearly the same" not in fit("run", "--bias-variables", "road", "--features", "lq", "--folds", 3)
    heat = np.linspace(-2, 2, 81)
    for name, best in OPTIMA.items():
        model = read_model(tmp_path / f"run/{name}/model.json")
        assert model.names == ("heat",) and heat[model.predict({"heat": heat}).argmax()] == pytest.approx(best, abs=0.3)
    with rasterio.open(tmp_path / "run/effort.tif") as effort:
        assert np.polyfit(ROAD.ravel(), np.log(effort.read(1)).ravel(), 1)[0] == pytest.approx(-1.2, abs=0.2)
    assert set(pd.read_csv(tmp_path / "run/summary.csv").cv_reference) == {"effort"}
    assert "as a function of road" in (tmp_path / "run/warm/report.html").read_text(encoding="utf-8")
    sdm("predict", tmp_path / "run", "--layers", tmp_path / "env/heat.tif", "--output", tmp_path / "maps")


@pytest.mark.parametrize("options", [[], ["--buffer", 100], ["--geography"]])
def test_a_species_gets_the_same_numbers_whichever_are_chosen(fit, tmp_path, options):
    options = ("--bias-variables", "road", "--no-report", "--no-map", "--folds", 2, *options)
    fit("both", *options)
    fit("one", *options, "--species", "warm")
    both, one = (pd.read_csv(tmp_path / f"{run}/summary.csv").set_index("species") for run in ("both", "one"))
    pd.testing.assert_series_equal(both.loc["warm"], one.loc["warm"], check_dtype=False)


def test_a_bias_variable_that_repeats_the_habitat_is_explained(fit):
    told = fit("run", "--bias-variables", "road", "--no-report", "--cv", "none", road=np.exp(HEAT + 0.1 * ROAD))
    assert "road is nearly the same as the habitat variable heat" in told


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--bias-variables", "rail"], "no variable 'rail'"),
        (["--bias-variables", "road,heat"], "none is left"),
        (["--bias-variables", "road", "--bias", "none"], "no effect"),
        (["--bias-variables", "road", "--bias-grid", "g.tif"], "both give the sampling effort"),
    ],
)
def test_a_mistaken_call_is_refused(fit, options, cause):
    assert cause in fit("run", *options, exits=2)
