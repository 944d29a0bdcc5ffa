"""Which sites of a survey are presences and absences of each species."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from maxent_sdm import notices
from maxent_sdm.arrays import Integers
from maxent_sdm.data.names import name_key
from maxent_sdm.errors import InputError
from maxent_sdm.records.presence import (
    ABSENT,
    BLANK,
    PRESENT,
    UNCLEAR,
    possible_presence_columns,
    presence_columns,
    read_presence,
    refuse_missing_codes,
    refuse_unclear,
    warn_of_possible_absences,
)
from maxent_sdm.records.records import rows_by_label
from maxent_sdm.records.responses import detection_column
from maxent_sdm.records.species import find_genus, find_species, read_names
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column, Labels
from maxent_sdm.tables.table import Cells, Table


class Named(Protocol):
    """A species that is looked for in a survey, by its name or by that of its folder."""

    @property
    def species(self) -> str: ...

    @property
    def folder(self) -> str: ...


Sought = TypeVar("Sought", bound=Named)
Renaming = Callable[[Sequence[str]], list[str]]


@dataclass(frozen=True, eq=False)
class Observed:
    """Rows of the survey."""

    present: Integers
    absent: Integers

    def without(self, rows: Integers) -> "Observed":
        return Observed(np.setdiff1d(self.present, rows), np.setdiff1d(self.absent, rows))


def read_survey(
    table: Table,
    sought: Sequence[Sought],
    species_column: str | None,
    presence_column: str | None,
    has_background: bool | None,
    rename: Renaming = list,
) -> dict[Sought, Observed]:
    """The table is long, or wide, or about the only species sought. Those that it does not mention are left out.

    `has_background` says whether other points stand in for absences; it is None in a fit, where none can.
    """
    wide = {} if species_column or presence_column else _matching(sought, table.names, table.label, rename)
    species = find_species(table, species_column, taken=wide.values())
    if presence_column is None:
        named = presence_columns(table, [species, *wide.values()])
        presence = table.only(named, "presence", "Choose one with --presence-column") if named else None
        if presence is None and not wide:
            presence = detection_column(table, [species])
    else:
        presence = table.position(presence_column, "--presence-column")
    genus = None if species_column else find_genus(table, species)
    doubtful = [] if wide or presence is not None else possible_presence_columns(table, [species], species is None)
    cells = table.read([species, genus, presence, *wide.values(), *doubtful])
    warn_of_possible_absences([cells[at] for at in doubtful], "name it with --presence-column")
    predicted = [taxon for taxon, position in wide.items() if _holds_predictions(cells[position])]
    if predicted and presence is None and species is None:
        raise InputError(
            f"{table.label}: the column '{table.names[wide[predicted[0]]]}' holds fractions, like the predictions that "
            "sdm predict writes. Give the survey itself, with 1 for a presence and 0 for an absence."
        )
    refuse_missing_codes(
        [cells[at] for at in (wide.values() if wide and not predicted else [presence]) if at is not None]
    )
    if wide and not predicted:
        return {taxon: _observed(_states(cells[position]), np.arange(len(cells))) for taxon, position in wide.items()}
    states = np.full(len(cells), PRESENT, np.int8) if presence is None else _states(cells[presence])
    if species is not None and presence is None and has_background is None:
        raise InputError(
            f"{table.label} has no column that says whether a species was found, and a survey needs its absences. "
            "Name that column with --presence-column. A table of presences alone goes in --occurrences."
        )
    if species is not None:
        names = read_names(cells[species], None if genus is None else cells[genus])
        return _long(cells, names.merged(rename(names.names)), states, sought)
    if len(sought) == 1 and (presence is not None or has_background):
        return {sought[0]: _observed(states, np.arange(len(cells)))}
    fix = "Name a 0/1 column after each species, or give a species column and a presence column"
    if presence is not None:
        fix += f", or say whose presences '{table.names[presence]}' holds with --species"
    elif len(sought) == 1:
        fix += ", or name the column with --presence-column"
        if has_background is not None:
            fix += ". For a table of presences only, add --background"
    raise _matches_none(table, sought, "columns", table.names, fix)


def _long(cells: Cells, names: Labels, states: Integers, sought: Sequence[Sought]) -> dict[Sought, Observed]:
    matched = _matching(sought, names.names, cells.table.label)
    if not matched:
        fix = "Use the same names, or name another column with --species-column"
        raise _matches_none(cells.table, sought, "species", names.names, fix)
    if (nameless := (names.codes < 0) & (states != BLANK) & ~cells.remarks).any():
        notices.warn(
            f"{cells.table.label}: {notices.counted(int(nameless.sum()), 'row')} without a species left out (first on "
            f"{cells.line_of(nameless.argmax())}). An absence needs its species too.",
            "no-species",
        )
    rows = rows_by_label(names, np.arange(len(cells)))
    return {taxon: _observed(states, rows[code]) for taxon, code in matched.items()}


def _matching(sought: Sequence[Sought], given: Sequence[str], label: str, rename: Renaming = list) -> dict[Sought, int]:
    """By name, and then without punctuation, which R and folder names replace."""
    names, matched = rename(given), dict[Sought, int]()
    for key in (name_key, headers.key):
        offered: dict[str, list[int]] = {}
        for position in sorted(set(range(len(names))) - set(matched.values())):
            offered.setdefault(key(names[position]), []).append(position)
        waiting: dict[str, set[Sought]] = {}
        for taxon in sought:
            name = taxon.species
            for alias in () if taxon in matched else (name, taxon.folder, f"X{name}" if name[:1].isdigit() else name):
                waiting.setdefault(key(alias), set()).add(taxon)
        for name in sorted(waiting.keys() & offered.keys() - {""}):
            if len(offered[name]) > 1:
                twins = " and ".join(repr(given[position]) for position in offered[name])
                raise InputError(f"{label}: {twins} name the same species. Merge them, or delete all but one.")
            if len(waiting[name]) == 1:
                matched.setdefault(waiting[name].pop(), offered[name][0])
    return {taxon: matched[taxon] for taxon in sought if taxon in matched}


def _holds_predictions(column: Column) -> bool:
    if column.has_text.any():
        return False
    values = column.loose_numbers(largest=np.inf)
    fractions = (values > 0) & (values < 1)
    return bool(fractions.sum() > column.has_number.sum() / 2 and not (values > 1).any())


def _states(column: Column) -> Integers:
    states = read_presence(column)
    refuse_unclear(column, states == UNCLEAR)
    if (blank := (states == BLANK) & ~column.remarks).any() and not (states == ABSENT).any():
        notices.warn(
            f"{column.table.label}: the column '{column.name}' has no absences, and its "
            f"{notices.counted(int(blank.sum()), 'blank')} count as not surveyed. Write 0 for an absence.",
            "survey-without-absences",
        )
    return states


def _observed(states: Integers, rows: Integers) -> Observed:
    return Observed(rows[states[rows] == PRESENT], rows[states[rows] == ABSENT])


def _matches_none(table: Table, sought: Sequence[Sought], kind: str, names: Sequence[str], fix: str) -> InputError:
    return InputError(
        f"{table.label} has none of the species ({notices.listed((taxon.species for taxon in sought), 12)}). "
        f"Its {kind} are: {notices.listed(filter(None, names), 12) or 'none'}. {fix}."
    )
