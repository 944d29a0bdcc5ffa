"""What a species' report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from maxent_sdm.data.arrays import Row
from maxent_sdm.data.sites import Sites, TrainingData
from maxent_sdm.model.model import Model
from maxent_sdm.report.surface import Surface
from maxent_sdm.settings.settings import Settings


@dataclass(frozen=True, eq=False)
class TestSample:
    """Presences that were kept out of the fit, and their scores against the background."""

    __test__ = False  # not one of pytest's

    presences: Sites
    auc: float
    gain: float


@dataclass(frozen=True, eq=False)
class Correction:
    """The same fit without its bias correction."""

    uncorrected: Model
    maps: tuple[Surface, Surface] | None = None
    """Cloglog on one grid, without and with the correction. Otherwise the background points are compared."""


@dataclass(frozen=True)
class Replicate:
    """One of several models of a species, each with its own name and page."""

    species: str
    count: int
    kind: str
    """bootstrap, subsample or cross-validation."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SpeciesReport:
    """Only `model` and `data` are needed. A section whose input is missing is left out."""

    model: Model
    """As `evaluation.describe` returns it: named, and with its summary and profiles."""
    data: TrainingData
    """With the effort at its sites, if the fit used one."""
    summary: Row = field(default_factory=dict)
    """The columns of summary.csv; `train_auc` and those of validation are read."""
    tables: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    """Any of `evaluation.analysis.TABLES`."""
    validation: Row = field(default_factory=dict)
    test: TestSample | None = None
    replicate: Replicate | None = None
    reference: str = "uniform"
    """What validation, importance and the sensitivity-specificity thresholds were scored against."""

    scale: str = "cloglog"
    maps: Mapping[str, Surface] = field(default_factory=dict)
    """Of any size. On `scale`: suitability, close_up, suitability_sd and disagreement. In any unit: effort."""
    correction: Correction | None = None

    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Counts of records by their status in records.csv, or by a reason in words."""
    settings: Settings | None = None
    """Of the `sdm fit` run that the page belongs to. Without them it says only what the model and data show."""
    layer_cell_size: tuple[float, float] | None = None
    crs: str | None = None
    """A short name."""
    record: Mapping[str, Any] = field(default_factory=dict)
    """As in run.json, any of: command, started, versions and inputs (checksums by path)."""
