"""A study's input files, and reading its tables. `columns` and `rasters` place those among the variables."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.notices import listed
from maxent_sdm.records.environment import Environment
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.frame import Frame
from maxent_sdm.records.occurrences import TableOptions, read_occurrences
from maxent_sdm.records.records import ColumnPositions, Records, RecordTable, Role
from maxent_sdm.records.survey import Observed
from maxent_sdm.records.survey_table import SurveyTable, read_survey_table
from maxent_sdm.settings.options import PathLike, as_list
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.effort import BiasGrid, EffortColumn
from maxent_sdm.study.placeless import options_needing_places
from maxent_sdm.study.variables import VariableOptions
from maxent_sdm.tables.table import Table

if TYPE_CHECKING:
    from maxent_sdm.layers.stack import LayerStack
    from maxent_sdm.study.drawn_background import DrawnBackground


@dataclass(frozen=True, kw_only=True)
class InputOptions:
    """The files of a study, and how to read them."""

    occurrences: Sequence[PathLike]
    survey: PathLike | None
    target_group: Sequence[PathLike]
    """Only if the fit uses one."""
    background: PathLike | None
    layers: Sequence[Path]
    align: str | None
    time_step: int | None
    match_dates: bool
    periods: str | None
    study_area: Sequence[PathLike]
    bias_grid: PathLike | None
    background_size: int | None
    area_weights: bool
    seed: int
    tables: TableOptions
    filters: Filters
    variables: VariableOptions
    needing_places: Sequence[str] = ()
    """The options in use that a table without coordinates cannot serve."""
    for_niches: bool = False
    """Then no message speaks of folds or maps."""

    @classmethod
    def from_settings(cls, settings: Settings) -> InputOptions:
        return cls(
            occurrences=as_list(settings.occurrences),
            survey=settings.survey,
            target_group=as_list(settings.target_group) if settings.uses_target_group else (),
            background=settings.background,
            layers=settings.layer_paths,
            align=settings.align,
            time_step=settings.time_step,
            match_dates=settings.match_dates,
            periods=settings.periods,
            study_area=as_list(settings.study_area),
            bias_grid=settings.bias_grid,
            background_size=settings.background_size,
            area_weights=settings.area_weights,
            seed=settings.seed,
            tables=TableOptions.from_settings(settings),
            filters=Filters.from_settings(settings),
            variables=VariableOptions(
                settings.variables and (*settings.variables, *settings.bias_variables),
                settings.exclude,
                settings.categorical,
                settings.continuous,
            ),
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
    """With dated layers, those of the latest period that has records."""
    survey: Records | None = None
    observed: Mapping[str, Observed] = field(default_factory=dict)
    """The survey's rows for each species."""

    @property
    def environment(self) -> Environment:
        return self.occurrences.environment

    @property
    def has_records(self) -> bool:
        return self.occurrences is not self.survey

    @property
    def tables(self) -> list[Records]:
        tables = (self.occurrences, self.target_group, self.background, self.survey)
        return list(dict.fromkeys(each for each in tables if isinstance(each, Records)))

    @property
    def files(self) -> tuple[Path, ...]:
        files = [file for each in self.tables for file in each.table.cells.table.files]
        if (synonyms := self.occurrences.filters.synonyms) is not None:
            files.append(Path(synonyms))
        for source in (self.environment, self.environment.study_area, self.environment.effort):
            files += source.files if source else ()
        return tuple(dict.fromkeys(files))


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

    def read(paths: Sequence[PathLike], role: Role) -> RecordTable:
        table = options.tables.open(paths)
        positions = _variable_positions(table, variables, options.background)
        return read_occurrences(table, role, options.tables, options.filters, positions, not_species)

    occurrences = group = survey = None
    if options.occurrences:
        occurrences = read(options.occurrences, Role.OCCURRENCES)
        if options.target_group and _resolved(options.target_group) != _resolved(options.occurrences):
            group = read(options.target_group, Role.TARGET_GROUP)
    if options.survey is not None:
        if any(same_file(options.survey, path) for path in options.occurrences):
            raise InputError(
                f"--occurrences and --survey both name {options.survey}, so its presences would count twice. Leave "
                "--occurrences out."
            )
        table = options.tables.open(options.survey)
        recorded = None if occurrences is None else occurrences.species.names
        positions = _variable_positions(table, variables, options.background)
        survey = read_survey_table(table, options.tables, options.filters, recorded, positions, not_species)
    return RecordTables(occurrences, group, survey)


def _resolved(paths: Iterable[PathLike]) -> set[Path]:
    return {Path(path).resolve() for path in paths}


def same_file(path: PathLike, other: PathLike) -> bool:
    """However the paths are spelled."""
    return Path(path).exists() and Path(other).exists() and Path(path).samefile(other)


def open_background(
    path: PathLike, options: TableOptions, has_variables: bool = False
) -> tuple[Table, ColumnPositions]:
    """A table of background points, and the positions of its columns other than variables."""
    table = replace(options, species_column=None).open(path)
    coordinates = options.coordinate_columns(table, insist=False, has_variables=has_variables)
    effort = None if options.bias_column is None else table.position(options.bias_column, "--bias-column")
    fold = None if options.fold_column is None else table.find(options.fold_column)
    return table, coordinates | {"effort": effort, "fold": fold}


def _variable_positions(table: Table, names: Iterable[str], background: PathLike | None) -> list[int]:
    positions = {name: table.find(name) for name in names}
    if missing := [name for name, position in positions.items() if position is None]:
        raise InputError(
            f"{table.label} lacks {', '.join(missing)}. Without --layers, every table needs the variables of "
            f"{background}. Its columns are: {listed(filter(None, table.names), 60)}. Add what is "
            f"missing, or leave it out with --exclude {','.join(missing)}."
        )
    return [position for position in positions.values() if position is not None]
