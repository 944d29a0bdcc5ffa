"""What the background shows to be wrong, or worth a hint, about the variables."""

from collections.abc import Sequence

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.arrays import Values
from maxent_sdm.data.sites import Variable
from maxent_sdm.io.tables.variables import check_class_count

_FEW_VALUES = 20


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
        elif len(set(column[:200].tolist())) <= _FEW_VALUES:
            seen = set(column.tolist())
            if 2 < len(seen) <= min(_FEW_VALUES, len(column) / 5) and np.array_equal(column, np.round(column)):
                maybe_classes.append((name, len(seen)))
    for name, count in maybe_classes:
        notices.note(f"{name} has only {count} values, all whole. If they are classes, add --categorical {name}.")
