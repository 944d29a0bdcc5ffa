"""Read what a record's source says against it. `sources` knows the columns and their words."""

import re

import numpy as np

from maxent_sdm.arrays import Mask
from maxent_sdm.records import sources, taxa
from maxent_sdm.records.filters import Filters
from maxent_sdm.records.records import Records
from maxent_sdm.tables.table import Table

_PURPOSES = ["subspecies", "animal", *(purpose for purpose, field in sources.FIELDS.items() if field.marks)]


def mark_columns(table: Table, filters: Filters) -> dict[str, int | None]:
    found = sources.find_columns(table, *_PURPOSES)
    if found["marked as valid"] == found["marked by hand"]:  # a shapefile cuts both names to the same
        found["marked as valid"] = None
    return found


def marked(mark: str, records: Records) -> Mask | None:
    """The rows that have this mark. None if the table has no column that could give it."""
    found = []
    for purpose, field in sources.FIELDS.items():
        if mark in field.marks and records.describing(purpose) is not None:
            labels, pattern = records.table.labels(purpose), re.compile(field.marks[mark])
            assert labels is not None
            cells = (" ".join(re.findall(r"[^\W_]+|\?", name.lower())) for name in labels.names)
            found.append(labels.spread((bool(pattern.search(words)) for words in cells), False))
    return np.logical_or.reduce(found) if found else None


def captive(records: Records) -> Mask:
    """Also a domestic form that has been taken for its wild species."""
    species, full_names = records.table.species, records.table.full_names
    rows = full_names.spread(map(taxa.is_domestic, full_names.names), False)
    rows &= ~species.spread(map(taxa.is_domestic, species.names), False)
    return _either(rows, marked(sources.CAPTIVE, records))


def not_a_species(records: Records) -> Mask:
    species = records.table.species
    return _either(species.spread(taxa.name_no_species(species.names), False), marked(sources.NOT_A_SPECIES, records))


def rejected(records: Records) -> Mask | None:
    rows, reinstated = marked(sources.REJECTED, records), marked(sources.REINSTATED, records)
    if rows is not None and reinstated is not None:
        rows &= ~reinstated
    undeployed = _on_no_animal(records)
    return rows if undeployed is None else _either(undeployed, rows)


def _on_no_animal(records: Records) -> Mask | None:
    """The fixes of a tag before and after it was worn. A joined file that names no animal has none."""
    animals, cells = records.table.labels("animal"), records.table.cells
    if animals is None:
        return None
    by_file = np.split(animals.codes < 0, np.cumsum([len(part) for part in cells.parts[:-1]], dtype=int))
    return np.concatenate([blank & ~blank.all() for blank in by_file])


def obscured(records: Records) -> Mask | None:
    rows, private = marked(sources.OBSCURED, records), records.table.points.private
    return rows if rows is None or private is None else rows & ~private


def _either(rows: Mask, others: Mask | None) -> Mask:
    return rows if others is None else rows | others
