"""Read presence records, and drop those that their own cells rule out."""

import math
import re
from collections.abc import Collection

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.arrays import Floats
from maxent_sdm.data.names import name_key
from maxent_sdm.errors import InputError
from maxent_sdm.records.coordinates import find_coordinates
from maxent_sdm.records.dates import geodetic_datums, read_years
from maxent_sdm.records.presence import (
    PRESENT,
    drop_absences,
    possible_presence_columns,
    presence_columns,
    read_presence,
    stand_ins,
    warn_of_possible_absences,
)
from maxent_sdm.records.site_table import SiteTable
from maxent_sdm.records.species import (
    differing_in_authors,
    find_genus,
    find_species,
    possible_species_column,
    read_names,
    species_from_file_name,
    unjoined_genus,
    warn_of_shared_names,
)
from maxent_sdm.settings.choices import parse_years
from maxent_sdm.settings.settings import PathLike, Settings
from maxent_sdm.study.variables import variable_positions
from maxent_sdm.tables import headers
from maxent_sdm.tables.column import Column, Labels
from maxent_sdm.tables.table import Table, open_table

_RENAME = "Rename or delete one of them"
_NAME = re.compile(r"\w+( [\w.-]+){0,2}")


def read_occurrences(path: PathLike, settings: Settings, variables: Collection[str], main: bool) -> SiteTable:
    """The --occurrences if `main`, and otherwise the --target-group. `variables` are to be read from the table."""
    table = open_table(path, (settings.x_column, settings.y_column, settings.species_column))
    others = tuple(variable_positions(table, variables, settings).values())
    columns = _find_columns(table, settings, others, main)
    taken = (*columns.values(), *others)
    presence = presence_columns(table, taken)
    doubtful = [] if presence else possible_presence_columns(table, taken, any_name=main and columns["species"] is None)
    columns["presence"] = presence[0] if presence else None
    columns |= stand_ins(table, presence, taken)
    genus = (
        None if settings.species_column or columns["genus"] is not None else unjoined_genus(table, columns["species"])
    )
    records = SiteTable.read(
        "record" if main else "target-group record", table, columns, (*others, *presence, *doubtful, genus)
    )
    _read_species(records, main)
    if genus is not None:
        warn_of_shared_names(records.fates.species, records.cells[genus])
    if main:
        _warn_of_authors(records, settings.species)
    drop_absences(records, [records.cells[position] for position in presence])
    warn_of_possible_absences([records.cells[position] for position in doubtful], "name it presence")
    _warn_of_obscured(records)
    records.drop_without_coordinates()
    if settings.years is not None:
        _filter_years(records, settings.years, main)
    if settings.max_uncertainty is not None:
        _filter_uncertainty(records, settings.max_uncertainty, main)
    return records


def _find_columns(table: Table, settings: Settings, variables: tuple[int, ...], main: bool) -> dict[str, int | None]:
    x, y = find_coordinates(table, settings.x_column, settings.y_column, insist=main)
    columns: dict[str, int | None] = {"x": x, "y": y}
    columns["species"] = find_species(table, settings.species_column, insist=main, taken=variables)
    if settings.species_column is None:
        columns["genus"] = find_genus(table, columns["species"])
    if settings.group_column is not None:
        columns["group"] = table.position(settings.group_column, "--group-column")
    if settings.fold_column is not None:
        columns["fold"] = (
            table.position(settings.fold_column, "--fold-column") if main else table.find(settings.fold_column)
        )
    if settings.bias_column is not None and main:
        columns["effort"] = table.position(settings.bias_column, "--bias-column")
    columns["obscured"] = table.best(headers.OBSCURED, "whether a place is obscured", _RENAME)
    if settings.years is not None:
        columns["year"] = table.best(headers.YEAR, "the year", _RENAME)
        columns["date"] = table.best(headers.DATE, "the date", _RENAME, geodetic_datums(table))
        if columns["date"] is not None and headers.key(table.names[columns["date"]]) == "startdate":
            columns["end date"] = table.best(headers.END_DATE, "the end date", _RENAME)
    if settings.max_uncertainty is not None:
        columns["uncertainty"] = table.best(headers.UNCERTAINTY, "the uncertainty", _RENAME)
        columns["public uncertainty"] = table.best(headers.PUBLIC_UNCERTAINTY, "the uncertainty", _RENAME)
    return columns


