"""Read a table of presence records: find what each column means, and read the species and any absences."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.names import name_key
from maxent_sdm.errors import InputError, stop
from maxent_sdm.records.coordinates import find_coordinates, find_coordinates_if_any
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.joining import join_records
from maxent_sdm.records.points import with_private_places
from maxent_sdm.records.presence import (
    PRESENT,
    UNCLEAR,
    fallback_columns,
    possible_presence_columns,
    presence_columns,
    read_absences,
    read_presence,
    refuse_missing_codes,
    refuse_unclear,
    warn_of_possible_absences,
)
from maxent_sdm.records.records import ColumnPositions, RecordTable, Role
from maxent_sdm.records.responses import find_responses
from maxent_sdm.records.rules import columns_for
from maxent_sdm.records.sources import find_columns
from maxent_sdm.records.species import (
    as_latin,
    find_genus,
    find_species,
    is_binomial,
    look_latin,
    one_spelling,
    possible_species_column,
    read_names,
    refuse_likely_species,
    refuse_shared_names,
    species_from_file_name,
    unjoined_genus,
)
from maxent_sdm.records.taxa import with_accepted_names
from maxent_sdm.settings.settings import Settings
from maxent_sdm.tables.column import Labels
from maxent_sdm.tables.table import Paths, Table, open_table

_NAME = re.compile(r"\w+( [\w.-]+){0,2}")


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """How to read a study's tables. A column that is not named here is found by its usual names."""

    x_column: str | None = None
    y_column: str | None = None
    species_column: str | None = None
    presence_column: str | None = None
    group_column: str | None = None
    fold_column: str | None = None
    bias_column: str | None = None
    crs: str | None = None
    encoding: str | None = None
    nodata: float | None = None

    @classmethod
    def from_settings(cls, settings: Settings) -> TableOptions:
        return cls(**{name: getattr(settings, name) for name in cls.__dataclass_fields__})

    def open(self, paths: Paths) -> Table:
        """The table of one file, or the joined tables of several."""
        return open_table(
            paths, (self.x_column, self.y_column, self.species_column, self.presence_column), self.encoding
        )

    def for_part(self, part: Table, whole: Table) -> TableOptions:
        """Without the column names that only the other files have, so that this one goes by the usual names."""
        names = {option: getattr(self, f"{option}_column") for option in ("x", "y", "species", "presence")}
        lacking: dict[str, Any] = {
            f"{option}_column": None
            for option, name in names.items()
            if name is not None and part.find(name) is None and whole.find(name) is not None
        }
        return replace(self, **lacking)

    def coordinate_columns(self, table: Table, *, insist: bool, has_variables: bool) -> dict[str, int | None]:
        """The positions of "x" and "y". A table that carries the variables may have neither, unless they are named."""
        is_optional = has_variables and self.x_column is None and self.y_column is None
        found = (find_coordinates_if_any if is_optional else find_coordinates)(
            table, self.x_column, self.y_column, insist
        )
        return dict(zip("xy", found or (None, None), strict=True))


def read_occurrences(
    table: Table,
    role: Role,
    options: TableOptions,
    filters: Filters,
    variables: Collection[int] = (),
    not_species: Collection[str] = (),
) -> RecordTable:
    """Read the occurrences or a target group, with the columns that the rules need and those of any `variables`.

    The options name the occurrences' columns, so a target group may lack them, and it needs no species.
    `not_species` are the names of columns that hold something else, even if it is only 0 and 1.
    """
    main, parts = role is Role.OCCURRENCES, table.unlike_parts()
    if main and filters.year_column is not None:
        table.position(filters.year_column, "--year-column")  # refuses an unknown name
    if len(parts) == 1:
        read = _read_part(table, role, options, filters, variables, not_species)
    else:
        read_parts = []
        for part in parts:
            own_variables = [part.position(table.names[at]) for at in variables]
            read_parts.append(
                _read_part(part, role, options.for_part(part, table), filters, own_variables, not_species)
            )
        read = join_records(table, read_parts, variables, options.crs)
    if main:
        read = _with_unnamed_species(read, filters.species, variables)
    return with_accepted_names(read, filters, options.encoding)


