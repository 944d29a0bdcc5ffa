"""What the background shows to be wrong, or worth a hint, about the variables."""

from collections.abc import Sequence

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.arrays import Floats, Values
from maxent_sdm.data.sites import Variable
from maxent_sdm.io.tables.variables import check_class_count

_FEW_VALUES = 20
_HIGH_FILLS = (255, 999, 9999, 32767, 99999)


def warn_of_constant(name: str, on_rasters: bool) -> None:
    mask = " If it is a mask, give it as --study-area instead." if on_rasters else ""
    notices.warn(f"{name} is constant over the background, so it is left out.{mask}")


def check_variables(variables: Sequence[Variable], values: Values) -> None:
    first_with: dict[bytes, str] = {}
    maybe_classes = []
    for variable in variables:
        name, column = variable.name, values[variable.name]
        if (twin := first_with.setdefault(column.tobytes(), name)) != name:
            notices.warn(
                f"{twin} and {name} are identical over the background. Check that neither is a copy by mistake, or "
                f"add --exclude {name}."
            )
        if variable.categorical:
            check_class_count(name, len(set(column.tolist())))
        elif count := apparent_classes(column):
            maybe_classes.append((name, count))
        else:
            _warn_of_high_fill(name, column)
    for name, count in maybe_classes:
        notices.note(f"{name} has only {count} values, all whole. If they are classes, add --categorical {name}.")


def apparent_classes(values: Floats) -> int:
    """How many, if the values look like class codes, and otherwise 0."""
    if len(set(values[:200].tolist())) > _FEW_VALUES or not np.array_equal(values, np.round(values)):
        return 0
    count = len(set(values.tolist()))
    return count if 2 < count <= min(_FEW_VALUES, len(values) / 5) else 0


def _warn_of_high_fill(name: str, values: Floats) -> None:
    """These may well be real, so the readers leave them in."""
    top = values.max()
    if top in _HIGH_FILLS:
        others = values[values != top]
        if len(others) and top - others.max() > np.ptp(others) > 0:
            notices.warn(
                f"{name} is {top:g} at {notices.counted(len(values) - len(others), 'background site')}, far above its "
                f"other values. It is taken as real. If it marks missing data, add --nodata {top:g}."
            )
