"""Every reason to drop or flag a row, as one ordered list. `screening` applies it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Integers, Mask
from maxent_sdm.data.names import name_key
from maxent_sdm.data.periods import NO_LAYERS, TOO_VAGUE
from maxent_sdm.errors import InputError, stop
from maxent_sdm.records import flags, land, marks, precision, sources
from maxent_sdm.records.account import FLAGGED, KEPT
from maxent_sdm.records.dates import date_columns
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.records import ROLES_WITH_EFFORT, ColumnPositions, Records, RecordTable, Role
from maxent_sdm.settings import choices
from maxent_sdm.tables.table import Table

Failures = Mask | Integers | dict[str, Integers] | None
"""The rows that fail a rule, if need be by the layer that has no value there. None if the rule has nothing to go by."""

_HALF, _ANY = 0.5, 1.0
_EVERY_TABLE = tuple(Role)
_OCCURRENCES = (Role.OCCURRENCES,)
_PRESENCE_TABLES = (Role.OCCURRENCES, Role.TARGET_GROUP)
_RECORD_TABLES = (*_PRESENCE_TABLES, Role.SURVEY)


@dataclass(frozen=True)
class Rule:
    """One reason to drop a row, or to flag it."""

    status: str
    """As in records.csv. It is also the code of the rule's warning."""
    meaning: str
    """A status's completes "dropped, because", and a flag's describes the row."""
    test: Callable[[Records], Failures]
    roles: Collection[Role] = _EVERY_TABLE
    """The tables that it applies to."""
    columns: Callable[[Table, Filters], ColumnPositions] | None = None
    """Finds the columns that must be read for the test."""
    cause: Callable[[Records], str] | None = None
    """What messages say in place of `meaning`."""
    example: Callable[[RecordTable, int], str] | None = None
    """What the warning shows of the first such row, in place of its line."""
    warns: bool = True
    routine_up_to: float = 0.0
    """The share of a table's rows that it may drop in a sound study, which is then only a note."""
    undo: Callable[[Records], str] | None = None
    """For a rule that is a default's decision, the sentence that says how to keep the rows."""
    spares_target_group: bool = False
    """Whether it only chooses a species' presences, so that a target group may still use the rows that it drops."""
    is_flag: bool = False
    """A flag leaves a row's status as it is, unless the filters drop it, which makes that FLAGGED."""


def _other_species(records: Records) -> Failures:
    wanted, species = set(map(name_key, records.filters.species)), records.table.species
    return species.spread((name_key(name) not in wanted for name in species.names), False) if wanted else None


def _excluded(records: Records) -> Failures:
    rows, table = np.array(records.filters.drop_rows, int), records.table
    if table.role is Role.SURVEY and not records.filters.survey_alone:
        return None
    if (rows > len(table)).any():
        stop(
            f"--drop-rows names row {rows.max()}, but {table.label} has {notices.counted(len(table), table.noun)}. "
            "Give numbers from the column 'row' of records.csv."
        )
    return rows[rows <= len(table)] - 1


def _no_species(records: Records) -> Failures:
    species = records.table.species
    return species.codes < 0 if species.names else None


def _absence(records: Records) -> Failures:
    return records.table.absences.absent if records.table.absences else None


def _absence_cause(records: Records) -> str:
    assert records.table.absences is not None
    return f"an absence is marked in {records.table.absences.source}"


def _no_presence(records: Records) -> Failures:
    return records.table.absences.unmarked if records.table.absences else None


def _no_coordinates(records: Records) -> Failures:
    points = records.table.points
    return (np.isnan(points.x) | np.isnan(points.y)) & ~points.unreadable


def _unreadable_cell(table: RecordTable, row: int) -> str:
    return table.points.unreadable_place(row).removeprefix(f"{table.label}, ")


def _no_year(records: Records) -> Failures:
    table = records.table
    if records.filters.years is None:
        return None
    if records.dates is not None:
        return ~records.dates.known
    problem = f"{table.label} has no column named year, eventDate or date"
    if table.role is Role.SURVEY and not records.filters.survey_alone:
        notices.warn(f"{problem}, so --years is not applied. Check that it was made then.", "filter-not-applied")
    elif table.role is Role.TARGET_GROUP:
        stop(
            f"{problem}, which --years needs: a target group of all years does not show where people looked in these. "
            "Name its column of dates 'year', or leave out --years."
        )
    else:
        stop(f"{problem}, which --years needs. Name the column with --year-column, or leave out --years.")
    return None


def _outside_years(records: Records) -> Failures:
    if records.filters.years is None or records.dates is None:
        return None
    (earliest, latest), (first, last) = records.filters.years, records.dates.years()
    return (first < earliest) | (last > latest)


