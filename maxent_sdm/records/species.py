"""Find and read a table's species."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from maxent_sdm import notices
from maxent_sdm.data.names import name_key
from maxent_sdm.errors import InputError, stop
from maxent_sdm.records.presence import presences_named_as_species
from maxent_sdm.records.sources import find_columns
from maxent_sdm.tables import headers, limits
from maxent_sdm.tables.column import Column, Labels
from maxent_sdm.tables.table import Table

_SUFFIXES = re.compile(
    r"(\.(csv|tsv|tab|txt|dat|xlsx|xlsm|xlsb|xls|ods|zip|tar|tgz|gz|bz2|xz|shp|dbf|gpkg|geojson|json))+$", re.IGNORECASE
)
_MAY_BE_SPECIES = re.compile(r"species|taxon|especie|espece|^(name|nombre|nome?|art|genus)$|^organism|^sci|latin")
_SPEAKS_OF_SPECIES = re.compile(r"(?i)(species|taxon|esp[eéè]c|latin|^sci)(?!.*(rank|status|group))")
_OTHER_NAMES = re.compile(
    r"host|prey|food|predator|dominant|associat|substrat|habitat|veg|cover|communit|site|sitio|local|locat|place|lugar"
    r"|station|region|provinc|county|municip|observer|collector|recordedby|note|remark|comment|descri"
)
_BINOMIAL = re.compile(r"[A-Z][a-z]+[ _][a-z]{3,}")
_LATIN_NAME = re.compile(
    r"([A-Z]|[A-Za-z][a-z]+)(?:[ _.]|\. )([a-z-]{2,}[aeimnorsuxz])"
    r"(?:[ _.][a-z]+\.?){0,2}(?: [(A-ZÀ-Þ].*)?"
)
_LATIN_ENDING = re.compile(
    r"(a|i|us|um|is|ae|[ae]ns|[aeiy]x|oides|ceps|pes|ops|color|[fg]er|ense|stre|[aiu]le|ior|jor|nor)$"
)
_EVERYDAY = (
    "area areas data status basis class cover type use zone index distance water soil land forest habitat site fire "
    "road roads river rivers lake stream park reserve protected urban human presence absence present is has in near "
    "total mean max min sum number annual temperature precipitation elevation slope radius species richness tree trees"
)
_EVERYDAY_WORDS = frozenset(_EVERYDAY.split())
_ABOUT_A_SITE = (
    r"(is|has|in|on|near|dist|distance|use|keep|burnt|n|no|num)( .*)?|(\w{2,}[^e]ed)( (before|often|by .*))?"
    r"|(.* )?(elev|alt|altitude|depth|aspect|temp|rain|ph|ndvi|bio|year|month|day|week|hour|minute|min|sec|second|time"
    r"|date|age|sex|effort|duration|visit|observer|fold|train|test|training|group|block|weight|flag|valid|ok|qc|outlier"
    r"|duplicate|error|accuracy|precision|uncertainty|native|wild|captive|dead|alive|photo|voucher|gps|treatment|control"
    r"|season|m|km|cm|mm|ha|pct|percent|prec|snow|comment"
    r"|male|female|adult|juvenile|egg|nest|burrow|breeding|nesting|singing|calling|flowering|fruiting"
    r"|wet|dry|shade|canopy|(wet|grass|wood|shrub|scrub|heath|moor|farm|crop|peat|up|low|is)land|scrub|shrub|meadow"
    r"|pasture|crop|plantation|marsh|swamp|bog|pond|ditch|riparian|coastal|cliff|cave|rock|boulder|edge|gap|hedge|trail"
    r"|path|fence|building|snag|log|stump|deadwood|litter|understorey|understory|grazing|logging|mowing|disturbance)s?"
)
_PROVIDERS = frozenset({"gbif", "inat", "ebird", "vertnet", "idigbio", "obis", "ala", "bison", "ecoengine"})
_EPITHET = re.compile(r"[a-z][a-z-]+\.?( [a-z.]+ [a-z-]+)?( [(A-ZÀ-Þ].*)?")


def is_binomial(text: str) -> bool:
    """Whether it could be a Latin name, like Mus_musculus or "M. musculus L.", which Forest_cover could not."""
    match = _LATIN_NAME.fullmatch(text)
    return match is not None and _EVERYDAY_WORDS.isdisjoint((match[1].lower(), match[2]))


def as_latin(name: str) -> str:
    """A column's name as a binomial is written, also from GuloGulo."""
    return re.sub(r"^([A-Z][a-z]+)([A-Z][a-z]+)$", r"\1 \2", name).capitalize()


def is_everyday(name: str) -> bool:
    """Whether a column's name is about the site, the visit or the record, like Forest_cover, grazed or is_valid."""
    words = headers.words(name)
    return bool(words) and (words[-1] in _EVERYDAY_WORDS or bool(re.fullmatch(_ABOUT_A_SITE, " ".join(words))))


def look_latin(names: Sequence[str]) -> bool:
    """Whether at least half have an ending that is common in epithets and rare in English, or repeat their genus."""
    matches = [match for name in names if is_binomial(name) and (match := _LATIN_NAME.fullmatch(name))]
    return (
        sum(bool(_LATIN_ENDING.search(match[2])) or match[1].lower() == match[2] for match in matches) >= len(names) / 2
    )


