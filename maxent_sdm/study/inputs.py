"""A study's input files, and reading them when the variables are columns of its tables."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
from maxent_sdm.records.presence import possible_presence_columns, warn_of_possible_absences
from maxent_sdm.records.records import ColumnPositions, Environment, Records, RecordTable, Role
from maxent_sdm.records.rules import require_usable, rules_named, screen
from maxent_sdm.records.survey import Observed
from maxent_sdm.records.survey_table import SurveyTable, read_survey_table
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

    occurrences: PathLike | None
    survey: PathLike | None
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
            survey=settings.survey,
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
    """Without --occurrences, the survey."""
    target_group: Records | None
    """Only when it has a file of its own."""
    background: Records | DrawnBackground | None
    layers: LayerStack | None = None
    survey: Records | None = None
    observed: Mapping[str, Observed] = field(default_factory=dict)
    """The survey's rows for each species."""

    @property
    def environment(self) -> Environment:
        return self.occurrences.environment

    @property
    def tables(self) -> list[Records]:
        tables = (self.occurrences, self.target_group, self.background, self.survey)
        return list(dict.fromkeys(each for each in tables if isinstance(each, Records)))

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
    read = read_record_tables(options, chosen, _other_columns(background, options))
    if background is not None and read.occurrences is not None:
        _warn_of_marks_as_variables(read.occurrences, background, chosen)
    tables = [table for table in (background, *read.tables) if table is not None]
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
    return read.as_inputs(lambda table: placed(table, region), variables, points)


def _warn_of_marks_as_variables(occurrences: RecordTable, background: RecordTable, variables: Iterable[str]) -> None:
    """One species' table that is also its background needs a presence column, which may have passed for a variable."""
    table = occurrences.cells.table
    if (
        occurrences.absences is None
        and len(occurrences.species.names) == 1
        and table.path == background.cells.table.path
    ):
        named = {table.position(name) for name in variables}
        marks = possible_presence_columns(table, set(range(len(table.names))) - named, any_name=True)
        warn_of_possible_absences([occurrences.cells[at] for at in marks], "name it with --presence-column")


def _other_columns(background: RecordTable | None, options: InputOptions) -> Sequence[str]:
    """The columns of a survey that are no species because the background has them too, unless it is the same file."""
    if background is None or background.cells.table.path == Path(options.survey or ""):
        return ()
    return [name for name in background.cells.table.names if name]


@dataclass(frozen=True, eq=False)
class RecordTables:
    """A study's tables about species, as they were read. It has occurrences, a survey or both."""

    occurrences: RecordTable | None
    target_group: RecordTable | None
    survey: SurveyTable | None

    @property
    def tables(self) -> tuple[RecordTable | None, ...]:
        return self.occurrences, self.target_group, self.survey.sites if self.survey else None

    def as_inputs(
        self,
        place: Callable[[RecordTable], Records],
        variables: tuple[Variable, ...],
        background: Records | DrawnBackground | None,
        layers: LayerStack | None = None,
    ) -> Inputs:
        occurrences, group, survey = (None if table is None else place(table) for table in self.tables)
        main = survey if occurrences is None else occurrences
        assert main is not None
        return Inputs(variables, main, group, background, layers, survey, self.survey.observed if self.survey else {})


def read_record_tables(
    options: InputOptions, variables: Collection[str] = (), not_species: Collection[str] = ()
) -> RecordTables:
    """Read the occurrences, the target group if it is another file, and the survey, with these variables' columns."""

    def read(path: PathLike, role: Role) -> RecordTable:
        table = options.tables.open(path)
        positions = _variable_positions(table, variables, options.background)
        return read_occurrences(table, role, options.tables, options.filters, positions)

    occurrences = group = survey = None
    if options.occurrences is not None:
        occurrences = read(options.occurrences, Role.OCCURRENCES)
        if options.target_group is not None and not _same_file(options.target_group, options.occurrences):
            group = read(options.target_group, Role.TARGET_GROUP)
    if options.survey is not None:
        if options.occurrences is not None and _same_file(options.survey, options.occurrences):
            raise InputError(
                f"--occurrences and --survey both name {options.survey}, so its presences would count twice. Leave "
                "--occurrences out."
            )
        table, recorded = (
            options.tables.open(options.survey),
            None if occurrences is None else occurrences.species.names,
        )
        positions = _variable_positions(table, variables, options.background)
        survey = read_survey_table(table, options.tables, options.filters, recorded, positions, not_species)
    return RecordTables(occurrences, group, survey)


def _same_file(path: PathLike, other: PathLike) -> bool:
    return Path(path).exists() and Path(path).samefile(other)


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
    has_records = table.path in (Path(path) for path in (options.occurrences, options.survey) if path is not None)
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