def _too_uncertain(records: Records) -> Failures:
    table, limit = records.table, records.filters.max_uncertainty
    if limit is None:
        return None
    if table.role is Role.OCCURRENCES and not precision.states_uncertainty(table):
        raise InputError(
            f"{table.label} has no column named coordinateUncertaintyInMeters, positional_accuracy or uncertainty, "
            "which --max-uncertainty needs. Rename the column, or leave out --max-uncertainty."
        )
    metres = precision.stated_metres(records, insist=True)
    if unknown := int((np.isnan(metres) & records.kept).sum()):
        notices.note(
            f"{table.label}: --max-uncertainty keeps {notices.counted(unknown, table.noun)} that state none.",
            "unknown-uncertainty",
        )
    return metres > limit


def _zero_coordinates(records: Records) -> Failures:
    if not records.conversion.in_degrees or records.environment.frame.origin_is_a_place:
        return None
    return (records.table.points.x == 0) & (records.table.points.y == 0)


def _no_date(records: Records) -> Failures:
    if records.periods is None:
        return None
    records.account.periods = [period.name for period in records.environment.periods], records.periods.clip(min=-1)
    return records.periods == TOO_VAGUE


def _no_layers_for_date(records: Records) -> Failures:
    return None if records.periods is None else records.periods == NO_LAYERS


def _off_grid(records: Records) -> Failures:
    grid = records.environment.frame.grid
    return None if grid is None else ~grid.cells_of(records.x, records.y)[2]


def _outside_study_area(records: Records) -> Failures:
    """On rasters, a row is in the study area if its cell's centre is."""
    area = records.environment.study_area
    if area is None:
        return None
    rows, grid = np.flatnonzero(records.kept), records.environment.frame.grid
    x, y = records.x[rows], records.y[rows]
    if grid is None:
        return rows[~area.contains(x, y)]
    cells, cell_of_row = np.unique(np.ravel_multi_index(grid.cells_of(x, y)[:2], grid.whole.shape), return_inverse=True)
    return rows[~area.contains(*grid.centres(*np.divmod(cells, grid.width)))[cell_of_row]]


def _no_data(records: Records) -> Failures:
    incomplete = np.zeros(len(records.places.x), bool)
    for values in records.values.values():
        incomplete |= np.isnan(values)
    rows = np.flatnonzero(records.kept)
    rows = rows[incomplete[records.places.of_row[rows]]]
    at = records.places.of_row[rows]
    return {name: rows[np.isnan(values[at])] for name, values in records.values.items()}


def _no_effort(records: Records) -> Failures:
    source = records.environment.effort
    if source is None or records.effort is None:
        return None
    return {source.name_in(records.table.column("effort")): np.flatnonzero(np.isnan(records.effort))}


def _duplicate_cause(records: Records) -> str:
    if records.environment.periods:
        return "another is in the same cell and period"
    return f"another is in the same {'place' if records.cell_km is None else 'cell'}"


def _within_species(choose: Callable[[Records, Integers, str], Integers]) -> Callable[[Records], Failures]:
    """A test that compares each species' kept records with each other."""

    def test(records: Records) -> Failures:
        species = zip(records.table.species.names, records.rows_by_species(), strict=True)
        failing = [choose(records, rows, name) for name, rows in species if len(rows) > 1]
        return np.concatenate([np.zeros(0, int), *failing])

    return test


_flag = partial(Rule, roles=_RECORD_TABLES, is_flag=True)

