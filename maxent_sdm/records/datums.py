"""Bring longitudes and latitudes from the datum that each row states to WGS 84."""

import re
from collections import defaultdict
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats
from maxent_sdm.geo.distance import are_degrees
from maxent_sdm.geo.grid import WGS84
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column

_AS_WGS84 = re.compile(r".*(wgs(19)?84|4326).*|[\d]{5,}|unknown|notrecorded.*")
_LEAST_SHIFT = 2e-5  # degrees, or about 2 m
_NAMES = """
    WITH crs AS (SELECT * FROM geodetic_crs WHERE auth_name = 'EPSG' AND type = 'geographic 2D')
    SELECT code, code FROM crs
    UNION SELECT name, code FROM crs WHERE NOT deprecated
    UNION SELECT datum.name, crs.code FROM crs JOIN geodetic_datum AS datum
        ON datum.auth_name = 'EPSG' AND datum.code = datum_code WHERE NOT crs.deprecated
    UNION SELECT alt_name, crs.code FROM crs JOIN alias_name AS alias
        ON table_name = 'geodetic_datum' AND alias.auth_name = 'EPSG' AND alias.code = datum_code
        WHERE NOT crs.deprecated
"""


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
    """Its EPSG code, or nothing for WGS 84 and for text that names no datum."""
    if _AS_WGS84.fullmatch(headers.key(datum)):
        return ""
    code = re.search(r"(?i)epsg\D{0,3}(\d{4})\b", datum)
    spellings = [code[1]] if code else [datum, *re.split("[()]", datum)]
    found = next(filter(None, (_known_datums().get(_datum_key(name)) for name in spellings)), None)
    return f"EPSG:{found}" if found else ""


def _datum_key(name: str) -> str:
    """Equal for NAD27, NAD 1927 and D_NAD_1927."""
    return re.sub(r"(?<=\D)19(?=\d\d$)", "", headers.key(re.sub(r"(?i)^(D|GCS)_|\b(of|datum)\b", "", name)))


@cache
def _known_datums() -> dict[str, int]:
    """The code for each name in PROJ's database. Of one datum's systems, the usual one has the lowest code."""
    import sqlite3

    from rasterio._env import get_proj_data_search_paths

    codes = defaultdict(list)
    for path in [Path(folder, "proj.db") for folder in get_proj_data_search_paths()]:
        if path.is_file():
            with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
                for name, code in database.execute(_NAMES):
                    codes[_datum_key(str(name))].append(int(code))
    return {key: min(found) for key, found in codes.items() if key}
