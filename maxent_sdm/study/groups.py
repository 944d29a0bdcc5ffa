"""Read a study as a fit would, and divide its records into the groups whose niches are compared."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Integers
from maxent_sdm.data.sites import Sites
from maxent_sdm.errors import InputError, stop, stops_together
from maxent_sdm.geo.grid import Grid
from maxent_sdm.niches.space import Group
from maxent_sdm.records.flags import tell_of_flags
from maxent_sdm.records.land import land_species
from maxent_sdm.records.records import Records, rows_by_label
from maxent_sdm.records.rules import rules_named
from maxent_sdm.records.screening import apply_rules, require_usable, warn_of_drops
from maxent_sdm.records.species import read_names
from maxent_sdm.settings.niches import NicheOptions
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.background import Background
from maxent_sdm.study.folds import UserFolds
from maxent_sdm.study.inputs import InputOptions, Inputs
from maxent_sdm.study.placement import refuse_costly_layers
from maxent_sdm.study.study import read_inputs, wanted_species
from maxent_sdm.tables.variables import class_key

if TYPE_CHECKING:
    from maxent_sdm.layers.study_area import StudyArea

FEWEST_RECORDS, _FEWEST_SITES, _FEWEST_TARGET_SITES = 5, 20, 100
_NEARLY_ALL = 0.95


def read_groups(settings: Settings, options: NicheOptions) -> tuple[Inputs, list[Group]]:
    """The inputs, and the groups that have enough records."""
    reading = replace(InputOptions.from_settings(settings), for_niches=True)
    if options.by is not None:
        with notices.collected(silent=True):
            reading.tables.open(reading.occurrences).position(options.by, "--by")  # refuses an unknown name
        # Like a column of folds, it is read from each table that has it, and is never taken for a variable.
        reading = replace(reading, tables=replace(reading.tables, fold_column=options.by))
    with stops_together():
        inputs = read_inputs(replace(reading, needing_places=["--by-zones"]) if options.by_zones else reading)
        records, zones = inputs.occurrences, _zones(inputs, options)
        wanted_species(records.table, settings.species, ())
        searched = np.flatnonzero((inputs.target_group or records).kept)  # a target group has every species
        apply_rules(records, rules_named("other-species"))
        require_usable(records)
        if inputs.layers:
            refuse_costly_layers(records, inputs.layers)
        members = _members(records, zones)
        for table in inputs.tables:
            warn_of_drops(table, routine_as_notes=True)
        regions = _Regions(inputs, settings, zones, _large_enough(records, members))
        tell_of_flags({table: table.kept for table in inputs.tables})
        groups = [regions.group(name) for name in regions.members]
        return inputs, regions.with_target_groups(groups, searched) if settings.target_group else groups


def _zones(inputs: Inputs, options: NicheOptions) -> dict[str, StudyArea]:
    if options.by_zones is None:
        return {}
    from maxent_sdm.layers.zone_areas import ZoneArea
    from maxent_sdm.layers.zones import open_zones

    frame, places = inputs.environment.frame, np.hstack([(table.x, table.y) for table in inputs.tables])
    (west, south), (east, north) = np.nanmin(places, axis=1) - 1, np.nanmax(places, axis=1) + 1
    grid = frame.grid or Grid(west, north, (east - west, north - south), 1, 1, frame.crs, frame.geometry)
    zones = open_zones(options.by_zones, options.zone_column, grid)
    return {name: ZoneArea(zones, number, grid) for number, name in enumerate(zones.names)}


def _members(records: Records, zones: dict[str, StudyArea]) -> dict[str, Integers]:
    """Each group's rows. Duplicates are dropped within a group, since two groups may well share a cell."""
    kept, species, column = np.flatnonzero(records.kept), records.table.species, records.table.column("fold")
    if zones:
        sites = records.sites(kept)
        members: dict[str, Integers] = {name: kept[zone.contains(sites.x, sites.y)] for name, zone in zones.items()}
    else:
        labels = species if column is None or column is records.table.column("species") else read_names(column)
        spellings = {class_key(name): name for name in reversed(labels.names)}  # 1 is 1.0, as in the other tables
        labels = labels.merged(spellings[class_key(name)] for name in labels.names)
        members = {name: own for name, own in zip(labels.names, rows_by_label(labels, kept), strict=True) if len(own)}
    held = np.concatenate([kept[:0], *(np.unique(species.codes[rows]) for rows in members.values())])
    if len(held) > len(codes := np.unique(held)) > 1 and not records.filters.species:
        stop(
            f"{records.table.label} holds several species ({notices.listed((species.names[at] for at in codes), 4)}), "
            "which would be mixed in each group. Choose one with --species, or repeat that option to mix them."
        )
    for status, surplus in (("duplicate", records.duplicates), ("thinned", records.thinned)):
        for name, rows in members.items():
            records.account.drop(dropped := surplus(rows, name), status)
            members[name] = np.setdiff1d(rows, dropped)
    return members


def _large_enough(records: Records, members: dict[str, Integers]) -> dict[str, Integers]:
    """Without the small groups. Records that no comparison uses are marked as excluded."""
    large = {name: rows for name, rows in members.items() if len(rows) >= FEWEST_RECORDS}
    sizes = {name: f"{name} ({len(rows):,})" for name, rows in members.items()}
    if len(large) < 2:
        raise InputError(
            f"A comparison needs two groups of at least {FEWEST_RECORDS} usable records, and {records.table.label} "
            f"gives {notices.listed(sizes.values(), 8) or 'none'}. Divide them with --by or --by-zones, or add more."
        )
    unused = np.setdiff1d(np.flatnonzero(records.kept), np.concatenate(list(large.values())))
    if len(unused) or len(large) < len(members):
        few = notices.listed((size for name, size in sizes.items() if name not in large), 8)
        where = f"in no group, or in one of under {FEWEST_RECORDS}: {few}" if few else "in no group"
        notices.note(f"Left out {notices.counted(len(unused), 'record')} {where}.", "too-few-records")
    records.account.drop(unused, "excluded")
    return large


