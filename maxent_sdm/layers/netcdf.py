"""NetCDF grids by the CF conventions: the coordinate variables decide where each cell is, and of what date.

GDAL takes the last two dimensions for y and x whatever they are, prefers a `GeoTransform` attribute that cropping
leaves stale, and knows one missing value. So it only tells the coordinate system and how the numbers are packed.
"""

import math
import mmap
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
from rasterio import windows
from rasterio.crs import CRS
from rasterio.transform import Affine

from maxent_sdm.arrays import Floats
from maxent_sdm.data.sites import Origin
from maxent_sdm.errors import InputError
from maxent_sdm.layers.gdal import unreadable
from maxent_sdm.layers.layer import Layer, Legend

_LIBRARY = threading.RLock()  # the netCDF library serves one thread at a time

# What a coordinate variable's axis, standard name, units or own name may be.
_AXIS_WORDS = {
    "x": re.compile(r"x|lon|long|longitude|easting|projection_x_coordinate|degrees?_?e(ast)?", re.IGNORECASE),
    "y": re.compile(r"y|lat|latitude|northing|projection_y_coordinate|degrees?_?n(orth)?", re.IGNORECASE),
    "time": re.compile(r"t|(time|date|decade|year|month|week|day)s?", re.IGNORECASE),
}
# Names that programs give to any variable, which say nothing about what it holds.
_STOCK_NAMES = {"band1", "band_data", "data", "layer", "value", "values", "var", "variable", "z", "lyr.1", "lyr1"}
_DEPTH_NAMES = re.compile(r"depth\w*|p?lev(el)?|pressure\w*", re.IGNORECASE)
_UNEVEN = 0.25  # of a cell
_ROUNDING = 0.05


@dataclass(frozen=True)
class Axis:
    dimension: int
    centres: Floats
    units: str
    rotated: bool
    """Whether it counts degrees about another pole, as in regional climate models."""


@dataclass(frozen=True)
class Gridded:
    """A variable with an x and a y axis. Each combination of its other dimensions is a band."""

    name: str
    """With its group, as in /ocean/salinity."""
    x: Axis
    y: Axis
    block: tuple[int, int]
    others: tuple[tuple[str, ...], ...]
    """The labels along each other dimension."""
    time: int | None
    """Which of those is time."""
    valid_range: tuple[float, float]
    unsigned: bool
    """Whether signed integers stand for unsigned ones, as in ESA's land cover. GDAL sees it only in NetCDF 3."""
    units: str
    depth: str
    """Where it has only one."""
    legend: Legend
    date_bounds: tuple[tuple[str, str], ...]
    """When each time step starts and ends, if the file says."""

    @property
    def short_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def time_steps(self) -> int:
        return len(self.dates)

    @property
    def dates(self) -> tuple[str, ...]:
        return () if self.time is None else self.others[self.time]

    def bands_by_step(self) -> list[list[int]]:
        """For each time step, the numbers of its bands."""
        shape = tuple(map(len, self.others))
        numbers = np.arange(1, math.prod(shape) + 1).reshape(shape)
        return np.moveaxis(numbers, self.time or 0, 0).reshape(self.time_steps, -1).tolist()

    def storage(self, dtype: str, nodata: float | None) -> tuple[str, float | None]:
        """GDAL's type and no-data value, mended. Without such a value, it gets one outside any valid range."""
        if self.unsigned and dtype.startswith("int"):
            dtype, nodata = f"u{dtype}", nodata and nodata % 2 ** np.iinfo(dtype).bits
        if nodata is None and "int" in dtype:
            ends, (low, high) = np.iinfo(dtype), self.valid_range
            nodata = next((end for end in (ends.min, ends.max) if not low <= end <= high), None)
        elif nodata is None and np.isfinite(self.valid_range).any():
            nodata = np.nan
        return dtype, nodata

    def bands(self, time_step: int | None) -> Iterator[tuple[int, Origin]]:
        """Each band's number and what it holds. With `time_step`, only those of that step."""
        stock = self.short_name.lower() in _STOCK_NAMES or self.short_name.startswith("__")
        for band, place in enumerate(np.ndindex(*map(len, self.others)), 1):
            if self.time is not None and time_step not in (None, place[self.time] + 1):
                continue
            labels = [along[at] for along, at in zip(self.others, place, strict=True)]
            levels = [label for at, label in enumerate(labels) if at != self.time and len(self.others[at]) > 1]
            date = "" if self.time is None else labels[self.time]
            yield band, Origin("" if stock else self.short_name, date, ", ".join(levels) or self.depth, self.units)

    def transform(self, path: Path, stated: Affine, crs: CRS | None) -> Affine:
        """From the coordinates. Where GDAL's `stated` agrees with them it is kept, since they are often rounded."""
        (left, across), (top, down) = (_edge_and_step(axis, path, crs) for axis in (self.x, self.y))
        if 180 <= min(left, left + across * len(self.x.centres)) < 360 and self.x.units.startswith("degree"):
            left -= 360
        width, height = len(self.x.centres), len(self.y.centres)
        upright = Affine(stated.a, 0, stated.c, 0, -stated.e, stated.f + stated.e * height)
        for candidate in (stated, upright):  # GDAL turns a grid north-up
            errors = [
                candidate.c - left,
                (candidate.a - across) * width,
                candidate.f - top,
                (candidate.e - down) * height,
            ]
            if max(map(abs, errors)) < _ROUNDING * min(abs(across), abs(down)):
                return candidate
        return Affine(across, 0, left, 0, down, top)


