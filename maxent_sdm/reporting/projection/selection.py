"""Which groups of scenarios a page shows when it cannot show all, and how it sets them out."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from maxent_sdm.projection.results import GroupSummary

Item = TypeVar("Item")

MOST_MAPPED = 16
"""Four pathways by four periods."""


def noun_for(groups: Sequence[GroupSummary]) -> str:
    if groups and groups[0].period:
        return "period"
    alone = sum(group.is_alone for group in groups)
    return "scenario" if alone == len(groups) else "case" if alone else "group"


def spanning(items: Sequence[Item], changes: Sequence[float | None], most: int) -> list[Item]:
    """At most so many, in their own order, evenly spaced from the lowest change to the highest."""
    ranked = np.argsort([change or 0 for change in changes], kind="stable")
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[position] for position in sorted(ranked[places])]


def chosen(groups: Sequence[GroupSummary], changes: Sequence[float | None], most: int) -> list[GroupSummary]:
    """As `spanning`, but periods are evenly spaced in time."""
    return spanning(groups, range(len(groups)) if groups and groups[0].period else changes, most)


def columns_for(groups: Sequence[GroupSummary]) -> int:
    """A column for each period and a row for each pathway, if the groups make such a grid."""
    periods = [group.pathway_and_period.period if group.pathway_and_period else "" for group in groups]
    distinct = list(dict.fromkeys(periods))
    if all(distinct) and 1 < len(distinct) <= 4 and periods == distinct * (len(periods) // len(distinct)):
        return len(distinct)
    return 2 if len(groups) in (1, 2, 4) else 3 if len(groups) <= 9 else 4