def find_species(
    table: Table,
    name: str | None,
    insist: bool = True,
    taken: Iterable[int | None] = (),
    in_use: Iterable[int | None] = (),
) -> int | None:
    """A column that is `in_use` for another purpose counts only by its name, and one that is `taken` not at all."""
    if name is not None and (insist or table.find(name) is not None):
        return table.position(name, "--species-column")
    taken = [*taken, *presences_named_as_species(table)]
    if _is_from_spocc(table) and not table.equally_good(headers.SPECIES, taken):
        return table.position("name")
    named = table.best(headers.SPECIES, "the species", "Choose one with --species-column", taken)
    if named is None:
        named = _column_of_binomials(table, [*taken, *in_use])
    return find_columns(table, "taxon number")["taxon number"] if named is None else named


def _column_of_binomials(table: Table, taken: Collection[int | None]) -> int | None:
    """The one column whose cells are the Latin names of several species, unless it is named as something else."""
    likely = [
        at
        for at, name in enumerate(table.names)
        if at not in taken and not _OTHER_NAMES.search(headers.key(name)) and _mostly_binomials(table.first_cells(at))
    ]
    found = []
    for at, column in zip(likely, table.peek(likely), strict=True):
        names = column.labels().names
        # Names that hardly repeat are those of sites.
        fewest = 1 if headers.key(column.name) == "name" else 2
        if (
            fewest <= len(set(map(name_key, names))) <= len(column) / 2
            and _mostly_binomials(names)
            and look_latin(names)
        ):
            found.append(at)
    hinted = [at for at in found if _MAY_BE_SPECIES.search(headers.key(table.names[at]))]
    if len(hinted or found) != 1:
        return None
    at = (hinted or found)[0]
    notices.decide(
        f"The Latin names in the column '{table.names[at]}' were taken as the species.",
        "If they are something else, add a column named species.",
        "species-by-values",
    )
    return at


def _mostly_binomials(cells: Iterable[str]) -> bool:
    filled = [cell for cell in cells if cell not in ("", "NA")]
    return sum(cell[0].isupper() and is_binomial(cell) for cell in filled) > 0.7 * len(filled)


def _is_from_spocc(table: Table) -> bool:
    """In other tables, "name" may be a site's, and "prov" its province."""
    return {"name", "prov"} <= set(table.names) and set(table.first_cells(table.names.index("prov"))) <= _PROVIDERS


def find_genus(table: Table, species: int | None) -> int | None:
    """The column of genera, if that of species holds only epithets, which two genera may share."""
    genera = _genera_beside(table, species, _EPITHET.fullmatch)
    if species is None or len(genera) != 1 or headers.is_among(table.names[species], headers.SPECIES[-1:]):
        return None
    return genera[0]


def unjoined_genus(table: Table, species: int | None) -> int | None:
    """The column of genera, if the species are single words that may be epithets, common names or codes."""
    return next(iter(_genera_beside(table, species, str.isalpha)), None)


def _genera_beside(table: Table, species: int | None, is_partial: Callable[[str], object]) -> list[int]:
    names = [] if species is None else [cell for cell in table.first_cells(species) if cell]
    mostly_partial = sum(bool(is_partial(name)) for name in names) > len(names) / 2
    return table.equally_good(headers.GENUS, [species]) if mostly_partial else []


def refuse_shared_names(species: Labels, genus: Column) -> None:
    genera = genus.labels()
    genera = genera.merged(name.capitalize() for name in genera.names)
    pairs = np.unique(np.column_stack([species.codes, genera.codes]), axis=0)
    pairs = pairs[(pairs >= 0).all(axis=1)]
    if len(shared := np.flatnonzero(np.bincount(pairs[:, 0]) > 1)):
        own = " and ".join(genera.names[code] for code in pairs[pairs[:, 0] == shared[0], 1][:4])
        stop(
            f"{genus.table.label}: '{species.names[shared[0]]}' has the genera {own} in '{genus.name}'. If these are "
            "different species, put the whole name in the species column. If not, name it with --species-column."
        )


def possible_species_column(table: Table, taken: Collection[int | None]) -> str | None:
    """A column that only its name's stem or its Latin-looking cells suggest."""
    free = {position: name for position, name in enumerate(table.names) if position not in taken}
    for name in free.values():
        if _MAY_BE_SPECIES.search(headers.key(name)):
            return name
    for position, name in free.items():
        cells = table.first_cells(position)
        if name and sum(bool(_BINOMIAL.fullmatch(cell)) for cell in cells) > 0.8 * len(cells):
            return name
    return None


def refuse_likely_species(table: Table, taken: Collection[int | None]) -> None:
    """Several species must not be fitted as one because their column has an unusual name."""
    taken = [*taken, *presences_named_as_species(table)]
    named = [at for at, name in enumerate(table.names) if at not in taken and _SPEAKS_OF_SPECIES.search(name)]
    for column in table.peek([at for at in named if not _OTHER_NAMES.search(headers.key(table.names[at]))]):
        if 1 < len(column.labels().names) <= column.has_text.sum() / 2:
            stop(
                f"{table.label} has no column named species, but '{column.name}' may hold several. If so, add "
                f"--species-column '{column.name}'. If all the records are of one species, add a column named species."
            )


def species_from_file_name(table: Table) -> str:
    return _SUFFIXES.sub("", table.path.name) or "species"


def read_names(column: Column, genus: Column | None = None) -> Labels:
    """The species of each row, with its `genus` if the column holds only epithets."""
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
    return one_spelling(labels)


def one_spelling(labels: Labels) -> Labels:
    """Spellings that differ only in case, spacing or underscores become one: the best formed, then the commonest."""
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
