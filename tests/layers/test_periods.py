"""Finding each period's layers."""

import netCDF4
import numpy as np
import pytest

from maxent_sdm.data.periods import NO_LAYERS, TOO_VAGUE, Period, positions_among
from maxent_sdm.errors import InputError
from maxent_sdm.layers.cells import read_cells
from maxent_sdm.layers.periods import find_periods
from maxent_sdm.layers.stack import open_layers
from tests.support.tables import COLUMNS, ROWS, save_layer


def layer(path, value=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    return save_layer(path, np.full((ROWS, COLUMNS), value))


def found(*paths, **options):
    """Each period's layers, with their values."""
    catalogs = find_periods(paths, **options)
    stacks = {period.name: open_layers(catalog) for period, catalog in catalogs.items()}
    return {
        period: {name: values.item() for name, values in read_cells(stack, [0], [0]).items()}
        for period, stack in stacks.items()
    }


@pytest.mark.parametrize(
    ("pattern", "file", "name"),
    [
        ("{year}", "{year}/bio1.tif", "bio1"),
        ("y{year}", "y{year}/bio_12_{year}.tif", "bio_12"),
        ("heat_{year}.tif", "heat_{year}.tif", "heat"),
        ("ndvi/{year}.tif", "ndvi/{year}.tif", "ndvi"),
        ("[a]/{year}/rain{year}v2.tif", "[a]/{year}/rain{year}v2.tif", "rainv2"),
    ],
)
def test_a_variable_has_one_name_in_every_year(tmp_path, pattern, file, name):
    for year in (2001, 2003):
        layer(tmp_path / file.format(year=year), year)
    soil = layer(tmp_path / "soil.tif", 7)
    assert found(tmp_path / pattern, soil) == {str(year): {name: year, "soil": 7} for year in (2001, 2003)}


@pytest.mark.parametrize("months", [("1", "2", "12"), ("01", "02", "12"), ("Jan", "february", "DEC")])
def test_months_of_any_year_divide_each_year(tmp_path, months):
    for number, month in enumerate(months):
        layer(tmp_path / f"rain_{month}.tif", number)
    layer(tmp_path / "2010/cover_1.tif", 5)
    assert found(tmp_path / "rain_{month}.tif") == {"01": {"rain": 0}, "02": {"rain": 1}, "12": {"rain": 2}}
    both = found(tmp_path / "rain_{month}.tif", tmp_path / "{year}", limits="2010-02:")
    assert both == {"2010-02": {"cover_1": 5, "rain": 1}, "2010-12": {"cover_1": 5, "rain": 2}}


def test_a_period_that_lacks_a_layer_is_named_unless_it_is_left_out(tmp_path):
    for name in ("2000/a", "2000/b", "2001/a", "2002/a", "2002/b"):
        layer(tmp_path / f"{name}.tif")
    with pytest.raises(InputError, match="lacks b for 2001"):
        found(tmp_path / "{year}")
    assert list(found(tmp_path / "{year}", limits="2002:")) == ["2002"]
    with pytest.raises(InputError, match="Nothing matches"):
        found(tmp_path / "bio_{year}")


def series(path, times, units="days since 2000-01-01", bounds=None, calendar="standard"):
    with netCDF4.Dataset(path, "w") as file:
        for name, values, unit in (
            ("time", times, units),
            ("lat", [1, 0], "degrees_north"),
            ("lon", [0, 1], "degrees_east"),
        ):
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = values
            file[name].units = unit
        file["time"].calendar = calendar
        if bounds is not None:
            file.createDimension("ends", 2)
            file.createVariable("time_bnds", "f8", ("time", "ends"))[:] = bounds
            file["time"].bounds = "time_bnds"
        file.createVariable("sst", "f4", ("time", "lat", "lon"))[:] = np.arange(len(times))[:, None, None] + np.zeros(
            (2, 2)
        )
    return path


@pytest.mark.parametrize(
    ("axis", "names", "day", "step"),
    [
        ({"times": [0, 31, 60]}, ["2000-01", "2000-02", "2000-03"], "2000-01-30", 0),
        ({"times": [15, 45, 75], "calendar": "360_day"}, ["2000-01", "2000-02", "2000-03"], "2000-02-29", 1),
        ({"times": [182, 547]}, ["2000", "2001"], "2001-01-01", 1),
        ({"times": [2005, 2006], "units": "year"}, ["2005", "2006"], "2005-12-31", 0),
        ({"times": [10, 18, 26]}, ["2000-01-11", "2000-01-19", "2000-01-27"], "2000-01-16", 1),
        ({"times": [0, 10], "bounds": [[0, 10], [10, 20]]}, ["2000-01-01", "2000-01-11"], "2000-01-10", 0),
        ({"times": [0, 31], "bounds": [[0, 30], [31, 59]]}, ["2000-01", "2000-02"], "2000-01-31", 0),
        ({"times": range(1, 13), "units": "month"}, [f"{month:02}" for month in range(1, 13)], "1987-03-09", 2),
    ],
)
def test_a_date_meets_its_time_step(tmp_path, axis, names, day, step):
    path = series(tmp_path / "sst.nc", **axis)
    assert found(path, match_dates=True) == {name: {"sst": number} for number, name in enumerate(names)}
    date = np.array([day], "M8[D]")
    assert positions_among(list(find_periods(path, match_dates=True)), date, date) == [step]


def test_an_interval_has_a_period_only_if_that_holds_it_all():
    years = [Period.of_calendar(year, None) for year in (2000, 2001, 2005)]
    first = np.array(["2001-01-01", "2000-12-31", "2003-01-01", "1999-01-01", "NaT", "2006-01-01"], "M8[D]")
    last = np.array(["2001-12-31", "2001-01-01", "2004-01-01", "2000-06-01", "NaT", "2006-01-01"], "M8[D]")
    assert positions_among(years, first, last).tolist() == [1, TOO_VAGUE, NO_LAYERS, TOO_VAGUE, TOO_VAGUE, NO_LAYERS]


def test_each_year_may_have_a_file_of_its_months(tmp_path):
    for year in (2018, 2019):
        series(tmp_path / f"ocean_{year}.nc", 14 + 30.4 * np.arange(12), units=f"days since {year}-01-01")
    months = found(tmp_path / "ocean_{year}.nc", match_dates=True)
    assert months == {f"{year}-{month + 1:02}": {"ocean": month} for year in (2018, 2019) for month in range(12)}