def _read_part(
    table: Table,
    role: Role,
    options: TableOptions,
    filters: Filters,
    variables: Collection[int],
    not_species: Collection[str],
) -> RecordTable:
    """One file, or several sheets with the same columns."""
    main = role is Role.OCCURRENCES
    columns = _find_columns(table, options, variables, main)
    columns |= columns_for(role, table, filters)
    wide: list[int] = []
    if columns["presence"] is None:
        taken = (*columns.values(), *variables, *map(table.find, not_species))
        wide, columns["presence"] = find_responses(table, taken, columns["species"] is not None, filters.species, main)
    if main and not wide and columns["species"] is None:
        refuse_likely_species(table, (*columns.values(), *variables))
    if wide:
        read = _read_wide(table, role, columns, variables, wide)
    else:
        read = _read_long(table, role, columns, variables, whole_names=bool(options.species_column))
    if (x := read.column("private x")) and (y := read.column("private y")):
        return replace(read, points=with_private_places(read.points, x, y))
    return read


def _read_long(
    table: Table, role: Role, columns: dict[str, int | None], variables: Collection[int], whole_names: bool
) -> RecordTable:
    """A table with a row for each record. With `whole_names`, the species column needs no genus."""
    chosen = columns["presence"]
    # The Red List's codes of presence may have 0 among them, so that column stays free.
    taken = (*(at for purpose, at in columns.items() if purpose != "Red List presence"), *variables)
    presence = presence_columns(table, taken) if chosen is None else [chosen]
    fallbacks = fallback_columns(table, presence, taken) if chosen is None else []
    doubtful = [] if presence else possible_presence_columns(table, taken, any_name=False)
    columns["presence"] = presence[0] if presence else None
    columns |= {f"presence, choice {number}": position for number, position in enumerate(fallbacks, 2)}
    genus = None if whole_names or columns["genus"] is not None else unjoined_genus(table, columns["species"])

    read = RecordTable.read(table, role, columns, (*variables, *presence, *doubtful, genus))
    cells, species = read.cells, _read_species(read)
    if genus is not None:
        refuse_shared_names(species, cells[genus])
    named = species.codes >= 0 if species.names else np.ones(len(read), bool)
    absences = read_absences([cells[at] for at in presence], [cells[at] for at in fallbacks], named, chosen is not None)
    warn_of_possible_absences([cells[at] for at in doubtful], "name it with --presence-column")
    return replace(read, species=species, absences=absences)


def _find_columns(table: Table, options: TableOptions, variables: Collection[int], main: bool) -> dict[str, int | None]:
    columns = options.coordinate_columns(table, insist=main, has_variables=bool(variables))
    columns |= {"species": None, "genus": None, "presence": None}
    if (presence := options.presence_column) is not None:
        columns["presence"] = table.position(presence, "--presence-column") if main else table.find(presence)
    if options.group_column is not None:
        columns["group"] = table.position(options.group_column, "--group-column")
    if (fold := options.fold_column) is not None:
        columns["fold"] = table.position(fold, "--fold-column") if main else table.find(fold)
    if options.bias_column is not None and main:
        columns["effort"] = table.position(options.bias_column, "--bias-column")
    taken = (*variables, columns["presence"])
    columns["species"] = find_species(table, options.species_column, main, taken, in_use=columns.values())
    if columns["presence"] is not None and columns["presence"] == columns["species"]:
        raise InputError(f"--species-column and --presence-column both name '{presence}'. Give two columns.")
    if options.species_column is None:
        columns["genus"] = find_genus(table, columns["species"])
    if options.x_column is None and columns["x"] is not None:
        columns |= find_columns(table, "private x", "private y")
    return columns


