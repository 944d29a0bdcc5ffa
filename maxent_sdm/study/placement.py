"""Place a table's rows in a study's environment, and check that they land where the variables are."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Integers, Mask
from maxent_sdm.errors import InputError, stop
from maxent_sdm.records.account import FLAGGED
from maxent_sdm.records.environment import Environment
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.frame import Conversion, looks_projected, lost_decimals
from maxent_sdm.records.records import Records, RecordTable
from maxent_sdm.records.rules import rules_for
from maxent_sdm.records.screening import drops_in_brief, screen

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack

Region = Callable[[Floats, Floats], Mask]
"""Says which coordinates lie in it."""

_ROWS_TRIED = 2000
_NEED_PLACES = ("no-coordinates", "impossible-coordinates")


def place(table: RecordTable, environment: Environment, crs: str | None, filters: Filters) -> Records:
    """Bring a table into the environment's coordinate system, and apply the rules for its role."""
    if not table.points.are_places:
        return screen(
            table, environment, (rule for rule in rules_for(table.role) if rule.status not in _NEED_PLACES), filters
        )
    conversion = Conversion.into(environment.frame, table.points, crs)
    return screen(table, environment, rules_for(table.role), filters, conversion)


def refuse_costly_layers(records: Records, stack: "LayerStack") -> None:
    """Stop if a layer lacks over half of the records that the other layers cover, as the study would shrink to it."""
    account, lacking = records.account, {}
    used = int(account.having("kept", "in-survey", "duplicate", "thinned", "no-effort").sum())
    gaps = np.flatnonzero(account.having("no-data"))
    # The layers are cut to their overlap. With a study area, the user has said where the study ends.
    beyond = np.flatnonzero(account.having("off-grid")) if records.environment.study_area is None else gaps[:0]
    if len(gaps) + len(beyond) <= used:
        return
    for layer in stack.layers:
        is_outside = np.ones(len(beyond), bool)
        if stack.shifts[layer.name] is not None:
            is_outside = ~layer.raster.grid.cells_of(records.x[beyond], records.y[beyond])[2]
        lacking[layer.name] = np.append(np.isnan(records.values[layer.name][records.places.of_row[gaps]]), is_outside)
    covered = ~np.logical_and.reduce(list(lacking.values()))
    total, costs = used + int(covered.sum()), {name: int((lacks & covered).sum()) for name, lacks in lacking.items()}
    costly = [layer for layer in stack.layers if costs[layer.name] > total / 2]
    if costly:
        names, most = [layer.name for layer in costly], max(costs.values())
        stop(
            f"{records.table.label}: {most:,} of the {total:,} records that other layers cover have no value in "
            f"{notices.listed(names, 6)}, so the model would see only a part of the range. Add --exclude "
            f"{','.join(names)}. If that part is what you mean to study, give its outline with --study-area."
        )


def anywhere(x: Floats, y: Floats) -> Mask:
    return np.isfinite(x)


def rectangle_around(x: Floats, y: Floats) -> Region:
    """The rectangle that holds these points, with a margin."""
    margin = 0.1 * max(np.ptp(x), np.ptp(y))
    west, east, south, north = x.min() - margin, x.max() + margin, y.min() - margin, y.max() + margin
    return lambda x, y: (x >= west) & (x <= east) & (y >= south) & (y <= north)


