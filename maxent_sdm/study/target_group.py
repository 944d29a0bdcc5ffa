"""Which of the usable records each species and each target group gets."""

from dataclasses import dataclass, replace

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.arrays import Integers
from maxent_sdm.data.distance import Geometry
from maxent_sdm.data.hashing import seed_for
from maxent_sdm.data.names import name_key
from maxent_sdm.data.sites import Sites
from maxent_sdm.records.site_table import SiteTable
from maxent_sdm.records.species import read_names
from maxent_sdm.records.thinning import crowded, repeats, shuffled
from maxent_sdm.settings.settings import Settings
from maxent_sdm.tables.column import Labels

REFUSED_SHARE, WARNED_SHARE = 0.9, 0.5
_FEWEST_SITES = 2


def rows_by_code(labels: Labels, rows: Integers) -> list[Integers]:
    """The rows of each name, in order."""
    rows = rows[labels.codes[rows] >= 0]
    codes = labels.codes[rows]
    small = codes.astype(np.uint16) if len(labels.names) < 2**16 else codes  # which numpy sorts in linear time
    ends = np.cumsum(np.bincount(codes, minlength=len(labels.names)))
    return np.split(rows[np.argsort(small, kind="stable")], ends[:-1])


def spaced(
    table: SiteTable, rows: Integers, name: str, settings: Settings, geometry: Geometry
) -> tuple[Integers, Integers, Integers]:
    """The rows to keep, in order, the duplicates, and those that are thinned."""
    duplicates = thinned = rows[:0]
    if settings.thin is not None:
        rows = rows[shuffled(table.x[rows], table.y[rows], seed_for(settings.seed, "thinning", name_key(name)))]
    if not settings.keep_duplicates:
        repeated = repeats(table.places.places[table.place[rows]])
        rows, duplicates = rows[~repeated], rows[repeated]
    if settings.thin is not None:
        near = crowded(table.x[rows], table.y[rows], settings.thin, geometry)
        rows, thinned = np.sort(rows[~near]), rows[near]
    return rows, duplicates, thinned


@dataclass(frozen=True, eq=False)
class TargetGroup:
    sites: Sites
    records: int
    """Usable records, before duplicates are dropped."""
    by_species: dict[str, int]
    """Of those, how many each `name_key` has."""


class TargetGroups:
    """Make it before any species' duplicates are dropped: a group drops its own."""

    def __init__(self, records: SiteTable, own_file: SiteTable | None, settings: Settings, geometry: Geometry) -> None:
        self._table, self._settings, self._geometry = own_file or records, settings, geometry
        self._numbered = own_file is None
        self._keys = [name_key(name) for name in self._table.fates.species.names]
        self._made: dict[str, TargetGroup] = {}
        usable = np.flatnonzero(self._table.fates.kept)
        self._rows: dict[str, Integers] = {"": usable}
        if (column := self._table.column("group")) is not None:
            groups = read_names(column)
            self._rows = dict(zip(map(name_key, groups.names), rows_by_code(groups, usable), strict=False))

    def of(self, group: str | None) -> TargetGroup:
        key = name_key(group or "")
        if key not in self._made:
            rows, table = self._rows.get(key, np.empty(0, np.intp)), self._table
            counts = np.bincount(table.fates.species.codes[rows] + 1, minlength=len(self._keys) + 1)[1:]
            kept = spaced(table, rows, "target group", self._settings, self._geometry)[0]
            sites = replace(table.sites(kept, self._numbered), area=None, effort=None)
            by_species = {self._keys[code]: int(counts[code]) for code in np.flatnonzero(counts).tolist()}
            self._made[key] = TargetGroup(sites, len(rows), by_species)
        return self._made[key]

    def refusal(self, species: str, groups: list[str]) -> str | None:
        """Why the species cannot be corrected with its target group. A doubtful group gets a warning."""
        column, label = self._settings.group_column, self._table.label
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
            notices.warn(f"{species} {makes_up}, so the correction also removes much of its own signal. {fix}")
        return None


def groups_by_species(records: SiteTable) -> list[list[str]]:
    """The values that each species has in the group column, in any of its rows."""
    species = records.fates.species
    found: list[list[str]] = [[] for _ in species.names]
    if (column := records.column("group")) is not None:
        groups = read_names(column)
        both = (species.codes >= 0) & (groups.codes >= 0)
        pairs = np.sort(species.codes[both].astype(np.int64) * len(groups.names) + groups.codes[both])
        for pair in pairs[np.diff(pairs, prepend=-1) > 0].tolist():
            found[pair // len(groups.names)].append(groups.names[pair % len(groups.names)])
    return found
