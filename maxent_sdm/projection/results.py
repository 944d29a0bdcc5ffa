"""What a projection found. Its tables, its warnings and its report only show these figures."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.data.periods import Period
from maxent_sdm.projection.plan import Plan
from maxent_sdm.projection.scenarios import PAST_TITLES, PathwayPeriod, pathway_and_period

NO_CHANGE_PERCENT = 0.5

Span = tuple[float, float]


@dataclass(frozen=True)
class RangeArea:
    """One range, in km², by the names of areas.csv. What was not asked for, or cannot be known, is None.

    Change runs forward in time: from the baseline to a future, and from a past to the baseline.
    """

    area_km2: float = 0.0
    gained_km2: float = 0.0
    lost_km2: float = 0.0
    kept_km2: float = 0.0
    in_training_area_km2: float | None = None
    novel_km2: float | None = None
    """In range and outside the training conditions."""
    reachable_km2: float | None = None
    """The part of the later range that is within reach of the earlier one."""
    zones_km2: float | None = None
    """In any zone, with overlaps counted once."""
    reachable_zones_km2: float | None = None
    shift_km: float | None = None
    shift_bearing: float | None = None
    """In degrees clockwise from north."""
    area_low_km2: float | None = None
    area_high_km2: float | None = None
    """With `area_low_km2`, the middle 95% of the replicates' areas, widened if need be to hold `area_km2`."""
    reachable_low_km2: float | None = None
    reachable_high_km2: float | None = None
    by_zone: Floats | None = field(default=None, compare=False)
    """Within reach, in the order of `Zones.names`. NaN for a zone without data."""

    @property
    def novel_share(self) -> float | None:
        return self.novel_km2 / self.area_km2 if self.novel_km2 is not None and self.area_km2 else None

    @property
    def change_percent(self) -> float | None:
        """Of the earlier range. Only the gain that is within reach counts."""
        if self.reachable_km2 is None:
            return self.unlimited_change_percent
        return self._change(min(max(self.reachable_km2 - self.kept_km2, 0), self.gained_km2))

    @property
    def unlimited_change_percent(self) -> float | None:
        return self._change(self.gained_km2)

    def _change(self, gained_km2: float) -> float | None:
        earlier = self.kept_km2 + self.lost_km2
        return 100 * ((gained_km2 - self.lost_km2) / earlier) if earlier else None


@dataclass(frozen=True)
class GroupArea:
    """The ranges of one group's scenarios under one threshold. A `measure` is the name of a figure of `RangeArea`."""

    members: Sequence[RangeArea]

    def mean(self, measure: str) -> float | None:
        values = self._known(measure)
        return sum(values) / len(values) if values else None

    def extremes(self, measure: str) -> Span | None:
        values = self._known(measure)
        return (min(values), max(values)) if values else None

    def span(self, stem: str) -> Span | None:
        """Of "area" or "reachable": over every scenario, each with the interval of its replicates if it has one."""
        values = [km2 for ending in ("km2", "low_km2", "high_km2") for km2 in self._known(f"{stem}_{ending}")]
        return (min(values), max(values)) if len(values) > 1 else None

    def share(self, measure: str, of: str = "area_km2") -> float | None:
        part, whole = self.mean(measure), self.mean(of)
        return part / whole if part is not None and whole else None

    @property
    def km2(self) -> float:
        return self.mean("area_km2") or 0.0

    @property
    def change_percent(self) -> float | None:
        return self.mean("change_percent")

    @property
    def is_disputed(self) -> bool:
        """Whether the range shrinks under one scenario and grows under another."""
        least, most = self.extremes("change_percent") or (0, 0)
        return least < 0 < most

    @property
    def by_zone(self) -> Floats:
        return np.mean([area.by_zone for area in self.members if area.by_zone is not None], axis=0)

    @property
    def shift(self) -> tuple[float, float | None] | None:
        """The distance in km and the bearing. Shifts are averaged as arrows, so opposite ones cancel."""
        if any(area.shift_km is None for area in self.members):
            return None
        arrows = [(area.shift_km or 0) * np.exp(1j * np.radians(area.shift_bearing or 0)) for area in self.members]
        mean = complex(np.mean(arrows))
        return abs(mean), float(np.angle(mean, deg=True)) % 360 if mean else None

    def _known(self, measure: str) -> list[float]:
        return [value for area in self.members if (value := getattr(area, measure)) is not None]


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
    zone_suitability: Floats | None = field(default=None, compare=False)
    """The mean over each zone's ground; NaN for a zone without data."""
    uncounted_cells: int = 0
    """Those of `cells` that are in no range or area, since another scenario or the baseline lacks them."""
    classes: Mapping[str, Floats] = field(default_factory=dict, compare=False)
    """The codes that each of its own layers of classes holds."""
    is_past: bool = False
    period: Period | None = None

    @property
    def area(self) -> RangeArea | None:
        """Under the last threshold, which the maps show."""
        return next(reversed(list(self.areas.values())), None)


