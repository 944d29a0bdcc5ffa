"""NetCDF files as climate services and xarray write them."""

import itertools
import json
from contextlib import nullcontext
from types import SimpleNamespace

import netCDF4
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.crs import CRS

from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.layers.pairing import open_for_model, open_with_scenarios
from maxent_sdm.layers.stack import AS_JAVA, open_layers
from tests.support.rasters import read_raster, terrain, whole

VALUES = terrain()
BOUNDS = (10, 44, 18, 50)
LAT, LON = 49.75 - np.arange(12) / 2, 10.25 + np.arange(16) / 2
UNITS = {"lat": "degrees_north", "lon": "degrees_east", "time": "days since 2000-01-01", "depth": "m"}


def write(path, variables, *, order=None, units=None, mapping=None, attributes=None, dtype="f4", fill=-9999, **axes):
    """The values have the other axes first, then lat and lon. The file stores them in `order`."""
    axes = {name: axes[name] for name in axes if name not in ("lat", "lon")} | {
        "lat": axes.get("lat", LAT),
        "lon": axes.get("lon", LON),
    }
    order = order or tuple(axes)
    path.parent.mkdir(exist_ok=True)
    with netCDF4.Dataset(path, "w") as out:
        for name, values in axes.items():
            out.createDimension(name, len(values))
            axis = out.createVariable(name, "f8", (name,))
            axis[:] = values
            axis.setncatts(units[name] if name in (units or {}) else {"units": UNITS[name]})
        if mapping:
            out.createVariable("spatial_ref", "i4").setncatts(mapping)
        for name, values in variables.items():
            variable = out.createVariable(name, dtype, order, fill_value=fill, zlib=True)
            variable[:] = np.nan_to_num(values, nan=-9999).transpose([list(axes).index(each) for each in order])
            variable.setncatts((attributes or {}) | ({"grid_mapping": "spatial_ref"} if mapping else {}))
    return path


def series(path, days, names=("heat",), **options):
    """Each step holds VALUES plus its day."""
    return write(path, dict.fromkeys(names, np.add.outer(days, VALUES)), time=days, **options)


def fitted(path, **options):
    return [layer.variable for layer in open_layers(path, guesses=AS_JAVA, **options).layers]


@pytest.mark.parametrize("order", list(itertools.permutations(["time", "lat", "lon"])), ids="-".join)
@pytest.mark.parametrize(("down", "across"), [(1, 1), (-1, 1), (-1, -1)])
def test_axes_may_come_in_any_order_and_direction(tmp_path, order, down, across):
    values = np.array([VALUES + 1, VALUES])[:, ::down, ::across]
    path = write(tmp_path / "a.nc", {"heat": values}, order=order, time=[0, 1], lat=LAT[::down], lon=LON[::across])
    stack = open_layers(path, time_step=2)
    assert stack.grid.bounds == pytest.approx(BOUNDS)
    assert_array_equal(whole(stack), VALUES)


def test_a_square_grid_is_known_to_be_transposed_by_its_axes(tmp_path):
    stack = open_layers(write(tmp_path / "a.nc", {"heat": VALUES[:, :12]}, order=("lon", "lat"), lon=LON[:12]))
    assert stack.grid.bounds == pytest.approx((10, 44, 16, 50))
    assert_array_equal(whole(stack), VALUES[:, :12])


@pytest.mark.parametrize("down", [1, -1])
@pytest.mark.parametrize("stale", ["9 0.5 0 51 0 -0.5", "10 0.25 0 50 0 -0.25", "10 0.5 0 44 0 0.5"])
def test_coordinates_overrule_a_stale_geotransform(tmp_path, down, stale):
    mapping = {"crs_wkt": CRS.from_epsg(4326).to_wkt(), "GeoTransform": stale}
    stack = open_layers(write(tmp_path / "a.nc", {"heat": VALUES[::down]}, mapping=mapping, lat=LAT[::down]))
    assert stack.grid.bounds == pytest.approx(BOUNDS) and stack.grid.crs
    assert_array_equal(whole(stack), VALUES)