RULES = (
    Rule(
        "other-species",
        "--species does not name the species",
        _other_species,
        _OCCURRENCES,
        warns=False,
        spares_target_group=True,
    ),
    Rule("excluded", "--drop-rows names the row", _excluded, (Role.OCCURRENCES, Role.SURVEY), routine_up_to=_ANY),
    Rule("no-species", "the species is blank", _no_species, _PRESENCE_TABLES, routine_up_to=_HALF),
    Rule("absence", "an absence is marked", _absence, _PRESENCE_TABLES, cause=_absence_cause, routine_up_to=_ANY),
    Rule(
        "no-presence",
        "the presence column is blank, while other rows are marked as presences",
        _no_presence,
        _PRESENCE_TABLES,
    ),
    Rule(
        "not-surveyed",
        "no fitted species is marked as present or absent",
        _no_presence,
        (Role.SURVEY,),
        routine_up_to=_ANY,
    ),
    Rule("no-coordinates", "a coordinate is blank", _no_coordinates, routine_up_to=_ANY),
    Rule(
        "unreadable-coordinates",
        "a coordinate is not a number or an angle",
        lambda records: records.table.points.unreadable,
        example=_unreadable_cell,
    ),
    Rule(
        "no-year",
        "the year is unknown, and --years needs it",
        _no_year,
        _RECORD_TABLES,
        columns=date_columns,
        routine_up_to=_HALF,
    ),
    Rule("outside-years", "the date is not within --years", _outside_years, _RECORD_TABLES, routine_up_to=_ANY),
    Rule(
        "too-uncertain",
        "the place is more uncertain than --max-uncertainty allows",
        _too_uncertain,
        _RECORD_TABLES,
        columns=precision.uncertainty_columns,
        routine_up_to=_ANY,
    ),
    Rule(
        "zero-coordinates",
        "both coordinates are 0, which usually stands for an unknown place",
        _zero_coordinates,
        routine_up_to=_HALF,
    ),
    Rule("impossible-coordinates", "the coordinates are not a place on Earth", lambda records: np.isnan(records.x)),
    _flag(
        sources.FOSSIL,
        "marked by its source as a fossil",
        partial(marks.marked, sources.FOSSIL),
        columns=marks.mark_columns,
    ),
    _flag(sources.CAPTIVE, "marked as cultivated, captive, domestic, released or escaped", marks.captive),
    _flag(sources.UNVERIFIED, "not confirmed by its source's reviewers", partial(marks.marked, sources.UNVERIFIED)),
    _flag(sources.NOT_A_SPECIES, "a hybrid, or not identified to one species", marks.not_a_species),
    _flag(
        sources.REJECTED, "marked by its source as wrong, or as a place where the species is extinct", marks.rejected
    ),
    _flag(sources.OBSCURED, "moved on purpose, by up to about 30 km, to hide the true place", marks.obscured),
    _flag(choices.IMPRECISE, "vaguer than five cells, or without layers than 100 km", precision.imprecise),
    _flag(choices.OUTLIER, "far from all other records of its species", _within_species(flags.outlier)),
    _flag(
        "flipped",
        "out of place, but in its stated country or its species' range with a sign changed or the coordinates swapped",
        flags.flipped,
        columns=flags.country_columns,
    ),
    _flag("wrong-country", "in another country, over 25 km from the one that it states", flags.wrong_country),
    _flag("placeholder", "one coordinate is exactly 0, or both are equal", flags.placeholder),
    _flag("centroid", "within 2 km of a country's centre or capital", flags.centroid),
    _flag(choices.AT_SEA, "over 25 km from land, while its species lives on land", land.at_sea, roles=_PRESENCE_TABLES),
    Rule(
        FLAGGED,
        "the record has a flag whose records are not used",
        flags.asked_to_drop,
        _RECORD_TABLES,
        cause=flags.why_dropped,
        routine_up_to=_ANY,
        undo=lambda records: f"{flags.how_to_keep(records)} keeps them.",
    ),
    Rule("no-date", "the date is unknown, or too vague for one period of the layers", _no_date, routine_up_to=_HALF),
    Rule("no-layers-for-date", "no layers are in use for the date", _no_layers_for_date, routine_up_to=_ANY),
    Rule("off-grid", "the place is beyond the edge of the layers", _off_grid, routine_up_to=_HALF),
    Rule("outside-study-area", "the place is not in the study area", _outside_study_area, routine_up_to=_ANY),
    Rule("no-data", "a variable has no value there", _no_data, routine_up_to=_HALF),
    Rule("no-effort", "the sampling effort has no value there", _no_effort, ROLES_WITH_EFFORT),
    _flag(
        choices.ODD_CLIMATE,
        "far from its species' other records in some variable",
        _within_species(flags.odd_climate),
        roles=_OCCURRENCES,
    ),
    Rule(
        "in-survey",
        "the survey has the same presence, at the same coordinates",
        lambda records: None,  # the study supplies the test, since it knows the survey
        _OCCURRENCES,
        routine_up_to=_ANY,
        undo=lambda records: "Each counts once, in the survey.",
        spares_target_group=True,
    ),
    Rule(
        "duplicate",
        "another record is kept in the same cell (and period), or without layers at the same coordinates",
        _within_species(Records.duplicates),
        _OCCURRENCES,
        cause=_duplicate_cause,
        routine_up_to=_ANY,
        undo=lambda records: "--keep-duplicates keeps them.",
        spares_target_group=True,
    ),
    Rule(
        "thinned",
        "another record is kept within the distance of --thin",
        _within_species(Records.thinned),
        _OCCURRENCES,
        routine_up_to=_ANY,
        spares_target_group=True,
    ),
)
"""A row gets the status of the first rule here that it fails, and every flag that it fails."""

PRESENCE_RULES = tuple(rule for rule in RULES if rule.spares_target_group)
"""Applied to the occurrences once the target group has been taken from them."""

STATUSES = {KEPT: "used"} | {rule.status: rule.meaning for rule in RULES if not rule.is_flag}
"""What each status of records.csv means."""

FLAGS = {flag: rule.meaning for flag in choices.FLAGS for rule in RULES if rule.status == flag}


def rules_for(role: Role) -> list[Rule]:
    """The rules that a table gets as it is placed, which leaves out the `PRESENCE_RULES`."""
    return [rule for rule in RULES if role in rule.roles and not rule.spares_target_group]


def columns_for(role: Role, table: Table, filters: Filters) -> dict[str, int | None]:
    """The columns that must be read for a table's rules."""
    found: dict[str, int | None] = {}
    for rule in RULES:
        if rule.columns is not None and role in rule.roles:
            found |= rule.columns(table, filters)
    return found


def rules_named(*statuses: str) -> list[Rule]:
    """These rules, in their usual order."""
    order = [rule.status for rule in RULES]
    return [RULES[position] for position in sorted(map(order.index, statuses))]
