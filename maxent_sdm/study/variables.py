"""Which columns become variables, and what the background shows to be wrong with them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Floats, Mask, Values
from maxent_sdm.data.sites import Variable
from maxent_sdm.errors import InputError
from maxent_sdm.records.occurrences import TableOptions
from maxent_sdm.records.presence import presence_columns
from maxent_sdm.records.records import Records, RecordTable
from maxent_sdm.records.responses import species_columns
from maxent_sdm.study.bioclim import warn_of_impossible_bioclim
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column
from maxent_sdm.tables.table import Table
from maxent_sdm.tables.variables import categorical_variable, check_class_count, class_key, read_variable

_OUTCOMES = ("presence", "presenceabsence", "occurrence", "occurrencestatus", "presabs", "prab", "speciesobserved")
_BOOKKEEPING = re.compile(
    r"(cv|k|spatial|survey|sampl(e|ing)|obs|observation|event|collection|record|start|end)?"
    r"(folds?|blocks?|part(ition)?|random|ano|annee|jahr|split|group|grp|cluster|year|yr|month|day|date|doy|dayofyear|julian(day)?|time|week"
    r"|rep|replicate|run|iteration|visit|transect|observer|weights?|wt|(is)?(train|test)(ing|set)?|set)"
    r"(\d*|code|num|number|no|collected)|coordinate(uncertainty|precision).*|(taxon|species)key|shapeleng(th)?"
    r"|(individual|observation)?count|abundance|effort(hours|distancekm)?|durationminutes|numberobservers"
    r"|(row|record|site|plot|point|cell|sample|station)code"
)
_FEWEST_COUNTED, _FEWEST_TO_TIE = 20, 200
_FEW_VALUES = 20


@dataclass(frozen=True)
class VariableOptions:
    """The names in --variables, --exclude, --categorical and --continuous."""

    named: Sequence[str] = ()
    excluded: Sequence[str] = ()
    categorical: Sequence[str] = ()
    continuous: Sequence[str] = ()


def candidate_columns(
    table: Table, options: VariableOptions, columns: TableOptions, taken: Collection[int | None], has_records: bool
) -> list[int]:
    """The background's columns that may be variables, going by their names and the options."""
    excluded = {table.position(name, "--exclude") for name in options.excluded}
    classes = {table.position(name, "--categorical") for name in options.categorical}
    others = (
        columns.group_column,
        columns.fold_column,
        columns.bias_column,
        columns.species_column,
        columns.presence_column,
    )
    reserved = {table.find(name) for name in others if name is not None}
    if options.named:
        named = [table.position(name, "--variables") for name in options.named]
        if clash := [table.names[position] for position in named if position in reserved]:
            raise InputError(f"--variables names '{clash[0]}', which another option uses. It cannot be both.")
        return sorted(set(named) - excluded)
    unwanted = {*taken, *reserved, *excluded}
    free = [position for position, name in enumerate(table.names) if name and position not in unwanted]
    free = [position for position in free if not headers.is_among(table.names[position], headers.SPECIES)]
    # A name such as pa may be a variable's, but not in a table that holds both the records and the background.
    outcomes = _outcome_columns(table, {*classes, *taken}, columns) if has_records else []
    labels = [at for at in free if at in outcomes or (at not in classes and _is_label(table.names[at]))]
    if labels:
        notices.note(
            f"{table.label}: left out as identifiers, coordinates or presences: "
            f"{', '.join(table.names[at] for at in labels)}. To use one, name it in --variables.",
            "columns-left-out",
        )
    return [table.position(table.names[position]) for position in free if position not in labels]


def _outcome_columns(table: Table, taken: Collection[int | None], columns: TableOptions) -> list[int]:
    wide = [] if columns.species_column else species_columns(table, taken)
    return wide or ([] if columns.presence_column else presence_columns(table, taken))


def _is_label(name: str) -> bool:
    return headers.is_identifier(name) or headers.axis_of(name) is not None or headers.key(name) in _OUTCOMES


def choose_variables(
    background: Records, candidates: Sequence[int], options: VariableOptions, nodata: float | None
) -> dict[str, bool]:
    """Whether each variable is categorical, by name. Text, empty and constant columns are left out."""
    cells, used = background.table.cells, background.kept
    table = cells.table
    classes = {table.position(name) for name in options.categorical}
    chosen, words = {}, []
    for position in sorted(candidates, key=lambda position: table.names[position]):
        column = cells[position]
        texts, numbers = (column.has_text & used).sum(), (column.has_number & used).sum()
        if position not in classes and texts > numbers and not _numbers_with_units(column):
            if options.named:
                raise InputError(
                    f"{column.place((column.has_text & used).argmax())} is text. If the column holds classes, add "
                    f"--categorical '{column.name}'."
                )
            words.append(column.name)
        elif not options.named and position not in classes and (kind := _not_a_measurement(column, background.table)):
            notices.note(
                f"{table.label}: {column.name} is left out, since it {kind}. To use it, name it in --variables.",
                "columns-left-out",
            )
        elif _varies(column, position in classes and texts > 0, used, nodata):
            chosen[column.name] = position in classes
    if words:
        notices.note(
            f"{table.label}: left out as text: {', '.join(words)}. To use one as classes, add --categorical.",
            "columns-left-out",
        )
    if not options.named:
        for name in _bookkeeping([cells[name] for name in chosen if not chosen[name]]):
            del chosen[name]
    if not chosen:
        raise InputError(
            f"{table.label} has no column that can be a variable. Without --layers, the background needs a numeric "
            "column for each variable, and its values must differ. Add such columns, or give --layers."
        )
    return chosen