def test_projected_coordinates_may_be_in_kilometres(tmp_path):
    units = {
        name: {"units": "km", "standard_name": f"projection_{axis}_coordinate"}
        for name, axis in (("lon", "x"), ("lat", "y"))
    }
    mapping = {"crs_wkt": CRS.from_epsg(32633).to_wkt()}
    grid = open_layers(write(tmp_path / "a.nc", {"heat": VALUES}, units=units, mapping=mapping)).grid
    assert np.multiply(grid.bounds, grid.geometry.km_per_unit) == pytest.approx(BOUNDS)


def test_longitudes_may_cross_the_antimeridian_but_not_be_uneven(tmp_path):
    path = write(tmp_path / "a.nc", {"heat": VALUES}, lon=(LON + 166 + 180) % 360 - 180)
    assert open_layers(path).grid.bounds == pytest.approx((176, 44, 184, 50))
    with pytest.raises(InputError, match="not evenly spaced"):
        open_layers(write(tmp_path / "b.nc", {"heat": VALUES}, lon=LON + 2 * (LON > 12)))


@pytest.mark.parametrize(
    ("attributes", "marks"),
    [
        ({"missing_value": np.float32(-99.9)}, [-99.9, -99.9]),
        ({"missing_value": -99.9}, [-99.9, -99.9]),
        ({"missing_value": np.float32([-99, -88])}, [-99, -88]),
        ({"valid_range": np.float32([-500, 5000])}, [-501, 5001]),
    ],
)
def test_other_marks_of_missing_data_count_beside_the_fill_value(tmp_path, attributes, marks):
    stored, expected = np.abs(VALUES), np.abs(VALUES)
    stored[5, :2], expected[5, :2] = marks, np.nan
    assert_array_equal(whole(open_layers(write(tmp_path / "a.nc", {"heat": stored}, attributes=attributes))), expected)


def test_a_range_marks_missing_bytes_in_a_file_without_a_fill_value(tmp_path):
    classes = np.arange(192.0).reshape(12, 16)
    attributes = {"valid_range": np.uint8([1, 180])}
    path = write(tmp_path / "a.nc", {"cover": classes}, attributes=attributes, dtype="u1", fill=None)
    assert_array_equal(whole(open_layers(path)), np.where((classes < 1) | (classes > 180), np.nan, classes))


@pytest.mark.parametrize(("dtype", "top"), [("i1", 255), ("i2", 65535)])
def test_integers_marked_as_unsigned_are_read_so(tmp_path, dtype, top):
    counts = top - np.arange(192.0).reshape(12, 16)
    stored = counts.astype(dtype.replace("i", "u")).view(dtype)
    path = write(tmp_path / "a.nc", {"cover": stored}, attributes={"_Unsigned": "true"}, dtype=dtype, fill=-1)
    assert_array_equal(whole(open_layers(path)), np.where(counts == top, np.nan, counts))


def test_a_grid_about_a_rotated_pole_is_refused(tmp_path):
    units = {
        "lat": {"units": "degrees", "axis": "Y", "standard_name": "grid_latitude"},
        "lon": {"units": "degrees", "axis": "X", "standard_name": "grid_longitude"},
    }
    with pytest.raises(InputError, match="rotated pole"):
        open_layers(write(tmp_path / "a.nc", {"heat": VALUES}, units=units))


def test_a_time_axis_may_be_known_only_by_its_name(tmp_path):
    path = write(tmp_path / "a.nc", {"heat": [VALUES, VALUES]}, units={"dates": {}}, dates=[20000116.5, 20000117.5])
    with pytest.raises(InputError, match=r"time steps \(20000116.5 and 20000117.5\)"):
        open_layers(path)


