"""When records do not land where the variables are, say why."""

from collections.abc import Callable

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.arrays import Floats, Integers, Mask
from maxent_sdm.errors import InputError
from maxent_sdm.workflows.inputs.frame import Conversion, Frame, looks_projected
from maxent_sdm.workflows.inputs.site_table import SiteTable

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
