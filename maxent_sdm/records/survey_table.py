"""Read the survey of a fit: its sites as a table of records, and what it says about each species."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.names import name_key
from maxent_sdm.errors import InputError, unknown_name
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.occurrences import TableOptions
from maxent_sdm.records.presence import Absences, presence_columns
from maxent_sdm.records.records import RecordTable, Role
from maxent_sdm.records.responses import response_columns, species_columns
from maxent_sdm.records.rules import columns_for
from maxent_sdm.records.species import find_genus, find_species, read_names, species_from_file_name
from maxent_sdm.records.survey import Observed, Renaming, read_survey
from maxent_sdm.records.taxa import Synonyms, renamed
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Labels
from maxent_sdm.tables.table import Table


@dataclass(frozen=True, eq=False)
class SurveyTable:
    sites: RecordTable
    observed: Mapping[str, Observed]
    """By species, for those that the table mentions."""


class _Species(NamedTuple):
    species: str
    folder: str = ""


def read_survey_table(
    table: Table,
    options: TableOptions,
    filters: Filters,
    recorded: Sequence[str] | None,
    variables: Collection[int] = (),
    not_species: Collection[str] = (),
) -> SurveyTable:
    """Read the survey of the species that are `recorded` in the occurrences, or without those of its own species.

    Beside occurrences, the options name their columns, so the survey may lack them. `not_species` are the names of
    columns that hold something else, even if it is only 0 and 1.
    """
    main = recorded is None
    if not main:
        named = ("species_column", "presence_column")
        lacking = {name: None for name in named if table.find(getattr(options, name) or "") is None}
        options = replace(options, **lacking)
    columns = options.coordinate_columns(table, insist=main, has_variables=bool(variables))
    if (fold := options.fold_column) is not None:
        columns["fold"] = table.position(fold, "--fold-column") if main else table.find(fold)
    columns |= columns_for(Role.SURVEY, table, filters)

    synonyms = None if filters.synonyms is None else Synonyms(filters.synonyms, options.encoding)

    def rename(names: Sequence[str]) -> list[str]:
        return renamed(names, synonyms, filters.merge_names, filters.species)

    taken = [*columns.values(), *variables, *map(table.find, not_species)]
    spellings = {name_key(name): name for name in recorded or ()}
    species = [spellings.get(name_key(name), name) for name in filters.species] or recorded
    species = species or _own_species(table, options, taken, rename)
    _refuse_species_as_variables(table, species, variables)
    with notices.collected() as told:
        found = read_survey(
            table, [*map(_Species, species)], options.species_column, options.presence_column, None, rename
        )
    observed = {sought.species: rows for sought, rows in found.items()}
    if main and (unknown := [name for name in species if name not in observed]):
        raise unknown_name("species", unknown[0], _own_species(table, options, taken, rename), table.label)
    with notices.collected(silent=True) as from_sites:
        sites = RecordTable.read(table, Role.SURVEY, columns, variables)
    for notice in from_sites:
        if notice not in told:  # the table was read twice
            notices.tell(notice)
    return SurveyTable(_with_species(sites, observed), observed)


def _own_species(table: Table, options: TableOptions, taken: Collection[int | None], rename: Renaming) -> list[str]:
    """Those of a long table, the only one of a table with a presence column, or a wide table's columns."""
    with notices.collected(silent=True):  # the reading that follows says the same
        column = find_species(table, options.species_column, taken=taken)
        if column is not None:
            genus = None if options.species_column else find_genus(table, column)
            cells = table.read([column, genus])
            names = read_names(cells[column], None if genus is None else cells[genus])
            in_rows = np.flatnonzero(np.bincount(names.codes[(names.codes >= 0) & ~cells.remarks]))
            if not len(in_rows):
                raise InputError(
                    f"{table.label}: the column '{table.names[column]}' is blank in every row. Fill in the species, "
                    "or name another column with --species-column."
                )
            return sorted(set(rename([names.names[code] for code in in_rows])))
    if options.presence_column or presence_columns(table, taken):
        return [species_from_file_name(table)]
    species = [table.names[at] for at in response_columns(table, taken, species_columns(table, taken))]
    if not species:
        raise InputError(
            f"{table.label} has no column of 0 and 1 that is not a variable, so its species are unknown. Name them "
            "with --species, or give a species column and a presence column."
        )
    notices.note(
        f"{table.label}: these columns are taken as species: {notices.listed(species, 12)}. To choose "
        "others, add --species.",
        "wide-table",
    )
    return rename(species)


def _refuse_species_as_variables(table: Table, species: Sequence[str], variables: Collection[int]) -> None:
    names = {headers.key(name) for name in species}
    outcomes = [at for at in variables if headers.key(table.names[at]) in names]
    if outcomes:
        name = table.names[outcomes[0]]
        raise InputError(
            f"{table.label}: the column '{name}' is a species and also a variable, so it would predict itself. "
            f"Add --exclude '{name}'."
        )


def _with_species(sites: RecordTable, observed: Mapping[str, Observed]) -> RecordTable:
    """Mark the rows that are about no species, and name the species if no row is about several."""
    codes, counts = np.full(len(sites), -1, np.int32), np.zeros(len(sites), int)
    for code, rows in enumerate(observed.values()):
        for part in (rows.present, rows.absent):
            codes[part] = code
            counts[part] += 1
    species = Labels(list(observed), codes) if counts.max(initial=0) <= 1 else sites.species
    return replace(sites, species=species, absences=Absences(np.zeros(len(sites), bool), counts == 0, ""))