def _not_a_measurement(column: Column, table: RecordTable) -> str | None:
    """What it does instead, as a message says it."""
    if _starts_like_an_id(column) and _counts_rows(column.loose_numbers(largest=np.inf)):
        return "only numbers the rows"
    # Joining tables in R or pandas makes copies like lon.1 and lon_x.
    if (stem := re.fullmatch(r"(.+?)[._]+(\d+|[xy])", column.name)) and headers.axis_of(stem[1]):
        values, points = column.loose_numbers(largest=360), table.points
        if any(np.array_equal(values, each, equal_nan=True) for each in (points.x, points.y)):
            return "is a copy of a coordinate"
    return None


def _starts_like_an_id(column: Column) -> bool:
    """A quick sieve: whether its first cells are mostly different whole numbers."""
    first = column.table.first_cells(column.table.position(column.name))
    return sum(cell.isdecimal() for cell in set(first)) > len(first) / 2


def _only_rises(column: Column) -> bool:
    """As the numbers of some of a larger table's rows do. A long table that is sorted by a measurement has ties."""
    return (
        len(column) >= _FEWEST_TO_TIE
        and _starts_like_an_id(column)
        and bool((np.diff(column.loose_numbers(largest=np.inf)) > 0).all())
    )


def _counts_rows(values: Floats) -> bool:
    """Whole numbers that rise one by one, starting again at most twice; or that fill half their range without a tie."""
    values = values[np.isfinite(values)]
    if len(values) < _FEWEST_COUNTED or (values % 1).any() or values.min() < 0:
        return False
    return bool(
        (np.diff(values) != 1).sum() <= 2 or (np.ptp(values) < 2 * len(values) and np.diff(np.sort(values)).all())
    )


def _bookkeeping(columns: Sequence[Column]) -> list[str]:
    """The names of those that say how the data were gathered or divided, and not what a place is like."""

    def is_bookkeeping(column: Column) -> bool:
        names_place = any(word in ("lon", "lng", "longitude", "lat", "latitude") for word in headers.words(column.name))
        return names_place or bool(_BOOKKEEPING.fullmatch(headers.key(column.name))) or _only_rises(column)

    names = [column.name for column in columns if is_bookkeeping(column)]
    if names:
        notices.decide(
            f"Columns that describe the sampling, and not the place, were left out: {notices.listed(names)}.",
            "To use one, name it with the others in --variables.",
            "bookkeeping-variable",
        )
    return names


def _numbers_with_units(column: Column) -> bool:
    """Such as 12 mm or 35%. Leaving that column out as text would change the model unnoticed."""
    rows = np.flatnonzero(column.has_text)[:20].tolist()
    return all(re.fullmatch(r"[-−+]?\d[\d.,]*(%| ?°[CF]?| [%a-zA-Z/²]{1,5})", column.text(row).strip()) for row in rows)


def _varies(column: Column, named_classes: bool, used: Mask, nodata: float | None) -> bool:
    if named_classes:
        labels = column.labels()
        codes = labels.merged(class_key(name, nodata) for name in labels.names).codes
        values = np.where(codes < 0, np.nan, codes)[used]
    else:
        with notices.collected(silent=True):
            values = read_variable(column, Variable(column.name), nodata, used)[used]
    if np.fmin.reduce(values) < np.fmax.reduce(values):
        return True
    if np.isnan(values).all():
        notices.note(
            f"{column.table.label}: the column {column.name} has no values, so it is left out.", "empty-variable"
        )
    else:
        tell_of_constant(column.name, on_rasters=False)
    return False


def define_variables(
    chosen: dict[str, bool], tables: Sequence[RecordTable], nodata: float | None
) -> tuple[Variable, ...]:
    """The chosen variables, with the class names that any of the tables uses."""
    return tuple(
        categorical_variable(name, [table.cells[name] for table in tables], nodata) if categorical else Variable(name)
        for name, categorical in chosen.items()
    )


def tell_of_constant(name: str, on_rasters: bool) -> None:
    mask = " If it is a mask, give it as --study-area instead." if on_rasters else ""
    notices.note(f"{name} is constant over the background, so it is left out.{mask}", "constant-variable")


def check_variables(variables: Sequence[Variable], values: Values, from_table: bool) -> None:
    """Point out contradictions and copies in the background, and a table's columns that may be classes."""
    warn_of_impossible_bioclim(values)
    first_with: dict[bytes, str] = {}
    maybe_classes = []
    for variable in variables:
        name, column = variable.name, values[variable.name]
        if (twin := first_with.setdefault(column.tobytes(), name)) != name:
            notices.warn(
                f"{twin} and {name} are identical over the background. Check that neither is a copy by mistake, or "
                f"add --exclude {name}.",
                "identical-variables",
            )
        if variable.categorical:
            check_class_count(name, len(set(column.tolist())))
        elif from_table and (count := _apparent_classes(column)):
            maybe_classes.append((name, count))
    for name, count in maybe_classes:
        notices.note(
            f"{name} has only {count} values, all whole. If they are classes, add --categorical {name}.",
            "possible-classes",
        )


def _apparent_classes(values: Floats) -> int:
    """How many, if the values look like class codes, and otherwise 0."""
    if len(set(values[:200].tolist())) > _FEW_VALUES or not np.array_equal(values, np.round(values)):
        return 0
    count = len(set(values.tolist()))
    return count if 2 < count <= min(_FEW_VALUES, len(values) / 5) else 0
