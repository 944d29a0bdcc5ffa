"""Coordinate systems: reading their names, and moving points between them."""

import functools
from typing import Any

import numpy as np
from rasterio.crs import CRS

from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.distance import Geometry
from maxent_sdm.errors import InputError
from maxent_sdm.layers.gdal import GDAL_ERRORS, gdal_settings

WGS84 = "EPSG:4326"
_POINTS_AT_ONCE = 2**16  # rasterio returns Python lists


@functools.lru_cache(maxsize=64)
def parse_crs(text: str) -> CRS:
    """From WKT, a PROJ string, or a code such as EPSG:32633 or 32633."""
    text = WGS84 if text.replace(" ", "").upper() == "WGS84" else text.strip()
    address = text.startswith(("/vsi", "http", "ftp"))  # GDAL would fetch it
    try:
        with gdal_settings():
            crs = None if address else CRS.from_user_input(f"EPSG:{text}" if text.isdecimal() else text)
    except (*GDAL_ERRORS, ValueError):
        crs = None
    if crs is None or not (crs.is_geographic or crs.is_projected):
        raise InputError(
            f"'{text[:200]}' is not a known coordinate system. Give --crs a code such as EPSG:4326 (longitude and "
            "latitude) or EPSG:32633 (UTM zone 33 north)."
        )
    return crs


def geometry_of(crs: str) -> Geometry:
    parsed = parse_crs(crs)
    return Geometry() if parsed.is_geographic else Geometry(parsed.linear_units_factor[1] / 1000)


def crs_name(crs: str | None) -> str:
    """A short name, for messages."""
    if crs is None:
        return "none stated"
    with gdal_settings():
        authority = parse_crs(crs).to_authority()
        return ":".join(authority) if authority else parse_crs(crs).to_proj4().replace(" +no_defs=True", "") or crs[:60]


def transform_points(x: Floats, y: Floats, from_crs: str, to_crs: str) -> tuple[Floats, Floats]:
    """Longitude or easting comes first in both. Points that are missing or cannot be transformed come back as NaN."""
    source, target = parse_crs(from_crs), parse_crs(to_crs)
    points = np.array([x, y], np.float64)
    if source == target:
        return points[0], points[1]
    usable = np.isfinite(points).all(axis=0)
    if source.is_geographic:
        usable &= (np.abs(points[0]) <= 540) & (np.abs(points[1]) <= 90)
    moved, positions = np.full_like(points, np.nan), np.flatnonzero(usable)
    with gdal_settings():
        for start in range(0, len(positions), _POINTS_AT_ONCE):
            part = positions[start : start + _POINTS_AT_ONCE]
            moved[:, part] = _transformed(points[:, part], source, target)
    moved[:, ~np.isfinite(moved).all(axis=0)] = np.nan
    return moved[0], moved[1]


def _transformed(points: Floats, source: CRS, target: CRS) -> Any:
    from rasterio._err import CPLE_NotSupportedError
    from rasterio.warp import transform

    try:
        return np.array(transform(source, target, points[0], points[1]))
    except CPLE_NotSupportedError as error:
        raise InputError(
            f"Coordinates cannot be converted from {crs_name(source.to_wkt())} to {crs_name(target.to_wkt())}. "
            "Check --crs, and the coordinate system of the layers."
        ) from error
    except GDAL_ERRORS:  # one point outside a projection's domain fails them all
        if points.shape[1] == 1:
            return np.full((2, 1), np.nan)
        return np.hstack([_transformed(half, source, target) for half in np.array_split(points, 2, axis=1)])
