"""Every format gives the same cells, and a damaged file is named."""

import gzip
import pickle
import socket
import struct

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.transform import Affine
from scipy.io import netcdf_file

from maxent_sdm.errors import InputError
from maxent_sdm.layers import catalog
from maxent_sdm.layers.stack import AS_JAVA, open_layers
from tests.support.rasters import ascii_text, terrain, whole, write_mxe, write_raster

VALUES = terrain()
BOUNDS = (10, 44, 18, 50)


def write_netcdf(path, **variables):
    """Packed, and south-up, as climate services save them."""
    with netcdf_file(path, "w") as out:
        axes = {"lat": (44.25 + np.arange(12) / 2, "degrees_north"), "lon": (10.25 + np.arange(16) / 2, "degrees_east")}
        for name, (centres, units) in axes.items():
            out.createDimension(name, len(centres))
            axis = out.createVariable(name, "f4", (name,))
            axis[:], axis.units = centres, units
        for name, values in variables.items():
            variable = out.createVariable(name, "i2", ("lat", "lon"))
            variable[:] = np.nan_to_num((values[::-1] - 100) * 2, nan=-32767)
            variable.scale_factor, variable.add_offset, variable._FillValue = 0.5, 100.0, np.int16(-32767)


def write_esri_grid(folder, values):
    """An uncompressed float coverage with one row to a tile."""
    height, width = values.shape
    folder.mkdir()
    header = bytearray(308)
    header[:8] = b"GRID1.2\0"
    struct.pack_into(">2i", header, 16, 2, 1)
    struct.pack_into(">2d", header, 256, 0.5, 0.5)
    struct.pack_into(">5i", header, 288, 1, height, width, 1, 1)
    (folder / "hdr.adf").write_bytes(header)
    (folder / "dblbnd.adf").write_bytes(struct.pack(">4d", *BOUNDS))
    (folder / "sta.adf").write_bytes(struct.pack(">4d", -300, 3000, 0, 1))
    cells = np.nan_to_num(values, nan=np.finfo("f4").min).astype(">f4")
    tiles = b"".join(struct.pack(">h", 2 * width) + row.tobytes() for row in cells)
    index = b"".join(struct.pack(">2i", 50 + row * (1 + 2 * width), 2 * width) for row in range(height))
    for name, body in (("w001001.adf", tiles), ("w001001x.adf", index)):
        start = b"\x00\x00\x27\x0a\xff\xff\xfc\x14".ljust(24, b"\0") + struct.pack(">i", 50 + len(body) // 2)
        (folder / name).write_bytes(start.ljust(100, b"\0") + body)


def write_vrt(path):
    rasterio.shutil.copy(write_raster(path.parent / "parts/a.tif", VALUES), path, driver="VRT")


def write_old_bil(path):
    path.write_bytes(np.nan_to_num(VALUES, nan=-9999).astype("<i2").tobytes())
    path.with_suffix(".hdr").write_text(
        "BYTEORDER I\nLAYOUT BIL\nNROWS 12\nNCOLS 16\nNBANDS 1\nNBITS 16\nNODATA -9999\n"
        "ULXMAP 10.25\nULYMAP 49.75\nXDIM 0.5\nYDIM 0.5\n"
    )


def with_driver(driver, **changes):
    return lambda path: write_raster(path, VALUES, driver=driver, **changes)


def with_text(text):
    return lambda path: path.write_bytes(text.encode())


FORMATS = {
    "plain.tif": with_driver("GTiff"),
    "upper.TIFF": with_driver("GTiff", dtype="float64", tiled=True, blockxsize=16, blockysize=16, compress="lzw"),
    "odd name #1 é.tif": with_driver("GTiff"),
    "south_up.tif": lambda path: write_raster(path, VALUES[::-1], transform=Affine(0.5, 0, 10, 0, 0.5, 44)),
    "gdal.asc": with_driver("AAIGrid"),
    "windows.ASC": with_text(ascii_text(VALUES).replace("\n", "\r\n").upper()),
    "centres.asc": with_text(ascii_text(VALUES, header="xllcenter 10.25\nyllcenter 44.25\ncellsize 0.5\n")),
    "from_r.asc": with_text(ascii_text(VALUES, missing="NA")),
    "notepad.asc": with_text("\ufeff" + ascii_text(VALUES)),
    "huge.asc": with_text(ascii_text(VALUES, missing="-3.4e+38")),
    "packed.asc.gz": lambda path: path.write_bytes(gzip.compress(ascii_text(VALUES).encode())),
    "sixteen.bil": with_driver("EHdr", dtype="int16"),
    "float.bil": with_driver("EHdr"),
    "worldclim1.bil": write_old_bil,
    "diva.grd": with_driver("RRASTER", dtype="int16"),
    "erdas.img": with_driver("HFA"),
    "virtual.vrt": write_vrt,
    "climate.nc": lambda path: write_netcdf(path, tas=VALUES),
    "coverage": lambda path: write_esri_grid(path, VALUES),
    **{f"type{kind}.mxe": lambda path, kind=kind: write_mxe(path, VALUES, kind) for kind in (0, 1, 3, 4)},
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_cells(tmp_path, name):
    FORMATS[name](tmp_path / name)
    for clutter in ("notes.txt", ".hidden.tif", "._fork.tif", "other.tif.ovr", "other.tif.aux.xml", "other.prj"):
        (tmp_path / clutter).write_text("not a layer")
    before = sorted(tmp_path.rglob("*"))
    stack = pickle.loads(pickle.dumps(open_layers(tmp_path)))
    assert stack.names == (name.partition(".")[0],)
    assert stack.grid.bounds == pytest.approx(BOUNDS) and stack.grid.geometry.geographic
    assert_array_equal(whole(stack), VALUES)
    assert sorted(tmp_path.rglob("*")) == before


def test_files_include_the_sidecars_that_hold_data(tmp_path):
    FORMATS["diva.grd"](tmp_path / "diva.grd")
    write_vrt(tmp_path / "virtual.vrt")
    assert {"diva.grd", "diva.gri", "virtual.vrt", "a.tif"} <= {file.name for file in open_layers(tmp_path).files}


@pytest.mark.parametrize("kind", [2, 5])
def test_mxe_of_bytes(tmp_path, kind):
    assert_array_equal(whole(open_layers(write_mxe(tmp_path / "a.mxe", VALUES % 100, kind))), VALUES % 100)


@pytest.mark.parametrize("point", [".", ","])
def test_ascii_decimals_far_down_the_file_are_kept(tmp_path, point):
    values = np.zeros((400, 1500))
    values[-1, -2:] = 0.25, -1.5e-3
    header = "xllcorner 0\nyllcorner 0\ncellsize 30\nNODATA_value -9999\n"
    (tmp_path / "a.asc").write_text(ascii_text(values, header=header).replace(".", point))
    assert_array_equal(whole(open_layers(tmp_path)), values)


def test_bands_are_named_by_description_or_number(tmp_path):
    write_raster(tmp_path / "named.tif", [VALUES, VALUES + 1], descriptions=("rain", "heat"))
    write_raster(tmp_path / "bare.tif", [VALUES + 2, VALUES + 3])
    write_raster(tmp_path / "single.tif", VALUES + 4, descriptions=("ignored",))
    write_netcdf(tmp_path / "two.nc", pr=VALUES + 5, tas=VALUES + 6)
    stack = open_layers(tmp_path)
    names = ("rain", "heat", "bare_band1", "bare_band2", "single", "pr", "tas")
    assert stack.names == tuple(sorted(names))
    for added, name in enumerate(names):
        assert_array_equal(whole(stack, name), VALUES + added)


def test_scale_and_offset_apply_after_no_data(tmp_path):
    write_raster(tmp_path / "a.tif", (VALUES + 300) * 10, dtype="uint16", nodata=65535, packing=(0.1, -300))
    assert_allclose(whole(open_layers(tmp_path)), VALUES, atol=1e-9)


def test_a_mask_band_is_honoured(tmp_path):
    with rasterio.open(write_raster(tmp_path / "a.tif", VALUES, nodata=None, fill=0), "r+") as dataset:
        dataset.write_mask(~np.isnan(VALUES))
    assert_array_equal(whole(open_layers(tmp_path)), VALUES)


@pytest.mark.parametrize("kept", [0, 0.1, 0.8, 0.99])
@pytest.mark.parametrize(
    "name", ["plain.tif", "gdal.asc", "packed.asc.gz", "sixteen.bil", "diva.grd", "type1.mxe", "climate.nc"]
)
def test_a_truncated_file_is_named(tmp_path, name, kept):
    FORMATS[name](tmp_path / name)
    data = tmp_path / name.replace(".grd", ".gri")
    data.write_bytes(data.read_bytes()[: int(kept * data.stat().st_size)])
    with pytest.raises(InputError, match=name.partition(".")[0]):
        whole(open_layers(tmp_path))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("names", ["a", "ab"])
def test_netcdf_with_a_time_axis_is_whole_only_with_its_last_cell(tmp_path, version, names):
    path = tmp_path / "series.nc"
    with netcdf_file(path, "w", version=version) as out:
        out.title = "odd"
        out.createDimension("time", None)
        for name, units in (("lat", "degrees_north"), ("lon", "degrees_east")):
            out.createDimension(name, 3)
            axis = out.createVariable(name, "f8", (name,))
            axis[:], axis.units = [1, 2, 3], units
        for name in names:
            out.createVariable(name, "i2", ("time", "lat", "lon"))[:] = np.full((3, 3, 3), 7)
    stack = open_layers(path, guesses=AS_JAVA)
    assert len(stack.names) == 3 * len(names) and (whole(stack, stack.names[-1]) == 7).all()
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(InputError, match="header promises"):
        open_layers(path)


@pytest.mark.parametrize(("ending", "cause"), [("7 8\n", "more values"), ("oops\n", "'oops'")])
def test_ascii_with_stray_content_is_refused(tmp_path, ending, cause):
    (tmp_path / "a.asc").write_text(ascii_text(VALUES) + ending)
    with pytest.raises(InputError, match=cause):
        whole(open_layers(tmp_path))


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize(("transform", "cause"), [(Affine(1, 0.2, 0, 0.2, -1, 0), "rotated"), (None, "georeferenced")])
def test_a_raster_without_a_plain_grid_is_refused(tmp_path, transform, cause):
    with pytest.raises(InputError, match=rf"a\.tif .*{cause}"):
        open_layers(write_raster(tmp_path / "a.tif", VALUES, transform=transform, crs=None))


def test_metres_labelled_as_degrees_are_refused(tmp_path):
    with pytest.raises(InputError, match="says that it is in degrees"):
        open_layers(write_raster(tmp_path / "a.tif", VALUES, transform=Affine(30, 0, 5e5, 0, -30, 4e6)))


def vrt_text(source, width=16, height=12):
    return (
        f'<VRTDataset rasterXSize="{width}" rasterYSize="{height}"><GeoTransform>10,0.5,0,50,0,-0.5</GeoTransform>'
        f'<VRTRasterBand dataType="Float32" band="1"><SimpleSource><SourceFilename relativeToVRT="1">{source}'
        "</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )


@pytest.mark.parametrize("source", ["/vsicurl/{url}", "{url}", "inner.xml", "service.xml"])
@pytest.mark.parametrize("name", ["a.vrt", "a.tif"])
def test_a_virtual_raster_never_reaches_a_server(tmp_path, source, name):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.tif"
        (tmp_path / "inner.xml").write_text(vrt_text(url))
        (tmp_path / "service.xml").write_text(f"<GDAL_WMTS><GetCapabilitiesUrl>{url}</GetCapabilitiesUrl></GDAL_WMTS>")
        (tmp_path / name).write_text(vrt_text(source.format(url=url)))
        with rasterio.Env(GDAL_HTTP_TIMEOUT=1), pytest.raises(InputError, match=r"network|cannot be read"):
            whole(open_layers(tmp_path))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(("source", "cause"), [("gone.tif", "does not exist"), ("a.vrt", "refers to itself")])
def test_a_broken_virtual_raster_is_refused(tmp_path, source, cause):
    (tmp_path / "a.vrt").write_text(vrt_text(source))
    with pytest.raises(InputError, match=cause):
        open_layers(tmp_path)


def test_size_limits(tmp_path, monkeypatch):
    write_raster(tmp_path / "parts/a.tif", VALUES)
    (tmp_path / "worldclim.vrt").write_text(vrt_text("parts/a.tif", 43_200, 21_600))
    (tmp_path / "vast.vrt").write_text(vrt_text("parts/a.tif", 900_000, 900_000))
    assert open_layers(tmp_path / "worldclim.vrt").grid.width == 43_200
    with pytest.raises(InputError, match=r"vast\.vrt has 900,000 × 900,000 cells, over the limit"):
        open_layers(tmp_path)
    monkeypatch.setattr(catalog, "MOST_LAYERS", 2)
    with pytest.raises(InputError, match="limit of 2 layers"):
        open_layers(write_raster(tmp_path / "three.tif", [VALUES] * 3))


def test_choosing_layers(tmp_path):
    for name in "abc":
        write_raster(tmp_path / f"{name}.tif", VALUES)
    write_raster(tmp_path / "coarse.tif", VALUES, transform=Affine(2, 0, 0, 0, -2, 60))
    (tmp_path / "broken.tif").write_text("no")
    assert open_layers(tmp_path, variables=["c", "a"]).names == ("a", "c")
    assert open_layers(tmp_path, exclude=["coarse", "broken", "b"]).names == ("a", "c")
    with pytest.raises(InputError, match=r"no layer 'd'.*a, b, c, coarse"):
        open_layers(tmp_path, variables=["a"], categorical=["d"])
    write_raster(tmp_path / "a.img", VALUES, driver="HFA")
    with pytest.raises(InputError, match=r"both named a: .*a\.img and .*a\.tif"):
        open_layers(tmp_path, variables=["a"])


@pytest.mark.parametrize(("name", "cause"), [("", "holds no rasters"), ("absent", "does not exist")])
def test_no_layers(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        open_layers(tmp_path / name)


@pytest.mark.parametrize(("kind", "dtype", "nodata"), [("FLT4BYTES", "<f4", -3.4e38), ("INT2BYTES", "<i2", -9999)])
def test_diva_gis_grids(tmp_path, kind, dtype, nodata):
    values = np.array([[-23, 289, np.nan], [300, 0, 7]])
    header = "[GeoReference]\nColumns=3\nRows=2\nMinX=-10,5\nMaxX=-9\nMinY=4\nMaxY=5\n[Data]\n"
    (tmp_path / "a.grd").write_text(f"{header}DataType={kind}\nNoDataValue={nodata:G}\n")
    cells = np.nan_to_num(values, nan=nodata).astype(dtype).tobytes()
    (tmp_path / "a.gri").write_bytes(cells)
    stack = open_layers(tmp_path)
    assert (stack.grid.west, stack.grid.north, stack.grid.cell_size) == (-10.5, 5, (0.5, 0.5))
    assert_array_equal(whole(stack), values)
    (tmp_path / "a.gri").write_bytes(cells[:-4])
    with pytest.raises(InputError, match=r"a\.grd holds only"):
        whole(open_layers(tmp_path))


def test_grids_are_told_from_notes_by_their_contents(tmp_path):
    (tmp_path / "rain.txt").write_text(ascii_text(terrain()))
    (tmp_path / "readme.txt").write_text("ncols is the number of columns")
    (tmp_path / "counts.dat").write_text("1 2 3")
    write_raster(tmp_path / "heat.dat", terrain(), driver="ENVI")
    write_raster(tmp_path / "wind.tif", terrain())
    (tmp_path / "wind.txt").write_text(ascii_text(terrain()))
    stack = open_layers(tmp_path)
    assert stack.names == ("heat", "rain", "wind")
    for name in stack.names:
        np.testing.assert_array_equal(whole(stack, name), terrain())


@pytest.mark.parametrize(
    ("fourth", "descriptions", "is_variable"),
    [(VALUES % 7, None, True), (VALUES % 2, tuple("abcd"), True), (VALUES % 2 * 255, None, False)],
)
def test_a_fourth_band_of_bytes_is_transparency_only_if_unnamed_and_two_valued(
    tmp_path, told, fourth, descriptions, is_variable
):
    bands = np.nan_to_num([VALUES % 100] * 3 + [fourth])
    path = write_raster(tmp_path / "a.tif", bands, dtype="uint8", nodata=None, descriptions=descriptions)
    stack = open_layers(path)
    assert len(stack.names) == 3 + is_variable and ("transparency" in told()) != is_variable
    assert_array_equal(whole(stack), bands[0] if is_variable else np.where(bands[3], bands[0], np.nan))
