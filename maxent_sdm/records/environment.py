"""What a table's rows are placed among: variables that can be sampled at any of them, from rasters or from columns."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from maxent_sdm.arrays import Floats, Integers, Mask, Values
from maxent_sdm.data.hashing import Hashes, fingerprints
from maxent_sdm.data.periods import Period
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.records.frame import Frame
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.table import Cells

if TYPE_CHECKING:
    from maxent_sdm.layers.study_area import StudyArea


class Rows(NamedTuple):
    """Where an environment is sampled."""

    x: Floats
    y: Floats
    used: Mask
    """The other rows cost no reading, and can cause no error."""
    cells: Cells
    """The rows' own table, which may carry the variables."""
    period: Integers | None = None
    """Positions among the environment's `periods`, if it has any."""


@dataclass(frozen=True, eq=False)
class Places:
    """A sample: the variables at the centres of the cells that hold some rows, or else at the rows' own points."""

    x: Floats
    y: Floats
    of_row: Integers
    """Each row's position in `x` and `y`. It may be -1 for a row that is not used."""
    values: Values = field(default_factory=dict)
    """NaN where a variable is missing."""
    area: Floats | None = None
    """Of each cell, if sites are weighted by it."""
    period: Integers | None = None
    """With dated layers, a place is a cell in a period."""

    @cached_property
    def keys(self) -> Hashes:
        """Equal for places whose coordinates, and any periods, are equal."""
        return fingerprints((self.x, self.y) if self.period is None else (self.x, self.y, self.period.astype(float)))


class KnownEffort(Protocol):
    """Sampling effort that the user supplies."""

    source: str
    """The file or column that holds it, as messages name it."""
    files: tuple[Path, ...]

    def name_in(self, column: Column | None) -> str:
        """What records.csv gives as the layer of a row that has no effort."""

    def at(self, places: Places, used: Mask, column: Column | None) -> Floats:
        """For each row of a table, given any column of effort that it has. NaN where it is unknown."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Environment:
    """This one has no variables. Its subclasses read them from rasters or from columns."""

    frame: Frame = Frame(Geometry())  # noqa: RUF009  (frozen)
    study_area: StudyArea | None = None
    effort: KnownEffort | None = None
    periods: tuple[Period, ...] = ()
    """In order of time. Without any, the variables never change."""

    @property
    def names(self) -> tuple[str, ...]:
        """Of the variables."""
        return ()

    @property
    def quantities(self) -> tuple[str, ...]:
        """The names of the variables that are not classes."""
        return ()

    @property
    def files(self) -> tuple[Path, ...]:
        """Those that hold the variables, apart from any table's own."""
        return ()

    def sample(self, rows: Rows) -> Places:
        return Places(rows.x, rows.y, np.arange(len(rows.x)))
