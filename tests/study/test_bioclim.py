"""Bioclimatic variables against their definitions."""

import numpy as np
import pandas as pd
import pytest

from maxent_sdm.study.bioclim import warn_of_impossible_bioclim
from maxent_sdm.study.units import SameGround
from tests.support.rasters import write_raster


@pytest.fixture(scope="module")
def bioclim():
    """Worked out from simulated months, and rounded."""
    random = np.random.default_rng(0)
    heat = random.normal(10, 8, 400) + random.normal(0, 6, (12, 400))
    rain, daily = random.gamma(2, 40, (12, 400)), random.uniform(4, 12, (12, 400))
    warm, wet = (sum(np.roll(each, shift, axis=0) for shift in range(3)) for each in (heat / 3, rain))
    high, low, sites = (heat + daily / 2).max(0), (heat - daily / 2).min(0), np.arange(400)
    found = {1: heat.mean(0), 2: daily.mean(0), 5: high, 6: low, 7: high - low, 10: warm.max(0), 11: warm.min(0)}
    found |= {8: warm[wet.argmax(0), sites], 9: warm[wet.argmin(0), sites], 12: rain.sum(0), 13: rain.max(0)}
    found |= {14: rain.min(0), 16: wet.max(0), 17: wet.min(0)}
    found |= {18: wet[warm.argmax(0), sites], 19: wet[warm.argmin(0), sites]}
    return {f"bio{number}": values.round(1) for number, values in found.items()}


def test_true_variables_and_a_few_faulty_cells_pass(bioclim, told):
    warn_of_impossible_bioclim(bioclim)
    warn_of_impossible_bioclim(bioclim | {"bio12": np.where(np.arange(400) < 20, 0, bioclim["bio12"])})
    warn_of_impossible_bioclim(bioclim | {"bio12": np.full(400, np.nan), "bio6_2070": bioclim["bio5"] + 9})
    assert told() == ""


@pytest.mark.parametrize(("large", "small"), [(12, 13), (13, 14), (5, 6), (10, 1), (16, 19), (8, 11), (7, 2)])
def test_swapped_variables_are_named(bioclim, told, large, small):
    warn_of_impossible_bioclim({f"BIO_{large}": bioclim[f"bio{small}"], f"BIO_{small}": bioclim[f"bio{large}"]})
    assert f"BIO_{small} is above BIO_{large}" in told()


def test_the_layers_of_a_fit_and_of_a_scenario_are_checked(sdm, bioclim, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, names in (("right", ("bio12", "bio13")), ("swapped", ("bio13", "bio12"))):
        bands = [bioclim[name].reshape(20, 20) for name in names]
        write_raster(tmp_path / folder / "climate.tif", bands, descriptions=("bio12", "bio13"))
    pd.DataFrame({"lon": 10.2 + np.arange(20) / 2, "lat": 45.2}).to_csv("frog.csv", index=False)
    fit = ("fit", "--occurrences", "frog.csv", "--cv", "none", "--no-report", "--layers")
    assert "bio13 is above bio12 at 100%" in sdm(*fit, "swapped", "--output", "wrong", "--quiet").stderr
    assert "is above" not in sdm(*fit, "right", "--output", "run").stderr
    told = sdm(
        "predict", "run", "--layers", "right", "--scenario", "later=swapped", "--no-report", "--output", "maps", exits=2
    )
    assert "Scenario later: bio13 is above bio12" in told.stderr
    assert "bio13 is above bio12" in sdm("predict", "run", "--layers", "swapped", "--output", "maps", exits=2).stderr
    sdm("predict", "wrong", "--layers", "swapped", "--scenario", "alike=swapped", "--no-report", "--output", "maps")


def test_a_bio12_that_is_a_mean_of_the_months_passes(bioclim, told):
    humidity = {"bio12": 800 + bioclim["bio1"], "bio13": 1100 + bioclim["bio5"], "bio14": 500 + bioclim["bio6"]}
    warn_of_impossible_bioclim(humidity | {"bio16": 3 * humidity["bio13"]})
    warn_of_impossible_bioclim({"2_5m_mean_00s_bio12": humidity["bio12"], "2_5m_mean_00s_bio16": 3 * humidity["bio13"]})
    assert told() == ""


def test_one_variable_that_was_changed_alone_is_doubted_but_a_mislabelled_one_is_a_fault(bioclim):
    warmed = SameGround(bioclim, bioclim | {"bio1": bioclim["bio1"] + 6})
    assert not warmed.faults({}, "today") and "bio1 is above bio10" in warmed.doubts({})[0]
    assert "impossible" in SameGround(bioclim, bioclim | {"bio5": bioclim["bio6"]}).faults({}, "today")
    unevenly = bioclim | {"bio1": bioclim["bio1"] + 7, "bio10": bioclim["bio10"] + 1}
    assert "impossible" in SameGround(bioclim, unevenly).faults({}, "today")


@pytest.mark.parametrize("small", ["bio13", "bio14", "bio17"])
def test_swapped_rain_is_not_taken_for_other_units(bioclim, small):
    wetness = np.random.default_rng(1).lognormal(0, 1, 400)  # gives all the rain one pattern, as on a continent
    right = {name: bioclim[name] * wetness for name in ("bio12", small)}
    swapped = SameGround(right, {"bio12": right[small], small: right["bio12"]})
    assert list(swapped.faults({}, "the fit")) == ["impossible"]
    in_tenths = SameGround(right, right | {small: 10 * right[small]})
    assert list(in_tenths.faults({}, "the fit")) == [f"--rescale {small}=0.1"]