def test_a_range_in_unpacked_units_blanks_nothing(tmp_path):
    attributes = {"scale_factor": 0.01, "add_offset": 200.0, "valid_range": np.float32([150, 350])}
    path = write(tmp_path / "a.nc", {"heat": VALUES}, attributes=attributes, dtype="i2")
    assert_allclose(whole(open_layers(path)), VALUES / 100 + 200)


@pytest.mark.parametrize(
    ("time", "dates"),
    [
        ({"units": "days since 2000-01-01"}, "2000-01-01 and 2000-12-26"),
        ({"units": "days since 2000-01-01", "calendar": "360_day"}, "2000-01-01 and 2001-01-01"),
        ({"units": "minutes since 2000-01-01"}, "2000-01-01 00:00:00 and 2000-01-01 06:00:00"),
        ({"units": "years since 1950-01-01"}, "0 years since 1950-01-01 and 360 years since 1950-01-01"),
    ],
)
def test_time_steps_are_refused_with_their_dates(tmp_path, time, dates):
    path = series(tmp_path / "a.nc", [0, 360], units={"time": time})
    with pytest.raises(InputError, match=rf"\({dates}\).*--time-step.*--match-dates"):
        open_layers(path)
    assert open_layers(path, variables=["a_band1", "a_band2"]).names == ("a_band1", "a_band2")


@pytest.mark.parametrize(
    ("units", "first", "step", "are_months"),
    [
        ("days since 2000-01-01", 15, 30, True),
        ("months since 1955-01-01", 0.5, 1, True),
        ("", 1, 1, True),
        ("days since 2000-01-01", 195, 30, False),
        ("days since 2000-01-01", 0, 1, False),
        ("years since 2000-01-01", 0, 1, False),
        ("", 2001, 1, False),
    ],
)
def test_only_the_months_of_one_year_are_variables(tmp_path, units, first, step, are_months):
    path = series(tmp_path / "a.nc", first + step * np.arange(12), units={"time": {"units": units}})
    with nullcontext() if are_months else pytest.raises(InputError, match="--time-step"):
        assert len(open_layers(path).layers) == 12


@pytest.mark.parametrize("name", ["heat", "Band1"])
def test_a_future_in_the_same_file_leaves_the_baseline_at_the_date_of_the_fit(tmp_path, name):
    path = series(tmp_path / "a.nc", [0, 10, 20], [name])
    stack, _ = open_with_scenarios(path, {"later": path}, fitted(path, time_step=1), time_step=3)
    assert_array_equal(whole(stack, "a"), VALUES)
    assert_array_equal(whole(stack, "later/a"), VALUES + 20)


def test_other_depths_and_units_do_not_pair(tmp_path):
    def sea(name, depth=0.5, units="degrees_C"):
        return write(tmp_path / f"{name}.nc", {"thetao": [VALUES]}, attributes={"units": units}, depth=[depth])

    now = sea("now")
    assert open_with_scenarios(now, {"a": sea("same", units="degC")}, fitted(now))[1] == {"a": {"now": "a/now"}}
    with pytest.raises(InputError, match=r"level 0\.5, but .* at 200.*--rename deep=now"):
        open_with_scenarios(now, {"a": sea("deep", 200)}, fitted(now))
    with pytest.raises(InputError, match=r"--rescale now=1,-273\.15"):
        open_for_model(sea("kelvin", units="K"), fitted(now))
    assert open_for_model(tmp_path / "kelvin.nc", fitted(now), rescaled=["now"]).names == ("now",)
    names = "chl_baseline_2000_2018_depthmean", "chl_ssp585_2020_2100_depthsurf"
    now, later = (write(tmp_path / f"{name}.nc", {"chl_mean": VALUES}) for name in names)
    with pytest.raises(InputError, match=r"depthmean, but .* at depthsurf"):
        open_with_scenarios(now, {"a": later}, fitted(now))


