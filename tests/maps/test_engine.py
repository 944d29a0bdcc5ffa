"""The streamed maps: the same numbers however the work is cut, and never half a file."""

import errno
import subprocess
import sys

import numpy as np
import pytest
import rasterio
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from maxent_sdm.features.terms import Term
from maxent_sdm.layers.cells import read_preview
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.layers.reader import tiling_of
from maxent_sdm.layers.stack import open_layers
from maxent_sdm.maps.engine import write_maps
from maxent_sdm.maps.suitability import write_suitability
from maxent_sdm.model.exponent import Exponent
from tests.support.maps import cloglog_of, landscape, model_of, save_run, uncertain_model
from tests.support.rasters import placed, read_raster, write_raster

LARGE = landscape(530, 2100)


def stack_of(folder, layers, **profile):
    for name, values in layers.items():
        write_raster(folder / f"{name}.tif", values, transform=placed(size=0.01), **profile)
    return open_layers(folder)


@pytest.fixture(scope="module")
def tiled(tmp_path_factory):
    return stack_of(tmp_path_factory.mktemp("tiled"), LARGE, tiled=True)


def write(stack, path, model=None, jobs=2):
    write_suitability(stack, [(model or model_of(), path)], scale="cloglog", jobs=jobs, tags={"command": "sdm é\x01"})
    return path


def test_layout_and_threads_change_nothing(tiled, tmp_path):
    striped = stack_of(tmp_path / "striped", LARGE)
    assert tiling_of(striped).width == 2100 > tiling_of(tiled).width
    serial, parallel = write(tiled, tmp_path / "1/map.tif", jobs=1), write(tiled, tmp_path / "4/map.tif", jobs=4)
    assert serial.read_bytes() == parallel.read_bytes()
    assert_allclose(read_raster(serial), cloglog_of(LARGE), atol=1e-7)
    assert_array_equal(read_raster(write(striped, tmp_path / "striped.tif")), read_raster(serial))


def test_a_large_map_is_ready_for_a_gis_and_for_previews(tiled, tmp_path):
    path = write(tiled, tmp_path / "suitability.tif")
    with rasterio.open(path) as result:
        assert (result.dtypes, result.descriptions, result.units) == (("float32",), ("suitability",), ("cloglog",))
        assert result.profile["tiled"] and result.compression and result.overviews(1) == [4, 8]
        assert (result.crs, result.transform) == ("EPSG:4326", placed(size=0.01))
        assert result.tags()["species"] == "Sloth" and result.tags()["command"].startswith("sdm é")
    for source, values in ((path, cloglog_of(LARGE)), (tiled.layers[0].path, LARGE["heat"])):
        small, grid = read_preview(source, 210)
        assert small.shape == (53, 210) and grid.bounds == pytest.approx(tiled.grid.bounds)
        assert np.isnan(small[:26, :69]).all() and np.isfinite(small[27:52, :209]).all()
        assert np.nanmean(small) == pytest.approx(np.nanmean(values), rel=0.02)


def test_each_model_is_masked_by_its_own_variables(tmp_path):
    layers = landscape()
    models = [model_of(), model_of(names=("heat", "soil"))]
    targets = [(model, tmp_path / f"{number}.tif") for number, model in enumerate(models)]
    write_suitability(stack_of(tmp_path / "env", layers), targets, scale="cloglog", jobs=1, tags={})
    assert_allclose(read_raster(tmp_path / "0.tif"), cloglog_of(layers), atol=1e-7)
    del layers["rain"]
    assert_allclose(read_raster(tmp_path / "1.tif"), cloglog_of(layers), atol=1e-7)


def test_uncertainty_maps_are_named_before_the_main_map(tmp_path, monkeypatch):
    layers, slopes, renamed = landscape(), (1.0, 2.0, 6.0), []
    stack, rename = stack_of(tmp_path / "env", layers), type(tmp_path).replace
    monkeypatch.setattr(type(tmp_path), "replace", lambda old, new: (renamed.append(new.name), rename(old, new)))
    write(stack, tmp_path / "suitability.tif", uncertain_model(slopes))
    assert renamed == ["suitability_sd.tif", "disagreement.tif", "suitability.tif"]
    spread = np.std([cloglog_of(layers, slope) for slope in slopes], axis=0, ddof=1)
    for name, expected in zip(renamed, (spread, spread, cloglog_of(layers, 3.0)), strict=True):
        assert_allclose(read_raster(tmp_path / name), expected, atol=1e-7)


