"""No-data, declared or not."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.layers.cells import draw_background
from maxent_sdm.layers.pairing import open_for_model
from maxent_sdm.layers.stack import AS_JAVA, open_layers
from tests.support.rasters import placed, terrain, whole, write_raster

VALUES = terrain()


def test_each_layer_has_its_own_type_and_no_data(tmp_path, told):
    kinds = {"int16": -32768, "int32": 123456, "float32": np.nan, "float64": -1.7976931348623157e308}
    for dtype, nodata in kinds.items():
        write_raster(tmp_path / f"{dtype}.tif", VALUES, dtype=dtype, nodata=nodata)
    write_raster(tmp_path / "rounded.tif", VALUES, nodata=-3.4e38, fill=np.finfo("f4").min)
    write_raster(tmp_path / "nan.tif", VALUES, nodata=None)
    write_raster(tmp_path / "nan_beside_a_declared_value.tif", VALUES, fill=np.nan)
    stack = open_layers(tmp_path)
    for name in stack.names:
        assert_array_equal(whole(stack, name), VALUES)
    assert not told()


@pytest.mark.parametrize("declared", [None, 30000])
@pytest.mark.parametrize("fill", [-9999, -32768, -3.4e38, 3.4e38, np.inf, -999.9, -9999.9, 1e20])
def test_an_undeclared_fill_is_missing_with_one_note(tmp_path, told, fill, declared):
    stack = open_layers(write_raster(tmp_path / "rain.tif", VALUES, nodata=declared, fill=fill))
    assert_array_equal(whole(stack), VALUES)
    assert len(draw_background(stack, 1000, 0)) == np.isfinite(VALUES).sum()
    assert told().count("rain.tif") == 1 and "taken as missing" in told()


def test_one_undeclared_cell_in_a_large_layer_is_found(tmp_path, told):
    values = np.ones((1100, 1100))
    values[135, 135] = np.nan  # between the sampled squares
    stack = open_layers(write_raster(tmp_path / "a.tif", values, nodata=None, fill=-9999, transform=placed(size=0.01)))
    assert_array_equal(whole(stack), values)
    assert "-9999" in told()


def test_a_fill_below_a_layer_of_huge_range_is_missing(tmp_path):
    population = np.abs(VALUES) * 1000
    assert_array_equal(
        whole(open_layers(write_raster(tmp_path / "a.tif", population, nodata=None, fill=-9999))), population
    )


def test_a_real_depth_of_9999_is_kept(tmp_path, told):
    depths = np.arange(-10_100.0, -9_908).reshape(12, 16)
    assert_array_equal(whole(open_layers(write_raster(tmp_path / "depth.tif", depths, nodata=None))), depths)
    assert not told()


@pytest.mark.parametrize(
    ("fill", "dtype"), [(255, "uint8"), (255, "float32"), (999, "int16"), (9999, "float32"), (65535, "uint16")]
)
def test_a_high_undeclared_fill_is_missing(tmp_path, told, fill, dtype):
    cover = VALUES % 100
    path = write_raster(tmp_path / "cover.tif", cover, dtype=dtype, nodata=None, fill=fill)
    assert_array_equal(whole(open_layers(path)), cover)
    assert f"({fill}) in cover.tif was taken as missing" in told()
    assert_array_equal(whole(open_for_model(path, [Variable("cover")])), cover)
    assert whole(open_layers(path, nodata=np.nan))[0, 0] == fill


@pytest.mark.parametrize(("top", "dtype"), [(255, "uint8"), (999, "int16"), (9999, "int16"), (65535, "uint16")])
def test_a_high_value_that_the_others_lead_up_to_is_real(tmp_path, told, top, dtype):
    capped = np.linspace(0, 1.2 * top, 192).clip(max=top).round().reshape(12, 16)
    for values in (capped, np.where(capped == top, top, 0)):
        path = write_raster(tmp_path / "a.tif", values, dtype=dtype, nodata=None)
        assert_array_equal(whole(open_layers(path)), values)
    assert not told()


def test_as_in_java_65535_only_gets_a_warning(tmp_path, told):
    path = write_raster(tmp_path / "bio12.tif", VALUES + 300, dtype="uint16", nodata=None, fill=65535)
    assert whole(open_layers(path, guesses=AS_JAVA))[0, 0] == 65535
    assert "65535 in bio12.tif is taken as a real value" in told()
    assert_array_equal(whole(open_layers(path, nodata=65535)), VALUES + 300)


def test_nodata_overrides_the_guess_but_spares_declared_layers(tmp_path):
    write_raster(tmp_path / "bare.tif", [[0, -9999, 5]], nodata=None)
    write_raster(tmp_path / "declared.tif", [[0, -9999, 5]])
    stack = open_layers(tmp_path, nodata=0)
    assert_array_equal(whole(stack, "bare"), [[np.nan, -9999, 5]])
    assert_array_equal(whole(stack, "declared"), [[0, np.nan, 5]])


@pytest.mark.parametrize("name", ["a", "z"])
def test_an_empty_layer_is_named(tmp_path, name):
    write_raster(tmp_path / "m.tif", VALUES)
    write_raster(tmp_path / f"{name}.tif", VALUES * np.nan)
    with pytest.raises(InputError, match=rf"{name}\.tif is empty"):
        draw_background(open_layers(tmp_path), 10, 0)


def test_layers_that_never_share_a_cell_are_named(tmp_path):
    write_raster(tmp_path / "land.tif", [[1, np.nan]])
    write_raster(tmp_path / "sea.tif", [[np.nan, 1]])
    with pytest.raises(InputError, match=r"sea\.tif has data only where .*land\.tif has none"):
        draw_background(open_layers(tmp_path), 10, 0)


@pytest.mark.parametrize("dtype", ["int16", "int32", "uint32"])
def test_the_top_of_an_integer_type_is_a_fill(tmp_path, told, dtype):
    path = write_raster(tmp_path / "a.tif", np.abs(VALUES), dtype=dtype, nodata=None, fill=np.iinfo(dtype).max)
    assert_array_equal(whole(open_layers(path)), np.abs(VALUES))
    assert "taken as missing" in told()


@pytest.mark.parametrize(("values", "dtype"), [(VALUES, "<i2"), ((VALUES + 300) * 19, "<u2")])
def test_a_bil_file_that_states_no_sign_is_read_by_its_values(tmp_path, values, dtype):
    values = np.nan_to_num(values)
    values.astype(dtype).tofile(tmp_path / "a.bil")
    (tmp_path / "a.hdr").write_text("BYTEORDER I\nNROWS 12\nNCOLS 16\nNBITS 16\nULXMAP 10\nULYMAP 50\nXDIM 1\nYDIM 1\n")
    assert_array_equal(whole(open_layers(tmp_path)), values)
