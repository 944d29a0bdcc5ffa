"""What one `sdm predict` wrote, for its report and its table of areas."""

from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, field
from pathlib import Path

from maxent_sdm.data.arrays import Row


@dataclass(frozen=True)
class RangeArea:
    """In km². The last three compare with the baseline, over the cells that have data in both."""

    area_km2: float = 0.0
    gained_km2: float = 0.0
    lost_km2: float = 0.0
    kept_km2: float = 0.0

    def __add__(self, other: "RangeArea") -> "RangeArea":
        return RangeArea(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class ScenarioSummary:
    """One species under the baseline or one scenario."""

    name: str
    maps: Mapping[str, Path]
    """By stem: suitability, and any of change, range, mess, limiting, suitability_sd and disagreement."""
    cells: int
    """How many have a prediction."""
    area: RangeArea | None = None
    novel_share: float | None = None
    """Of `cells`, from 0 to 1: those whose MESS is negative."""
    limiting_shares: Mapping[str, float] = field(default_factory=dict)
    """Of `cells`: the novel ones, by their most novel variable."""


@dataclass(frozen=True)
class SpeciesSummary:
    species: str
    folder: str
    variables: tuple[str, ...]
    """Sorted. limiting.tif holds a position here, or their number where nothing is novel."""
    scenarios: tuple[ScenarioSummary, ...]
    """The baseline first."""
    across_scenarios: Mapping[str, Path] = field(default_factory=dict)
    """By stem, with two scenarios or more: scenario_mean, scenario_sd and, with a threshold, scenario_agreement."""
    threshold_cloglog: float | None = None


@dataclass(frozen=True)
class ProjectionSummary:
    output: Path
    model: Path
    layers: tuple[Path, ...]
    scenarios: Mapping[str, Path]
    scale: str
    clamp: bool
    threshold: str | None
    """A rule, or a number as text."""
    study_area: Path | None
    species: tuple[SpeciesSummary, ...]
    richness: Mapping[str, Path]
    """By scenario, the baseline included. Empty without a threshold, or with one species."""
    warnings: tuple[str, ...]
    command: str

    def area_rows(self) -> list[Row]:
        """The rows of areas.csv."""
        return [
            {"species": each.species, "scenario": scenario.name, **asdict(scenario.area)}
            for each in self.species
            for scenario in each.scenarios
            if scenario.area is not None
        ]
