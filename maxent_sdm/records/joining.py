"""Join the records of several files, each read by its own column names, into one table."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from maxent_sdm.errors import stop
from maxent_sdm.geo.grid import WGS84
from maxent_sdm.notices import listed
from maxent_sdm.records.frame import geometry_in, looks_projected, stated_crs, transformed
from maxent_sdm.records.points import Points
from maxent_sdm.records.presence import Absences
from maxent_sdm.records.records import RecordTable
from maxent_sdm.records.species import one_spelling
from maxent_sdm.tables.column import Labels
from maxent_sdm.tables.table import Cells, Table


def join_records(
    table: Table, parts: Sequence[RecordTable], variables: Collection[int], crs: str | None
) -> RecordTable:
    """The records of the `parts` of a table. Columns pair by their purpose, and the `variables` by their names."""
    positions = {at: [part.cells.table.find(table.names[at]) for part in parts] for at in variables}
    purposes = dict.fromkeys(purpose for part in parts for purpose in part.columns)
    columns = dict(zip(purposes, count(len(table.names))))
    positions |= {at: [part.columns.get(purpose) for part in parts] for purpose, at in columns.items()}
    cells = Cells.joined(table, [part.cells for part in parts], positions)

    points = Points.nowhere(cells)
    if "x" in columns:
        own = _in_one_system([part.points for part in parts], crs)
        points = Points(
            np.concatenate([part.x for part in own]),
            np.concatenate([part.y for part in own]),
            np.concatenate([part.unreadable for part in own]),
            cells[columns["x"]],
            cells[columns["y"]],
            any(part.named_as_degrees for part in own),
            next(filter(None, map(stated_crs, own)), None),
            private=np.concatenate(
                [np.zeros(len(part.x), bool) if part.private is None else part.private for part in own]
            ),
        )
    species = one_spelling(Labels.joined(part.species for part in parts))
    return RecordTable(parts[0].role, cells, columns, points, species, _joined_absences(parts))


def _in_one_system(parts: list[Points], crs: str | None) -> list[Points]:
    """The points as they are if they share a coordinate system, and otherwise as longitudes and latitudes."""
    if len({points.zones for points in parts if points.zones}) > 1:
        labels = listed(points.label for points in parts if points.zones)
        stop(f"{labels} state different UTM zones. Convert their coordinates to longitude and latitude.")
    systems = [_system_of(points, crs) for points in parts]
    if len(set(systems)) == 1:
        return parts
    if unknown := [points.label for points, system in zip(parts, systems, strict=True) if system is None]:
        stop(
            f"The coordinates of {listed(unknown)} are not degrees, and may be in another system than those of the "
            "other files. Give their system with --crs, such as --crs EPSG:32633."
        )
    converted = []
    for points, system in zip(parts, systems, strict=True):
        x, y = (points.x, points.y) if system in (WGS84, None) else transformed(points.x, points.y, system, WGS84)
        converted.append(replace(points, x=x, y=y, named_as_degrees=True, crs=WGS84))
    return converted


def _system_of(points: Points, crs: str | None) -> str | None:
    """None for projected coordinates whose system nobody has stated."""
    if stated := stated_crs(points):
        return stated
    if looks_projected(points):
        return crs
    if crs is not None and (geometry_in(crs).geographic or not points.named_as_degrees):
        return crs
    return WGS84


def _joined_absences(parts: Sequence[RecordTable]) -> Absences | None:
    """Every row of a file without a presence column is a presence."""
    sources = dict.fromkeys(part.absences.source for part in parts if part.absences)
    if not sources:
        return None
    marks = [
        (part.absences.absent, part.absences.unmarked) if part.absences else np.zeros((2, len(part)), bool)
        for part in parts
    ]
    absent, unmarked = np.hstack(marks)
    return Absences(absent, unmarked, " or ".join(sources))
