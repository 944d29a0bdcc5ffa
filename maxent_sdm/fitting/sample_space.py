"""A set of sites with the presences added to it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from maxent_sdm.data.arrays import Integers
from maxent_sdm.data.ranking import Ranking
from maxent_sdm.data.sites import Sites


@dataclass(frozen=True, eq=False)
class SampleSpace:
    sites: Sites
    presences: Integers
    """For each presence, a position among `sites` that has its values."""
    original: Sites
    """The first of `sites`, which other species and refits share."""

    @classmethod
    def of(cls, sites: Sites, presences: Sites, *, add_all: bool = False) -> "SampleSpace":
        """Add the presences whose values no site has. As in Maxent, they are not compared with each other."""
        positions = sites.positions_of(presences)
        missing = np.flatnonzero((positions < 0) | add_all)
        positions[missing] = len(sites) + np.arange(len(missing))
        return cls(sites.followed_by(presences.take(missing)) if len(missing) else sites, positions, sites)

    @property
    def added(self) -> int:
        return len(self.sites) - len(self.original)

    def ranking(self, name: str) -> Ranking:
        known = _rankings(self.original)
        if name not in known:
            known[name] = Ranking.of(self.original.values[name])
        return known[name].followed_by(self.sites.values[name][len(self.original) :])


@lru_cache(maxsize=2)  # a background and a target group; with buffers, every species has its own
def _rankings(sites: Sites) -> dict[str, Ranking]:
    return {}
