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

Row = dict[str, Any]
"""One row of a result table. An undefined figure is NaN or None."""