def _edge_and_step(axis: Axis, path: Path, crs: CRS | None) -> tuple[float, float]:
    if axis.rotated:
        raise InputError(
            f"{path} is a grid about a rotated pole, so its coordinates are not true longitudes and latitudes. "
            "Resample it onto a regular grid first, for example with cdo remapbil or terra::project."
        )
    centres = axis.centres
    if axis.units.startswith("degree") and len(np.unique(np.sign(np.diff(centres)))) > 1:
        centres = np.unwrap(centres, period=360)  # across the antimeridian
    step = (centres[-1] - centres[0]) / (len(centres) - 1)
    slack = _UNEVEN * abs(step) + np.spacing(np.float32(np.abs(centres).max()))
    if not np.abs(centres - np.linspace(centres[0], centres[-1], len(centres))).max() < slack:
        raise InputError(
            f"{path} is not georeferenced as a regular grid: its coordinates are not evenly spaced. "
            "Resample it onto a regular grid first, for example with cdo remapbil or terra::resample."
        )
    if crs and crs.is_projected and axis.units.startswith(("km", "kilomet")):
        centres, step = (length * 1000 / crs.linear_units_factor[1] for length in (centres, step))
    return float(centres[0] - step / 2), float(step)


def gridded_variables(path: Path) -> list[Gridded]:
    """Empty if the file has no coordinate variables."""
    with _blaming(path), _open(path) as file:
        file.set_auto_mask(False)
        variables = list(_variables_in(file))
        helpers = {
            name for variable in variables for key in ("coordinates", "bounds") for name in _text(variable, key).split()
        }
        return [gridded for variable in variables if variable.name not in helpers and (gridded := _gridded(variable))]


