"""A set of sites with the presences added to it."""

from dataclasses import dataclass

import numpy as np

from maxent_sdm.data.arrays import Integers
from maxent_sdm.data.sites import Sites


@dataclass(frozen=True, eq=False)
class SampleSpace:
    sites: Sites
    presences: Integers
    """For each presence, a position among `sites` that has its values."""
    added: int
    """How many of the last sites are added presences."""

    @classmethod
    def of(cls, sites: Sites, presences: Sites, *, add_all: bool = False) -> "SampleSpace":
        """Add the presences whose values no site has. As in Maxent, they are not compared with each other."""
        positions = sites.positions_of(presences)
        missing = np.flatnonzero((positions < 0) | add_all)
        positions[missing] = len(sites) + np.arange(len(missing))
        return cls(sites.followed_by(presences.take(missing)) if len(missing) else sites, positions, len(missing))
