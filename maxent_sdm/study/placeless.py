"""Studies whose tables hold values but no places: they have no coordinates, or only stand-ins for them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from maxent_sdm import notices
from maxent_sdm.errors import InputError
from maxent_sdm.records.points import Points
from maxent_sdm.records.records import RecordTable
from maxent_sdm.settings.combinations import changed_options
from maxent_sdm.settings.options import flag
from maxent_sdm.settings.settings import Settings
from maxent_sdm.tables import headers

_NEED_PLACES = ("study_area", "buffer", "thin", "bias_grid", "block_size", "geography")
_FEWEST_TO_TELL = 10


def options_needing_places(settings: Settings) -> list[str]:
    return [flag(name) for name in _NEED_PLACES if name in changed_options(settings)]


def why_placeless(table: RecordTable) -> str | None:
    """What a message says after the table's name. None for a table of real places."""
    points = table.points
    if not points.are_places:
        return "has no coordinates"
    x, y = (axis[np.isfinite(points.x + points.y)] for axis in (points.x, points.y))
    columns = f"'{points.x_column.name}' and '{points.y_column.name}'"
    if not len(x):
        return None if points.unreadable.any() else f"has nothing in {columns}"
    # R's dismo and ENMeval fill both with 1, 2, 3 and so on when they hand Maxent a table of values.
    is_telling = len(x) >= _FEWEST_TO_TELL or (len(x) > 1 and np.array_equal(x, np.arange(len(x)) + 1))
    if not is_telling or np.ptp(x - y) or (x % 1).any() or (y % 1).any():
        return None
    if not np.ptp(x):
        return f"has the same numbers in {columns} in every row"
    return f"has row numbers in {columns}, which are not places" if x[0] == y[0] or (np.diff(x) == 1).all() else None


def lack_places(tables: Sequence[RecordTable], needing_places: Sequence[str], for_niches: bool) -> bool:
    """Whether any of a study's tables does, so that all must do without. The user is told what follows from that."""
    reasons = {table.label: why_placeless(table) for table in tables}
    lacking = [table for table in tables if reasons[table.label]]
    if not lacking:
        return False
    cause = f"{lacking[0].label} {reasons[lacking[0].label]}"
    fix = "If it does have coordinates, name them with --x-column and --y-column."
    if needing_places:
        raise InputError(f"{cause}, and {needing_places[0]} needs the place of every row. Leave it out. {fix}")
    # Coordinates that went unnoticed may have become variables.
    has_one_axis = not lacking[0].points.are_places and any(
        (axis := headers.axis_of(name)) and axis[1] for name in lacking[0].cells.table.names
    )
    if for_niches:
        consequence = "equivalency is not tested, since clusters of records would pass for a difference in niche"
    else:
        consequence = "any folds are random, which gives higher scores than spatial folds"
    (notices.warn if has_one_axis or len(lacking) < len(tables) else notices.note)(
        f"{cause}. Only the values are used: every row counts, even if it repeats another, and {consequence}. {fix}",
        "no-places",
    )
    return True


def without_places(table: RecordTable) -> RecordTable:
    columns = {purpose: position for purpose, position in table.columns.items() if purpose not in ("x", "y")}
    return replace(table, columns=columns, points=Points.nowhere(table.cells))
