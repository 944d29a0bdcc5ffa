"""The coordinate system that a study works in, and bringing each table's coordinates into it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.arrays import Floats, Integers, Mask
from maxent_sdm.data.distance import Geometry
from maxent_sdm.data.grid import Grid
from maxent_sdm.errors import InputError
from maxent_sdm.records.coordinates import Points
from maxent_sdm.records.site_table import SiteTable

_WGS84 = "EPSG:4326"
Conversion = Callable[[Floats, Floats], tuple[Floats, Floats]]
"""From a table's coordinates to the frame's; NaN for those that are no place on Earth."""


@dataclass(frozen=True)
class Frame:
    geometry: Geometry
    crs: str | None = None
    grid: Grid | None = None

    @property
    def assumed_crs(self) -> str | None:
        """Degrees are taken as WGS 84 where no system is stated."""
        return self.crs or (_WGS84 if self.geometry.geographic else None)

    @classmethod
    def of_grid(cls, grid: Grid) -> "Frame":
        return cls(grid.geometry, grid.crs, grid)

    @classmethod
    def of_tables(cls, first: Points, crs: str | None) -> "Frame":
        """Without rasters: --crs, or else degrees if the first table's coordinates can be degrees, or else metres."""
        if crs is not None:
            return cls(geometry_in(crs), crs)
        if not looks_projected(first) if first.named_as_degrees else _share_of_degrees(first.x, first.y) > 0.99:
            return cls(Geometry())
        tell = notices.warn if first.named_as_degrees else notices.note
        tell(f"The coordinates of {first.label} are not degrees, so they are taken as metres. Give --crs to be sure.")
        return cls(Geometry(0.001))