class PlacementCheck:
    """Looks for a mistake in the coordinates behind the rows that miss the `region` where the variables are.

    `landed` says which rows lie in the region, where that is already known.
    """

    def __init__(self, records: Records, region: Region, landed: Mask | None = None) -> None:
        self._records, self._region = records, region
        self._table, self._points, self._frame = records.table, records.table.points, records.environment.frame
        landed = region(records.x, records.y) if landed is None else landed.copy()
        if (unread := records.account.having(FLAGGED, "no-date", "no-layers-for-date", "outside-study-area")).any():
            landed[unread] = region(records.x[unread], records.y[unread])
        missed = (~np.isnan(records.x) & ~landed) | records.account.having("impossible-coordinates")
        self._landed_count, self._missed_count = int(landed.sum()), int(missed.sum())
        self._landed, self._missed = _sample(landed), _sample(missed)

    def run(self) -> None:
        """An error if the whole table is swapped or in another system, and a warning if some rows look swapped."""
        if not self._missed_count:
            return
        x_name, y_name = self._points.x_column.name, self._points.y_column.name
        if x_name == y_name or self._points.crs:
            self.refuse_swapped("Correct the file: x is the longitude, and y the latitude.")
        else:
            self.refuse_swapped(f"Correct the header, or add --x-column '{y_name}' --y-column '{x_name}'.")
        if self._landed_count:
            self._warn_of_swapped_rows()
            self._check_for_lost_decimals()
        else:
            self._explain_why_none_landed()

    def refuse_swapped(self, fix: str) -> None:
        """An error if clearly more rows land with x and y the other way round."""
        if not self._missed_count:
            return
        share = self._landed_count / (self._landed_count + self._missed_count)
        share_swapped = (1 - share) * self._rescued.mean()
        if share_swapped > 0.25 and self._landed_count:
            share_swapped += share * self._land_swapped(self._landed).mean()
        if share_swapped > max(0.5, share + 0.25) and (self._rescued.sum() >= 3 or not self._landed_count):
            raise InputError(
                f"{self._table.label}: the coordinates look swapped. As given, {share:.0%} of the "
                f"{self._table.noun}s lie {self._where}, and the other way round {share_swapped:.0%} do. {fix}"
            )

    @cached_property
    def _rescued(self) -> Mask:
        """Which of the missed rows land when they are swapped."""
        return self._land_swapped(self._missed)

    def _land_swapped(self, rows: Integers) -> Mask:
        return self._land(self._points.y[rows], self._points.x[rows])

    def _land(self, x: Floats, y: Floats) -> Mask:
        return self._region(*self._records.conversion(x, y))

    @property
    def _where(self) -> str:
        return "where the layers have data" if self._frame.grid else "in the region of the background"

    def _warn_of_swapped_rows(self) -> None:
        table, x, y, missed = self._table, self._points.x, self._points.y, self._missed
        suspect = self._rescued & rectangle_around(x[self._landed], y[self._landed])(y[missed], x[missed])
        if self._frame.grid and self._rescued.mean() < 0.8:
            # Over half a globe of land, many a point at sea lands somewhere by chance when it is swapped.
            suspect &= ~self._records.account.having("no-data")[missed]
        suspect &= ~self._records.account.having(FLAGGED)[missed]
        if suspect.any():
            least = "at least " if len(missed) < self._missed_count else ""
            notices.warn(
                f"{table.label}: the coordinates of {least}{notices.counted(int(suspect.sum()), table.noun)} look "
                f"swapped (first on {table.line_of(missed[suspect][0])}). They were not corrected; please check them.",
                "swapped-coordinates",
            )

    def _check_for_lost_decimals(self) -> None:
        """A fit is refused if most rows are lost in this way."""
        if not self._records.conversion.in_degrees or not lost_decimals(self._points):
            return
        text = (
            f"{self._table.label}: some coordinates are far too large to be degrees. They may have lost their decimal "
            "points in a spreadsheet, or be in metres. Correct those rows, or delete them."
        )
        lost = self._records.account.having("impossible-coordinates").sum()
        if lost > self._landed_count and self._records.environment.names:
            stop(text)
        else:
            notices.warn(text, "lost-decimal-points")

    def _explain_why_none_landed(self) -> None:
        table, points, frame, row = self._table, self._points, self._frame, self._missed[0]
        example = f"{table.line_of(row)} has {points.x[row]:.10g}, {points.y[row]:.10g}"
        impossible = self._records.account.having("impossible-coordinates").any()
        if frame.geometry.geographic and looks_projected(points) and impossible:
            raise InputError(
                f"{table.label}: the coordinates are not degrees ({example}). If they are projected, give their system "
                "with --crs, such as --crs EPSG:32633. Otherwise check that their decimal points were not lost."
            )
        if frame.grid is None:
            notices.warn(
                f"{table.label}: no {table.noun} lies among the background points ({example}). Check that the tables "
                "have the same coordinate system.",
                "outside-background",
            )
            return
        west, south, east, north = frame.grid.bounds
        raise InputError(
            f"{table.label}: no {table.noun} lies {self._where} ({drops_in_brief(self._records)}). The layers span x "
            f"{west:.10g} to {east:.10g} and y {south:.10g} to {north:.10g}, and {example}. {self._likely_cause()}"
        )

    def _likely_cause(self) -> str:
        points, counts = self._points, self._records.account.counts()
        if not self._frame.geometry.geographic and not looks_projected(points) and not points.named_as_degrees:
            return "They look like degrees, while the layers are projected: add --crs EPSG:4326."
        if counts.get("no-data", 0) > counts.get("off-grid", 0):
            return "Check the coordinates, or leave out the layers that have no data there with --exclude."
        x, y = points.x[self._missed], points.y[self._missed]
        if any(self._land(x * east, y * north).mean() > 0.5 for east, north in ((-1, 1), (1, -1), (-1, -1))):
            return "They would with another sign: west and south must be negative."
        return "Check that the layers cover the region, that x and y are not swapped, and whether --crs is needed."


def _sample(which: Mask) -> Integers:
    rows = np.flatnonzero(which)
    return rows if len(rows) <= _ROWS_TRIED else rows[np.linspace(0, len(rows) - 1, _ROWS_TRIED).astype(int)]
