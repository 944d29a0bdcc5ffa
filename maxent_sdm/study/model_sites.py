"""The values that fitted models need at a table's sites, from its own columns or from layers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Values, X, Y
from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError, stops_together
from maxent_sdm.layers.names import check_renames, match_names
from maxent_sdm.model.input_checks import units_warnings, unseen_class_warnings
from maxent_sdm.model.model import Model
from maxent_sdm.records.coordinates import find_coordinates
from maxent_sdm.records.dates import date_columns
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.frame import Frame
from maxent_sdm.records.points import read_points
from maxent_sdm.records.records import Records, RecordTable, Role
from maxent_sdm.records.screening import warn_of_drops
from maxent_sdm.settings.options import PathLike
from maxent_sdm.settings.prediction import SiteOptions
from maxent_sdm.settings.settings import Settings
from maxent_sdm.study.as_fitted import (
    column_as_fitted,
    fitted_values,
    layers_against_fit,
    open_as_fitted,
    open_each_period,
    periods_of,
)
from maxent_sdm.study.bioclim import warn_of_impossible_bioclim
from maxent_sdm.study.fit_coordinates import (
    NEEDS_COORDINATES,
    as_fitted,
    frame_of_fit,
    table_as_fitted,
    warn_if_out_of_reach,
)
from maxent_sdm.study.units import HOW_TO_CONVERT, SameGround, check_rescale, rescaled
from maxent_sdm.tables.table import Cells, Table, open_table
from maxent_sdm.tables.variables import read_variable

if TYPE_CHECKING:
    from maxent_sdm.data.periods import Period
    from maxent_sdm.layers.stack import LayerStack

_NEAR = 0.02  # of the extent of the training sites
_FEWEST_PAIRS, _MOST_PAIRS = 10, 200


def _coordinates_if_any(table: Table) -> tuple[int, int] | None:
    try:
        with notices.collected(silent=True):
            return find_coordinates(table, None, None)
    except InputError:
        return None


def open_sites(path: PathLike, models: Sequence[Model], options: SiteOptions) -> Table:
    variables = {name for model in models for name in model.names}
    return open_table(path, (options.x_column, options.y_column, *options.rename, *variables), options.encoding)


@dataclass(frozen=True, eq=False)
class ModelSites:
    cells: Cells
    values: Mapping[Variable, Floats]
    """A value for every row; NaN where it is missing."""
    variable_columns: frozenset[int] = frozenset()
    placed: Records | None = None
    """The sites on the layers, if the values come from there."""
    coordinates: Mapping[Frame, Values] = field(default_factory=dict)
    """X and Y in the system of each model that has geography."""

    def values_for(self, model: Model) -> Values:
        values = {variable.name: self.values[variable] for variable in model.variables}
        return values if model.geography is None else {**values, **self.coordinates[frame_of_fit(model)]}


class SiteReader:
    """Make it before any table is read, so that missing layers are refused at once."""

    def __init__(self, models: Sequence[Model], options: SiteOptions, settings: Settings | None = None) -> None:
        """`settings` are those of the fit."""
        self._models, self._options, self._stack = models, options, None
        self._variables = list(dict.fromkeys(variable for model in models for variable in model.variables))
        self._frames = list(dict.fromkeys(frame_of_fit(model) for model in models if model.geography))
        if not self._frames:
            options.refuse_without_places()
        self._quantities = [variable.name for variable in self._variables if not variable.categorical]
        self._at_fit = SameGround({}, {})
        check_rescale(options.rescale, self._variables)
        self._by_period: dict[Period, LayerStack] = {}
        if options.layers and (periods := periods_of(options, settings)):
            stacks = open_each_period(periods, options, models, options.crs, settings)
            self._by_period = {period: rescaled(stack, options.rescale) for period, stack in stacks.items()}
            self._stack = self._by_period[min(periods)]
        elif options.layers:
            with stops_together():
                stack, _ = open_as_fitted(options.layers, {}, options, models, options.crs, settings)
                self._at_fit = layers_against_fit(stack, models, {name: name for name in self._quantities})
                self._at_fit.refuse_faults(options.rescale, "--layers")
            self._stack = rescaled(stack, options.rescale)

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(file for stack in (self._stack, *self._by_period.values()) if stack for file in stack.files)

    def read(self, table: Table, others: Iterable[int], outcome: str, main: bool = True) -> ModelSites:
        """`outcome` says what becomes of a site without values. Only the `main` table must have the named columns."""
        read = self._from_columns if self._stack is None else self._from_layers
        sites = read(table, tuple(others), outcome, main)
        by_name = {variable.name: values for variable, values in sites.values.items() if not variable.labels}
        settled = self._at_fit.comparable() | self._options.rescale.keys()
        doubtful = {name: values for name, values in by_name.items() if name not in settled}
        warn_of_impossible_bioclim(by_name, f"{table.label}: ")
        for warning in (
            *units_warnings(self._models, doubtful, HOW_TO_CONVERT),
            *unseen_class_warnings(self._models, by_name),
        ):
            notices.warn(f"{table.label}: {warning}" if self._stack is None else warning)
        warn_if_out_of_reach(table.label, {model: sites.values_for(model) for model in self._models})
        return sites

    def _from_layers(self, table: Table, others: tuple[int, ...], outcome: str, main: bool) -> ModelSites:
        from maxent_sdm.study.raster_environment import RasterEnvironment

        assert self._stack is not None
        east, north = find_coordinates(table, self._options.x_column, self._options.y_column, insist=main)
        dates = date_columns(table, Filters(dated=bool(self._by_period)))
        is_dated = any(position is not None for position in dates.values())
        if len(self._by_period) > 1 and not is_dated:
            raise InputError(
                f"{table.label} has no column of dates, which the dated layers need. Name the column 'date' or 'year', "
                "or choose one period for all the sites, as with --periods 2009."
            )
        by_period = self._by_period if is_dated else {}
        environment = RasterEnvironment(frame=Frame.of_grid(self._stack.grid), stack=self._stack, by_period=by_period)
        sites = RecordTable.read(table, Role.SITES, {"x": east, "y": north, **dates}, others)
        placed = environment.place(sites, self._options.crs, Filters(dated=is_dated))
        warn_of_drops(placed, outcome)
        # A model that lacks the layer to blame still has its values there.
        rows = np.flatnonzero(placed.account.having("kept", "no-data"))
        values: dict[Variable, Floats] = {variable: np.full(len(placed), np.nan) for variable in self._variables}
        for variable, column in values.items():
            column[rows] = placed.values[variable.name][placed.places.of_row[rows]]
        # A site stands for its cell, as in the fit and on a map.
        x, y = (np.full(len(placed), np.nan) for _ in "xy")
        x[rows], y[rows] = placed.places.x[placed.places.of_row[rows]], placed.places.y[placed.places.of_row[rows]]
        coordinates = {fitted: as_fitted(x, y, environment.frame, fitted) for fitted in self._frames}
        return ModelSites(sites.cells, values, placed=placed, coordinates=coordinates)

    def _from_columns(self, table: Table, others: tuple[int, ...], outcome: str, main: bool) -> ModelSites:
        positions = self._paired_columns(table, main)
        axes = self._coordinate_columns(table, main) if self._frames else None
        places = axes or _coordinates_if_any(table)
        cells = table.read([*positions.values(), *(places or ()), *others])
        values = {
            each: read_variable(cells[positions[each.name]], each, self._options.nodata) for each in self._variables
        }
        if self._options.nodata is None:
            values |= {
                each: column_as_fitted(values[each], each.name, self._models) for each in values if not each.labels
            }
        rescale = self._options.rescale
        if places:
            with stops_together():
                self._against_fit(cells, places, values).refuse_faults(rescale, table.label)
        values |= {
            variable: rescale[variable.name].of(values[variable]) for variable in values if variable.name in rescale
        }
        lacking = {variable.name: rows for variable, column in values.items() if (rows := np.isnan(column)).any()}
        coordinates = {} if axes is None else table_as_fitted(read_points(cells, axes), self._options.crs, self._frames)
        if (rows := np.any([np.isnan(each[X] + each[Y]) for each in coordinates.values()], axis=0)).any():
            lacking["the coordinates"] = rows
        if lacking:
            rows = np.logical_or.reduce(list(lacking.values()))
            notices.warn(
                f"{table.label}: {notices.counted(int(rows.sum()), 'site')} {outcome}, because there is no value in "
                f"{', '.join(lacking)} (first on {cells.line_of(int(rows.argmax()))}).",
                "no-data",
            )
        for variable in (each for each in self._variables if each.labels):
            self._warn_of_unseen_names(variable, values[variable], cells[positions[variable.name]].texts())
        return ModelSites(cells, values, frozenset(positions.values()), coordinates=coordinates)

    def _against_fit(self, cells: Cells, axes: tuple[int, int], values: Mapping[Variable, Floats]) -> SameGround:
        """Each training site beside the table's nearest, if that is on much the same ground."""
        x, y, fitted = fitted_values(self._models, self._quantities)
        try:
            with notices.collected(silent=True):
                points = read_points(cells, axes)
        except InputError:  # the coordinates are not needed otherwise
            return SameGround({}, {})
        near = _NEAR * np.hypot(np.ptp(x), np.ptp(y)) if len(x) else 0
        pairs = {}
        for site in range(0, len(x), len(x) // _MOST_PAIRS + 1):
            apart = np.nan_to_num(np.hypot(points.x - x[site], points.y - y[site]), nan=np.inf)
            if apart.min(initial=np.inf) <= near:
                pairs[int(apart.argmin())] = site
        if len(pairs) < _FEWEST_PAIRS:
            return SameGround({}, {})
        given = {variable.name: column[list(pairs)] for variable, column in values.items() if variable.name in fitted}
        return SameGround({name: fitted[name][list(pairs.values())] for name in given}, given)

    def _coordinate_columns(self, table: Table, main: bool) -> tuple[int, int]:
        try:
            return find_coordinates(table, self._options.x_column, self._options.y_column, insist=main)
        except InputError as error:
            raise InputError(f"{error} {NEEDS_COORDINATES}") from None

    def _paired_columns(self, table: Table, main: bool) -> dict[str, int]:
        needed, names = sorted({each.name for each in self._variables}), [name for name in table.names if name]
        if main:
            check_renames(self._options.rename, names, needed, table.label)
        pairs = match_names(needed, names, self._options.rename, table.label)
        if missing := [name for name in needed if name not in pairs]:
            listed = notices.listed(names)
            raise InputError(
                f"The model needs {', '.join(missing)}, which {table.label} lacks. Its columns are: {listed}. Give "
                "--layers to read the values at the sites' coordinates, or pair columns with --rename COLUMN=VARIABLE."
            )
        if differing := [f"{name} = {pairs[name]}" for name in needed if pairs[name] != name]:
            notices.note(
                f"Variables paired with the columns of {table.label}: {', '.join(differing)}.", "variables-paired"
            )
        return {name: table.position(column) for name, column in pairs.items()}

    def _warn_of_unseen_names(self, variable: Variable, codes: Floats, texts: list[str]) -> None:
        given, rows = np.unique(codes[np.isfinite(codes)], return_index=True)
        rows = np.flatnonzero(np.isfinite(codes))[rows]
        if len(given) and given.min() >= len(variable.labels):
            raise InputError(
                f"None of the classes of {variable.name} (such as '{texts[rows[0]].strip()}') is one that the model "
                f"knows ({', '.join(variable.labels[:8])}). Use the same class names as in training."
            )
        trained = (model.profiles[variable.name].classes for model in self._models if variable in model.variables)
        unseen = ~np.logical_and.reduce([np.isin(given, classes) for classes in trained])
        if unseen.any():
            notices.warn(
                f"{variable.name} has classes not seen in training "
                f"({', '.join(texts[row].strip() for row in rows[unseen][:8])}). They have no effect on the score.",
                "unseen-classes",
            )
