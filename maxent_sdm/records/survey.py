"""Which sites of a survey are presences and absences of each model's species."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.arrays import Integers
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
    warn_of_possible_absences,
)
from maxent_sdm.records.records import rows_by_label
from maxent_sdm.records.species import find_genus, find_species, read_names
from maxent_sdm.store.models import StoredModel
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column, Labels
from maxent_sdm.tables.table import Cells, Table

_NAMES_LISTED = 12


@dataclass(frozen=True, eq=False)
class Observed:
    """Rows of the survey."""

    present: Integers
    absent: Integers


def read_survey(
    table: Table,
    models: Sequence[StoredModel],
    species_column: str | None,
    presence_column: str | None,
    has_background: bool,
) -> dict[StoredModel, Observed]:
    """The table is long, or wide, or about the only model's species. Models that it does not mention are left out."""
    wide = {} if species_column or presence_column else _matching(models, table.names, table.label)
    species = find_species(table, species_column, taken=wide.values())
    if presence_column is None:
        named = presence_columns(table, [species, *wide.values()])
        presence = table.only(named, "presence", "Choose one with --presence-column") if named else None
    else:
        presence = table.position(presence_column, "--presence-column")
    genus = None if species_column else find_genus(table, species)
    doubtful = [] if wide or presence is not None else possible_presence_columns(table, [species], species is None)
    cells = table.read([species, genus, presence, *wide.values(), *doubtful])
    warn_of_possible_absences([cells[at] for at in doubtful], "name it with --presence-column")
    predicted = [model for model, position in wide.items() if _holds_predictions(cells[position])]
    if predicted and presence is None and species is None:
        raise InputError(
            f"{table.label}: the column '{table.names[wide[predicted[0]]]}' holds fractions, like the predictions that "
            "sdm predict writes. Give the survey itself, with 1 for a presence and 0 for an absence."
        )
    if wide and not predicted:
        return {model: _observed(_states(cells[position]), np.arange(len(cells))) for model, position in wide.items()}
    states = np.full(len(cells), PRESENT, np.int8) if presence is None else _states(cells[presence])
    if species is not None:
        return _long(cells, read_names(cells[species], None if genus is None else cells[genus]), states, models)
    if len(models) == 1 and (presence is not None or has_background):
        return {models[0]: _observed(states, np.arange(len(cells)))}
    fix = "Name a 0/1 column after each species, or give a species column and a presence column"
    if presence is not None:
        fix += f", or say whose presences '{table.names[presence]}' holds with --species"
    elif len(models) == 1:
        fix += ", or name the column with --presence-column. For a table of presences only, add --background"
    raise _matches_none(table, models, "columns", table.names, fix)


def _long(cells: Cells, names: Labels, states: Integers, models: Sequence[StoredModel]) -> dict[StoredModel, Observed]:
    matched = _matching(models, names.names, cells.table.label)
    if not matched:
        fix = "Use the same names, or name another column with --species-column"
        raise _matches_none(cells.table, models, "species", names.names, fix)
    if (nameless := (names.codes < 0) & (states != BLANK) & ~cells.remarks).any():
        notices.warn(
            f"{cells.table.label}: {notices.counted(int(nameless.sum()), 'row')} without a species left out (first on "
            f"{cells.table.line_word} {cells.lines[nameless.argmax()]}). An absence needs its species too.",
            "no-species",
        )
    rows = rows_by_label(names, np.arange(len(cells)))
    return {model: _observed(states, rows[code]) for model, code in matched.items()}


def _matching(models: Sequence[StoredModel], names: Sequence[str], label: str) -> dict[StoredModel, int]:
    """By name, and then without punctuation, which R and folder names replace."""
    matched: dict[StoredModel, int] = {}
    for key in (name_key, headers.key):
        offered: dict[str, list[int]] = {}
        for position in sorted(set(range(len(names))) - set(matched.values())):
            offered.setdefault(key(names[position]), []).append(position)
        waiting: dict[str, set[StoredModel]] = {}
        for model in models:
            name = model.model.species
            for alias in () if model in matched else (name, model.folder, f"X{name}" if name[:1].isdigit() else name):
                waiting.setdefault(key(alias), set()).add(model)
        for name in sorted(waiting.keys() & offered.keys() - {""}):
            if len(offered[name]) > 1:
                twins = " and ".join(repr(names[position]) for position in offered[name])
                raise InputError(f"{label}: {twins} name the same species. Merge them, or delete all but one.")
            if len(waiting[name]) == 1:
                matched.setdefault(waiting[name].pop(), offered[name][0])
    return {model: matched[model] for model in models if model in matched}


def _holds_predictions(column: Column) -> bool:
    if column.has_text.any():
        return False
    values = column.loose_numbers(largest=np.inf)
    fractions = (values > 0) & (values < 1)
    return bool(fractions.sum() > column.has_number.sum() / 2 and not (values > 1).any())


def _states(column: Column) -> Integers:
    states = read_presence(column)
    if (unclear := states == UNCLEAR).any():
        raise InputError(
            f"{column.place(unclear.argmax())} is neither a presence nor an absence. Write 1 or 0, or a count, and "
            "leave the cell empty where the species was not surveyed."
        )
    if (blank := (states == BLANK) & ~column.remarks).any() and not (states == ABSENT).any():
        notices.warn(
            f"{column.table.label}: the column '{column.name}' has no absences, and its "
            f"{notices.counted(int(blank.sum()), 'blank')} count as not surveyed. Write 0 for an absence.",
            "survey-without-absences",
        )
    return states


def _observed(states: Integers, rows: Integers) -> Observed:
    return Observed(rows[states[rows] == PRESENT], rows[states[rows] == ABSENT])


def _matches_none(table: Table, models: Sequence[StoredModel], kind: str, names: Sequence[str], fix: str) -> InputError:
    return InputError(
        f"{table.label} has none of the models' species ({listed([each.model.species for each in models])}). "
        f"Its {kind} are: {listed([name for name in names if name]) or 'none'}. {fix}."
    )


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_LISTED:,} more" if len(names) > _NAMES_LISTED else ""
    return ", ".join(names[:_NAMES_LISTED]) + more
