"""A study's input files, and reading them when the variables are columns of its tables."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from maxent_sdm.data.arrays import Values
from maxent_sdm.data.distance import Geometry
from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.frame import Frame
from maxent_sdm.records.occurrences import TableOptions, read_occurrences
from maxent_sdm.records.records import ColumnPositions, Environment, Records, RecordTable, Role
from maxent_sdm.records.rules import require_usable, rules_named, screen
from maxent_sdm.settings.options import PathLike
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.effort import BiasGrid, EffortColumn
from maxent_sdm.study.placeless import lack_places, options_needing_places, why_placeless, without_places
from maxent_sdm.study.placement import PlacementCheck, Region, anywhere, place, rectangle_around
from maxent_sdm.study.variables import VariableOptions, candidate_columns, choose_variables, define_variables
from maxent_sdm.tables.table import Table
from maxent_sdm.tables.variables import read_variable

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack
    from maxent_sdm.layers.study_area import StudyArea
    from maxent_sdm.study.rasters import DrawnBackground

_NO_FRAME = Frame(Geometry(1.0))
"""Of a study without places. It is not in degrees, so that nothing takes it for WGS 84."""


@dataclass(frozen=True, kw_only=True)
class InputOptions:
    """The files of a study, and how to read them."""

    occurrences: PathLike
    target_group: PathLike | None
    """Only if the fit uses one."""
    background: PathLike | None
    layers: Sequence[Path]
    align: str | None
    time_step: int | None
    study_area: PathLike | None
    bias_grid: PathLike | None
    background_size: int
    area_weights: bool
    seed: int
    tables: TableOptions
    filters: Filters
    variables: VariableOptions
    needing_places: Sequence[str] = ()
    """The options in use that a table without coordinates cannot serve."""

    @classmethod
    def from_settings(cls, settings: Settings) -> InputOptions:
        return cls(
            occurrences=settings.occurrences,
            target_group=settings.target_group if settings.uses_target_group else None,
            background=settings.background,
            layers=settings.layer_paths,
            align=settings.align,
            time_step=settings.time_step,
            study_area=settings.study_area,
            bias_grid=settings.bias_grid,
            background_size=settings.background_size,
            area_weights=settings.area_weights,
            seed=settings.seed,
            tables=TableOptions.from_settings(settings),
            filters=Filters.from_settings(settings),
            variables=VariableOptions(settings.variables, settings.exclude, settings.categorical),
            needing_places=options_needing_places(settings),
        )

    def open_effort(self, frame: Frame) -> BiasGrid | EffortColumn | None:
        if self.bias_grid is not None:
            return BiasGrid(self.bias_grid, frame, self.tables.nodata)
        return None if self.tables.bias_column is None else EffortColumn(self.tables.bias_column, self.tables.nodata)


@dataclass(frozen=True, eq=False)
class Inputs:
    """A study's tables, each placed among the variables and screened by the rules for its role."""

    variables: tuple[Variable, ...]
    occurrences: Records
    target_group: Records | None
    """Only when it has a file of its own."""
    background: Records | DrawnBackground | None
    layers: LayerStack | None = None

    @property
    def environment(self) -> Environment:
        return self.occurrences.environment

    @property
    def tables(self) -> list[Records]:
        return [each for each in (self.occurrences, self.target_group, self.background) if isinstance(each, Records)]

    @property
    def files(self) -> tuple[Path, ...]:
        files = [file for each in self.tables for file in each.table.cells.table.files]
        if (synonyms := self.occurrences.filters.synonyms) is not None:
            files.append(Path(synonyms))
        for source in (self.layers, self.environment.study_area, self.environment.effort):
            files += source.files if source else ()
        return tuple(dict.fromkeys(files))


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnEnvironment(Environment):
    """Variables that every table has as columns. Each row is a place of its own."""

    variables: Sequence[Variable]
    nodata: float | None = None

    def values_at(self, records: Records) -> Values:
        cells, used = records.table.cells, records.kept
        return {each.name: read_variable(cells[each.name], each, self.nodata, used) for each in self.variables}


