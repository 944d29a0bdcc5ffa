"""What `sdm predict` settles about the layers before it maps them, on real fits of simulated layers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from maxent_sdm.geo.borders import on_land
from tests.support.rasters import placed, read_raster, write_raster

INLAND, COAST = placed(-60, -10, 0.1), placed(-40, -10, 0.1)
HEAT, RAIN = (ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 60)), 3) * 10 for seed in (0, 1))
TODAY = {"bio1": 20 + 3 * HEAT, "bio12": 1500 + 300 * RAIN}
DOWN, ACROSS = np.mgrid[:40, :60]
LAND = on_land(-40 + (ACROSS + 0.5) / 10, -10 - (DOWN + 0.5) / 10)
LEAN = ("--features", "lq", "--cv", "none", "--no-report", "--jobs", 1, "--output", "run")


def save(folder, layers, where=INLAND, **profile):
    for name, values in layers.items():
        write_raster(folder / f"{name}.tif", values, transform=where, **profile)
    return folder


@pytest.fixture
def fit(sdm, tmp_path, monkeypatch):
    """Of a species that likes heat, and was recorded in these cells."""
    monkeypatch.chdir(tmp_path)

    def run(*words, where=INLAND, cells=ACROSS >= 0):
        weight = (np.exp(2 * HEAT) * cells).ravel()
        down, across = np.divmod(np.random.default_rng(0).choice(weight.size, 80, False, weight / weight.sum()), 60)
        lon, lat = where.c + (across + 0.41) / 10, where.f - (down + 0.63) / 10
        values = {name: layer[down, across] for name, layer in TODAY.items()}
        pd.DataFrame({"species": "frog", "lon": lon, "lat": lat}).to_csv("frog.csv", index=False)
        pd.DataFrame({"lon": lon, "lat": lat, **values}).to_csv("sites.csv", index=False)
        return sdm("fit", "--occurrences", "frog.csv", "--layers", save(tmp_path / "env", TODAY, where), *LEAN, *words)

    return run


@pytest.fixture
def predict(sdm):
    def run(layers, *words, exits=0):
        start = "predict", "run", "--layers", layers, "--threshold", "p10", "--no-report", "--overwrite"
        told = sdm(*start, *words, "--output", "maps", exits=exits).stderr
        return " ".join(told.split()), None if exits else pd.read_csv("maps/areas.csv", index_col="scenario")

    return run


def test_layers_in_other_units_than_the_fits_stop_where_they_cover_it(fit, predict, tmp_path):
    fit()
    tenths = save(tmp_path / "tenths", TODAY | {"bio1": 10 * TODAY["bio1"]})
    assert "give --rescale bio1=0.1." in predict(tenths, exits=2)[0]
    predict(tenths, "--rescale", "bio1=0.1", "--scenario", f"same={tenths}")
    for path in ("maps/frog/suitability.tif", "maps/frog/same/suitability.tif"):
        assert_allclose(read_raster(path), read_raster("run/frog/suitability.tif"), atol=1e-5)


def test_another_climate_goes_on_and_another_region_is_only_doubted(fit, predict, tmp_path):
    fit()
    assert "units" not in predict(save(tmp_path / "hot", {"bio1": TODAY["bio1"] + 9, "bio12": TODAY["bio12"] / 3}))[0]
    far = save(tmp_path / "far", TODAY | {"bio12": TODAY["bio12"] / 10}, placed(20, 10, 0.1))
    assert "Warning: bio12 may be in other units" in predict(far)[0]
    assert "units" not in predict(far, "--rescale", "bio12=1")[0]


@pytest.mark.parametrize("source", ["columns", "layers"])
def test_sites_in_other_units_stop_and_are_rescaled(fit, sdm, tmp_path, source):
    fit()
    sdm("predict", "run", "--sites", "sites.csv", "--output", "right.csv")
    pd.read_csv("sites.csv").eval("bio1 = bio1 + 273.15").eval("frog = bio1 > bio1.median()").to_csv(
        "odd.csv", index=False
    )
    words = ["run", "--sites", "odd.csv"]
    if source == "layers":
        words += ["--layers", save(tmp_path / "kelvin", TODAY | {"bio1": TODAY["bio1"] + 273.15})]
    for command in (["predict", *words, "--output", "p.csv"], ["evaluate", *words, "--all-sites"]):
        assert "--rescale bio1=1,-273.15" in " ".join(sdm(*command, exits=2).stderr.split())
        assert "units" not in sdm(*command, "--rescale", "bio1=1,-273.15").stderr
    assert_allclose(pd.read_csv("p.csv").frog, pd.read_csv("right.csv").frog, atol=1e-4)


def test_the_grid_of_the_fit_is_used_and_the_methods_say_so(fit, sdm, predict, tmp_path):
    save(tmp_path / "env", {"coarse": RAIN[::2, ::2]}, placed(-60, -10, 0.2))
    fit("--align", "coarse", "--exclude", "coarse")
    sdm("predict", "run", "--layers", "env", "--threshold", "p10", "--output", "paged")
    assert_array_equal(read_raster("paged/frog/suitability.tif"), read_raster("run/frog/suitability.tif"))
    page = (tmp_path / "paged/report.html").read_text(encoding="utf-8")
    assert "We resampled annual mean temperature and annual precipitation of the baseline onto cells of 0.2°." in page
    assert str(tmp_path) not in page
    assert "fitted on cells of 0.2" in predict(save(tmp_path / "fine", TODAY))[0]


@pytest.mark.parametrize(("metres", "warned"), [(11_000, False), (1000, True)])
def test_cell_sizes_are_compared_across_coordinate_systems(fit, predict, tmp_path, metres, warned):
    fit()
    told, _ = predict(save(tmp_path / "utm", TODAY, placed(3e5, 5e6, metres), crs="EPSG:32633"))
    assert ("fitted on cells of about 11 km" in told) == warned


@pytest.mark.parametrize("maps", ["--map", "--no-map"])
@pytest.mark.parametrize("limit", ["--buffer", "--study-area"])
def test_the_range_is_split_at_the_training_area(fit, predict, tmp_path, limit, maps):
    west = write_raster(tmp_path / "west.tif", ACROSS < 25, transform=INLAND)
    fit(limit, 30 if limit == "--buffer" else west, maps, cells=ACROSS < 20)
    told, areas = predict("env")
    fit(limit, 30 if limit == "--buffer" else west, "--overwrite", cells=ACROSS < 20)
    inside = predict("env", "--study-area", "run/frog/training_area.tif")[1].area_km2["baseline"]
    assert areas.in_training_area_km2["baseline"] == pytest.approx(inside)
    assert inside < 0.8 * areas.area_km2["baseline"] and f"{inside:,.0f} km² in the area" in told


def test_open_sea_is_no_range_for_a_species_of_the_land(fit, predict):
    fit(where=COAST, cells=LAND)
    told, areas = predict("env")
    mapped = np.isfinite(read_raster("maps/frog/range.tif"))
    assert mapped[LAND].all() and not mapped[~ndimage.binary_dilation(LAND, iterations=2)].any() and "Open sea" in told
    assert_array_equal(read_raster("run/frog/suitability.tif"), read_raster("maps/frog/suitability.tif"))
    fit("--keep", "at-sea", "--overwrite", where=COAST, cells=LAND)
    assert predict("env")[1].area_km2["baseline"] > 1.5 * areas.area_km2["baseline"]


def test_the_shelf_of_a_past_period_was_range_and_is_lost_but_land_that_the_baseline_lacks_is_not(
    fit, predict, tmp_path
):
    fit(where=COAST, cells=LAND)
    shelf, clipped = ndimage.binary_dilation(LAND, iterations=8) & ~LAND, LAND & (DOWN < 5)
    for name, ground in (("now", LAND & ~clipped), ("lgm", LAND | shelf)):
        save(tmp_path / name, {key: np.where(ground, values, np.nan) for key, values in TODAY.items()}, COAST)
    _, areas = predict("now", "--scenarios", "lgm")
    then = read_raster("maps/frog/lgm/range.tif")
    assert np.isfinite(then[shelf]).all() and np.isnan(then[clipped]).all()
    assert areas.lost_km2["lgm"] == pytest.approx(121 * then[shelf].sum(), rel=0.02) and areas.gained_km2["lgm"] == 0


def test_expected_richness_at_sites_leaves_out_the_species_without_a_survey(fit, sdm):
    fit()
    records = pd.read_csv("frog.csv")
    pd.concat([records.assign(species=name) for name in ("frog", "newt", "toad")]).to_csv("all.csv", index=False)
    survey = pd.DataFrame({"lon": -59.95 + ACROSS.ravel() / 10, "lat": -10.05 - DOWN.ravel() / 10})
    survey.assign(frog=1 * (HEAT + RAIN > 0).ravel(), toad=1 * (HEAT > RAIN).ravel())[::13].to_csv(
        "survey.csv", index=False
    )
    sdm("fit", "--occurrences", "all.csv", "--layers", "env", "--survey", "survey.csv", *LEAN, "--overwrite")
    told = sdm("predict", "run", "--sites", "sites.csv", "--scale", "probability", "--output", "p.csv").stderr
    table = pd.read_csv("p.csv")
    assert_allclose(table.expected_richness, table.frog + table.toad, atol=1e-8)
    assert "newt" in told and "newt" not in table