class _Regions:
    """The ground that was open to each group: its zone, its buffer, its rows of the background, or else all."""

    def __init__(self, inputs: Inputs, settings: Settings, zones: dict[str, StudyArea], members: dict[str, Integers]):
        self._inputs, self._km, self._zones, self.members = inputs, settings.buffer, zones, members
        background, records, points = Background(inputs, UserFolds(()), None), inputs.occurrences, inputs.background
        self._geometry, on_land = inputs.environment.frame.geometry, land_species(records) if inputs.layers else []
        background.find_land(records, on_land)
        land_only = bool(on_land and records.table.species.spread(on_land, False)[records.kept].all())
        self._draw = background.draw_for(max(map(len, members.values())), land_only)
        if self._draw and self._draw.land_only:
            notices.decide("Open sea was left out of the background.", "--keep at-sea keeps it.", "land-only")
        self._source, self._whole, self._own = points, background.of(self._draw), {}
        if isinstance(points, Records):
            column = records.table.column("fold") or (None if zones else records.table.column("species"))
            self._own = _rows_by_group(points, np.flatnonzero(points.kept), column.name if column else "", [*members])
            if column and points.table.column("fold") and not self._own and column != records.table.column("species"):
                stop(f"{points.table.label} names no group in '{column.name}'. Spell them alike, or delete the column.")

    def group(self, name: str) -> Group:
        records = self._inputs.occurrences.sites(self.members[name]).ordered()
        source, sites = self._source, self._whole
        if isinstance(source, Records):
            sites = self._near(source.sites(self._own[name]).ordered() if self._own else sites, name, records)
        elif source and self._draw and (self._km or self._zones):  # a small region gets as many cells as a large one
            draw = self._draw._replace(zone=self._zones.get(name))
            sites = source.around([records], self._km, draw)[0] if self._km else source.whole(draw)
        sites = _of_same_periods(sites, records)
        if len(sites) < _FEWEST_SITES or (sites.effort is not None and not sites.effort.any()):
            stop(
                f"The background of {name} has fewer than {_FEWEST_SITES} sites, or no sampling effort. Give it more "
                "rows in --background (spelling its name alike), a wider --buffer or zone, or layers of smaller cells."
            )
        table = self._inputs.occurrences.table
        is_unmarked = isinstance(source, Records) and table.absences is None and len(table.species.names) == 1
        if is_unmarked and len(sites) and np.isin(sites.places, records.places).mean() > _NEARLY_ALL:
            stop(
                f"The records of {name} are its whole background, so they show no niche. If a column of "
                f"{table.label} says where the species was found, name it with --presence-column."
            )
        return Group(name, records, sites)

    def with_target_groups(self, groups: list[Group], rows: Integers) -> list[Group]:
        """Each group's part of the target group goes by the column of --by, and by where the sites lie."""
        records, corrected = self._inputs.occurrences, []
        table, column = self._inputs.target_group or records, records.table.column("fold")
        by = column.name if column and column is not records.table.column("species") else ""
        own = _rows_by_group(table, rows, by, [*self.members])
        for group in groups:
            sites = table.sites(table.distinct(own.get(group.name, rows), "target group")).ordered()
            sites = self._near(sites.without_area, group.name, group.records)
            if self._own and not own and sites.has_coordinates:
                nearest = self._geometry.nearest(sites.x, sites.y, self._whole.x, self._whole.y)
                sites = sites.take(np.isin(self._whole.places[nearest], group.background.places))
            sites = _of_same_periods(sites, group.records)
            if len(np.setdiff1d(sites.places, group.records.places)) < _FEWEST_TARGET_SITES:
                stop(
                    f"Besides the records of {group.name}, its background has under {_FEWEST_TARGET_SITES} sites of "
                    "--target-group, too few to show where people looked. Add more species, or leave the option out."
                )
            corrected.append(group._replace(target_group=sites))
        return corrected

    def _near(self, sites: Sites, name: str, records: Sites) -> Sites:
        if self._zones:
            sites = sites.take(self._zones[name].contains(sites.x, sites.y))
        if self._km:
            sites = sites.take(self._geometry.within(self._km, sites.x, sites.y, records.x, records.y))
        return sites


def _of_same_periods(sites: Sites, records: Sites) -> Sites:
    """With dated layers, the conditions of other periods were never open to these records."""
    if sites.period is None or records.period is None:
        return sites
    return sites.take(np.isin(sites.period, records.period)).weighted_as(records)


def _rows_by_group(records: Records, rows: Integers, column: str, names: list[str]) -> dict[str, Integers]:
    """Empty unless the table has this column, and names one of the groups in it."""
    table = records.table.cells.table
    if not column or (position := table.find(column)) is None:
        return {}
    labels = read_names(table.read([position])[position])
    labels = labels.merged(map(class_key, labels.names))
    by_key = dict(zip(labels.names, rows_by_label(labels, rows), strict=True))
    found = {name: by_key.get(class_key(name), rows[:0]) for name in names}
    return found if any(map(len, found.values())) else {}
