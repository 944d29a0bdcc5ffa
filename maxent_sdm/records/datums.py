"""Bring longitudes and latitudes from the datum that each row states to WGS 84."""

import re

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats
from maxent_sdm.geo.distance import are_degrees
from maxent_sdm.geo.grid import WGS84
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column

_AS_WGS84 = re.compile(r".*(wgs(19)?84|4326).*|unknown|notrecorded.*")
_LEAST_SHIFT = 2e-5  # degrees, or about 2 m


def in_wgs84(x: Floats, y: Floats, datums: Column) -> tuple[Floats, Floats] | None:
    """None if no point moves. A datum that PROJ does not know is taken as WGS 84."""
    labels = datums.labels()
    labels = labels.merged(map(_system_named, labels.names))
    if not labels.names:
        return None
    from maxent_sdm.layers.crs import transform_points  # slow to import

    moved, possible = np.array([x, y]), are_degrees(x, y) & ((x != 0) | (y != 0))
    for code, system in enumerate(labels.names):
        rows = (labels.codes == code) & possible
        moved[:, rows] = transform_points(x[rows], y[rows], system, WGS84)
    count = int((np.hypot(*(moved - (x, y))) > _LEAST_SHIFT).sum())
    if not count:
        return None
    notices.decide(
        f"The coordinates of {notices.counted(count, 'row')} were converted to WGS 84 from their stated datum "
        f"({notices.listed(labels.names, 3)}).",
        f"If they are in WGS 84 already, delete the column '{datums.name}' of {datums.table.label}.",
        "converted-datum",
    )
    return moved[0], moved[1]


def _system_named(datum: str) -> str:
    """Nothing for WGS 84, and for text that names no datum."""
    if _AS_WGS84.fullmatch(headers.key(datum)):
        return ""
    from maxent_sdm.layers.datums import system_of_datum  # slow to import

    return system_of_datum(datum) or ""