def read_table_inputs(options: InputOptions) -> Inputs:
    """Read a study without layers. Without a background either, as `sdm check` allows, it has no variables."""
    background, chosen = (None, {}) if options.background is None else _read_background(options.background, options)
    occurrences, group = read_record_tables(options, chosen)
    tables = [table for table in (background, occurrences, group) if table is not None]
    variables = define_variables(chosen, tables, options.tables.nodata)
    has_places = background is None or not lack_places(tables, options.needing_places)
    frame = _frame_of(tables[0], options.tables.crs) if has_places else _NO_FRAME
    environment = ColumnEnvironment(
        frame=frame,
        study_area=_open_study_area(options, frame),
        effort=options.open_effort(frame),
        variables=variables,
        nodata=options.tables.nodata,
    )

    def placed(table: RecordTable, region: Region) -> Records:
        records = place(
            table if has_places else without_places(table), environment, options.tables.crs, options.filters
        )
        PlacementCheck(records, region).run()
        return records

    region: Region = anywhere
    points = None if background is None else placed(background, anywhere)
    if points is not None:
        require_usable(points)
        located = ~np.isnan(points.x)
        region = rectangle_around(points.x[located], points.y[located]) if has_places else anywhere
    return Inputs(variables, placed(occurrences, region), None if group is None else placed(group, region), points)


def read_record_tables(
    options: InputOptions, variables: Collection[str] = ()
) -> tuple[RecordTable, RecordTable | None]:
    """Read the occurrences, and the target group if it is another file, with the columns of these variables."""

    def read(path: PathLike, role: Role) -> RecordTable:
        table = options.tables.open(path)
        positions = _variable_positions(table, variables, options.background)
        return read_occurrences(table, role, options.tables, options.filters, positions)

    occurrences = read(options.occurrences, Role.OCCURRENCES)
    group = None if options.target_group is None else Path(options.target_group)
    if group is None or (group.exists() and group.samefile(options.occurrences)):
        return occurrences, None
    return occurrences, read(group, Role.TARGET_GROUP)


def open_background(
    path: PathLike, options: TableOptions, has_variables: bool = False
) -> tuple[Table, ColumnPositions]:
    """A table of background points, and the positions of its columns other than variables."""
    table = replace(options, species_column=None).open(path)
    coordinates = options.coordinate_columns(table, insist=False, has_variables=has_variables)
    effort = None if options.bias_column is None else table.position(options.bias_column, "--bias-column")
    fold = None if options.fold_column is None else table.find(options.fold_column)
    return table, coordinates | {"effort": effort, "fold": fold}


def _read_background(path: PathLike, options: InputOptions) -> tuple[RecordTable, dict[str, bool]]:
    """The table, and for each of its variables whether it is categorical."""
    table, columns = open_background(path, options.tables, has_variables=True)
    has_records = table.path == Path(options.occurrences)
    candidates = candidate_columns(table, options.variables, options.tables, columns.values(), has_records)
    background = RecordTable.read(table, Role.BACKGROUND, columns, candidates)
    rules = [] if why_placeless(background) else rules_named("no-coordinates", "unreadable-coordinates")
    located = screen(background, Environment(), rules)
    require_usable(located)
    return background, choose_variables(located, candidates, options.variables, options.tables.nodata)


def _variable_positions(table: Table, names: Iterable[str], background: PathLike | None) -> list[int]:
    positions = {name: table.find(name) for name in names}
    if missing := [name for name, position in positions.items() if position is None]:
        raise InputError(
            f"{table.label} lacks {', '.join(missing)}. Without --layers, every table needs the variables of "
            f"{background}. Its columns are: {', '.join(filter(None, table.names[:60]))}. Add what is "
            f"missing, or leave it out with --exclude {','.join(missing)}."
        )
    return [position for position in positions.values() if position is not None]


def _frame_of(first: RecordTable, crs: str | None) -> Frame:
    points = first.points
    may_be_made_up = first.role is Role.BACKGROUND and not points.named_as_degrees
    has_origin = may_be_made_up and bool(((points.x == 0) & (points.y == 0)).any())
    return replace(Frame.of_tables(points, crs), origin_is_a_place=has_origin)


def _open_study_area(options: InputOptions, frame: Frame) -> StudyArea | None:
    if options.study_area is None:
        return None
    from maxent_sdm.layers.study_area import open_study_area

    if frame.crs is None and not frame.geometry.geographic:
        raise InputError(
            "--study-area needs the coordinate system of the tables, which are not in degrees. Give --crs."
        )
    return open_study_area(options.study_area, frame.crs, options.tables.nodata)
