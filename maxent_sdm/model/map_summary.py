"""What a fit's map showed."""

import math

from msgspec import Struct


class MapSummary(Struct, frozen=True):
    """Of the range at the threshold p10, over all the layers. NaN where it is not known."""

    novel_share: float = math.nan
    """The part that lies outside the training conditions."""
    range_km2: float = math.nan
    in_training_area_km2: float = math.nan
    """Only for a fit whose background was limited by --buffer or --study-area."""
