"""The geodetic datums that PROJ knows, by the names that people give them."""

import re
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

from rasterio._env import get_proj_data_search_paths  # no public call finds it on every kind of installation

_NAMES = """
    WITH crs AS (SELECT * FROM geodetic_crs WHERE auth_name = 'EPSG' AND type = 'geographic 2D')
    SELECT 0, code, code FROM crs
    UNION SELECT 0, code, name FROM crs WHERE NOT deprecated
    UNION SELECT 1, crs.code, datum.name FROM crs JOIN geodetic_datum AS datum
        ON datum.auth_name = 'EPSG' AND datum.code = datum_code WHERE NOT crs.deprecated
    UNION SELECT 2, crs.code, alt_name FROM crs JOIN alias_name AS alias
        ON table_name = 'geodetic_datum' AND alias.auth_name = 'EPSG' AND alias.code = datum_code
        WHERE NOT crs.deprecated
"""


def system_of_datum(datum: str) -> str | None:
    """The longitude and latitude on a datum, such as EPSG:4267 for NAD27. None for text that names no datum."""
    code = re.search(r"(?i)epsg\D{0,3}(\d{4})\b", datum)
    spellings = [code[1]] if code else [datum, *re.split("[()]", datum)]
    found = next(filter(None, (_codes().get(_key(name)) for name in spellings)), None)
    return f"EPSG:{found}" if found else None


def _key(name: str) -> str:
    """Equal for NAD27, NAD 1927 and D_NAD_1927."""
    letters = re.sub(r"^(d|gcs)_|\b(of|datum)\b|[\W_]", "", name.casefold())
    return re.sub(r"(?<=\D)19(?=\d\d$)", "", letters)


@cache
def _codes() -> dict[str, int]:
    """The code for each name in PROJ's database. A system's own name goes before an alias, then the lowest code."""
    names = []
    for path in (Path(folder, "proj.db").absolute() for folder in get_proj_data_search_paths()):
        if path.is_file():
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
                names += [(rank, int(code), _key(str(name))) for rank, code, name in database.execute(_NAMES)]
    return {key: code for _, code, key in sorted(names, reverse=True) if key}
