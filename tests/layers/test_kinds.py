"""Classes, directions and clips, which are known by a layer's cells."""

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.enums import ColorInterp
from scipy.ndimage import gaussian_filter

from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.layers.pairing import open_for_model, open_with_scenarios
from maxent_sdm.layers.stack import AS_JAVA, open_layers
from maxent_sdm.settings.choices import ALL_LAYERS
from tests.support.rasters import placed, whole, write_raster

SIDE = 80


def field(seed, smoothness=6):
    values = gaussian_filter(np.random.default_rng(seed).normal(size=(SIDE, SIDE)), smoothness)
    return (values - values.mean()) / values.std()


def patches(count, seed=0):
    return np.argmax([field(100 * seed + each, 3) for each in range(count)], axis=0)


def aspect(seed=0):
    return np.degrees(np.arctan2(*np.gradient(field(seed, 3)))) % 360


@pytest.mark.parametrize("seed", range(3))
def test_classes_are_recognised_and_rounded_quantities_are_not(tmp_path, told, seed):
    classes = {f"classes{count}": 10 * patches(count, seed) for count in (3, 5, 12, 40)}
    classes["ecoregions"] = patches(90, seed)
    quantities = {
        "coarse": field(seed).round(),
        "steep": (8 * field(seed, 1.5)).round(),
        "enlarged": np.kron((8 * field(seed, 4)).round()[::2, ::2], np.ones((2, 2))),
        "sparse": (25 * field(seed, 1) - 35).clip(0, 59).round(),
        "counts": np.random.default_rng(seed).poisson(2, (SIDE, SIDE)),
        "facing": aspect(seed).round(-1),
        "yes_or_no": field(seed) > 0,
    }
    for name, values in (classes | quantities).items():
        write_raster(tmp_path / f"{name}.tif", values)
    stack = open_layers(tmp_path)
    assert set(stack.recognised) == {layer.name for layer in stack.layers if layer.categorical} == set(classes)
    assert "were read as classes" in told()


def test_only_the_biomes_of_bradypus_are_classes(shared):
    assert open_layers(shared / "data/bradypus/layers").recognised == ("biome",)


def test_what_the_user_or_the_model_says_is_not_judged(tmp_path, told):
    for name in "ab":
        write_raster(tmp_path / f"{name}.tif", patches(6))

    def classes(stack):
        return [layer.name for layer in stack.layers if layer.categorical], stack.recognised

    assert classes(open_layers(tmp_path, categorical=["b"], continuous=[ALL_LAYERS])) == (["b"], ())
    assert classes(open_layers(tmp_path, guesses=AS_JAVA)) == ([], ())
    assert classes(open_for_model(tmp_path, [Variable("a"), Variable("b", True)])) == (["b"], ())
    assert not told()
    assert classes(open_layers(tmp_path, continuous=["a"])) == (["b"], ("b",))
    with pytest.raises(InputError, match="no layer 'c'"):
        open_layers(tmp_path, continuous=["c"])


@pytest.mark.parametrize("size", [0.2, 1.0])
def test_align_keeps_classes_and_directions_and_averages_the_rest(tmp_path, size):
    northerly = (15 * np.tanh(field(0, 1))) % 360
    for name, values in {"cover": 10 * patches(6), "facing": northerly, "height": 180 + 50 * field(1)}.items():
        write_raster(tmp_path / f"{name}.tif", values, dtype="float64")
    write_raster(tmp_path / "grid.tif", field(2)[:30, :30], transform=placed(size=size))
    stack = open_layers(tmp_path, align="grid")
    assert np.isin(whole(stack, "facing"), northerly).all() and not (whole(stack, "cover") % 10).any()
    assert not np.isin(whole(stack, "height"), 180 + 50 * field(1)).all()


OUTSIDE = np.hypot(*np.indices((SIDE, SIDE)) - SIDE / 2) > SIDE / 2


def write_clipped(folder, **layers):
    for name, values in layers.items():
        write_raster(folder / f"{name}.tif", np.where(OUTSIDE, 0, values), nodata=None)
    return folder


def test_zeros_in_every_layer_around_a_clip_are_missing_and_true_zeros_stay(tmp_path, told):
    snow = field(1).clip(min=0)
    now = write_clipped(tmp_path / "now", heat=20 + field(0), snow=snow)
    stack = open_layers(now)
    assert_array_equal(np.isnan(whole(stack, "heat")), OUTSIDE)
    assert_allclose(whole(stack, "snow")[~OUTSIDE], snow[~OUTSIDE], rtol=1e-6)
    assert "0 in every layer" in told() and np.isfinite(whole(open_layers(now, nodata=np.nan))).all()
    later = write_clipped(tmp_path / "later", heat=22 + field(0))
    both, _ = open_with_scenarios(now, {"a": later}, [layer.variable for layer in stack.layers])
    for name in ("heat", "a/heat"):
        assert_array_equal(np.isnan(whole(both, name)), OUTSIDE)


def test_zeros_that_layers_rightly_share_are_no_clip(tmp_path, told):
    desert = write_clipped(tmp_path / "desert", rain=(field(0) + 1).clip(min=0), trees=field(1).clip(min=0))
    forest = write_clipped(tmp_path / "forest", height=20 + field(0), cover=60 + field(1))
    write_raster(forest / "heat.tif", field(2))
    for stack in map(open_layers, (desert, forest, forest / "height.tif")):
        assert all(np.isfinite(whole(stack, name)).all() for name in stack.names)
    assert not told()


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_an_alpha_band_is_applied_whatever_its_type(tmp_path, dtype):
    path = write_raster(tmp_path / "a.tif", [20 + field(0), 255 * ~OUTSIDE], dtype=dtype, nodata=None, alpha="YES")
    with rasterio.open(path) as file:
        assert file.colorinterp[1] == ColorInterp.alpha
    assert_array_equal(np.isnan(whole(open_layers(path))), OUTSIDE)


@pytest.mark.parametrize("seed", range(3))
def test_quantities_in_patches_or_with_many_zeros_are_not_classes(tmp_path, seed):
    random = np.random.default_rng(seed)
    layers = {
        "clay_0-5cm": random.integers(5, 55, 30)[patches(30, seed)],
        "SoilPH": random.integers(45, 80, 20)[patches(20, seed)],
        "woods": np.where(field(seed, 1) > 0, random.normal(14, 3, (SIDE, SIDE)).round(), 0),
        "roads": np.where(random.random((SIDE, SIDE)) < 0.3, random.poisson(6, (SIDE, SIDE)), 0),
        "enlarged": np.kron((8 + 3 * field(seed, 1)).round(), np.ones((3, 3)))[:SIDE, :SIDE],
        "forest_landcover": (5 * field(seed)).clip(0).round(),
        "PH_landuse": patches(6, seed),
        "slope_class": 10 * patches(6, seed),
        "LandCover_2020": np.digitize(field(seed), [-1, 0, 1]),  # in belts, so its values alone do not show it
    }
    for name, values in layers.items():
        write_raster(tmp_path / f"{name}.tif", values)
    assert set(open_layers(tmp_path).recognised) == {"PH_landuse", "slope_class", "LandCover_2020"}
