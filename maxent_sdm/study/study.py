"""Everything that a fit reads from its input files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.names import folder_names, name_key
from maxent_sdm.data.sites import Sites, TrainingData, Variable
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.records.site_table import SiteTable
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.effort import BiasGrid, read_effort_column, require_some_effort
from maxent_sdm.study.landscape import Landscape, require_rows, table_landscape
from maxent_sdm.study.target_group import (
    REFUSED_SHARE,
    WARNED_SHARE,
    TargetGroups,
    groups_by_species,
    rows_by_code,
    spaced,
)
from maxent_sdm.study.variables import check_variables
from maxent_sdm.tables.variables import class_key

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack
    from maxent_sdm.records.rules import RecordFates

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


def prepare(settings: Settings) -> Study:
    landscape = _read_landscape(settings)
    records = landscape.records
    wanted = _wanted_species(records, settings.species)
    bias_grid = _read_effort(landscape, settings)
    fold_names = () if settings.fold_column is None else read_folds(landscape.tables)
    background = _whole_background(landscape, bias_grid, settings)
    if landscape.target_group is not None:
        require_rows(landscape.target_group)
    geometry = landscape.frame.geometry
    groups = TargetGroups(records, landscape.target_group, settings, geometry) if settings.uses_target_group else None
    presences = _presences(landscape, wanted, settings)
    for table in landscape.tables:
        table.warn_of_drops()
    backgrounds = _backgrounds(landscape, background, presences, bias_grid, settings)

    names = records.fates.species.names
    folders, dropped, memberships = folder_names(names), records.fates.dropped_by_species(), groups_by_species(records)
    species = []
    for code, own, space in zip(wanted, presences, backgrounds, strict=True):
        name, group = names[code], memberships[code][0] if len(memberships[code]) == 1 else None
        target_group = groups.of(group).sites if groups else None
        data = TrainingData(landscape.variables, own, space, target_group, geometry, fold_names)
        data, refusal = _limited_to_buffer(data, settings), None
        if len(own) >= FEWEST_RECORDS:
            refusal = groups.refusal(name, memberships[code]) if groups else None
            refusal = refusal or _buffer_refusal(name, data, settings)
        species.append(SpeciesData(name, folders[name], data, group, dropped[code], refusal))
    return Study(
        landscape.variables,
        tuple(species),
        landscape.stack,
        records.fates,
        _input_files(landscape, bias_grid),
        background,
        tuple(map(_summary, landscape.tables)),
        landscape.frame.assumed_crs,
    )


def _read_landscape(settings: Settings) -> Landscape:
    if not settings.layer_paths:
        return table_landscape(settings)
    from maxent_sdm.study.raster_landscape import raster_landscape

    return raster_landscape(settings)


def _wanted_species(records: SiteTable, asked: Sequence[str]) -> list[int]:
    names = records.fates.species.names
    if not asked:
        return list(range(len(names)))
    codes = {name_key(name): code for code, name in enumerate(names)}
    for name in asked:
        if name_key(name) not in codes:
            raise unknown_name("species", name, names, records.label)
    return sorted({codes[name_key(name)] for name in asked})


def _read_effort(landscape: Landscape, settings: Settings) -> BiasGrid | None:
    bias_grid = None if settings.bias_grid is None else BiasGrid(settings.bias_grid, landscape.frame, settings.nodata)
    for table in filter(None, (landscape.records, landscape.background)):
        if bias_grid is not None:
            bias_grid.read_for(table)
        elif settings.bias_column is not None:
            read_effort_column(table, settings.nodata)
    return bias_grid


def _whole_background(landscape: Landscape, bias_grid: BiasGrid | None, settings: Settings) -> Sites:
    if landscape.background is not None:
        require_rows(landscape.background)
        background = landscape.background.sites(np.flatnonzero(landscape.background.fates.kept))
    elif landscape.drawn is not None:
        (background,) = _completed([landscape.drawn], bias_grid, settings)
    else:
        return Sites(np.empty(0), np.empty(0), {})
    require_some_effort(background, str(settings.bias_grid or f"the column '{settings.bias_column}'"))
    check_variables(landscape.variables, background.values)
    return background


def _completed(draws: Sequence[Sites], bias_grid: BiasGrid | None, settings: Settings) -> Sequence[Sites]:
    """Cells drawn from rasters, with the effort and folds that a table would have had."""
    if bias_grid is not None:
        draws = bias_grid.added_to(draws)
    if settings.fold_column is not None:
        draws = [replace(sites, fold=np.full(len(sites), -1)) for sites in draws]
    return draws


def _presences(landscape: Landscape, wanted: list[int], settings: Settings) -> list[Sites]:
    records, fates = landscape.records, landscape.records.fates
    if settings.species:
        is_wanted = np.zeros(len(fates.species.names), bool)
        is_wanted[wanted] = True
        fates.set_aside(fates.species.spread(~is_wanted, False))
    usable, presences = rows_by_code(fates.species, np.flatnonzero(fates.kept)), []
    for code in wanted:
        name = fates.species.names[code]
        kept, duplicates, thinned = spaced(records, usable[code], name, settings, landscape.frame.geometry)
        fates.drop(duplicates, "duplicate")
        fates.drop(thinned, "thinned")
        presences.append(records.sites(kept, numbered=True))
    require_folds(records)
    return presences


def _backgrounds(
    landscape: Landscape, whole: Sites, presences: list[Sites], bias_grid: BiasGrid | None, settings: Settings
) -> Sequence[Sites]:
    if settings.buffer is None or not len(whole):
        return [whole] * len(presences)
    if landscape.drawn is None:
        geometry = landscape.frame.geometry
        return [whole.take(geometry.within(settings.buffer, whole.x, whole.y, own.x, own.y)) for own in presences]
    from maxent_sdm.study.raster_landscape import draw_around

    draws = draw_around(landscape, presences, settings)
    with notices.collected(silent=True):  # the whole background has already shown the gaps in the bias grid
        return _completed(draws, bias_grid, settings)


def _limited_to_buffer(data: TrainingData, settings: Settings) -> TrainingData:
    group, own = data.target_group, data.presences
    if settings.buffer is None or group is None:
        return data
    return replace(data, target_group=group.take(data.geometry.within(settings.buffer, group.x, group.y, own.x, own.y)))


def _buffer_refusal(name: str, data: TrainingData, settings: Settings) -> str | None:
    if settings.buffer is None or not data.variables:
        return None
    around = f"within --buffer {settings.buffer:g} km of its records"
    for kind, sites in (("background", data.background), ("target-group", data.target_group)):
        if sites is not None and (data.presences.positions_of(sites) >= 0).all():
            return f"No {kind} site that differs from the presences lies {around}. Give a wider --buffer."
    if data.target_group is not None:
        share = np.mean(data.presences.positions_of(data.target_group) >= 0)
        if share > REFUSED_SHARE:
            return (
                f"It holds {share:.0%} of the target-group sites {around}, so the correction would leave a flat map. "
                "Give a wider --buffer, or a larger --target-group."
            )
        if share > WARNED_SHARE:
            notices.warn(
                f"{name} holds {share:.0%} of the target-group sites {around}, so the correction also removes much "
                "of its own signal. Give a wider --buffer, or a larger --target-group."
            )
    if data.background.effort is not None and not data.background.effort.any():
        return f"The sampling effort is zero everywhere {around}. Give a wider --buffer."
    return None


def _input_files(landscape: Landscape, bias_grid: BiasGrid | None) -> tuple[Path, ...]:
    files = [file for table in landscape.tables for file in table.table.files]
    files += [file for source in (landscape.stack, landscape.area, bias_grid) if source for file in source.files]
    return tuple(dict.fromkeys(files))


def _summary(table: SiteTable) -> TableSummary:
    columns = {purpose: table.table.names[position] for purpose, position in table.columns.items()}
    return TableSummary(table.label, table.noun, columns, table.fates.counts())


def read_folds(tables: Sequence[SiteTable]) -> tuple[str, ...]:
    """Set each table's `fold`, and return the names of the folds."""
    labels = {table: column.labels() for table in tables if (column := table.column("fold"))}
    spellings = {class_key(name): name for each in reversed(labels.values()) for name in each.names}
    spellings.pop("", None)
    keys = sorted(spellings, key=lambda key: (0, int(key), "") if key.isdecimal() else (1, 0, key))
    position = {key: index for index, key in enumerate(keys)}
    for table in tables:
        table.fold = np.full(len(table.fates), -1)
        if own := labels.get(table):
            table.fold = own.spread((position.get(class_key(name), -1) for name in own.names), -1)
    return tuple(spellings[key] for key in keys)


def require_folds(records: SiteTable) -> None:
    column = records.column("fold")
    if column and records.fold is not None and (lacking := records.fates.kept & (records.fold < 0)).any():
        raise InputError(
            f"{records.label}, {records.line_of(lacking.argmax())}: the record has no value in the column "
            f"'{column.name}', and --fold-column needs one for every presence. Fill it in, or remove the row."
        )
