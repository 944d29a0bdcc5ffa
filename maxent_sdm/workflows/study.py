"""Everything that a fit reads from its input files."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from maxent_sdm.data.sites import Sites, TrainingData, Variable

if TYPE_CHECKING:
    from maxent_sdm.io.rasters.stack import LayerStack
    from maxent_sdm.workflows.records import RecordFates

FEWEST_RECORDS = 2


@dataclass(frozen=True, eq=False)
class SpeciesData:
    """Species that have the same background or target group hold the very same `Sites` object."""

    name: str
    folder: str
    data: TrainingData
    """It may hold fewer than FEWEST_RECORDS presences, or none."""
    group: str | None = None
    """Its value in --group-column."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """How many of its records were dropped, by their status in records.csv."""
    refusal: str | None = None
    """Why it cannot be fitted as asked, as a message with the fix."""


@dataclass(frozen=True, eq=False)
class TableSummary:
    label: str
    noun: str
    """What one of its rows is."""
    columns: Mapping[str, str]
    """The columns that were used, by purpose."""
    counts: Mapping[str, int]
    """Rows by status."""


@dataclass(frozen=True, eq=False)
class Study:
    variables: tuple[Variable, ...]
    species: tuple[SpeciesData, ...]
    """Those asked for, sorted by name."""
    layers: LayerStack | None
    records: RecordFates
    input_files: tuple[Path, ...]
    background: Sites | None = None
    """Over the whole study area, whatever --buffer says."""
    tables: tuple[TableSummary, ...] = ()
    crs: str | None = None
    """Of every site's `x` and `y`, if it is known."""
