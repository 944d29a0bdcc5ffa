"""Names for the array and table types used throughout."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

Values = Mapping[str, Floats]
"""One-dimensional arrays of equal length, by variable name."""

X, Y = "\0x", "\0y"
"""The keys of the coordinates among `Values`, for a model with geography. No variable can have these names."""

Row = dict[str, Any]
"""One row of a result table. An undefined figure is NaN or None."""