def _open(path: Path) -> netCDF4.Dataset:
    if str(path).isascii() or sys.platform != "win32":
        return netCDF4.Dataset(path)
    with path.open("rb") as file:  # on Windows the library cannot find such a path, so Python opens it
        return netCDF4.Dataset("layer", memory=mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        with _LIBRARY:
            yield
    except (OSError, RuntimeError) as error:
        raise unreadable(path, getattr(error, "strerror", None) or str(error)) from error


def _variables_in(group: Any) -> Iterator[Any]:
    yield from group.variables.values()
    for inner in group.groups.values():
        yield from _variables_in(inner)


def _gridded(variable: Any) -> Gridded | None:
    if np.dtype(variable.dtype).kind not in "iuf" or (plane := _plane(variable)) is None:
        return None
    coordinates = list(map(_coordinate, variable.get_dims()))
    y, x = (_axis(at, coordinates[at]) for at in plane)
    on_curves = any(auxiliary.ndim == 2 for auxiliary in _auxiliaries(variable)) and not _text(variable, "grid_mapping")
    if min(len(x.centres), len(y.centres)) < 2 or (on_curves and not x.units):  # then x and y only count the cells
        return None
    others = [at for at in range(variable.ndim) if at not in plane]
    kinds = [_axis_of(coordinates[at]) or _axis_named(variable.dimensions[at]) for at in others]
    chunks = variable.chunking()
    if not isinstance(chunks, list):
        chunks = [1] * (variable.ndim - 1) + [variable.shape[-1]]
    return Gridded(
        name=f"{variable.group().path}/{variable.name}" if variable.group().parent else variable.name,
        x=x,
        y=y,
        block=(chunks[y.dimension], chunks[x.dimension]),
        others=tuple(_labels(coordinates[at], variable.shape[at]) for at in others),
        time=kinds.index("time") if "time" in kinds else None,
        valid_range=_valid_range(variable),
        unsigned=_text(variable, "_Unsigned").lower() == "true",
        units=_text(variable, "units"),
        depth=_only_depth([*(coordinates[at] for at in others), *_auxiliaries(variable)]),
        legend=_legend(variable),
        date_bounds=_date_bounds(coordinates[others[kinds.index("time")]]) if "time" in kinds else (),
    )


def _date_bounds(coordinate: Any) -> tuple[tuple[str, str], ...]:
    name = _text(coordinate, "bounds") or _text(coordinate, "climatology")
    bounds = coordinate.group().variables.get(name) if name else None
    if bounds is None or bounds.shape != (coordinate.size, 2):
        return ()
    starts, ends = (_labels(coordinate, coordinate.size, bounds[:, end]) for end in (0, 1))
    return tuple(zip(starts, ends, strict=True))


def _only_depth(coordinates: Sequence[Any]) -> str:
    """A height is not one, since climate models give the same air temperature at 1.5 or 2 metres."""
    for coordinate in coordinates:
        if coordinate is not None and coordinate.size == 1 and _DEPTH_NAMES.fullmatch(coordinate.name):
            return _labels(coordinate, 1)[0]
    return ""


def _legend(variable: Any) -> Legend:
    codes, names = _as_read(variable, "flag_values"), _text(variable, "flag_meanings").split()
    return tuple(zip(map(int, codes), names, strict=True)) if len(codes) == len(names) else ()


def _axis(dimension: int, coordinate: Any) -> Axis:
    rotated = _text(coordinate, "standard_name").startswith("grid_l") or coordinate.name in ("rlon", "rlat")
    return Axis(dimension, _centres(coordinate), _text(coordinate, "units"), rotated)


def _centres(coordinate: Any) -> Floats:
    """A coordinate may give any point of its cell, such as a corner, and then its bounds say where the cell is."""
    values, bounds = np.array(coordinate[:], float), coordinate.group().variables.get(_text(coordinate, "bounds"))
    if bounds is None or bounds.shape != (len(values), 2) or len(values) < 2:
        return values
    shift = np.median(np.mean(bounds[:], axis=1) - values)  # the cells at a pole are often cut short
    return values + shift if abs(shift) <= np.median(np.abs(np.diff(values))) else values


def _auxiliaries(variable: Any) -> list[Any]:
    beside = variable.group().variables
    return [beside[name] for name in _text(variable, "coordinates").split() if name in beside]


def _plane(variable: Any) -> tuple[int, int] | None:
    """Which of its dimensions are y and x."""
    axes = [_axis_of(_coordinate(dimension)) for dimension in variable.get_dims()]
    return (axes.index("y"), axes.index("x")) if axes.count("x") == axes.count("y") == 1 else None


def _coordinate(dimension: Any) -> Any:
    """The variable that gives the place or date along a dimension, or None."""
    along = [variable for variable in dimension.group().variables.values() if variable.dimensions == (dimension.name,)]
    own = [variable for variable in along if variable.name == dimension.name]
    return next((variable for variable in (*own, *along) if _axis_of(variable)), own[0] if own else None)


def _axis_of(coordinate: Any) -> str | None:
    if coordinate is None:
        return None
    if " since " in _text(coordinate, "units"):
        return "time"
    attributes = (_text(coordinate, key) for key in ("units", "standard_name", "axis", "long_name"))
    return _axis_named(*attributes, coordinate.name)


def _axis_named(*words: str) -> str | None:
    return next((axis for word in words for axis, known in _AXIS_WORDS.items() if known.fullmatch(word)), None)


def _labels(coordinate: Any, count: int, values: Any = None) -> tuple[str, ...]:
    """Dates where the calendar allows, and otherwise the coordinate's values, or these others, with its units."""
    if coordinate is None:
        return tuple(map(str, range(1, count + 1)))
    values, units = np.atleast_1d(coordinate[...] if values is None else values), _text(coordinate, "units")
    with suppress(ValueError, OverflowError, TypeError, AttributeError):
        calendar = _text(coordinate, "calendar") or "standard"
        moments = [moment.isoformat(" ") for moment in np.array(netCDF4.num2date(values, units, calendar))]
        days = [moment.partition(" ")[0] for moment in moments]
        return tuple(days if len(set(days)) == count else moments)
    texts = [  # a date may be written as 20000116.5
        value if isinstance(value, str | bytes) else f"{value:.{7 if value < 1e6 else 15}g}"
        for value in values.tolist()
    ]
    return tuple(f"{text!s} {units if ' since ' in units else ''}".strip() for text in texts)


def _text(variable: Any, attribute: str) -> str:
    return str(getattr(variable, attribute, "")).strip()


def _numbers(variable: Any, attribute: str) -> Floats:
    try:
        return np.array(getattr(variable, attribute, ()), float).ravel()
    except ValueError:  # such as "NA"
        return np.empty(0)


def _as_read(variable: Any, attribute: str) -> Floats:
    """Numbers that stand for stored ones, which may be unsigned."""
    numbers = _numbers(variable, attribute)
    if _text(variable, "_Unsigned").lower() == "true" and variable.dtype.kind == "i":
        return numbers % 2 ** (8 * variable.dtype.itemsize)
    return numbers


def _valid_range(variable: Any) -> tuple[float, float]:
    """In stored numbers. Some files of packed integers state it in unpacked units, against the conventions."""
    stated = [np.asarray(getattr(variable, key, 0)) for key in ("valid_range", "valid_min", "valid_max")]
    packed = (_numbers(variable, "scale_factor") != 1).any() or _numbers(variable, "add_offset").any()
    if packed and variable.dtype.kind != "f" and any(limit.dtype.kind == "f" for limit in stated):
        return -np.inf, np.inf
    limits = _as_read(variable, "valid_range").tolist()
    if len(limits) != 2:
        low, high = _as_read(variable, "valid_min").tolist(), _as_read(variable, "valid_max").tolist()
        limits = [max(low, default=-np.inf), min(high, default=np.inf)]
    return (limits[0], limits[1]) if limits[0] < limits[1] else (-np.inf, np.inf)


class NetcdfCells:
    """An open variable. It reads as GDAL's datasets do, with the layers' no-data value in every missing cell."""

    def __init__(self, layer: Layer) -> None:
        self._layer = layer
        with _blaming(layer.path):
            self._file = _open(layer.path)
            self._variable = variable = self._file[layer.raster.address]
            variable.set_auto_maskandscale(False)
            self._plane = _plane(variable) or (0, 1)
            self._others = [at for at in range(variable.ndim) if at not in self._plane]
            self._counts = [variable.shape[at] for at in self._others]
            self._missing, (self._low, self._high) = self._missing_values(), _valid_range(variable)
            if isinstance(chunks := variable.chunking(), list):  # so that a row of chunks is decoded once
                across = math.ceil(layer.raster.grid.width / layer.raster.block[1])
                variable.set_var_chunk_cache((across + 1) * math.prod(chunks) * variable.dtype.itemsize)

    def _missing_values(self) -> np.ndarray:
        with np.errstate(invalid="ignore", over="ignore"):
            stated = _numbers(self._variable, "missing_value")
            stored = stated.astype(self._variable.dtype.newbyteorder("="))
        return stored[np.isclose(stored, stated)].view(self._layer.dtype)

    def read(self, bands: Sequence[int], window: windows.Window) -> list[np.ndarray]:
        return [self._band(band, window) for band in bands]

    def _band(self, band: int, window: windows.Window) -> np.ndarray:
        index = dict(zip(self._others, np.unravel_index(band - 1, self._counts), strict=True))
        index |= dict(zip(self._plane, window.toslices(), strict=True))
        with _blaming(self._layer.path):
            cells = self._variable[tuple(index[at] for at in sorted(index))]
        cells = cells.astype(cells.dtype.newbyteorder("="), copy=False).view(self._layer.dtype)
        if self._layer.nodata is not None:
            cells[np.isin(cells, self._missing) | (cells < self._low) | (cells > self._high)] = self._layer.nodata
        return cells.T if self._plane[0] > self._plane[1] else cells

    def close(self) -> None:
        with _LIBRARY:
            self._file.close()
