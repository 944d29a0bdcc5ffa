"""The coordinate system that a study works in, and bringing each table's coordinates into it."""

from dataclasses import dataclass

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats
from maxent_sdm.errors import InputError
from maxent_sdm.geo.distance import Geometry, are_degrees
from maxent_sdm.geo.grid import WGS84, Bounds, Grid
from maxent_sdm.records.points import Points

_FEWEST_DEGREES = 0.1


@dataclass(frozen=True)
class Frame:
    """A study's coordinate system, and its grid if the variables are rasters."""

    geometry: Geometry
    crs: str | None = None
    grid: Grid | None = None
    origin_is_a_place: bool = False
    """Whether (0, 0) is a real site, as it may be in a made-up landscape."""

    @property
    def assumed_crs(self) -> str | None:
        """Degrees are taken as WGS 84 where no system is stated."""
        return self.crs or (WGS84 if self.geometry.geographic else None)

    @classmethod
    def of_grid(cls, grid: Grid) -> "Frame":
        return cls(grid.geometry, grid.crs, grid)

    @classmethod
    def of_tables(cls, first: Points, crs: str | None) -> "Frame":
        """Without rasters: --crs, or the first table's own system, or degrees if it can be in degrees, or metres."""
        if (crs := crs or stated_crs(first)) is not None:
            is_in_it = stated_crs(first) in (crs, None) and looks_projected(first)
            return cls(geometry_in(crs, _bounds(first) if is_in_it else None), crs)
        if not looks_projected(first) if first.named_as_degrees else _share_of_degrees(first.x, first.y) > 0.99:
            return cls(Geometry())
        tell = notices.warn if first.named_as_degrees else notices.note
        tell(
            f"The coordinates of {first.label} are not degrees, so they are taken as metres. Give --crs to be sure.",
            "assumed-crs",
        )
        return cls(Geometry(0.001))


@dataclass(frozen=True)
class Conversion:
    """Takes a table's coordinates to the frame's, and gives NaN for those that are no place on Earth."""

    in_degrees: bool = False
    """Whether the table's coordinates are."""
    route: tuple[str, str] | None = None
    """The table's system and the frame's, if they differ."""

    @classmethod
    def into(cls, frame: Frame, points: Points, crs: str | None) -> "Conversion":
        """Work out the table's system from --crs and from its coordinates' names and sizes."""
        source, in_degrees = _own_system(points, frame, crs)
        return cls(in_degrees, _route(points, source, in_degrees, frame, crs))

    def __call__(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if self.in_degrees:
            possible = are_degrees(x, y)
            x, y = np.where(possible, x, np.nan), np.where(possible, y, np.nan)
        return (x, y) if self.route is None else transformed(x, y, *self.route)


def transformed(x: Floats, y: Floats, source: str, target: str) -> tuple[Floats, Floats]:
    """From one coordinate system to another. A study of tables in one system never pays for importing rasterio."""
    from maxent_sdm.layers.crs import transform_points

    return transform_points(x, y, source, target)


def _own_system(points: Points, frame: Frame, crs: str | None) -> tuple[str | None, bool]:
    """The table's coordinate system (None for the frame's own), and whether it is in degrees."""
    if stated := stated_crs(points):
        return stated, geometry_in(stated).geographic
    if crs is not None and geometry_in(crs).geographic:
        return crs, True
    if points.named_as_degrees and not looks_projected(points):
        if crs is not None:
            notices.note(
                f"{points.label} has longitudes and latitudes, so they are taken as WGS 84 and not as {crs}.",
                "assumed-crs",
            )
        elif frame.crs is None and not frame.geometry.geographic and _mostly_on_grid(points, frame):
            return None, False  # a made-up landscape, whose units are nothing in particular
        return None if frame.geometry.geographic else WGS84, True
    if crs is not None:
        return crs, False
    if points.named_as_degrees and frame.grid and not frame.geometry.geographic and _mostly_on_grid(points, frame):
        notices.warn(
            f"{points.label}: '{points.x_column.name}' and '{points.y_column.name}' do not hold degrees, so they are "
            "taken to be in the layers' coordinate system. Give --crs to be sure.",
            "assumed-crs",
        )
    _refuse_degrees_at_origin(points, frame)
    return None, frame.geometry.geographic


def stated_crs(points: Points) -> str | None:
    """The system that the table states, if it can be believed: GeoJSON claims degrees whatever it holds."""
    try:
        is_believable = points.crs and not (geometry_in(points.crs).geographic and looks_projected(points))
    except InputError:  # a local system, which says nothing about where on Earth the points are
        return None
    return points.crs if is_believable else None


def _refuse_degrees_at_origin(points: Points, frame: Frame) -> None:
    """Degrees that are taken as metres all land beside the projection's origin, which many a map includes."""
    if frame.grid is None or frame.crs is None or frame.geometry.geographic:
        return
    if looks_projected(points) or not _mostly_on_grid(points, frame):
        return
    if frame.grid.cells_of(*transformed(points.x[:1000], points.y[:1000], WGS84, frame.crs))[2].any():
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
        return None if in_degrees else (source, WGS84)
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
    return not (_mostly_degrees(points.x, points.y) or _mostly_degrees(points.y, points.x) or lost_decimals(points))


def lost_decimals(points: Points) -> bool:
    """Whether a good share of the longitudes and latitudes are degrees, and the rest are far too large to be."""
    if not points.named_as_degrees or not _FEWEST_DEGREES <= _share_of_degrees(points.x, points.y) < 1:
        return False
    sizes = np.maximum(np.abs(points.x), np.abs(points.y))[~are_degrees(points.x, points.y)]
    return bool((sizes >= 1000).sum() > (sizes < 1000).sum())


def _bounds(points: Points) -> Bounds:
    """Of most of the points, so that a mistyped one does not count."""
    (west, east), (south, north) = np.nanquantile([points.x, points.y], (0.01, 0.99), axis=1).T.tolist()
    return west, south, east, north


def geometry_in(crs: str, bounds: Bounds | None = None) -> Geometry:
    """Given the `bounds` of the ground, distances are true even where the projection stretches them."""
    if crs == WGS84:  # known without the slow import
        return Geometry()
    from maxent_sdm.layers.crs import geometry_of

    return geometry_of(crs, bounds)


def _share_of_degrees(x: Floats, y: Floats) -> float:
    known = np.isfinite(x + y) & ((x != 0) | (y != 0))
    return float((are_degrees(x, y) & known).sum() / known.sum()) if known.any() else 1.0


def _mostly_degrees(x: Floats, y: Floats) -> bool:
    return _share_of_degrees(x, y) > 0.5


def _mostly_on_grid(points: Points, frame: Frame) -> bool:
    if frame.grid is None:
        return False
    return bool(frame.grid.cells_of(points.x, points.y)[2].sum() > np.isfinite(points.x + points.y).sum() / 2)
