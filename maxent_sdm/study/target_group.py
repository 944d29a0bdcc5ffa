"""The target group of each species: the records of other species that show where people looked."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Integers
from maxent_sdm.data.names import name_key
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import stop
from maxent_sdm.records.records import Records, RecordTable, Role, rows_by_label
from maxent_sdm.records.species import read_names

REFUSED_SHARE, WARNED_SHARE = 0.9, 0.5
_FEWEST_SITES = 2
_SMALL_GROUP = 140
"""On the NCEAS data, a correction by 120 sites did more harm than good."""


@dataclass(frozen=True, eq=False)
class TargetGroup:
    sites: Sites
    records: int
    """Usable records, before duplicates are dropped."""
    by_species: dict[str, int]
    """Of those, how many each `name_key` has."""


class TargetGroups:
    """The groups that a table's kept records form: one, or one for each value of the `column` of --group-column.

    Make it before `PRESENCE_RULES` are applied, since a group has every species and drops its own duplicates.
    """

    def __init__(self, records: Records, folds: Integers | None, column: str | None) -> None:
        self._records, self._folds, self._column = records, folds, column
        self._keys = [name_key(name) for name in records.table.species.names]
        self._made: dict[str, TargetGroup] = {}
        usable = np.flatnonzero(records.kept)
        self._rows: dict[str, Integers] = {"": usable}
        if (cells := records.table.column("group")) is not None:
            groups = read_names(cells)
            self._rows = dict(zip(map(name_key, groups.names), rows_by_label(groups, usable), strict=True))

    def of(self, group: str | None) -> TargetGroup:
        key = name_key(group or "")
        if key not in self._made:
            self._made[key] = self._group_of(self._rows.get(key, np.empty(0, np.intp)))
        return self._made[key]

    def _group_of(self, usable: Integers) -> TargetGroup:
        records = self._records
        rows = records.distinct(usable, "target group")
        sites = records.sites(rows, self._folds, numbered=records.table.role is Role.OCCURRENCES).ordered()
        counts = np.bincount(records.table.species.codes[usable] + 1, minlength=len(self._keys) + 1)[1:]
        by_species = {self._keys[code]: int(counts[code]) for code in np.flatnonzero(counts).tolist()}
        return TargetGroup(replace(sites, area=None, effort=None), len(usable), by_species)

    def stop_if_small(self, groups: Iterable[str | None]) -> None:
        """For a correction that the user did not ask for by name."""
        sizes = {group: len(self.of(group).sites) for group in groups}
        small = [
            f"{notices.counted(size, 'site')} for {group}" if group else notices.counted(size, "site")
            for group, size in sizes.items()
            if size < _SMALL_GROUP
        ]
        if small:
            stop(
                f"The target group in {self._records.table.label} has only {notices.listed(small, 5)}. With under "
                f"{_SMALL_GROUP}, a correction usually makes the map worse. Add records of more species, or choose "
                "with --bias: approx-factor to correct all the same, or none (without the target group)."
            )

    def refusal(self, species: str, groups: list[str]) -> str | None:
        """Why the species cannot be corrected with its target group. A doubtful group gets a warning."""
        column, label = self._column, self._records.table.label
        if column is not None and len(groups) != 1:
            values = f"several values ({', '.join(groups[:5])})" if groups else "no value"
            return f"It has {values} in the column '{column}', and --group-column needs one. Correct the table."
        group = self.of(groups[0] if groups else None)
        where = f"{label}, where {column} is {groups[0]}" if groups else label
        share = group.by_species.get(name_key(species), 0) / max(group.records, 1)
        makes_up = f"makes up {share:.0%} of the {group.records:,} records of its target group ({where})"
        fix = "Give --target-group the records of many species that are collected in the same way."
        if share > REFUSED_SHARE:
            return f"It {makes_up}, so the correction would leave a flat map. {fix}"
        if len(group.sites) < _FEWEST_SITES:
            return f"Its target group ({where}) has {notices.counted(len(group.sites), 'usable site')}. {fix}"
        if share > WARNED_SHARE:
            notices.warn(
                f"{species} {makes_up}, so the correction also removes much of its own signal. {fix}",
                "dominates-target-group",
                species,
            )
        return None


def groups_by_species(occurrences: RecordTable) -> list[list[str]]:
    """The values that each species has in the group column, in any of its rows."""
    species = occurrences.species
    found: list[list[str]] = [[] for _ in species.names]
    if (column := occurrences.column("group")) is not None:
        groups = read_names(column)
        both = (species.codes >= 0) & (groups.codes >= 0)
        pairs = np.sort(species.codes[both].astype(np.int64) * len(groups.names) + groups.codes[both])
        for pair in pairs[np.diff(pairs, prepend=-1) > 0].tolist():
            found[pair // len(groups.names)].append(groups.names[pair % len(groups.names)])
    return found
