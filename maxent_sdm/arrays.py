"""Names for the array and table types used throughout."""

import sys
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
"""A number that a stored file must hold as neither NaN nor infinity."""

Values = Mapping[str, Floats]
"""One-dimensional arrays of equal length, by variable name."""

X, Y = "\0x", "\0y"
"""The keys of the coordinates among `Values`, for a model with geography. No variable can have these names."""

Row = dict[str, Any]
"""One row of a result table. An undefined figure is NaN or None."""
