"""The options that leave records out, and the search for records that repeat or crowd each other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from maxent_sdm.arrays import Floats, Mask
from maxent_sdm.data.hashing import Hashes
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.settings.choices import parse_years
from maxent_sdm.settings.options import PathLike
from maxent_sdm.settings.settings import Settings

RENAME_ONE = "Rename or delete one of them"


@dataclass(frozen=True, kw_only=True)
class Filters:
    """Which records are to be used. Without arguments, it keeps every record that can be."""

    species: Sequence[str] = ()
    years: tuple[float, float] | None = None
    year_column: str | None = None
    dated: bool = False
    """Whether the dates are read even without `years`."""
    max_uncertainty: float | None = None
    merge_names: bool = False
    synonyms: PathLike | None = None
    drop: Sequence[str] = ()
    """The flags whose records are dropped."""
    always_drop: Sequence[str] = ()
    """Those of them that the user named, which are dropped whatever the size of the cells."""
    cleans: bool = False
    """Whether introduced and vagrant records are left out of the extents."""
    drop_rows: Sequence[int] = ()
    survey_alone: bool = False
    """Whether records.csv, and so `drop_rows`, is about the survey."""
    keep_duplicates: bool = False
    thin: float | None = None
    seed: int = 0

    @classmethod
    def from_settings(cls, settings: Settings) -> Filters:
        return cls(
            species=settings.species,
            years=None if settings.years is None else parse_years(settings.years),
            year_column=settings.year_column,
            dated=settings.dated,
            max_uncertainty=settings.max_uncertainty,
            merge_names=settings.merges_names,
            synonyms=settings.synonyms,
            drop=settings.dropped_flags,
            always_drop=settings.drop,
            cleans=settings.clean is not False,
            drop_rows=settings.drop_rows,
            survey_alone=not settings.occurrences,
            keep_duplicates=settings.keep_duplicates,
            thin=settings.thin,
            seed=settings.seed,
        )


def repeats(keys: Hashes) -> Mask:
    """Which keys have appeared earlier."""
    order = np.argsort(keys)
    ordered = keys[order]
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
    repeated = np.ones(len(keys), bool)
    if len(keys):
        repeated[np.minimum.reduceat(order, starts)] = False
    return repeated


def crowded(x: Floats, y: Floats, km: float, geometry: Geometry) -> Mask:
    """Going through the records in order, those that lie nearer than `km` to one that was kept."""
    from scipy.spatial import KDTree

    points, radius = geometry.points(x, y), geometry.chord(km) * (1 - 1e-9)
    dropped = np.zeros(len(x), bool)
    if len(x) < 2:
        return dropped
    tree = KDTree(points)
    has_neighbour = np.isfinite(tree.query(points, k=[2], distance_upper_bound=radius)[0][:, 0])
    for index in np.flatnonzero(has_neighbour).tolist():
        if not dropped[index]:
            dropped[tree.query_ball_point(points[index], radius)] = True
            dropped[index] = False
    return dropped
