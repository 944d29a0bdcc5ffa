"""Reading a study whose variables are columns of its tables."""

from __future__ import annotations

import filecmp
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError, stop
from maxent_sdm.geo.distance import Geometry
from maxent_sdm.notices import listed
from maxent_sdm.records.environment import Environment, Places, Rows
from maxent_sdm.records.frame import Frame
from maxent_sdm.records.presence import has_both, possible_presence_columns
from maxent_sdm.records.records import Records, RecordTable, Role
from maxent_sdm.records.rules import rules_named
from maxent_sdm.records.screening import require_usable, screen
from maxent_sdm.settings.options import PathLike
from maxent_sdm.study.inputs import InputOptions, Inputs, open_background, read_record_tables, same_file
from maxent_sdm.study.placeless import lack_places, why_placeless, without_places
from maxent_sdm.study.placement import PlacementCheck, Region, anywhere, place, rectangle_around
from maxent_sdm.study.variables import candidate_columns, choose_variables, define_variables
from maxent_sdm.tables.variables import read_variable

if TYPE_CHECKING:
    from maxent_sdm.layers.study_area import StudyArea

_NO_FRAME = Frame(Geometry(1.0))
"""Of a study without places. It is not in degrees, so that nothing takes it for WGS 84."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnEnvironment(Environment):
    """Variables that every table has as columns. Each row is a place of its own."""

    variables: Sequence[Variable]
    nodata: float | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @property
    def quantities(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables if not variable.categorical)

    def sample(self, rows: Rows) -> Places:
        values = {one.name: read_variable(rows.cells[one.name], one, self.nodata, rows.used) for one in self.variables}
        return Places(rows.x, rows.y, np.arange(len(rows.x)), values)


def read_table_inputs(options: InputOptions) -> Inputs:
    """Read a study without layers. Without a background either, as `sdm check` allows, it has no variables."""
    background, chosen = (None, {}) if options.background is None else _read_background(options.background, options)
    read = read_record_tables(options, chosen, _other_columns(background, options))
    if background is not None and read.occurrences is not None:
        _refuse_marks_as_variables(read.occurrences, background, chosen)
    tables = [table for table in (background, *read.tables) if table is not None]
    variables = define_variables(chosen, tables, options.tables.nodata)
    has_places = background is None or not lack_places(tables, options.needing_places, options.for_niches)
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
    return read.as_inputs(lambda table: placed(table, region), variables, points)


def _refuse_marks_as_variables(occurrences: RecordTable, background: RecordTable, variables: Iterable[str]) -> None:
    """One species' table that is also its background needs a presence column, which may have passed for a variable."""
    table = occurrences.cells.table
    if (
        occurrences.absences is None
        and len(occurrences.species.names) == 1
        and _same_table(table.path, background.cells.table.path)
    ):
        named = {table.position(name) for name in variables}
        marks = possible_presence_columns(table, set(range(len(table.names))) - named, any_name=True)
        if mixed := [repr(table.names[at]) for at in marks if has_both(occurrences.cells[at])]:
            stop(
                f"{occurrences.label} is both the records and the background, so a column must say where the species "
                f"was found. It may be {listed(mixed, 5)}: name it with --presence-column."
            )


def _other_columns(background: RecordTable | None, options: InputOptions) -> Sequence[str]:
    """The columns that are no species because the background has them too, unless it is the same file."""
    if background is None or any(
        _same_table(options.background, path) for path in (options.survey, *options.occurrences)
    ):
        return ()
    return [name for name in background.cells.table.names if name]


def _read_background(path: PathLike, options: InputOptions) -> tuple[RecordTable, dict[str, bool]]:
    """The table, and for each of its variables whether it is categorical."""
    table, columns = open_background(path, options.tables, has_variables=True)
    has_records = any(_same_table(path, other) for other in (*options.occurrences, options.survey))
    candidates = candidate_columns(table, options.variables, options.tables, columns.values(), has_records)
    background = RecordTable.read(table, Role.BACKGROUND, columns, candidates)
    rules = [] if why_placeless(background) else rules_named("no-coordinates", "unreadable-coordinates")
    located = screen(background, Environment(), rules)
    require_usable(located)
    return background, choose_variables(located, candidates, options.variables, options.tables.nodata)


def _same_table(path: PathLike | None, other: PathLike | None) -> bool:
    """One file, or two copies of it."""
    if path is None or other is None:
        return False
    are_files = Path(path).is_file() and Path(other).is_file()
    return same_file(path, other) or (are_files and filecmp.cmp(path, other, shallow=False))


def _frame_of(first: RecordTable, crs: str | None) -> Frame:
    points = first.points
    may_be_made_up = first.role is Role.BACKGROUND and not points.named_as_degrees
    has_origin = may_be_made_up and bool(((points.x == 0) & (points.y == 0)).any())
    return replace(Frame.of_tables(points, crs), origin_is_a_place=has_origin)


def _open_study_area(options: InputOptions, frame: Frame) -> StudyArea | None:
    if not options.study_area:
        return None
    from maxent_sdm.layers.study_area import open_study_area

    if frame.crs is None and not frame.geometry.geographic:
        raise InputError(
            "--study-area needs the coordinate system of the tables, which are not in degrees. Give --crs."
        )
    return open_study_area(options.study_area, frame.crs, options.tables.nodata)
