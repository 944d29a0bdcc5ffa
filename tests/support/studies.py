"""Distances and areas worked out by brute force, and files of zones."""

import numpy as np
import pyogrio.raw
import shapely

RADIUS_KM = 6371.0088


def great_circle_km(lon, lat, other_lon, other_lat):
    a, b, c, d = map(np.radians, (lon, lat, other_lon, other_lat))
    return (
        2 * RADIUS_KM * np.arcsin(np.sqrt(np.sin((d - b) / 2) ** 2 + np.cos(b) * np.cos(d) * np.sin((c - a) / 2) ** 2))
    )


def centres(transform, shape):
    rows, columns = np.indices(shape)
    return transform.c + transform.a * (columns + 0.5), transform.f + transform.e * (rows + 0.5)


def box_km2(west, south, east, north):
    """On the WGS 84 ellipsoid, by summing thin bands of latitude."""
    latitudes, e2 = np.radians(south + (north - south) * (np.arange(2000) + 0.5) / 2000), 0.00669437999014
    per_square_radian = 6378.137**2 * (1 - e2) * np.cos(latitudes) / (1 - e2 * np.sin(latitudes) ** 2) ** 2
    return per_square_radian.mean() * np.radians(north - south) * np.radians(east - west)


def write_zones(path, shapes, crs="EPSG:4326", **columns):
    values = [np.array(each, object if isinstance(each[0], str) else None) for each in columns.values()]
    pyogrio.raw.write(path, shapely.to_wkb(shapes), values, list(columns), geometry_type="Unknown", crs=crs)
    return path