def _read_species(records: SiteTable, main: bool) -> None:
    column, fates = records.column("species"), records.fates
    if column is not None:
        fates.species = _without_footnotes(read_names(column, records.column("genus")), records)
        if fates.species.names or main:
            fates.drop(fates.species.codes < 0, "no-species")
        if main and not fates.species.names:
            raise InputError(
                f"{records.label}: the column '{column.name}' is blank in every row. Name the column of species with "
                "--species-column."
            )
    elif main:
        name = species_from_file_name(records.table)
        fates.species = Labels([name], np.zeros(len(fates), np.int32))
        told = f"{records.label} has no species column, so all its records are taken as one species, {name}."
        if likely := possible_species_column(records.table):
            notices.warn(f"{told} If '{likely}' holds the species, add --species-column '{likely}'.")
        else:
            notices.note(told)


def _without_footnotes(species: Labels, records: SiteTable) -> Labels:
    """A line such as "Source: our survey" under the table is not one more species."""
    notes = np.bincount(species.codes[records.cells.remarks] + 1, minlength=len(species.names) + 1)[1:]
    if not notes.any():
        return species
    only_notes = (notes == species.counts()).tolist()
    pairs = zip(species.names, only_notes, strict=True)
    return species.merged("" if only and not _NAME.fullmatch(name) else name for name, only in pairs)


def _warn_of_authors(records: SiteTable, chosen: Collection[str]) -> None:
    keys = set(map(name_key, chosen))
    groups = differing_in_authors(records.fates.species.names)
    if groups := [group for group in groups if not keys or keys.intersection(map(name_key, group))]:
        more = f", as do {notices.counted(len(groups) - 1, 'other set')} of names" if len(groups) > 1 else ""
        notices.warn(
            f"{records.label}: {' and '.join(map(repr, groups[0][:4]))} seem to differ only in their authors{more}. "
            "Each is taken as a species of its own. If they are one, give them one name."
        )


def _warn_of_obscured(records: SiteTable) -> None:
    if (obscured := records.column("obscured")) and (count := int((read_presence(obscured) == PRESENT).sum())):
        notices.warn(
            f"{records.label}: the place of {notices.counted(count, records.noun)} is obscured ('{obscured.name}'), "
            "and may be some 20 km off. Remove them if the cells are smaller than that."
        )


def _filter_years(records: SiteTable, years: str, main: bool) -> None:
    columns = [column for purpose in ("year", "date") if (column := records.column(purpose))]
    if not columns:
        _lacks(records, "--years", "year, eventDate, observed_on or date", main)
        return
    first, last = read_years(columns[0])
    if len(columns) > 1 and (blank := np.isnan(first)).any():
        earliest, latest = read_years(columns[1], insist=False)
        first, last = np.where(blank, earliest, first), np.where(blank, latest, last)
    if end := records.column("end date"):
        last = np.fmax(last, read_years(end, insist=False)[1])
    low, high = parse_years(years)
    records.fates.drop(np.isnan(first), "no-year")
    records.fates.drop((first < low) | (last > high), "outside-years")


def _filter_uncertainty(records: SiteTable, limit: float, main: bool) -> None:
    if (column := records.column("uncertainty")) is None:
        _lacks(records, "--max-uncertainty", "coordinateUncertaintyInMeters, positional_accuracy or uncertainty", main)
        return
    metres = _metres(column, records)
    if public := records.column("public uncertainty"):  # iNaturalist's positional_accuracy is that of the hidden place
        metres = np.fmax(metres, _metres(public, records))
    records.fates.drop(metres > limit, "too-uncertain")
    if unknown := int((np.isnan(metres) & records.fates.kept).sum()):
        notices.note(
            f"{records.label}: --max-uncertainty keeps {notices.counted(unknown, records.noun)} that state none."
        )


def _metres(column: Column, records: SiteTable) -> Floats:
    def with_unit(text: str) -> float:
        match = re.fullmatch(r"[±~<]? ?(\d+(?:\.\d+)?) ?(k?)m", text.strip().lower())
        return float(match[1]) * (1000 if match[2] else 1) if match else math.nan

    metres = column.loose_numbers(with_unit)
    column.numbers(records.fates.kept & np.isnan(metres))  # refuses any other text
    return metres


def _lacks(records: SiteTable, option: str, names: str, main: bool) -> None:
    problem = f"{records.label} has no column named {names}"
    if main:
        raise InputError(f"{problem}, which {option} needs. Rename the column, or leave out {option}.")
    notices.warn(f"{problem}, so {option} is not applied to the target group.")