@pytest.mark.parametrize("dtype", ["f4", "i2"])
@pytest.mark.parametrize("limits", [{"valid_min": 0}, {"valid_max": 900}, {"valid_range": [0, 900]}])
def test_values_outside_a_valid_range_are_missing_as_netcdf4_masks_them(tmp_path, dtype, limits):
    attributes = {name: np.array(limit, dtype) for name, limit in limits.items()}
    path = write(tmp_path / "a.nc", {"heat": np.nan_to_num(VALUES)}, attributes=attributes, dtype=dtype, fill=None)
    with netCDF4.Dataset(path) as file:
        expected = file["heat"][:].astype(float).filled(np.nan)
    assert np.isnan(expected).any()
    assert_array_equal(whole(open_layers(path)), expected)


@pytest.mark.parametrize("shift", [0, 0.25])
def test_bounds_place_the_cells(tmp_path, shift):
    path = write(tmp_path / "a.nc", {"heat": VALUES}, lat=LAT - shift, lon=LON - shift)
    with netCDF4.Dataset(path, "a") as file:
        file.createDimension("ends", 2)
        for axis, centres in (("lat", LAT), ("lon", LON)):
            file.createVariable(f"{axis}_bnds", "f8", (axis, "ends"))[:] = np.add.outer(centres, [-0.25, 0.25])
            file[axis].bounds = f"{axis}_bnds"
    assert_allclose(open_layers(path).grid.bounds, BOUNDS)


def test_on_windows_a_path_with_accents_is_opened_by_python(tmp_path, monkeypatch):
    path = write(tmp_path / "Plön/a.nc", {"heat": VALUES})
    monkeypatch.setattr("maxent_sdm.layers.netcdf.sys", SimpleNamespace(platform="win32"))
    assert_array_equal(whole(open_layers(path)), VALUES)


def test_a_time_step_is_chosen_in_every_file_that_has_several(tmp_path, told):
    series(tmp_path / "climate.nc", [0, 10, 20], ("heat", "rain"))
    series(tmp_path / "soil.nc", [5], ("ph",))
    stack = open_layers(tmp_path, time_step=3)
    assert stack.names == ("heat", "rain", "soil") and "climate.nc at 2000-01-21" in told()
    assert_array_equal(whole(stack, "rain"), VALUES + 20)
    series(tmp_path / "wind.nc", [0, 30])
    open_layers(tmp_path, time_step=2)
    assert "different dates" in told()
    with pytest.raises(InputError, match=r"wind\.nc has no time step 3"):
        open_layers(tmp_path, time_step=3)
    with pytest.raises(InputError, match="none of the layers has a time axis"):
        open_layers(write(tmp_path / "still.nc", {"heat": VALUES}), time_step=1)


def test_steps_pair_by_date_and_never_by_position(tmp_path):
    now = series(tmp_path / "now/a.nc", [0, 10])
    stack = open_for_model(series(tmp_path / "more/a.nc", [10, 5, 0]), fitted(now))
    assert_array_equal(whole(stack, "a_band1"), VALUES)
    assert_array_equal(whole(stack, "a_band2"), VALUES + 10)
    later = series(tmp_path / "later/a.nc", [20, 30])
    with pytest.raises(InputError, match=r"2000-01-01, but .* 2000-01-21 and 2000-01-31.*--time-step"):
        open_for_model(later, fitted(now))
    with pytest.raises(InputError, match="--time-step"):  # a model that does not know its dates
        open_with_scenarios(now, {"later": later}, [Variable("a_band1"), Variable("a_band2")])
    stack = open_for_model(later, fitted(now), rename={"a_band1": "a_band1", "a_band2": "a_band2"})
    assert_array_equal(whole(stack, "a_band2"), VALUES + 30)


def test_the_baseline_keeps_the_date_of_the_fit_if_only_the_scenario_has_the_step(tmp_path):
    now, later = series(tmp_path / "now.nc", [0, 10]), series(tmp_path / "later.nc", [20, 30, 40])
    stack, _ = open_with_scenarios(now, {"later": later}, fitted(now, time_step=2), time_step=3)
    assert_array_equal(whole(stack, "now"), VALUES + 10)
    assert_array_equal(whole(stack, "later/now"), VALUES + 40)


