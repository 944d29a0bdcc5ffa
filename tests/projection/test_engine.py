"""The streamed maps: the same numbers however the work is cut, and never half a file."""

import errno
import subprocess
import sys

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

from maxent_sdm.geo.grid import Window
from maxent_sdm.layers.cells import read_preview
from maxent_sdm.layers.geotiff import MapFile
from maxent_sdm.layers.reader import tiling_of
from maxent_sdm.projection.engine import write_maps
from maxent_sdm.projection.suitability import write_suitability
from tests.support.maps import cloglog_of, landscape, model_of, save_run, stack_of
from tests.support.rasters import placed, read_raster

LARGE = landscape(530, 2100)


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
        part, grid = read_preview(source, 210, Window(300, 1500, 40, 60))
        assert_allclose(part, values[300:340, 1500:1560], atol=1e-6)
        assert grid.bounds == pytest.approx(tiled.grid.part(Window(300, 1500, 40, 60)).bounds)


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