def _read_wide(
    table: Table, role: Role, columns: ColumnPositions, variables: Collection[int], wide: list[int]
) -> RecordTable:
    """A table with a column for each species has a record for each presence, in the order of the file."""
    states = np.column_stack([read_presence(column) for column in table.peek(wide)])
    refuse_missing_codes(table.peek(wide))
    for column, own in zip(table.peek(wide), states.T, strict=True):
        refuse_unclear(column, own == UNCLEAR)
    rows, codes = np.nonzero(states == PRESENT)
    names = [table.names[at] for at in wide]
    if not len(rows):
        raise InputError(f"{table.label} has no presence in its columns {notices.listed(names, 6)}. Check the file.")
    notices.note(
        f"{table.label} has a column for each of {len(names):,} species ({notices.listed(names, 6)}). Its "
        f"{notices.counted(len(rows), 'presence')} are the records, and its absences are not used.",
        "wide-table",
    )
    read = RecordTable.read(table.picking(rows), role, columns, variables)
    spellings = {name_key(name): name for name in reversed(names)}
    return replace(read, species=Labels(names, codes).merged(spellings[name_key(name)] for name in names))


def _read_species(table: RecordTable) -> Labels:
    column, main = table.column("species"), table.role is Role.OCCURRENCES
    if column is None:
        return table.species
    species = _without_footnotes(read_names(column, table.column("genus")), table)
    if main and not species.names:
        raise InputError(
            f"{table.label}: the column '{column.name}' is blank in every row. Name the column of species with "
            "--species-column."
        )
    return species


def _with_unnamed_species(table: RecordTable, asked: Sequence[str], variables: Collection[int]) -> RecordTable:
    """Name the records of each file or sheet that does not say what species they are."""
    parts = table.cells.parts or [table.cells]
    codes = np.split(table.species.codes, np.cumsum([len(part) for part in parts[:-1]], dtype=int))
    column = table.column("species")
    unnamed = [part for part, own in zip(parts, codes, strict=True) if (own < 0).all()]
    if not unnamed or (column is not None and len(table.cells.table.unlike_parts()) == 1):
        return table
    stems = [part.table.sheet or species_from_file_name(part.table) for part in unnamed]
    labels = notices.listed((part.table.label for part in unnamed), 4)
    are_numbered = len({re.sub(r"\d", "", stem) for stem in stems}) == 1 and not table.species.names
    are_asked = not set(map(name_key, asked)).isdisjoint(map(name_key, stems))
    if len(parts) > 1 and (are_asked or (all(map(is_binomial, stems)) and look_latin(stems))):
        notices.note(f"No species is named in {labels}, so each is a species of that name.", "no-species-column")
    elif len(parts) > 1 and len(asked) == 1:
        stems = [asked[0]] * len(stems)
    elif are_numbered:
        return replace(table, species=_named_after_file(table, variables))
    else:
        stop(
            f"There is no species column in {labels}, so it is not clear what species is meant. Add a column named "
            "species, or if all these records are of one species, name it with --species."
        )
    name_of = dict(zip(unnamed, stems, strict=True))
    species = Labels.joined(
        Labels([name_of[part]], np.zeros_like(own)) if part in name_of else Labels(table.species.names, own)
        for part, own in zip(parts, codes, strict=True)
    )
    return replace(table, species=one_spelling(species))


def _named_after_file(table: RecordTable, variables: Collection[int]) -> Labels:
    """Or after its presence column, if that has a Latin name."""
    presence = table.column("presence")
    is_named = presence is not None and look_latin([as_latin(presence.name)])
    name = presence.name if presence and is_named else species_from_file_name(table.cells.table)
    text = f"{table.label} has no species column, so all its records are taken as one species, {name}."
    taken = {*table.columns.values(), *variables}
    if likely := possible_species_column(table.cells.table, taken):
        notices.warn(f"{text} If '{likely}' holds the species, add --species-column '{likely}'.", "no-species-column")
    else:
        notices.note(text, "no-species-column")
    return Labels([name], np.zeros(len(table), np.int32))


def _without_footnotes(species: Labels, table: RecordTable) -> Labels:
    """A line such as "Source: our survey" under the table is not one more species."""
    notes = np.bincount(species.codes[table.cells.remarks] + 1, minlength=len(species.names) + 1)[1:]
    if not notes.any():
        return species
    only_notes = (notes == species.counts()).tolist()
    pairs = zip(species.names, only_notes, strict=True)
    return species.merged("" if only and not _NAME.fullmatch(name) else name for name, only in pairs)