def test_depths_pair_by_depth(tmp_path):
    now, later = (
        write(tmp_path / folder / "a.nc", {"heat": np.add.outer(depths, VALUES)}, depth=depths)
        for folder, depths in (("now", [0, 50]), ("later", [50, 0]))
    )
    assert_array_equal(whole(open_for_model(later, fitted(now)), "a_band2"), VALUES + 50)


def test_files_pair_by_the_variable_inside_unless_it_could_be_another(tmp_path):
    now = series(tmp_path / "now/thetao_baseline.nc", [0], ["thetao_mean"])
    later = series(tmp_path / "later/thetao_ssp585.nc", [90], ["thetao_mean"])
    for variables in (fitted(now), [Variable("thetao_mean")]):
        assert_array_equal(whole(open_for_model(later, variables)), VALUES + 90)
    stack, _ = open_with_scenarios(now, {"later": later}, [Variable("thetao_baseline")])
    assert_array_equal(whole(stack, "later/thetao_baseline"), VALUES + 90)
    series(tmp_path / "later/thetao_ssp126.nc", [90], ["thetao_mean"])
    with pytest.raises(InputError, match=r"thetao_ssp126 and thetao_ssp585 in .* could each be"):
        open_with_scenarios(now, {"later": later.parent}, fitted(now))
    series(tmp_path / "now/thetao_seabed.nc", [0], ["thetao_mean"])
    with pytest.raises(InputError, match="No layer of scenario"):
        open_with_scenarios(now.parent, {"later": later}, fitted(now.parent))
    rain, heat = (write(tmp_path / f"{name}.nc", {"Band1": VALUES}) for name in ("rain", "heat"))
    with pytest.raises(InputError, match="needs rain"):
        open_for_model(heat, fitted(rain))


def test_every_command_takes_a_time_step_and_a_model_remembers_its_date(sdm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = np.array([terrain(seed=seed) for seed in range(3)])
    layers = ("--layers", write(tmp_path / "env/a.nc", {"heat": values}, time=[0, 10, 20]))
    rows, columns = np.nonzero(values[1] > 2000)
    pd.DataFrame({"species": "frog", "lon": LON[columns], "lat": LAT[rows]}).to_csv("frog.csv", index=False)
    step = (*layers, "--time-step", 2)
    assert "2000-01-11" in sdm("check", "--occurrences", "frog.csv", *step).stderr
    lean = ("--cv", "none", "--no-report", "--keep", "at-sea")  # the simulated ground lies over a real coast
    sdm("fit", "--occurrences", "frog.csv", *step, *lean, "--output", "run")
    (variable,) = json.loads((tmp_path / "run/frog/model.json").read_text())["variables"]
    assert variable["origin"] == {"variable": "heat", "date": "2000-01-11", "level": "", "units": ""}
    sdm("predict", "run", *layers, "--output", "same")
    sdm("predict", "run", *layers, "--time-step", 3, "--output", "other")
    own, same, other = (read_raster(f"{folder}/frog/suitability.tif") for folder in ("run", "same", "other"))
    assert_array_equal(same, own)
    assert np.nanmax(np.abs(other - own)) > 0.3
    sdm("predict", "run", *layers, "--time-step", 3, "--sites", "frog.csv", "--output", "sites.csv")
    assert_allclose(pd.read_csv("sites.csv").frog, other[rows, columns], rtol=1e-4)
    assert "2000-01-11" in sdm("simulate", *step, "--output", "simulated", "--survey-sites", 50).stderr
    assert (
        "2000-01-11"
        in sdm("maxent", "-s", "frog.csv", "-e", "env", "-o", ".", "--time-step", 2, "nopictures", "-x").stderr
    )
