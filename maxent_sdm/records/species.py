"""Find and read a table's species."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.names import name_key
from maxent_sdm.errors import InputError
from maxent_sdm.tables import headers, limits
from maxent_sdm.tables.column import Column, Labels
from maxent_sdm.tables.table import Table

_SUFFIXES = re.compile(r"(\.(csv|tsv|tab|txt|dat|xlsx|xlsm|xlsb|xls|ods|zip|tar|tgz|gz|bz2|xz))+$", re.IGNORECASE)
_MAY_BE_SPECIES = re.compile(r"species|taxon|especie|espece|^name$|^art$|^genus$|^organism")
_BINOMIAL = re.compile(r"[A-Z][a-z]+[ _][a-z]{3,}")
_PROVIDERS = frozenset({"gbif", "inat", "ebird", "vertnet", "idigbio", "obis", "ala", "bison", "ecoengine"})
_EPITHET = re.compile(r"[a-z][a-z-]+\.?( [a-z.]+ [a-z-]+)?( [(A-ZÀ-Þ].*)?")


def find_species(table: Table, name: str | None, insist: bool = True, taken: Iterable[int | None] = ()) -> int | None:
    if name is not None and (insist or table.find(name) is not None):
        return table.position(name, "--species-column")
    if _is_from_spocc(table) and not table.equally_good(headers.SPECIES, taken):
        return table.position("name")
    return table.best(headers.SPECIES, "the species", "Choose one with --species-column", taken)


def _is_from_spocc(table: Table) -> bool:
    """In other tables, "name" may be a site's, and "prov" its province."""
    return {"name", "prov"} <= set(table.names) and set(table.first_cells(table.names.index("prov"))) <= _PROVIDERS


def find_genus(table: Table, species: int | None) -> int | None:
    """The column of genera, if that of species holds only epithets, which two genera may share."""
    genera = table.equally_good(headers.GENUS, [species])
    if species is None or len(genera) != 1 or headers.is_among(table.names[species], headers.SPECIES[-1:]):
        return None
    names = [cell for cell in table.first_cells(species) if cell]
    epithets = sum(bool(_EPITHET.fullmatch(name)) for name in names)
    return genera[0] if epithets > len(names) / 2 else None


def unjoined_genus(table: Table, species: int | None) -> int | None:
    """The column of genera, if the species are single words that may be epithets, common names or codes."""
    genera = table.equally_good(headers.GENUS, [species])
    if species is None or not genera:
        return None
    names = [cell for cell in table.first_cells(species) if cell]
    return genera[0] if sum(name.isalpha() for name in names) > len(names) / 2 else None


def warn_of_shared_names(species: Labels, genus: Column) -> None:
    genera = genus.labels()
    genera = genera.merged(name.capitalize() for name in genera.names)
    pairs = np.unique(np.column_stack([species.codes, genera.codes]), axis=0)
    pairs = pairs[(pairs >= 0).all(axis=1)]
    if len(shared := np.flatnonzero(np.bincount(pairs[:, 0]) > 1)):
        own = " and ".join(genera.names[code] for code in pairs[pairs[:, 0] == shared[0], 1][:4])
        notices.warn(
            f"{genus.table.label}: '{species.names[shared[0]]}' is taken as one species, but has the genera {own} in "
            f"'{genus.name}'. If they are different species, put the whole name in the species column.",
            "shared-epithet",
        )


def possible_species_column(table: Table) -> str | None:
    """A column that only its name's stem or its Latin-looking cells suggest."""
    for name in table.names:
        if _MAY_BE_SPECIES.search(headers.key(name)):
            return name
    for position, name in enumerate(table.names):
        cells = table.first_cells(position)
        if name and sum(bool(_BINOMIAL.fullmatch(cell)) for cell in cells) > 0.8 * len(cells):
            return name
    return None


def species_from_file_name(table: Table) -> str:
    return _SUFFIXES.sub("", table.path.name) or "species"


def read_names(column: Column, genus: Column | None = None) -> Labels:
    """Spellings that differ only in case, spacing or underscores become one: the best formed, then the commonest."""
    labels = column.labels()
    for code, name in enumerate(labels.names):
        if len(name) > limits.NAME_LETTERS:
            raise InputError(
                f"{column.place((labels.codes == code).argmax())} is longer than the limit of {limits.NAME_LETTERS:,} "
                "letters for a name. Check that this is the right column."
            )
    if genus is not None:
        notices.note(
            f"{column.table.label}: species are named by the columns '{genus.name}' and '{column.name}'.",
            "joined-names",
        )
        labels = _binomials(genus.labels(), labels)
    keys = [name_key(name) for name in labels.names]
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for key, name, count in zip(keys, labels.names, labels.counts().tolist(), strict=True):
        spellings[key][unicodedata.normalize("NFC", name)] += count
    best = {
        key: min(uses, key=lambda name: ("_" in name, name != name.capitalize(), -uses[name], name))
        for key, uses in spellings.items()
        if key
    }
    return labels.merged(best.get(key, "") for key in keys)


def _binomials(genera: Labels, epithets: Labels) -> Labels:
    pairs, codes = np.unique(np.column_stack([genera.codes, epithets.codes]), axis=0, return_inverse=True)
    names = []
    for first, second in pairs.tolist():
        genus, epithet = genera.names[first] if first >= 0 else "", epithets.names[second] if second >= 0 else ""
        whole = not genus or not epithet or name_key(epithet).startswith(name_key(genus) + " ")
        names.append(epithet if whole else f"{genus} {epithet}")
    return Labels(names, codes.ravel()).merged(names)