def bring_into(frame: Frame, table: SiteTable, crs: str | None, zero_is_a_place: bool = False) -> Conversion:
    """Set the table's `x` and `y`, and drop the rows that cannot have them."""
    points = table.points
    source, in_degrees = _own_system(points, frame, crs)
    route = _route(points, source, in_degrees, frame, crs)

    def convert(x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if in_degrees:
            possible = _are_degrees(x, y)
            x, y = np.where(possible, x, np.nan), np.where(possible, y, np.nan)
        if route is None:
            return x, y
        from maxent_sdm.layers.crs import transform_points

        return transform_points(x, y, *route)

    table.drop_without_coordinates()
    if in_degrees and not zero_is_a_place:
        table.fates.drop((points.x == 0) & (points.y == 0), "zero-coordinates")
    table.x, table.y = convert(np.where(table.fates.kept, points.x, np.nan), points.y)
    table.fates.drop(np.isnan(table.x), "impossible-coordinates")
    return convert


def _own_system(points: Points, frame: Frame, crs: str | None) -> tuple[str | None, bool]:
    """The table's coordinate system (None for the frame's own), and whether it is in degrees."""
    if crs is not None and geometry_in(crs).geographic:
        return crs, True
    if points.named_as_degrees and not looks_projected(points):
        if crs is not None:
            notices.note(f"{points.label} has longitudes and latitudes, so they are taken as WGS 84 and not as {crs}.")
        elif frame.crs is None and not frame.geometry.geographic and _mostly_on_grid(points, frame):
            return None, False  # a made-up landscape, whose units are nothing in particular
        return None if frame.geometry.geographic else _WGS84, True
    if crs is not None:
        return crs, False
    if points.named_as_degrees and frame.grid and not frame.geometry.geographic and _mostly_on_grid(points, frame):
        notices.warn(
            f"{points.label}: '{points.x_column.name}' and '{points.y_column.name}' do not hold degrees, so they are "
            "taken to be in the layers' coordinate system. Give --crs to be sure."
        )
    _refuse_degrees_at_origin(points, frame)
    return None, frame.geometry.geographic


def _refuse_degrees_at_origin(points: Points, frame: Frame) -> None:
    """Degrees that are taken as metres all land beside the projection's origin, which many a map includes."""
    if frame.grid is None or frame.crs is None or frame.geometry.geographic:
        return
    if looks_projected(points) or not _mostly_on_grid(points, frame):
        return
    from maxent_sdm.layers.crs import transform_points

    if frame.grid.cells_of(*transform_points(points.x[:1000], points.y[:1000], _WGS84, frame.crs))[2].any():
        raise InputError(
            f"{points.label}: '{points.x_column.name}' and '{points.y_column.name}' look like degrees, while the "
            "layers are projected. Add --crs EPSG:4326, or give --crs the layers' system if they are in that."
        )


def _route(
    points: Points, source: str | None, in_degrees: bool, frame: Frame, crs: str | None
) -> tuple[str, str] | None:
    if source is None or source == frame.crs:
        return None
    if frame.crs is not None:
        return source, frame.crs
    if frame.geometry.geographic:
        return None if in_degrees else (source, _WGS84)
    if not in_degrees:
        return None
    if crs is not None and source != crs:
        return source, crs
    others = "the layers" if frame.grid else "the other tables"
    raise InputError(
        f"{points.label} has longitudes and latitudes, but {others} are projected and do not state their coordinate "
        "system. Give that system with --crs, such as --crs EPSG:32633."
    )


def looks_projected(points: Points) -> bool:
    return not (_mostly_degrees(points.x, points.y) or _mostly_degrees(points.y, points.x))


def geometry_in(crs: str) -> Geometry:
    if crs == _WGS84:  # known without the slow import
        return Geometry()
    from maxent_sdm.layers.crs import geometry_of

    return geometry_of(crs)


def _are_degrees(x: Floats, y: Floats) -> Mask:
    return (np.abs(x) <= 360) & (np.abs(y) <= 90)


def _share_of_degrees(x: Floats, y: Floats) -> float:
    known = np.isfinite(x + y) & ((x != 0) | (y != 0))
    return float((_are_degrees(x, y) & known).sum() / known.sum()) if known.any() else 1.0


def _mostly_degrees(x: Floats, y: Floats) -> bool:
    return _share_of_degrees(x, y) > 0.5


def _mostly_on_grid(points: Points, frame: Frame) -> bool:
    if frame.grid is None:
        return False
    return bool(frame.grid.cells_of(points.x, points.y)[2].sum() > np.isfinite(points.x + points.y).sum() / 2)


Lands = Callable[[Floats, Floats], Mask]
"""Which of these coordinates of the frame lie where the variables are."""

_ROWS_TRIED = 2000


def check_placement(
    table: SiteTable, landed: Mask, missed: Mask, frame: Frame, convert: Conversion, lands: Lands
) -> None:
    """An error if the whole table is swapped or in another system, and a warning if only some rows look swapped."""
    if not missed.any():
        return
    points, good, bad = table.points, _sample(landed), _sample(missed)

    def swapped(rows: Integers) -> Mask:
        return lands(*convert(points.y[rows], points.x[rows])) if len(rows) else np.zeros(0, bool)

    rescued = swapped(bad)
    share = landed.sum() / (landed.sum() + missed.sum())
    share_swapped = (1 - share) * rescued.mean()
    if share_swapped > 0.25 and len(good):
        share_swapped += share * swapped(good).mean()
    if share_swapped > max(0.5, share + 0.25) and (rescued.sum() >= 3 or not len(good)):
        raise InputError(
            f"{table.label}: the coordinates look swapped. As given, {share:.0%} of the {table.noun}s lie "
            f"{_where(frame)}, and the other way round {share_swapped:.0%} do. Correct the header, or add "
            f"--x-column '{points.y_column.name}' --y-column '{points.x_column.name}'."
        )
    if not len(good):
        _explain_none(table, bad[0], frame, lambda x, y: lands(*convert(x, y)), bad)
        return
    near = among(points.x[good], points.y[good])(points.y[bad], points.x[bad])
    # Over half a globe of land, many a point at sea lands somewhere by chance when it is swapped.
    suspects = bad[rescued & near & (~table.fates.having("no-data")[bad] | (rescued.mean() >= 0.8))]
    if len(suspects):
        least = "at least " if len(bad) < missed.sum() else ""
        notices.warn(
            f"{table.label}: the coordinates of {least}{notices.counted(len(suspects), table.noun)} look swapped "
            f"(first on {table.line_of(suspects[0])}). They were not corrected; please check them."
        )


def among(x: Floats, y: Floats) -> Lands:
    """A test for lying within, or close to, the rectangle around these points."""
    margin = 0.1 * max(np.ptp(x), np.ptp(y))
    west, east, south, north = x.min() - margin, x.max() + margin, y.min() - margin, y.max() + margin
    return lambda x, y: (x >= west) & (x <= east) & (y >= south) & (y <= north)


def _explain_none(table: SiteTable, row: int, frame: Frame, lands: Lands, rows: Integers) -> None:
    points = table.points
    example = f"{table.line_of(row)} has {points.x[row]:.10g}, {points.y[row]:.10g}"
    if frame.geometry.geographic and looks_projected(points) and table.fates.having("impossible-coordinates").any():
        raise InputError(
            f"{table.label}: the coordinates are not degrees ({example}). If they are projected, give their system "
            "with --crs, such as --crs EPSG:32633. Otherwise check that their decimal points were not lost."
        )
    if frame.grid is None:
        notices.warn(
            f"{table.label}: no {table.noun} lies among the background points ({example}). Check that the tables "
            "have the same coordinate system."
        )
        return
    x, y = points.x[rows], points.y[rows]
    if not frame.geometry.geographic and not looks_projected(points) and not points.named_as_degrees:
        cause = "They look like degrees, while the layers are projected: add --crs EPSG:4326."
    elif table.fates.having("no-data").sum() > table.fates.having("off-grid").sum():
        cause = "Check the coordinates, or leave out the layers that have no data there with --exclude."
    elif any(lands(x * east, y * north).mean() > 0.5 for east, north in ((-1, 1), (1, -1), (-1, -1))):
        cause = "They would with another sign: west and south must be negative."
    else:
        cause = "Check that the layers cover the region, that x and y are not swapped, and whether --crs is needed."
    west, south, east, north = frame.grid.bounds
    raise InputError(
        f"{table.label}: no {table.noun} lies {_where(frame)} ({table.reasons()}). The layers span x {west:.10g} to "
        f"{east:.10g} and y {south:.10g} to {north:.10g}, and {example}. {cause}"
    )


def _where(frame: Frame) -> str:
    return "where the layers have data" if frame.grid else "in the region of the background"


def _sample(which: Mask) -> Integers:
    rows = np.flatnonzero(which)
    return rows if len(rows) <= _ROWS_TRIED else rows[np.linspace(0, len(rows) - 1, _ROWS_TRIED).astype(int)]
