"""What one `sdm predict` wrote, for its report and its tables of areas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from maxent_sdm.arrays import Floats
from maxent_sdm.projection.futures import Scenario

if TYPE_CHECKING:
    from maxent_sdm.layers.zones import Zones


@dataclass(frozen=True)
class RangeArea:
    """One range, in km². What was not asked for, or cannot be known, is None.

    Gained, lost, kept and the shift compare with the baseline, over the cells that have data in both.
    """

    area_km2: float = 0.0
    gained_km2: float = 0.0
    lost_km2: float = 0.0
    kept_km2: float = 0.0
    already_suitable_km2: float = 0.0
    """The part of the gain that suits the species at the baseline too, where it is beyond --near-records."""
    novel_km2: float | None = None
    """In range and outside the training conditions."""
    reachable_km2: float | None = None
    zones_km2: float | None = None
    """In any zone, with overlaps counted once."""
    reachable_zones_km2: float | None = None
    shift_km: float | None = None
    shift_bearing: float | None = None
    """In degrees clockwise from north."""
    area_low_km2: float | None = None
    area_high_km2: float | None = None
    """With `area_low_km2`, the middle 95% of the replicates' areas, widened if need be to hold `area_km2`."""
    by_zone: Floats | None = field(default=None, compare=False)
    """In the order of `Zones.names`."""

    @property
    def novel_share(self) -> float | None:
        return self.novel_km2 / self.area_km2 if self.novel_km2 is not None and self.area_km2 else None


@dataclass(frozen=True)
class GroupArea:
    """The ranges of one group's scenarios under one threshold."""

    members: Sequence[RangeArea]

    def mean(self, measure: str) -> float | None:
        """Of a field of `RangeArea`, such as "reachable_km2"."""
        values = [getattr(each, measure) for each in self.members]
        return None if None in values else sum(values) / len(values)

    @property
    def min_km2(self) -> float:
        return min(each.area_km2 for each in self.members)

    @property
    def max_km2(self) -> float:
        return max(each.area_km2 for each in self.members)


@dataclass(frozen=True)
class ScenarioSummary:
    """One species under the baseline or one scenario."""

    name: str
    maps: Mapping[str, Path]
    """By stem: suitability, and those that were asked for, such as probability, change, range and mess."""
    cells: int
    """How many have a prediction."""
    areas: Mapping[str, RangeArea] = field(default_factory=dict)
    """By threshold."""
    novel_share: float | None = None
    """With --novelty. Of `cells`, in range or not, from 0 to 1: those whose MESS is negative."""
    limiting_shares: Mapping[str, float] = field(default_factory=dict)
    """Of `cells`: the novel ones, by their most novel variable."""
    expected_km2: float | None = None
    """For a model with a survey: probability times cell area, summed within any --study-area and --near-records."""

    @property
    def area(self) -> RangeArea | None:
        """Under the last threshold, which the maps show."""
        return next(reversed(list(self.areas.values())), None)


@dataclass(frozen=True)
class GroupSummary:
    """One species under the scenarios of one pathway and period."""

    name: str
    scenarios: tuple[ScenarioSummary, ...]
    maps: Mapping[str, Path]
    """By stem: mean, with two scenarios or more sd, and with a threshold agreement."""

    def area(self, threshold: str) -> GroupArea:
        return GroupArea([each.areas[threshold] for each in self.scenarios])

    @property
    def expected_km2(self) -> float | None:
        areas = [each.expected_km2 for each in self.scenarios if each.expected_km2 is not None]
        return sum(areas) / len(areas) if areas else None


@dataclass(frozen=True)
class SpeciesSummary:
    species: str
    folder: str
    variables: tuple[str, ...]
    """Sorted. limiting.tif holds a position here, or their number where nothing is novel."""
    scenarios: tuple[ScenarioSummary, ...]
    """The baseline first."""
    across_scenarios: Mapping[str, Path] = field(default_factory=dict)
    """Only without --scenarios. By stem: scenario_mean, scenario_sd and, with a threshold, scenario_agreement."""
    cutoffs: Mapping[str, float] = field(default_factory=dict)
    """Each threshold on the cloglog scale."""
    groups: tuple[GroupSummary, ...] = ()


@dataclass(frozen=True)
class ProjectionSummary:
    output: Path
    model: Path
    layers: tuple[Path, ...]
    scenarios: Mapping[str, Scenario]
    scale: str
    clamp: bool
    thresholds: tuple[str, ...]
    """Rules and numbers, as they were typed."""
    study_area: Path | None
    species: tuple[SpeciesSummary, ...]
    richness: Mapping[str, Path]
    """By scenario, the baseline included. Empty without a threshold, or with one species."""
    command: str
    near_records_km: float | None = None
    dispersal_km: float | None = None
    zones: "Zones | None" = None

    @property
    def threshold(self) -> str | None:
        """The one that the maps show."""
        return self.thresholds[-1] if self.thresholds else None
