"""What a projection's pages compare with the baseline: each group of scenarios, and each scenario in no group."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, TypeVar

import numpy as np

from maxent_sdm.arrays import Floats
from maxent_sdm.projection.results import GroupArea, GroupSummary, RangeArea, ScenarioSummary, SpeciesSummary

Item = TypeVar("Item")

MOST_MAPPED = 16
"""Four pathways by four periods."""

_PATHWAY_AND_PERIOD = re.compile(r"(ssp\d|rcp)[-_ ]?(\d)\.?(\d)[-_ ](\d{4}s?(?:-\d{4})?)", re.IGNORECASE)
_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


class Place(NamedTuple):
    """As a paper writes them: SSP5-8.5 and 2081–2100."""

    pathway: str
    period: str


def _change(area: RangeArea) -> float | None:
    """As a share of the baseline range, over the cells that have data in both."""
    compared = area.kept_km2 + area.lost_km2
    return (area.gained_km2 - area.lost_km2) / compared if compared else None


def _reached(area: RangeArea) -> RangeArea:
    """The part within reach, of which less is known. All that is kept is within reach."""
    km2 = area.reachable_km2
    if km2 is None or km2 == area.area_km2:
        return area
    gained = min(max(km2 - area.kept_km2, 0), area.gained_km2)
    return RangeArea(km2, gained, area.lost_km2, area.kept_km2, zones_km2=area.reachable_zones_km2)


@dataclass(frozen=True)
class Outcome(GroupArea):
    """An outlook's range under one threshold. Its figures are means over the scenarios."""

    @property
    def km2(self) -> float:
        return fmean(each.area_km2 for each in self.members)

    @property
    def is_limited(self) -> bool:
        """Whether --dispersal was given."""
        return self.members[0].reachable_km2 is not None

    @property
    def within_reach(self) -> "Outcome":
        """The answer under the user's own assumption. Without --dispersal, every place is within reach."""
        return Outcome([_reached(each) for each in self.members])

    @property
    def span_km2(self) -> tuple[float, float] | None:
        """From the least to the most among several scenarios, or one scenario's interval from the refits."""
        if len(self.members) > 1:
            return self.min_km2, self.max_km2
        low, high = self.members[0].area_low_km2, self.members[0].area_high_km2
        return None if low is None or high is None else (low, high)

    @property
    def changes(self) -> list[float]:
        """Sorted. Empty if the baseline has no range to compare with."""
        return sorted(change for each in self.members if (change := _change(each)) is not None)

    @property
    def change(self) -> float | None:
        return fmean(self.changes) if self.changes else None

    @property
    def is_disputed(self) -> bool:
        """Whether the range shrinks under one scenario and grows under another."""
        return min(self.changes, default=0) < 0 < max(self.changes, default=0)

    def share(self, measure: str) -> float | None:
        """Of the range, for a field of `RangeArea` such as "novel_km2"."""
        part = self.mean(measure)
        return part / self.km2 if part is not None and self.km2 else None

    @property
    def by_zone(self) -> Floats:
        return np.mean([each.by_zone for each in self.members if each.by_zone is not None], axis=0)

    @property
    def shift(self) -> tuple[float, str] | None:
        """The distance in km and the direction. Shifts are averaged as arrows, so opposite ones cancel."""
        if any(each.shift_km is None for each in self.members):
            return None
        arrows = [(each.shift_km or 0) * np.exp(1j * np.radians(each.shift_bearing or 0)) for each in self.members]
        mean = complex(np.mean(arrows))
        return abs(mean), _COMPASS[round(float(np.angle(mean, deg=True)) / 45) % 8] if mean else ""


@dataclass(frozen=True, eq=False)
class Outlook:
    """One species under a group of scenarios, under one scenario, or under the baseline."""

    name: str
    scenarios: Sequence[ScenarioSummary]
    is_group: bool = False

    @classmethod
    def of(cls, scenario: ScenarioSummary) -> "Outlook":
        return cls(scenario.name, [scenario])

    @cached_property
    def place(self) -> Place | None:
        if not (found := _PATHWAY_AND_PERIOD.fullmatch(self.name)):
            return None
        family, whole, tenths, period = found.groups()
        return Place(f"{family.upper()}{'-' * family[-1].isdigit()}{whole}.{tenths}", period.replace("-", "–"))

    @property
    def title(self) -> str:
        return ", ".join(self.place) if self.place and self.is_group else self.name

    def outcome(self, threshold: str) -> Outcome:
        return Outcome([each.areas[threshold] for each in self.scenarios])

    @property
    def novel_share(self) -> float:
        """Of all cells, in range or not. Like `limiting_shares`, it is the scenarios' mean, and needs --novelty."""
        return sum(share for _, share in self.limiting_shares)

    @property
    def limiting_shares(self) -> list[tuple[str, float]]:
        """The novel cells by their most novel variable, the commonest first."""
        totals = sum((Counter(each.limiting_shares) for each in self.scenarios), Counter[str]())
        return [(name, total / len(self.scenarios)) for name, total in totals.most_common()]

    @property
    def expected_km2(self) -> float | None:
        return GroupSummary(self.name, tuple(self.scenarios), {}).expected_km2

    def files(self, stem: str) -> list[Path]:
        """Each scenario's map of this name. Empty if they have none."""
        return [each.maps[stem] for each in self.scenarios if stem in each.maps]


def outlooks_of(species: SpeciesSummary) -> list[Outlook]:
    """The groups, and then the scenarios that are in none."""
    groups = [Outlook(group.name, group.scenarios, is_group=True) for group in species.groups]
    grouped = {each.name for group in groups for each in group.scenarios}
    return groups + [Outlook.of(each) for each in species.scenarios[1:] if each.name not in grouped]


def noun_for(outlooks: Sequence[Outlook]) -> str:
    groups = sum(each.is_group for each in outlooks)
    return "scenario" if not groups else "group" if groups == len(outlooks) else "case"


def spanning(items: Sequence[Item], changes: Sequence[float | None], most: int) -> list[Item]:
    """At most so many, in their own order, evenly spaced from the lowest change to the highest."""
    ranked = np.argsort([change or 0 for change in changes], kind="stable")
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[position] for position in sorted(ranked[places])]


def columns_for(outlooks: Sequence[Outlook]) -> int:
    """A column for each period and a row for each pathway, if the outlooks make such a grid."""
    periods = [each.place.period if each.place else "" for each in outlooks]
    distinct = list(dict.fromkeys(periods))
    if all(distinct) and 1 < len(distinct) <= 4 and periods == distinct * (len(periods) // len(distinct)):
        return len(distinct)
    return 2 if len(outlooks) in (1, 2, 4) else 3 if len(outlooks) <= 9 else 4