def test_an_interruption_leaves_the_earlier_map_and_nothing_else(tiled, tmp_path):
    (tmp_path / "map.tif").write_text("earlier")
    file = MapFile(tmp_path / "map.tif", "heat")

    def paint(block, put):
        cells = block.cells(["heat"])
        put(file, cells.mask, cells["heat"])

    def interrupt(tally):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_maps(tiled, [file], paint, jobs=3, gather=interrupt)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("short_by", [1, 3_000, 200_000, 1_500_000])
def test_a_full_disk_is_noticed_however_late_it_comes(tiled, tmp_path, short_by):
    resource = pytest.importorskip("resource")
    size = write(tiled, tmp_path / "whole/map.tif").stat().st_size
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size - short_by, before[1]))
    try:
        with pytest.raises(OSError) as failure:
            write(tiled, tmp_path / "full/map.tif")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert failure.value.errno == errno.EFBIG and failure.value.filename.endswith("map.tif")
    assert not list((tmp_path / "full").iterdir())


@pytest.mark.parametrize(("species", "scenarios"), [(150, 0), (1, 70)])
def test_many_maps_with_few_open_files_and_no_heavy_import(tmp_path, species, scenarios):
    pytest.importorskip("resource")
    run = save_run(tmp_path / "run", *(model_of(f"s{number}") for number in range(species)))
    stack_of(tmp_path / "env", landscape())
    script = """
import resource, sys
from maxent_sdm.cli.main import sdm
resource.setrlimit(resource.RLIMIT_NOFILE, (128, 512))
sdm(sys.argv[1:], standalone_mode=False)
print(*{"pandas", "matplotlib", "scipy"} & set(sys.modules))
"""
    words = ["predict", run, "--layers", tmp_path / "env", "--output", tmp_path / "maps"]
    words += [f"--scenario=s{number}={tmp_path / 'env'}" for number in range(scenarios)] + ["--no-report"] * bool(
        scenarios
    )
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout.strip()) == (0, ""), done.stderr
    assert len(list(tmp_path.rglob("suitability.tif"))) == species * (1 + scenarios)


@settings(derandomize=True, max_examples=40, database=None, deadline=None)
@given(st.integers(0, 10**6), st.booleans())
def test_the_folded_exponent_is_the_sum_of_its_terms(seed, clamp):
    random = np.random.default_rng(seed)
    ranges = {name: tuple(np.sort(random.uniform(-50, 300, 2))) for name in "ab"}
    terms = [Term("indicator", "c", code, code, random.normal()) for code in (0.0, 2.0)]
    terms.append(Term("product", "a", -500, 20_000, random.normal(), "b"))
    for name, (low, high) in ranges.items():
        knot, squares = random.uniform(low, high), sorted([low**2, high**2])
        ends = {"linear": (low, high), "hinge": (knot, high), "reverse_hinge": (low, knot), "threshold": (knot, knot)}
        terms += [Term(kind, name, *pair, random.normal()) for kind, pair in {**ends, "quadratic": squares}.items()]
    values = {
        "a": random.uniform(-90, 400, 99),
        "b": random.uniform(-90, 400, 99),
        "c": random.integers(-1, 4, 99) * 1.0,
    }
    held = {name: x.clip(*ranges[name]) if clamp and name in ranges else x for name, x in values.items()}
    expected = sum(term.weight * (term.feature(held).clip(0, 1) if clamp else term.feature(held)) for term in terms)
    exponent = Exponent(tuple(terms), ranges)
    assert_allclose(exponent(values, clamp), expected, atol=1e-9, rtol=1e-9)
    # A presence that sets a threshold must get the very same value on the map.
    assert exponent({name: x[7:8] for name, x in values.items()}, clamp)[0] == exponent(values, clamp)[7]