@dataclass(frozen=True, eq=False)
class GroupSummary:
    """One species under the scenarios of one pathway and period. The figures are their means."""

    name: str
    scenarios: Sequence[ScenarioSummary]
    maps: Mapping[str, Path] = field(default_factory=dict)
    """By stem: mean, with two scenarios or more sd, and with a threshold agreement."""
    is_alone: bool = False

    @classmethod
    def of(cls, scenario: ScenarioSummary) -> "GroupSummary":
        """A scenario that stands alone, or the baseline, is shown as a group of one."""
        return cls(scenario.name, [scenario], is_alone=True)

    @property
    def is_past(self) -> bool:
        return self.scenarios[0].is_past

    @property
    def period(self) -> Period | None:
        return self.scenarios[0].period

    @cached_property
    def pathway_and_period(self) -> PathwayPeriod | None:
        return pathway_and_period(self.name)

    @property
    def title(self) -> str:
        if self.pathway_and_period and not self.is_alone:
            return ", ".join(self.pathway_and_period)
        return PAST_TITLES.get(self.name, self.name)

    def area(self, threshold: str) -> GroupArea:
        return GroupArea([scenario.areas[threshold] for scenario in self.scenarios])

    @property
    def expected_km2(self) -> float | None:
        areas = [scenario.expected_km2 for scenario in self.scenarios if scenario.expected_km2 is not None]
        return sum(areas) / len(areas) if areas else None

    @property
    def novel_share(self) -> float:
        """Of all cells, in range or not. Like `limiting_shares`, it needs --novelty."""
        return sum(share for _, share in self.limiting_shares)

    @property
    def limiting_shares(self) -> list[tuple[str, float]]:
        """The novel cells by their most novel variable, the commonest first."""
        totals = sum((Counter(scenario.limiting_shares) for scenario in self.scenarios), Counter[str]())
        return [(name, total / len(self.scenarios)) for name, total in totals.most_common()]

    def files(self, stem: str) -> list[Path]:
        """Each scenario's map of this name. Empty if they have none."""
        return [scenario.maps[stem] for scenario in self.scenarios if stem in scenario.maps]


@dataclass(frozen=True)
class SpeciesSummary:
    species: str
    folder: str
    variables: tuple[str, ...]
    """Sorted. limiting.tif holds a position here, or their number where nothing is novel."""
    scenarios: tuple[ScenarioSummary, ...]
    """The baseline first."""
    cutoffs: Mapping[str, float] = field(default_factory=dict)
    """Each threshold on the cloglog scale."""
    groups: tuple[GroupSummary, ...] = ()

    @cached_property
    def baseline(self) -> GroupSummary:
        return GroupSummary.of(self.scenarios[0])

    @cached_property
    def compared(self) -> list[GroupSummary]:
        """What is compared with the baseline: the groups, and then the scenarios that are in none."""
        grouped = {scenario.name for group in self.groups for scenario in group.scenarios}
        alone = [GroupSummary.of(scenario) for scenario in self.scenarios[1:] if scenario.name not in grouped]
        return [*self.groups, *alone]


@dataclass(frozen=True)
class SpeciesChanges:
    """How the ranges of many species change under one group or scenario, by the names of changes.csv."""

    species: int
    """Those that have a range to begin with."""
    shrinking: int
    growing: int
    halved: int
    gone: int
    lower_quartile_percent: float
    median_percent: float
    upper_quartile_percent: float

    @classmethod
    def of(cls, percent: Sequence[float]) -> "SpeciesChanges":
        changes = np.array(percent)
        kinds = changes <= -NO_CHANGE_PERCENT, changes >= NO_CHANGE_PERCENT, changes < -50, changes == -100
        return cls(len(changes), *np.sum(kinds, axis=1).tolist(), *np.quantile(changes, (0.25, 0.5, 0.75)).tolist())


@dataclass(frozen=True, eq=False)
class ProjectionSummary:
    plan: Plan
    species: tuple[SpeciesSummary, ...]
    richness: Mapping[str, Path] = field(default_factory=dict)
    """By scenario, the baseline included. Empty without a threshold, or with one species."""

    @property
    def output(self) -> Path:
        return self.plan.output

    @property
    def threshold(self) -> str | None:
        """The one that the maps show."""
        return self.plan.thresholds[-1] if self.plan.thresholds else None

    def changes(self, position: int, threshold: str) -> SpeciesChanges | None:
        """Under what is at this position of every species' `compared`. None if no species has a range to change."""
        changes = [species.compared[position].area(threshold).change_percent for species in self.species]
        known = [change for change in changes if change is not None]
        return SpeciesChanges.of(known) if known else None

    def species_by_zone(self, groups: Sequence[GroupSummary]) -> Floats:
        """How many species have some range in each zone, given one group of each: the mean over its scenarios."""
        areas = [np.asarray(member.area.by_zone) for group in groups for member in group.scenarios if member.area]
        return np.asarray(sum(np.sign(km2) for km2 in areas)) * len(groups) / len(areas)
